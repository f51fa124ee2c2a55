//! Name patterns, where `*` is any run of characters.

use std::fmt;

use crate::budget;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Glob {
    /// The text between the stars.
    parts: Vec<String>,
}

impl Glob {
    /// Stands for a `*` that came from an object, and so is no wildcard.
    pub(crate) const LITERAL_STAR: &str = "\0";

    pub(crate) fn new(pattern: &str) -> Self {
        Self { parts: pattern.split('*').map(|part| part.replace(Self::LITERAL_STAR, "*")).collect() }
    }

    /// The one name that it matches, if it has no star.
    pub(crate) fn literal(&self) -> Option<&str> {
        if let [only] = &self.parts[..] { Some(only) } else { None }
    }

    /// The text that every match starts with, and the text that it ends with.
    pub(crate) fn ends(&self) -> (&str, &str) {
        (self.parts.first().map_or("", String::as_str), self.parts.last().map_or("", String::as_str))
    }

    pub(crate) fn matches_everything(&self) -> bool {
        self.parts.len() > 1 && self.parts.iter().all(String::is_empty)
    }

    pub(crate) fn matches(&self, name: &str) -> bool {
        budget::spend(if self.parts.len() > 2 { 4 + name.len() / 8 } else { 1 });
        has_parts(name, &self.parts)
    }
}

/// Whether a text is these parts in order, with any text between each two.
pub(super) fn has_parts(text: &str, parts: &[String]) -> bool {
    let [first, middle @ .., last] = parts else { return parts.first().is_some_and(|only| only == text) };
    let between = text.strip_prefix(first).and_then(|rest| rest.strip_suffix(last));
    between.and_then(|between| middle.iter().try_fold(between, |rest, part| Some(rest.split_once(part)?.1))).is_some()
}

impl fmt::Display for Glob {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.parts.join("*"))
    }
}
