//! A policy's exceptions, and the objects that use them.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;
use jiff::civil::Date;

use crate::engine::{self, Request};
use crate::kinds::Object;
use crate::manifests::{Diagnostic, Found, Visited};
use crate::model::Outcome;
use crate::offline::Session;
use crate::policy::{ClusterPolicy, Exception, Policy};
use crate::report::Identity;
use crate::report::list::{ExceptionRow, ObjectRow};

/// An exception's name, and an object that it excuses, wholly or in part.
pub(crate) type Use = (Arc<str>, ObjectRow);

pub(crate) fn uses(session: &Session) -> Visited<Use> {
    super::flattened(session.visit(|found| {
        let read = |object: &Object, request: &Request| uses_by(found, object, request);
        let builds = session.clusters.iter().flat_map(|cluster| session.submit_builds(found, cluster, read));
        let (uses, notices): (Vec<_>, Vec<_>) = builds.unzip();
        (uses.into_iter().flatten().collect(), notices.into_iter().flatten().collect())
    }))
}

/// The notice is for an object that may need an exception which is not listed with it, so that none is removed in error.
fn uses_by(found: &Found, object: &Object, request: &Request) -> (Vec<Use>, Option<Diagnostic>) {
    let findings =
        if found.provenance.is_stored() { engine::judge(object, request) } else { engine::admit(object, request) };
    let has_exceptions =
        |rule: &str| request.policy.exceptions.iter().any(|exception| exception.rules.iter().any(|own| own == rule));
    let doubtful = findings
        .iter()
        .find(|finding| finding.is_doubtful() && finding.outcome != Outcome::Excepted && has_exceptions(&finding.rule));
    let notice = doubtful.map(|finding| {
        let object = Identity::of(found).described();
        found.diagnostic(format!("{object} may use an exception of the rule {}, which the input does not settle; `fleetgate check` says what would", finding.rule))
    });
    let names: IndexSet<_> = findings.into_iter().flat_map(|finding| finding.exceptions).collect();
    let user = || ObjectRow::new(found, request.policy.name(), object.shown_namespace());
    (names.into_iter().map(|name| (name, user())).collect(), notice)
}

/// Which exceptions to list.
pub(crate) struct Choice<'p> {
    /// Only those in force in one of these clusters. `None` takes every one of the file.
    pub(crate) clusters: Option<&'p [Arc<ClusterPolicy>]>,
    /// Only those whose last day is at most this many days away, or past.
    pub(crate) expiring: Option<u32>,
    pub(crate) today: Date,
}

/// The rows, in the file's order. `uses` is `None` if no input was read.
pub(crate) fn rows(policy: &Policy, choice: &Choice, uses: Option<Vec<Use>>) -> Vec<ExceptionRow> {
    let has_inputs = uses.is_some();
    let mut users = HashMap::<_, Vec<_>>::new();
    uses.into_iter().flatten().for_each(|(name, user)| users.entry(name).or_default().push(user));

    // Variables may give an exception another last day in each cluster. The soonest is the one to act on.
    let mut soonest = HashMap::<&str, &Exception>::new();
    for own in choice.clusters.unwrap_or(&policy.clusters).iter().flat_map(|cluster| &cluster.exceptions) {
        let known = soonest.entry(&own.name).or_insert(own);
        if own.expires < known.expires {
            *known = own;
        }
    }
    let chosen = policy
        .exceptions
        .iter()
        .filter_map(|written| soonest.get(&*written.name).copied().or(choice.clusters.is_none().then_some(written)));
    let is_due = |exception: &&Exception| {
        let left = exception.days_left(choice.today).map(i64::from);
        choice.expiring.is_none_or(|days| left.is_some_and(|left| left <= days.into()))
    };
    let row = |exception: &Exception| ExceptionRow {
        name: exception.name.to_string(),
        owner: exception.owner.clone(),
        reason: exception.reason.clone(),
        link: exception.link.clone(),
        rules: exception.rules.clone(),
        expires: exception.expires.map(|last| last.to_string()),
        days_left: exception.days_left(choice.today),
        used_by: has_inputs.then(|| users.remove(&exception.name).unwrap_or_default()),
    };
    chosen.filter(is_due).map(row).collect()
}
