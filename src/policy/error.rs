//! Why a policy or a test file does not load.

use std::fmt;

use crate::document::Span;
use crate::settings::Mistake;
use crate::values::text::printable;
use crate::yaml::{Lines, Position, SyntaxError};

/// A mistake with its line and column.
#[derive(Debug)]
pub(crate) struct LocatedMistake {
    pub(crate) position: Position,
    pub(crate) mistake: Mistake,
}

pub(super) fn locate(text: &str, mistakes: Vec<Mistake>) -> Vec<LocatedMistake> {
    let lines = Lines::new(text);
    mistakes
        .into_iter()
        .map(|mistake| LocatedMistake { position: lines.position(mistake.span.start), mistake })
        .collect()
}

impl LocatedMistake {
    /// The mistake and its remedy, as one line.
    pub(crate) fn sentence(&self) -> String {
        format!("{}; {}", self.mistake.message, self.mistake.help)
    }
}

/// A file with all of its mistakes.
#[derive(Debug, thiserror::Error)]
pub(crate) struct PolicyError {
    pub(crate) file: String,
    pub(crate) text: String,
    pub(crate) mistakes: Vec<LocatedMistake>,
}

impl PolicyError {
    pub(crate) fn new(file: &str, text: &str, mistakes: Vec<Mistake>) -> Self {
        Self { file: file.to_owned(), text: text.to_owned(), mistakes: locate(text, mistakes) }
    }

    pub(crate) fn of_syntax(file: &str, text: &str, error: SyntaxError) -> Self {
        Self::new(file, text, vec![error.into()])
    }
}

impl From<SyntaxError> for Mistake {
    fn from(SyntaxError { offset, message, remedy, .. }: SyntaxError) -> Self {
        let quoting =
            "indent with spaces, and put quotes around a value that starts with * or holds ${ inside [ ] or { }";
        Self { span: Span { start: offset, end: offset }, message, help: remedy.unwrap_or(quoting).to_owned() }
    }
}

/// On one line, for logs and denials.
impl fmt::Display for PolicyError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        const SHOWN: usize = 10;
        for (at, LocatedMistake { position, mistake }) in self.mistakes.iter().take(SHOWN).enumerate() {
            let line =
                format!("{}:{}:{}: {} ({})", self.file, position.line, position.column, mistake.message, mistake.help);
            write!(formatter, "{}{}", if at == 0 { "" } else { "; " }, printable(&line))?;
        }
        match self.mistakes.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(formatter, "; and {more} more"),
        }
    }
}
