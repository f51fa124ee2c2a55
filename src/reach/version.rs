//! One snapshot, ready to be asked: its policies in order, and for each pod the selectors that pick it.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use indexmap::IndexSet;
use rayon::prelude::*;

use super::matching::{MAX_MATCHES, Namespace, Pick, PodIndex, Selector};
use super::pod::{Pod, PodName, PortNames};
use super::policy::{Picker, Side};
use super::snapshot::Snapshot;
use super::tiers::{self, Placed};
use super::{Doubt, TooLarge, address_sets};
use crate::views::Direction;

/// All that policies can tell of a pod.
#[derive(Default, PartialEq, Eq, Hash)]
pub(super) struct Profile {
    /// The numbers of the selectors that may pick it, sorted.
    pub(super) picks: Vec<(u32, Pick)>,
    /// Only the names that some rule has.
    pub(super) ports: PortNames,
    pub(super) is_on_host_network: bool,
}

impl Profile {
    pub(super) fn pick_by(&self, picker: &Picker) -> Option<Pick> {
        self.picks.binary_search_by_key(&picker.id, |(id, _)| *id).ok().map(|place| self.picks[place].1)
    }
}

/// The state of a cluster, now or in the baseline.
pub(super) struct Version {
    policies: Vec<Placed>,
    /// For each selector, the places of the policies whose subject it is.
    by_subject: Vec<Vec<u32>>,
    pub(super) profiles: IndexSet<Profile>,
    /// Each pod with the place of its profile, sorted.
    pub(super) pods: Vec<(PodName, usize)>,
}

impl Version {
    pub(super) fn new(mut snapshot: Snapshot) -> Result<Self, TooLarge> {
        let mut pods = Vec::from_iter(std::mem::take(&mut snapshot.pods).into_values());
        pods.par_sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let namespaces = namespaces(&snapshot, &pods);
        let mut policies = tiers::in_order(snapshot.policies.into_values().flat_map(|(_, own)| own), &snapshot.tiers);
        let sets = Vec::from_iter(snapshot.sets.into_values());
        address_sets::resolve(&mut policies, &sets, &namespaces);

        let (numbers, picked) = pick_all(&policies, &PodIndex::new(&pods, &namespaces))?;
        let pickers = policies.iter_mut().flat_map(|placed| placed.policy.pickers_mut());
        pickers.zip(numbers).for_each(|(picker, id)| picker.id = id);
        let mut by_subject = vec![Vec::new(); picked.len()];
        policies.iter().zip(0..).for_each(|(placed, place)| by_subject[placed.policy.subject.id as usize].push(place));

        let mut picks = vec![Vec::new(); pods.len()];
        for (places, id) in picked.into_iter().zip(0..) {
            places.into_iter().for_each(|(place, pick)| picks[place as usize].push((id, pick)));
        }
        let rules = policies.iter().flat_map(|placed| placed.policy.rules());
        let port_names: HashSet<_> = rules.flat_map(|rule| &rule.port_names).map(|(name, _)| name).collect();
        let mut profiles = IndexSet::new();
        let profiled = |(Pod { name, mut ports, is_on_host_network, .. }, picks)| {
            ports.known.retain(|(name, _)| port_names.contains(name));
            ports.is_open &= !port_names.is_empty();
            (name, profiles.insert_full(Profile { picks, ports, is_on_host_network }).0)
        };
        let pods = pods.into_iter().zip(picks).map(profiled).collect();
        Ok(Self { policies, by_subject, profiles, pods })
    }

    pub(super) fn selector_count(&self) -> usize {
        self.by_subject.len()
    }

    /// The policies that may bind such a pod in a direction, in the order in which they decide.
    pub(super) fn chain(&self, profile: &Profile, direction: Direction) -> Vec<Link<'_>> {
        if profile.is_on_host_network {
            return Vec::new();
        }
        let mut places = Vec::new();
        for (id, pick) in &profile.picks {
            places.extend(self.by_subject[*id as usize].iter().map(|place| (*place, *pick)));
        }
        places.sort_unstable_by_key(|(place, _)| *place);
        let link = |(place, pick): (u32, Pick)| {
            let placed = &self.policies[place as usize];
            let (policy, side) = (&placed.policy, placed.policy.side(direction));
            let doubt = pick.doubt(&policy.subject.selection.formula).or_else(|| policy.doubt.clone());
            (side.denies_by_default || !side.rules.is_empty()).then_some(Link { placed, side, doubt })
        };
        places.into_iter().filter_map(link).collect()
    }
}

/// A policy that may bind a pod.
pub(super) struct Link<'v> {
    pub(super) placed: &'v Placed,
    pub(super) side: &'v Side,
    pub(super) doubt: Option<Doubt>,
}

/// In the order of the pods, which are sorted.
fn namespaces(snapshot: &Snapshot, pods: &[Pod]) -> Vec<Namespace> {
    let mut rest = pods.iter().zip(0..).peekable();
    let namespace = |name: &Option<Arc<str>>| {
        let own = std::iter::from_fn(|| rest.next_if(|(pod, _)| pod.name.namespace() == name.as_deref()));
        Namespace { name: name.clone(), labels: snapshot.labels_of(name), pods: own.map(|(_, place)| place).collect() }
    };
    snapshot.namespaces.keys().map(namespace).collect()
}

/// The pods that one selector may pick.
type Picked = Vec<(u32, Pick)>;

/// A number for each picker of the policies, and the pods of each number. Equal selectors are tried once.
fn pick_all(policies: &[Placed], index: &PodIndex) -> Result<(Vec<u32>, Vec<Picked>), TooLarge> {
    let (mut selectors, mut numbers) = (IndexSet::new(), Vec::new());
    for Placed { policy, .. } in policies {
        let own = policy.pickers().map(|picker| Selector::new(&picker.selection, policy.home.as_deref()));
        numbers.extend(own.map(|selector| selectors.insert_full(selector).0 as u32));
    }
    let count = AtomicUsize::new(0);
    let pick = |selector: Selector| {
        let picked = index.picked_by(selector);
        if count.fetch_add(picked.len(), Ordering::Relaxed) + picked.len() > MAX_MATCHES {
            Err(TooLarge::Matches)
        } else {
            Ok(picked)
        }
    };
    Ok((numbers, Vec::from_iter(selectors).into_par_iter().map(pick).collect::<Result<_, _>>()?))
}
