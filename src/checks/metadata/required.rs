//! Annotations and labels that must be there.

use super::{Section, scope_of};
use crate::checks::required::{FORM, Required};
use crate::checks::{Check, Subject};
use crate::document::{Node, Read};
use crate::kinds::entry_text;
use crate::model::{CheckId, Edit, Repair, Violations, Wording};
use crate::settings::{Field, Setting};
use crate::values::text::quoted;

pub(super) const SETTING: Setting = Setting::new(
    "required",
    FORM,
    "Keys that must be set. Give each the values that it may have, or `{}` for any value.",
);

pub(super) struct RequiredEntries {
    section: &'static Section,
    entries: Vec<Required>,
}

impl RequiredEntries {
    pub(super) fn read(block: Field, section: &'static Section) -> Option<Self> {
        Some(Self { section, entries: Required::read_all(block.get(&SETTING)?, section.holds_labels) })
    }

    fn judge_entry<'a>(
        &self,
        subject: &'a Subject,
        required: &'a Required,
        field: Node<'a>,
        out: &mut Violations<'a>,
    ) -> Read<()> {
        if field.is_written() && field.is_unknown() && required.takes_any_value() {
            return Ok(());
        }
        let (section, key, value) = (self.section, &required.key, entry_text(field)?);
        if let Some(value) = value
            && required.allows(subject, value)?
        {
            return Ok(());
        }
        if value.is_none() {
            required.note_absent_label(subject);
        }
        let wording = move |_: &_| {
            let state = match value {
                Some(_) if subject.object.is_secret() && !section.holds_labels => "has another value".to_owned(),
                Some(value) => format!("is {}", quoted(value)),
                None => "is missing".to_owned(),
            };
            Wording::new(
                format!("the {} {} {state}", section.noun, quoted(key)),
                format!("set it {}", required.wanted(subject)),
            )
        };
        out.add(field, scope_of(key, field), wording).repaired_by(move |_| {
            let set = |supplied: String| {
                Repair::adding(section.impact(key), Edit::Set(section.pointer(key), supplied.into()))
            };
            Ok(required.supplied(subject)?.map(|supplied| Repair { overwrites: value.is_some(), ..set(supplied) }))
        });
        Ok(())
    }
}

impl Check for RequiredEntries {
    fn id(&self) -> &CheckId {
        &self.section.missing
    }

    fn second_id(&self) -> Option<&CheckId> {
        Some(&self.section.wrong)
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let entries = subject.object.metadata.get(self.section.key);
        entries.map()?;
        for required in &self.entries {
            let field = entries.get(&required.key);
            let id = if field.is_written() { &self.section.wrong } else { &self.section.missing };
            out.under(id, |out| self.judge_entry(subject, required, field, out));
        }
        Ok(())
    }
}
