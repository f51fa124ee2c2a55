//! The order in which policies decide. Every plugin's is a case of Calico's: tiers, and in each an order of policies.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::Doubt;
use super::policy::{Policy, Side};
use crate::document::Node;
use crate::kinds::network::calico;
use crate::values::text::quoted;
use crate::views::{Action, Rank};

const ADMIN: &str = "kube-admin";
const BASELINE: &str = "kube-baseline";
/// Where Calico puts NetworkPolicies in its default tier.
const ADDITIVE_ORDER: f64 = 1000.0;

#[derive(Clone, Copy)]
pub(super) struct Tier {
    order: f64,
    /// Whether what none of its policies matches goes on to the next tier.
    pub(super) passes: bool,
}

impl Tier {
    /// `None` if it cannot be read, and is then as good as missing.
    pub(super) fn of(spec: Node) -> Option<Self> {
        let order = calico::order_in(spec).ok()?.unwrap_or(f64::MAX);
        Some(Self { order, passes: spec.get("defaultAction").text().ok()? == Some("Pass") })
    }

    /// The tiers that need no object.
    fn built_in(name: &str) -> Option<Self> {
        match name {
            ADMIN | "adminnetworkpolicy" => Some(Self { order: 1e3, passes: true }),
            Rank::DEFAULT_TIER => Some(Self { order: 1e6, passes: false }),
            BASELINE | "baselineadminnetworkpolicy" => Some(Self { order: 1e7, passes: true }),
            _ => None,
        }
    }
}

/// A policy in its place.
pub(super) struct Placed {
    pub(super) policy: Policy,
    /// The policies of one tier have the same number. Its place, and what it does at its end, may not be known.
    pub(super) tier: (usize, Result<Tier, Doubt>),
    /// Any of the policies of one tier and order may come first, unless both go by name.
    pub(super) order: f64,
    pub(super) goes_by_name: bool,
}

/// The denials of a policy that adds up, as a policy that comes before all the others of its tier.
fn take_denials(policy: &mut Policy) -> Option<Policy> {
    let sides = policy.sides.each_mut().map(|side| Side {
        rules: side.rules.extract_if(.., |rule| rule.action == Action::Deny).collect(),
        denies_by_default: false,
    });
    sides.iter().any(|side| !side.rules.is_empty()).then(|| Policy {
        origin: policy.origin.clone(),
        home: policy.home.clone(),
        is_cluster_wide: policy.is_cluster_wide,
        subject: policy.subject.clone(),
        rank: policy.rank.clone(),
        doubt: policy.doubt.clone(),
        sides,
    })
}

/// The policies in the order in which they decide. Those whose tier has no known place are last.
pub(super) fn in_order(policies: impl Iterator<Item = Policy>, tiers: &HashMap<String, Tier>) -> Vec<Placed> {
    let (mut names, mut all) = (IndexSet::<String>::new(), Vec::new());
    for mut policy in policies {
        let (name, order) = match &policy.rank {
            Ok(Rank::Unranked) => continue,
            Ok(Rank::Additive) => (Rank::DEFAULT_TIER, ADDITIVE_ORDER),
            Ok(Rank::Priority { is_baseline, priority }) => {
                (if *is_baseline { BASELINE } else { ADMIN }, *priority as f64)
            }
            Ok(Rank::Order { tier, order }) => (tier.as_str(), order.unwrap_or(f64::MAX)),
            Err(doubt) => (&**doubt, 0.0),
        };
        let missing = || {
            policy
                .rank
                .clone()
                .err()
                .unwrap_or_else(|| format!("the input does not hold the Tier {}", quoted(name)).into())
        };
        let number = names.get_index_of(name).unwrap_or_else(|| names.insert_full(name.to_owned()).0);
        let tier = (number, Tier::built_in(name).or(tiers.get(name).copied()).ok_or_else(missing));
        let goes_by_name = matches!(policy.rank, Ok(Rank::Order { .. }));
        if policy.rank == Ok(Rank::Additive) {
            let denials = take_denials(&mut policy);
            all.extend(denials.map(|policy| Placed {
                policy,
                tier: tier.clone(),
                order: f64::NEG_INFINITY,
                goes_by_name,
            }));
        }
        all.push(Placed { policy, tier, order, goes_by_name });
    }
    let tier_order = |placed: &Placed| placed.tier.1.as_ref().map_or(f64::INFINITY, |tier| tier.order);
    all.sort_by(|a, b| {
        let by_tier = tier_order(a).total_cmp(&tier_order(b));
        let by_tier = by_tier.then_with(|| {
            if a.tier.0 == b.tier.0 { std::cmp::Ordering::Equal } else { names[a.tier.0].cmp(&names[b.tier.0]) }
        });
        let by_order = by_tier.then(a.order.total_cmp(&b.order)).then(a.goes_by_name.cmp(&b.goes_by_name));
        by_order.then_with(|| a.policy.origin.name.cmp(&b.policy.origin.name))
    });
    all
}
