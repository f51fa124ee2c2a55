//! Keeping a small copy of a collection current, and knowing how current it is.
//!
//! Each watch is short, and its clean end proves that nothing was missed up to then. `kube`'s watcher cannot give that
//! bound: it shows its caller neither bookmarks nor the end of a watch, so a quiet collection looks like a dead
//! connection. Its stream of events also takes a connection that was cut for one that ended, so the lines are read here.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::{AsyncBufRead, AsyncBufReadExt, StreamExt};
use kube::api::WatchParams;
use kube::core::{Request, Status};
use serde_json::value::RawValue;

use super::api::in_time;
use super::{Api, ApiError, unpoisoned};
use crate::document::Document;
use crate::kinds::{Kind, Object};

const WATCH_SECONDS: u32 = 10;
const WATCH_TIME: Duration = Duration::from_secs(WATCH_SECONDS as u64);
/// An older copy decides nothing.
pub(super) const MAX_STALENESS: Duration = Duration::from_secs(30);
/// The pause after a failure doubles from the first of these to the second, until a watch has ended well.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);
/// How often a CRD that is absent is looked for. Reservations outlive this, so they cover the first objects.
const ABSENT_PAUSE: Duration = Duration::from_secs(5);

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
    pub(super) labels: Option<String>,
    /// Whether a cluster that lacks its CRD simply has none of it.
    pub(super) may_be_absent: bool,
}

impl Watcher {
    pub(super) fn start<S: Store>(api: Api, target: Target, store: Arc<S>) -> Self {
        let health = Arc::new(Health { started: Instant::now(), state: Mutex::default() });
        let task = tokio::spawn(
            Follower { api, target, store, health: health.clone(), position: None, presence: Presence::MissedOnce }
                .run(),
        );
        Self { health, task: task.abort_handle() }
    }
}

struct Follower<S> {
    api: Api,
    target: Target,
    store: Arc<S>,
    health: Arc<Health>,
    /// The collection, and the last resource version seen.
    position: Option<(Request, String)>,
    presence: Presence,
}

/// Whether the server has the kind.
enum Presence {
    Listed,
    /// The next miss empties the store. A new watch starts here, since its store may hold what an earlier one saw.
    MissedOnce,
    Absent,
}

#[derive(serde::Deserialize)]
struct Items<'t> {
    #[serde(borrow)]
    items: Option<Vec<&'t RawValue>>,
}

/// What `extract` takes from each object in a page of a list.
pub(super) fn extract_all<T>(page: &str, kind: &Kind, extract: impl Fn(&Object) -> Option<T>) -> Vec<T> {
    let items = serde_json::from_str::<Items>(page).ok().and_then(|page| page.items).unwrap_or_default();
    let documents = items.into_iter().filter_map(|item| Document::from_json(item.get()).ok());
    documents.filter_map(|document| extract(&Object::stored(document.root(), kind.clone(), ""))).collect()
}

/// The pause that the server asks for, up to a minute.
fn retry_after(error: &ApiError) -> Duration {
    let ApiError::Refused(status) = error else { return Duration::ZERO };
    Duration::from_secs(status.details.as_ref().map_or(0, |details| details.retry_after_seconds).min(60).into())
}

impl<S: Store> Follower<S> {
    async fn run(mut self) {
        let mut pause = FIRST_PAUSE;
        loop {
            let is_watch = self.position.is_some();
            let result = self.step().await;
            self.health.record(&self.target.kind, result.as_ref().copied());
            let Err(error) = result else {
                pause = if is_watch { FIRST_PAUSE } else { pause };
                if self.position.is_none() {
                    tokio::time::sleep(ABSENT_PAUSE).await;
                }
                continue;
            };
            // A list costs the server far more than a watch, so it is made again only if the position is no good.
            let is_passing = matches!(error, ApiError::Unreachable(_))
                || [401, 403, 429, 503].iter().any(|code| error.has_code(*code));
            if !is_passing {
                self.position = None;
                self.api.forget(&self.target.kind);
            }
            tokio::time::sleep(pause.max(retry_after(&error))).await;
            pause = (2 * pause).min(LONGEST_PAUSE);
        }
    }

    /// Returns the time up to which the store is now current.
    async fn step(&mut self) -> Result<Instant, ApiError> {
        let started = Instant::now();
        let Some((collection, version)) = &self.position else { return self.fill().await.map(|()| started) };
        let (label_selector, timeout) = (self.target.labels.clone(), Some(WATCH_SECONDS));
        let parameters = WatchParams { label_selector, timeout, ..WatchParams::default() };
        let request = collection.watch(&parameters, version).map_err(ApiError::unreachable)?;
        let stream = in_time(self.api.client.request_stream(request)).await?;
        let opened = Instant::now();
        let silent = |_| ApiError::Unreachable("it did not end a watch when that was due".to_owned());
        tokio::time::timeout(WATCH_TIME * 3 / 2, self.follow(stream)).await.map_err(silent)??;
        if opened.elapsed() < WATCH_TIME / 2 {
            // A server that ends watches at once is going down, and proves little.
            tokio::time::sleep(FIRST_PAUSE).await;
            return Ok(opened);
        }
        Ok(Instant::now())
    }

    async fn fill(&mut self) -> Result<(), ApiError> {
        let collection = match self.api.discover(&self.target.kind).await {
            Err(error @ ApiError::NotServed(_)) if self.target.may_be_absent => return self.note_absence(error),
            resource => resource?.collection(self.target.namespace.as_deref()),
        };
        let read = |page: String| extract_all(&page, &self.target.kind, |object| self.store.extract(object));
        let (pages, version) = self.api.list(&collection, self.target.labels.as_deref(), read).await?;
        self.store.replace(pages.into_iter().flatten().collect(), version_number(Some(&version)));
        (self.position, self.presence) = (Some((collection, version)), Presence::Listed);
        Ok(())
    }

    /// A server that is starting may not serve a kind yet, so it takes two misses to give up the objects of one.
    fn note_absence(&mut self, error: ApiError) -> Result<(), ApiError> {
        match self.presence {
            Presence::Listed => {
                self.presence = Presence::MissedOnce;
                return Err(error);
            }
            Presence::MissedOnce => self.store.replace(Vec::new(), 0),
            Presence::Absent => {}
        }
        self.presence = Presence::Absent;
        Ok(())
    }

    async fn follow(&mut self, stream: impl AsyncBufRead) -> Result<(), ApiError> {
        let mut lines = std::pin::pin!(stream.lines());
        while let Some(line) = lines.next().await {
            let line = line.map_err(ApiError::unreachable)?;
            let Ok(event) = Document::from_json(&line) else { continue };
            let (change, root) = (event.root().get("type").written(), event.root().get("object"));
            if change == Some("ERROR") {
                let status: Status = serde_json::from_value(root.to_value()).map_err(ApiError::unreachable)?;
                return Err(ApiError::Refused(Box::new(status)));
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
