//! A webhook that reads a review's uid and allows it: the floor for the benchmarks.
//! Its arguments are an address, a certificate and a key.

use std::error::Error;
use std::sync::Arc;

use axum::Router;
use hyper_util::rt::TokioIo;
use hyper_util::service::TowerToHyperService;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Review {
    request: Request,
}

#[derive(Default, serde::Deserialize)]
struct Request {
    uid: String,
}

async fn allow(body: bytes::Bytes) -> impl axum::response::IntoResponse {
    let uid = serde_json::from_slice::<Review>(&body).unwrap_or_default().request.uid;
    let response = format!(r#"{{"uid":"{uid}","allowed":true}}"#);
    let reply = format!(r#"{{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{response}}}"#);
    ([("content-type", "application/json")], reply)
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn Error>> {
    let [_, address, certificate, key] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: idle-webhook ADDRESS CERTIFICATE KEY".into());
    };
    let config = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()?
        .with_no_client_auth()
        .with_single_cert(vec![CertificateDer::from_pem_file(certificate)?], PrivateKeyDer::from_pem_file(key)?)?;
    let (acceptor, routes) = (tokio_rustls::TlsAcceptor::from(Arc::new(config)), Router::new().fallback(allow));
    let listener = tokio::net::TcpListener::bind(address).await?;
    loop {
        let (stream, _) = listener.accept().await?;
        stream.set_nodelay(true)?;
        let (handshake, service) = (acceptor.accept(stream), TowerToHyperService::new(routes.clone()));
        tokio::spawn(async move {
            let io = TokioIo::new(handshake.await.ok()?);
            hyper::server::conn::http1::Builder::new().serve_connection(io, service).await.ok()
        });
    }
}
