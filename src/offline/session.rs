//! A run over some inputs: the clusters to judge for, and what is known of them.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::civil::Date;

use super::Requester;
use super::facts::KnownObjects;
use super::hosts::{self, Claims};
use super::isolation::KnownIsolation;
use crate::document::Document;
use crate::engine::{self, NodeRepairs, Request};
use crate::kinds::{DefaultClass, DefinedClass, Kind, Object, View, defined_scope};
use crate::loading::today;
use crate::manifests::{Baseline, Diagnostic, EarlierFiles, Found, Inputs, ReadOptions, Visited};
use crate::model::{Claim, Contender, Fact, FactKind, HostIndex};
use crate::policy::ClusterPolicy;
use crate::views::Controllers;

/// A cluster to judge for.
pub(crate) struct Destination {
    pub(crate) policy: Arc<ClusterPolicy>,
    pub(super) hosts: Arc<HostIndex>,
    pub(super) isolation: Arc<KnownIsolation>,
}

/// A way to show progress. It takes the size of the inputs, and gives a function that is told how much each step has read.
pub(crate) type Progress = fn(usize) -> Box<dyn Fn(usize) + Sync>;

/// A session turns each object of its inputs into the request that a cluster would get.
pub(crate) struct Session {
    pub(crate) clusters: Vec<Destination>,
    pub(crate) inputs: Inputs,
    pub(crate) reading: ReadOptions,
    pub(crate) requester: Option<Requester>,
    pub(crate) today: Date,
    /// What there is to say about the policy and the cluster, before any object.
    pub(crate) notices: Vec<Diagnostic>,
    pub(crate) progress: Progress,
    pub(super) objects: KnownObjects,
    stored_claims: Vec<Claims>,
    pub(super) default_class: Option<DefaultClass>,
    pub(super) baseline: Baseline,
}

/// The kinds that some rule of these clusters sees.
pub(crate) fn kinds_of(clusters: &[Arc<ClusterPolicy>]) -> Vec<Kind<'static>> {
    let mut kinds: BTreeSet<_> = clusters.iter().flat_map(|cluster| cluster.kinds()).cloned().collect();
    for cluster in clusters.iter().filter(|cluster| cluster.requires_isolation()) {
        kinds.extend(cluster.isolating_kinds().chain([Kind::namespace()]));
    }
    Vec::from_iter(kinds)
}

/// The kinds that some rule of these clusters would judge, if their families were covered.
pub(crate) fn uncovered_kinds_of(clusters: &[Arc<ClusterPolicy>]) -> Vec<Kind<'static>> {
    Vec::from_iter(clusters.iter().flat_map(|cluster| cluster.uncovered_kinds()).collect::<BTreeSet<_>>())
}

impl Session {
    pub(crate) fn new(clusters: Vec<Arc<ClusterPolicy>>, inputs: Inputs, reading: ReadOptions) -> Self {
        let mut session = Self {
            clusters: Vec::new(),
            inputs,
            reading,
            requester: None,
            today: today(),
            notices: Vec::new(),
            progress: |_| Box::new(|_| {}),
            objects: KnownObjects::default(),
            stored_claims: Vec::new(),
            default_class: None,
            baseline: Baseline::default(),
        };
        session.judge_for(clusters);
        session
    }

    /// Replaces the clusters. The new ones know of no hosts and no isolation.
    pub(super) fn judge_for(&mut self, clusters: Vec<Arc<ClusterPolicy>>) {
        self.clusters = clusters
            .into_iter()
            .map(|policy| Destination { policy, hosts: Arc::default(), isolation: Arc::default() })
            .collect();
    }

    /// Learns all that files say of the cluster: a listing of what it stores, the inputs, and their earlier versions.
    pub(crate) fn learn(&mut self, listing: &Inputs, mut earlier: Option<EarlierFiles>) -> Result<(), Vec<Diagnostic>> {
        self.learn_definitions(listing)?;
        if let Some(files) = &earlier {
            self.baseline = Baseline::read(files, &self.inputs, &self.reading)?;
        }
        self.learn_isolation(listing, earlier.as_mut().map(|files| files.narrow_to(&self.inputs)));
        self.learn_stored(Some(listing), self.fact_kinds())?;
        self.learn_inputs();
        Ok(())
    }

    pub(super) fn requires_isolation(&self) -> bool {
        self.clusters.iter().any(|cluster| cluster.policy.requires_isolation())
    }

    /// Learns which policies isolate namespaces, as each cluster's `covers` counts them.
    pub(super) fn learn_isolation(&mut self, listing: &Inputs, earlier: Option<&Inputs>) {
        let mut known = HashMap::new();
        for cluster in self.clusters.iter_mut().filter(|cluster| cluster.policy.requires_isolation()) {
            let reading = ReadOptions { covers: cluster.policy.covers(), ..self.reading.clone() };
            let read = || Arc::new(KnownIsolation::of(&self.inputs, listing, earlier, &reading));
            cluster.isolation = known.entry(reading.covers).or_insert_with(read).clone();
        }
    }

    /// The kinds of object that facts come from.
    pub(super) fn fact_kinds(&self) -> Vec<Kind<'static>> {
        Vec::from_iter(self.clusters.iter().flat_map(|cluster| cluster.policy.fact_kinds()).collect::<BTreeSet<_>>())
    }

    /// Reads the objects that change how the API server takes others.
    fn learn_definitions(&mut self, listing: &Inputs) -> Result<(), Vec<Diagnostic>> {
        let only = |kind, marker| ReadOptions { kinds: vec![kind], marker: Some(marker), ..self.reading.clone() };
        if self.reading.kinds.iter().any(|kind| kind.offers(View::Serving)) {
            let (reading, read) =
                (only(DefinedClass::kind(), DefinedClass::KIND), |found: &Found| Some(DefinedClass::of(&found.object)));
            self.default_class =
                DefaultClass::among(&listing.collect_all(&reading, read)?, &self.inputs.collect(&reading, read));
        }
        if !self.reading.kinds.iter().all(Kind::is_in_table) {
            let (reading, read) = (only(defined_scope::kind(), defined_scope::KIND), |found: &Found| {
                defined_scope::cluster_scoped(&found.object)
            });
            self.reading.cluster_scoped =
                [listing.collect_all(&reading, read)?, self.inputs.collect(&reading, read)].concat();
        }
        Ok(())
    }

    /// Learns from the objects of these kinds that a cluster stores. With no `listing`, the inputs are those.
    pub(super) fn learn_stored(
        &mut self,
        listing: Option<&Inputs>,
        kinds: Vec<Kind<'static>>,
    ) -> Result<(), Vec<Diagnostic>> {
        let listing = listing.unwrap_or(&self.inputs);
        if kinds.is_empty() && listing.errors.is_empty() {
            return Ok(());
        }
        let visited = listing.visit(&ReadOptions { kinds, ..self.reading.clone() }, &|_| {}, |found| {
            let held = |cluster: &Destination| claims_of(&found.object, &cluster.policy);
            (Fact::of(&found.object), self.claims(&found.object, held))
        });
        for (fact, claims) in visited.results {
            fact.into_iter().for_each(|fact| self.objects.add_stored(fact));
            self.stored_claims.extend(claims);
        }
        self.index_hosts(&[]);
        if visited.errors.is_empty() { Ok(()) } else { Err(visited.errors) }
    }

    /// The hosts come last, and after repairs, because a repair may need the other facts and may supply the class.
    fn learn_inputs(&mut self) {
        let (of_hosts, others): (Vec<_>, Vec<_>) = self.fact_kinds().into_iter().partition(Kind::may_hold_hosts);
        let reading = |kinds| ReadOptions { kinds, ..self.reading.clone() };
        let (of_hosts, others) = (reading(of_hosts), reading(others));
        for fact in self.inputs.collect(&others, |found| Some(facts_of(found))).into_iter().flatten() {
            self.objects.add_input(fact);
        }
        let once_repaired =
            |object: &Object, request: &Request| match engine::repair(object, request, NodeRepairs::Never) {
                Some(repaired) => {
                    claims_of(&object.revised(Document::revised(object.root, &repaired.value).root()), request.policy)
                }
                None => claims_of(object, request.policy),
            };
        let claims = self.inputs.collect(&of_hosts, |found| {
            self.claims(&found.object, |cluster| {
                self.submit(&found.object, self.stored_version(found), cluster, once_repaired)
            })
        });
        self.index_hosts(&claims);
    }

    fn claims(&self, object: &Object, held_in: impl Fn(&Destination) -> BTreeSet<Claim>) -> Option<Claims> {
        let in_cluster = |cluster: &Destination| {
            let policy = &cluster.policy;
            let holds =
                policy.needs.contains(&FactKind::Hosts) && object.kind.offers_under(policy.covers(), View::Claims);
            if holds { held_in(cluster) } else { BTreeSet::new() }
        };
        let holder = || Contender::of(object, &object.exposure(&Controllers::default()));
        let may_hold = object.kind.may_hold_hosts();
        may_hold.then(|| Claims::new(holder(), self.clusters.iter().map(in_cluster)))
    }

    fn index_hosts(&mut self, of_inputs: &[Claims]) {
        let indexes = hosts::indexes(self.clusters.len(), &self.stored_claims, of_inputs);
        for (cluster, hosts) in self.clusters.iter_mut().zip(indexes) {
            cluster.hosts = hosts;
        }
    }

    pub(crate) fn visit<T: Send>(&self, visit: impl Fn(&Found) -> T + Sync) -> Visited<T> {
        let mut visited = self.inputs.visit(&self.reading, &*(self.progress)(self.inputs.size()), visit);
        visited.notices.splice(..0, self.notices.iter().cloned());
        visited
    }
}

/// A kustomization that sets a namespace also renames the Namespace objects that it holds.
fn facts_of(found: &Found) -> Vec<Fact> {
    let Some(fact) = Fact::of(&found.object) else { return Vec::new() };
    match &fact {
        Fact::Namespace(name, labels) if !found.build_namespaces.is_empty() => {
            let renamed = |set: &Option<&str>| Fact::Namespace(set.unwrap_or(name).to_owned(), labels.clone());
            found.build_namespaces.iter().map(renamed).collect()
        }
        Fact::Issuer(..) if !found.places.is_empty() => {
            found.as_built().filter_map(|object| Fact::of(&object)).collect()
        }
        _ => vec![fact],
    }
}

fn claims_of(object: &Object, policy: &ClusterPolicy) -> BTreeSet<Claim> {
    Claim::held_by(&object.exposure(&policy.environment.controllers))
}
