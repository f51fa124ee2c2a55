//! `fleetgate check`.

use std::path::PathBuf;

use super::judging::JudgeArgs;
use super::{CommandError, Status, output};
use crate::engine;
use crate::model::Outcome;
use crate::report::{Format, Judged, Report};

#[derive(clap::Args)]
pub(super) struct ReportArgs {
    #[arg(long, value_enum, default_value_t)]
    pub(super) format: Format,
    /// The outcomes that give exit status 1
    #[arg(long, value_enum, value_delimiter = ',', default_value = "deny,unknown", value_name = "OUTCOMES")]
    pub(super) fail_on: Vec<Outcome>,
}

impl ReportArgs {
    pub(super) fn finish(&self, report: Result<Report, CommandError>) -> Status {
        if let (Err(failure), true) = (&report, self.format != Format::Text) {
            output::report(&output::as_report(failure), self.format)?;
        }
        let report = report?;
        output::report(&report, self.format)?;
        let status = report.exit_status();
        // The process ends here, and freeing each finding would take a tenth of a large run.
        std::mem::forget(report);
        Ok(status)
    }
}

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    judge: JudgeArgs,
    #[command(flatten)]
    report: ReportArgs,
    /// Files and folders of manifests, a Terraform plan as JSON, or - for standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub(super) fn run(args: &Args) -> Status {
    args.report.finish(args.judge.open(&args.paths).map(|session| {
        let mut report = Report::new(&args.report.fail_on);
        report.add(session.visit(|found| {
            Judged::new(
                found,
                session.in_each_cluster(found, |request| engine::admit(&found.object, request)),
                args.report.format,
            )
        }));
        report
    }))
}
