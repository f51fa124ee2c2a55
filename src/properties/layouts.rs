//! `fix` on one object in many layouts.

use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::manifests::fix::{rewrite, spliced};
use crate::model::Edit;
use crate::yaml::{self, emit};

/// Writes a value, with each choice of style taken from a list of random numbers.
struct Writer {
    choices: std::iter::Cycle<std::vec::IntoIter<u8>>,
    comments: usize,
}

impl Writer {
    fn pick(&mut self, count: u8) -> usize {
        (self.choices.next().unwrap() % count).into()
    }

    fn comment(&mut self) -> String {
        let is_wanted = self.pick(3) == 0;
        self.comments += usize::from(is_wanted);
        if is_wanted { format!(" # note {}: {{[", self.comments) } else { String::new() }
    }

    fn inline(&mut self, value: &Value, indent: usize) -> String {
        let (ends, parts): (_, Vec<_>) = match value {
            Value::Object(entries) => (
                ["{", "}"],
                entries.iter().map(|(key, value)| format!("{key}: {}", self.inline(value, indent))).collect(),
            ),
            Value::Array(items) => (["[", "]"], items.iter().map(|item| self.inline(item, indent)).collect()),
            Value::String(text) => {
                return [emit::string(text), format!("'{text}'"), format!("\"{text}\"")][self.pick(3)].clone();
            }
            other => return other.to_string(),
        };
        if parts.is_empty() || self.pick(2) == 0 {
            return format!("{}{}{}", ends[0], parts.join(", "), ends[1]);
        }
        let lines: String = parts
            .iter()
            .enumerate()
            .map(|(at, part)| {
                let comma = if at + 1 < parts.len() || self.pick(2) == 0 { "," } else { "" };
                format!("\n{:indent$}  {part}{comma}{}", "", self.comment())
            })
            .collect();
        format!("{}{lines}\n{:indent$} {}", ends[0], "", ends[1])
    }

    /// What follows a key's colon or an item's dash at this column.
    fn after(&mut self, value: &Value, column: usize, is_item: bool) -> String {
        let is_filled = value.as_object().is_some_and(|map| !map.is_empty())
            || value.as_array().is_some_and(|list| !list.is_empty());
        match (value, self.pick(4)) {
            (Value::Null, 0 | 1) => format!("{}\n", self.comment()),
            (Value::String(text), 0) => format!(" |-{}\n{:column$}  {text}\n", self.comment(), ""),
            (Value::Object(_), 1 | 2) if is_filled && is_item => {
                format!(" {}", self.block(value, column + 2).trim_start())
            }
            (_, 1..) if is_filled => {
                let step = if value.is_array() { [0, 2, 4] } else { [1, 2, 4] }[self.pick(3)];
                format!("{}\n{}", self.comment(), self.block(value, column + step))
            }
            _ => format!(" {}{}\n", self.inline(value, column), self.comment()),
        }
    }

    fn block(&mut self, value: &Value, column: usize) -> String {
        let entries = value.as_object().into_iter().flatten().map(|(key, value)| (format!("{key}:"), value));
        let items = value.as_array().into_iter().flatten().map(|item| ("-".to_owned(), item));
        let line = |(lead, value): (String, &Value)| {
            let gap = if self.pick(5) == 0 { format!("{}\n", self.comment()) } else { String::new() };
            format!("{:column$}{lead}{}{gap}", "", self.after(value, column, lead == "-"))
        };
        entries.chain(items).map(line).collect()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, ..super::seeded() })]

    #[test]
    fn every_layout_is_fixed_and_keeps_its_comments(choices in vec(any::<u8>(), 64), picked in proptest::sample::subsequence(&[0, 1, 2, 3, 4, 5], 1..4)) {
        let mut writer = Writer { choices: choices.into_iter().cycle(), comments: 0 };
        let annotations = [json!(null), json!({}), json!({"old": "a"}), json!({"old": "a", "tier": "b"}), json!({"tier": "b", "old": "a"})];
        let taints = [json!(null), json!([]), json!([{"key": "a", "value": "b"}])];
        let mut object = json!({"metadata": {"name": "a", "annotations": annotations[writer.pick(5)]}, "spec": {"taints": taints[writer.pick(3)]}});
        let mut text = [writer.block(&object, 0), format!("{object:#}\n")][usize::from(writer.pick(8) == 0)].clone();
        text.truncate(text.len() - writer.pick(2));
        let line_end = ["\n", "\r\n"][writer.pick(2)];
        let text = text.replace('\n', line_end);

        let all = [
            Edit::Set("/metadata/annotations/tier".into(), "yes".into()),
            Edit::Set("/metadata/labels/a".into(), "010".into()),
            Edit::Remove("/metadata/annotations/old".into()),
            Edit::Append("/spec/taints".into(), json!({"key": "on", "effect": "NoSchedule"})),
            Edit::Set("/spec/exportTo".into(), json!(["."])),
            Edit::Set("/metadata/annotations/new".into(), "a: #b".into()),
        ];
        let edits: Vec<_> = picked.iter().map(|at| ("", &all[*at])).collect();
        let splice = rewrite(&text, yaml::split(&text).remove(0).unwrap(), &edits).unwrap_or_else(|error| panic!("{error}: {edits:?}\n{text}")); let fixed = spliced(&text, 0, vec![splice]).unwrap();
        Edit::apply_all(edits.iter().map(|(_, edit)| *edit), &mut object).unwrap();
        assert_eq!(serde_saphyr::from_str::<Value>(&fixed).unwrap(), object, "{text}\n{fixed}");
        assert_eq!(fixed.matches("# note").count(), text.matches("# note").count(), "{text}\n{fixed}");
        assert_eq!(fixed.matches('\n').count(), fixed.matches(line_end).count());
        if picked.iter().all(|at| ![0, 2].contains(at)) && !text.contains("null") && !text.contains("[]") && !text.contains("{}") {
            let mut rest = fixed.chars();
            assert!(text.chars().all(|kept| rest.any(|found| found == kept)), "{text}\n{fixed}");
        }
    }
}
