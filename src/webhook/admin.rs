//! Probes and metrics, on a thread of their own so that no review can starve them.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;

use super::ServeError;

const MAX_CONNECTIONS: usize = 64;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) trait Monitored: Send + Sync + 'static {
    /// The error says what it waits for.
    fn readiness(&self) -> Result<(), &'static str>;
    fn metrics(&self) -> String;
}

pub(crate) fn start(address: SocketAddr, status: Arc<dyn Monitored>) -> Result<SocketAddr, ServeError> {
    let listener = std::net::TcpListener::bind(address).map_err(|error| ServeError::Listen(address, error))?;
    listener.set_nonblocking(true)?;
    let (bound, runtime) =
        (listener.local_addr()?, tokio::runtime::Builder::new_current_thread().enable_all().build()?);
    let listener = {
        let _inside = runtime.enter();
        tokio::net::TcpListener::from_std(listener)?
    };
    std::thread::Builder::new()
        .name("admin".to_owned())
        .spawn(move || runtime.block_on(serve(listener, routes(status))))?;
    Ok(bound)
}

fn routes(status: Arc<dyn Monitored>) -> Router {
    let metrics = status.clone();
    let ready = move || match status.readiness() {
        Ok(()) => (StatusCode::OK, "ready\n".to_owned()),
        Err(reason) => (StatusCode::SERVICE_UNAVAILABLE, format!("{reason}\n")),
    };
    let content_type = [(header::CONTENT_TYPE, "application/openmetrics-text; version=1.0.0; charset=utf-8")];
    Router::new()
        .route("/healthz", get(|| async { "ok\n" }))
        .route("/readyz", get(move || std::future::ready(ready())))
        .route("/metrics", get(move || std::future::ready((content_type, metrics.metrics()))))
}

/// At the limit the oldest connection goes, so that idle clients cannot lock a probe out.
async fn serve(listener: tokio::net::TcpListener, routes: Router) {
    let mut open = std::collections::VecDeque::<tokio::task::JoinHandle<_>>::new();
    loop {
        let stream = super::connections::accept(&listener).await;
        open.retain(|task| !task.is_finished());
        if open.len() >= MAX_CONNECTIONS {
            open.pop_front().inspect(|oldest| oldest.abort());
        }
        let connection = hyper::server::conn::http1::Builder::new()
            .keep_alive(false)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(routes.clone()));
        open.push_back(tokio::spawn(tokio::time::timeout(REQUEST_TIMEOUT, connection)));
        tokio::task::yield_now().await;
    }
}
