//! Writing values as YAML that every reader takes the same way.

use serde_json::Value;

use super::scalar;

/// Lists of scalars up to this wide stay on one line in `compact`.
const INLINE_WIDTH: usize = 80;

/// A string, in quotes unless it is plainly one under YAML 1.1 and 1.2 alike.
pub(crate) fn string(text: &str) -> String {
    let is_plain = text.starts_with(|first: char| first.is_ascii_alphanumeric())
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._/- ".contains(c))
        && !text.chars().all(|c| c.is_ascii_digit() || c == '-')
        && scalar::as_kubectl(&text.to_ascii_lowercase()).is_none();
    if is_plain { text.to_owned() } else { double_quoted(text) }
}

/// Valid in JSON too.
pub(crate) fn double_quoted(text: &str) -> String {
    let is_unprintable =
        |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    let escaped = |c: char| if is_unprintable(c) { format!("\\u{:04x}", u32::from(c)) } else { c.to_string() };
    Value::from(text).to_string().chars().map(escaped).collect()
}

/// On one line, with `quote` for keys and strings.
pub(crate) fn flow(value: &Value, quote: fn(&str) -> String) -> String {
    match value {
        Value::String(text) => quote(text),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| flow(item, quote)).collect::<Vec<_>>().join(", "))
        }
        Value::Object(entries) => {
            let entries: Vec<_> =
                entries.iter().map(|(key, value)| format!("{}: {}", quote(key), flow(value, quote))).collect();
            format!("{{{}}}", entries.join(", "))
        }
        other => other.to_string(),
    }
}

/// How nested blocks are indented.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub(crate) map_indent: usize,
    pub(crate) list_indent: usize,
    /// Whether a short list of scalars stays on its key's line.
    pub(crate) is_compact: bool,
}

impl Layout {
    pub(crate) const COMPACT: Self = Self { map_indent: 2, list_indent: 2, is_compact: true };

    pub(crate) fn is_inline(self, value: &Value) -> bool {
        let is_scalar = |value: &Value| !value.is_array() && !value.is_object();
        match value {
            Value::Object(entries) => entries.is_empty(),
            Value::Array(items) if self.is_compact && items.iter().all(is_scalar) => {
                flow(value, string).len() <= INLINE_WIDTH
            }
            Value::Array(items) => items.is_empty(),
            _ => true,
        }
    }

    /// The lines of a value in block style.
    pub(crate) fn lines(self, value: &Value) -> Vec<String> {
        match value {
            Value::Object(entries) if !entries.is_empty() => {
                entries.iter().flat_map(|(key, value)| self.entry(key, value)).collect()
            }
            Value::Array(items) if !items.is_empty() => items.iter().flat_map(|item| self.item(item)).collect(),
            other => vec![flow(other, string)],
        }
    }

    pub(crate) fn entry(self, key: &str, value: &Value) -> Vec<String> {
        if self.is_inline(value) {
            return vec![format!("{}: {}", string(key), flow(value, string))];
        }
        std::iter::once(format!("{}:", string(key))).chain(self.nested(value)).collect()
    }

    /// The lines of a value below its key.
    pub(crate) fn nested(self, value: &Value) -> Vec<String> {
        let indent = " ".repeat(if value.is_array() { self.list_indent } else { self.map_indent });
        self.lines(value).into_iter().map(|line| format!("{indent}{line}")).collect()
    }

    pub(crate) fn item(self, value: &Value) -> Vec<String> {
        let leads = std::iter::once("- ").chain(std::iter::repeat("  "));
        leads.zip(self.lines(value)).map(|(lead, line)| format!("{lead}{line}")).collect()
    }
}
