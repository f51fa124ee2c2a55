//! What in a kustomization can write a value, and whether it writes the one that is sought.

use std::sync::Arc;

use serde_json::Value;

use super::markers::Marker;
use crate::rendering::field::{self, Field};
use crate::rendering::file::File;

pub(super) struct Writer {
    pub(super) change: Change,
    /// There is none for a plugin's configuration.
    pub(super) marker: Option<Marker>,
}

pub(super) enum Change {
    /// A strategic merge patch, or a list of JSON patch operations. `target` may be null.
    Patch {
        patch: Field,
        target: Value,
    },
    Replacement(Field),
    /// It sets `namespace`, or adds to `labels` or `annotations`.
    Metadata(&'static str, Field),
    ConfigMap {
        generator: Field,
        files: Vec<NamedFile>,
    },
}

/// A file that an entry of a kustomization names.
pub(super) struct NamedFile {
    /// Such as `path`, `files` or `envs`.
    pub(super) key: &'static str,
    pub(super) entry: Field,
    pub(super) file: Arc<File>,
}

/// A value that an object has, and whose writer is sought.
pub(super) struct Sought<'a> {
    pub(super) kind: &'a str,
    pub(super) name: &'a str,
    pub(super) path: Vec<String>,
    /// The value's text, if it is a scalar.
    pub(super) text: Option<String>,
    pub(super) is_value: &'a dyn Fn(&Value) -> bool,
    /// Where a list has the value twice, this is the part around it that tells the two apart, and its depth.
    pub(super) context: Option<(usize, Value)>,
}

fn is_index(step: &str) -> bool {
    step == "-" || step == "*" || step.parse::<usize>().is_ok()
}

/// Whether a path starts with another, whatever the places in lists are. Patches move items about.
fn starts_like(path: &[String], start: &[String]) -> bool {
    start.len() <= path.len() && path.iter().zip(start).all(|(a, b)| a == b || (is_index(a) && is_index(b)))
}

/// The paths at which a value has the shape of `path`, and passes the test.
pub(super) fn paths_like(value: &Value, path: &[String], test: &dyn Fn(&Value) -> bool) -> Vec<Vec<String>> {
    let Some((step, rest)) = path.split_first() else { return Vec::from_iter(test(value).then(Vec::new)) };
    let below = |step: String, child: &Value| {
        paths_like(child, rest, test).into_iter().map(move |found| [vec![step.clone()], found].concat())
    };
    match value {
        Value::Object(entries) => entries.get(step).into_iter().flat_map(|child| below(step.clone(), child)).collect(),
        Value::Array(items) if is_index(step) => {
            items.iter().enumerate().flat_map(|(index, item)| below(index.to_string(), item)).collect()
        }
        Value::String(text) => field::embedded(text).map(|inner| paths_like(&inner, path, test)).unwrap_or_default(),
        _ => Vec::new(),
    }
}

/// A field path of `replacements`, such as `spec.rules.[host=a].http` or `metadata.annotations.[a.example/b]`.
pub(super) fn dotted_steps(path: &str) -> Vec<String> {
    let (mut steps, mut step, mut is_bracketed) = (Vec::new(), String::new(), false);
    let mut characters = path.trim_start_matches('.').chars().chain(['.']);
    while let Some(character) = characters.next() {
        match character {
            '\\' => step.extend(characters.next()),
            '[' if step.is_empty() => is_bracketed = true,
            ']' if is_bracketed => {
                is_bracketed = false;
                if step.contains('=') {
                    step = "*".to_owned();
                }
            }
            '.' if !is_bracketed => steps.push(std::mem::take(&mut step)),
            other => step.push(other),
        }
    }
    steps
}

impl Sought<'_> {
    /// The value in something that is written at the first `depth` steps of the path.
    pub(super) fn within(&self, written: &Field, depth: usize) -> Option<Field> {
        let is_context = |value: &Value| self.context.as_ref().is_some_and(|(_, context)| value == context);
        let (end, test): (_, &dyn Fn(&Value) -> bool) = match &self.context {
            Some((end, _)) if *end >= depth => (*end, &is_context),
            _ => (self.path.len(), self.is_value),
        };
        let path = self.path.get(depth..end)?;
        let found = paths_like(written.value(), path, test);
        let best = found.iter().find(|found| *found == path).or(found.first())?;
        Some(written.follow(&field::pointer_of(best)).follow(&field::pointer_of(&self.path[end..])))
    }

    /// False only if a selector plainly means other objects. Its texts are regular expressions, and names get prefixes.
    pub(super) fn may_match(&self, kind: &Value, name: &Value) -> bool {
        let literal = |value: &'_ Value| {
            let is_literal = |text: &&str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
            value.as_str().filter(|text| !text.is_empty()).filter(is_literal).map(str::to_owned)
        };
        literal(kind).is_none_or(|kind| kind == self.kind) && literal(name).is_none_or(|name| self.name.contains(&name))
    }

    pub(super) fn in_patch(&self, patch: &Field, target: &Value) -> Option<Field> {
        let (kind, name) = match target {
            Value::Object(_) => (&target["kind"], &target["name"]),
            _ => (&patch.value()["kind"], &patch.value()["metadata"]["name"]),
        };
        if !self.may_match(kind, name) {
            return None;
        }
        if patch.value().is_array() {
            return patch.items().rev().find_map(|operation| self.in_operation(&operation));
        }
        // These say which object a patch is for. They set nothing.
        let is_address = matches!(
            &*field::pointer_of(&self.path),
            "/apiVersion" | "/kind" | "/metadata" | "/metadata/name" | "/metadata/namespace"
        );
        self.within(patch, 0).filter(|_| !is_address)
    }

    fn in_operation(&self, operation: &Field) -> Option<Field> {
        let path = field::steps(&operation.get("path").text());
        let needs_same_index = self.context.as_ref().is_some_and(|(depth, _)| path.len() > *depth);
        if !starts_like(&self.path, &path) || (needs_same_index && !self.path.starts_with(&path)) {
            return None;
        }
        match &*operation.get("op").text() {
            "add" | "replace" => self.within(&operation.get("value"), path.len()),
            "remove" if path == self.path && (self.is_value)(&Value::Null) => Some(operation.clone()),
            _ => None,
        }
    }

    pub(super) fn in_metadata(&self, key: &str, value: &Field) -> Option<Field> {
        let is_there = self.path.len() >= 2 && self.path[0] == "metadata" && self.path[1] == key;
        is_there.then(|| self.within(value, 2))?
    }

    pub(super) fn in_generator(&self, generator: &Field, files: &[NamedFile]) -> Option<Field> {
        let [data, key, ..] = &self.path[..] else { return None };
        if data != "data" || !self.may_match(&"ConfigMap".into(), &generator.value()["name"]) {
            return None;
        }
        let assigned = |text: &str, at: &Field| {
            let value = text.strip_prefix(key.as_str())?.strip_prefix('=')?;
            [value, value.trim_matches(['"', '\''])]
                .into_iter()
                .find_map(|value| self.within(&at.standing_for(value), 2))
        };
        let in_file = |NamedFile { key: list, entry, file }: &NamedFile| {
            if *list != "files" {
                let on_line = |(text, _, span): (String, _, _)| {
                    assigned(&text, &Field::new(Value::Null, Arc::new(file.spot(Some(span)))))
                };
                return file.lines().into_iter().find_map(on_line);
            }
            let text = entry.text();
            let name =
                text.split_once('=').map_or_else(|| text.rsplit('/').next().unwrap_or_default(), |(name, _)| name);
            (name == key).then(|| self.within(&file.content().ok()?, 2))?
        };
        let literal = generator.get("literals").items().find_map(|literal| assigned(&literal.text(), &literal));
        literal.or_else(|| files.iter().find_map(in_file))
    }

    /// The target of a replacement that covers the value, and the number of steps in its field path.
    pub(super) fn target_in(&self, replacement: &Field) -> Option<(Field, usize)> {
        replacement.get("targets").items().rev().find_map(|target| {
            let select = &target.value()["select"];
            let paths = target.get("fieldPaths").items().map(|path| dotted_steps(&path.text()));
            let mut paths = paths.filter(|path| starts_like(&self.path, path));
            // No later patch is likely to have moved an item that a replacement names by its number.
            let path = paths.find(|path| path.iter().zip(&self.path).all(|(a, b)| a == b || a == "*"))?;
            self.may_match(&select["kind"], &select["name"]).then(|| (target.clone(), path.len()))
        })
    }
}
