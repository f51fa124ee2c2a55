//! The pairs of classes that could connect, found without trying them all.
//!
//! Most isolated pods name their few peers. Each pair is looked for from the end that names fewer.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::TooLarge;
use super::classes::Class;
use super::decision::Other;
use super::pod::PortNames;
use super::version::{Profile, Version};
use crate::values::Ports;
use crate::views::{Action, Direction};

pub(super) const MAX_PAIRS: usize = 5_000_000;
/// A class that names no more than this is followed to its peers, whatever those are like.
const FEW: usize = 256;

/// How many classes one may connect with, in one direction.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Breadth {
    Few,
    Many,
    /// Even a pod that no selector picks.
    Any,
    /// No policy binds it.
    Free,
}

/// One end of the pairs.
struct Candidate<'c> {
    class: usize,
    breadth: Breadth,
    /// Lists of the classes that its rules name. It is `None` if any class may do.
    named: Option<Vec<&'c [usize]>>,
}

/// The classes that the selectors of each version pick.
struct Picked {
    by_selector: Vec<Vec<Vec<usize>>>,
    on_host_network: Vec<usize>,
}

impl Picked {
    fn new(classes: &[Class], versions: &[Version], direction: Direction) -> Self {
        let mut by_selector = Vec::from_iter(versions.iter().map(|version| vec![Vec::new(); version.selector_count()]));
        let mut on_host_network = Vec::new();
        for (place, class) in classes.iter().enumerate().filter(|(_, class)| class.is_asked(direction)) {
            for (state, lists) in
                class.states.iter().zip(&mut by_selector).filter_map(|(state, lists)| Some((state.as_ref()?, lists)))
            {
                state.profile.picks.iter().for_each(|(id, _)| lists[*id as usize].push(place));
                on_host_network.extend(state.profile.is_on_host_network.then_some(place));
            }
        }
        Self { by_selector, on_host_network }
    }

    /// These are the classes of the other end.
    fn candidate(&self, place: usize, class: &Class, direction: Direction, ports: &Ports) -> Candidate<'_> {
        let stranger = Profile { ports: PortNames::UNKNOWN, ..Profile::default() };
        if class.links(direction).next().is_none() {
            return Candidate { class: place, breadth: Breadth::Free, named: None };
        }
        if class
            .states
            .iter()
            .flatten()
            .any(|state| !state.decide(direction, Other::Pod(&stranger), ports).possible.is_empty())
        {
            return Candidate { class: place, breadth: Breadth::Any, named: None };
        }
        let mut named = vec![&self.on_host_network[..]];
        for (state, lists) in class.states.iter().zip(&self.by_selector) {
            let rules = state.iter().flat_map(|state| state.chain(direction)).flat_map(|link| &link.side.rules);
            let pickers = rules.filter(|rule| rule.action != Action::Deny).flat_map(|rule| rule.peer_pickers());
            named.extend(pickers.map(|picker| &lists[picker.id as usize][..]));
        }
        let count: usize = named.iter().map(|list| list.len()).sum();
        Candidate { class: place, breadth: if count <= FEW { Breadth::Few } else { Breadth::Many }, named: Some(named) }
    }
}

/// The classes of one end.
struct Ends<'c> {
    /// They are sorted by breadth.
    candidates: Vec<Candidate<'c>>,
    /// By the place of the class. It is `None` for one that is not of this end.
    breadths: Vec<Option<Breadth>>,
}

impl<'c> Ends<'c> {
    fn new(classes: &[Class], others: &'c Picked, direction: Direction, ports: &Ports) -> Self {
        let asked = classes.par_iter().enumerate().filter(|(_, class)| class.is_asked(direction));
        let mut candidates: Vec<_> =
            asked.map(|(place, class)| others.candidate(place, class, direction, ports)).collect();
        candidates.sort_by_key(|candidate| candidate.breadth);
        let mut breadths = vec![None; classes.len()];
        candidates.iter().for_each(|candidate| breadths[candidate.class] = Some(candidate.breadth));
        Self { candidates, breadths }
    }

    /// Those that a candidate of the other end may connect with, of those whose breadth is wanted.
    fn partners(&self, other: &Candidate, is_wanted: impl Fn(Breadth) -> bool) -> Vec<usize> {
        let wanted = &self.candidates[self.candidates.partition_point(|own| !is_wanted(own.breadth))..];
        match &other.named {
            Some(lists) if lists.iter().map(|list| list.len()).sum::<usize>() < wanted.len() => {
                let mut named = lists.concat();
                named.retain(|class| self.breadths[*class].is_some_and(&is_wanted));
                named.sort_unstable();
                named.dedup();
                named
            }
            _ => wanted.iter().map(|own| own.class).collect(),
        }
    }

    /// The free classes, joined wherever the same versions hold them.
    fn free(&self, classes: &[Class]) -> Vec<Vec<usize>> {
        let mut by_versions = BTreeMap::<_, Vec<_>>::new();
        for Candidate { class, .. } in self.candidates.iter().filter(|own| own.breadth == Breadth::Free) {
            by_versions.entry(classes[*class].states.each_ref().map(Option::is_some)).or_default().push(*class);
        }
        by_versions.into_values().collect()
    }
}

/// Classes are known by their places.
pub(super) struct Pairs {
    /// Each source with a destination, where a policy binds at least one of them.
    pub(super) bound: Vec<(usize, usize)>,
    /// The sources that no policy binds, and the destinations. Any class of a list stands for the others there.
    pub(super) free: [Vec<Vec<usize>>; 2],
}

pub(super) fn find(classes: &[Class], versions: &[Version], ports: &Ports) -> Result<Pairs, TooLarge> {
    let [as_source, as_destination] = Direction::BOTH.map(|direction| Picked::new(classes, versions, direction));
    let sources = Ends::new(classes, &as_destination, Direction::Egress, ports);
    let destinations = Ends::new(classes, &as_source, Direction::Ingress, ports);
    let mut bound = Vec::new();
    let mut add = |pairs: &mut dyn Iterator<Item = (usize, usize)>| {
        bound.extend(pairs);
        if bound.len() > MAX_PAIRS { Err(TooLarge::Pairs) } else { Ok(()) }
    };
    for source in sources.candidates.iter().filter(|own| own.breadth != Breadth::Free) {
        let partners = destinations.partners(source, |breadth| breadth >= source.breadth);
        add(&mut partners.into_iter().map(|destination| (source.class, destination)))?;
    }
    for destination in &destinations.candidates {
        let partners = sources.partners(destination, |breadth| breadth > destination.breadth);
        add(&mut partners.into_iter().map(|source| (source, destination.class)))?;
    }
    Ok(Pairs { bound, free: [sources.free(classes), destinations.free(classes)] })
}
