//! The webhook's verdicts against the oracle's, for each check of each kind.

use std::cell::Cell;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use super::oracle::{Dice, MODELS, Model, parsed};
use super::verdicts::ask;
use crate::policy::Policy;

const DICE: usize = 40;

fn load(block: &str, values: Option<&Value>) -> Policy {
    let mut policy = json!({"version": 1, "rules": [parsed(&format!("{{name: r, {block}}}"))]});
    if let Some(values) = values {
        policy["exceptions"] = json!([{"name": "e", "reason": "It is tested.", "rules": ["r"], "values": values}]);
    }
    Policy::load("policy.yaml", &policy.to_string(), &|_| Ok(Vec::new())).unwrap()
}

fn object(model: &Model, dice: &[u8], is_stored: bool) -> Value {
    let mut object = (model.generate)(&mut Dice(dice.iter()), is_stored);
    // The label keeps an update from passing as one that changes nothing at all.
    let metadata = json!({"name": "a", "namespace": (model.kind != "NodePool").then_some("own"), "labels": {"stored": is_stored.to_string()}});
    json_patch::merge(&mut object, &json!({"kind": model.kind, "metadata": metadata}));
    object
}

/// Whether the webhook denies it, which it may do only under this check.
fn is_denied(policy: &Policy, check: &str, object: &Value, stored: Option<&Value>) -> bool {
    let verdict = ask(policy, false, object, stored);
    let is_denied = verdict["allowed"] == false;
    assert_eq!(verdict["auditAnnotations"]["deny"].as_str(), is_denied.then_some(&*format!("r: {check}")), "{verdict}");
    is_denied
}

/// Runs `holds` on random dice. It gives the expected verdict of each case that counts, and both must occur.
fn for_many<S: Strategy>(what: &str, strategy: &S, holds: impl Fn(S::Value) -> Option<bool>) {
    let counts = [Cell::new(0), Cell::new(0)];
    let result = TestRunner::new(super::seeded()).run(strategy, |value| {
        if let Some(is_denied) = holds(value) {
            counts[usize::from(is_denied)].update(|count| count + 1);
        }
        Ok(())
    });
    result.unwrap_or_else(|failure| panic!("{what}: {failure}"));
    assert!(counts.iter().all(|count| count.get() >= 3), "{what} is hardly tested: {counts:?}");
}

fn an_update_is_denied_exactly_if_it_opens_something_new(model: &Model) {
    let changes = (vec(any::<u8>(), DICE), vec((0..DICE, any::<u8>()), 1..12));
    for (check, block) in model.checks {
        let policy = load(block, None);
        for_many(check, &changes, |(mut dice, changes)| {
            let stored = object(model, &dice, true);
            changes.into_iter().for_each(|(place, number)| dice[place] = number);
            let new = object(model, &dice, false);
            let (before, after) = ((model.offences)(check, &stored), (model.offences)(check, &new));
            assert_eq!(is_denied(&policy, check, &new, None), !after.is_empty(), "{new}\n{after:?}");
            let added = after.difference(&before).next();
            assert_eq!(is_denied(&policy, check, &new, Some(&stored)), added.is_some(), "{stored}\n{new}\n{added:?}");
            (!after.is_empty()).then_some(added.is_some())
        });
    }
}

fn an_exception_admits_its_values_and_nothing_else(model: &Model) {
    let exceptions = parsed(model.exceptions).as_array().unwrap().clone();
    for (check, block) in model.checks {
        let policies: Vec<_> = exceptions.iter().map(|values| load(block, Some(values))).collect();
        for_many(check, &(vec(any::<u8>(), DICE), 0..policies.len()), |(dice, choice)| {
            let (object, values) = (object(model, &dice, false), &exceptions[choice]);
            let offences = (model.offences)(check, &object);
            let outside = offences.iter().find(|offence| !offence.is_within(values));
            let is_meant = offences.iter().all(|offence| offence.is_described_by(values));
            // An exception with a list that means nothing to this check may go either way on what is within it.
            if outside.is_none() && !is_meant {
                return None;
            }
            assert_eq!(
                is_denied(&policies[choice], check, &object, None),
                outside.is_some(),
                "{values}\n{object}\n{outside:?}"
            );
            (!offences.is_empty()).then_some(outside.is_some())
        });
    }
}

macro_rules! for_each_kind {
    ($($kind:ident: $place:literal),*) => {$(
        mod $kind {
            #[test]
            fn updates() {
                super::an_update_is_denied_exactly_if_it_opens_something_new(super::MODELS[$place]);
            }

            #[test]
            fn exceptions() {
                super::an_exception_admits_its_values_and_nothing_else(super::MODELS[$place]);
            }
        }
    )*};
}
for_each_kind!(network_policy: 0, ingress: 1, node_pool: 2, destination_rule: 3);
