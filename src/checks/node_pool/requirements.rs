//! The kinds of node that a pool could launch.

use std::borrow::Cow;

use serde_json::json;

use super::could_strand;
use crate::checks::{Check, Subject, required};
use crate::document::Read;
use crate::kinds::node_pool;
use crate::model::{CheckId, Dimension, Edit, Impact, Repair, Scope, Violations, Wording};
use crate::settings::{Field, Form, List, Setting};
use crate::values::Requirement;
use crate::values::text::quoted;

const MIN: Setting = Setting::new("min", Form::Scalar, "The lowest value, inclusive.");
const MAX: Setting = Setting::new("max", Form::Scalar, "The highest value, inclusive.");
pub(super) const SETTING: Setting = Setting::new(
    "requirements",
    Form::MapOf(&Form::Either(&[Form::SCALARS, Form::Fields(&[MIN, MAX]), Form::Scalar])),
    "For each node label, the values that a node may have: a list, `{min, max}`, or `absent`.",
);
pub(super) static ID: CheckId = CheckId::new("nodepool/requirement-not-allowed", &[Dimension::Strings]);

/// The way in which the policy states a label's values.
enum Wanted {
    Values(List<String>),
    Range,
    Absent,
}

/// The values that one node label may have.
struct KeyLimit {
    key: String,
    wanted: Wanted,
    /// `None` if it depends on the pool's name.
    allowed: Option<Requirement>,
}

pub(super) struct AllowedRequirements(Vec<KeyLimit>);

impl AllowedRequirements {
    pub(super) fn read(block: Field) -> Option<Self> {
        Some(Self(block.get(&SETTING)?.children().filter_map(KeyLimit::read).collect()))
    }
}

impl Check for AllowedRequirements {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        out.each(&self.0, |out, limit| limit.judge(subject, out))
    }
}

fn one_of(values: &[String]) -> Requirement {
    Requirement::one_of(values.iter().map(String::as_str))
}

impl KeyLimit {
    fn read(field: Field) -> Option<Self> {
        let key = field.key()?;
        required::verify_key(field, &key);
        if field.node.is_map() {
            let [min, max] = [MIN, MAX].map(|bound| field.get(&bound).and_then(Field::count));
            let allowed = Requirement::between(min.unwrap_or(0), max.unwrap_or(i64::MAX));
            if field.node.children().is_empty() || allowed.is_empty() {
                field.mistake(
                    "this range is empty or has no bound",
                    "give `min`, `max` or both, with min no higher than max",
                );
            }
            return Some(Self { key, wanted: Wanted::Range, allowed: Some(allowed) });
        }
        if field.value() == "absent" {
            return Some(Self { key, wanted: Wanted::Absent, allowed: Some(Requirement::absent()) });
        }
        if field.node.written().is_some_and(|text| !text.contains("${")) {
            field.mistake(
                format!("{} is not `absent`, a list or a range", quoted(&field.literal())),
                "put a single value in a list",
            );
        }
        let values = field.list::<String>();
        Some(Self { key, allowed: values.as_fixed().map(one_of), wanted: Wanted::Values(values) })
    }

    fn listed_values(&self, subject: &Subject) -> Read<Vec<String>> {
        if let Wanted::Values(values) = &self.wanted { values.resolve(subject) } else { Ok(Vec::new()) }
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let object = subject.object;
        let allowed = match &self.allowed {
            Some(fixed) => Cow::Borrowed(fixed),
            None => Cow::Owned(one_of(&self.listed_values(subject)?)),
        };
        let (entry, beyond) = match node_pool::constraint(object, &self.key)? {
            Some(constraint) if allowed.contains(&constraint.values) => return Ok(()),
            Some(constraint) => (Some(constraint.node), constraint.values.without(&allowed)),
            None => (None, Requirement::anything().without(&allowed)),
        };
        let scope = Scope { values: Some(Box::new(beyond.clone())), ..Scope::key(&self.key) };
        let field = entry.unwrap_or_else(|| node_pool::node_spec(object).get("requirements"));
        let violation = out.add(field, scope, move |_| {
            let key = quoted(&self.key);
            let message = match entry {
                Some(_) => format!("the pool could launch a node with {beyond} for the label {key}"),
                None => format!("the label {key} is unconstrained, so a node could have any value"),
            };
            let is_label = entry.is_some_and(|entry| !entry.parent().is_list());
            let help = match self.wanted {
                Wanted::Absent if is_label => format!("remove this label, and require {key} with DoesNotExist"),
                Wanted::Absent => format!("in spec.template.spec.requirements, give {key} the operator DoesNotExist"),
                _ if is_label => format!("remove this label, or set it within: {allowed}"),
                Wanted::Range => format!(
                    "in spec.template.spec.requirements, give {key} the operator In, Gt or Lt, within: {allowed}"
                ),
                Wanted::Values(_) => {
                    format!("in spec.template.spec.requirements, give {key} the operator In, and only: {allowed}")
                }
            };
            Wording::new(message, help)
        });
        violation.replaces_nodes = true;
        if entry.is_none() {
            violation.repaired_by(move |_| self.repair(subject));
        }
        Ok(())
    }

    fn repair(&self, subject: &Subject) -> Read<Option<Repair>> {
        let values = self.listed_values(subject)?;
        let entry = match self.wanted {
            Wanted::Absent => json!({"key": self.key, "operator": "DoesNotExist"}),
            _ if values.is_empty() => return Ok(None),
            _ => json!({"key": self.key, "operator": "In", "values": values}),
        };
        let repair = Repair::adding(Impact::Nodes, Edit::Append("/spec/template/spec/requirements".into(), entry));
        Ok(Some(repair).filter(|repair| !could_strand(subject, &self.key, repair)))
    }
}
