//! JSON files, read into the same tree as YAML.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::syntax::{MAX_VALUES, too_deep, too_many_values};
use super::{Style, Syntax, SyntaxError, SyntaxKind};
use crate::document::{MAX_DEPTH, Span};

pub(super) fn parse(text: &str, offset: usize) -> Result<Syntax<'_>, SyntaxError> {
    // Each value but the first follows one of these. Counting them first spares building a tree that is then refused.
    if text.len() > 2 * MAX_VALUES && separators(text) > MAX_VALUES {
        return Err(too_many_values(offset));
    }
    value(text, offset, 0)
}

/// The number of `,`, `:` and `[` outside strings.
fn separators(json: &str) -> usize {
    let (mut count, mut is_in_string, mut bytes) = (0, false, json.bytes());
    while let Some(byte) = bytes.next() {
        match byte {
            b'"' => is_in_string = !is_in_string,
            b'\\' => drop(bytes.next()),
            b',' | b':' | b'[' if !is_in_string => count += 1,
            _ => {}
        }
    }
    count
}

/// serde_json gives no positions, but a raw value is a slice of the text, which tells its own.
fn value<'t>(text: &'t str, start: usize, depth: usize) -> Result<Syntax<'t>, SyntaxError> {
    if depth > MAX_DEPTH {
        return Err(too_deep(start));
    }
    let invalid = |error: serde_json::Error| SyntaxError::invalid(start, format!("not valid JSON: {error}"));
    let child =
        |raw: &'t RawValue| value(raw.get(), start + (raw.get().as_ptr().addr() - text.as_ptr().addr()), depth + 1);
    let kind = match text.as_bytes().first() {
        Some(b'{') => {
            let entries = serde_json::Deserializer::from_str(text).deserialize_map(RawEntries).map_err(invalid)?;
            let entries = entries.into_iter().map(|(key, value)| Ok((child(key)?, child(value)?)));
            SyntaxKind::Map { entries: entries.collect::<Result<_, SyntaxError>>()?, is_flow: true }
        }
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text).map_err(invalid)?;
            SyntaxKind::List { items: items.into_iter().map(child).collect::<Result<_, _>>()?, is_flow: true }
        }
        Some(b'"') => {
            let text = if text.contains('\\') {
                Cow::Owned(serde_json::from_str(text).map_err(invalid)?)
            } else {
                Cow::Borrowed(text.trim_matches('"'))
            };
            SyntaxKind::Scalar { text, style: Style::DoubleQuoted, is_typed: false }
        }
        _ => SyntaxKind::Scalar { text: text.into(), style: Style::Plain, is_typed: true },
    };
    Ok(Syntax { kind, span: Span { start, end: start + text.len() } })
}

struct RawEntries;

impl<'t> Visitor<'t> for RawEntries {
    type Value = Vec<(&'t RawValue, &'t RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'t>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose()).collect()
    }
}
