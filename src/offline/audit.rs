//! Judging what a live cluster stores.

use std::collections::HashSet;
use std::sync::Arc;

use super::{kinds_of, live};
use crate::cluster::Api;
use crate::engine;
use crate::loading::today;
use crate::manifests::Diagnostic;
use crate::model::Outcome;
use crate::policy::{ClusterPolicy, Policy};
use crate::report::{Format, Report};

/// A stored object is judged as it stands, since no repair will reach it.
pub(crate) async fn audit(
    api: &Api,
    cluster: &Arc<ClusterPolicy>,
    namespace: Option<&str>,
    fail_on: &[Outcome],
) -> Report {
    let clusters = vec![cluster.clone()];
    let kinds = kinds_of(&clusters);
    let mut report = live::snapshot(api, clusters, kinds, namespace).await.report(Format::Json, fail_on, engine::judge);
    report.counts.files = 0;
    report
}

/// The exceptions that have expired, or that nothing uses. That can be told only by a report which `saw_everything`.
pub(crate) fn idle_exceptions(
    policy: &Policy,
    audited: &[&ClusterPolicy],
    report: &Report,
    saw_everything: bool,
) -> Vec<Diagnostic> {
    let used: HashSet<_> = report.entries().flat_map(|(_, entry)| &entry.finding.exceptions).collect();
    let in_force: HashSet<_> =
        audited.iter().flat_map(|cluster| &cluster.exceptions).map(|exception| &exception.name).collect();
    let notices = policy.exceptions.iter().filter_map(|exception| {
        let (name, selector) = (&exception.name, &exception.selector);
        if let Some(last) = exception.expires.filter(|_| !exception.is_valid_on(today())) {
            return Some(format!("the exception {name} expired after {last}; remove it, or renew it"));
        }
        // A stored object does not say who sent it.
        let can_tell =
            saw_everything && in_force.contains(name) && selector.users.is_none() && selector.groups.is_none();
        (can_tell && !used.contains(name))
            .then(|| format!("the exception {name} is unused: no audited object needs it"))
    });
    notices.map(|message| Diagnostic::new("", message)).collect()
}
