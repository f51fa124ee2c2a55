//! `--format github`: workflow commands, which GitHub shows as annotations.

use std::io::{self, Write};

use super::sarif::relative_path;
use super::{Report, ToldRules};
use crate::model::Outcome;
use crate::values::text::printable;
use crate::yaml::Position;

fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}

fn command(
    out: &mut dyn Write,
    level: &str,
    title: &str,
    file: &str,
    position: Option<Position>,
    message: &str,
) -> io::Result<()> {
    let file = if file.is_empty() { String::new() } else { format!("file={},", property(&relative_path(file))) };
    let position = position.map(|at| format!("line={},col={},", at.line, at.column)).unwrap_or_default();
    writeln!(out, "::{level} {file}{position}title={}::{}", property(title), data(message))
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let mut told = ToldRules::default();
    for (identity, entry) in report.entries() {
        let level = match entry.finding.outcome {
            _ if report.fails(entry) => "error",
            Outcome::Deny | Outcome::Unknown | Outcome::Warn => "warning",
            Outcome::Audit | Outcome::Mutated => "notice",
            Outcome::Excepted => continue,
        };
        let title = format!("{} ({})", entry.finding.check, entry.finding.outcome.name());
        command(out, level, &title, entry.file(identity), entry.position, &entry.sentence(identity, &mut told))?;
    }
    let diagnostics = report
        .notices
        .iter()
        .map(|notice| ("notice", notice))
        .chain(report.errors.iter().map(|error| ("error", error)));
    diagnostics.into_iter().try_for_each(|(level, diagnostic)| {
        command(out, level, "fleetgate", &diagnostic.file, diagnostic.position, &diagnostic.message)
    })
}
