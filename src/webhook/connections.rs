//! Accepting connections, and bounding how many there are and how long each may stall.

use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::FutureExt;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::timeout;

use super::{ServeError, Server, handshake, routes};
use crate::cluster::unpoisoned;

pub(super) const READ_TIME: Duration = Duration::from_secs(10);
/// Longer than the API server's 90 seconds, so that it is always the one to close.
const IDLE_TIME: Duration = Duration::from_secs(120);
/// For open requests at the end of a drain. No API server waits longer for one.
const FINISH_TIME: Duration = Duration::from_secs(30);
const TICK: Duration = Duration::from_secs(1);
const BUFFER_BYTES: usize = 32 << 10;

pub(super) fn bind(address: SocketAddr) -> Result<TcpListener, ServeError> {
    let listen = || {
        let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket.bind(address)?;
        socket.listen(1024)
    };
    listen().map_err(|error| ServeError::Listen(address, error))
}

pub(super) async fn accept(listener: &TcpListener) -> TcpStream {
    loop {
        match listener.accept().await {
            Ok((stream, _)) => return stream,
            // Out of file descriptors, most likely. That passes as connections close.
            Err(_) => tokio::time::sleep(Duration::from_millis(50)).await,
        }
    }
}

pub(super) async fn accept_until(stop: impl Future<Output = ()>, listener: TcpListener, server: &Arc<Server>) {
    let slots = Arc::new(Semaphore::new(server.options.max_connections));
    let closing = watch::Sender::new(());
    let mut stop = pin!(stop);
    loop {
        let stream = tokio::select! {
            () = &mut stop => break,
            stream = accept(&listener) => stream,
        };
        let Ok(slot) = slots.clone().try_acquire_owned() else {
            server.metrics.shed("connections");
            continue;
        };
        let connection = serve(stream, server.clone(), closing.subscribe());
        tokio::spawn(async move { (connection.await, slot) });
    }
    drop(listener);
    closing.send_replace(());
    let _ = timeout(FINISH_TIME, closing.closed()).await;
}

/// Counts a connection's steps: idle, receiving a request's head, answering, and idle again.
/// A watchdog looks at it each tick, which spares every request a timer.
#[derive(Default)]
struct Progress(AtomicU64);

impl Progress {
    const IDLE: u64 = 0;
    const RECEIVING: u64 = 1;
    const ANSWERING: u64 = 2;

    fn phase(&self) -> u64 {
        self.0.load(Relaxed) % 4
    }

    fn enter(&self, phase: u64) {
        self.0.store((self.0.load(Relaxed) / 4 + 1) * 4 + phase, Relaxed);
    }

    async fn until_stalled(&self) {
        let (mut last, mut stalled) = (u64::MAX, Duration::ZERO);
        while stalled < if self.phase() == Self::RECEIVING { READ_TIME } else { IDLE_TIME }
            || last != self.0.load(Relaxed)
        {
            tokio::time::sleep(TICK).await;
            let now = self.0.load(Relaxed);
            stalled = if now == std::mem::replace(&mut last, now) { stalled + TICK } else { Duration::ZERO };
        }
    }
}

struct Watched<S> {
    stream: S,
    progress: Arc<Progress>,
}

impl<S: AsyncRead + Unpin> AsyncRead for Watched<S> {
    fn poll_read(mut self: Pin<&mut Self>, context: &mut Context, buffer: &mut ReadBuf) -> Poll<io::Result<()>> {
        let read = Pin::new(&mut self.stream).poll_read(context, buffer);
        if read.is_ready() && self.progress.phase() == Progress::IDLE {
            self.progress.enter(Progress::RECEIVING);
        }
        read
    }
}

impl<S: AsyncWrite + Unpin> AsyncWrite for Watched<S> {
    fn poll_write(mut self: Pin<&mut Self>, context: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(context, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(context)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(context)
    }
}

async fn serve(stream: TcpStream, server: Arc<Server>, mut closing: watch::Receiver<()>) -> Option<()> {
    stream.set_nodelay(true).ok()?;
    let config = unpoisoned(server.tls.read()).clone()?;
    let stream = handshake::complete(stream, config, &server).await?;
    let progress = Arc::new(Progress::default());
    let service = service_fn(|request| {
        progress.enter(Progress::ANSWERING);
        routes::answer(&server, request).inspect(|_| progress.enter(Progress::IDLE)).map(Ok::<_, Infallible>)
    });
    let io = TokioIo::new(Watched { stream, progress: progress.clone() });
    let mut http = hyper::server::conn::http1::Builder::new();
    let mut connection = pin!(http.max_buf_size(BUFFER_BYTES).auto_date_header(false).serve_connection(io, service));
    // In a task of its own, so that the connection's wake-ups do not poll it.
    let watchdog = progress.clone();
    let mut alarm = tokio::task::JoinSet::new();
    alarm.spawn(async move {
        tokio::select! {
            () = watchdog.until_stalled() => None,
            _ = closing.changed() => Some(closing),
        }
    });
    tokio::select! {
        biased;
        _ = &mut connection => {}
        alarm = alarm.join_next() => match alarm {
            // The drain waits for as long as this receiver lives.
            Some(Ok(Some(_open))) => {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
            _ => server.metrics.shed("stalled"),
        },
    }
    Some(())
}
