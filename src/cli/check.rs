//! `fleetgate check`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::inputs::JudgeArgs;
use super::{CommandError, Status, output};
use crate::engine;
use crate::model::Outcome;
use crate::report::{Format, Report};

fn outcome() -> impl TypedValueParser<Value = Outcome> {
    let named = |name: String| Outcome::ALL.into_iter().find(|outcome| outcome.name() == name).ok_or("no such outcome");
    PossibleValuesParser::new(Outcome::ALL.map(Outcome::name)).try_map(named)
}

#[derive(clap::Args)]
pub(super) struct ReportArgs {
    #[arg(long, value_enum, default_value_t)]
    pub(super) format: Format,
    /// The outcomes that give exit status 1
    #[arg(long, value_parser = outcome(), value_delimiter = ',', default_value = "deny,unknown", value_name = "OUTCOMES")]
    pub(super) fail_on: Vec<Outcome>,
}

impl ReportArgs {
    pub(super) fn finish(&self, report: Result<Report, CommandError>) -> Status {
        if let Err(failure) = &report
            && self.format != Format::Text
        {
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
    let ReportArgs { format, fail_on } = &args.report;
    args.report.finish(args.judge.open(&args.paths).map(|session| session.report(*format, fail_on, engine::admit)))
}
