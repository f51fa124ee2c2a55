//! Judging what a live cluster stores.

use std::collections::HashSet;
use std::sync::Arc;

use super::live::{self, Target};
use super::{kinds_of, open_namespaces};
use crate::cluster::Api;
use crate::cluster::listing::list;
use crate::engine;
use crate::loading::{self, today};
use crate::manifests::{Diagnostic, Inputs, ReadOptions};
use crate::model::Outcome;
use crate::policy::{ClusterError, ClusterPolicy, Policy};
use crate::report::{Format, Report};

/// A stored object is judged as it stands, since no repair will reach it.
pub(super) async fn audit(
    api: &Api,
    cluster: &Arc<ClusterPolicy>,
    namespace: Option<&str>,
    format: Format,
    fail_on: &[Outcome],
) -> Report {
    let clusters = vec![cluster.clone()];
    let kinds = kinds_of(&clusters);
    let mut report = live::snapshot(api, clusters, kinds, namespace).await.report(format, fail_on, engine::judge);
    report.counts.files = 0;
    if report.errors.is_empty() || report.counts.objects > 0 {
        report.notices.extend(uncovered_families(api, cluster, namespace).await);
    }
    report
}

/// A notice for each family that the cluster holds, and that a rule would judge if it were covered.
async fn uncovered_families(api: &Api, cluster: &ClusterPolicy, namespace: Option<&str>) -> Vec<Diagnostic> {
    let reading = ReadOptions { uncovered: cluster.uncovered_kinds().collect(), ..ReadOptions::default() };
    // A kind that is not served, or that the user may not list, is passed over.
    Inputs::of(list(api, &reading.uncovered, namespace).await.pages).visit(&reading, &|_| {}, |_| ()).notices
}

/// What the audit of one context came to.
pub(crate) struct Tally {
    pub(crate) context: String,
    pub(crate) cluster: Option<String>,
    pub(crate) objects: usize,
    /// The outcome of each finding.
    pub(crate) outcomes: Vec<Outcome>,
    pub(crate) errors: usize,
}

/// One report on all the targets. One that cannot be reached is an error there, and the others are still audited.
pub(crate) async fn audit_fleet(
    policy: &Policy,
    targets: &[Target],
    namespace: Option<&str>,
    format: Format,
    fail_on: &[Outcome],
) -> Result<(Report, Vec<Tally>), ClusterError> {
    let mut connected = Vec::new();
    for target in targets {
        let api = target.connect().await;
        let cluster = target.cluster_in(policy, api.as_ref().ok())?;
        connected.push((api, cluster));
    }
    let mut fleet = Report { notices: loading::notices(policy), fail_on: fail_on.to_vec(), ..Report::default() };
    let mut tallies = Vec::new();
    for (api, cluster) in &connected {
        let (context, report) = match api {
            Ok(api) => (&*api.name, audit(api, cluster, namespace, format, fail_on).await),
            Err(error) => (&*error.file, Report { errors: vec![error.clone()], ..Report::default() }),
        };
        tallies.push(Tally {
            context: context.to_owned(),
            cluster: cluster.name().map(str::to_owned),
            objects: report.counts.judged,
            outcomes: report.entries().map(|(_, entry)| entry.finding.outcome).collect(),
            errors: report.errors.len(),
        });
        let is_whole = namespace.is_none() && report.errors.is_empty();
        fleet.append(report);
        if let Some(api) = api.as_ref().ok().filter(|_| is_whole) {
            fleet.notices.extend(open_namespaces::notices(api, cluster).await);
        }
    }
    let audited: Vec<_> = connected.iter().map(|(_, cluster)| cluster.as_ref()).collect();
    fleet.notices.extend(idle_exceptions(policy, &audited, &fleet, namespace.is_none() && fleet.errors.is_empty()));
    Ok((fleet, tallies))
}

/// The exceptions that have expired, or that nothing uses. That can be told only by a report which `saw_everything`.
fn idle_exceptions(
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
