//! A file of a source, and the lines of the values in it.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use super::field::{self, Field};
use super::problem::Problem;
use crate::document::{Document, Node, Span};
use crate::manifests::{Diagnostic, Spot, Trace, decoded};
use crate::yaml::Lines;

/// A file that has been read. It is parsed only if something in it is asked for.
pub(super) struct File {
    /// As reports show it.
    pub(super) name: Arc<str>,
    /// Where it is on the disk, with no link on the way.
    pub(super) real: PathBuf,
    pub(super) bytes: Arc<[u8]>,
    /// What reports point at instead, if the file was fetched and so nobody can edit it.
    stand_in: Option<Field>,
    text: OnceLock<Result<Arc<Written>, Problem>>,
    documents: OnceLock<Result<Vec<Field>, Problem>>,
}

/// The trace of a file's own text.
struct Written {
    name: Arc<str>,
    lines: Arc<Lines<'static>>,
    documents: OnceLock<Vec<Document<'static>>>,
}

/// The trace of one line, or of a whole file.
impl Trace for Spot {
    fn spot(&self, _: &str) -> Spot {
        self.clone()
    }
}

impl File {
    pub(super) fn new(name: &str, real: PathBuf, bytes: Vec<u8>, stand_in: Option<Field>) -> Self {
        let (text, documents) = Default::default();
        Self { name: name.into(), real, bytes: bytes.into(), stand_in, text, documents }
    }

    fn written(&self) -> Result<Arc<Written>, Problem> {
        let decode = || match decoded(&self.bytes) {
            Ok(text) => {
                let lines = Arc::new(Lines::new(text));
                Ok(Arc::new(Written { name: self.name.clone(), lines, documents: OnceLock::new() }))
            }
            Err(error) => Err(Problem::Error(Diagnostic::new(&self.name, format!("the file {error}")))),
        };
        self.text.get_or_init(decode).clone()
    }

    /// Its text, as one string. A pointer into that string finds its line.
    pub(super) fn content(&self) -> Result<Field, Problem> {
        let written = self.written()?;
        let text = Value::from(written.lines.text());
        Ok(match &self.stand_in {
            Some(stand_in) => stand_in.standing_for(text),
            None => Field::new(text, written),
        })
    }

    pub(super) fn documents(&self) -> Result<Vec<Field>, Problem> {
        let parse = || {
            let at = |offset| self.spot(Some(Span { start: offset, end: offset }));
            self.content()?.documents().map_err(|error| Problem::Error(at(error.offset).diagnostic(error)))
        };
        self.documents.get_or_init(parse).clone()
    }

    /// A field that stands for the place where it stops being YAML, if it does.
    pub(super) fn first_mistake(&self) -> Option<Field> {
        let offset = self.content().ok()?.documents().err()?.offset;
        Some(self.field_at(Some(Span { start: offset, end: offset })))
    }

    /// Its first document, or null.
    pub(super) fn document(&self) -> Result<Field, Problem> {
        Ok(self.documents()?.into_iter().next().unwrap_or_else(|| self.whole()))
    }

    /// A field that stands for the file, at no line.
    pub(super) fn whole(&self) -> Field {
        self.field_at(None)
    }

    /// A field with no value, which stands for a place in it.
    pub(super) fn field_at(&self, span: Option<Span>) -> Field {
        Field::new(Value::Null, Arc::new(self.spot(span)))
    }

    pub(super) fn spot(&self, span: Option<Span>) -> Spot {
        match (&self.stand_in, span.and_then(|span| Some((self.written().ok()?.lines.clone(), span)))) {
            (Some(stand_in), _) => stand_in.spot(),
            (None, text) => Spot::new(self.name.clone(), text),
        }
    }

    pub(super) fn is_fetched(&self) -> bool {
        self.stand_in.is_some()
    }

    /// The file that reports name for it.
    pub(super) fn home(&self) -> Arc<str> {
        self.stand_in.as_ref().map_or_else(|| self.name.clone(), |stand_in| stand_in.object().spot().file)
    }

    /// Each line without its indentation, with its place.
    pub(super) fn lines(&self) -> Vec<(String, usize, Span)> {
        let Ok(written) = self.written() else { return Vec::new() };
        let mut start = 0;
        let describe = |line: &str| {
            let (text, indent) = (line.trim(), line.len() - line.trim_start().len());
            let span = Span { start: start + indent, end: start + indent + text.len() };
            start += line.len();
            (text.to_owned(), indent, span)
        };
        written.lines.text().split_inclusive('\n').map(describe).collect()
    }
}

impl Trace for Written {
    fn spot(&self, pointer: &str) -> Spot {
        let text = self.lines.text();
        let parse = || field::documents_in(text).into_iter().flatten().map(Document::into_owned).collect();
        let span = span_among(self.documents.get_or_init(parse), &self.lines, &field::steps(pointer));
        Spot::new(self.name.clone(), span.map(|span| (self.lines.clone(), span)))
    }
}

fn span_among(documents: &[Document], lines: &Lines, path: &[String]) -> Option<Span> {
    match documents {
        [only] => Some(span_in(only.root(), lines, path)),
        several => {
            let (index, rest) = path.split_first()?;
            Some(span_in(several.get(index.parse::<usize>().ok()?)?.root(), lines, rest))
        }
    }
}

/// The text of the value at a path, or else of its nearest parent.
fn span_in(mut node: Node, lines: &Lines, path: &[String]) -> Span {
    for depth in 0..path.len() {
        if let Some(inner) = node.written() {
            return span_in_string(inner, node.span(), lines, &path[depth..]).unwrap_or(node.span());
        }
        node = node.follow(&field::pointer_of(&path[depth..=depth]));
        if !node.is_written() {
            break;
        }
    }
    node.span()
}

/// Only after `|` is each line of a string a line of the file. Of any other string, no line can be told.
fn span_in_string(inner: &str, string: Span, lines: &Lines, path: &[String]) -> Option<Span> {
    let inner_lines = Lines::new(inner);
    let span = span_among(&field::documents_in(inner).ok()?, &inner_lines, path)?;
    let (number, range) = inner_lines.line_of(span.start);
    let line = inner.get(range.clone())?;

    // An entry's span starts at its key, and an item's at its first line of text.
    let text = lines.text();
    let (first, first_range) = lines.line_of(string.start);
    let first_line = text.get(string.start..first_range.end)?;
    let is_header = first_line.split(" #").next()?.trim_end().trim_end_matches(['-', '+']).ends_with('|');
    let outer = lines.range_of(first + number - usize::from(!is_header))?;
    let indent = text.get(outer.clone())?.trim_end_matches('\r').strip_suffix(line)?;
    if !indent.trim().is_empty() {
        return None;
    }
    let start = outer.start + indent.len() + (span.start - range.start);
    Some(Span { start, end: start + (span.end.min(range.end) - span.start) })
}
