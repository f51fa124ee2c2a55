//! Annotations and labels that must not be there.

use super::Section;
use crate::checks::Check;
use crate::model::{Edit, Manual, Repair, Violation};
use crate::settings::{Field, Form, Setting};
use crate::values::Glob;
use crate::values::text::{hex, quoted};

pub(super) const SETTING: Setting =
    Setting::new("forbidden", Form::ONE_OR_MORE, "Name patterns for keys that must not be set.");

pub(super) const ANNOTATION: Manual = Manual {
    id: "annotation/forbidden",
    summary: "An annotation's key matches `annotations.forbidden`.",
    detail: "An update may keep a stored one, but not change its value.",
    repair: "`overwrite` removes it.",
};
pub(super) const LABEL: Manual = Manual {
    id: "label/forbidden",
    summary: "A label's key matches `labels.forbidden`.",
    detail: "An update may keep a stored one, but not change its value.",
    repair: "`overwrite` removes it.",
};

pub(super) fn read(block: Field, section: Section) -> Option<Check> {
    let forbidden = block.get(&SETTING)?.list::<Glob>();
    let manual = section.pick(&ANNOTATION, &LABEL);
    Some(Check::new(manual, move |subject, out| {
        out.each(manual, subject.object.metadata.get(section.key()).entries()?, |out, entry| {
            let key = entry.key();
            if forbidden.any(subject.object, |pattern| pattern.matches(key))? {
                let violation = Violation::new(
                    manual,
                    entry,
                    format!("the {} {} is forbidden", section.noun(), quoted(key)),
                    "remove it",
                );
                let repair = Repair::overwriting(section.impact(key), vec![Edit::Remove(section.pointer(key))]);
                out.add(violation.about(key).keyed(format!("{key} {}", hex(&entry.fingerprint()))).repaired_by(repair));
            }
            Ok(())
        });
        Ok(())
    }))
}
