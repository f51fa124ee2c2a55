//! Whether the stored object already had a violation.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

use super::matching::{Match, rule_matches};
use super::stored_traffic::StoredTraffic;
use super::{Request, judge};
use crate::kinds::{Object, network_policy};
use crate::model::{Extent, Violation};
use crate::policy::ClusterRule;
use crate::values::{Direction, Host, Ports};

type Known = HashMap<(Cow<'static, str>, String), Vec<Extent>>;

/// The stored object under one rule. Exceptions are left out of it, so that one which has expired
/// still leaves its objects updatable.
pub(super) struct Baseline<'a> {
    applied: &'a ClusterRule,
    stored: Object<'a>,
    request: Request<'a>,
    has_same_pods: bool,
    violations: OnceCell<Known>,
    traffic: [OnceCell<StoredTraffic>; 2],
}

impl<'a> Baseline<'a> {
    /// `None` on a creation, and where the rule did not match the stored object.
    pub(super) fn new(applied: &'a ClusterRule, object: &Object<'a>, request: &Request<'a>) -> Option<Self> {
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
        let mut ports = HashMap::<_, BTreeMap<_, Vec<_>>>::new();
        // As an update of itself: a rule about changes finds none, and nothing counts as newly claimed.
        for Violation { check, key, extent, .. } in judge::run_checks(self.applied, &self.stored, &self.request, false)
        {
            match extent {
                Extent::Subsets(subsets) => {
                    let all = ports.entry((check, key)).or_default();
                    subsets.into_iter().for_each(|(subset, ports)| all.entry(subset).or_default().extend(ports.iter()));
                }
                extent => known.entry((check, key)).or_default().push(extent),
            }
        }
        // It does not matter which of the stored blocks governed a subset's port.
        for (key, subsets) in ports {
            let sorted = subsets.into_iter().map(|(subset, ranges)| (subset, Ports::from_iter(ranges)));
            known.entry(key).or_default().push(Extent::Subsets(sorted.collect()));
        }
        known
    }

    pub(super) fn had(&self, violation: &Violation) -> bool {
        if let Extent::Traffic { direction, flows, named_ports } = &violation.extent {
            let slot = &self.traffic[usize::from(*direction == Direction::Egress)];
            let traffic = slot.get_or_init(|| StoredTraffic::new(&self.stored, *direction, named_ports));
            return self.has_same_pods && flows.iter().all(|flow| traffic.opened(flow));
        }
        let host = violation.named.host.as_ref().filter(|_| matches!(violation.extent, Extent::Name));
        let keys = std::iter::once(violation.key.clone()).chain(host.and_then(Host::covering_wildcard));
        let known = self.violations.get_or_init(|| self.known());
        let mut extents = keys.filter_map(|key| known.get(&(violation.check.clone(), key))).flatten();
        self.has_same_pods && extents.any(|stored| covers(stored, &violation.extent))
    }
}

fn covers(stored: &Extent, new: &Extent) -> bool {
    match (stored, new) {
        (Extent::Whole, Extent::Whole) | (Extent::Name, Extent::Name) => true,
        (Extent::Excess(stored), Extent::Excess(new)) => new <= stored,
        (Extent::Values(stored), Extent::Values(new)) => stored.contains(new),
        (Extent::Subsets(stored), Extent::Subsets(new)) => new.iter().all(|(subset, ports)| {
            let place = stored.binary_search_by(|(name, _)| name.cmp(subset));
            ports.is_empty() || place.is_ok_and(|place| stored[place].1.contains(ports))
        }),
        (Extent::Sources { addresses, routes }, Extent::Sources { addresses: new_addresses, routes: new_routes }) => {
            addresses.contains(new_addresses) && new_routes.is_subset(routes)
        }
        _ => false,
    }
}
