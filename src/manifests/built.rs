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
    /// This may be a line such as `web.${stage}.example.com`. It then has the end of that, and the variable's place.
    part: Option<Box<(String, Spot)>>,
}

impl Spot {
    pub(crate) fn new(file: Arc<str>, text: Option<(Arc<Lines<'static>>, Span)>) -> Self {
        Self { file, text, part: None }
    }

    /// This place, unless the `end` of the value turns out to be right. Then it is the `part` before that which is wrong.
    pub(crate) fn unless_allowed(self, end: &str, part: Self) -> Self {
        Self { part: Some(Box::new((end.to_owned(), part))), ..self }
    }

    /// `allowed` lists what the value may be.
    pub(super) fn given(mut self, allowed: &str) -> Self {
        match self.part.take().map(|part| *part) {
            Some((end, part)) if allowed.split([' ', ',']).any(|word| word.ends_with(&end)) => part.given(allowed),
            _ => self,
        }
    }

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
