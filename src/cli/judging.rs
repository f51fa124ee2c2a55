//! What `check`, `fix` and their relatives set up before they judge an object.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::civil::Date;

use super::inputs::{PolicyArgs, ReadArgs, RequestArgs, groups_of, kinds_of};
use super::{CommandError, output};
use crate::engine::{self, NodeRepairs, Request, User};
use crate::manifests::{Baseline, Found, Inputs, OfflineFacts, Reading, Visited};
use crate::model::{Fact, Finding, Stored};
use crate::policy::{ClusterPolicy, ClusterSet};
use crate::webhook::today;

#[derive(clap::Args)]
pub(super) struct JudgeArgs {
    #[command(flatten)]
    policy: PolicyArgs,
    /// Judge for every cluster of the policy
    #[arg(long, conflicts_with = "cluster")]
    all_clusters: bool,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    request: RequestArgs,
    /// Earlier versions of the objects, as a path or as git:REVISION. An object found there is judged as an update
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
}

pub(super) struct Session {
    pub(super) clusters: Vec<Arc<ClusterPolicy>>,
    pub(super) inputs: Inputs,
    pub(super) reading: Reading,
    pub(super) facts: OfflineFacts,
    baseline: Baseline,
    user: Option<String>,
    groups: Vec<String>,
    today: Date,
}

impl JudgeArgs {
    pub(super) fn open(&self, paths: &[PathBuf]) -> Result<Session, CommandError> {
        let name = self.policy.cluster.as_deref();
        let clusters = if self.all_clusters {
            self.policy.load()?.clusters
        } else {
            vec![self.policy.load_for(ClusterSet::Only(name))?.cluster(name)?.clone()]
        };
        let mut session = Session::new(clusters, self.read.inputs(paths), &self.read).sent_by(&self.request)?;
        if let Some((place, near)) = self.baseline.as_ref().zip(paths.first()) {
            session.baseline = Baseline::read(place, near, &session.reading).map_err(CommandError::Inputs)?;
        }
        Ok(session)
    }
}

impl Session {
    pub(super) fn of(clusters: Vec<Arc<ClusterPolicy>>, inputs: Inputs, reading: Reading) -> Self {
        Self {
            clusters,
            inputs,
            reading,
            facts: OfflineFacts::default(),
            baseline: Baseline::default(),
            user: None,
            groups: Vec::new(),
            today: today(),
        }
    }

    pub(super) fn new(clusters: Vec<Arc<ClusterPolicy>>, inputs: Inputs, read: &ReadArgs) -> Self {
        let reading = read.reading(kinds_of(&clusters));
        Self::of(clusters, inputs, reading)
    }

    /// How to read the objects that facts come from.
    pub(super) fn fact_reading(&self) -> Reading {
        let kinds: BTreeSet<_> = self.clusters.iter().flat_map(|cluster| cluster.fact_kinds()).collect();
        Reading { kinds: kinds.into_iter().collect(), ..self.reading.clone() }
    }

    pub(super) fn sent_by(mut self, request: &RequestArgs) -> Result<Self, CommandError> {
        (self.user, self.groups) = (request.user.clone(), groups_of(request.user.as_deref(), &request.groups));
        let reading = self.fact_reading();
        self.facts.learn(&Inputs::read(&request.facts), &reading).map_err(CommandError::Inputs)?;
        if !reading.kinds.is_empty() {
            // After repairs, because one may supply the class in which a host is claimed.
            let fact = |found: &Found| {
                let repaired = self.clusters.first().and_then(|cluster| {
                    self.ask(found, cluster, |request| engine::repair(&found.object, request, NodeRepairs::Never))
                });
                match repaired.filter(|_| !found.object.root.descendants().any(|node| node.is_unknown())) {
                    Some(repaired) => {
                        Fact::of(&found.object.revised(crate::document::Document::from_value(&repaired.value).root()))
                    }
                    None => Fact::of(&found.object),
                }
            };
            let found = self.inputs.visit(&reading, &|_| {}, fact).results;
            found.into_iter().flatten().for_each(|fact| self.facts.add_input(fact));
        }
        Ok(self)
    }

    pub(super) fn visit<T: Send>(&self, visit: impl Fn(&Found) -> T + Sync) -> Visited<T> {
        let progress = output::Progress::new(self.inputs.size());
        self.inputs.visit(&self.reading, &|bytes| progress.advance(bytes), visit)
    }

    /// Builds the request that a cluster would get for this object.
    pub(super) fn ask<T>(&self, found: &Found, cluster: &ClusterPolicy, ask: impl FnOnce(&Request) -> T) -> T {
        let stored = found
            .planned
            .as_ref()
            .map_or_else(|| self.baseline.of(found).map(|document| document.root()), |planned| planned.prior);
        let groups: Vec<_> = self.user.iter().flat_map(|_| &self.groups).map(String::as_str).collect();
        ask(&Request {
            stored: stored.as_ref().map(|stored| stored as &dyn Stored),
            user: self.user.as_deref().map(|name| User { name, groups: &groups }),
            ..Request::new(cluster, self.today, &self.facts)
        })
    }

    /// What `judge` finds in each cluster, with that cluster's name.
    pub(super) fn in_each_cluster(
        &self,
        found: &Found,
        judge: impl Fn(&Request) -> Vec<Finding>,
    ) -> Vec<(Option<Arc<str>>, Finding)> {
        let in_cluster = |cluster: &Arc<ClusterPolicy>| {
            let name: Option<Arc<str>> = cluster.name().map(Arc::from);
            self.ask(found, cluster, &judge).into_iter().map(move |finding| (name.clone(), finding))
        };
        self.clusters.iter().flat_map(in_cluster).collect()
    }
}
