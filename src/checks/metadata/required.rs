//! Annotations and labels that must be there.

use super::Section;
use crate::checks::Check;
use crate::checks::required::{FORM, Required};
use crate::document::Read;
use crate::kinds::{Object, entry_text};
use crate::model::{Edit, Manual, Repair, Violation};
use crate::settings::{Field, Setting};
use crate::values::text::{hex, quoted};

pub(super) const SETTING: Setting =
    Setting::new("required", FORM, "Keys that must be set, each with a required value.");

pub(super) const ANNOTATION_MISSING: Manual = Manual {
    id: "annotation/missing",
    summary: "An annotation of `annotations.required` is not set.",
    detail: "On an update, one that nginx, ALB, cert-manager or external-dns acts on is supplied under `add` \
        only if the stored object has that value.",
    repair: "`add` supplies a scalar or a `default`.",
};
pub(super) const ANNOTATION_VALUE: Manual = Manual {
    id: "annotation/value-not-allowed",
    summary: "A required annotation has another value.",
    detail: "A `pattern` must match the whole value. A Secret's annotations are never quoted.",
    repair: "`overwrite` sets a scalar or a `default`.",
};
pub(super) const LABEL_MISSING: Manual = Manual {
    id: "label/missing",
    summary: "A label of `labels.required` is not set.",
    detail: "These are the object's own labels. For a pool's nodes, see `nodepool/label-missing`.",
    repair: "`add` supplies a scalar or a `default`.",
};
pub(super) const LABEL_VALUE: Manual = Manual {
    id: "label/value-not-allowed",
    summary: "A required label has another value.",
    detail: "A `pattern` must match the whole value.",
    repair: "`overwrite` sets a scalar or a `default`.",
};

pub(super) fn read(block: Field, section: Section) -> Option<Check> {
    let all = Required::read_all(block.get(&SETTING)?, section == Section::Labels);
    let (missing, wrong) = section.pick((&ANNOTATION_MISSING, &ANNOTATION_VALUE), (&LABEL_MISSING, &LABEL_VALUE));
    Some(Check::new(missing, move |subject, out| {
        let object = subject.object;
        let entries = object.metadata.get(section.key());
        entries.map()?;
        for required in &all {
            let (field, key, noun) = (entries.get(&required.key), &required.key, section.noun());
            let manual = if field.is_written() { wrong } else { missing };
            out.attempt(manual, |out| {
                if field.is_written() && field.is_unknown() && required.takes_any_value() {
                    return Ok(());
                }
                let value = entry_text(field)?;
                let message = match value {
                    Some(value) if required.allows(object, value)? => return Ok(()),
                    Some(_) if object.is_secret() && section == Section::Annotations => {
                        format!("the {noun} {} has another value", quoted(key))
                    }
                    Some(value) => format!("the {noun} {} is {}", quoted(key), quoted(value)),
                    None => format!("the {noun} {} is missing", quoted(key)),
                };
                let violation = Violation::new(manual, field, message, format!("set it {}", required.wanted(object)));
                let violation = violation.about(key).keyed(format!("{key} {}", hex(&field.fingerprint())));
                out.add(match repair(object, required, section, value.is_some()) {
                    Ok(repair) => violation.repaired_by(repair),
                    Err(gap) => Violation { blocked_repair: Some(gap), ..violation },
                });
                Ok(())
            });
        }
        Ok(())
    }))
}

fn repair(object: &Object, required: &Required, section: Section, overwrites: bool) -> Read<Option<Repair>> {
    let set = |value: String| Edit::Set(section.pointer(&required.key), value.into());
    Ok(required
        .supplied(object)?
        .map(|value| Repair { overwrites, ..Repair::adding(section.impact(&required.key), set(value)) }))
}
