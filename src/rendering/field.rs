//! A value that knows where it is written.
//!
//! Patches and values are often YAML inside a string. So a pointer here may go on past a string, into the document
//! that the string holds. Several documents in one string count as a list.

use std::sync::Arc;

use serde_json::Value;

use crate::document::{Document, pointer};
use crate::manifests::{Spot, Trace};
use crate::yaml::{self, Dialect, SyntaxError};

/// A place in a file or in a rendered object. It need not hold a value.
#[derive(Clone)]
pub(super) struct Field {
    root: Arc<Value>,
    trace: Arc<dyn Trace>,
    /// The pointer under which `trace` knows `root`.
    base: Arc<str>,
    pointer: String,
}

/// The trace of a made-up value: all of it is at one field.
struct AllAt(Field);

impl Trace for AllAt {
    fn spot(&self, _: &str) -> Spot {
        self.0.spot()
    }
}

struct Merged {
    base: Field,
    patch: Field,
}

impl Trace for Merged {
    fn spot(&self, pointer: &str) -> Spot {
        let is_patched = !pointer.is_empty() && value_at(self.patch.value(), &steps(pointer)).is_some();
        if is_patched { &self.patch } else { &self.base }.follow(pointer).spot()
    }
}

impl Trace for Field {
    fn spot(&self, pointer: &str) -> Spot {
        self.trace.spot(&format!("{}{}{pointer}", self.base, self.pointer))
    }
}

impl Field {
    pub(super) fn new(root: impl Into<Arc<Value>>, trace: Arc<dyn Trace>) -> Self {
        Self { root: root.into(), trace, base: "".into(), pointer: String::new() }
    }

    /// A value that is written nowhere, and for which this field answers.
    pub(super) fn standing_for(&self, value: impl Into<Value>) -> Self {
        Self::new(value.into(), Arc::new(AllAt(self.clone())))
    }

    /// Another value of the same shape, whose parts are written where this one's are.
    pub(super) fn rewritten_as(&self, value: impl Into<Value>) -> Self {
        Self::new(value.into(), Arc::new(self.clone()))
    }

    /// The result of a JSON merge patch. Each part is written where the last of the two has it.
    pub(super) fn merged_with(self, patch: Self) -> Self {
        if !patch.is_set() {
            return self;
        }
        let mut value = self.value().clone();
        json_patch::merge(&mut value, patch.value());
        Self::new(value, Arc::new(Merged { base: self, patch }))
    }

    /// Null if there is none.
    pub(super) fn value(&self) -> &Value {
        self.root.pointer(&self.pointer).unwrap_or(&Value::Null)
    }

    pub(super) fn spot(&self) -> Spot {
        Trace::spot(self, "")
    }

    /// The whole document that holds it.
    pub(super) fn object(&self) -> Self {
        Self { pointer: String::new(), ..self.clone() }
    }

    /// As people write it, such as `spec.sources[0].plugin`.
    pub(super) fn path(&self) -> String {
        pointer::field_path(&self.pointer)
    }

    pub(super) fn get(&self, key: &str) -> Self {
        self.follow(&pointer::join("", key))
    }

    pub(super) fn follow(&self, pointer: &str) -> Self {
        Self { pointer: format!("{}{pointer}", self.pointer), ..self.clone() }
    }

    pub(super) fn items(&self) -> impl DoubleEndedIterator<Item = Self> + use<> {
        let (list, count) = (self.clone(), self.value().as_array().map_or(0, Vec::len));
        (0..count).map(move |index| list.get(&index.to_string()))
    }

    /// For a field that may be a list or a single value.
    pub(super) fn one_or_more(self) -> Vec<Self> {
        if self.value().is_array() { self.items().collect() } else { vec![self] }
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = (String, Self)> + use<> {
        let keys = self.value().as_object().into_iter().flat_map(|map| map.keys());
        Vec::from_iter(keys.map(|key| (key.clone(), self.get(key)))).into_iter()
    }

    /// A scalar's text, and otherwise an empty one.
    pub(super) fn text(&self) -> String {
        scalar_text(self.value()).unwrap_or_default()
    }

    pub(super) fn text_or(&self, default: &str) -> String {
        if self.is_set() { self.text() } else { default.to_owned() }
    }

    pub(super) fn is_true(&self) -> bool {
        self.value() == true
    }

    /// Whether it differs from what Go makes of an absent field.
    pub(super) fn is_set(&self) -> bool {
        match self.value() {
            Value::Null | Value::Bool(false) => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(entries) => !entries.is_empty(),
            Value::Bool(true) | Value::Number(_) => true,
        }
    }

    /// The documents in a string.
    pub(super) fn documents(&self) -> Result<Vec<Self>, SyntaxError> {
        let documents = documents_in(self.value().as_str().unwrap_or_default())?;
        let field = |(index, document): (usize, &Document)| {
            let step = if documents.len() > 1 { format!("/{index}") } else { String::new() };
            let base = format!("{}{}{step}", self.base, self.pointer).into();
            Self { base, ..Self::new(document.root().to_value(), self.trace.clone()) }
        };
        Ok(documents.iter().enumerate().map(field).collect())
    }
}

pub(super) fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

/// Those that are not empty.
pub(super) fn documents_in(text: &str) -> Result<Vec<Document<'_>>, SyntaxError> {
    let mut documents = Vec::new();
    for chunk in yaml::split(text) {
        documents.extend(chunk?.read(Dialect::Kubectl)?.filter(|document| document.root().content().is_some()));
    }
    Ok(documents)
}

/// The map or the list that a string holds.
pub(super) fn embedded(text: &str) -> Option<Value> {
    let value = match &documents_in(text).ok()?[..] {
        [] => return None,
        [only] => only.root().to_value(),
        several => several.iter().map(|document| document.root().to_value()).collect(),
    };
    (value.is_object() || value.is_array()).then_some(value)
}

pub(super) fn steps(pointer: &str) -> Vec<String> {
    pointer::steps(pointer).map(String::from).collect()
}

pub(super) fn pointer_of(steps: &[String]) -> String {
    steps.iter().fold(String::new(), |parent, step| pointer::join(&parent, step))
}

/// The value at a path, or else its nearest parent, with the number of steps that lead there.
pub(super) fn nearest(value: &Value, path: &[String]) -> (usize, Value) {
    let Some((step, rest)) = path.split_first() else { return (0, value.clone()) };
    let child = match value {
        Value::Object(entries) => entries.get(step),
        Value::Array(items) => step.parse().ok().and_then(|index: usize| items.get(index)),
        Value::String(text) => match embedded(text).map(|inner| nearest(&inner, path)) {
            Some(found @ (1.., _)) => return found,
            _ => None,
        },
        _ => None,
    };
    match child.map(|child| nearest(child, rest)) {
        Some((depth, found)) => (depth + 1, found),
        None => (0, value.clone()),
    }
}

pub(super) fn value_at(value: &Value, path: &[String]) -> Option<Value> {
    let (depth, found) = nearest(value, path);
    (depth == path.len()).then_some(found)
}

/// Each scalar, with its pointer. A string is a scalar here, whatever it holds.
pub(super) fn leaves(value: &Value) -> Vec<(String, &Value)> {
    let (mut found, mut pending) = (Vec::new(), vec![(String::new(), value)]);
    while let Some((at, value)) = pending.pop() {
        match value {
            Value::Object(entries) => pending.extend(entries.iter().rev().map(|(key, v)| (pointer::join(&at, key), v))),
            Value::Array(items) => {
                pending.extend(items.iter().enumerate().rev().map(|(i, v)| (format!("{at}/{i}"), v)))
            }
            Value::Null => {}
            _ => found.push((at, value)),
        }
    }
    found
}

/// What follows a part of a text, if that has letters. In `${app}.example.org`, it may be the rest that is wrong.
pub(super) fn rest_after<'w>(part: &str, whole: &'w str) -> Option<&'w str> {
    let rest = &whole[whole.rfind(part).filter(|_| !part.is_empty())? + part.len()..];
    Some(if rest.contains(char::is_alphabetic) { rest } else { "" })
}

/// Where to report a text that one `part` was put into. That is where the part is written if nothing follows it.
pub(super) fn spot_of_part(part: &Field, rest: &str, joining: impl FnOnce() -> Spot) -> Spot {
    if rest.is_empty() { part.spot() } else { joining().unless_allowed(rest, part.spot()) }
}
