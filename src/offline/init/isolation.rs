//! The rules that require isolation, for a first policy.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::propose::{literal, rule_text};
use crate::checks::NOT_ISOLATED;
use crate::kinds::Kind;
use crate::manifests::{Found, Inputs, ReadOptions};
use crate::offline::Session;
use crate::offline::isolation::KnownIsolation;
use crate::values::text::counted;
use crate::views::Direction;

/// Which namespaces are isolated in one direction.
pub(super) struct Census {
    direction: Direction,
    count: usize,
    open: BTreeSet<String>,
}

/// One for each direction, over the Namespace objects of the inputs.
pub(super) fn take_census(session: &Session) -> [Census; 2] {
    let known = KnownIsolation::of(&session.inputs, &Inputs::default(), None, &session.reading);
    let read = |found: &Found| {
        let builds = found.in_every_build().into_iter().filter(|namespace| !namespace.is_terminating());
        let each = builds.filter_map(|namespace| {
            let name = namespace.place.namespace()?;
            let is_isolated = |direction| matches!(known.now.isolate(&namespace, direction), Ok(true));
            Some((name.to_owned(), Direction::BOTH.map(is_isolated)))
        });
        Some(Vec::from_iter(each))
    };
    let reading = ReadOptions { kinds: vec![Kind::namespace()], ..session.reading.clone() };
    let mut by_name = BTreeMap::<_, Vec<_>>::new();
    for (name, are_isolated) in session.inputs.collect(&reading, read).into_iter().flatten() {
        by_name.entry(name).or_default().push(are_isolated);
    }
    std::array::from_fn(|place| {
        let open = by_name.iter().filter(|(_, copies)| copies.iter().any(|are_isolated| !are_isolated[place]));
        Census {
            direction: Direction::BOTH[place],
            count: by_name.len(),
            open: open.map(|(name, _)| name.clone()).collect(),
        }
    })
}

impl Census {
    pub(super) fn has_namespaces(&self) -> bool {
        self.count > 0
    }

    fn is_enforced(&self) -> bool {
        2 * self.open.len() < self.count
    }

    fn name(&self) -> String {
        format!("{}-isolation", self.direction.name())
    }

    fn tally(&self) -> String {
        if self.count == 0 {
            return "no Namespace object was read".to_owned();
        }
        format!(
            "{} isolation is missing in {} of {}",
            self.direction.name(),
            self.open.len(),
            counted(self.count, "namespace")
        )
    }

    pub(super) fn rule(&self) -> String {
        let block = json!({self.direction.name(): {"requireIsolation": true}});
        let purpose = format!("A pod that no policy selects has no limit on its {}.", self.direction.name());
        if self.is_enforced() {
            return rule_text(&purpose, &json!({"name": self.name(), "networkPolicy": block}));
        }
        let comment = format!("{purpose} This only records, since {}.", self.tally());
        rule_text(&comment, &json!({"name": self.name(), "mode": "audit", "networkPolicy": block}))
    }

    /// One for all the namespaces that the enforced rule would deny.
    pub(super) fn exception(&self) -> Option<Value> {
        (self.is_enforced() && !self.open.is_empty()).then(|| {
            json!({
                "name": format!("no-{}", self.name()),
                "reason": "TODO: say why these are open, or give each a default deny and remove this.",
                "rules": [self.name()],
                "checks": [NOT_ISOLATED],
                "match": {"namespaces": Vec::from_iter(self.open.iter().map(|name| literal(name)))},
            })
        })
    }

    /// What the user must know where the rule is not enforced.
    pub(super) fn warning(&self) -> Option<String> {
        (self.has_namespaces() && !self.is_enforced()).then(|| {
            format!(
                "{}, where the lists of CIDRs limit no pod that lacks a policy; the rule {} only records that",
                self.tally(),
                self.name()
            )
        })
    }
}
