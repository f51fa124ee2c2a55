//! Finding the one stored NetworkPolicy rule that opened some traffic, without trying them all.

use std::collections::{BTreeSet, HashMap};
use std::net::IpAddr;

use crate::document::{Cause, Gap};
use crate::kinds::{Object, network_policy};
use crate::values::{Direction, Flow, PodSet, Point, Ports};

/// Ranges, each with its rule, that can be asked which of them hold a point.
struct Stabbing<T> {
    /// Sorted by start.
    ranges: Vec<(T, T, usize)>,
    /// Seen as a search tree over `ranges`: the furthest end below each middle.
    reach: Vec<T>,
}

impl<T: Point> Stabbing<T> {
    fn new(mut ranges: Vec<(T, T, usize)>) -> Self {
        fn fill<T: Point>(reach: &mut [T]) -> Option<T> {
            let (left, rest) = reach.split_at_mut(reach.len() / 2);
            let (middle, right) = rest.split_first_mut()?;
            *middle = [fill(left), fill(right)].into_iter().flatten().fold(*middle, T::max);
            Some(*middle)
        }
        ranges.sort_unstable();
        let mut reach: Vec<_> = ranges.iter().map(|range| range.1).collect();
        fill(&mut reach);
        Self { ranges, reach }
    }

    fn holding(&self, (low, high): (T, T)) -> impl Iterator<Item = usize> {
        let mut pending = vec![(0, self.ranges.len())];
        std::iter::from_fn(move || {
            while let Some((from, to)) = pending.pop() {
                let middle = from + (to - from) / 2;
                if from == to || self.reach[middle] < high {
                    continue;
                }
                pending.push((from, middle));
                let (start, end, rule) = self.ranges[middle];
                if start <= low {
                    pending.push((middle + 1, to));
                    if end >= high {
                        return Some(rule);
                    }
                }
            }
            None
        })
    }
}

struct StoredRule {
    flow: Flow,
    pods: BTreeSet<PodSet>,
    has_no_peers: bool,
}

impl StoredRule {
    fn opened(&self, flow: &Flow) -> bool {
        let selected = |pods: &PodSet| self.pods.contains(pods) || self.pods.iter().any(|wider| wider.is_subset(pods));
        self.flow.ports.contains(&flow.ports)
            && self.flow.addresses.contains(&flow.addresses)
            && (self.has_no_peers || flow.pods.iter().flat_map(|all| all.iter()).all(selected))
    }
}

pub(super) struct StoredTraffic {
    rules: Vec<StoredRule>,
    by_address: Stabbing<IpAddr>,
    by_port: Stabbing<u32>,
    /// Each set of pods is filed under its rarest condition, or under "" if it has none.
    by_condition: HashMap<String, Vec<usize>>,
}

impl StoredTraffic {
    pub(super) fn new(stored: &Object, direction: Direction, named_ports: &[String]) -> Self {
        let read = |rule: network_policy::Rule| {
            // A placeholder counts as every port, as it does in the new version.
            let unread = |gap: Box<Gap>| if gap.cause == Cause::Unknown { Ports::all() } else { Ports::default() };
            let mut flow = Flow { ports: rule.ports(named_ports).unwrap_or_else(unread), ..rule.reach() };
            let pods = flow.pods.take().iter().flat_map(|all| all.iter().cloned()).collect();
            StoredRule { flow, pods, has_no_peers: rule.peers().is_ok_and(|peers| peers.is_empty()) }
        };
        let rules: Vec<_> = network_policy::rules(stored, direction).into_iter().flatten().map(read).collect();
        let numbered = || rules.iter().enumerate();
        let mut counts = HashMap::<&str, usize>::new();
        rules
            .iter()
            .flat_map(|rule| &rule.pods)
            .flatten()
            .for_each(|condition| *counts.entry(condition).or_default() += 1);
        let mut by_condition = HashMap::<String, Vec<usize>>::new();
        for (number, rule) in numbered() {
            let rarest =
                rule.pods.iter().map(|pods| pods.iter().min_by_key(|condition| counts.get(condition.as_str())));
            for condition in rarest.chain(rule.has_no_peers.then_some(None)) {
                by_condition.entry(condition.cloned().unwrap_or_default()).or_default().push(number);
            }
        }
        let by_address = numbered()
            .flat_map(|(number, rule)| rule.flow.addresses.iter().map(move |(low, high)| (low, high, number)));
        let by_port =
            numbered().flat_map(|(number, rule)| rule.flow.ports.iter().map(move |(low, high)| (low, high, number)));
        Self {
            by_address: Stabbing::new(by_address.collect()),
            by_port: Stabbing::new(by_port.collect()),
            by_condition,
            rules,
        }
    }

    pub(super) fn opened(&self, flow: &Flow) -> bool {
        let Some(ports) = flow.ports.iter().next() else { return true };
        let by_peer: Box<dyn Iterator<Item = usize>> = match flow.addresses.iter().next() {
            Some(addresses) => Box::new(self.by_address.holding(addresses)),
            None => {
                let conditions =
                    flow.pods.iter().filter_map(|all| all.first()).flatten().map(String::as_str).chain([""]);
                Box::new(conditions.filter_map(|condition| self.by_condition.get(condition)).flatten().copied())
            }
        };
        // The rule is in both lists, so the search ends with the shorter one.
        by_peer.zip(self.by_port.holding(ports)).any(|(a, b)| self.rules[a].opened(flow) || self.rules[b].opened(flow))
    }
}
