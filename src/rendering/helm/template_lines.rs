//! The line of a template that writes a field.
//!
//! A template is no YAML, but its keys are indented as the output's are. So a line's path is told by the keys above it.

use serde_json::Value;

use crate::document::Span;
use crate::rendering::field::scalar_text;
use crate::rendering::file::File;

/// A line that starts with a key.
struct KeyedLine {
    keys: Vec<String>,
    /// What follows the colon.
    rest: String,
    span: Span,
}

fn keyed_lines(template: &File) -> Vec<KeyedLine> {
    let (mut lines, mut open) = (Vec::new(), Vec::<(usize, String)>::new());
    for (text, indent, span) in template.lines() {
        let entry = text.trim_start_matches(['-', ' ']);
        let Some((key, rest)) = entry.split_once(": ").or_else(|| Some((entry.strip_suffix(':')?, ""))) else {
            continue;
        };
        if key.starts_with(['#', '{']) {
            continue;
        }
        let dashes = text.len() - entry.len();
        open.retain(|(outer, _)| *outer < indent + dashes);
        open.push((indent + dashes, key.trim_matches(['"', '\'']).to_owned()));
        let keys = open.iter().map(|(_, key)| key.clone()).collect();
        lines.push(KeyedLine { keys, rest: rest.trim().to_owned(), span: Span { start: span.start + dashes, ..span } });
    }
    lines
}

/// Whether the text after a key could give this value.
fn could_give(rest: &str, value: &Value) -> bool {
    let literal = rest.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'']);
    let is_open = literal.is_empty() || literal.contains("{{") || literal.starts_with(['[', '|', '>']);
    is_open || scalar_text(value).is_none_or(|text| text == literal)
}

/// The one line that can have written the value at this path. With no path, the object's first line.
pub(super) fn find(template: &File, path: &[String], value: &Value) -> Option<Span> {
    let mut keys = Vec::from_iter(path.iter().filter(|step| step.parse::<usize>().is_err()).cloned());
    if keys.is_empty() {
        keys.push("apiVersion".to_owned());
    }
    let lines = keyed_lines(template);
    // In a template of several objects, a line may be another object's.
    let has_one_object = lines.iter().filter(|line| line.keys == ["kind"]).count() == 1;
    let fitting = Vec::from_iter(lines.iter().filter(|line| line.keys == keys && could_give(&line.rest, value)));
    let is_literal = |line: &KeyedLine| scalar_text(value).is_some_and(|text| line.rest.contains(&text));
    match fitting[..] {
        [only] if has_one_object || is_literal(only) => Some(only.span),
        _ => None,
    }
}
