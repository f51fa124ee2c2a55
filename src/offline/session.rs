//! A run over some inputs: the clusters to judge for, and what is known of them.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use jiff::civil::Date;

use super::facts::{KnownObjects, OfflineFacts};
use super::hosts::{self, Claims};
use crate::document::{Document, Node};
use crate::engine::{self, NodeRepairs, Request, User};
use crate::kinds::{DefaultClass, Kind, Object, View, defined_scope};
use crate::loading::today;
use crate::manifests::{Baseline, Diagnostic, Found, Inputs, Reading, Visited};
use crate::model::{Claim, Fact, FactKind, Finding, HostIndex, Outcome, Owner, Stored};
use crate::policy::ClusterPolicy;
use crate::report::{Format, Judged, Report};

/// The user who is taken to send the objects.
#[derive(Clone)]
pub(crate) struct Sender {
    name: String,
    groups: Vec<String>,
}

impl Sender {
    /// Adds the groups that the API server gives every user, and every service account.
    pub(crate) fn new(name: &str, stated_groups: &[String]) -> Self {
        let mut groups = stated_groups.to_vec();
        if let Some((namespace, _)) = name.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':'))
        {
            groups.extend(["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")]);
        }
        groups.push("system:authenticated".to_owned());
        Self { name: name.to_owned(), groups }
    }
}

/// A cluster to judge for.
pub(crate) struct Destination {
    pub(crate) policy: Arc<ClusterPolicy>,
    hosts: Arc<HostIndex>,
}

/// Is given the size of the inputs, and gives a function that is told of each step through them.
pub(crate) type Progress = fn(usize) -> Box<dyn Fn(usize) + Sync>;

/// A session turns each object of its inputs into the request that a cluster would get.
pub(crate) struct Session {
    pub(crate) clusters: Vec<Destination>,
    pub(crate) inputs: Inputs,
    pub(crate) reading: Reading,
    pub(crate) sender: Option<Sender>,
    pub(crate) today: Date,
    /// What there is to say about the policy and the cluster, before any object.
    pub(crate) notices: Vec<Diagnostic>,
    pub(crate) progress: Progress,
    pub(super) objects: KnownObjects,
    stored_claims: Vec<Claims>,
    default_class: Option<DefaultClass>,
    baseline: Baseline,
}

/// The kinds that some rule of these clusters sees.
pub(crate) fn kinds_of(clusters: &[Arc<ClusterPolicy>]) -> Vec<Kind<'static>> {
    Vec::from_iter(clusters.iter().flat_map(|cluster| cluster.kinds()).cloned().collect::<BTreeSet<_>>())
}

impl Session {
    pub(crate) fn new(clusters: Vec<Arc<ClusterPolicy>>, inputs: Inputs, reading: Reading) -> Self {
        let mut session = Self {
            clusters: Vec::new(),
            inputs,
            reading,
            sender: None,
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

    /// Replaces the clusters. The new ones know of no hosts.
    pub(super) fn judge_for(&mut self, clusters: Vec<Arc<ClusterPolicy>>) {
        self.clusters = clusters.into_iter().map(|policy| Destination { policy, hosts: Arc::default() }).collect();
    }

    /// Learns all that files say of the cluster: a listing of what it stores, the inputs, and their earlier versions.
    /// `baseline` is where those are, with a path in their repository.
    pub(crate) fn learn(&mut self, listing: &Inputs, baseline: Option<(&Path, &Path)>) -> Result<(), Vec<Diagnostic>> {
        self.learn_definitions(listing);
        if let Some((place, near)) = baseline {
            self.baseline = Baseline::read(place, near, &self.reading)?;
        }
        self.learn_stored(Some(listing), self.fact_kinds())?;
        self.learn_inputs();
        Ok(())
    }

    /// The kinds of object that facts come from.
    pub(super) fn fact_kinds(&self) -> Vec<Kind<'static>> {
        Vec::from_iter(self.clusters.iter().flat_map(|cluster| cluster.policy.fact_kinds()).collect::<BTreeSet<_>>())
    }

    /// Reads the objects that change how the API server takes others.
    fn learn_definitions(&mut self, listing: &Inputs) {
        let both = [listing, &self.inputs];
        let only = |kind, marker| Reading { kinds: vec![kind], marker: Some(marker), ..self.reading.clone() };
        if self.reading.kinds.iter().any(|kind| kind.offers(View::Serving)) {
            let reading = only(DefaultClass::kind(), DefaultClass::ANNOTATION);
            let classes = both.map(|inputs| inputs.collect(&reading, |found| DefaultClass::of(&found.object)));
            self.default_class = classes.into_iter().flatten().min();
        }
        if !self.reading.kinds.iter().all(Kind::is_in_table) {
            let reading = only(defined_scope::kind(), defined_scope::KIND);
            let kinds =
                both.map(|inputs| inputs.collect(&reading, |found| defined_scope::cluster_scoped(&found.object)));
            self.reading.cluster_scoped = kinds.concat();
        }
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
        let visited = listing.visit(&Reading { kinds, ..self.reading.clone() }, &|_| {}, |found| {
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
        let (of_hosts, others): (Vec<_>, Vec<_>) =
            self.fact_kinds().into_iter().partition(|kind| kind.offers(View::Claims));
        let reading = |kinds| Reading { kinds, ..self.reading.clone() };
        let (of_hosts, others) = (reading(of_hosts), reading(others));
        for fact in self.inputs.collect(&others, |found| Fact::of(&found.object)) {
            self.objects.add_input(fact);
        }
        let once_repaired =
            |object: &Object, request: &Request| match engine::repair(object, request, NodeRepairs::Never) {
                Some(repaired) => {
                    claims_of(&object.revised(Document::revised(object.root, &repaired.value).root()), request.policy)
                }
                None => claims_of(object, request.policy),
            };
        let claims = self
            .inputs
            .collect(&of_hosts, |found| self.claims(&found.object, |cluster| self.ask(found, cluster, once_repaired)));
        self.index_hosts(&claims);
    }

    fn claims(&self, object: &Object, held_in: impl Fn(&Destination) -> BTreeSet<Claim>) -> Option<Claims> {
        let in_cluster = |cluster: &Destination| {
            if cluster.policy.needs.contains(&FactKind::Hosts) { held_in(cluster) } else { BTreeSet::new() }
        };
        object.offers(View::Claims).then(|| Claims::new(Owner::of(object), self.clusters.iter().map(in_cluster)))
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

    fn stored_version<'a>(&'a self, found: &Found<'a>) -> Option<Node<'a>> {
        match found.provenance.planned() {
            Some(planned) => planned.prior,
            None => self.baseline.of(found).map(Document::root),
        }
    }

    /// Gives `read` an object and its stored version with the default class, where the API server would supply it.
    /// It does so on a creation, and kubectl then keeps it through each update of a file that has none.
    pub(super) fn as_submitted<T>(
        &self,
        object: &Object,
        stored: Option<Node>,
        read: impl FnOnce(&Object, Option<Node>) -> T,
    ) -> T {
        let with_class = |object: &Object| self.default_class.as_ref()?.given_to(object);
        let Some(new) = with_class(object) else { return read(object, stored) };
        let old = stored.and_then(|stored| Some((stored, with_class(&object.revised(stored))?)));
        if stored.is_some() && old.is_none() {
            return read(object, stored);
        }
        let old = old.as_ref().map(|(stored, value)| Document::revised(*stored, value));
        read(&object.revised(Document::revised(object.root, &new).root()), old.as_ref().map(Document::root))
    }

    /// Builds the request that a cluster would get for this object.
    pub(crate) fn submit<T>(
        &self,
        object: &Object,
        stored: Option<Node>,
        cluster: &Destination,
        ask: impl FnOnce(&Object, &Request) -> T,
    ) -> T {
        let groups: Vec<_> = self.sender.iter().flat_map(|sender| &sender.groups).map(String::as_str).collect();
        let facts = OfflineFacts { objects: &self.objects, hosts: &cluster.hosts };
        self.as_submitted(object, stored, |object, stored| {
            let request = Request {
                stored: stored.as_ref().map(|stored| stored as &dyn Stored),
                user: self.sender.as_ref().map(|sender| User { name: &sender.name, groups: &groups }),
                ..Request::new(&cluster.policy, self.today, &facts)
            };
            ask(object, &request)
        })
    }

    /// As `submit`, for an object of the inputs.
    pub(crate) fn ask<T>(&self, found: &Found, cluster: &Destination, ask: impl FnOnce(&Object, &Request) -> T) -> T {
        self.submit(&found.object, self.stored_version(found), cluster, ask)
    }

    /// What `judge` finds in each cluster.
    pub(crate) fn judged(
        &self,
        found: &Found,
        format: Format,
        judge: impl Fn(&Object, &Request) -> Vec<Finding>,
    ) -> Judged {
        let mut findings = Vec::new();
        for cluster in &self.clusters {
            let name: Option<Arc<str>> = cluster.policy.name().map(Arc::from);
            findings.extend(self.ask(found, cluster, &judge).into_iter().map(|finding| (name.clone(), finding)));
        }
        for (_, finding) in findings.iter_mut().filter(|(_, finding)| finding.outcome != Outcome::Mutated) {
            if let Some(class) = self.default_class.as_ref().filter(|_| finding.pointer == DefaultClass::POINTER)
                && class.given_to(&found.object).is_some()
            {
                finding.help.push_str(" (with no class of its own, it gets the default IngressClass)");
            }
        }
        Judged::new(found, findings, format)
    }

    /// The report on every object of the inputs.
    pub(crate) fn report(
        &self,
        format: Format,
        fail_on: &[Outcome],
        judge: impl Fn(&Object, &Request) -> Vec<Finding> + Sync,
    ) -> Report {
        Report::of(self.visit(|found| self.judged(found, format, &judge)), fail_on)
    }
}

fn claims_of(object: &Object, policy: &ClusterPolicy) -> BTreeSet<Claim> {
    Claim::held_by(&object.exposure(&policy.environment.controllers))
}
