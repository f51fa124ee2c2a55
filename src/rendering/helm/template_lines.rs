//! The line of a template that writes a field.
//!
//! A template is no YAML, but its keys are indented as the output's are. So a line's path is told by the keys above it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::chart;
use crate::document::Span;
use crate::rendering::field::{Field, scalar_text};
use crate::rendering::file::File;

/// The file of a template that Helm names. Its name for one starts with the chart's name.
pub(super) fn file_of<'f>(name: &str, files: &'f HashMap<PathBuf, Arc<File>>) -> Option<&'f Arc<File>> {
    files.get(&Path::new(chart::TOP).join(name.split_once('/')?.1))
}

/// The first template in a message of Helm, at the line that follows its name if one does.
pub(super) fn named_in(message: &str, files: &HashMap<PathBuf, Arc<File>>) -> Option<Field> {
    message.split([' ', '(', ')']).find_map(|word| {
        let mut parts = word.split(':');
        let file = file_of(parts.next()?, files)?;
        let index = parts.next().and_then(|line| line.parse::<usize>().ok()?.checked_sub(1));
        Some(file.field_at(index.and_then(|index| file.lines().get(index).map(|(.., span)| *span))))
    })
}

/// A line that starts with a key.
struct KeyedLine {
    keys: Vec<String>,
    /// What follows the colon, without quotes and comments.
    rest: String,
    span: Span,
}

/// For each document of the template, its lines.
fn keyed_lines(template: &File) -> Vec<Vec<KeyedLine>> {
    let (mut documents, mut lines, mut open) = (Vec::new(), Vec::new(), Vec::<(usize, String)>::new());
    for (text, indent, span) in template.lines() {
        if text == "---" && indent == 0 {
            documents.push(std::mem::take(&mut lines));
        }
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
        let rest = rest.split(" #").next().unwrap_or_default().trim().trim_matches(['"', '\'']).to_owned();
        lines.push(KeyedLine { keys, rest, span: Span { start: span.start + dashes, ..span } });
    }
    documents.push(lines);
    documents
}

/// Whether the text after a key could give this value. What stands before and after its actions is always printed.
fn could_give(rest: &str, value: &Value) -> bool {
    let (start, end) = (rest.split("{{").next().unwrap_or_default(), rest.rsplit("}}").next().unwrap_or_default());
    match scalar_text(value) {
        _ if rest.starts_with(['[', '|', '>']) || (rest.starts_with('{') && !rest.starts_with("{{")) => true,
        Some(text) if rest.contains("{{") => text.starts_with(start.trim()) && text.ends_with(end.trim()),
        Some(text) => text == rest,
        None => start.is_empty(),
    }
}

/// The one line that can have written the value at this path of the object. With no path, the object's first line.
pub(super) fn find(template: &File, object: &Value, path: &[String], value: &Value) -> Option<Span> {
    let keys = Vec::from_iter(path.iter().filter(|step| step.parse::<usize>().is_err()).cloned());
    let fits = |lines: &&Vec<KeyedLine>, keys: &[&str], value: &Value| {
        lines.iter().any(|line| line.keys == keys && could_give(&line.rest, value))
    };
    let documents = keyed_lines(template);
    let mut own = Vec::from_iter(documents.iter().filter(|lines| fits(lines, &["kind"], &object["kind"])));
    if own.len() > 1 {
        own.retain(|lines| fits(lines, &["metadata", "name"], &object["metadata"]["name"]));
    }
    let [lines] = own[..] else { return None };
    if keys.is_empty() {
        return lines.first().map(|line| line.span);
    }
    let mut fitting = Vec::from_iter(lines.iter().filter(|line| line.keys == keys && could_give(&line.rest, value)));
    // A value that came from the values has been traced to them, so one that is written out here is this line's.
    let is_literal = |line: &&KeyedLine| scalar_text(value).is_some_and(|text| text == line.rest);
    if fitting.iter().any(is_literal) {
        fitting.retain(is_literal);
    }
    if let [only] = fitting[..] { Some(only.span) } else { None }
}
