//! Keeping the values of Secrets out of what a build makes fleetgate print.

use serde_json::Value;

use super::plan::Plan;
use crate::rendering::field::{self, Field};
use crate::rendering::problem::Problem;

/// Shorter texts would be found all over a message.
const SHORTEST_SECRET: usize = 4;

fn copies_a_secret(at: &Field) -> Problem {
    Problem::unrendered(at, "this copies a Secret's value into another kind, where a finding could print it")
}

fn is_secret_value(source: &Field, path: &str) -> bool {
    source.get("kind").text() == "Secret" && !path.is_empty() && !path.starts_with("metadata")
}

pub(super) fn check_replacement(replacement: &Field) -> Result<(), Problem> {
    let source = replacement.get("source");
    let leaves_secrets =
        replacement.get("targets").items().any(|target| target.follow("/select/kind").text() != "Secret");
    if is_secret_value(&source, &source.get("fieldPath").text()) && leaves_secrets {
        return Err(copies_a_secret(replacement));
    }
    Ok(())
}

pub(super) fn check_var(var: &Field) -> Result<(), Problem> {
    let path = var.follow("/fieldref/fieldPath").text_or(&var.follow("/fieldref/fieldpath").text());
    if is_secret_value(&var.get("objref"), &path) { Err(copies_a_secret(var)) } else { Ok(()) }
}

/// The values that a document gives to Secrets: as a Secret, as a patch to one, or as a kustomization.
fn gather(value: &Value, found: &mut Vec<String>) {
    let texts = |value: &Value| {
        Vec::from_iter(field::leaves(value).into_iter().filter_map(|(_, leaf)| field::scalar_text(leaf)))
    };
    if value["kind"] == "Secret" {
        found.extend(texts(&value["data"]).into_iter().chain(texts(&value["stringData"])));
    }
    let path = value["path"].as_str().unwrap_or_default();
    if path.starts_with("/data") || path.starts_with("/stringData") {
        found.extend(texts(&value["value"]));
    }
    let generators = value["secretGenerator"].as_array().into_iter().flatten();
    for generator in generators.chain((value["kind"] == "SecretGenerator").then_some(value)) {
        found.extend(texts(&generator["literals"]));
    }
    match value {
        Value::Object(entries) => entries.values().for_each(|value| gather(value, found)),
        Value::Array(items) => items.iter().for_each(|item| gather(item, found)),
        Value::String(text) if text.contains(':') => {
            field::embedded(text).iter().for_each(|inner| gather(inner, found))
        }
        _ => {}
    }
}

/// kustomize quotes whole objects, patches and lines in its errors.
pub(super) fn redact(plan: &Plan, mut message: String) -> String {
    let mut found = Vec::new();
    for bytes in plan.job.files.values() {
        gather(&crate::manifests::decoded(bytes).unwrap_or_default().into(), &mut found);
    }
    found.extend(plan.secret_files.iter().filter_map(|file| Some(file.content().ok()?.text())));
    // It may quote a value line by line, or only what follows the key.
    let lines = found.iter().flat_map(|text| text.lines());
    let mut parts =
        Vec::from_iter(lines.flat_map(|line| [line, line.split_once('=').map_or(line, |(_, value)| value)]));
    parts.sort_by_key(|part| std::cmp::Reverse(part.len()));
    for part in
        parts.into_iter().map(|part| part.trim().trim_matches(['"', '\''])).filter(|part| part.len() >= SHORTEST_SECRET)
    {
        let escaped = Value::from(part).to_string();
        message = message.replace(part, "(withheld)").replace(escaped.trim_matches('"'), "(withheld)");
    }
    message
}
