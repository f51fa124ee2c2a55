//! A parsed document as one flat list of borrowed values.
//!
//! JSON from the API server and YAML from a file both end here, so every check reads one form.
//! Building it costs one allocation, where a tree costs one for each map, list and string.

mod compare;
mod gap;
mod json;
mod node;
pub(crate) mod pointer;
mod reader;

use std::borrow::Cow;
use std::collections::HashSet;

pub(crate) use compare::Fingerprint;
pub(crate) use gap::{Cause, Gap, Read};
pub(crate) use node::{Children, Node};
pub(crate) use reader::{JsonError, JsonReader};

/// Deeper values are unreadable. Every recursive walk relies on this bound.
pub(crate) const MAX_DEPTH: usize = 100;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Content<'t> {
    Null,
    Bool(bool),
    Integer(i64),
    Float(f64),
    Text(Cow<'t, str>),
    List,
    Map,
    /// A placeholder: it may become any value.
    Unknown(Cow<'t, str>),
    /// A value that was dropped for passing a limit.
    Oversized,
}

/// A range of bytes in a source file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub(crate) start: usize,
    pub(crate) end: usize,
}

#[derive(Clone, Debug)]
struct Cell<'t> {
    key: Cow<'t, str>,
    content: Content<'t>,
    parent: u32,
    /// The place among its siblings.
    ordinal: u32,
    /// The first cell after this one's descendants.
    end: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Document<'t> {
    cells: Vec<Cell<'t>>,
    /// One for each cell, or none when the document has no source file.
    spans: Vec<Span>,
    has_placeholders: bool,
    has_oversized_values: bool,
}

/// Where the next value goes.
pub(crate) struct Slot<'t> {
    pub(crate) key: Cow<'t, str>,
    pub(crate) parent: u32,
    pub(crate) ordinal: u32,
}

/// Where a string stands.
pub(crate) struct TextPlace<'a> {
    pub(crate) key: &'a str,
    pub(crate) parent_key: &'a str,
    pub(crate) span: Span,
}

impl Content<'_> {
    /// The same content, with its text borrowed.
    pub(crate) fn lent(&self) -> Content<'_> {
        match self {
            Self::Text(text) => Content::Text(Cow::Borrowed(text)),
            Self::Unknown(text) => Content::Unknown(Cow::Borrowed(text)),
            other => other.clone(),
        }
    }
}

impl Slot<'_> {
    pub(crate) const ROOT: Slot<'static> = Slot { key: Cow::Borrowed(""), parent: 0, ordinal: 0 };
}

impl<'t> Document<'t> {
    /// The memory that each value takes.
    pub(crate) const VALUE_BYTES: usize = size_of::<Cell>();

    pub(crate) fn with_capacity(values: usize) -> Self {
        crate::budget::keeping(|| crate::budget::hold(values * Self::VALUE_BYTES));
        Self { cells: Vec::with_capacity(values), ..Self::default() }
    }

    pub(crate) fn root(&self) -> Node<'_> {
        Node::root_of(self)
    }

    /// Appends a value. A list or map takes the values that follow, until `close`.
    #[inline(always)]
    pub(crate) fn push(&mut self, slot: Slot<'t>, content: Content<'t>) -> u32 {
        let index = self.len();
        self.has_placeholders |= matches!(content, Content::Unknown(_));
        self.has_oversized_values |= matches!(content, Content::Oversized);
        self.cells.push(Cell { key: slot.key, content, parent: slot.parent, ordinal: slot.ordinal, end: index + 1 });
        index
    }

    pub(crate) fn push_at(&mut self, slot: Slot<'t>, content: Content<'t>, span: Span) -> u32 {
        self.spans.push(span);
        self.push(slot, content)
    }

    #[inline]
    pub(crate) fn close(&mut self, container: u32) {
        let end = self.len();
        if let Some(cell) = self.cells.get_mut(container as usize) {
            cell.end = end;
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> u32 {
        self.cells.len() as u32
    }

    /// An edited copy of `original`, in which the text of its placeholders is unknown again.
    pub(crate) fn revised(original: Node, edited: &'t serde_json::Value) -> Self {
        let placeholders: HashSet<_> =
            original.descendants().filter(|node| node.is_unknown()).filter_map(Node::written).collect();
        let mut document = Self::from_value(edited);
        if !placeholders.is_empty() {
            document
                .rewrite_texts(|_, text| placeholders.contains(text).then(|| Content::Unknown(text.to_owned().into())));
        }
        document
    }

    /// The same document, with its spans, for longer than its text lives.
    pub(crate) fn into_owned(self) -> Document<'static> {
        let copy = self.root().to_document();
        Document { spans: self.spans, ..copy }
    }

    /// Offers each string for replacement.
    pub(crate) fn rewrite_texts(&mut self, mut rewrite: impl FnMut(TextPlace, &str) -> Option<Content<'t>>) {
        for index in 0..self.cells.len() {
            let cell = &self.cells[index];
            let Content::Text(text) = &cell.content else { continue };
            let parent_key = self.cells.get(cell.parent as usize).map_or("", |parent| &parent.key);
            let place =
                TextPlace { key: &cell.key, parent_key, span: self.spans.get(index).copied().unwrap_or_default() };
            if let Some(content) = rewrite(place, text) {
                self.has_placeholders |= matches!(content, Content::Unknown(_));
                self.cells[index].content = content;
            }
        }
    }
}
