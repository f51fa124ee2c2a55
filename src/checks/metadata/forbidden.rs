//! Annotations and labels that must not be there.

use super::{Section, scope_of};
use crate::checks::{Check, Subject};
use crate::document::{Gap, Read};
use crate::model::{CheckId, Edit, Repair, Violations, Wording};
use crate::settings::{Field, Form, List, Setting};
use crate::values::Glob;
use crate::values::text::quoted;

pub(super) const SETTING: Setting =
    Setting::new("forbidden", Form::ONE_OR_MORE, "Name patterns for keys that must not be set.");

pub(super) struct ForbiddenKeys {
    section: &'static Section,
    patterns: List<Glob>,
}

impl ForbiddenKeys {
    pub(super) fn read(block: Field, section: &'static Section) -> Option<Self> {
        Some(Self { section, patterns: block.get(&SETTING)?.list() })
    }
}

impl Check for ForbiddenKeys {
    fn id(&self) -> &CheckId {
        &self.section.forbidden
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let section = self.section;
        out.each(subject.object.metadata.get(section.key).entries()?, |out, entry| {
            let key = entry.key();
            if self.patterns.any_or_absent(subject, |pattern| pattern.matches(key))? {
                let wording = move |_: &_| {
                    Wording::new(format!("the {} {} is forbidden", section.noun, quoted(key)), "remove it")
                };
                out.add(entry, scope_of(key, entry), wording).repaired_by(move |_| {
                    Ok(Some(Repair::overwriting(section.impact(key), vec![Edit::Remove(section.pointer(key))])))
                });
            } else if let Some(ends) = around_placeholder(key)
                && self.patterns.any(subject, |pattern| may_match(ends, pattern))?
            {
                let gap =
                    Gap::unknown(format!("the key {} has a placeholder", quoted(key)), "check the rendered output");
                return Err(gap.at(entry.pointer()));
            }
            Ok(())
        })
    }
}

/// The text before a key's first placeholder, and after its last. No valid key has these characters.
fn around_placeholder(key: &str) -> Option<(&str, &str)> {
    let first = memchr::memchr3(b'$', b'{', b'<', key.as_bytes())?;
    Some((&key[..first], key[first..].rsplit_once(['}', '>', ')']).map_or("", |(_, end)| end)))
}

fn may_match((start, end): (&str, &str), pattern: &Glob) -> bool {
    let (its_start, its_end) = pattern.ends();
    (start.starts_with(its_start) || its_start.starts_with(start)) && (end.ends_with(its_end) || its_end.ends_with(end))
}
