//! Putting other people's text into messages.

use std::borrow::Cow;
use std::fmt::Display;

use sha2::{Digest, Sha256};

use crate::budget;

const LONGEST_QUOTE: usize = 256;
const LONGEST_LISTING: usize = 8;

/// Control characters and those that reorder or break a line.
pub(crate) fn is_disruptive(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// The text on one line, with nothing that a terminal would act on.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    // The first test is much faster, and settles nearly all text.
    let is_plain = text.bytes().fold(true, |is_plain, byte| is_plain & (b' '..=b'~').contains(&byte));
    if is_plain || !text.contains(is_disruptive) {
        return text.into();
    }
    let escape = |c: char| if is_disruptive(c) { c.escape_default().to_string() } else { c.to_string() };
    text.chars().map(escape).collect::<String>().into()
}

/// The text with one space for each run of spaces and line breaks.
pub(crate) fn on_one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

/// At most `limit` bytes, ending in `...` if cut.
pub(crate) fn cut(text: &str, limit: usize) -> Cow<'_, str> {
    if text.len() <= limit {
        return text.into();
    }
    format!("{}...", &text[..text.floor_char_boundary(limit.saturating_sub(3))]).into()
}

pub(crate) fn quoted(text: &str) -> String {
    ["\"", &printable(&cut(text, LONGEST_QUOTE)), "\""].concat()
}

/// `a, b, c`, cut after a few; `nothing` for none.
pub(crate) fn listing<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let (mut items, mut text) = (items.into_iter(), String::new());
    let Some(first) = items.next() else { return "nothing".to_owned() };
    for (place, item) in std::iter::once(first).chain(items.by_ref()).take(LONGEST_LISTING).enumerate() {
        text.push_str(if place == 0 { "" } else { ", " });
        text.push_str(&printable(&cut(&item.to_string(), LONGEST_QUOTE)));
    }
    if items.next().is_some() {
        text.push_str(" and more");
    }
    text
}

/// The SHA-256 of a text, in hexadecimal.
pub(crate) fn digest(text: &str) -> String {
    budget::spend(30 + text.len() / 8);
    hex(&Sha256::digest(text))
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
        .collect()
}

/// `1 file`, `2 files`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// What to write instead of a name that is not known.
pub(crate) fn suggestion<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    let known: Vec<_> = known.into_iter().collect();
    let written = cut(written, LONGEST_QUOTE).to_lowercase();
    let scored =
        known.iter().map(|name| (strsim::normalized_damerau_levenshtein(&written, &name.to_lowercase()), name));
    match scored.filter(|(score, _)| *score >= 0.6).max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((_, name)) => format!("did you mean {}?", quoted(name)),
        None if known.is_empty() => "none is defined".to_owned(),
        None if known.len() <= 2 * LONGEST_LISTING => format!("use one of: {}", printable(&known.join(", "))),
        None => format!("use one of: {}", listing(known)),
    }
}
