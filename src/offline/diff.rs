//! What a change of policy does to objects.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use serde::Serialize;

use super::{Session, kinds_of, live};
use crate::cluster::Api;
use crate::engine;
use crate::manifests::{Found, Visited};
use crate::model::{Finding, Outcome};
use crate::policy::{ClusterError, ClusterPolicy, Policy};
use crate::report::{Format, Judged};

/// What the new policy does to an object that the old one did not. The gravest effect comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Effect {
    Denied,
    /// It was denied already, and has further findings.
    DeniedForMore,
    /// A stored copy could be updated with a warning, and `existing: deny` now refuses that.
    DeniedOnUpdate,
    NodesReplaced,
    Repaired,
    NoLongerRepaired,
    Warned,
    Admitted,
    /// It is still denied, and a stored copy can be updated again, because `existing: deny` is gone.
    AdmittedOnUpdate,
}

impl Effect {
    /// Whether it breaks something that works today.
    pub(crate) fn is_breaking(self) -> bool {
        self <= Self::NodesReplaced
    }
}

/// One effect on one object in one cluster.
pub(crate) struct Change {
    pub(crate) cluster: Option<Arc<str>>,
    pub(crate) effect: Effect,
    /// The object, with the findings that make the difference.
    pub(crate) judged: Judged,
}

/// The clusters of an old and a new policy, paired by name.
pub(crate) struct Comparison {
    /// The session that is compared must have these as its clusters.
    pub(crate) clusters: Vec<Arc<ClusterPolicy>>,
    pairs: Vec<Pair>,
}

/// One cluster, with its place in `clusters` under each policy that has it.
struct Pair {
    name: Option<Arc<str>>,
    places: [Option<usize>; 2],
}

impl Comparison {
    pub(crate) fn new(policies: &[Policy; 2], only: Option<&str>) -> Result<Self, ClusterError> {
        let all = policies.iter().flat_map(|policy| &policy.clusters);
        let mut names: BTreeSet<_> = all.filter_map(|cluster| cluster.name()).map(Some).collect();
        if only.is_some() && !names.contains(&only) {
            policies[1].cluster(only)?;
        }
        if only.is_some() || names.is_empty() {
            names = [only].into();
        }
        let (mut clusters, mut pairs) = (Vec::new(), Vec::new());
        for name in names {
            let places = policies.each_ref().map(|policy| {
                clusters.push(policy.cluster(name).or_else(|_| policy.cluster(None)).ok()?.clone());
                Some(clusters.len() - 1)
            });
            pairs.push(Pair { name: name.map(Arc::from), places });
        }
        Ok(Self { clusters, pairs })
    }

    pub(crate) fn cluster_names(&self) -> impl Iterator<Item = &str> {
        self.pairs.iter().filter_map(|pair| pair.name.as_deref())
    }

    pub(crate) fn run(&self, session: &Session) -> Visited<Vec<Change>> {
        session.visit(|found| self.pairs.iter().flat_map(|pair| changes(session, found, pair)).collect())
    }

    /// Compares on the objects that a cluster stores.
    pub(crate) async fn run_live(&self, api: &Api, namespace: Option<&str>) -> Visited<Vec<Change>> {
        self.run(&live::snapshot(api, self.clusters.clone(), kinds_of(&self.clusters), namespace).await)
    }
}

/// What one policy says of an object.
#[derive(Default)]
struct Side {
    findings: Vec<Finding>,
    /// The rules that have `existing: deny`.
    strict_rules: HashSet<Arc<str>>,
}

impl Side {
    fn of(session: &Session, found: &Found, place: usize) -> Self {
        let cluster = &session.clusters[place];
        let rules = cluster.policy.rules.candidates(&found.object).map(|in_cluster| &in_cluster.rule);
        let strict_rules = rules.filter(|rule| rule.denies_existing).map(|rule| rule.name.clone()).collect();
        Self { findings: session.findings(found, cluster, engine::admit), strict_rules }
    }

    fn with(&self, has_outcome: impl Fn(Outcome) -> bool) -> Vec<&Finding> {
        self.findings.iter().filter(|finding| has_outcome(finding.outcome)).collect()
    }

    fn denied_on_update(&self) -> Vec<&Finding> {
        self.with(Outcome::blocks).into_iter().filter(|finding| self.strict_rules.contains(&finding.rule)).collect()
    }
}

/// The findings that `others` lacks. A renamed rule changes nothing.
fn without<'f>(findings: &[&'f Finding], others: &[&'f Finding]) -> Vec<&'f Finding> {
    let identity = |finding: &&'f Finding| {
        let place = if finding.outcome == Outcome::Mutated { &finding.help } else { &finding.pointer };
        (&finding.check, finding.scope.topic(), &finding.scope.text, place)
    };
    let known: HashSet<_> = others.iter().map(identity).collect();
    findings.iter().filter(|finding| !known.contains(&identity(finding))).copied().collect()
}

/// The new policy's demands on a pool's nodes that the old one did not make, or made only as a warning.
fn new_demands<'f>(old: &Side, new: &'f Side) -> Vec<&'f Finding> {
    let is_demand = |finding: &&Finding| finding.replaces_nodes && finding.outcome != Outcome::Excepted;
    let binds = |finding: &Finding| finding.outcome.blocks() || finding.outcome == Outcome::Mutated;
    let was_made = |finding: &Finding| {
        let is_same = |was: &&Finding| was.check == finding.check && was.scope.topic() == finding.scope.topic();
        old.findings.iter().filter(is_demand).filter(is_same).any(|was| binds(was) || !binds(finding))
    };
    new.findings.iter().filter(is_demand).filter(|finding| !was_made(finding)).collect()
}

fn changes(session: &Session, found: &Found, pair: &Pair) -> Vec<Change> {
    let [old, new] = pair.places.map(|place| place.map(|place| Side::of(session, found, place)).unwrap_or_default());
    let [old_denials, new_denials] = [&old, &new].map(|side| side.with(Outcome::blocks));
    let [old_repairs, new_repairs] = [&old, &new].map(|side| side.with(|outcome| outcome == Outcome::Mutated));
    let [old_warnings, new_warnings] = [&old, &new].map(|side| side.with(|outcome| outcome == Outcome::Warn));

    // An object that may have been admitted is newly denied once that is certain.
    let settled_denials = old.with(|outcome| outcome == Outcome::Deny);
    let (certain, unknown): (Vec<_>, Vec<_>) = new_denials.iter().partition(|finding| finding.outcome == Outcome::Deny);
    let denied = [without(&certain, &settled_denials), without(&unknown, &old_denials)].concat();
    let was_denied = if certain.is_empty() { !old_denials.is_empty() } else { !settled_denials.is_empty() };
    let lost_repairs = without(&old_repairs, &new_repairs);
    let is_updatable = !new_denials.is_empty() && new.denied_on_update().is_empty();
    let on_update = without(&without(&new.denied_on_update(), &old.denied_on_update()), &denied);
    // Losing a repair changes what Karpenter compares its nodes with too.
    let mut replaced = new_demands(&old, &new);
    replaced.extend(lost_repairs.iter().filter(|finding| finding.replaces_nodes));
    let effects = [
        (if was_denied { Effect::DeniedForMore } else { Effect::Denied }, denied),
        (Effect::DeniedOnUpdate, on_update),
        (Effect::NodesReplaced, replaced),
        (Effect::Repaired, without(&new_repairs, &old_repairs)),
        (Effect::NoLongerRepaired, lost_repairs),
        (Effect::Warned, without(&new_warnings, &old_warnings)),
        (Effect::Admitted, if new_denials.is_empty() { old_denials } else { Vec::new() }),
        (Effect::AdmittedOnUpdate, if is_updatable { old.denied_on_update() } else { Vec::new() }),
    ];
    let change = |(effect, findings): (Effect, Vec<&Finding>)| {
        let findings = findings.into_iter().map(|finding| (None, finding.clone())).collect();
        Change { cluster: pair.name.clone(), effect, judged: Judged::new(found, findings, Format::Json) }
    };
    effects.into_iter().filter(|(_, findings)| !findings.is_empty()).map(change).collect()
}
