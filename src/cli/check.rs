//! `fleetgate check`.

use std::collections::HashSet;
use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use rayon::prelude::*;

use super::inputs::{JudgeArgs, Sessions};
use super::rendering::RenderArgs;
use super::{CommandError, CommandResult, output};
use crate::engine;
use crate::manifests::Diagnostic;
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
    /// The outcomes that give exit status 1. `unrendered` is anything that could not be rendered
    #[arg(long, value_parser = one_of(failures()), value_delimiter = ',', default_value = "deny,unknown", value_name = "OUTCOMES")]
    fail_on: Vec<Failure>,
}

/// What `--fail-on` takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Failure {
    Finding(Outcome),
    Unrendered,
}

fn failures() -> [(&'static str, Failure); Outcome::ALL.len() + 1] {
    let finding = |outcome: &Outcome| (outcome.name(), Failure::Finding(*outcome));
    std::array::from_fn(|place| Outcome::ALL.get(place).map_or(("unrendered", Failure::Unrendered), finding))
}

impl ReportArgs {
    pub(super) fn failing_outcomes(&self) -> Vec<Outcome> {
        Outcome::ALL.into_iter().filter(|outcome| self.fail_on.contains(&Failure::Finding(*outcome))).collect()
    }

    pub(super) fn exit_status(&self, report: &Report) -> u8 {
        let has_unrendered = report.counts.not_rendered > 0 || report.counts.needs_rendering;
        report.exit_status().max((has_unrendered && self.fail_on.contains(&Failure::Unrendered)).into())
    }

    pub(super) fn finish(&self, report: Result<Report, CommandError>) -> CommandResult {
        if let Err(failure) = &report
            && self.format != Format::Text
        {
            output::report(&output::as_report(failure), self.format)?;
        }
        let report = report?;
        output::report(&report, self.format)?;
        let status = self.exit_status(&report);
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
    /// Files and folders of manifests, a Terraform plan as JSON, or - for standard input [default: the cluster's `manifests`]
    #[arg(value_name = "PATH", required_unless_present_any = ["cluster", "all_clusters"])]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    render: RenderArgs,
}

pub(super) fn run(args: &Args) -> CommandResult {
    args.report.finish(args.judge.open(Some(&args.render), &args.paths).map(|sessions| report(sessions, &args.report)))
}

fn report(Sessions { mut all, unjudged }: Sessions, args: &ReportArgs) -> Report {
    // One hint is for all clusters.
    let command = all.iter_mut().filter_map(|session| session.inputs.render_command.take()).last();
    let fail_on = args.failing_outcomes();
    let reports: Vec<_> = all.par_iter().map(|session| session.report(args.format, &fail_on, engine::admit)).collect();
    let mut report = reports
        .into_iter()
        .reduce(|mut all, next| {
            all.append(next);
            all
        })
        .unwrap_or_default();
    if all.len() > 1 {
        report.shares_files = true;
        report.counts.files = HashSet::<_>::from_iter(all.iter().flat_map(|session| session.inputs.file_names())).len();
        Diagnostic::drop_repeats(&mut report.errors);
        Diagnostic::drop_repeats(&mut report.notices);
    }
    report.notices.extend(command.and_then(|command| std::mem::take(&mut report.unrendered).hint(&command)));
    report.counts.needs_rendering |= !unjudged.is_empty();
    report.notices.extend(unjudged);
    report
}
