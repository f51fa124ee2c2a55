//! The addresses that Calico's selectors stand for, by the NetworkSets that they pick.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Doubt;
use super::matching::{Namespace, Pick, Selector};
use super::policy::Peer;
use super::snapshot::AddressSet;
use super::tiers::Placed;
use crate::values::Addresses;
use crate::views::{Selection, Sets};

/// Puts the addresses of the sets that a selector picks in its place.
pub(super) fn resolve(policies: &mut [Placed], sets: &[AddressSet], namespaces: &[Namespace]) {
    let by_name: HashMap<_, _> = namespaces.iter().map(|namespace| (&namespace.name, namespace)).collect();
    let homes = Vec::from_iter(sets.iter().map(|set| by_name.get(&set.home).copied().filter(|_| !set.is_global)));
    policies.par_iter_mut().for_each(|Placed { policy, .. }| {
        let picked_by = |selection: &Selection| {
            let selector = Selector::new(selection, policy.home.as_deref());
            PickedSets::new(
                selector,
                sets.iter().zip(&homes).filter_map(|(set, home)| Some((set, selector.pick_set(set, *home)?))),
            )
        };
        for rule in policy.sides.iter_mut().flat_map(|side| &mut side.rules) {
            let mut resolved = Vec::new();
            for peer in &rule.peers {
                match peer {
                    Peer::Sets(own) => resolved.extend(picked_by(&own.selection).inside(own)),
                    Peer::OutsideSets(own) => resolved.extend(picked_by(&own.1).outside(&own.0)),
                    _ => {}
                }
            }
            rule.peers.extend(
                resolved
                    .into_iter()
                    .filter(|(addresses, _)| !addresses.is_empty())
                    .map(|(addresses, doubt)| Peer::addresses(addresses, doubt)),
            );
        }
    });
}

/// The addresses of the sets that a selector picks.
#[derive(Default)]
struct PickedSets {
    count: usize,
    certain: Addresses,
    possible: Addresses,
    doubt: Option<Doubt>,
}

impl PickedSets {
    fn new<'s>(selector: Selector, sets: impl Iterator<Item = (&'s AddressSet, Pick)>) -> Self {
        let (mut picked, mut certain, mut possible) = (Self::default(), Vec::new(), Vec::new());
        for (set, pick) in sets {
            let unread = || set.addresses.is_none().then(|| "the nets of a set cannot be read".into());
            let doubt = pick.doubt(selector.formula).or_else(unread);
            let list = if doubt.is_some() { &mut possible } else { &mut certain };
            list.extend(set.addresses.clone().unwrap_or_else(Addresses::all).iter());
            (picked.count, picked.doubt) = (picked.count + 1, picked.doubt.or(doubt));
        }
        Self { certain: certain.into_iter().collect(), possible: possible.into_iter().collect(), ..picked }
    }

    fn inside(self, peer: &Sets) -> [(Addresses, Option<Doubt>); 2] {
        let certain = (self.certain.intersection(&peer.within), None);
        if self.count == 0 && peer.expects_a_set {
            return [certain, (peer.within.clone(), Some("the input holds no set that the selector picks".into()))];
        }
        [certain, (self.possible.intersection(&peer.within), self.doubt)]
    }

    fn outside(self, addresses: &Addresses) -> [(Addresses, Option<Doubt>); 2] {
        let left = addresses.without(&self.certain);
        [(left.without(&self.possible), None), (left.intersection(&self.possible), self.doubt)]
    }
}
