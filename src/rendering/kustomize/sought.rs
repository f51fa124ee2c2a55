//! A value whose writer is sought, and how to know it in something that is written.

use serde_json::Value;

use super::writers::NamedFile;
use crate::rendering::field::{self, Field};

/// A value of a built object, and where it was at some moment of the build.
#[derive(Clone)]
pub(super) struct Sought<'a> {
    pub(super) kind: &'a str,
    pub(super) name: &'a str,
    pub(super) path: Vec<String>,
    /// For each step of the path, the length of the list that it leads into, if that is known.
    pub(super) lengths: Vec<Option<usize>>,
    /// False once a merge by key has reordered a list on the path.
    pub(super) is_in_place: bool,
    /// The value as it was built.
    pub(super) value: &'a Value,
    /// Whether something written is the value, or the part of it that counts.
    pub(super) is_value: &'a dyn Fn(&Value) -> bool,
}

/// What a writer did to the sought value, if it reached the object.
pub(super) enum Effect<'a> {
    Wrote(Field),
    /// It was somewhere else before, or a list around it had another length.
    Moved(Sought<'a>),
    /// It wrote the value, or may have, in a way that leaves no line to give.
    Hid,
}

pub(super) fn is_index(step: &str) -> bool {
    step == "-" || step == "*" || step.parse::<usize>().is_ok()
}

/// Whether a path starts with another, whatever the places in lists are.
pub(super) fn starts_like(path: &[String], start: &[String]) -> bool {
    start.len() <= path.len() && path.iter().zip(start).all(|(a, b)| a == b || (is_index(a) && is_index(b)))
}

/// The paths at which a value has the shape of `path`, and passes the test.
fn paths_like(value: &Value, path: &[String], test: &dyn Fn(&Value) -> bool) -> Vec<Vec<String>> {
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

pub(super) fn only<T>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut items = items.into_iter();
    items.next().filter(|_| items.next().is_none())
}

impl Sought<'_> {
    pub(super) fn is_container(&self) -> bool {
        self.value.is_object() || self.value.is_array()
    }

    /// Each place in something that is written at the first `depth` steps, where it has the value in any item of a list.
    pub(super) fn likenesses(&self, written: &Field, depth: usize) -> Vec<Field> {
        let found = paths_like(written.value(), self.path.get(depth..).unwrap_or_default(), self.is_value);
        found.iter().map(|path| written.follow(&field::pointer_of(path))).collect()
    }

    /// The value in something that is written at the first `depth` steps. A map or a list may have been changed since.
    pub(super) fn within(&self, written: &Field, depth: usize) -> Option<Field> {
        let rest = self.path.get(depth..)?;
        if !self.is_in_place && rest.iter().any(|step| is_index(step)) {
            return only(self.likenesses(written, depth));
        }
        let found = field::value_at(written.value(), rest)?;
        let was_changed = self.is_container() && (found.is_object() || found.is_array());
        (was_changed || (self.is_value)(&found)).then(|| written.follow(&field::pointer_of(rest)))
    }

    /// False only if a selector plainly means other objects. Its texts are regular expressions, and names get prefixes.
    pub(super) fn may_match(&self, kind: &Value, name: &Value) -> bool {
        let literal = |value: &'_ Value| {
            let is_literal = |text: &&str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
            value.as_str().filter(|text| !text.is_empty()).filter(is_literal).map(str::to_owned)
        };
        literal(kind).is_none_or(|kind| kind == self.kind) && literal(name).is_none_or(|name| self.name.contains(&name))
    }

    pub(super) fn in_metadata(&self, key: &str, value: &Field) -> Option<Field> {
        let is_there = self.path.len() >= 2 && self.path[0] == "metadata" && self.path[1] == key;
        is_there.then(|| only(self.likenesses(value, 2)))?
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
                let on_line = |(text, _, span): (String, _, _)| assigned(&text, &file.field_at(Some(span)));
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
}
