//! How large a pool may grow.

use serde_json::Value;

use crate::checks::{Check, Subject, Write};
use crate::document::{Content, Node, Read, pointer};
use crate::kinds::{Object, node_pool};
use crate::model::{Amount, CheckId, Dimension, Edit, Impact, Repair, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::values::Quantity;
use crate::values::text::quoted;

pub(super) const MAX_LIMITS: Setting =
    Setting::new("maxLimits", Form::MapOf(&Form::Scalar), "For each resource, the highest that `spec.limits` may be.");
pub(super) const MAX_REPLICAS: Setting =
    Setting::new("maxReplicas", Form::Scalar, "The most `replicas` of a static pool.");
pub(super) static ID: CheckId = CheckId::new("nodepool/limit-exceeded", &[Dimension::Strings]);

const FORMS: &str = "write a quantity such as 1000, 500m or 64Gi";
/// The one limit that a static pool may have.
const NODES: &str = "nodes";

/// The highest limit that a pool may set on one resource.
struct Limit {
    resource: String,
    maximum: Quantity,
    written: String,
}

pub(super) struct MaxSize {
    limits: Vec<Limit>,
    max_replicas: Option<i64>,
}

fn scope(name: &str, amount: i128) -> Scope {
    Scope { amount: Some(Amount::Above(amount)), ..Scope::key(name) }
}

impl MaxSize {
    pub(super) fn read(block: Field) -> Option<Self> {
        block.get(&MAX_LIMITS).or(block.get(&MAX_REPLICAS))?;
        let limit = |field: Field| {
            let maximum =
                field.parsed("a quantity", FORMS, |text| Quantity::parse(text).filter(|quantity| quantity.0 >= 0))?;
            Some(Limit { resource: field.key()?, maximum, written: field.text()? })
        };
        let limits = block.get(&MAX_LIMITS).into_iter().flat_map(Field::children).filter_map(limit).collect();
        Some(Self { limits, max_replicas: block.get(&MAX_REPLICAS).and_then(Field::count) })
    }

    fn judge_static<'a>(&'a self, object: &'a Object, out: &mut Violations<'a>) -> Read<()> {
        let mut max_replicas = self.max_replicas;
        if let Some(limit) = self.limits.iter().find(|limit| limit.resource == NODES) {
            if matches!(quantity(object.spec.at(&["limits", NODES])), Ok(None)) {
                let most_nodes = i64::try_from(limit.maximum.0 / Quantity::whole(1).0).unwrap_or(i64::MAX);
                max_replicas = Some(most_nodes.min(max_replicas.unwrap_or(i64::MAX)));
            } else {
                out.each([limit], |out, limit| limit.judge(object, out))?;
            }
        }
        let field = object.spec.get("replicas");
        let replicas = field.integer()?.unwrap_or(0);
        let scope = || scope("replicas", replicas.into());
        if let Some(max) = max_replicas.filter(|max| replicas > *max) {
            out.add(field, scope(), move |_| {
                Wording::new(format!("{replicas} replicas are too many"), format!("use at most {max}"))
            });
        } else if self.max_replicas.is_none() && self.limits.iter().any(|limit| limit.resource != NODES) {
            let help = "remove replicas, or have the rule set maxReplicas";
            out.add(field, scope(), move |_| Wording::new("a static pool is bound by no resource limit", help));
        }
        Ok(())
    }
}

impl Check for MaxSize {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn binds(&self, write: Write) -> bool {
        matches!(write, Write::Whole | Write::Scale)
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        if node_pool::is_static(subject.object) {
            return self.judge_static(subject.object, out);
        }
        out.each(&self.limits, |out, limit| limit.judge(subject.object, out))
    }
}

/// The quantity in a field, with its text.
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
    fn judge<'a>(&'a self, object: &'a Object, out: &mut Violations<'a>) -> Read<()> {
        let resource = &self.resource;
        let field = object.spec.get("limits").get(resource);
        let help = move || format!("set the {resource} limit to at most {}", self.written);
        match quantity(field)? {
            Some((limit, _)) if limit <= self.maximum => {}
            Some((limit, written)) => {
                out.add(field, scope(resource, limit.0), move |_| {
                    Wording::new(format!("the {resource} limit {} is too high", quoted(&written)), help())
                });
            }
            None => {
                let wording = move |_: &_| Wording::new(format!("{resource} has no limit"), help());
                out.add(field, scope(resource, i128::MAX), wording).repaired_by(move |_| {
                    let value = self.written.parse::<i64>().map_or_else(|_| self.written.as_str().into(), Value::from);
                    Ok(Some(Repair::adding(
                        Impact::Harmless,
                        Edit::Set(pointer::join("/spec/limits", resource), value),
                    )))
                });
            }
        }
        Ok(())
    }
}
