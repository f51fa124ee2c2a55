//! The kinds of node that a pool could launch.

use std::borrow::Cow;

use serde_json::json;

use crate::checks::{Check, required};
use crate::document::Read;
use crate::kinds::{Object, node_pool};
use crate::model::{Edit, Extent, Impact, Manual, Repair, Violation};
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

pub(super) const MANUAL: Manual = Manual {
    id: "nodepool/requirement-not-allowed",
    summary: "A NodePool could launch a node whose label is outside `requirements`.",
    detail: "Requirements on one key intersect, with template labels and legacy aliases, as in Karpenter. \
        A key that the pool does not mention is unconstrained, and `NotIn` alone leaves it open.",
    repair: "`add` supplies `In` with the list, or `DoesNotExist`, where the key is unconstrained. \
        That can replace a running pool's nodes.",
};

enum Wanted {
    Values(List<String>),
    Range,
    Absent,
}

struct Limit {
    key: String,
    wanted: Wanted,
    /// `None` if it depends on the pool's name.
    allowed: Option<Requirement>,
}

pub(super) fn read(block: Field) -> Option<Check> {
    let limits: Vec<_> = block.get(&SETTING)?.children().filter_map(Limit::read).collect();
    Some(Check::new(&MANUAL, move |subject, out| {
        out.judge_each(&MANUAL, &limits, |limit| limit.judge(subject.object));
        Ok(())
    }))
}

fn one_of(values: &[String]) -> Requirement {
    Requirement::one_of(values.iter().map(String::as_str))
}

impl Limit {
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

    fn judge(&self, object: &Object) -> Read<Option<Violation>> {
        let values = || if let Wanted::Values(values) = &self.wanted { values.resolve(object) } else { Ok(Vec::new()) };
        let allowed = self
            .allowed
            .as_ref()
            .map_or_else(|| Read::Ok(Cow::Owned(one_of(&values()?))), |fixed| Ok(Cow::Borrowed(fixed)))?;
        let constraint = node_pool::constraint(object, &self.key)?;
        if constraint.as_ref().is_some_and(|constraint| allowed.contains(&constraint.values)) {
            return Ok(None);
        }
        let key = quoted(&self.key);
        let (help, entry) = match (&self.wanted, values()?) {
            (Wanted::Absent, _) => {
                (format!("require {key} with DoesNotExist"), Some(json!({"key": self.key, "operator": "DoesNotExist"})))
            }
            (Wanted::Range, _) => (format!("require {key} with In, Gt or Lt, within: {allowed}"), None),
            (Wanted::Values(_), values) => {
                let entry = (!values.is_empty()).then(|| json!({"key": self.key, "operator": "In", "values": values}));
                (format!("require {key} with In, and only: {allowed}"), entry)
            }
        };
        let beyond = constraint
            .as_ref()
            .map_or_else(Requirement::anything, |constraint| constraint.values.clone())
            .without(&allowed);
        let violation = match constraint {
            Some(constraint) => {
                Violation::new(&MANUAL, constraint.node, format!("a node could have {key} with {beyond}"), help)
            }
            None => {
                let add = |entry| {
                    Repair::adding(Impact::Nodes, Edit::Append("/spec/template/spec/requirements".into(), entry))
                };
                let message = format!("{key} is unconstrained, so a node could have any value");
                Violation::new(&MANUAL, node_pool::node_spec(object).get("requirements"), message, help)
                    .repaired_by(entry.map(add))
            }
        };
        Ok(Some(violation.about(&self.key).extending(Extent::Values(beyond))))
    }
}
