//! Keeping the values of Secrets out of what a build makes fleetgate print.

use serde_json::Value;

use super::kustomization::is_same_key;
use super::plan::Plan;
use crate::rendering::field::{self, Field};
use crate::rendering::problem::Problem;

/// Shorter texts would be found all over a message.
const SHORTEST_SECRET: usize = 4;

fn copies_a_secret(at: &Field) -> Problem {
    Problem::unrendered(at, "this may copy a Secret's value into another kind, where a finding could print it")
}

/// The fields that Go would read for a key.
fn any_case(map: &Field, key: &str) -> Vec<Field> {
    map.entries().filter(|(written, _)| is_same_key(written, key)).map(|(_, field)| field).collect()
}

/// The texts at a path of keys, in any case.
fn texts_at(root: &Field, keys: &[&str]) -> Vec<String> {
    let fields =
        keys.iter().fold(vec![root.clone()], |maps, key| maps.iter().flat_map(|map| any_case(map, key)).collect());
    fields.iter().filter(|field| field.is_set()).map(Field::text).collect()
}

impl Plan<'_, '_> {
    /// `kinds` and `paths` are what a selector says of its source. With no kind, it may be any Secret of the build.
    fn may_select_secret_value(&self, kinds: &[String], paths: &[String]) -> bool {
        let has_secrets = || {
            self.generates_secrets
                || self.job.files.values().any(|bytes| memchr::memmem::find(bytes, b"Secret").is_some())
        };
        let is_value = |path: &String| {
            ["data", "stringData"].iter().any(|map| path.trim_start_matches(['.', '[']).starts_with(map))
        };
        paths.iter().any(is_value)
            && if kinds.is_empty() { has_secrets() } else { kinds.iter().any(|kind| kind == "Secret") }
    }

    pub(super) fn check_replacement(&self, replacement: &Field) -> Result<(), Problem> {
        let mut targets = any_case(replacement, "targets").into_iter().flat_map(|targets| targets.items());
        let leaves_secrets = targets.any(|target| texts_at(&target, &["select", "kind"]) != ["Secret"]);
        let [kinds, paths] = ["kind", "fieldPath"].map(|key| texts_at(replacement, &["source", key]));
        if leaves_secrets && self.may_select_secret_value(&kinds, &paths) {
            Err(copies_a_secret(replacement))
        } else {
            Ok(())
        }
    }

    pub(super) fn check_var(&self, var: &Field) -> Result<(), Problem> {
        let (kinds, paths) = (texts_at(var, &["objref", "kind"]), texts_at(var, &["fieldref", "fieldPath"]));
        if self.may_select_secret_value(&kinds, &paths) { Err(copies_a_secret(var)) } else { Ok(()) }
    }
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
