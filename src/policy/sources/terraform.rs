//! Networks and vars from a saved `terraform output -json`.

use serde_json::Value;

use super::{Supplement, VARS};
use crate::document::Node;
use crate::settings::{Form, Setting, scalar_text, words_of};
use crate::values::Cidr;
use crate::values::text::{quoted, suggestion};

pub(super) const SETTING: Setting =
    Setting::new("terraform", Form::Scalar, "A file saved from `terraform output -json`.");
pub(super) const CLUSTER: Setting =
    Setting::new("cluster", Form::Scalar, "The one cluster that these outputs are for.");
const OUTPUT: Setting = Setting::new("output", Form::Scalar, "The output's name.").required();
const KEYS: Setting = Setting::new("keys", Form::ONE_OR_MORE, "The keys to take from a map. A dot is part of a key.");
const ONE: Form = Form::Either(&[Form::Scalar, Form::Fields(&[OUTPUT, KEYS])]);
pub(super) const REFERENCE: Form = Form::Either(&[Form::Scalar, Form::Fields(&[OUTPUT, KEYS]), Form::ListOf(&ONE)]);
pub(super) const NETWORKS: Setting = Setting::new(
    "networks",
    Form::MapOf(&REFERENCE),
    "For each network, its output: a name, `{output, keys}`, or a list of these.",
);

/// What is wrong, and what to do.
type Diagnostic = (String, String);

pub(super) fn read(supplement: &mut Supplement, source: Node, texts: &[String]) {
    let mistakes = supplement.mistakes;
    let file = source.get(SETTING.key);
    let is_output = |output: &Value| output.get("value").is_some();
    let outputs = match serde_json::from_str::<Value>(&texts.concat()) {
        Ok(outputs) if outputs.as_object().is_some_and(|outputs| outputs.values().all(is_output)) => outputs,
        other => {
            let cause = other.err().map(|error| format!(": {error}")).unwrap_or_default();
            let message = format!("{} does not hold Terraform outputs{cause}", quoted(&scalar_text(file)));
            return mistakes.add(file, message, "save it with `terraform output -json > FILE`, naming no output");
        }
    };
    let cluster_field = source.get(CLUSTER.key);
    let cluster = cluster_field.is_written().then(|| scalar_text(cluster_field));
    let written = supplement.policy.get("clusters").children().map(|cluster| cluster.key());
    let sourced =
        supplement.value.get("clusters").and_then(Value::as_object).into_iter().flat_map(|clusters| clusters.keys());
    let known: Vec<_> = written.chain(sourced.map(String::as_str)).collect();
    if let Some(name) = cluster.as_deref().filter(|name| !known.contains(name)) {
        let help = format!("declare it under `clusters`; {}", suggestion(name, known));
        return mistakes.add(cluster_field, format!("unknown cluster {}", quoted(name)), help);
    }
    for (section, convert) in [(NETWORKS.key, network as fn(&[&Value]) -> _), (VARS.key, var)] {
        for entry in source.get(section).children() {
            let named =
                |(problem, help): Diagnostic| (format!("the output for {} {problem}", quoted(entry.key())), help);
            match select(&outputs, entry).and_then(|values| convert(&values).map_err(named)) {
                Ok(value) => supplement.define(cluster.as_deref(), section, entry.key(), value, entry),
                Err((message, help)) => mistakes.add(entry, message, help),
            }
        }
    }
}

fn select<'o>(outputs: &'o Value, reference: Node) -> Result<Vec<&'o Value>, Diagnostic> {
    if reference.is_list() {
        return Ok(reference.children().map(|one| select(outputs, one)).collect::<Result<Vec<_>, _>>()?.concat());
    }
    let member = |map: &'o Value, key: &str, what: &str| {
        let known = map.as_object().into_iter().flat_map(|map| map.keys()).map(String::as_str);
        map.get(key).ok_or_else(|| (format!("{what} {}", quoted(key)), suggestion(key, known)))
    };
    let name = scalar_text(if reference.is_map() { reference.get(OUTPUT.key) } else { reference });
    let output = member(outputs, &name, "the file has no output")?;
    if output["sensitive"] == true {
        return Err((
            format!("the output {} is sensitive", quoted(&name)),
            "a policy is no secret: wrap it in nonsensitive()".to_owned(),
        ));
    }
    let keys = reference.get(KEYS.key);
    if !keys.is_written() {
        return Ok(vec![&output["value"]]);
    }
    let keys = keys.children().chain((!keys.is_list()).then_some(keys));
    keys.map(|key| member(&output["value"], &scalar_text(key), &format!("the output {} has no key", quoted(&name))))
        .collect()
}

fn leaves<'v>(value: &'v Value, found: &mut Vec<&'v Value>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| leaves(item, found)),
        Value::Object(entries) => entries.values().for_each(|value| leaves(value, found)),
        leaf => found.push(leaf),
    }
}

fn network(values: &[&Value]) -> Result<Value, Diagnostic> {
    let help = "an output for a network holds CIDRs or addresses: in a string, a list or a map";
    let mut addresses = Vec::new();
    for value in values {
        let (mut found, before) = (Vec::new(), addresses.len());
        leaves(value, &mut found);
        for leaf in found {
            for word in
                words_of(leaf.as_str().ok_or_else(|| (format!("holds {leaf}, which is no address"), help.to_owned()))?)
            {
                match Cidr::parse_or_address(word) {
                    Cidr::Valid(block) if block == block.trunc() => addresses.push(word),
                    _ => {
                        return Err((
                            format!("holds {}, which is no plain CIDR or address", quoted(word)),
                            help.to_owned(),
                        ));
                    }
                }
            }
        }
        if addresses.len() == before {
            return Err((
                "holds no address".to_owned(),
                "apply the configuration, and save its outputs again".to_owned(),
            ));
        }
    }
    if addresses.is_empty() { Err(("is not named".to_owned(), help.to_owned())) } else { Ok(addresses.into()) }
}

fn var(values: &[&Value]) -> Result<Value, Diagnostic> {
    let is_scalar = |value: &Value| !value.is_array() && !value.is_object() && !value.is_null();
    let items: Vec<_> = values
        .iter()
        .flat_map(|value| value.as_array().map_or(std::slice::from_ref(*value), Vec::as_slice))
        .cloned()
        .collect();
    match values {
        [only] if is_scalar(only) => Ok((*only).clone()),
        _ if items.iter().all(is_scalar) => Ok(items.into()),
        _ => Err(("is no scalar or list of scalars".to_owned(), "pick from a map with `{output, keys}`".to_owned())),
    }
}
