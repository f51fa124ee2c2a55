//! Requests to an API server, as JSON.

use std::error::Error;
use std::path::PathBuf;
use std::time::Duration;

use hyper::http::{Method, Request};
use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::kinds::Kind;

const PAGE_SIZE: usize = 500;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum ApiError {
    #[error("no cluster is configured: {0}; pass --kubeconfig")]
    Unconfigured(String),
    #[error("the API server cannot be reached: {0}")]
    Unreachable(String),
    #[error("{message}{}", if *code == 403 { "; grant that in RBAC" } else { "" })]
    /// `causes` holds the API server's own names for them, such as `NamespaceTerminating`.
    Refused { code: u16, message: String, causes: Vec<String> },
    #[error("the cluster does not serve {0}; install its CRD")]
    NotServed(String),
}

impl ApiError {
    pub(super) fn has_code(&self, wanted: u16) -> bool {
        matches!(self, Self::Refused { code, .. } if *code == wanted)
    }

    pub(super) fn has_cause(&self, wanted: &str) -> bool {
        matches!(self, Self::Refused { causes, .. } if causes.iter().any(|cause| cause == wanted))
    }

    pub(super) fn unreachable(error: impl Error) -> Self {
        Self::Unreachable(root_cause(&error))
    }
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => {
                let causes = status.details.into_iter().flat_map(|details| details.causes).map(|cause| cause.reason);
                Self::Refused { code: status.code, message: status.message, causes: causes.collect() }
            }
            other => Self::unreachable(other),
        }
    }
}

#[derive(Clone, Default)]
pub(crate) struct Credentials {
    pub(crate) kubeconfig: Option<PathBuf>,
    pub(crate) context: Option<String>,
    /// Whether `~/.kube/config` may be read. A server that writes must not stumble into whatever cluster is current.
    pub(crate) may_use_home: bool,
}

/// Where a kind is served.
#[derive(Clone)]
pub(crate) struct Resource {
    base: String,
    plural: String,
    pub(crate) api_version: String,
    pub(crate) is_namespaced: bool,
}

/// An object's text stays one step of a URL.
pub(super) fn escaped(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.');
    utf8_percent_encode(text, if text.starts_with('.') { NON_ALPHANUMERIC } else { RESERVED }).to_string()
}

impl Resource {
    pub(super) fn new(api_version: &str, plural: &str, is_namespaced: bool) -> Self {
        let base = format!("/{}/{api_version}", if api_version.contains('/') { "apis" } else { "api" });
        Self { base, plural: plural.to_owned(), api_version: api_version.to_owned(), is_namespaced }
    }

    /// With no namespace, all of them.
    pub(crate) fn collection(&self, namespace: Option<&str>) -> String {
        match namespace.filter(|_| self.is_namespaced) {
            Some(namespace) => format!("{}/namespaces/{}/{}", self.base, escaped(namespace), self.plural),
            None => format!("{}/{}", self.base, self.plural),
        }
    }

    pub(super) fn object(&self, namespace: &str, name: &str) -> String {
        format!("{}/{}", self.collection(Some(namespace)), escaped(name))
    }
}

#[derive(serde::Deserialize)]
struct Page {
    metadata: k8s_openapi::apimachinery::pkg::apis::meta::v1::ListMeta,
}

#[derive(Clone)]
pub(crate) struct Api {
    pub(super) client: Client,
    /// The kubeconfig context, or `cluster` in a pod.
    pub(crate) name: String,
}

impl Api {
    pub(crate) async fn connect(credentials: &Credentials) -> Result<Self, ApiError> {
        let unconfigured = |error: &dyn Error| ApiError::Unconfigured(error.to_string());
        let is_in_pod = std::env::var_os("KUBERNETES_SERVICE_HOST").is_some() && credentials.context.is_none();
        let file = match &credentials.kubeconfig {
            Some(path) => Some(Kubeconfig::read_from(path)),
            None if credentials.may_use_home && !is_in_pod => Some(Kubeconfig::read()),
            None => Kubeconfig::from_env().transpose(),
        };
        let (mut config, name) = match file.transpose().map_err(|error| unconfigured(&error))? {
            Some(file) => {
                let name = credentials.context.clone().or(file.current_context.clone());
                let options = KubeConfigOptions { context: name.clone(), ..KubeConfigOptions::default() };
                (Config::from_custom_kubeconfig(file, &options).await.map_err(|error| unconfigured(&error))?, name)
            }
            None => (Config::incluster().map_err(|_| ApiError::Unconfigured("this is no pod".to_owned()))?, None),
        };
        config.connect_timeout = Some(Duration::from_secs(5));
        // Callers retry on their own schedule, and a review has no time for it.
        config.default_retry = false;
        Ok(Self {
            client: Client::try_from(config).map_err(|error| unconfigured(&error))?,
            name: name.unwrap_or_else(|| "cluster".to_owned()),
        })
    }

    pub(crate) fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    pub(super) fn request(method: Method, path: &str, body: Option<&Value>) -> Result<Request<Vec<u8>>, ApiError> {
        let content_type = if method == Method::PATCH { "application/json-patch+json" } else { "application/json" };
        let uri = if body.is_some() { format!("{path}?fieldManager=fleetgate") } else { path.to_owned() };
        let request = Request::builder().method(method).uri(uri).header("content-type", content_type);
        request.body(body.map(|body| body.to_string().into_bytes()).unwrap_or_default()).map_err(ApiError::unreachable)
    }

    async fn text(&self, method: Method, path: &str, body: Option<&Value>) -> Result<String, ApiError> {
        let reply = tokio::time::timeout(REQUEST_TIMEOUT, self.client.request_text(Self::request(method, path, body)?));
        Ok(reply.await.map_err(ApiError::unreachable)??)
    }

    pub(super) async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value, ApiError> {
        serde_json::from_str(&self.text(method, path, body).await?).map_err(ApiError::unreachable)
    }

    /// `None` if it does not exist.
    pub(super) async fn get(&self, path: &str) -> Result<Option<Value>, ApiError> {
        match self.send(Method::GET, path, None).await {
            Err(error) if error.has_code(404) => Ok(None),
            other => other.map(Some),
        }
    }

    pub(super) async fn delete(&self, path: &str) -> Result<(), ApiError> {
        self.text(Method::DELETE, path, None)
            .await
            .map(drop)
            .or_else(|error| if error.has_code(404) { Ok(()) } else { Err(error) })
    }

    /// Hands over each page as text, and returns the list's resource version.
    pub(super) async fn list(
        &self,
        collection: &str,
        labels: &str,
        mut take: impl FnMut(String),
    ) -> Result<String, ApiError> {
        let mut token = String::new();
        loop {
            let path = format!(
                "{collection}?limit={PAGE_SIZE}&labelSelector={}&continue={}",
                escaped(labels),
                escaped(&token)
            );
            let text = self.text(Method::GET, &path, None).await?;
            let Page { metadata } = serde_json::from_str(&text).map_err(ApiError::unreachable)?;
            take(text);
            token = metadata.continue_.unwrap_or_default();
            if token.is_empty() {
                return Ok(metadata.resource_version.unwrap_or_default());
            }
        }
    }

    /// In the preferred version that has the kind.
    pub(super) async fn discover(&self, kind: &Kind<'_>) -> Result<Resource, ApiError> {
        let versions = match &*kind.group {
            "" => vec!["v1".to_owned()],
            group => {
                let group = self.get(&format!("/apis/{}", escaped(group))).await?.unwrap_or_default();
                let listed = std::iter::once(&group["preferredVersion"])
                    .chain(group["versions"].as_array().into_iter().flatten());
                listed.filter_map(|version| version["groupVersion"].as_str().map(str::to_owned)).collect()
            }
        };
        for version in versions {
            let served = self.get(&Resource::new(&version, "", false).base).await?.unwrap_or_default();
            for resource in
                served["resources"].as_array().into_iter().flatten().filter(|resource| resource["kind"] == *kind.name)
            {
                if let Some(plural) = resource["name"].as_str().filter(|name| !name.contains('/')) {
                    return Ok(Resource::new(&version, plural, resource["namespaced"] == true));
                }
            }
        }
        Err(ApiError::NotServed(kind.to_full()))
    }
}
