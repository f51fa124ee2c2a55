//! Documents of Kubernetes objects, from JSON text or from a JSON tree. Neither keeps `metadata.managedFields`.

use std::borrow::Cow;

use serde_json::{Number, Value};

use super::reader::MAX_VALUES;
use super::{Content, Document, JsonReader, MAX_DEPTH, Slot};

impl<'t> Document<'t> {
    /// No field of it can be read, so it passes nothing.
    pub(crate) fn unreadable() -> Self {
        let mut document = Self::default();
        document.push(Slot::ROOT, Content::Oversized);
        document
    }

    /// The error is a sentence.
    pub(crate) fn from_json(text: &'t str) -> Result<Self, String> {
        JsonReader::whole(text, JsonReader::object)
    }

    pub(crate) fn from_value(value: &'t Value) -> Self {
        let mut document = Self::default();
        document.fill(value, Slot::ROOT, 0);
        if document.len() >= MAX_VALUES { Self::unreadable() } else { document }
    }

    fn fill(&mut self, value: &'t Value, slot: Slot<'t>, depth: usize) {
        let is_metadata = depth == 1 && slot.key == "metadata";
        let content = match value {
            _ if depth > MAX_DEPTH => Content::Oversized,
            Value::Null => Content::Null,
            Value::Bool(flag) => Content::Bool(*flag),
            Value::Number(number) => Content::of_number(number),
            Value::String(text) => Content::Text(Cow::Borrowed(text)),
            Value::Array(_) => Content::List,
            Value::Object(_) => Content::Map,
        };
        let parent = self.push(slot, content);
        if depth > MAX_DEPTH {
            return;
        }
        for (item, ordinal) in value.as_array().into_iter().flatten().zip(0..) {
            self.fill(item, Slot { key: Cow::Borrowed(""), parent, ordinal }, depth + 1);
        }
        for (key, entry) in value.as_object().into_iter().flatten() {
            if !is_metadata || key != "managedFields" {
                self.fill(entry, Slot { key: Cow::Borrowed(key), parent, ordinal: 0 }, depth + 1);
            }
        }
        self.close(parent);
    }
}

impl Content<'_> {
    /// `1.0` and `1e3` reach the API server as whole numbers.
    pub(crate) fn number(value: f64) -> Self {
        if value.fract() == 0.0 && value.abs() < 9e18 { Self::Integer(value as i64) } else { Self::Float(value) }
    }

    pub(crate) fn of_number(number: &Number) -> Self {
        number.as_i64().map_or_else(|| Self::number(number.as_f64().unwrap_or_default()), Self::Integer)
    }
}
