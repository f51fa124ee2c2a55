//! Why a policy or a test file does not load.

use std::fmt;

use crate::document::Span;
use crate::settings::Mistake;
use crate::values::text::printable;
use crate::yaml::{Lines, Position, SyntaxError};

#[derive(Debug)]
pub(crate) struct LocatedMistake {
    pub(crate) position: Position,
    pub(crate) mistake: Mistake,
}

#[derive(Debug, thiserror::Error)]
pub(crate) struct PolicyError {
    pub(crate) file: String,
    pub(crate) text: String,
    pub(crate) mistakes: Vec<LocatedMistake>,
}

impl PolicyError {
    pub(crate) fn new(file: &str, text: &str, mistakes: Vec<Mistake>) -> Self {
        let lines = Lines::new(text);
        let located = mistakes
            .into_iter()
            .map(|mistake| LocatedMistake { position: lines.position(mistake.span.start), mistake });
        Self { file: file.to_owned(), text: text.to_owned(), mistakes: located.collect() }
    }

    pub(crate) fn of_syntax(file: &str, text: &str, error: SyntaxError) -> Self {
        let quoting =
            "indent with spaces, and put quotes around a value that starts with * or holds ${ inside [ ] or { }";
        let (message, help) = error.message.split_once("; ").unwrap_or((&error.message, quoting));
        let span = Span { start: error.offset, end: error.offset };
        Self::new(file, text, vec![Mistake { span, message: message.to_owned(), help: help.to_owned() }])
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
