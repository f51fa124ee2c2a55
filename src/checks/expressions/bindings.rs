//! What an expression sees.

use std::collections::HashMap;

use cel::{Context, ExecutionError, Value};
use serde_json::json;

use super::compile::Program;
use super::{cost, functions};
use crate::checks::{Cluster, Environment, Subject};

pub(super) const NAMES: [&str; 5] = ["object", "oldObject", "vars", "cluster", "clusters"];

/// Whole numbers become `int`. Serde would make them `uint`, and `n + 1` would fail.
fn from_json(value: serde_json::Value) -> Value {
    use serde_json::Value as Json;
    match value {
        Json::Null => Value::Null,
        Json::Bool(flag) => Value::Bool(flag),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| Value::Float(number.as_f64().unwrap_or_default()), Value::Int)
        }
        Json::String(text) => text.into(),
        Json::Array(items) => items.into_iter().map(from_json).collect::<Vec<_>>().into(),
        // The API server drops null fields, so `has()` must not find them in a file.
        Json::Object(entries) => {
            let present = entries.into_iter().filter(|(_, value)| !value.is_null());
            present.map(|(key, value)| (key, from_json(value))).collect::<HashMap<_, _>>().into()
        }
    }
}

fn shared(environment: &Environment) -> Context<'static, 'static> {
    let describe = |cluster: &Cluster| json!({"name": cluster.name.as_deref().unwrap_or_default(), "labels": cluster.labels, "vars": cluster.vars});
    let mut context = functions::context(environment.cluster.clone());
    context.add_variable_from_value("vars", from_json(environment.cluster.vars.clone().into()));
    context.add_variable_from_value("cluster", from_json(describe(&environment.cluster)));
    context.add_variable_from_value(
        "clusters",
        from_json(environment.clusters.iter().map(|cluster| describe(cluster)).collect()),
    );
    context
}

pub(super) fn evaluate(program: &Program, subject: &Subject) -> Result<Value, ExecutionError> {
    let mut scope = subject.environment.expressions.get_or_init(|| shared(subject.environment)).new_inner_scope();
    scope.add_variable_from_value("object", from_json(subject.object.defaulted()));
    if program.reads_old_object {
        scope.add_variable_from_value(
            "oldObject",
            subject.stored_object().map_or(Value::Null, |stored| from_json(stored.defaulted())),
        );
    }
    cost::metered(|| scope.resolve(&program.tree))
}
