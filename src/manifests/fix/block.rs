//! Edits in block style.

use std::ops::Range;

use serde_json::Value;

use super::reconcile::{Editor, Owner, Strategy};
use crate::yaml::emit::Layout;
use crate::yaml::{Syntax, SyntaxKind};

impl Editor<'_> {
    fn column(&self, at: usize) -> usize {
        at - self.start_of_line(at)
    }

    /// The column of the dash before a list's item, which may be on an earlier line.
    fn dash_column(&self, item: &Syntax) -> Option<usize> {
        self.text[..item.span.start].rsplit('\n').find_map(|line| {
            let leads = line.len() - line.trim_start_matches([' ', '-']).len();
            line[..leads].rfind('-')
        })
    }

    /// The indentation that the document already uses.
    pub(super) fn layout_of(&self, root: &Syntax) -> Layout {
        let (mut map_indent, mut list_indent) = (None, None);
        let mut pending = std::collections::VecDeque::from([root]);
        while let Some(syntax) = pending.pop_front().filter(|_| map_indent.is_none() || list_indent.is_none()) {
            let SyntaxKind::Map { entries, is_flow: false } = &syntax.kind else { continue };
            for (key, value) in entries {
                let from_key = |column: Option<usize>| column?.checked_sub(self.column(key.span.start));
                match &value.kind {
                    SyntaxKind::Map { entries, is_flow: false } => {
                        map_indent =
                            map_indent.or(from_key(entries.first().map(|(first, _)| self.column(first.span.start))));
                    }
                    SyntaxKind::List { items, is_flow: false } => {
                        list_indent =
                            list_indent.or_else(|| from_key(items.first().and_then(|first| self.dash_column(first))));
                    }
                    _ => {}
                }
                pending.push_back(value);
            }
        }
        let map_indent = map_indent.filter(|indent| *indent > 0).unwrap_or(2);
        Layout { map_indent, list_indent: list_indent.unwrap_or(map_indent), is_compact: false }
    }

    /// After the rest of the line, so that its comment stays on it.
    fn add_lines_after(&mut self, at: usize, column: usize, lines: impl IntoIterator<Item = String>) {
        let text: String = lines.into_iter().map(|line| format!("{}{:column$}{line}", self.line_end, "")).collect();
        let end = self.end_of_line(at);
        self.replace(end..end, text);
    }

    /// Puts a map or a list where a key had null.
    pub(super) fn nest_below(&mut self, key: &Syntax, null: Range<usize>, value: &Value) {
        let start = self.text[..null.start].trim_end_matches(' ').len();
        self.replace(start..null.end, "");
        self.add_lines_after(null.end, self.column(key.span.start), self.layout.nested(value));
    }

    pub(super) fn append_to_block_list(&mut self, items: &[Syntax], added: &[Value]) -> Option<()> {
        let lines: Vec<_> = added.iter().flat_map(|item| self.layout.item(item)).collect();
        self.add_lines_after(self.end_of(items.last()?)?, self.dash_column(items.first()?)?, lines);
        Some(())
    }

    pub(super) fn edit_block_map(
        &mut self,
        entries: &[(Syntax, Syntax)],
        is_removed: &[bool],
        added: Vec<(&str, &Value)>,
        owner: Owner,
    ) -> Option<()> {
        for (at, entry) in entries.iter().enumerate().filter(|(at, _)| is_removed[*at]) {
            let (start, end) = (entry.0.span.start, self.end_of_entry(entry)?);
            match entries.get(at + 1).map(|(next, _)| next.span.start) {
                // The first key of a list's item shares its line with the dash.
                Some(next) if self.indent_before(start).is_none() && self.text[end..next].trim().is_empty() => {
                    self.replace(start..next, "")
                }
                _ => match self.header_comment(&entry.0, &entry.1) {
                    Some(comment) => self.replace(start..end, comment.trim_start()),
                    None => self.remove_lines(start..end),
                },
            }
        }
        let last = entries.last()?;
        if added.is_empty() {
            if !is_removed.contains(&false) {
                let at = self.after_colon(owner?.0)?;
                self.replace(at..at, " {}");
            }
            return Some(());
        }
        let (start, column) = (last.0.span.start, self.column(entries.first()?.0.span.start));
        let lines: Vec<_> = added.into_iter().flat_map(|(key, value)| self.layout.entry(key, value)).collect();
        if self.strategy == Strategy::BeforeLast {
            self.replace(
                start..start,
                lines.iter().map(|line| format!("{line}{}{:column$}", self.line_end, "")).collect::<String>(),
            );
        } else {
            self.add_lines_after(self.end_of_entry(last)?, column, lines);
        }
        Some(())
    }
}
