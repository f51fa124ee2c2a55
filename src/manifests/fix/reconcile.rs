//! Walking a document's text beside its old and new values, and editing where they differ.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::{Map, Value};

use super::Splice;
use crate::yaml::emit::{self, Layout};
use crate::yaml::{Chunk, Dialect, Style, Syntax, SyntaxKind, key_text};

/// A way to write a change into YAML. The ways are tried in turn, until the result reads back as the repaired object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Strategy {
    /// New keys go last, and an alias is left to get its change from its anchor.
    Plain,
    /// An aliased map becomes a merge of itself with the new keys.
    MergeAliases,
    /// New keys go before the last one, whose value may take in the blank lines after it.
    BeforeLast,
}

impl Strategy {
    pub(super) const ALL: [Self; 3] = [Self::Plain, Self::MergeAliases, Self::BeforeLast];
}

pub(super) type MapEntry<'s> = &'s (Syntax<'s>, Syntax<'s>);

/// The key of a value, and whether its map is in flow style.
pub(super) type Owner<'s> = Option<(&'s Syntax<'s>, bool)>;

pub(super) struct Editor<'t> {
    /// The whole file, which spans count from.
    pub(super) text: &'t str,
    pub(super) line_end: &'static str,
    pub(super) is_json: bool,
    pub(super) layout: Layout,
    pub(super) strategy: Strategy,
    pub(super) splices: Vec<Splice>,
    pub(super) met_anchor: bool,
}

impl<'t> Editor<'t> {
    pub(super) fn new(text: &'t str, chunk: Chunk, root: &Syntax, strategy: Strategy) -> Self {
        let first_line =
            if chunk.text.contains('\n') { chunk.text } else { text }.split('\n').next().unwrap_or_default();
        let line_end = if first_line.ends_with('\r') { "\r\n" } else { "\n" };
        let layout = Layout { map_indent: 2, list_indent: 2, is_compact: false };
        // A JSON document between `---` lines stays JSON.
        let is_json = chunk.is_json || serde_json::from_str::<serde::de::IgnoredAny>(chunk.text).is_ok();
        let editor = Self { text, line_end, is_json, layout, strategy, splices: Vec::new(), met_anchor: false };
        Self { layout: editor.layout_of(root), ..editor }
    }

    pub(super) fn replace(&mut self, range: Range<usize>, text: impl Into<String>) {
        self.splices.push(Splice { range, text: text.into() });
    }

    pub(super) fn quote(&self) -> fn(&str) -> String {
        if self.is_json { emit::double_quoted } else { emit::string }
    }

    /// `None` if it sees no way.
    pub(super) fn reconcile<'s>(
        &mut self,
        syntax: &'s Syntax<'s>,
        owner: Owner<'s>,
        old: &Value,
        new: &Value,
    ) -> Option<()> {
        if old == new {
            return Some(());
        }
        self.met_anchor |= matches!(syntax.kind, SyntaxKind::Anchor(_) | SyntaxKind::Alias(_));
        match (&syntax.kind, old, new) {
            (SyntaxKind::Anchor(target), ..) => self.reconcile(target, owner, old, new),
            (SyntaxKind::Alias(_), ..) if self.strategy == Strategy::Plain => Some(()),
            (SyntaxKind::Alias(_), Value::Object(old), Value::Object(new)) => {
                let range = syntax.span.start..syntax.span.end;
                let changed: Value =
                    new.clone().into_iter().filter(|(key, value)| old.get(key) != Some(value)).collect();
                let rest = emit::flow(&changed, emit::string);
                self.replace(range.clone(), format!("{{<<: {} , {}", self.text.get(range)?, rest.strip_prefix('{')?));
                Some(())
            }
            (SyntaxKind::Map { entries, is_flow }, Value::Object(old), Value::Object(new)) => {
                self.map(syntax, entries, *is_flow, owner, old, new)
            }
            (SyntaxKind::List { items, is_flow }, Value::Array(old), Value::Array(new)) => {
                items
                    .iter()
                    .zip(old)
                    .zip(new)
                    .try_for_each(|((item, old), new)| self.reconcile(item, None, old, new))?;
                match (new.get(old.len()..)?, is_flow) {
                    ([], _) => Some(()),
                    (added, true) => self.append_to_flow(
                        syntax,
                        items.last().map(|last| (last, last)),
                        added.iter().map(|item| (None, item)).collect(),
                    ),
                    (added, false) => self.append_to_block_list(items, added),
                }
            }
            (SyntaxKind::Scalar { .. } | SyntaxKind::Alias(_), ..) if !old.is_array() => {
                self.scalar(syntax, owner, new)
            }
            _ => None,
        }
    }

    fn map<'s>(
        &mut self,
        map: &'s Syntax<'s>,
        entries: &'s [(Syntax<'s>, Syntax<'s>)],
        is_flow: bool,
        owner: Owner<'s>,
        old: &Map<String, Value>,
        new: &Map<String, Value>,
    ) -> Option<()> {
        let keys = entries.iter().map(|(key, _)| key_text(key, Dialect::Kubectl).ok()).collect::<Option<Vec<_>>>()?;
        // Of two equal keys, the last counts.
        let written: HashMap<&str, MapEntry> = keys.iter().map(|key| &**key).zip(entries).collect();
        self.met_anchor |= written.contains_key("<<");
        let mut added = Vec::new();
        for (key, value) in new {
            match written.get(&**key).zip(old.get(key)) {
                Some(((name, syntax), before)) => self.reconcile(syntax, Some((name, is_flow)), before, value)?,
                None if old.get(key) == Some(value) || (old.contains_key(key) && self.strategy == Strategy::Plain) => {}
                None => added.push((key.as_str(), value)),
            }
        }
        let is_removed: Vec<_> = keys.iter().map(|key| old.contains_key(&**key) && !new.contains_key(&**key)).collect();
        if is_flow {
            self.edit_flow_map(map, entries, &is_removed, added)
        } else {
            self.edit_block_map(entries, &is_removed, added, owner)
        }
    }

    fn scalar(&mut self, syntax: &Syntax, owner: Owner, new: &Value) -> Option<()> {
        let style = if let SyntaxKind::Scalar { style, .. } = syntax.kind { style } else { Style::Plain };
        let mut written = match (new.as_str(), style) {
            (Some(text), Style::DoubleQuoted) => emit::double_quoted(text),
            (Some(text), Style::SingleQuoted) if !text.contains(crate::values::text::is_disruptive) => {
                format!("'{}'", text.replace('\'', "''"))
            }
            _ => emit::flow(new, self.quote()),
        };
        let is_empty = self.is_empty(syntax);
        let range = match owner {
            Some((key, _)) if is_empty => self.after_colon(key).map(|at| at..at)?,
            Some((key, _)) if style == Style::Block => {
                let after = self.after_colon(key)?;
                written.extend(self.header_comment(key, syntax));
                after + self.text[after..].find(['|', '>'])?..self.end_of(syntax)?
            }
            _ => syntax.span.start..syntax.span.end,
        };
        match owner {
            Some((key, false)) if !self.layout.is_inline(new) => self.nest_below(key, range, new),
            _ => self.replace(range, if is_empty { format!(" {written}") } else { written }),
        }
        Some(())
    }

    /// The comment after a block scalar's `|` or `>`, with the blanks before it.
    pub(super) fn header_comment(&self, key: &Syntax, value: &Syntax) -> Option<&'t str> {
        let start =
            self.after_colon(key).filter(|_| matches!(value.kind, SyntaxKind::Scalar { style: Style::Block, .. }))?;
        let header = &self.text[start..self.end_of_line(start)];
        header.find('#').map(|hash| &header[header[..hash].trim_end().len()..])
    }

    /// A value that is left out, as in `annotations:`. Its span says nothing.
    pub(super) fn is_empty(&self, syntax: &Syntax) -> bool {
        let written = self.text.get(syntax.span.start..syntax.span.end).unwrap_or_default();
        matches!(&syntax.kind, SyntaxKind::Scalar { text, style: Style::Plain, .. } if text.is_empty() || text != written && text == "~")
    }

    pub(super) fn after_colon(&self, key: &Syntax) -> Option<usize> {
        let rest = self.text.get(key.span.end..)?;
        rest.trim_start().strip_prefix(':').map(|after| self.text.len() - after.len())
    }

    /// Just past a value's last character.
    pub(super) fn end_of(&self, syntax: &Syntax) -> Option<usize> {
        match &syntax.kind {
            SyntaxKind::Anchor(target) => self.end_of(target),
            SyntaxKind::Map { entries, is_flow: false } => self.end_of_entry(entries.last()?),
            SyntaxKind::List { items, is_flow: false } => self.end_of(items.last()?),
            _ => Some(self.text.get(..syntax.span.end)?.trim_end_matches([' ', '\t', '\r', '\n']).len()),
        }
    }

    pub(super) fn end_of_entry(&self, (key, value): &(Syntax, Syntax)) -> Option<usize> {
        if self.is_empty(value.target()) && !matches!(value.kind, SyntaxKind::Alias(_)) {
            self.after_colon(key)
        } else {
            self.end_of(value)
        }
    }

    pub(super) fn start_of_line(&self, at: usize) -> usize {
        self.text[..at].rfind('\n').map_or(0, |newline| newline + 1)
    }

    /// Before the line's CR or LF.
    pub(super) fn end_of_line(&self, at: usize) -> usize {
        self.text[at..].find(['\r', '\n']).map_or(self.text.len(), |length| at + length)
    }

    /// The blanks before a place, if nothing else is on its line before it.
    pub(super) fn indent_before(&self, at: usize) -> Option<&'t str> {
        let text = self.text;
        let start = text[..at].trim_end_matches([' ', '\t']).len();
        text[..start].ends_with('\n').then(|| &text[start..at])
    }

    /// Removes text that has its lines to itself, with the line break before it. A comment after it stays.
    pub(super) fn remove_lines(&mut self, range: Range<usize>) {
        let rest = &self.text[range.end..self.end_of_line(range.end)];
        let end = range.end + rest.len() - rest.trim_start().len();
        let before = self.text[..self.start_of_line(range.start)]
            .strip_suffix('\n')
            .map(|line| line.strip_suffix('\r').unwrap_or(line));
        match before.filter(|_| rest.trim().is_empty() && self.indent_before(range.start).is_some()) {
            Some(before) => self.replace(before.len()..end, ""),
            None => self.replace(range.start..end, ""),
        }
    }
}
