//! The answers of `reach`, and one file for each way to write them.

mod dot;
mod json;
mod labels;
mod rows;
mod table;

use std::io::{self, Write};

use crate::manifests::Diagnostic;
use crate::reach::{Answer, Change};

/// A way to write the answers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Text,
    Json,
    Markdown,
    Dot,
}

/// The answer for one cluster.
pub(crate) struct Answered {
    /// `None` for files that belong to no named cluster.
    pub(crate) cluster: Option<String>,
    pub(crate) answer: Answer,
}

/// Everything that a run of `reach` found.
#[derive(Default)]
pub(crate) struct Answers {
    pub(crate) clusters: Vec<Answered>,
    pub(crate) has_baseline: bool,
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) notices: Vec<Diagnostic>,
}

impl Answers {
    /// JSON has one entry for each pair of pods, and the other formats have one for each group of them.
    const MAX_ENTRIES: usize = 10_000_000;

    /// Puts an error in the place of each answer that is too long for the format.
    pub(crate) fn refuse_what_is_too_long(&mut self, format: Format) {
        let entries = |answer: &Answer| {
            let each = answer.connections.iter().map(|own| answer.size(&own.from).saturating_mul(answer.size(&own.to)));
            each.fold(0, usize::saturating_add)
        };
        for own in
            self.clusters.extract_if(.., |own| format == Format::Json && entries(&own.answer) > Self::MAX_ENTRIES)
        {
            let message = format!(
                "the answer has more than {} connections; narrow it with --from or --to, or use a format that groups them",
                Self::MAX_ENTRIES
            );
            self.errors.push(Diagnostic::new(own.cluster.as_deref().unwrap_or_default(), message));
        }
    }

    pub(crate) fn exit_status(&self) -> u8 {
        let mut connections = self.clusters.iter().flat_map(|own| &own.answer.connections);
        if self.errors.is_empty() { connections.any(|own| own.permit.change == Some(Change::Added)).into() } else { 2 }
    }

    /// Only JSON holds the errors and the notices.
    pub(crate) fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Json => json::write(self, out),
            Format::Text => table::write_text(self, out),
            Format::Markdown => table::write_markdown(self, out),
            Format::Dot => dot::write(self, out),
        }
    }
}
