//! The admission server: TLS, routes, limits, reload, drain and metrics.

pub(crate) mod admin;
mod allocator;
mod connections;
mod decide;
mod guard;
mod handshake;
mod intake;
mod isolation;
mod lanes;
pub(crate) mod log;
pub(crate) mod metrics;
mod reload;
mod reply;
mod review;
mod routes;
mod scale;
mod summary;
mod tls;

use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, RwLock};
use std::time::{Duration, Instant};

use tokio::signal::unix::{SignalKind, signal};

#[cfg(test)]
pub(crate) use decide::decide_counting;
#[cfg(any(test, fuzzing))]
pub(crate) use decide::decide_offline;
pub(crate) use tls::CertificateSource;

use self::reload::Loaded;
use crate::cluster::{ApiError, LiveFacts, unpoisoned};
use crate::kinds::Kind;
use crate::loading::{LoadError, PolicySource};

pub(crate) struct Options {
    pub(crate) policy: PolicySource,
    pub(crate) listen: SocketAddr,
    pub(crate) admin_listen: SocketAddr,
    pub(crate) identity: CertificateSource,
    pub(crate) client_ca: Option<std::path::PathBuf>,
    pub(crate) client_names: Vec<String>,
    /// The kinds that the webhook configurations send, where something else decides that.
    pub(crate) registered_kinds: Option<Vec<Kind<'static>>>,
    /// A kubeconfig was named, so it must work.
    pub(crate) requires_cluster: bool,
    pub(crate) largest_body: usize,
    pub(crate) max_connections: usize,
    pub(crate) drain_delay: Duration,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ServeError {
    #[error(transparent)]
    Policy(#[from] LoadError),
    #[error(transparent)]
    Tls(#[from] tls::TlsError),
    #[error(transparent)]
    Cluster(#[from] ApiError),
    #[error("cannot listen on {0}: {1}; choose another address")]
    Listen(SocketAddr, std::io::Error),
    #[error("cannot start: {0}")]
    System(#[from] std::io::Error),
}

struct Server {
    options: Options,
    /// A request takes it once, and so sees one whole policy.
    policy: RwLock<Arc<Loaded>>,
    tls: RwLock<Option<Arc<rustls::ServerConfig>>>,
    facts: LiveFacts,
    intake: intake::Intake,
    workers: lanes::Workers,
    metrics: metrics::Metrics,
    handshake_logged_at: Mutex<Option<Instant>>,
    has_started: AtomicBool,
    is_draining: AtomicBool,
}

impl Server {
    fn policy(&self) -> Arc<Loaded> {
        unpoisoned(self.policy.read()).clone()
    }

    fn is_draining(&self) -> bool {
        self.is_draining.load(Ordering::Relaxed)
    }
}

impl admin::Monitored for Server {
    /// Watchers count at start-up only. Later, one that fails affects just the reviews that need it.
    fn readiness(&self) -> Result<(), &'static str> {
        if self.is_draining() {
            return Err("draining");
        }
        if unpoisoned(self.tls.read()).is_none() {
            return Err("waiting for a certificate");
        }
        if !self.has_started.load(Ordering::Relaxed) && !self.facts.has_started() {
            return Err("loading facts from the cluster");
        }
        self.has_started.store(true, Ordering::Relaxed);
        Ok(())
    }

    fn metrics(&self) -> String {
        self.metrics.render(&self.policy(), &self.facts)
    }
}

/// Serves until SIGTERM or SIGINT, and then drains.
pub(crate) async fn serve(options: Options, facts: LiveFacts) -> Result<(), ServeError> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let policy = Arc::new(Loaded::from(&options.policy)?);
    let server = Arc::new(Server {
        policy: RwLock::new(policy.clone()),
        tls: RwLock::default(),
        facts,
        intake: intake::Intake::new(options.largest_body),
        workers: lanes::Workers::start()?,
        metrics: metrics::Metrics::new(),
        handshake_logged_at: Mutex::default(),
        has_started: AtomicBool::new(false),
        is_draining: AtomicBool::new(false),
        options,
    });
    if server.options.requires_cluster {
        server.facts.connect().await?;
    }
    reload::watch_facts(&server, &policy.policy).await;
    reload::put_in_force(&server, policy);
    tls::start(&server).await?;
    let listener = connections::bind(server.options.listen)?;
    let admin = admin::start(server.options.admin_listen, server.clone())?;
    tracing::info!(webhook = %listener.local_addr()?, %admin, "listening");

    tokio::spawn(reload::follow_policy(server.clone()));
    tokio::spawn({
        let server = server.clone();
        async move { server.facts.sweep().await }
    });
    let stop = async {
        let delay = tokio::select! {
            _ = terminate.recv() => server.options.drain_delay,
            _ = interrupt.recv() => Duration::ZERO,
        };
        server.is_draining.store(true, Ordering::Relaxed);
        tracing::info!(seconds = delay.as_secs_f64(), "draining");
        tokio::time::sleep(delay).await;
    };
    connections::accept_until(stop, listener, &server).await;
    tracing::info!("stopped");
    Ok(())
}
