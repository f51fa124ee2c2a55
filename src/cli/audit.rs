//! `fleetgate audit`.

use std::io::Write;
use std::net::SocketAddr;
use std::time::Duration;

use super::check::ReportArgs;
use super::inputs::{LiveArgs, PolicyArgs, runtime};
use super::{CommandError, CommandResult, output, serve};
use crate::cluster::Api;
use crate::model::Outcome;
use crate::offline::audit::{Tally, audit_fleet};
use crate::offline::auditor::Auditor;
use crate::policy::ClusterSet;
use crate::report::table::Table;
use crate::report::{Format, Report};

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
    #[command(flatten)]
    log: serve::LogArgs,
}

pub(super) fn run(args: &Args) -> CommandResult {
    if let Some(interval) = args.every {
        return run_continuously(args, interval);
    }
    let mut tallies = Vec::new();
    let status = args.report.finish(run_once(args, &mut tallies))?;
    if args.report.format == Format::Text {
        output::plain(|out| write_table(&Vec::from_iter(tallies.iter().map(row)), out))?;
    }
    Ok(status)
}

fn run_once(args: &Args, tallies: &mut Vec<Tally>) -> Result<Report, CommandError> {
    let (policy, targets) = (args.policy.load(ClusterSet::All)?, args.live.targets(args.policy.cluster.as_deref()));
    let (report, each) = runtime()?.block_on(audit_fleet(
        &policy,
        &targets,
        args.namespace.as_deref(),
        args.report.format,
        &args.report.failing_outcomes(),
    ))?;
    *tallies = each;
    Ok(report)
}

fn run_continuously(args: &Args, interval: Duration) -> CommandResult {
    let targets = args.live.targets(args.policy.cluster.as_deref());
    let ([target], false) = (&targets[..], interval.is_zero()) else {
        return Err(CommandError::Usage("--every audits one context, at an interval of 1s or more".to_owned()));
    };
    let (source, admin_listen, writes_reports) = (args.policy.source(), args.admin_listen, args.write_reports);
    runtime()?.block_on(async {
        let api = Api::connect(&target.credentials).await?;
        let auditor = Auditor { api, target, source, interval, admin_listen, writes_reports };
        let (cluster, notices) = auditor.load()?;
        let _log = args.log.start()?;
        notices.iter().for_each(|notice| tracing::warn!(notice = notice.message, "the policy probably has a mistake"));
        auditor.run(cluster).await?;
        Ok(0)
    })
}

fn row(tally: &Tally) -> Vec<String> {
    let count = |outcome| tally.outcomes.iter().filter(|own| **own == outcome).count();
    let numbers = [tally.objects].into_iter().chain(TABLE_OUTCOMES.map(count)).chain([tally.errors]);
    let names = [tally.context.clone(), tally.cluster.clone().unwrap_or_default()];
    names.into_iter().chain(numbers.map(|number| number.to_string())).collect()
}

const TABLE_OUTCOMES: [Outcome; 5] =
    [Outcome::Deny, Outcome::Unknown, Outcome::Warn, Outcome::Audit, Outcome::Excepted];

fn write_table(rows: &[Vec<String>], out: &mut dyn Write) -> std::io::Result<()> {
    let titles =
        ["context", "cluster", "objects"].into_iter().chain(TABLE_OUTCOMES.map(Outcome::name)).chain(["errors"]);
    writeln!(out)?;
    Table { titles: titles.collect(), rows: rows.to_vec() }.write_text(out)
}
