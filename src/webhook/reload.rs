//! Loading the policy, and following changes to files.

use std::cell::RefCell;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Server;
use super::metrics::KindLabel;
use crate::cluster::unpoisoned;
use crate::kinds::Kind;
use crate::loading::{LoadError, PolicySource};
use crate::manifests::manifests_in;
use crate::policy::{ClusterPolicy, ClusterSet, LocatedMistake};
use crate::values::text::digest;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
/// With two polls, a change is in force within five seconds.
const WARM_UP_TIME: Duration = Duration::from_secs(3);

/// A policy for one cluster, ready to be put in force.
pub(super) struct Loaded {
    pub(super) policy: Arc<ClusterPolicy>,
    pub(super) kind_labels: Vec<KindLabel>,
    /// Of the policy's text and its sources'.
    pub(super) hash: String,
    sources: Vec<PathBuf>,
    notices: Vec<LocatedMistake>,
}

pub(super) fn kind_labels(policy: &ClusterPolicy) -> Vec<KindLabel> {
    let guarded = Vec::from_iter(policy.isolating_kinds().filter(|kind| !policy.kinds().any(|seen| seen == kind)));
    policy.kinds().chain(&guarded).map(KindLabel::new).collect()
}

impl Loaded {
    pub(super) fn from(source: &PolicySource) -> Result<Self, LoadError> {
        let (text, sources, cluster) = (source.text()?, RefCell::new(Vec::new()), source.cluster.as_deref());
        let note_source = |path, texts: &[String]| sources.borrow_mut().push((path, texts.concat()));
        let whole = source.compile(ClusterSet::Only(cluster), &text, &note_source)?;
        let policy = whole.cluster(cluster)?.clone();
        let (sources, texts): (Vec<_>, String) = sources.take().into_iter().unzip();
        Ok(Self {
            kind_labels: kind_labels(&policy),
            policy,
            hash: hash(&(text + &texts)),
            sources,
            notices: whole.notices,
        })
    }
}

/// Equal to a loaded policy's hash while nothing has changed.
fn current_hash(policy: &PolicySource, sources: &[PathBuf]) -> String {
    let texts = sources.iter().map(|source| manifests_in(source).unwrap_or_default().concat());
    hash(&(policy.text().unwrap_or_else(|error| error.to_string()) + &texts.collect::<String>()))
}

fn hash(text: &str) -> String {
    digest(text).chars().take(16).collect()
}

/// Waits until `read` gives something other than `known`, twice in a row, so that a half-written file is passed over.
/// Comparing contents sees a mounted volume's swap of symbolic links like any other change.
pub(super) async fn next_change<T: PartialEq + Send + 'static>(
    known: &T,
    read: impl Fn() -> T + Clone + Send + 'static,
) -> T {
    let mut previous = None;
    loop {
        tokio::time::sleep(POLL_INTERVAL).await;
        match tokio::task::spawn_blocking(read.clone()).await.ok().filter(|current| current != known) {
            Some(current) if previous.as_ref() == Some(&current) => return current,
            current => previous = current,
        }
    }
}

pub(super) fn unregistered(registered: Option<&[Kind]>, policy: &ClusterPolicy) -> Vec<String> {
    let is_missing = |kind: &&Kind| registered.is_some_and(|registered| !registered.contains(kind));
    policy.kinds().filter(is_missing).map(Kind::to_string).collect()
}

/// Starts a policy's watchers beside those of the one in force, so that neither is without its facts.
pub(super) async fn watch_facts(server: &Server, policy: &ClusterPolicy) {
    if !policy.needs.is_empty()
        && let Err(error) = server.facts.connect().await
    {
        tracing::error!(%error, "the policy needs facts from a cluster; reviews that depend on them cannot be decided");
    }
    server.facts.follow(&policy.fact_kinds() | &server.policy().policy.fact_kinds(), &policy.environment.controllers);
}

async fn warm_up(server: &Server, policy: &ClusterPolicy) {
    watch_facts(server, policy).await;
    let started = Instant::now();
    while !server.facts.has_started() && started.elapsed() < WARM_UP_TIME {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

pub(super) fn put_in_force(server: &Server, loaded: Arc<Loaded>) {
    let missing = unregistered(server.options.registered_kinds.as_deref(), &loaded.policy);
    for kind in &missing {
        tracing::error!(
            kind,
            "the policy names a kind that is not registered, so it is not enforced; add it to the chart's `kinds`, or its family to the chart's `covers`"
        );
    }
    for notice in &loaded.notices {
        tracing::warn!(line = notice.position.line, notice = notice.sentence(), "the policy probably has a mistake");
    }
    server.metrics.unregistered_kinds(missing.len());
    *unpoisoned(server.policy.write()) = loaded.clone();
    server.facts.follow(loaded.policy.fact_kinds(), &loaded.policy.environment.controllers);
    tracing::info!(hash = loaded.hash, rules = loaded.policy.rules.all().len(), "policy loaded");
}

pub(super) async fn follow_policy(server: Arc<Server>) {
    let mut known = server.policy().hash.clone();
    while server.options.policy.path.is_some() {
        let (source, sources) = (server.options.policy.clone(), server.policy().sources.clone());
        let reader = source.clone();
        known = next_change(&known, move || current_hash(&reader, &sources)).await;
        let Ok(loaded) = tokio::task::spawn_blocking(move || Loaded::from(&source)).await else { continue };
        server.metrics.reloaded("policy", loaded.is_ok());
        match loaded {
            Ok(loaded) => {
                known.clone_from(&loaded.hash);
                warm_up(&server, &loaded.policy).await;
                put_in_force(&server, Arc::new(loaded));
            }
            Err(error) => tracing::error!(%error, "the changed policy does not load; the last good one stays in force"),
        }
    }
}
