//! Filling a document from serde.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::{Content, Document, MAX_DEPTH, Slot};

/// Bounds the memory that one object can take; six bytes a value fill 3 MiB.
const MAX_VALUES: u32 = 500_000;

/// A Kubernetes object without its `metadata.managedFields`, which no check reads.
pub(crate) struct ObjectDocument<'t>(pub(crate) Document<'t>);

impl<'t: 'a, 'a> Deserialize<'t> for ObjectDocument<'a> {
    fn deserialize<D: Deserializer<'t>>(deserializer: D) -> Result<Self, D::Error> {
        let mut document = Document { cells: Vec::with_capacity(64), ..Document::default() };
        Fill { document: &mut document, slot: Slot::ROOT, depth: 0 }.deserialize(deserializer)?;
        if document.len() >= MAX_VALUES {
            document = Document::unreadable();
        }
        Ok(Self(document))
    }
}

impl<'t> Document<'t> {
    /// No field of it can be read, so it passes nothing.
    pub(crate) fn unreadable() -> Self {
        let mut document = Self::default();
        document.push(Slot::ROOT, Content::Oversized);
        document
    }

    pub(crate) fn from_json(text: &'t str) -> serde_json::Result<Self> {
        serde_json::from_str(text).map(|ObjectDocument(document)| document)
    }

    pub(crate) fn from_value(value: &'t Value) -> Self {
        // Reading a tree cannot fail: the visitor takes every type.
        ObjectDocument::deserialize(value).map(|ObjectDocument(document)| document).unwrap_or_default()
    }
}

impl Content<'_> {
    /// `1.0` and `1e3` reach the API server as whole numbers.
    pub(crate) fn number(value: f64) -> Self {
        if value.fract() == 0.0 && value.abs() < 9e18 { Self::Integer(value as i64) } else { Self::Float(value) }
    }
}

struct Fill<'d, 't> {
    document: &'d mut Document<'t>,
    slot: Slot<'t>,
    depth: usize,
}

impl<'t> Fill<'_, 't> {
    #[inline]
    fn put<E>(self, content: Content<'t>) -> Result<(), E> {
        self.document.push(self.slot, content);
        Ok(())
    }
}

impl<'t> DeserializeSeed<'t> for Fill<'_, 't> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'t>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.document.len() >= MAX_VALUES {
            return IgnoredAny::deserialize(deserializer).map(drop);
        }
        if self.depth > MAX_DEPTH {
            IgnoredAny::deserialize(deserializer)?;
            return self.put(Content::Oversized);
        }
        deserializer.deserialize_any(self)
    }
}

impl<'t> Visitor<'t> for Fill<'_, 't> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        self.put(Content::Null)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        self.put(Content::Bool(value))
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        self.put(Content::Integer(value))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        self.put(i64::try_from(value).map_or(Content::Float(value as f64), Content::Integer))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        self.put(Content::number(value))
    }

    fn visit_borrowed_str<E: Error>(self, value: &'t str) -> Result<(), E> {
        self.put(Content::Text(Cow::Borrowed(value)))
    }

    fn visit_str<E: Error>(self, value: &str) -> Result<(), E> {
        self.put(Content::Text(Cow::Owned(value.to_owned())))
    }

    fn visit_seq<A: SeqAccess<'t>>(self, mut items: A) -> Result<(), A::Error> {
        let Fill { document, slot, depth } = self;
        let parent = document.push(slot, Content::List);
        for ordinal in 0.. {
            let slot = Slot { key: Cow::Borrowed(""), parent, ordinal };
            if items.next_element_seed(Fill { document, slot, depth: depth + 1 })?.is_none() {
                break;
            }
        }
        document.close(parent);
        Ok(())
    }

    fn visit_map<A: MapAccess<'t>>(self, mut entries: A) -> Result<(), A::Error> {
        let Fill { document, slot, depth } = self;
        let is_metadata = depth == 1 && slot.key == "metadata";
        let parent = document.push(slot, Content::Map);
        while let Some(Key(key)) = entries.next_key()? {
            if is_metadata && key == "managedFields" {
                entries.next_value::<IgnoredAny>()?;
            } else {
                entries.next_value_seed(Fill { document, slot: Slot { key, parent, ordinal: 0 }, depth: depth + 1 })?;
            }
        }
        document.close(parent);
        Ok(())
    }
}

#[derive(serde::Deserialize)]
#[serde(transparent)]
struct Key<'t>(#[serde(borrow)] Cow<'t, str>);
