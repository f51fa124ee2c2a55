//! Text that fleetgate can read, and that kubectl refuses or reads otherwise than its author meant.

use std::ops::Range;

use super::{Chunk, Style, Syntax, SyntaxError, SyntaxKind};

impl Chunk<'_> {
    /// The first scalar that YAML 1.2 allows, and that the parser of kubectl and Helm does not.
    pub(crate) fn refusal(&self) -> Option<SyntaxError> {
        let may_have_one =
            !self.is_json && ["?", " :", "[:", ",:", "{:", "\\/"].iter().any(|text| self.text.contains(text));
        let syntax = may_have_one.then(|| self.syntax().ok().flatten())??;
        self.misreading(&syntax).or_else(|| first_in(&syntax, Spot::Block, &|scalar, spot| self.refused(scalar, spot)))
    }

    fn refused(&self, scalar: &Syntax, spot: Spot) -> Option<SyntaxError> {
        let SyntaxKind::Scalar { text, style, .. } = &scalar.kind else { return None };
        let (message, remedy) = match style {
            Style::DoubleQuoted
                if self.written(scalar.span.start..scalar.span.end).replace("\\\\", "").contains("\\/") =>
            {
                ("kubectl and Helm refuse the escape `\\/`", "write the slash alone")
            }
            Style::Plain if spot != Spot::Block && text.starts_with(':') => {
                ("kubectl and Helm refuse a value that starts with `:` inside [ ] or { }", "put the value in quotes")
            }
            Style::Plain
                if spot != Spot::Block && text.rfind('?').is_some_and(|at| at > 0 || spot != Spot::FlowKey) =>
            {
                ("kubectl and Helm refuse this `?` inside [ ] or { }", "put the value in quotes")
            }
            _ => return None,
        };
        Some(SyntaxError::refused(scalar.span.start, message, remedy))
    }

    /// The first key, such as that of `{a:}`, whose colon kubectl takes for a part of its text.
    pub(super) fn misreading(&self, syntax: &Syntax) -> Option<SyntaxError> {
        first_in(syntax, Spot::Block, &|key, spot| {
            let is_plain_key =
                spot == Spot::FlowKey && matches!(key.kind, SyntaxKind::Scalar { style: Style::Plain, .. });
            let after = is_plain_key.then(|| self.written(key.span.end..self.offset + self.text.len()))?;
            let message = "kubectl reads this `:` as a part of the word before it";
            (!after.strip_prefix(':')?.starts_with(char::is_whitespace))
                .then(|| SyntaxError::refused(key.span.end, message, "put a space after it"))
        })
    }

    /// The text at a range of the file.
    fn written(&self, range: Range<usize>) -> &str {
        self.text
            .get(range.start.saturating_sub(self.offset)..range.end.saturating_sub(self.offset))
            .unwrap_or_default()
    }

    /// Where two objects run together, so that kubectl sends one, with the later value of each key.
    pub(crate) fn lost_separator(&self) -> Option<SyntaxError> {
        let starts =
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|newline| newline + 1));
        let is_kind =
            |start: &usize| ["kind:", "\"kind\":", "'kind':"].iter().any(|key| self.text[*start..].starts_with(key));
        let second_kind = starts.filter(is_kind).nth(1).filter(|_| !self.is_json)?;
        let before = &self.text[..second_kind];
        let (at, message) = match before.rfind("---\n").or(before.rfind("---\r\n")) {
            Some(glued) => (
                glued,
                "this `---` does not start its line, so kubectl reads two objects as one, and the first is lost",
            ),
            None => (
                second_kind,
                "`kind` is written twice, so if these are two objects, kubectl reads them as one, and the first is lost",
            ),
        };
        Some(SyntaxError::refused(self.offset + at, message, "put `---` on a line of its own between them"))
    }
}

/// Where a scalar stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Spot {
    Block,
    FlowKey,
    FlowValue,
}

/// The first error that `judge` finds in a scalar.
fn first_in(syntax: &Syntax, spot: Spot, judge: &impl Fn(&Syntax, Spot) -> Option<SyntaxError>) -> Option<SyntaxError> {
    let inside = |is_flow: bool, spot| if is_flow { spot } else { Spot::Block };
    match &syntax.kind {
        SyntaxKind::Scalar { .. } => judge(syntax, spot),
        SyntaxKind::List { items, is_flow } => {
            items.iter().find_map(|item| first_in(item, inside(*is_flow, Spot::FlowValue), judge))
        }
        SyntaxKind::Map { entries, is_flow } => entries.iter().find_map(|(key, value)| {
            first_in(key, inside(*is_flow, Spot::FlowKey), judge)
                .or_else(|| first_in(value, inside(*is_flow, Spot::FlowValue), judge))
        }),
        SyntaxKind::Anchor(target) => first_in(target, spot, judge),
        SyntaxKind::Alias(_) => None,
    }
}
