//! Keeping a small copy of a collection current, and knowing how current it is.
//!
//! `kube`'s own watcher cannot tell a quiet collection from a dead connection. Here each watch is
//! short, and its clean end proves that nothing was missed up to then.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::{AsyncBufReadExt, StreamExt};
use hyper::Method;
use serde_json::value::RawValue;

use super::api::escaped;
use super::{Api, ApiError, unpoisoned};
use crate::document::Document;
use crate::kinds::{Kind, Object};

const WATCH_SECONDS: u64 = 10;
/// An older copy decides nothing.
pub(super) const MAX_STALENESS: Duration = Duration::from_secs(30);
const RETRY_DELAY: Duration = Duration::from_secs(1);

/// What is kept of a collection.
pub(super) trait Store: Send + Sync + 'static {
    type Item: Send;

    /// `None` for an object that is of no use, or cannot be read.
    fn extract(&self, object: &Object) -> Option<Self::Item>;
    fn replace(&self, items: Vec<Self::Item>, version: u64);
    fn update(&self, item: Self::Item, is_deleted: bool, version: u64);
}

pub(super) fn version_number(version: Option<&str>) -> u64 {
    version.and_then(|version| version.parse().ok()).unwrap_or(0)
}

#[derive(Default)]
struct State {
    current_at: Option<Instant>,
    error: Option<String>,
    has_tried: bool,
}

pub(super) struct Health {
    started: Instant,
    state: Mutex<State>,
}

impl Health {
    pub(super) fn staleness(&self) -> Duration {
        unpoisoned(self.state.lock()).current_at.unwrap_or(self.started).elapsed()
    }

    pub(super) fn has_tried(&self) -> bool {
        unpoisoned(self.state.lock()).has_tried
    }

    /// The error says why the copy cannot be trusted.
    pub(super) fn require_current(&self) -> Result<(), String> {
        let state = unpoisoned(self.state.lock());
        if state.current_at.is_some_and(|at| at.elapsed() <= MAX_STALENESS) {
            return Ok(());
        }
        Err(state.error.clone().unwrap_or_else(|| "it is still being loaded".to_owned()))
    }

    fn record(&self, kind: &Kind, result: Result<Instant, &ApiError>) {
        let mut state = unpoisoned(self.state.lock());
        let error = result.err().map(ApiError::to_string);
        match &error {
            Some(error) if state.error.as_ref() != Some(error) => {
                tracing::error!(kind = %kind, error, "cannot watch; retrying")
            }
            None if state.error.is_some() => tracing::info!(kind = %kind, "watching again"),
            _ => {}
        }
        *state = State { current_at: result.ok().or(state.current_at), error, has_tried: true };
    }
}

/// It stops when it is dropped.
pub(super) struct Watcher {
    pub(super) health: Arc<Health>,
    task: tokio::task::AbortHandle,
}

impl Drop for Watcher {
    fn drop(&mut self) {
        self.task.abort();
    }
}

pub(super) struct Target {
    pub(super) kind: Kind<'static>,
    pub(super) namespace: Option<String>,
    pub(super) labels: String,
}

impl Watcher {
    pub(super) fn start<S: Store>(api: Api, target: Target, store: Arc<S>) -> Self {
        let health = Arc::new(Health { started: Instant::now(), state: Mutex::default() });
        let mut follower = Follower { api, target, store, health: health.clone(), position: None };
        let task = tokio::spawn(async move {
            loop {
                let result = follower.step().await;
                follower.health.record(&follower.target.kind, result.as_ref().copied());
                if let Err(error) = result {
                    // A broken connection resumes where it was. A refusal, such as an expired watch, starts over.
                    follower.position.take_if(|_| !matches!(error, ApiError::Unreachable(_)));
                    tokio::time::sleep(RETRY_DELAY).await;
                }
            }
        });
        Self { health, task: task.abort_handle() }
    }
}

struct Follower<S> {
    api: Api,
    target: Target,
    store: Arc<S>,
    health: Arc<Health>,
    /// The collection's path, and the last resource version seen.
    position: Option<(String, String)>,
}

#[derive(serde::Deserialize)]
struct Items<'t> {
    #[serde(borrow)]
    items: Option<Vec<&'t RawValue>>,
}

impl<S: Store> Follower<S> {
    /// Returns the time up to which the store is now current.
    async fn step(&mut self) -> Result<Instant, ApiError> {
        let started = Instant::now();
        let Some((collection, version)) = &self.position else { return self.fill().await.map(|()| started) };
        let path = format!(
            "{collection}?watch=true&allowWatchBookmarks=true&timeoutSeconds={WATCH_SECONDS}&resourceVersion={}&labelSelector={}",
            escaped(version),
            escaped(&self.target.labels)
        );
        let time_limit = Duration::from_secs(WATCH_SECONDS + 5);
        tokio::time::timeout(time_limit, self.follow(&path)).await.map_err(ApiError::unreachable)??;
        if started.elapsed() < Duration::from_secs(WATCH_SECONDS) / 2 {
            // A server that ends watches at once is going down, and proves little.
            tokio::time::sleep(RETRY_DELAY).await;
            return Ok(started);
        }
        Ok(Instant::now())
    }

    async fn fill(&mut self) -> Result<(), ApiError> {
        let resource = self.api.discover(&self.target.kind).await?;
        let (collection, mut kept) = (resource.collection(self.target.namespace.as_deref()), Vec::new());
        let take = |page: String| {
            let items = serde_json::from_str::<Items>(&page).ok().and_then(|page| page.items).unwrap_or_default();
            let documents = items.into_iter().filter_map(|item| Document::from_json(item.get()).ok());
            kept.extend(documents.filter_map(|document| {
                self.store.extract(&Object::stored(document.root(), self.target.kind.clone(), ""))
            }));
        };
        let version = self.api.list(&collection, &self.target.labels, take).await?;
        self.store.replace(kept, version_number(Some(&version)));
        self.position = Some((collection, version));
        Ok(())
    }

    async fn follow(&mut self, path: &str) -> Result<(), ApiError> {
        let stream = self.api.client.request_stream(Api::request(Method::GET, path, None)?).await?;
        let mut lines = std::pin::pin!(stream.lines());
        while let Some(line) = lines.next().await {
            let line = line.map_err(ApiError::unreachable)?;
            let Ok(event) = Document::from_json(&line) else { continue };
            let (change, root) = (event.root().get("type").written(), event.root().get("object"));
            if change == Some("ERROR") {
                let message = root.get("message").written().unwrap_or_default().to_owned();
                return Err(ApiError::Refused { code: 410, message, causes: Vec::new() });
            }
            let version = root.at(&["metadata", "resourceVersion"]).written();
            if let Some(item) = self
                .store
                .extract(&Object::stored(root, self.target.kind.clone(), ""))
                .filter(|_| change != Some("BOOKMARK"))
            {
                self.store.update(item, change == Some("DELETED"), version_number(version));
            }
            if let Some(((_, last), version)) = self.position.as_mut().zip(version) {
                version.clone_into(last);
            }
        }
        Ok(())
    }
}
