//! The serving certificate, from wherever it comes, and the CA that clients must have.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};

use super::reload::next_change;
use super::{ServeError, Server};
use crate::cluster::certificates::{Manager, Pair, Schedule, expiry};
use crate::cluster::unpoisoned;
use crate::manifests::read_text;

const RECONCILE_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub(crate) enum CertificateSource {
    Throwaway,
    Files {
        certificate: PathBuf,
        key: PathBuf,
    },
    SelfManaged {
        secret: String,
        service: String,
        configuration: String,
        leaf_life: Duration,
        authority_life: Duration,
        trust_delay: Duration,
    },
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum TlsError {
    #[error("{0}")]
    Read(String),
    #[error("the {0} is not valid PEM; see certs/README.md")]
    Pem(&'static str),
    #[error("the certificate and the key are no pair; give the key that the certificate was made for")]
    Mismatch,
    #[error("the certificate cannot be used: {0}")]
    Unusable(String),
}

/// A pair, and the CAs of the clients that may connect.
type Material = Result<(Pair, Option<String>), TlsError>;

fn read(path: &Path) -> Result<String, TlsError> {
    read_text(path).map_err(|error| TlsError::Read(format!("{} {error}", path.display())))
}

fn with_client_ca(server: &Server, pair: Result<Pair, TlsError>) -> Material {
    Ok((pair?, server.options.client_ca.as_deref().map(read).transpose()?))
}

fn certificates(pem: &str, what: &'static str) -> Result<Vec<CertificateDer<'static>>, TlsError> {
    let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    all.ok().filter(|all| !all.is_empty()).ok_or(TlsError::Pem(what))
}

fn install(server: &Server, material: &Material) -> Result<(), TlsError> {
    let (pair, client_ca) = material.as_ref().map_err(Clone::clone)?;
    let unusable = |error: &dyn ToString| TlsError::Unusable(error.to_string());
    let provider = Arc::new(rustls::crypto::aws_lc_rs::default_provider());
    let builder = ServerConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()
        .map_err(|error| unusable(&error))?;
    let builder = match client_ca {
        None => builder.with_no_client_auth(),
        Some(pem) => {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(certificates(pem, "client CA")?);
            builder.with_client_cert_verifier(
                WebPkiClientVerifier::builder_with_provider(roots.into(), provider)
                    .build()
                    .map_err(|error| unusable(&error))?,
            )
        }
    };
    let key = PrivateKeyDer::from_pem_slice(pair.key.as_bytes()).map_err(|_| TlsError::Pem("key"))?;
    let mut config = builder.with_single_cert(certificates(&pair.certificate, "certificate")?, key).map_err(
        |error| match error {
            rustls::Error::InconsistentKeys(_) => TlsError::Mismatch,
            other => unusable(&other),
        },
    )?;
    config.alpn_protocols = vec![b"http/1.1".to_vec()];
    *unpoisoned(server.tls.write()) = Some(Arc::new(config));
    let expires = expiry(pair.certificate.as_bytes()).unwrap_or_default();
    server.metrics.certificate_expiry(expires);
    tracing::info!(expires = %jiff::Timestamp::from_second(expires).unwrap_or_default(), "certificate loaded");
    Ok(())
}

fn reinstall(server: &Server, material: &Material) {
    let result = install(server, material);
    server.metrics.reloaded("certificate", result.is_ok());
    if let Err(error) = result {
        tracing::error!(%error, "the changed certificate does not load; the last good one stays in force");
    }
}

pub(super) async fn start(server: &Arc<Server>) -> Result<(), ServeError> {
    match server.options.identity.clone() {
        CertificateSource::Throwaway => {
            let generated = rcgen::generate_simple_self_signed(["localhost", "127.0.0.1", "::1"].map(str::to_owned));
            let pair = generated.map(|own| Pair { certificate: own.cert.pem(), key: own.signing_key.serialize_pem() });
            tracing::warn!("serving a throwaway certificate that no API server trusts; see certs/README.md");
            install(server, &with_client_ca(server, pair.map_err(|error| TlsError::Unusable(error.to_string()))))?;
        }
        CertificateSource::Files { certificate, key } => {
            let (reader, server) = (server.clone(), server.clone());
            let load = move || {
                with_client_ca(
                    &reader,
                    read(&certificate).and_then(|certificate| Ok(Pair { certificate, key: read(&key)? })),
                )
            };
            let mut material = load();
            install(&server, &material)?;
            tokio::spawn(async move {
                loop {
                    material = next_change(&material, load.clone()).await;
                    reinstall(&server, &material);
                }
            });
        }
        CertificateSource::SelfManaged { secret, service, configuration, leaf_life, authority_life, trust_delay } => {
            let api = server.facts.connect().await?;
            let namespace = server.facts.own_namespace(&api);
            let [leaf_life, authority_life, trust_delay] =
                [leaf_life, authority_life, trust_delay].map(|time| time.as_secs().cast_signed());
            let schedule =
                Schedule { names: vec![format!("{service}.{namespace}.svc")], leaf_life, authority_life, trust_delay };
            tokio::spawn(manage(server.clone(), Manager::new(api, namespace, secret, configuration, schedule)));
        }
    }
    Ok(())
}

/// A draining replica stops, because an uninstall or a change of mode may be why it is going.
async fn manage(server: Arc<Server>, mut manager: Manager) {
    let (mut served, mut failure) = (None, None);
    while !server.is_draining() {
        match manager.reconcile().await {
            Ok(pair) => {
                let material = with_client_ca(&server, Ok(pair));
                if served.as_ref() != Some(&material) || failure.take().is_some() {
                    reinstall(&server, served.insert(material));
                }
            }
            Err(error) if failure.replace(error.to_string()) == Some(error.to_string()) => {}
            Err(error) => {
                server.metrics.reloaded("certificate", false);
                tracing::error!(%error, "cannot maintain the self-managed certificate; retrying");
            }
        }
        tokio::time::sleep(RECONCILE_INTERVAL).await;
    }
}
