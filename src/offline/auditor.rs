//! `fleetgate audit --every`: one writer of metrics and reports, outside the admission path.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::signal::unix::{SignalKind, signal};

use super::audit::audit;
use super::live::Target;
use crate::cluster::{Api, reports, unpoisoned};
use crate::loading::{self, LoadError, PolicySource};
use crate::manifests::Diagnostic;
use crate::policy::{ClusterPolicy, ClusterSet};
use crate::report::{Format, Report, policy_report};
use crate::webhook::metrics::{Labelled, encode, finding_labels, register, register_dropped_lines};
use crate::webhook::{ServeError, admin};

struct Metrics {
    /// Locked while the violations are replaced, so that a scrape sees one whole audit.
    registry: Mutex<Registry>,
    violations: Labelled<3, Gauge>,
    objects: Gauge,
    omitted: Gauge,
    succeeded_at: Gauge,
    failures: Counter,
    writes: Counter,
}

impl admin::Monitored for Metrics {
    fn readiness(&self) -> Result<(), &'static str> {
        Ok(())
    }

    fn metrics(&self) -> String {
        let registry = unpoisoned(self.registry.lock());
        encode(&registry)
    }
}

impl Metrics {
    fn new() -> Self {
        let mut registry = Registry::with_prefix("fleetgate_audit");
        let into = &mut registry;
        register_dropped_lines(into);
        Self {
            violations: register(into, "violations", "Findings on stored objects, by rule, check and outcome"),
            objects: register(into, "objects", "Stored objects that the last audit judged"),
            omitted: register(into, "omitted_results", "Findings that did not fit into their reports"),
            succeeded_at: register(into, "last_success_timestamp_seconds", "When an audit last finished whole"),
            failures: register(
                into,
                "failures",
                "Audits that could not load the policy, list a kind or write a report",
            ),
            writes: register(into, "report_writes", "Reports created, replaced or deleted"),
            registry: Mutex::new(registry),
        }
    }

    fn record(&self, report: &Report) {
        let _scrape = unpoisoned(self.registry.lock());
        self.violations.clear();
        for (_, entry) in report.entries() {
            self.violations
                .get_or_create(&finding_labels(&entry.finding.rule, &entry.finding.check, entry.finding.outcome))
                .inc();
        }
        self.objects.set(report.counts.judged as i64);
    }

    fn fail(&self, cause: &str) {
        self.failures.inc();
        tracing::error!(cause, "the audit is not whole");
    }
}

/// Why the auditor could not start.
#[derive(Debug, thiserror::Error)]
pub(crate) enum AuditorError {
    #[error("cannot wait for signals: {0}")]
    Signals(#[from] std::io::Error),
    #[error(transparent)]
    Admin(#[from] ServeError),
}

/// Audits one cluster again and again, and reloads the policy in between.
pub(crate) struct Auditor<'a> {
    pub(crate) api: Api,
    pub(crate) target: &'a Target,
    pub(crate) source: PolicySource,
    pub(crate) interval: Duration,
    pub(crate) admin_listen: SocketAddr,
    pub(crate) writes_reports: bool,
}

impl Auditor<'_> {
    /// The cluster's policy, with the notices on its file.
    pub(crate) fn load(&self) -> Result<(Arc<ClusterPolicy>, Vec<Diagnostic>), LoadError> {
        let named = self.target.cluster.as_deref();
        let policy = self.source.load_for(if named.is_some() { ClusterSet::Only(named) } else { ClusterSet::All })?;
        Ok((policy.cluster(self.target.cluster_name(&policy, Some(&self.api)))?.clone(), loading::notices(&policy)))
    }

    /// Runs until a signal ends it.
    pub(crate) async fn run(&self, mut cluster: Arc<ClusterPolicy>) -> Result<(), AuditorError> {
        let metrics = Arc::new(Metrics::new());
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        tracing::info!(admin = %admin::start(self.admin_listen, metrics.clone())?, "listening");
        loop {
            let pass = async {
                audit_once(&self.api, &cluster, self.writes_reports, &metrics).await;
                tokio::time::sleep(self.interval).await;
            };
            tokio::select! {
                () = pass => {}
                _ = terminate.recv() => return Ok(()),
                _ = interrupt.recv() => return Ok(()),
            }
            match self.load() {
                Ok((loaded, _)) => cluster = loaded,
                Err(error) => metrics
                    .fail(&format!("the changed policy does not load, so the last good one stays in force: {error}")),
            }
        }
    }
}

async fn audit_once(api: &Api, cluster: &Arc<ClusterPolicy>, writes_reports: bool, metrics: &Metrics) {
    let report = audit(api, cluster, None, Format::Json, &[]).await;
    // A part of the cluster would look like a cleaner one, so the last whole result stands.
    if let Some(error) = report.errors.first() {
        return metrics.fail(&error.message);
    }
    metrics.record(&report);
    let contents = policy_report::by_namespace(&report);
    metrics.omitted.set(contents.values().map(|(_, omitted)| *omitted as i64).sum());
    let writes = if writes_reports { reports::publish(api, &contents).await } else { Ok(None) };
    match writes {
        Ok(writes) => {
            metrics.writes.inc_by(writes.unwrap_or(0) as u64);
            metrics.succeeded_at.set(jiff::Timestamp::now().as_second());
            let findings = report.entries().count();
            tracing::info!(
                objects = report.counts.judged,
                findings,
                keeps_reports = writes.is_some(),
                writes,
                "audited"
            );
        }
        Err(error) => metrics.fail(&format!("cannot write reports: {error}")),
    }
}
