//! How large a pool may grow.

use serde_json::Value;

use crate::checks::Check;
use crate::document::{Content, Node, Read, pointer};
use crate::kinds::{Object, node_pool};
use crate::model::{Edit, Extent, Impact, Manual, Repair, Violation};
use crate::settings::{Field, Form, Setting};
use crate::values::Quantity;
use crate::values::text::quoted;

pub(super) const MAX_LIMITS: Setting =
    Setting::new("maxLimits", Form::MapOf(&Form::Scalar), "For each resource, the highest that `spec.limits` may be.");
pub(super) const MAX_REPLICAS: Setting =
    Setting::new("maxReplicas", Form::Scalar, "The most `replicas` of a static pool.");

pub(super) const MANUAL: Manual = Manual {
    id: "nodepool/limit-exceeded",
    summary: "A NodePool may grow past `maxLimits` or `maxReplicas`.",
    detail: "An absent limit is unlimited. A static pool, one with `replicas`, can have no such limits: it is judged \
        by `maxReplicas`, also on `kubectl scale`, and fails a rule that has only `maxLimits`.",
    repair: "`add` supplies the maximum, where a limit is absent.",
};

const FORMS: &str = "write a quantity such as 1000, 500m or 64Gi";

struct Limit {
    resource: String,
    maximum: Quantity,
    written: String,
}

pub(super) fn read(block: Field) -> Option<Check> {
    block.get(&MAX_LIMITS).or(block.get(&MAX_REPLICAS))?;
    let limit = |field: Field| {
        let maximum =
            field.parsed("a quantity", FORMS, |text| Quantity::parse(text).filter(|quantity| quantity.0 >= 0))?;
        Some(Limit { resource: field.key()?, maximum, written: field.text()? })
    };
    let limits: Vec<_> = block.get(&MAX_LIMITS).into_iter().flat_map(Field::children).filter_map(limit).collect();
    let max_replicas = block.get(&MAX_REPLICAS).and_then(Field::count);
    let check = Check::new(&MANUAL, move |subject, out| {
        let object = subject.object;
        if !node_pool::is_static(object) {
            out.judge_each(&MANUAL, &limits, |limit| limit.judge(object));
            return Ok(());
        }
        let field = object.spec.get("replicas");
        let (message, help) = match (max_replicas, field.integer()?.unwrap_or(0)) {
            (Some(max), replicas) if replicas > max => {
                (format!("{replicas} replicas are too many"), format!("use at most {max}"))
            }
            (None, _) if !limits.is_empty() => (
                "a static pool is bound by no resource limit".to_owned(),
                "remove replicas, or have the rule set maxReplicas".to_owned(),
            ),
            _ => return Ok(()),
        };
        let excess = Extent::Excess(field.integer()?.unwrap_or(0).into());
        out.add(Violation::new(&MANUAL, field, message, help).about("replicas").extending(excess));
        Ok(())
    });
    Some(Check { binds_scale: true, ..check })
}

fn quantity(field: Node) -> Read<Option<(Quantity, String)>> {
    let text = match field.content() {
        Some(Content::Integer(count)) => return Ok(Some((Quantity::whole(*count), count.to_string()))),
        Some(Content::Float(amount)) => Some(amount.to_string()),
        _ => field.text()?.map(str::to_owned),
    };
    let parse = |text: String| match Quantity::parse(&text) {
        Some(quantity) => Ok((quantity, text)),
        None => Err(field.malformed(format!("{} is not a quantity", quoted(&text)), FORMS)),
    };
    text.map(parse).transpose()
}

impl Limit {
    fn judge(&self, object: &Object) -> Read<Option<Violation>> {
        let field = object.spec.get("limits").get(&self.resource);
        let resource = &self.resource;
        let (message, excess, repair) = match quantity(field)? {
            Some((limit, _)) if limit <= self.maximum => return Ok(None),
            Some((limit, written)) => (format!("the {resource} limit {} is too high", quoted(&written)), limit.0, None),
            None => {
                let value = self.written.parse::<i64>().map_or_else(|_| self.written.as_str().into(), Value::from);
                let repair =
                    Repair::adding(Impact::Harmless, Edit::Set(pointer::join("/spec/limits", resource), value));
                (format!("{resource} has no limit"), i128::MAX, Some(repair))
            }
        };
        let violation =
            Violation::new(&MANUAL, field, message, format!("set the {resource} limit to at most {}", self.written));
        Ok(Some(violation.about(resource).extending(Extent::Excess(excess)).repaired_by(repair)))
    }
}
