//! `fleetgate audit`.

mod continuous;

use std::collections::HashSet;
use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use super::check::ReportArgs;
use super::inputs::{PolicyArgs, kinds_of};
use super::live::{self, LiveArgs, Target};
use super::{CommandError, Status, output, serve};
use crate::cluster::Api;
use crate::engine;
use crate::manifests::{Counts, Diagnostic};
use crate::model::Outcome;
use crate::policy::{ClusterPolicy, Policy};
use crate::report::{Format, Judged, Report};
use crate::values::text::printable;
use crate::webhook::today;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    live: LiveArgs,
    /// Only this namespace, and so no cluster-scoped objects
    #[arg(long, short, value_name = "NS")]
    namespace: Option<String>,
    /// Every namespace, which is the default
    #[arg(long, short = 'A', conflicts_with = "namespace")]
    all_namespaces: bool,
    #[command(flatten)]
    report: ReportArgs,
    /// Keep auditing one cluster at this interval, and serve metrics in place of a report
    #[arg(long, value_name = "TIME", value_parser = serve::duration, conflicts_with_all = ["format", "namespace"], help_heading = "Continuous audit")]
    every: Option<Duration>,
    /// Where to serve /healthz, /readyz and /metrics
    #[arg(
        long,
        value_name = "ADDR",
        default_value = "127.0.0.1:8080",
        requires = "every",
        help_heading = "Continuous audit"
    )]
    admin_listen: SocketAddr,
    /// Keep OpenReports or wgpolicyk8s.io reports, where their CRDs are installed
    #[arg(long, requires = "every", help_heading = "Continuous audit")]
    write_reports: bool,
}

pub(super) fn run(args: &Args) -> Status {
    if let Some(interval) = args.every {
        return continuous::run(args, interval);
    }
    let mut rows = Vec::new();
    let status = args.report.finish(audit_fleet(args, &mut rows))?;
    if args.report.format == Format::Text {
        output::plain(|out| write_table(&rows, out))?;
    }
    Ok(status)
}

/// The flag's mapping, else `--cluster`, else the cluster that has the context's name.
pub(super) fn cluster_name<'a>(
    policy: &Policy,
    target: &'a Target,
    flag: Option<&'a str>,
    api: Option<&'a Api>,
) -> Option<&'a str> {
    let has_clusters = policy.clusters.iter().any(|cluster| cluster.name().is_some());
    let context = target.credentials.context.as_deref().or(api.map(|api| &*api.name));
    target.cluster.as_deref().or(flag).or(context.filter(|_| has_clusters))
}

async fn audit_cluster(api: &Api, cluster: &Arc<ClusterPolicy>, args: &Args) -> Report {
    let (session, notices) =
        live::snapshot(api, vec![cluster.clone()], kinds_of([cluster]), args.namespace.as_deref()).await;
    let mut report = Report { notices, ..Report::new(&args.report.fail_on) };
    report.add(session.visit(|found| {
        Judged::new(
            found,
            session.in_each_cluster(found, |request| engine::judge(&found.object, request)),
            args.report.format,
        )
    }));
    report.counts = Counts { files: 0, ..report.counts };
    report
}

fn audit_fleet(args: &Args, rows: &mut Vec<Vec<String>>) -> Result<Report, CommandError> {
    let (policy, runtime, targets) = (args.policy.load()?, live::runtime()?, args.live.targets());
    let mut connected = Vec::new();
    for target in &targets {
        let api = runtime.block_on(target.connect());
        let cluster = policy.cluster(cluster_name(&policy, target, args.policy.cluster.as_deref(), api.as_ref().ok()));
        connected.push((api, cluster?));
    }
    let mut fleet = Report::new(&args.report.fail_on);
    for (api, cluster) in &connected {
        let (context, report) = match api {
            Ok(api) => (&*api.name, runtime.block_on(audit_cluster(api, cluster, args))),
            Err(error) => (&*error.file, Report { errors: vec![error.clone()], ..Report::default() }),
        };
        let count = |outcome| report.entries().filter(|(_, entry)| entry.finding.outcome == outcome).count();
        let numbers = [report.counts.judged].into_iter().chain(TABLE_OUTCOMES.map(count)).chain([report.errors.len()]);
        rows.push(
            [context, cluster.name().unwrap_or("-")]
                .map(|name| printable(name).into_owned())
                .into_iter()
                .chain(numbers.map(|n| n.to_string()))
                .collect(),
        );
        fleet.objects.extend(report.objects);
        fleet.errors.extend(report.errors);
        fleet.notices.extend(report.notices);
        fleet.counts.add(report.counts);
    }
    let audited: Vec<_> = connected.iter().map(|(_, cluster)| &***cluster).collect();
    fleet.notices.extend(idle_exceptions(
        &policy,
        &audited,
        &fleet,
        args.namespace.is_none() && fleet.errors.is_empty(),
    ));
    Ok(fleet)
}

/// `saw_everything`: only then does an exception's silence mean that nothing uses it.
fn idle_exceptions(
    policy: &Policy,
    audited: &[&ClusterPolicy],
    report: &Report,
    saw_everything: bool,
) -> Vec<Diagnostic> {
    let used: HashSet<_> = report.entries().flat_map(|(_, entry)| &entry.finding.exceptions).collect();
    let applied: HashSet<_> =
        audited.iter().flat_map(|cluster| &cluster.exceptions).map(|exception| &exception.name).collect();
    let notices = policy.exceptions.iter().filter_map(|exception| {
        let (name, selector) = (&exception.name, &exception.selector);
        // A stored object does not say who sent it.
        let can_tell =
            saw_everything && applied.contains(name) && selector.users.is_none() && selector.groups.is_none();
        match exception.expires.filter(|_| !exception.is_valid_on(today())) {
            Some(last) => Some(format!("the exception {name} expired after {last}; remove it, or renew it")),
            None => (can_tell && !used.contains(name))
                .then(|| format!("the exception {name} is unused: no audited object needs it")),
        }
    });
    notices.map(|message| Diagnostic::new("", message)).collect()
}

const TABLE_OUTCOMES: [Outcome; 5] =
    [Outcome::Deny, Outcome::Unknown, Outcome::Warn, Outcome::Audit, Outcome::Excepted];

fn write_table(rows: &[Vec<String>], out: &mut dyn Write) -> std::io::Result<()> {
    let titles =
        ["context", "cluster", "objects"].into_iter().chain(TABLE_OUTCOMES.map(Outcome::name)).chain(["errors"]);
    let titles: Vec<_> = titles.map(str::to_uppercase).collect();
    let all = || std::iter::once(&titles).chain(rows);
    let width = |column: usize| all().map(|row| row[column].chars().count()).max().unwrap_or(0);
    writeln!(out)?;
    all().try_for_each(|row| {
        let cells: Vec<_> = row.iter().enumerate().map(|(column, cell)| format!("{cell:0$}", width(column))).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())
    })
}
