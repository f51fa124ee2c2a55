//! What an expression sees.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use cel::common::types::CelNull;
use cel::common::value::Val;
use cel::{Context, ExecutionError, Value};
use serde_json::json;

use super::compile::Program;
use super::patterns::{self, FixedPatterns};
use super::values::{self, Boxed};
use super::{cost, library, variables};
use crate::budget;
use crate::checks::{Cluster, Environment, Subject};
use crate::document::Document;

pub(super) const NAMES: [&str; 7] =
    ["object", "oldObject", "request", "namespaceObject", "vars", "cluster", "clusters"];

/// What the expressions of all clusters share. Each part is made when the first expression needs it.
#[derive(Default)]
pub(crate) struct FleetBindings {
    clusters: Vec<Arc<Cluster>>,
    described: OnceLock<Described>,
    patterns: Arc<FixedPatterns>,
}

/// The clusters as CEL values.
struct Described {
    list: Boxed<'static>,
    /// Each cluster and its vars, by its name.
    each: HashMap<Option<String>, [Boxed<'static>; 2]>,
}

impl FleetBindings {
    pub(crate) fn new(clusters: Vec<Arc<Cluster>>) -> Self {
        Self { clusters, ..Self::default() }
    }

    fn describe(&self) -> Described {
        // Clusters share the vars that they do not replace, and so do their values here.
        let mut converted = HashMap::new();
        let (mut list, mut each) = (Vec::new(), HashMap::new());
        for cluster in &self.clusters {
            let vars = values::map(cluster.vars.iter().map(|(name, value)| {
                (name.clone(), converted.entry(Arc::as_ptr(value)).or_insert_with(|| values::of_json(value)).clone())
            }));
            let whole = values::map([
                ("name".to_owned(), values::of_json(&json!(cluster.name.as_deref().unwrap_or_default()))),
                ("labels".to_owned(), values::of_json(&json!(cluster.labels))),
                ("vars".to_owned(), vars.clone()),
            ]);
            list.extend(cluster.name.as_ref().map(|_| whole.clone()));
            each.insert(cluster.name.clone(), [whole, vars]);
        }
        Described { list: values::list(list), each }
    }
}

fn shared(environment: &Environment) -> Context<'static, 'static> {
    let fleet = &environment.fleet;
    let described = fleet.described.get_or_init(|| fleet.describe());
    let mut context = library::context(environment.cluster.clone(), fleet.patterns.clone());
    context.add_variable_as_val("clusters", described.list.clone());
    if let Some([cluster, vars]) = described.each.get(&environment.cluster.name) {
        context.add_variable_as_val("cluster", cluster.clone());
        context.add_variable_as_val("vars", vars.clone());
    }
    context
}

/// What `read` makes of the expression's value. A `namespaceObject` that is not known is left out, so it is an error to need it.
pub(super) fn evaluate<T>(
    program: &Program,
    subject: &Subject,
    read: impl FnOnce(&dyn Val) -> T,
) -> Result<T, ExecutionError> {
    let environment = subject.environment;
    let shared = environment.expressions.get_or_init(|| budget::unmetered(|| shared(environment)));
    let stored = if program.reads_old_object { subject.stored_object() } else { None };
    let request = (!program.request_paths.is_empty()).then(|| subject.admission.request(subject));
    let namespace = program.reads_namespace.then(|| subject.admission.namespace(subject).ok()).flatten();
    let result = cost::metered(|| {
        budget::spend(program.steps * cost::STEP);
        let mut scope = shared.new_inner_scope();
        scope.add_variable_as_val("object", values::of_object(subject.object));
        scope.add_variable_as_val(
            "oldObject",
            stored.as_ref().map_or_else(|| Box::new(CelNull) as Boxed, values::of_object),
        );
        for (name, document) in [("request", request), ("namespaceObject", namespace)] {
            if let Some(root) = document.map(Document::root) {
                scope.add_variable_as_val(name, values::of_node(root, None));
            }
        }
        // A variable that fails is left out, so that its error counts only where it is used.
        let mut failures = HashMap::new();
        for (name, variable) in program.variables.values() {
            budget::spend(variable.steps * cost::STEP);
            let value = Value::resolve_val(&variable.tree, &scope)
                .and_then(|value| cost::Use::Copy.pay_for(&*value).map(|()| value.into_owned()));
            match value {
                Ok(value) => scope.add_variable_as_val(variables::bound_name(name), value),
                Err(error) => drop(failures.insert(variables::bound_name(name), first_cause(error, &failures))),
            }
        }
        Ok(read(&*Value::resolve_val(&program.tree, &scope).map_err(|error| first_cause(error, &failures))?))
    });
    patterns::end_evaluation();
    result
}

/// For the use of a variable that has failed, the error with which it did.
fn first_cause(error: ExecutionError, failures: &HashMap<String, ExecutionError>) -> ExecutionError {
    match &error {
        ExecutionError::UndeclaredReference(name) if let Some(cause) = failures.get(&**name) => cause.clone(),
        _ => error,
    }
}
