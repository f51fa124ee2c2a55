//! Edits in flow style and in JSON.

use serde_json::Value;

use super::reconcile::Editor;
use crate::yaml::{Syntax, emit};

/// A new entry of a map, or with no key, a new item of a list.
type Addition<'v> = (Option<&'v str>, &'v Value);

impl Editor<'_> {
    /// The comma after a value, past any blanks and comments.
    fn comma_after(&self, end: usize) -> Option<usize> {
        let mut rest = self.text[end..].trim_start();
        while rest.starts_with('#') {
            rest = rest.split_once('\n')?.1.trim_start();
        }
        rest.starts_with(',').then(|| self.text.len() - rest.len())
    }

    /// `indent`: the addition starts a line, so JSON may spread over several.
    fn written(&self, (key, value): Addition, indent: Option<&str>) -> String {
        let key = key.map(|key| format!("{}: ", self.quote()(key))).unwrap_or_default();
        match indent.filter(|_| self.is_json) {
            Some(indent) => {
                format!("{key}{}", format!("{value:#}").replace('\n', &format!("{}{indent}", self.line_end)))
            }
            None => format!("{key}{}", emit::flow(value, self.quote())),
        }
    }

    fn on_one_line(&self, added: Vec<Addition>) -> String {
        added.into_iter().map(|addition| self.written(addition, None)).collect::<Vec<_>>().join(", ")
    }

    /// `last` is the first and the last node of the final entry or item.
    pub(super) fn append_to_flow(
        &mut self,
        whole: &Syntax,
        last: Option<(&Syntax, &Syntax)>,
        added: Vec<Addition>,
    ) -> Option<()> {
        let Some((first_node, last_node)) = last else {
            let inside = whole.span.start + 1;
            self.replace(inside..inside, self.on_one_line(added));
            return Some(());
        };
        let end = if self.is_empty(last_node) { self.after_colon(first_node)? } else { self.end_of(last_node)? };
        let gap = if self.is_empty(last_node) { " " } else { "" };
        let Some(indent) = self.indent_before(first_node.span.start) else {
            self.replace(end..end, format!("{gap}, {}", self.on_one_line(added)));
            return Some(());
        };
        let lines = added
            .into_iter()
            .map(|addition| format!("{}{indent}{}", self.line_end, self.written(addition, Some(indent))));
        let lines = lines.collect::<Vec<_>>().join(",");
        let line_end = self.end_of_line(end);
        let rest = self.text[end..line_end].trim_start();
        // A comment stays on its own entry's line.
        match (rest.strip_prefix(',').unwrap_or(rest).trim_start().starts_with('#'), rest.starts_with(',')) {
            (false, _) => self.replace(end..end, format!("{gap},{lines}")),
            (true, true) => self.replace(line_end..line_end, format!("{lines},")),
            (true, false) => {
                self.replace(end..end, format!("{gap},"));
                self.replace(line_end..line_end, lines);
            }
        }
        Some(())
    }

    pub(super) fn edit_flow_map(
        &mut self,
        map: &Syntax,
        entries: &[(Syntax, Syntax)],
        is_removed: &[bool],
        added: Vec<(&str, &Value)>,
    ) -> Option<()> {
        let last_kept = is_removed.iter().rposition(|removed| !removed);
        let mut added: Vec<_> = added.into_iter().map(|(key, value)| (Some(key), value)).collect();
        for (at, entry) in entries.iter().enumerate().filter(|(at, _)| is_removed[*at]) {
            let (start, end) = (entry.0.span.start, self.end_of_entry(entry)?);
            let is_last = at + 1 == entries.len();
            if is_last && !added.is_empty() {
                self.replace(start..end, self.on_one_line(std::mem::take(&mut added)));
                return Some(());
            }
            let comma = self.comma_after(end);
            match (comma, last_kept.filter(|_| is_last && comma.is_none())) {
                (Some(comma), _) if self.text[end..comma].trim().is_empty() => self.remove_lines(start..comma + 1),
                (Some(comma), _) => {
                    self.remove_lines(start..end);
                    self.replace(comma..comma + 1, "");
                }
                // JSON allows no comma before the closing brace.
                (None, Some(kept)) => {
                    let comma = self.comma_after(self.end_of_entry(&entries[kept])?)?;
                    let is_beside = kept + 1 == at && self.text[comma + 1..start].trim_matches(' ').is_empty();
                    self.replace(comma..if is_beside { start } else { comma + 1 }, "");
                    self.remove_lines(start..end);
                }
                (None, None) => self.remove_lines(start..end),
            }
        }
        if added.is_empty() {
            Some(())
        } else {
            self.append_to_flow(map, entries.last().map(|(key, value)| (key, value)), added)
        }
    }
}
