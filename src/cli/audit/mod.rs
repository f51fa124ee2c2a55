//! `fleetgate audit`.

mod continuous;

use std::io::Write;
use std::net::SocketAddr;
use std::time::Duration;

use super::check::ReportArgs;
use super::inputs::{LiveArgs, PolicyArgs, runtime};
use super::{CommandError, Status, output, serve};
use crate::loading;
use crate::model::Outcome;
use crate::offline::audit::{audit, idle_exceptions};
use crate::policy::ClusterSet;
use crate::report::{Format, Report};
use crate::values::text::printable;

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

/// Adds a row of the table for each context.
fn audit_fleet(args: &Args, rows: &mut Vec<Vec<String>>) -> Result<Report, CommandError> {
    let (policy, runtime) = (args.policy.load(ClusterSet::All)?, runtime()?);
    let mut connected = Vec::new();
    for target in args.live.targets(args.policy.cluster.as_deref()) {
        let api = runtime.block_on(target.connect());
        let cluster = policy.cluster(target.cluster_name(&policy, api.as_ref().ok()))?;
        connected.push((api, cluster));
    }
    let (namespace, fail_on) = (args.namespace.as_deref(), &args.report.fail_on);
    let mut fleet = Report { notices: loading::notices(&policy), fail_on: fail_on.clone(), ..Report::default() };
    for (api, cluster) in &connected {
        let (context, report) = match api {
            Ok(api) => (&*api.name, runtime.block_on(audit(api, cluster, namespace, fail_on))),
            Err(error) => (&*error.file, Report { errors: vec![error.clone()], ..Report::default() }),
        };
        let count = |outcome| report.entries().filter(|(_, entry)| entry.finding.outcome == outcome).count();
        let numbers = [report.counts.judged].into_iter().chain(TABLE_OUTCOMES.map(count)).chain([report.errors.len()]);
        let names = [context, cluster.name().unwrap_or("-")].map(|name| printable(name).into_owned());
        rows.push(names.into_iter().chain(numbers.map(|number| number.to_string())).collect());
        fleet.append(report);
    }
    let audited: Vec<_> = connected.iter().map(|(_, cluster)| &***cluster).collect();
    fleet.notices.extend(idle_exceptions(&policy, &audited, &fleet, namespace.is_none() && fleet.errors.is_empty()));
    Ok(fleet)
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
