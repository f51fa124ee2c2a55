//! The labels that a pool's nodes get.

use crate::checks::Check;
use crate::checks::required::{self, Required};
use crate::document::{Read, pointer};
use crate::kinds::{Object, entry_text, node_pool};
use crate::model::{Edit, Extent, Impact, Manual, Repair, Violation};
use crate::settings::{Field, Setting};
use crate::values::Requirement;
use crate::values::text::quoted;

pub(super) const SETTING: Setting =
    Setting::new("requiredNodeLabels", required::FORM, "Labels that every node must have, each with a required value.");

pub(super) const MANUAL: Manual = Manual {
    id: "nodepool/label-missing",
    summary: "A NodePool's nodes could lack a label of `requiredNodeLabels`, or have another value.",
    detail: "Node labels come from `spec.template.metadata.labels` and from requirements. The pool's own labels do not count.",
    repair: "`add` supplies the label, and `overwrite` corrects its value. Either replaces a running pool's nodes.",
};

pub(super) fn read(block: Field) -> Option<Check> {
    let labels = Required::read_all(block.get(&SETTING)?, true);
    Some(Check::new(&MANUAL, move |subject, out| {
        out.judge_each(&MANUAL, &labels, |label| judge(subject.object, label));
        Ok(())
    }))
}

fn judge(object: &Object, label: &Required) -> Read<Option<Violation>> {
    let (key, written) = (quoted(&label.key), node_pool::node_labels(object).get(&label.key));
    if label.takes_any_value() && written.is_written() && written.is_unknown() {
        return Ok(None);
    }
    let set = |value: String| Edit::Set(pointer::join("/spec/template/metadata/labels", &label.key), value.into());
    let mut extent = Extent::Whole;
    let (field, message, repair) = match node_pool::constraint(object, &label.key)? {
        None => {
            let repair = label.supplied(object)?.map(|value| Repair::adding(Impact::Nodes, set(value)));
            (written, format!("the node label {key} is missing"), repair)
        }
        Some(constraint) => {
            let mut passing = Vec::new();
            for value in constraint.values.listed().into_iter().flatten() {
                passing.extend(label.allows(object, &value)?.then_some(value));
            }
            let allowed = if label.takes_any_value() {
                Requirement::absent().complement()
            } else {
                Requirement::one_of(passing.iter().map(String::as_str))
            };
            if allowed.contains(&constraint.values) {
                return Ok(None);
            }
            extent = Extent::Values(constraint.values.without(&allowed));
            match entry_text(written)? {
                Some(value) if !label.allows(object, value)? => {
                    let repair =
                        label.supplied(object)?.map(|value| Repair::overwriting(Impact::Nodes, vec![set(value)]));
                    (written, format!("the node label {key} is {}", quoted(value)), repair)
                }
                _ => (
                    constraint.node,
                    format!("the requirements leave the node label {key} with {}", constraint.values),
                    None,
                ),
            }
        }
    };
    let help = format!("set it in spec.template.metadata.labels {}", label.wanted(object));
    Ok(Some(Violation::new(&MANUAL, field, message, help).about(&label.key).extending(extent).repaired_by(repair)))
}
