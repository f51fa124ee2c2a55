//! What a reader needs to know of an object that `--render` has made.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Diagnostic;
use crate::document::Span;
use crate::yaml::{Lines, Position};

/// It tells where the values of an object are written. That may take a run of a tool, so it is asked only for findings.
pub(crate) trait Trace: Send + Sync {
    /// For a field that is absent, this is its nearest parent.
    fn spot(&self, pointer: &str) -> Spot;
}

/// A place in a file that a person can edit.
#[derive(Clone)]
pub(crate) struct Spot {
    pub(crate) file: Arc<str>,
    /// The file's text and the part of it, if a line can be told for certain.
    pub(crate) text: Option<(Arc<Lines<'static>>, Span)>,
}

impl Spot {
    pub(crate) fn position(&self) -> Option<Position> {
        self.text.as_ref().map(|(lines, span)| lines.position(span.start))
    }

    pub(crate) fn diagnostic(&self, message: impl ToString) -> Diagnostic {
        Diagnostic { position: self.position(), ..Diagnostic::new(&self.file, message) }
    }
}

/// How an object came to be.
pub(crate) struct Built {
    /// The entry point, and each object and folder that led from there to it.
    pub(crate) chain: String,
    pub(crate) trace: Arc<dyn Trace>,
}

/// What a rendering counts, since its objects are not its files.
#[derive(Clone, Default)]
pub(crate) struct Rendering {
    pub(crate) file_names: BTreeSet<Arc<str>>,
    pub(crate) not_rendered: usize,
}
