//! Standard output and standard error.

use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::CommandError;
use crate::manifests::Diagnostic;
use crate::report::{Format, Report, text};
use crate::values::text::printable;
use crate::webhook::LoadError;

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

pub(super) fn problems(errors: &[Diagnostic], notices: &[Diagnostic]) {
    to_stderr(|printer| printer.problems(errors, notices));
}

pub(super) fn failure(failure: &CommandError) {
    match failure {
        CommandError::Load(LoadError::Mistakes(error)) => to_stderr(|printer| printer.mistakes(error)),
        CommandError::Inputs(errors) => problems(errors, &[]),
        other => note("error", &other.to_string()),
    }
}

/// A program that reads the report gets the failure in it too.
pub(super) fn as_report(failure: &CommandError) -> Report {
    let errors = match failure {
        CommandError::Load(LoadError::Mistakes(error)) => {
            let problem = |found: &crate::policy::LocatedMistake| Diagnostic {
                position: Some(found.position),
                ..Diagnostic::new(&error.file, format!("{}; {}", found.mistake.message, found.mistake.help))
            };
            error.mistakes.iter().map(problem).collect()
        }
        CommandError::Inputs(errors) => errors.clone(),
        other => vec![Diagnostic::new("", other)],
    };
    Report { errors, ..Report::default() }
}

/// A bar that appears on a terminal once a run has lasted a while.
pub(super) struct Progress {
    bar: Option<ProgressBar>,
    started: Instant,
}

impl Progress {
    pub(super) fn new(bytes: usize) -> Self {
        let bar = || {
            let style = ProgressStyle::with_template("checking {wide_bar} {percent}%")
                .unwrap_or_else(|_| ProgressStyle::default_bar());
            ProgressBar::with_draw_target(Some(bytes as u64), ProgressDrawTarget::hidden()).with_style(style)
        };
        Self { bar: io::stderr().is_terminal().then(bar), started: Instant::now() }
    }

    pub(super) fn advance(&self, bytes: usize) {
        if let Some(bar) = &self.bar {
            if bar.is_hidden() && self.started.elapsed() > Duration::from_millis(500) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
            }
            bar.inc(bytes as u64);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
