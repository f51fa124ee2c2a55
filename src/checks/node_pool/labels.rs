//! The labels that a pool's nodes get.

use super::could_strand;
use crate::checks::required::{self, Required};
use crate::checks::{Check, Subject};
use crate::document::{Read, pointer};
use crate::kinds::{entry_text, node_pool};
use crate::model::{CheckId, Dimension, Edit, Impact, Repair, Scope, Violations, Wording};
use crate::settings::{Field, Setting};
use crate::values::Requirement;
use crate::values::text::quoted;

pub(super) const SETTING: Setting = Setting::new(
    "requiredNodeLabels",
    required::FORM,
    "Labels that every node must have. Give each the values that it may have, or `{}` for any value.",
);
pub(super) static ID: CheckId = CheckId::new("nodepool/label-missing", &[Dimension::Strings]);

pub(super) struct RequiredLabels(Vec<Required>);

impl RequiredLabels {
    pub(super) fn read(block: Field) -> Option<Self> {
        Some(Self(Required::read_all(block.get(&SETTING)?, true)))
    }
}

impl Check for RequiredLabels {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        out.each(&self.0, |out, label| judge_label(subject, label, out))
    }
}

/// The values that pass, of those that a node could have.
fn passing(subject: &Subject, label: &Required, possible: &Requirement) -> Read<Requirement> {
    if label.takes_any_value() {
        return Ok(Requirement::absent().complement());
    }
    let mut passing = Vec::new();
    for value in possible.listed().into_iter().flatten() {
        if label.allows(subject, &value)? {
            passing.push(value);
        }
    }
    Ok(Requirement::one_of(passing.iter().map(String::as_str)))
}

fn judge_label<'a>(subject: &'a Subject, label: &'a Required, out: &mut Violations<'a>) -> Read<()> {
    let (object, key) = (subject.object, &label.key);
    let written = node_pool::node_labels(object).get(key);
    if label.takes_any_value() && written.is_written() && written.is_unknown() {
        return Ok(());
    }
    let constraint = node_pool::constraint(object, key)?;
    let possible = constraint.as_ref().map_or_else(Requirement::absent, |constraint| constraint.values.clone());
    let allowed = passing(subject, label, &possible)?;
    if allowed.contains(&possible) {
        return Ok(());
    }
    let scope = Scope { values: Some(Box::new(possible.without(&allowed))), ..Scope::key(key) };
    let help = move || format!("set it in spec.template.metadata.labels {}", label.wanted(subject));
    let value = entry_text(written)?;
    let violation = match constraint {
        Some(constraint) if value.map_or(Ok(true), |value| label.allows(subject, value))? => {
            out.add(constraint.node, scope, move |_| {
                Wording::new(format!("the requirements leave the node label {} with {possible}", quoted(key)), help())
            })
        }
        _ => {
            let wording = move |_: &_| {
                let state = value.map_or_else(|| "missing".to_owned(), quoted);
                Wording::new(format!("the node label {} is {state}", quoted(key)), help())
            };
            out.add(written, scope, wording).repaired_by(move |_| {
                let Some(supplied) = label.supplied(subject)? else { return Ok(None) };
                let edit = Edit::Set(pointer::join("/spec/template/metadata/labels", key), supplied.into());
                let repair = Repair { overwrites: value.is_some(), ..Repair::adding(Impact::Nodes, edit) };
                Ok(Some(repair).filter(|repair| !could_strand(subject, key, repair)))
            })
        }
    };
    violation.replaces_nodes = true;
    Ok(())
}
