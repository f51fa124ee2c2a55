//! Why a request to an API server failed.

use std::error::Error;

use kube::core::Status;
use rustls::{CertificateError, OtherError};

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum ApiError {
    #[error("no cluster is configured: {0}; pass --kubeconfig")]
    Unconfigured(String),
    #[error("the kubeconfig cannot be used: {0}; check it and its context with `kubectl config get-contexts`")]
    Kubeconfig(String),
    #[error(
        "NO_PROXY cannot be read: {0}; list hosts, domains and CIDRs, with one comma between two and none at an end"
    )]
    Proxy(String),
    #[error("the API server cannot be reached: {0}")]
    Unreachable(String),
    #[error("{}{}", .0.message, if .0.code == 403 { "; grant that in RBAC" } else { "" })]
    Refused(Box<Status>),
    #[error("the cluster does not serve {0}; install its CRD")]
    NotServed(String),
    #[error("they are too many or too large to read for one review; delete some of the others first")]
    TooMuch,
}

const SERVER_IS_ITS_OWN_CA: &str = "its certificate is marked as a CA, which kubectl accepts from a server and \
    fleetgate's TLS library does not; serve a certificate that the CA has signed, or one with CA:FALSE";

impl ApiError {
    pub(super) fn has_code(&self, wanted: u16) -> bool {
        matches!(self, Self::Refused(status) if status.code == wanted)
    }

    /// Whether the API server gives this cause, such as `NamespaceTerminating`.
    pub(super) fn has_cause(&self, wanted: &str) -> bool {
        let Self::Refused(status) = self else { return false };
        status.details.iter().flat_map(|details| &details.causes).any(|cause| cause.reason == wanted)
    }

    pub(super) fn unreachable(error: impl Error + 'static) -> Self {
        let root = root_cause(&error);
        Self::Unreachable(if is_ca_as_server(root) { SERVER_IS_ITS_OWN_CA.to_owned() } else { root.to_string() })
    }
}

fn root_cause<'e>(error: &'e (dyn Error + 'static)) -> &'e (dyn Error + 'static) {
    // An I/O error's `source` skips the error that it wraps.
    let wrapped = error.downcast_ref::<std::io::Error>().and_then(std::io::Error::get_ref);
    wrapped.map(|inner| inner as &dyn Error).or(error.source()).map_or(error, root_cause)
}

fn is_ca_as_server(error: &(dyn Error + 'static)) -> bool {
    let Some(rustls::Error::InvalidCertificate(CertificateError::Other(OtherError(cause)))) = error.downcast_ref()
    else {
        return false;
    };
    matches!(cause.downcast_ref(), Some(webpki::Error::CaUsedAsEndEntity))
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Refused(status),
            other => Self::unreachable(other),
        }
    }
}
