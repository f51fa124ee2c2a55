//! An ApplicationSet: one Application for each row of its generators.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::generators::{self, Row};
use super::template::{self, Syntax};
use crate::manifests::{Spot, Trace};
use crate::rendering::field::{self, Field};
use crate::rendering::manifest::{Manifest, Object};
use crate::rendering::problem::{Problem, only_known};
use crate::rendering::step::Step;

/// The fields that are honoured, or that cannot change the Applications.
const KNOWN: [&str; 10] = [
    "applyNestedSelectors",
    "generators",
    "goTemplate",
    "goTemplateOptions",
    "ignoreApplicationDifferences",
    "preservedFields",
    "strategy",
    "syncPolicy",
    "template",
    "templatePatch",
];
const MOST_APPLICATIONS: usize = 5000;

pub(in crate::rendering) fn render(step: &mut Step, deployer: &Manifest) -> Result<Vec<Manifest>, Problem> {
    let spec = deployer.root().get("spec");
    only_known(&spec, &KNOWN)?;
    let is_strict = spec.get("goTemplateOptions").items().any(|option| option.text() == "missingkey=error");
    let syntax = if spec.get("goTemplate").is_true() { Syntax::Go { is_strict } } else { Syntax::Plain };
    let mut rows = Vec::new();
    for generator in spec.get("generators").items() {
        match generators::rows(step, &generator, syntax) {
            Ok(more) => rows.extend(more),
            Err(problem) => step.report(problem),
        }
        if rows.len() > MOST_APPLICATIONS {
            return Err(Problem::error(
                &generator,
                format!("it makes more than {MOST_APPLICATIONS} Applications; split it"),
            ));
        }
    }

    let (template, patch) = (spec.get("template"), spec.get("templatePatch"));
    let mut texts = IndexSet::new();
    for part in [&template, &patch] {
        rewrite_texts(part.value(), &mut |text| {
            texts.extend(text.contains("{{").then(|| text.to_owned()));
            String::new()
        });
    }
    let texts = Vec::from_iter(texts);
    let filled = template::fill(step, &template, &texts, &rows, syntax)?;
    let application = |(row, own): (Row, Vec<String>)| {
        let own = HashMap::<_, _>::from_iter(texts.iter().map(String::as_str).zip(own));
        let fill = |part: &Field| {
            rewrite_texts(part.value(), &mut |text| own.get(text).map_or(text, String::as_str).to_owned())
        };
        application(deployer, row, fill(&template), patch.standing_for(fill(&patch)))
    };
    rows.into_iter().zip(filled).map(application).collect()
}

/// Keys are templates too.
fn rewrite_texts(value: &Value, rewrite: &mut dyn FnMut(&str) -> String) -> Value {
    match value {
        Value::String(text) => rewrite(text).into(),
        Value::Array(items) => items.iter().map(|item| rewrite_texts(item, rewrite)).collect(),
        Value::Object(entries) => {
            entries.iter().map(|(key, value)| (rewrite(key), rewrite_texts(value, rewrite))).collect()
        }
        other => other.clone(),
    }
}

fn application(set: &Manifest, row: Row, mut value: Value, patch: Field) -> Result<Manifest, Problem> {
    let head = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"namespace": set.object.namespace}});
    json_patch::merge(&mut value, &head);
    let value = Arc::new(value);
    let mut application =
        Field::new(value.clone(), Arc::new(Generated { template: set.root().follow("/spec/template"), row, value }));
    for document in
        patch.documents().map_err(|error| Problem::error(&patch, format!("the patch gives no YAML: {error}")))?
    {
        application = application.merged_with(document);
    }
    Ok(Manifest {
        object: Object::new(application.value()),
        trace: Arc::new(application),
        via: "".into(),
        ..set.clone()
    })
}

/// The trace of a generated Application.
struct Generated {
    template: Field,
    row: Row,
    value: Arc<Value>,
}

impl Generated {
    /// The parameter that gave the value, if there is just one, and what follows its part.
    fn parameter(&self, path: &[String]) -> Option<(Field, String)> {
        let text_at =
            |depth: usize| Some((depth, self.template.value().pointer(&field::pointer_of(&path[..depth]))?.as_str()?));
        let (depth, mut text) = (1..=path.len()).find_map(text_at)?;
        // In YAML inside the string, only the line of the value's own key counts.
        if let Some(key) =
            path[depth..].iter().rfind(|step| step.parse::<usize>().is_err()).filter(|_| text.trim().contains('\n'))
        {
            let lines = Vec::from_iter(
                text.lines().filter(|line| line.trim_start_matches([' ', '-']).starts_with(&format!("{key}:"))),
            );
            text = lines.first().filter(|_| lines.len() == 1)?;
        }
        let [action] = template::actions(text)[..] else { return None };
        let name = action.trim_matches([' ', '-']).split([' ', '|']).next()?.trim_start_matches('.');
        let (part, parameter) = self.row.flat.get(name)?;
        let value = field::scalar_text(&field::value_at(&self.value, path)?)?;
        if let Some(rest) = field::rest_after(part, &value) {
            return Some((parameter.clone()?, rest.to_owned()));
        }
        let is_document = depth < path.len() && text.trim().starts_with("{{") && part.contains(&value);
        Some((parameter.as_ref().filter(|_| is_document)?.follow(&field::pointer_of(&path[depth..])), String::new()))
    }
}

impl Trace for Generated {
    fn spot(&self, pointer: &str) -> Spot {
        let in_template = || self.template.follow(pointer).spot();
        match self.parameter(&field::steps(pointer)) {
            Some((parameter, rest)) => field::spot_of_part(&parameter, &rest, in_template),
            None => in_template(),
        }
    }
}
