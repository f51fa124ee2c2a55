//! `fleetgate audit --every`: one writer of metrics and reports, outside the admission path.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::registry::Registry;
use tokio::signal::unix::{SignalKind, signal};

use super::Args;
use crate::cli::inputs::runtime;
use crate::cli::{CommandError, Status, serve};
use crate::cluster::{Api, reports, unpoisoned};
use crate::offline::audit::audit;
use crate::policy::{ClusterPolicy, ClusterSet};
use crate::report::{Report, policy_report};
use crate::webhook::admin;
use crate::webhook::metrics::{Labelled, encode, finding_labels, register};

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

impl admin::Status for Metrics {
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
            self.violations.get_or_create(&finding_labels(&entry.finding)).inc();
        }
        self.objects.set(report.counts.judged as i64);
    }

    fn fail(&self, cause: &str) {
        self.failures.inc();
        tracing::error!(cause, "the audit is not whole");
    }
}

pub(super) fn run(args: &Args, interval: Duration) -> Status {
    let targets = args.live.targets(args.policy.cluster.as_deref());
    let ([target], false) = (&targets[..], interval.is_zero()) else {
        return Err(CommandError::Usage("--every audits one context, at an interval of 1s or more".to_owned()));
    };
    let source = args.policy.source();
    runtime()?.block_on(async {
        let api = Api::connect(&target.credentials).await?;
        let load = || {
            let named = target.cluster.as_deref();
            let policy = source.load_for(if named.is_some() { ClusterSet::Only(named) } else { ClusterSet::All })?;
            Ok::<_, CommandError>(policy.cluster(target.cluster_name(&policy, Some(&api)))?.clone())
        };
        let (mut cluster, metrics) = (load()?, Arc::new(Metrics::new()));
        let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
        serve::start_logging();
        tracing::info!(admin = %admin::start(args.admin_listen, metrics.clone())?, "listening");
        loop {
            let pass = async {
                audit_once(&api, &cluster, args, &metrics).await;
                tokio::time::sleep(interval).await;
            };
            tokio::select! {
                () = pass => {}
                _ = terminate.recv() => return Ok(0),
                _ = interrupt.recv() => return Ok(0),
            }
            match load() {
                Ok(loaded) => cluster = loaded,
                Err(error) => metrics
                    .fail(&format!("the changed policy does not load, so the last good one stays in force: {error}")),
            }
        }
    })
}

async fn audit_once(api: &Api, cluster: &Arc<ClusterPolicy>, args: &Args, metrics: &Metrics) {
    let report = audit(api, cluster, None, &[]).await;
    // A part of the cluster would look like a cleaner one, so the last whole result stands.
    if let Some(error) = report.errors.first() {
        return metrics.fail(&error.message);
    }
    metrics.record(&report);
    let contents = policy_report::by_namespace(&report);
    metrics.omitted.set(contents.values().map(|(_, omitted)| *omitted as i64).sum());
    let writes = if args.write_reports { reports::publish(api, &contents).await } else { Ok(None) };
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
