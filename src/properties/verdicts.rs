//! What holds of every verdict.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::objects::{object, rules};
use crate::cases::{session, yaml_file};
use crate::engine;
use crate::manifests::Inputs;
use crate::model::Finding;
use crate::policy::Policy;
use crate::webhook::decide_offline;

fn load(rules: &[Value]) -> Policy {
    let mut rules = rules.to_vec();
    rules.iter_mut().zip(0..).for_each(|(rule, number)| rule["name"] = format!("r{number}").into());
    Policy::load("policy.yaml", &json!({"version": 1, "rules": rules}).to_string(), &|_| Ok(Vec::new())).unwrap()
}

pub(super) fn ask(policy: &Policy, is_mutation: bool, object: &Value, stored: Option<&Value>) -> Value {
    let kind = json!({"group": object["apiVersion"].as_str().unwrap().split('/').next(), "kind": object["kind"]});
    let operation = if stored.is_some() { "UPDATE" } else { "CREATE" };
    let request = json!({"uid": "1", "kind": kind, "operation": operation, "object": object, "oldObject": stored});
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
    decide_offline(policy.cluster(None).unwrap(), is_mutation, review.to_string().as_bytes()).unwrap()["response"]
        .take()
}

fn mutated(policy: &Policy, object: &Value, stored: Option<&Value>) -> Value {
    let mut object = object.clone();
    if let Some(patch) = ask(policy, true, &object, stored)["patch"].as_str() {
        let patch: json_patch::Patch = serde_json::from_slice(&BASE64_STANDARD.decode(patch).unwrap()).unwrap();
        json_patch::patch(&mut object, &patch).unwrap();
    }
    object
}

/// Through YAML and the manifest reader, as `check` does.
fn checked(policy: &Policy, object: &Value) -> Vec<Finding> {
    let session = session(policy, None, yaml_file(object), &Inputs::default());
    session.visit(|found| session.findings(found, &session.clusters[0], engine::admit)).results.concat()
}

fn reversed(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().rev().map(reversed).collect(),
        Value::Object(entries) => entries.iter().rev().map(|(key, value)| (key, reversed(value))).collect(),
        other => other.clone(),
    }
}

/// Else it would pass as an update that changes nothing at all.
fn touched(object: &Value) -> Value {
    let mut object = reversed(object);
    object["metadata"]["labels"]["touched"] = "true".into();
    object
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn a_second_repair_changes_nothing(rules in rules(), object in object()) {
        let policy = load(&rules);
        for stored in [None, Some(&touched(&object))] {
            let once = mutated(&policy, &object, stored);
            assert_eq!(mutated(&policy, &once, stored), once);
        }
    }

    #[test]
    fn reordering_lists_changes_no_verdict(rules in rules(), object in object()) {
        let policy = load(&rules);
        let [before, after] = [&object, &reversed(&object)].map(|object| ask(&policy, false, &mutated(&policy, object, None), None));
        assert_eq!((&before["allowed"], &before["auditAnnotations"]), (&after["allowed"], &after["auditAnnotations"]));
    }

    #[test]
    fn adding_a_rule_never_admits_more(rules in rules(), object in object()) {
        let [fewer, all] = [&rules[1..], &rules].map(|rules| ask(&load(rules), false, &object, None)["allowed"] == true);
        assert!(fewer || !all);
    }

    #[test]
    fn what_is_stored_is_never_denied(rules in rules(), object in object()) {
        let policy = load(&rules);
        assert_eq!(ask(&policy, false, &touched(&object), Some(&object))["allowed"], true);
        assert_eq!(ask(&policy, false, &mutated(&policy, &object, Some(&object)), Some(&object))["allowed"], true);
    }

    #[test]
    fn no_repair_changes_a_running_pool(rules in rules(), object in object()) {
        let repaired = mutated(&load(&rules), &touched(&object), Some(&object));
        assert_eq!(reversed(&repaired["spec"]["template"]), object["spec"]["template"]);
    }

    #[test]
    fn both_doors_agree(rules in rules(), object in object()) {
        let policy = load(&rules);
        let (verdict, findings) = (ask(&policy, false, &mutated(&policy, &object, None), None), checked(&policy, &object));
        assert_eq!(verdict["allowed"], !findings.iter().any(|finding| finding.outcome.blocks()));
        for outcome in ["deny", "warn", "audit"] {
            let named = findings.iter().filter(|finding| finding.outcome.name() == outcome).map(|finding| format!("{}: {}", finding.rule, finding.check));
            let named = Vec::from_iter(named.collect::<std::collections::BTreeSet<_>>()).join(", ");
            assert_eq!(verdict["auditAnnotations"][outcome].as_str().unwrap_or_default(), named);
        }
    }
}
