//! Text that fleetgate can read, and that kubectl refuses or reads otherwise than its author meant.

use super::{Chunk, Style, Syntax, SyntaxError, SyntaxKind};

impl Chunk<'_> {
    /// The first unquoted value inside `[ ]` or `{ }` that YAML 1.2 allows, and the parser of kubectl and Helm does not.
    pub(crate) fn refusal(&self) -> Option<SyntaxError> {
        let may_have_one = !self.is_json && ["?", " :", "[:", ",:", "{:"].iter().any(|text| self.text.contains(text));
        let syntax = may_have_one.then(|| self.syntax().ok().flatten())??;
        let (offset, character) = refused_in(&syntax, false)?;
        let message = format!("kubectl and Helm refuse this `{character}` inside [ ] or {{ }}");
        Some(SyntaxError::refused(offset, message, "put the value in quotes"))
    }

    /// Where two objects run together, so that kubectl sends one, with the later value of each key.
    pub(crate) fn lost_separator(&self) -> Option<SyntaxError> {
        let first = self.text.starts_with("kind:").then_some(0);
        let later = memchr::memmem::find_iter(self.text.as_bytes(), "\nkind:").map(|newline| newline + 1);
        let second_kind = first.into_iter().chain(later).nth(1)?;
        let before = &self.text[..second_kind];
        let (at, cause) = match before.rfind("---\n").or(before.rfind("---\r\n")) {
            Some(glued) => (glued, "this `---` does not start its line"),
            None => (second_kind, "`kind` is written twice"),
        };
        let message = format!("{cause}, so kubectl reads two objects as one, and the first is lost");
        Some(SyntaxError::refused(self.offset + at, message, "put `---` on a line of its own between them"))
    }
}

fn refused_in(syntax: &Syntax, is_in_flow: bool) -> Option<(usize, char)> {
    match &syntax.kind {
        SyntaxKind::Scalar { text, style: Style::Plain, .. } if is_in_flow => {
            let character = if text.starts_with(':') { ':' } else { text.chars().find(|c| *c == '?')? };
            Some((syntax.span.start, character))
        }
        SyntaxKind::List { items, is_flow } => items.iter().find_map(|item| refused_in(item, *is_flow)),
        SyntaxKind::Map { entries, is_flow } => entries.iter().find_map(|(key, value)| {
            let is_explicit = super::lower::after_key_mark(key).is_some();
            refused_in(key, *is_flow && !is_explicit).or_else(|| refused_in(value, *is_flow))
        }),
        SyntaxKind::Anchor(target) => refused_in(target, is_in_flow),
        SyntaxKind::Scalar { .. } | SyntaxKind::Alias(_) => None,
    }
}
