//! Standard output and standard error.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressFinish, ProgressStyle};

use super::CommandError;
use crate::loading::{self, LoadError};
use crate::manifests::Diagnostic;
use crate::report::{Format, Report, text};
use crate::values::text::printable;

/// A reader that has seen enough is no error.
pub(super) fn plain(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), CommandError> {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(CommandError::Usage(format!("cannot write the output: {error}")))
        }
        _ => Ok(()),
    }
}

fn uses_colour(choice: ColorChoice) -> bool {
    choice != ColorChoice::Never
}

pub(super) fn report(report: &Report, format: Format) -> Result<(), CommandError> {
    plain(|out| report.write(format, uses_colour(AutoStream::choice(&io::stdout())), out))
}

/// There is nowhere left to report a failure to write here.
fn to_stderr(write: impl FnOnce(&mut text::Printer) -> io::Result<()>) {
    let _ = write(&mut text::Printer::new(&mut io::stderr().lock(), uses_colour(AutoStream::choice(&io::stderr()))));
}

pub(super) fn report_on_stderr(report: &Report) {
    to_stderr(|printer| printer.report(report));
}

pub(super) fn note(level: &str, message: &str) {
    let _ = writeln!(io::stderr(), "{level}: {}", printable(message));
}

pub(super) fn diagnostics(errors: &[Diagnostic], notices: &[Diagnostic]) {
    to_stderr(|printer| printer.diagnostics(errors, notices));
}

pub(super) fn failure(failure: &CommandError) {
    match failure {
        CommandError::Load(LoadError::Mistakes(error)) => to_stderr(|printer| printer.mistakes(error)),
        CommandError::Inputs(errors) => diagnostics(errors, &[]),
        other => note("error", &other.to_string()),
    }
}

/// A program that reads the report gets the failure in it too.
pub(super) fn as_report(failure: &CommandError) -> Report {
    let errors = match failure {
        CommandError::Load(LoadError::Mistakes(error)) => loading::as_diagnostics(&error.file, &error.mistakes),
        CommandError::Inputs(errors) => errors.clone(),
        other => vec![Diagnostic::new("", other)],
    };
    Report { errors, ..Report::default() }
}

pub(super) fn progress(total_bytes: usize) -> Box<dyn Fn(usize) + Sync> {
    bar("checking {wide_bar} {percent}%", Some(total_bytes as u64))
}

/// For lists, whose length is not known until they end.
pub(super) fn object_counter() -> Box<dyn Fn(usize) + Sync> {
    bar("{spinner} read {human_pos} objects", None)
}

/// For `--render`, which finds its builds as it goes.
pub(super) fn build_counter() -> Box<dyn Fn(usize) + Send + Sync> {
    bar("{spinner} rendered {human_pos} builds", None)
}

/// A bar that appears on a terminal once a run has lasted a while. Dropping the function clears it.
fn bar(template: &str, total: Option<u64>) -> Box<dyn Fn(usize) + Send + Sync> {
    if !io::stderr().is_terminal() {
        return Box::new(|_| {});
    }
    let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::with_draw_target(total, ProgressDrawTarget::hidden());
    let (bar, started) = (bar.with_style(style).with_finish(ProgressFinish::AndClear), Instant::now());
    Box::new(move |amount| {
        if bar.is_hidden() && started.elapsed() > Duration::from_millis(500) {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        bar.inc(amount as u64);
    })
}
