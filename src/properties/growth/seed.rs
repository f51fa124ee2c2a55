//! Growing an object from a seed. `tests/data/growth/README.md` describes the marks.

use std::collections::HashMap;

use serde_json::Value;

/// Which version of an update to write.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Version {
    Stored,
    New,
}

/// Writes an object as JSON. It is far faster than building a tree, which matters at full size.
pub(super) struct Grower<'g> {
    /// The size of each dimension that is not 1. A dimension is named by its place in the seed.
    counts: &'g [(&'g str, usize)],
    version: Version,
    /// How many copies of each part have been written.
    copies: HashMap<String, usize>,
    /// Every dimension that was met, in order.
    pub(super) dimensions: Vec<String>,
    pub(super) json: String,
}

impl<'g> Grower<'g> {
    pub(super) fn grow(seed: &Value, counts: &'g [(&'g str, usize)], version: Version) -> Self {
        let mut grower = Self { counts, version, copies: HashMap::new(), dimensions: Vec::new(), json: String::new() };
        grower.value(seed, "");
        grower
    }

    fn count(&mut self, dimension: String) -> usize {
        let count = self.counts.iter().find(|(name, _)| *name == dimension).map_or(1, |(_, count)| *count);
        if self.counts.is_empty() && !self.dimensions.contains(&dimension) {
            self.dimensions.push(dimension);
        }
        count
    }

    fn value(&mut self, seed: &Value, place: &str) {
        match seed {
            Value::String(text) => self.string(text, place),
            Value::Array(items) => {
                self.json.push('[');
                let count = if has_number(seed) { self.count(format!("{place}[]")) } else { 1 };
                for (at, item) in items.iter().enumerate() {
                    let place = format!("{place}[{at}]");
                    for _ in 0..count {
                        self.value(item, &place);
                        self.json.push(',');
                    }
                }
                self.close(']');
            }
            Value::Object(entries) => {
                self.json.push('{');
                let has_new_keys = self.version == Version::New;
                for (key, value) in entries.iter().filter(|(key, _)| has_new_keys || !key.starts_with('+')) {
                    let place = format!("{place}.{key}");
                    for _ in 0..if key.contains('#') { self.count(format!("{place} entries")) } else { 1 } {
                        self.string(key.trim_start_matches('+'), &format!("{place} key"));
                        self.json.push(':');
                        self.value(value, &place);
                        self.json.push(',');
                    }
                }
                self.close('}');
            }
            other => self.json.push_str(&other.to_string()),
        }
    }

    fn close(&mut self, bracket: char) {
        self.json.truncate(self.json.trim_end_matches(',').len());
        self.json.push(bracket);
    }

    fn string(&mut self, seed: &str, place: &str) {
        if seed == "#port" {
            return self.part(seed, place);
        }
        self.json.push('"');
        for (at, part) in seed.split(['<', '>']).enumerate() {
            let part = match part.split_once('^') {
                Some((stored, _)) if self.version == Version::Stored => stored,
                Some((_, new)) => new,
                None => part,
            };
            let (part, place) = (part.replace('"', "\\\""), format!("{place}<{at}>"));
            for _ in 0..if at % 2 == 1 { self.count(place.clone()) } else { 1 } {
                self.part(&part, &place);
            }
        }
        self.json.push('"');
    }

    fn part(&mut self, seed: &str, place: &str) {
        let mut text = seed.to_owned();
        if seed.contains('#') {
            let copies = self.copies.entry(place.to_owned()).or_default();
            let number = std::mem::replace(copies, *copies + 1);
            // No two are neighbours, so that no two join into one range.
            let (address, port) =
                (std::net::Ipv4Addr::from_bits((11 << 24) + 2 * number as u32), 1025 + 2 * number % 64_000);
            text = text.replace("#ip", &address.to_string()).replace("#port", &port.to_string());
            text = text.replace('#', &number.to_string());
        }
        if seed.contains('~') {
            text = text.replace('~', &"x".repeat(self.count(format!("{place} length"))));
        }
        self.json.push_str(&text);
    }
}

fn has_number(seed: &Value) -> bool {
    match seed {
        Value::String(text) => text.contains('#'),
        Value::Array(items) => items.iter().any(has_number),
        Value::Object(entries) => entries.iter().any(|(key, value)| key.contains('#') || has_number(value)),
        _ => false,
    }
}
