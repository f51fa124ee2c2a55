//! A cluster's API: where it serves each kind, and lists of any size.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::AsyncReadExt;
use kube::Client;
use kube::api::{ApiResource, DynamicObject, ListParams, PostParams};
use kube::core::{ListMeta, Request, Resource as _};
use kube::discovery::Scope;
use kube::error::DiscoveryError;

use super::{ApiError, Credentials, connection, unpoisoned};
use crate::kinds::Kind;

const PAGE_OBJECTS: u32 = 500;
/// Each object may take a megabyte or more, so a page that passes this is asked for again with fewer.
const PAGE_BYTES: u64 = 16 << 20;
/// How often a list starts over, when the version that it pages through expires.
const MAX_RESTARTS: usize = 3;
const REQUEST_TIMEOUT: Duration = Duration::from_secs(60);
const DISCOVERY_LIFE: Duration = Duration::from_secs(60);
pub(super) const FIELD_MANAGER: &str = "fleetgate";

/// Where a kind is served.
#[derive(Clone)]
pub(super) struct Resource {
    pub(super) served: ApiResource,
    pub(super) is_namespaced: bool,
}

impl Resource {
    /// The requests on its objects in a namespace, or with `None` in all.
    pub(super) fn collection(&self, namespace: Option<&str>) -> Request {
        Request::new(DynamicObject::url_path(&self.served, namespace.filter(|_| self.is_namespaced)))
    }
}

#[derive(serde::Deserialize)]
struct Page {
    metadata: ListMeta,
}

#[derive(Clone)]
pub(crate) struct Api {
    pub(super) client: Client,
    /// The kubeconfig context, or `cluster` in a pod.
    pub(crate) name: String,
    /// Only kinds that are served are kept. So a new CRD counts at once, and made-up kinds take no memory.
    discovered: Arc<Mutex<HashMap<Kind<'static>, (Instant, Resource)>>>,
}

/// Gives a request, with all its retries, its time.
pub(super) async fn in_time<T, E: Into<ApiError>>(request: impl Future<Output = Result<T, E>>) -> Result<T, ApiError> {
    let late = |_| {
        let seconds = REQUEST_TIMEOUT.as_secs();
        ApiError::Unreachable(format!("for {seconds} seconds it gave no answer, or only asked to try later"))
    };
    tokio::time::timeout(REQUEST_TIMEOUT, request).await.map_err(late)?.map_err(Into::into)
}

pub(super) fn as_fleetgate() -> PostParams {
    PostParams { field_manager: Some(FIELD_MANAGER.to_owned()), ..PostParams::default() }
}

/// Deletes an object, unless it is gone already.
pub(super) async fn delete<K>(objects: &kube::Api<K>, name: &str) -> Result<(), ApiError>
where
    K: Clone + serde::de::DeserializeOwned + std::fmt::Debug,
{
    match in_time(objects.delete(name, &Default::default())).await {
        Err(error) if !error.has_code(404) => Err(error),
        _ => Ok(()),
    }
}

impl Api {
    pub(crate) async fn connect(credentials: &Credentials) -> Result<Self, ApiError> {
        let (client, context) = connection::connect(credentials).await?;
        Ok(Self { client, name: context.unwrap_or_else(|| "cluster".to_owned()), discovered: Arc::default() })
    }

    pub(crate) fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// The objects of any kind. A cluster-scoped one ignores the namespace.
    pub(super) fn objects(&self, resource: &Resource, namespace: &str) -> kube::Api<DynamicObject> {
        if resource.is_namespaced {
            kube::Api::namespaced_with(self.client.clone(), namespace, &resource.served)
        } else {
            kube::Api::all_with(self.client.clone(), &resource.served)
        }
    }

    /// What `read` makes of each page's text, and the list's resource version.
    /// The text goes to our own parser, which borrows from it and skips `managedFields`.
    pub(super) async fn list<T>(
        &self,
        collection: &Request,
        labels: Option<&str>,
        mut read: impl FnMut(String) -> T,
    ) -> Result<(Vec<T>, String), ApiError> {
        self.list_awaiting(collection, labels, |page| std::future::ready(Ok(read(page)))).await
    }

    /// As `list`, for a reader that works on another thread, and that may end the list with an error.
    pub(super) async fn list_awaiting<T, Reading: Future<Output = Result<T, ApiError>>>(
        &self,
        collection: &Request,
        labels: Option<&str>,
        mut read: impl FnMut(String) -> Reading,
    ) -> Result<(Vec<T>, String), ApiError> {
        let (mut pages, mut token, mut limit, mut restarts) = (Vec::new(), None, PAGE_OBJECTS, 0);
        loop {
            let (label_selector, continue_token) = (labels.map(str::to_owned), token.clone());
            let parameters = ListParams { label_selector, continue_token, limit: Some(limit), ..ListParams::default() };
            let text = match in_time(self.page(collection, &parameters)).await {
                Ok(Some(text)) => text,
                Ok(None) => {
                    limit = (limit / 8).max(1);
                    continue;
                }
                Err(error) if error.has_code(410) && restarts < MAX_RESTARTS => {
                    (pages, token, restarts) = (Vec::new(), None, restarts + 1);
                    continue;
                }
                Err(error) => return Err(error),
            };
            if (text.len() as u64) < PAGE_BYTES / 4 {
                limit = (2 * limit).min(PAGE_OBJECTS);
            }
            let Page { metadata } = serde_json::from_str(&text).map_err(ApiError::unreachable)?;
            pages.push(read(text).await?);
            token = metadata.continue_.filter(|token| !token.is_empty());
            if token.is_none() {
                return Ok((pages, metadata.resource_version.unwrap_or_default()));
            }
        }
    }

    /// `None` if it is too large, and could be asked for with fewer objects.
    async fn page(&self, collection: &Request, parameters: &ListParams) -> Result<Option<String>, ApiError> {
        let request = collection.list(parameters).map_err(ApiError::unreachable)?;
        let most_bytes = if parameters.limit == Some(1) { u64::MAX } else { PAGE_BYTES };
        let (stream, mut bytes) = (self.client.request_stream(request).await?, Vec::new());
        std::pin::pin!(stream).take(most_bytes).read_to_end(&mut bytes).await.map_err(ApiError::unreachable)?;
        if bytes.len() as u64 == most_bytes {
            return Ok(None);
        }
        String::from_utf8(bytes).map(Some).map_err(ApiError::unreachable)
    }

    /// In the group's preferred version, or else in the most stable one that has the kind.
    pub(super) async fn discover(&self, kind: &Kind<'_>) -> Result<Resource, ApiError> {
        let kind = kind.to_static();
        if let Some((at, known)) = unpoisoned(self.discovered.lock()).get(&kind)
            && at.elapsed() < DISCOVERY_LIFE
        {
            return Ok(known.clone());
        }
        let group = async {
            match kube::discovery::group(&self.client, &kind.group).await {
                Err(kube::Error::Discovery(DiscoveryError::MissingApiGroup(_))) => Ok(None),
                other => other.map(Some),
            }
        };
        let found = in_time(group).await?.and_then(|group| {
            let in_any_version = || group.resources_by_stability().into_iter().find(|(own, _)| own.kind == kind.name);
            group.recommended_kind(&kind.name).or_else(in_any_version)
        });
        let (served, capabilities) = found.ok_or_else(|| ApiError::NotServed(kind.to_full()))?;
        let resource = Resource { served, is_namespaced: capabilities.scope == Scope::Namespaced };
        unpoisoned(self.discovered.lock()).insert(kind, (Instant::now(), resource.clone()));
        Ok(resource)
    }

    pub(crate) async fn serves(&self, kind: &Kind<'_>) -> bool {
        self.discover(kind).await.is_ok()
    }

    /// For a kind that is no longer where it was found.
    pub(super) fn forget(&self, kind: &Kind<'static>) {
        unpoisoned(self.discovered.lock()).remove(kind);
    }
}
