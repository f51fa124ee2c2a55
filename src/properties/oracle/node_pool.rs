//! The nodes that a NodePool could launch, how many, and for how long.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Dice, Model, Offence, items, texts};

pub(super) const MODEL: Model = Model {
    kind: "NodePool",
    generate,
    checks: &[
        ("nodepool/requirement-not-allowed", "nodePool: {requirements: {colour: [red], size: {min: 2, max: 8}}}"),
        (
            "nodepool/taint-missing",
            "nodePool: {requiredTaints: [{key: agents, effect: NoSchedule}, {key: colour, effect: NoExecute}]}",
        ),
        ("nodepool/limit-exceeded", "nodePool: {maxLimits: {cpu: 10, size: 10}}"),
        ("nodepool/duration-out-of-range", "nodePool: {expireAfter: {min: 10h, max: 100h}}"),
    ],
    exceptions: "[{strings: [colour]}, {strings: [size, agents]}, {strings: [cpu, expireAfter]}, {hosts: ['**.com']}]",
    offences,
};

fn generate(dice: &mut Dice, _: bool) -> Value {
    let colours = "[{key: colour, operator: In, values: [red]}, {key: colour, operator: In, values: [red, blue]},
        {key: colour, operator: NotIn, values: [blue]}, {key: colour, operator: In, values: [blue, green]}]";
    let sizes = "[{key: size, operator: Gt, values: ['1']}, {key: size, operator: Lt, values: ['9']},
        {key: size, operator: Lt, values: ['17']}, {key: size, operator: In, values: ['4', '16']}]";
    let requirements = [dice.some(2, |dice| dice.one_of(colours)), dice.some(3, |dice| dice.one_of(sizes))].concat();
    let taints = "[{key: agents, effect: NoSchedule}, {key: agents, effect: NoExecute}, {key: colour, value: a, effect: NoExecute}]";
    let (taints, expiry) = (dice.some(3, |dice| dice.one_of(taints)), dice.one_of("[1h, 5h, 50h, 200h, 500h, Never]"));
    let template = json!({
        "metadata": {"labels": dice.one_of("[{}, {}, {}, {colour: red}, {colour: blue}]")},
        "spec": {"requirements": requirements, "taints": taints, "expireAfter": expiry},
    });
    let limits = json!({"cpu": dice.one_of("[null, 5, 20, 50]"), "size": dice.one_of("[5, 5, 20]")});
    json!({"apiVersion": "karpenter.sh/v1", "spec": {"limits": limits, "template": template}})
}

/// The values that a node's label could have. The empty one is its absence.
fn possible<'v>(template: &'v Value, key: &str) -> Vec<&'v str> {
    if let Some(value) = template["metadata"]["labels"][key].as_str() {
        return vec![value];
    }
    let meets = |value: &str, entry: &Value| {
        let compared = || Some(value.parse::<u32>().ok()?.cmp(&entry["values"][0].as_str()?.parse().ok()?));
        match entry["operator"].as_str().unwrap() {
            "In" => texts(&entry["values"]).any(|listed| listed == value),
            "NotIn" => texts(&entry["values"]).all(|listed| listed != value),
            "Gt" => compared().is_some_and(|order| order.is_gt()),
            _ => compared().is_some_and(|order| order.is_lt()),
        }
    };
    let entries = || items(&template["spec"]["requirements"]).iter().filter(|entry| entry["key"] == key);
    let all = ["", "red", "blue", "green", "other", "1", "4", "6", "12", "16", "99"];
    let left: Vec<_> = all.into_iter().filter(|value| entries().all(|entry| meets(value, entry))).collect();
    // Karpenter reads requirements that contradict each other as DoesNotExist.
    if left.is_empty() { vec![""] } else { left }
}

fn offences(check: &str, object: &Value) -> BTreeSet<Offence> {
    let (spec, template) = (&object["spec"], &object["spec"]["template"]);
    let mut found = BTreeSet::new();
    let mut add = |name: &str, rest: &dyn ToString| {
        found.insert(Offence { name: Some(name.to_owned()), rest: rest.to_string(), ..Offence::default() });
    };
    match check {
        "nodepool/requirement-not-allowed" => {
            for (key, allowed) in [("colour", &["red"][..]), ("size", &["4", "6"])] {
                possible(template, key)
                    .iter()
                    .filter(|value| !allowed.contains(value))
                    .for_each(|value| add(key, value));
            }
        }
        "nodepool/taint-missing" => {
            for (key, effect) in [("agents", "NoSchedule"), ("colour", "NoExecute")] {
                if !items(&template["spec"]["taints"])
                    .iter()
                    .any(|taint| taint["key"] == key && taint["effect"] == effect)
                {
                    add(key, &effect);
                }
            }
        }
        "nodepool/limit-exceeded" => {
            for resource in ["cpu", "size"] {
                let reached =
                    (11..=60).filter(|amount| spec["limits"][resource].as_u64().is_none_or(|limit| *amount <= limit));
                reached.for_each(|amount| add(resource, &amount));
            }
        }
        _ => {
            let hours = template["spec"]["expireAfter"].as_str().unwrap().trim_end_matches('h').parse().unwrap_or(600);
            // Each hour that a node lives too long, or dies too early.
            (101..=hours).chain(hours..10).for_each(|hour: u32| add("expireAfter", &hour));
        }
    }
    found
}
