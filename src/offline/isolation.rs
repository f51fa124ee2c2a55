//! What files, or a cluster's lists, say of isolation.

use std::collections::{BTreeMap, HashSet};

use super::Session;
use super::facts::OfflineFacts;
use super::session::Destination;
use crate::checks::NOT_ISOLATED;
use crate::engine;
use crate::kinds::{Kind, Object, Place, View};
use crate::manifests::{Diagnostic, Found, Inputs, ReadOptions};
use crate::model::{Facts, Isolation, Isolator, Isolators, Outcome, namespace_outline};
use crate::report::{Entry, Judged, Report};
use crate::values::text::quoted;

/// The policies that isolate namespaces, with the inputs and before them.
#[derive(Default)]
pub(super) struct KnownIsolation {
    pub(super) now: Isolators,
    before: Isolators,
    has_earlier: bool,
    /// The namespaces that have an object in the inputs, or had one. Such a one is judged, or it goes.
    with_object: HashSet<String>,
}

/// The policies of some inputs, and the versions of them that a Terraform plan replaces.
fn policies_in(inputs: &Inputs, reading: &ReadOptions) -> (Vec<Isolator>, Vec<Isolator>) {
    let kinds = View::Isolation.kinds(reading.covers).collect();
    let reading = ReadOptions { kinds, ..reading.clone() };
    let read = |found: &Found| {
        let prior = found.provenance.planned().and_then(|planned| planned.prior);
        let builds = found.in_every_build();
        Some((
            Vec::from_iter(builds.iter().map(Isolator::of)),
            prior.map(|prior| Isolator::of(&found.object.revised(prior))),
        ))
    };
    let (own, priors): (Vec<_>, Vec<_>) = inputs.collect(&reading, read).into_iter().unzip();
    (own.into_iter().flatten().collect(), priors.into_iter().flatten().collect())
}

fn namespaces_in(inputs: &Inputs, reading: &ReadOptions) -> impl Iterator<Item = String> + use<> {
    let reading = ReadOptions { kinds: vec![Kind::namespace()], marker: Some("Namespace"), ..reading.clone() };
    let names = |found: &Found| {
        Some(Vec::from_iter(found.in_every_build().iter().filter_map(Object::shown_namespace).map(str::to_owned)))
    };
    inputs.collect(&reading, names).into_iter().flatten()
}

impl KnownIsolation {
    /// `stored` is a listing of the cluster, and `earlier` holds the earlier versions of the inputs.
    pub(super) fn of(inputs: &Inputs, stored: &Inputs, earlier: Option<&Inputs>, reading: &ReadOptions) -> Self {
        let ((own, mut replaced), (stored, _)) = (policies_in(inputs, reading), policies_in(stored, reading));
        replaced.extend(earlier.into_iter().flat_map(|earlier| policies_in(earlier, reading).0));
        // A stored policy gives way to the version in the inputs. One that a change takes out of them will be pruned.
        let in_earlier: HashSet<_> = replaced.iter().map(|policy| &policy.id).collect();
        let in_inputs: HashSet<_> = own.iter().map(|policy| &policy.id).collect();
        let unchanged = || stored.iter().filter(|policy| !in_earlier.contains(&policy.id));
        Self {
            now: unchanged().filter(|policy| !in_inputs.contains(&policy.id)).chain(&own).collect(),
            before: unchanged().chain(&replaced).collect(),
            has_earlier: earlier.is_some(),
            with_object: earlier
                .into_iter()
                .flat_map(|earlier| [earlier, inputs])
                .flat_map(|own| namespaces_in(own, reading))
                .collect(),
        }
    }

    /// For a Namespace that builds give these names.
    pub(super) fn for_request<'a>(&'a self, renamed: &'a [Option<&'a str>]) -> Isolation<'a> {
        Isolation { now: &self.now, before: &self.before, is_of_losses: false, renamed }
    }
}

impl Session {
    /// Says what a report under a rule that requires isolation could not tell.
    pub(super) fn remark_on_isolation(&self, report: &mut Report) {
        let is_namespace = |object: &&Judged| object.identity.kind == Kind::namespace().name;
        let mut copies = BTreeMap::<_, usize>::new();
        report
            .objects
            .iter()
            .filter(is_namespace)
            .for_each(|own| *copies.entry(own.identity.name.clone()).or_default() += 1);
        let mut remarks = Vec::from_iter(self.clusters.iter().flat_map(|cluster| self.unjudged_losses(cluster)));
        remarks.sort();
        remarks.dedup();
        if copies.is_empty() && !self.inputs.are_partial {
            remarks.push(
                "isolation is not judged: `requireIsolation` is judged on Namespace objects, and none was read"
                    .to_owned(),
            );
        }
        if let Some((name, count)) = copies.iter().find(|(_, count)| **count > 1) {
            remarks.push(format!(
                "the Namespace {} was read {count} times, and a policy beside any copy isolates them all; check one cluster's files at a time",
                quoted(name)
            ));
        }
        report.notices.extend(remarks.into_iter().map(|remark| Diagnostic::new("", remark)));
        if self.inputs.are_partial {
            turn_into_notices(report);
        }
    }

    /// What the change takes from namespaces that have no object among the inputs, and so get no finding.
    fn unjudged_losses(&self, cluster: &Destination) -> Vec<String> {
        let (known, mut remarks) = (&cluster.isolation, Vec::new());
        let facts = OfflineFacts { objects: &self.objects, hosts: &cluster.hosts, home: None };
        for name in known.before.namespaces().filter(|name| known.has_earlier && !known.with_object.contains(*name)) {
            let fact = facts.namespace(name).ok();
            let outline = namespace_outline(Some(name), fact.as_ref().map(|fact| &fact.labels));
            let namespace = Object::new(outline.root(), Kind::namespace(), Place::Cluster);
            self.submit(&namespace, None, cluster, |namespace, request| {
                engine::judge_loss(namespace, [&known.before, &known.now], request, &mut |ruling| {
                    let (message, rule) = (ruling.wording().message, &ruling.rule.name);
                    let remark = format!("[{NOT_ISOLATED}] {message} (rule {rule}); only a Namespace among the inputs gets a finding for that");
                    remarks.extend((ruling.outcome != Outcome::Excepted).then_some(remark));
                });
            });
        }
        remarks
    }
}

/// Files that a tool has named may lack the policy that isolates a namespace.
fn turn_into_notices(report: &mut Report) {
    for Judged { identity, entries } in &mut report.objects {
        let is_open =
            |entry: &mut Entry| entry.finding.check == NOT_ISOLATED && entry.finding.outcome != Outcome::Excepted;
        for entry in entries.extract_if(.., is_open) {
            let (finding, position) = (&entry.finding, entry.position);
            let message = format!(
                "[{NOT_ISOLATED}] {} (rule {}), as far as the named files show; check the whole folder to be sure",
                finding.message, finding.rule
            );
            report.notices.push(Diagnostic { position, ..Diagnostic::new(entry.file(identity), message) });
        }
    }
}
