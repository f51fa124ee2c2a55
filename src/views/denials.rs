//! What the deny rules of one object certainly take away from its later rules.

use std::collections::BTreeMap;
use std::net::IpAddr;

use super::{Action, Peer, Peers, PodPeer, PodSet, PodSets, TrafficRule};
use crate::budget;
use crate::document::{Cause, Gap};
use crate::values::{Addresses, Ports};

/// Peers that are denied on some ports.
pub(crate) struct Denial {
    /// The place of the first rule that comes after it.
    place: usize,
    pub(crate) peers: Peers,
    pub(crate) ports: Ports,
}

/// The denials of one list of rules, in order.
#[derive(Default)]
pub(crate) struct Denials {
    all: Vec<Denial>,
    /// The first deny rule that has a placeholder, by its place.
    first_unknown: Option<(usize, Gap)>,
}

/// The peers that a run of deny rules names for one set of ports.
#[derive(Default)]
struct Gathered {
    ranges: Vec<(IpAddr, IpAddr)>,
    pods: Vec<PodSet>,
    is_unlimited: bool,
}

impl Gathered {
    fn add(&mut self, rule: &TrafficRule) {
        self.is_unlimited |= rule.peers.means_all();
        for (node, peer) in rule.peers.readable().take_while(|_| !budget::is_spent()) {
            match peer {
                Peer::Addresses(Ok(block)) if block.limit.is_none() => {
                    budget::hold(2 * size_of_val(block.addresses.as_slice()));
                    self.ranges.extend(block.addresses.iter());
                }
                Peer::Pods(PodPeer::Selected(own)) if own.formula.first_doubt().is_some() => {}
                Peer::Pods(pods) => self.pods.push(PodSet::of(pods, node)),
                _ => {}
            }
        }
    }

    fn into_peers(self) -> Peers {
        let addresses = if self.is_unlimited { Addresses::all() } else { self.ranges.into_iter().collect() };
        let pods = (!self.pods.is_empty()).then(|| PodSets::from_iter(self.pods).into());
        Peers { addresses, pods, is_unlimited: self.is_unlimited }
    }
}

/// The ports that a deny rule matches whatever the pods name theirs. One protocol with no ports is not all of those.
fn certain_ports(rule: &TrafficRule) -> Ports {
    let entries = rule.ports.readable().map(|(_, entry)| entry).filter(|entry| entry.name.is_none());
    let each = entries
        .map(|entry| if entry.is_omitted { entry.ports.clone() } else { entry.ports.without(&Ports::portless()) });
    each.flat_map(|ports| Vec::from_iter(ports.iter())).collect()
}

impl Denials {
    /// Deny rules that follow one another are joined, so that a long list of them is subtracted in one step.
    pub(crate) fn of(rules: &[TrafficRule]) -> Self {
        let (mut denials, mut place) = (Self::default(), 0);
        for run in rules.chunk_by(|a, b| a.action == b.action) {
            let mut by_ports = BTreeMap::<Ports, Gathered>::new();
            place += run.len();
            for rule in run.iter().filter(|rule| rule.action == Action::Deny).take_while(|_| !budget::is_spent()) {
                if let Some(gap) = rule.gaps().find(|gap| gap.cause == Cause::Unknown) {
                    denials.first_unknown.get_or_insert_with(|| (place, gap.clone()));
                }
                // A part that is not understood may narrow the rule.
                if rule.narrowing.is_none() && rule.gaps().all(|gap| gap.cause == Cause::Unknown) {
                    budget::hold(2 * size_of::<(Denial, Gathered)>());
                    by_ports.entry(certain_ports(rule)).or_default().add(rule);
                }
            }
            denials.all.extend(by_ports.into_iter().map(|(ports, peers)| Denial {
                place,
                peers: peers.into_peers(),
                ports,
            }));
        }
        denials
    }

    /// Those that come before the rule at this place.
    pub(crate) fn before(&self, place: usize) -> &[Denial] {
        &self.all[..self.all.partition_point(|denial| denial.place <= place)]
    }

    /// Why more may be denied before it.
    pub(crate) fn doubt_before(&self, place: usize) -> Option<&Gap> {
        self.first_unknown.as_ref().filter(|(own, _)| *own <= place).map(|(_, gap)| gap)
    }
}
