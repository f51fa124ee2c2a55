//! Wherever the budget runs out, the verdict errs on the safe side.

use serde_json::{Value, json};

use crate::budget::Allowance;
use crate::policy::Policy;
use crate::webhook::decide_counting;

const EGRESS: &str = "networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8], forbiddenPorts: [22]}}";
const UNJUDGED: &str = "[object/malformed] the object: is too large to judge";

fn policy(text: &str) -> Policy {
    Policy::load("policy.yaml", &format!("version: 1\n{text}"), &|_| Ok(Vec::new())).unwrap()
}

fn object(cidrs: &[&str], metadata: Value) -> Value {
    let rules = cidrs.iter().map(|cidr| json!({"to": [{"ipBlock": {"cidr": cidr}}], "ports": [{"port": 443}]}));
    json!({"metadata": metadata, "spec": {"egress": Value::from_iter(rules)}})
}

fn review(object: &Value, stored: Option<&Value>) -> String {
    let request = json!({
        "uid": "1",
        "kind": {"group": "networking.k8s.io", "kind": "NetworkPolicy"},
        "namespace": "a",
        "operation": if stored.is_some() { "UPDATE" } else { "CREATE" },
        "object": object,
        "oldObject": stored,
    });
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}).to_string()
}

/// The response under each of many allowances, from none up to one that is enough.
fn responses(policy: &Policy, is_mutation: bool, review: &str) -> Vec<Value> {
    let decide =
        |allowance| decide_counting(policy.cluster(None).unwrap(), is_mutation, review.as_bytes(), allowance).unwrap();
    let steps = (0..decide(Allowance::FULL).1).step_by(7).map(|steps| Allowance { steps, ..Allowance::FULL });
    let bytes = (0..20_000).step_by(97).map(|bytes| Allowance { bytes, ..Allowance::FULL });
    let replies = steps.chain(bytes).chain([Allowance::FULL]).map(|allowance| decide(allowance).0);
    replies.map(|reply| serde_json::from_str::<Value>(&reply).unwrap()["response"].take()).collect()
}

fn is_unjudged(response: &Value) -> bool {
    response.to_string().contains(UNJUDGED)
}

#[test]
fn a_bad_update_is_never_admitted_nor_excused_as_malformed() {
    let exceptions = "exceptions: [{name: e, reason: r, rules: [r], checks: [object/malformed]}]";
    let policy = policy(&format!("rules: [{{name: r, {EGRESS}}}]\n{exceptions}"));
    let (stored, new) =
        (object(&["8.0.0.0/8"], json!({})), object(&["8.1.0.0/16", "10.0.0.0/8", "9.0.0.0/8"], json!({})));
    let all = responses(&policy, false, &review(&new, Some(&stored)));
    for response in &all {
        let names_the_rule =
            response["status"]["message"].as_str().unwrap().contains("[networkpolicy/cidr-not-allowed] spec.egress[2]");
        assert!(response["allowed"] == false && names_the_rule != is_unjudged(response), "{response}");
    }
    assert!(is_unjudged(&all[0]) && !is_unjudged(all.last().unwrap()));
}

#[test]
fn a_rule_that_only_warns_cannot_use_up_the_budget_of_one_that_denies() {
    let (denying, review) =
        ("{name: labels, labels: {forbidden: [a]}}", review(&object(&["8.0.0.0/8"; 5], json!({})), None));
    let first_allowed = |rules: &str| {
        let all = responses(&policy(&format!("rules: [{rules}]")), false, &review);
        all.iter().position(|response| response["allowed"] == true).unwrap()
    };
    // Only matching the other rule comes first, which is less than one of the allowances' strides.
    assert!(first_allowed(&format!("{{name: w, mode: warn, {EGRESS}}}, {denying}")) <= first_allowed(denying) + 1);
}

#[test]
fn an_exempt_object_and_a_change_of_finalizers_always_pass() {
    let rules = format!("rules: [{{name: r, {EGRESS}}}]");
    let exempting =
        policy(&format!("{rules}\nexceptions: [{{name: e, reason: r, rules: [r], match: {{namespaces: [a]}}}}]"));
    let (stored, new) = (object(&["8.0.0.0/8"], json!({"finalizers": ["a"]})), object(&["8.0.0.0/8"], json!({})));
    let all = [
        responses(&exempting, false, &review(&new, None)),
        responses(&policy(&rules), false, &review(&new, Some(&stored))),
    ];
    assert!(all.iter().flatten().all(|response| response["allowed"] == true));
}

#[test]
fn a_patch_is_whole_or_absent() {
    let policy = policy("rules: [{name: r, mutate: overwrite, labels: {forbidden: [x*], required: {a: b}}}]");
    let all = responses(&policy, true, &review(&object(&[], json!({"labels": {"x1": "", "x2": ""}})), None));
    let whole = &all.last().unwrap()["patch"];
    assert!(whole.is_string());
    for response in &all {
        let is_given_up =
            response["patch"].is_null() && response["warnings"][0].as_str().unwrap().contains("is not repaired");
        assert!(response["allowed"] == true && (response["patch"] == *whole || is_given_up), "{response}");
    }
}

#[test]
fn two_oversized_versions_are_never_the_same() {
    let policy = policy(&format!("rules: [{{name: r, {EGRESS}}}]"));
    let oversized = |cidr| {
        review(&object(&[cidr], json!({"list": "LIST"})), Some(&object(&["10.0.0.0/8"], json!({"list": "LIST"}))))
    };
    let body = oversized("8.0.0.0/8").replace(r#""LIST""#, &format!("[{}0]", "0,".repeat(500_000)));
    let reply = decide_counting(policy.cluster(None).unwrap(), false, body.as_bytes(), Allowance::FULL).unwrap().0;
    assert!(reply.contains(r#""allowed":false"#) && reply.contains("[object/malformed] the object:"), "{reply}");
}

#[test]
fn a_rule_that_only_reports_takes_away_no_repair() {
    let looping = "expressions: [{name: e, expression: 'lists.range(3000).all(a, lists.range(3000).all(b, true))'}]";
    let audits = String::from_iter((0..3).map(|number| format!("{{name: a{number}, mode: audit, {looping}}}, ")));
    let policy = policy(&format!("rules: [{audits}{{name: r, mutate: add, labels: {{required: {{a: b}}}}}}]"));
    let body = review(&object(&[], json!({})), None);
    let (reply, steps) =
        decide_counting(policy.cluster(None).unwrap(), true, body.as_bytes(), Allowance::FULL).unwrap();
    assert!(reply.contains(r#""mutated":"r: label/missing""#) && steps < 10_000, "{reply}");
}
