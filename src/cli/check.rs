//! `fleetgate check`.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use super::inputs::JudgeArgs;
use super::{CommandError, CommandResult, output};
use crate::engine;
use crate::model::Outcome;
use crate::report::{Format, Report};

const FORMATS: [(&str, Format); 5] = [
    ("text", Format::Text),
    ("json", Format::Json),
    ("sarif", Format::Sarif),
    ("junit", Format::Junit),
    ("github", Format::Github),
];

/// Parses a flag that takes one of these names.
pub(super) fn one_of<T: Copy + Send + Sync + 'static, const N: usize>(
    choices: [(&'static str, T); N],
) -> impl TypedValueParser<Value = T> {
    let named = move |name: String| {
        choices.iter().find(|(known, _)| *known == name).map(|(_, value)| *value).ok_or("no such value")
    };
    PossibleValuesParser::new(choices.map(|(name, _)| name)).try_map(named)
}

#[derive(clap::Args)]
pub(super) struct ReportArgs {
    /// How to write the report
    #[arg(long, value_parser = one_of(FORMATS), default_value = "text")]
    pub(super) format: Format,
    /// The outcomes that give exit status 1
    #[arg(long, value_parser = one_of(Outcome::ALL.map(|outcome| (outcome.name(), outcome))), value_delimiter = ',', default_value = "deny,unknown", value_name = "OUTCOMES")]
    pub(super) fail_on: Vec<Outcome>,
}

impl ReportArgs {
    pub(super) fn finish(&self, report: Result<Report, CommandError>) -> CommandResult {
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

pub(super) fn run(args: &Args) -> CommandResult {
    let ReportArgs { format, fail_on } = &args.report;
    args.report.finish(args.judge.open(&args.paths).map(|session| session.report(*format, fail_on, engine::admit)))
}
