//! Admitting a client over TLS, and saying why one was not.

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustls::pki_types::CertificateDer;
use rustls::{ServerConfig, ServerConnection};
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use super::Server;
use crate::cluster::unpoisoned;
use crate::values::text::{cut, printable};

const HANDSHAKE_TIME: Duration = Duration::from_secs(5);
/// Anyone who can connect can fail a handshake, and must not flood the log with it.
const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub(super) async fn complete(
    stream: TcpStream,
    config: Arc<ServerConfig>,
    server: &Server,
) -> Option<TlsStream<TcpStream>> {
    let peer = stream.peer_addr().ok()?;
    let handshake = timeout(HANDSHAKE_TIME, TlsAcceptor::from(config).accept(stream)).await;
    let cause = match handshake {
        Ok(Ok(stream)) if has_allowed_name(stream.get_ref().1, &server.options.client_names) => return Some(stream),
        Ok(Ok(_)) => Some("its certificate's common name is no --client-name".to_owned()),
        Ok(Err(error)) if error.kind() == ErrorKind::InvalidData => Some(error.to_string()),
        // Port scans and TCP probes, which would hide the line that matters.
        Ok(Err(_)) | Err(_) => None,
    };
    server.metrics.shed("handshake");
    let mut logged_at = unpoisoned(server.handshake_logged_at.lock());
    if let Some(cause) = cause.filter(|_| logged_at.is_none_or(|at| at.elapsed() >= LOG_INTERVAL)) {
        *logged_at = Some(Instant::now());
        tracing::warn!(%peer, cause = &*printable(&cut(&cause, 512)), "a TLS handshake failed");
    }
    None
}

/// A cluster's client CA signs kubelets and people too, so the name narrows it to the API server.
fn has_allowed_name(connection: &ServerConnection, names: &[String]) -> bool {
    let is_allowed = |certificate: &CertificateDer| {
        let Ok((_, certificate)) = x509_parser::parse_x509_certificate(certificate) else { return false };
        certificate
            .subject()
            .iter_common_name()
            .any(|name| name.as_str().is_ok_and(|name| names.iter().any(|allowed| allowed == name)))
    };
    names.is_empty() || connection.peer_certificates().and_then(<[_]>::first).is_some_and(is_allowed)
}
