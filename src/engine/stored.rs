//! Whether the stored object already had a violation.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;

use super::matching::{Match, rule_matches};
use super::stored_traffic::StoredTraffic;
use super::{Request, judge};
use crate::model::{Extent, Violation};
use crate::objects::{Object, network_policy};
use crate::policy::Applied;
use crate::values::{Direction, Ports};

type Known = HashMap<(Cow<'static, str>, String), Vec<Extent>>;

/// The stored object under one rule. Exceptions are left out of it, so that one which has expired
/// still leaves its objects updatable.
pub(super) struct Baseline<'a> {
    applied: &'a Applied,
    stored: Object<'a>,
    request: Request<'a>,
    has_same_pods: bool,
    violations: OnceCell<Known>,
    traffic: [OnceCell<StoredTraffic>; 2],
}

impl<'a> Baseline<'a> {
    /// `None` on a creation, and where the rule did not match the stored object.
    pub(super) fn new(applied: &'a Applied, object: &Object<'a>, request: &Request<'a>) -> Option<Self> {
        let stored = object.revised(request.stored?.root());
        if matches!(rule_matches(applied, &stored, request), Match::No(_)) {
            return None;
        }
        Some(Self {
            applied,
            has_same_pods: network_policy::selected_pods(&stored) == network_policy::selected_pods(object),
            stored,
            request: *request,
            violations: OnceCell::new(),
            traffic: Default::default(),
        })
    }

    fn known(&self) -> Known {
        let mut known = Known::new();
        // As an update of itself: a rule about changes finds none, and nothing counts as newly claimed.
        for violation in judge::run_checks(self.applied, &self.stored, &self.request, false) {
            let extents = known.entry((violation.check, violation.key)).or_default();
            match (extents.first_mut(), violation.extent) {
                (Some(Extent::Ports(all)), Extent::Ports(more)) => *all = Ports::union(all, &more),
                (_, extent) => extents.push(extent),
            }
        }
        known
    }

    pub(super) fn had(&self, violation: &Violation) -> bool {
        if let Extent::Traffic { direction, flows, named_ports } = &violation.extent {
            let slot = &self.traffic[usize::from(*direction == Direction::Egress)];
            let traffic = slot.get_or_init(|| StoredTraffic::new(&self.stored, *direction, named_ports));
            return self.has_same_pods && flows.iter().all(|flow| traffic.opened(flow));
        }
        let key = (violation.check.clone(), violation.key.clone());
        let extents = self.violations.get_or_init(|| self.known()).get(&key);
        self.has_same_pods
            && extents.is_some_and(|extents| extents.iter().any(|stored| covers(stored, &violation.extent)))
    }
}

fn covers(stored: &Extent, new: &Extent) -> bool {
    match (stored, new) {
        (Extent::Whole, Extent::Whole) => true,
        (Extent::Excess(stored), Extent::Excess(new)) => new <= stored,
        (Extent::Values(stored), Extent::Values(new)) => stored.contains(new),
        (Extent::Ports(stored), Extent::Ports(new)) => stored.contains(new),
        (Extent::Sources { addresses, routes }, Extent::Sources { addresses: new_addresses, routes: new_routes }) => {
            addresses.contains(new_addresses) && new_routes.is_subset(routes)
        }
        _ => false,
    }
}
