//! A cursor into a document.

use std::borrow::Cow;
use std::fmt::Write;

use serde_json::Value;
use smallvec::SmallVec;

use super::{Cause, Cell, Content, Document, Gap, MAX_DEPTH, Read, Slot, Span, pointer};
use crate::budget;

/// A value, or the place where one is missing.
///
/// Lookups never fail: a wrong type or a placeholder on the way is kept, and reported by
/// the read at the end of the chain.
#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    document: &'a Document<'a>,
    /// The value itself, or its nearest present parent.
    index: u32,
    /// Where pointers start: an object may sit inside a larger document.
    origin: u32,
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Present,
    Absent,
    /// A field was asked of something that is no map.
    Blocked,
}

static NOTHING: Cell<'static> = Cell { key: Cow::Borrowed(""), content: Content::Null, parent: 0, ordinal: 0, end: 0 };

impl<'a> Node<'a> {
    pub(super) fn root_of(document: &'a Document<'a>) -> Self {
        Self { document, index: 0, origin: 0, state: State::Present }
    }

    #[inline]
    fn cell(self) -> &'a Cell<'a> {
        self.document.cells.get(self.index as usize).unwrap_or(&NOTHING)
    }

    /// The same value, as the start of pointers.
    pub(crate) fn rooted(self) -> Self {
        Self { origin: self.index, ..self }
    }

    /// `None` when the value is absent, null or out of reach.
    #[inline]
    pub(crate) fn content(self) -> Option<&'a Content<'a>> {
        let content = &self.cell().content;
        (self.state == State::Present && !matches!(content, Content::Null)).then_some(content)
    }

    /// Whether the key is written at all, even with a null value.
    pub(crate) fn is_written(self) -> bool {
        self.state == State::Present
    }

    pub(crate) fn is_map(self) -> bool {
        matches!(self.content(), Some(Content::Map))
    }

    pub(crate) fn is_list(self) -> bool {
        matches!(self.content(), Some(Content::List))
    }

    pub(crate) fn is_unknown(self) -> bool {
        matches!(self.cell().content, Content::Unknown(_))
    }

    #[inline]
    pub(crate) fn key(self) -> &'a str {
        &self.cell().key
    }

    pub(crate) fn span(self) -> Span {
        self.document.spans.get(self.index as usize).copied().unwrap_or_default()
    }

    #[inline]
    pub(crate) fn get(self, key: &str) -> Self {
        if self.state != State::Present {
            return self;
        }
        match self.cell().content {
            Content::Map => {
                let mut passed = 0;
                let found = self.children().inspect(|_| passed += 1).find(|child| child.key() == key);
                budget::spend(1 + passed / 2);
                found.unwrap_or(self.absent())
            }
            Content::Null => self.absent(),
            _ => Self { state: State::Blocked, ..self },
        }
    }

    #[inline]
    pub(crate) fn at(self, keys: &[&str]) -> Self {
        keys.iter().fold(self, |node, key| node.get(key))
    }

    fn absent(self) -> Self {
        Self { state: State::Absent, ..self }
    }

    /// The value at a pointer, or its nearest present parent marked absent.
    pub(crate) fn follow(self, pointer: &str) -> Self {
        pointer::steps(pointer).fold(self, |node, step| match step.parse() {
            Ok(ordinal) if node.is_list() => node.item(ordinal),
            _ => node.get(&step),
        })
    }

    fn item(self, ordinal: u32) -> Self {
        // A search, not a walk: long lists have a finding on every item.
        let cells = &self.document.cells;
        let item_holding = |mut index: u32| {
            while let Some(cell) = cells.get(index as usize).filter(|cell| cell.parent != self.index) {
                index = cell.parent;
            }
            Self { index, ..self }
        };
        let (mut low, mut high) = (self.index + 1, self.cell().end);
        while low < high {
            let item = item_holding(low.midpoint(high));
            match item.cell().ordinal.cmp(&ordinal) {
                std::cmp::Ordering::Equal => return item,
                std::cmp::Ordering::Less => low = item.cell().end,
                std::cmp::Ordering::Greater => high = item.index,
            }
        }
        self.absent()
    }

    /// The items of a list or the values of a map; nothing for anything else.
    #[inline]
    pub(crate) fn children(self) -> Children<'a> {
        let end = if self.state == State::Present { self.cell().end } else { 0 };
        Children { next: Self { index: self.index + 1, ..self }, end }
    }

    /// The number of its descendants.
    pub(crate) fn value_count(self) -> usize {
        if self.state == State::Present { self.cell().end.saturating_sub(self.index) as usize } else { 0 }
    }

    /// Whether its document has a placeholder anywhere. Those from a cluster have none.
    pub(crate) fn has_placeholders(self) -> bool {
        self.document.has_placeholders
    }

    /// Whether a value inside it was dropped for passing a limit.
    pub(crate) fn has_oversized_part(self) -> bool {
        self.document.has_oversized_values
            && self.descendants().any(|node| matches!(node.content(), Some(Content::Oversized)))
    }

    /// This value and everything inside it.
    pub(crate) fn descendants(self) -> impl Iterator<Item = Self> {
        budget::spend(self.value_count() / 2);
        let end = if self.state == State::Present { self.cell().end } else { 0 };
        (self.index..end).map(move |index| Self { index, ..self })
    }

    /// This value's nearest present ancestor first, up to but without the object itself.
    pub(crate) fn lineage(self) -> impl Iterator<Item = Self> {
        let present = Self { state: State::Present, ..self };
        std::iter::successors(Some(present), |node| Some(node.parent()))
            .take_while(move |node| node.index > self.origin)
    }

    pub(crate) fn parent(self) -> Self {
        Self { index: self.cell().parent, state: State::Present, ..self }
    }

    /// The pointer of this value, or of its nearest present parent.
    pub(crate) fn pointer(self) -> String {
        let lineage: SmallVec<[_; 8]> = self.lineage().collect();
        let mut pointer = String::with_capacity(64);
        for node in lineage.iter().rev() {
            if node.parent().is_list() {
                // Writing into a string cannot fail.
                let _ = write!(pointer, "/{}", node.cell().ordinal);
            } else {
                pointer::push(&mut pointer, node.key());
            }
        }
        budget::spend(10 + pointer.len() / 4);
        pointer
    }

    #[inline]
    fn read<T>(self, expected: &str, pick: impl FnOnce(&'a Content<'a>) -> Option<T>) -> Read<Option<T>> {
        match (self.state, &self.cell().content) {
            (State::Absent, _) | (State::Present, Content::Null) => Ok(None),
            (State::Present, content) => pick(content).map(Some).ok_or_else(|| self.mismatch(expected)),
            (State::Blocked, _) => Err(self.mismatch("a map")),
        }
    }

    #[inline]
    pub(crate) fn text(self) -> Read<Option<&'a str>> {
        self.read("a string", |content| if let Content::Text(text) = content { Some(&**text) } else { None })
    }

    /// Kubernetes reads an absent string as an empty one.
    #[inline]
    pub(crate) fn text_or_empty(self) -> Read<&'a str> {
        Ok(self.text()?.unwrap_or_default())
    }

    /// The string as written, placeholders and all.
    #[inline]
    pub(crate) fn written(self) -> Option<&'a str> {
        match self.content()? {
            Content::Text(text) | Content::Unknown(text) => Some(text),
            _ => None,
        }
    }

    pub(crate) fn flag(self) -> Read<Option<bool>> {
        self.read("true or false", |content| if let Content::Bool(flag) = content { Some(*flag) } else { None })
    }

    pub(crate) fn integer(self) -> Read<Option<i64>> {
        self.read("a whole number", |content| if let Content::Integer(value) = content { Some(*value) } else { None })
    }

    /// The items of a list; none when it is absent.
    #[inline]
    pub(crate) fn items(self) -> Read<Children<'a>> {
        self.read("a list", |content| matches!(content, Content::List).then_some(())).map(|_| self.children())
    }

    /// The values of a map, each with its key; none when it is absent.
    #[inline]
    pub(crate) fn entries(self) -> Read<Children<'a>> {
        self.map().map(|_| self.children())
    }

    /// This value, if it is a map and not absent.
    #[inline]
    pub(crate) fn map(self) -> Read<Option<Self>> {
        self.read("a map", |content| matches!(content, Content::Map).then_some(self))
    }

    #[cold]
    pub(crate) fn mismatch(self, expected: &str) -> Box<Gap> {
        let found = match &self.cell().content {
            Content::Unknown(text) => {
                let remedy = if text.contains('$') {
                    "settle it with --var NAME=VALUE, or check the rendered output"
                } else {
                    "check the object once that value is filled in"
                };
                return Gap::unknown(format!("it depends on the placeholder {text}"), remedy).at(self.pointer());
            }
            Content::Oversized => {
                return self
                    .malformed(format!("nests more than {MAX_DEPTH} levels or holds too many values"), "shrink it");
            }
            Content::Null => "null",
            Content::Bool(_) => "a boolean",
            Content::Integer(_) | Content::Float(_) => "a number",
            Content::Text(_) => "a string",
            Content::List => "a list",
            Content::Map => "a map",
        };
        let is_unquoted = expected == "a string" && matches!(found, "a boolean" | "a number");
        let remedy = if is_unquoted { "put the value in quotes".to_owned() } else { format!("write {expected}") };
        self.malformed(format!("is {found}, not {expected}"), remedy)
    }

    #[cold]
    pub(crate) fn malformed(self, message: impl Into<String>, remedy: impl Into<String>) -> Box<Gap> {
        Gap::new(Cause::Malformed, message.into(), remedy.into()).at(self.pointer())
    }

    /// A copy that outlives its text, placeholders too.
    pub(crate) fn to_document(self) -> Document<'static> {
        let owned = |text: &str| Cow::Owned(text.to_owned());
        let copy = |cell: &Cell| Cell {
            key: owned(&cell.key),
            content: match &cell.content {
                Content::Text(text) => Content::Text(owned(text)),
                Content::Unknown(text) => Content::Unknown(owned(text)),
                Content::Null => Content::Null,
                Content::Bool(flag) => Content::Bool(*flag),
                Content::Integer(value) => Content::Integer(*value),
                Content::Float(value) => Content::Float(*value),
                Content::List => Content::List,
                Content::Map => Content::Map,
                Content::Oversized => Content::Oversized,
            },
            parent: cell.parent.saturating_sub(self.index),
            ordinal: cell.ordinal,
            end: cell.end.saturating_sub(self.index),
        };
        let cells = self.descendants().map(|node| copy(node.cell())).collect();
        Document { cells, spans: Vec::new(), ..*self.document }
    }

    /// Appends this value to another document, which borrows its text.
    pub(crate) fn lend_to(self, document: &mut Document<'a>, slot: Slot<'a>) {
        let index = document.push(slot, self.cell().content.lent());
        for child in self.children() {
            child.lend_to(
                document,
                Slot { key: Cow::Borrowed(child.key()), parent: index, ordinal: child.cell().ordinal },
            );
        }
        document.close(index);
    }

    /// A tree of this value. A placeholder becomes its text.
    pub(crate) fn to_value(self) -> Value {
        budget::hold(2 * size_of::<Value>() + self.key().len() + self.written().map_or(0, str::len));
        if budget::is_spent() {
            return Value::Null;
        }
        match self.content() {
            None | Some(Content::Null | Content::Oversized) => Value::Null,
            Some(Content::Bool(flag)) => (*flag).into(),
            Some(Content::Integer(value)) => (*value).into(),
            Some(Content::Float(value)) => (*value).into(),
            Some(Content::Text(text) | Content::Unknown(text)) => text.as_ref().into(),
            Some(Content::List) => self.children().map(Self::to_value).collect(),
            Some(Content::Map) => self.children().map(|child| (child.key(), child.to_value())).collect(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Children<'a> {
    next: Node<'a>,
    end: u32,
}

impl Children<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        self.next.index >= self.end
    }
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        if self.is_empty() {
            return None;
        }
        let node = self.next;
        self.next.index = node.cell().end;
        Some(node)
    }
}
