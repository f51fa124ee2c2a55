//! Whether the stored object's violations cover one of the new object's.
//!
//! The stored object is read at its narrowest and the new one at its widest. Several stored violations may cover a new
//! one between them, so that merging or splitting rules changes nothing.
//!
//! A new scope is taken one site, path, set of pods and guessed port at a time. What is left of each is addresses on
//! ports. The search finds a stored piece that holds the first of those, subtracts the piece, and goes on with the rest.

use std::cell::{Cell, OnceCell};
use std::collections::{BTreeSet, HashMap, HashSet};
use std::net::IpAddr;
use std::sync::Arc;

use crate::document::Fingerprint;
use crate::model::{Area, CheckId, Name, Scope, Violation};
use crate::values::{Addresses, IntervalTree, Ports, Shared};
use crate::views::{Direction, Path, Peers, PodSet, Site};

/// The most steps that one rule may spend on comparing. A violation that has not changed takes none.
const MAX_STEPS: usize = 4_000_000;

/// What an update does with a violation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Novelty {
    New,
    Stored,
    /// The comparison ran out of steps, so the violation counts as new.
    TooCostly,
}

/// The parts of a violation that must be the same in both objects. The other parts may shrink.
#[derive(PartialEq, Eq, Hash)]
struct Fixed<'s> {
    check: &'s CheckId,
    name: Option<&'s Name>,
    selected: &'s Option<(Direction, Shared<PodSet>)>,
    text: &'s [Fingerprint],
}

impl<'s> Fixed<'s> {
    fn of(Violation { check, scope, .. }: &'s Violation) -> Self {
        let name = scope.name.as_ref().filter(|name| !matches!(name, Name::Export(_)));
        Self { check, name, selected: &scope.selected, text: &scope.text }
    }
}

/// The stored violations that have the same fixed parts.
#[derive(Default)]
struct Group<'s> {
    scopes: Vec<&'s Scope>,
    unchanged: HashSet<&'s Scope>,
    index: OnceCell<Index<'s>>,
}

/// The violations of the stored object under one rule.
pub(super) struct Coverage<'s> {
    groups: HashMap<Fixed<'s>, Group<'s>>,
    steps: Steps,
}

impl<'s> Coverage<'s> {
    pub(super) fn new(stored: &'s [Violation]) -> Self {
        let mut groups = HashMap::<_, Group>::new();
        for violation in stored {
            let group = groups.entry(Fixed::of(violation)).or_default();
            if group.unchanged.insert(&violation.scope) {
                group.scopes.push(&violation.scope);
            }
        }
        Self { groups, steps: Steps::default() }
    }

    pub(super) fn novelty(&self, violation: &'s Violation) -> Novelty {
        let (Some(group), scope) = (self.groups.get(&Fixed::of(violation)), &violation.scope) else {
            return Novelty::New;
        };
        let index = || group.index.get_or_init(|| Index::new(&group.scopes));
        if group.unchanged.contains(scope) || scope.areas.iter().all(|area| index().covers(scope, area, &self.steps)) {
            Novelty::Stored
        } else if self.steps.take(0) {
            Novelty::New
        } else {
            Novelty::TooCostly
        }
    }
}

/// The count of steps so far.
#[derive(Default)]
struct Steps(Cell<usize>);

impl Steps {
    /// Tells whether there were that many left.
    fn take(&self, count: usize) -> bool {
        self.0.set(self.0.get() + count);
        self.0.get() <= MAX_STEPS
    }
}

/// A piece is one area of a scope, at one of its sites.
#[derive(Clone, Copy)]
struct Piece<'s> {
    scope: &'s Scope,
    area: &'s Area,
    site: Option<&'s Site>,
}

fn pieces<'s>(scope: &'s Scope, area: &'s Area) -> impl Iterator<Item = Piece<'s>> {
    each_or_none(area.sites.iter().flat_map(|sites| sites.iter())).map(move |site| Piece { scope, area, site })
}

/// Each item, or a single `None` if there are none.
fn each_or_none<T>(items: impl Iterator<Item = T>) -> impl Iterator<Item = Option<T>> {
    let mut items = items.peekable();
    let none = items.peek().is_none().then_some(None);
    items.map(Some).chain(none)
}

/// The part of a new piece that is looked for.
#[derive(Clone, Copy)]
struct Sought<'s> {
    piece: Piece<'s>,
    path: Option<Path<'s>>,
    /// With `None`, the piece's addresses are looked for, if it has peers at all.
    pods: Option<&'s PodSet>,
    /// The text that its ports are guessed from.
    guess: Option<&'s str>,
}

impl Sought<'_> {
    fn has_addresses(&self) -> bool {
        self.pods.is_none() && self.piece.area.peers.is_some()
    }

    /// The addresses and ports on which a stored piece has it. A part that has no meaning there counts as all.
    fn share_of(&self, stored: Piece, steps: &Steps) -> Option<(Addresses, Ports)> {
        let has_pods = |peers: &Peers, sought: &PodSet| {
            let holds = |all: &BTreeSet<PodSet>| {
                all.contains(sought) || (steps.take(all.len()) && all.iter().any(|wider| wider.contains(sought)))
            };
            peers.is_unlimited || peers.pods.as_deref().is_some_and(holds)
        };
        let has_site = match (stored.site, self.piece.site) {
            (Some(own), Some(site)) => steps.take(own.weight()) && own.contains(site, self.path),
            (own, site) => own.is_none() && site.is_none(),
        };
        if !has_site || stored.area.subset != self.piece.area.subset || !stored.scope.bounds(self.piece.scope) {
            return None;
        }
        let addresses = match (&stored.area.peers, self.pods) {
            (Some(peers), Some(pods)) => has_pods(peers, pods).then(Addresses::all)?,
            (Some(peers), None) => self.has_addresses().then(|| peers.addresses.clone())?,
            (None, _) => self.piece.area.peers.is_none().then(Addresses::all)?,
        };
        let ports = stored.area.ports.as_ref().map_or_else(Ports::all, |ports| ports.given(self.guess));
        steps.take(addresses.range_count() + ports.range_count()).then_some((addresses, ports))
    }
}

/// The pieces of a group, by their places in `pieces`.
struct Index<'s> {
    pieces: Vec<Piece<'s>>,
    /// The key is a subset and the name of a host, which is empty if there is none.
    by_place: HashMap<(Option<Arc<str>>, String), Vec<usize>>,
    /// These two hold only the pieces that have no site. The others are found well enough by their hosts.
    by_address: IntervalTree<IpAddr>,
    by_port: IntervalTree<u32>,
}

impl<'s> Index<'s> {
    fn new(scopes: &[&'s Scope]) -> Self {
        let all = scopes.iter().flat_map(|scope| scope.areas.iter().flat_map(|area| pieces(scope, area)));
        let (pieces, mut by_place) = (Vec::from_iter(all), HashMap::<_, Vec<_>>::new());
        let (mut addresses, mut ports) = (Vec::new(), Vec::new());
        for (at, Piece { area, site, .. }) in pieces.iter().enumerate() {
            let host = site.and_then(|site| site.host.as_ref()).map_or("", |host| host.name());
            by_place.entry((area.subset.clone(), host.to_owned())).or_default().push(at);
            if let Some(peers) = area.peers.as_ref().filter(|_| site.is_none()) {
                addresses.extend(peers.addresses.iter().map(|(low, high)| (low, high, at)));
            }
            if let Some(own) = area.ports.as_ref().filter(|_| site.is_none()) {
                ports.extend(own.possible.iter().map(|(low, high)| (low, high, at)));
            }
        }
        Self { pieces, by_place, by_address: addresses.into_iter().collect(), by_port: ports.into_iter().collect() }
    }

    fn covers(&self, scope: &Scope, area: &Area, steps: &Steps) -> bool {
        let everywhere = PodSet::EVERYWHERE;
        let mut peers = Vec::new();
        match &area.peers {
            None => peers.push((None, Addresses::all())),
            Some(own) => {
                peers.push((None, own.addresses.clone()));
                let pods = own.pods.iter().flat_map(|all| all.iter()).chain(own.is_unlimited.then_some(&everywhere));
                peers.extend(pods.map(|pods| (Some(pods), Addresses::all())));
            }
        }
        let ports = area.ports.as_ref().map_or_else(|| vec![(None, Ports::all())], |ports| ports.parts().collect());
        pieces(scope, area).all(|piece| {
            let paths = piece.site.and_then(|site| site.paths.as_deref()).into_iter().flatten();
            each_or_none(paths.map(|(text, matching)| (text.as_str(), *matching))).all(|path| {
                peers.iter().all(|(pods, addresses)| {
                    ports.iter().all(|(guess, ports)| {
                        let sought = Sought { piece, path, pods: *pods, guess: *guess };
                        self.covers_part(sought, (addresses.clone(), ports.clone()), steps)
                    })
                })
            })
        })
    }

    fn covers_part(&self, sought: Sought, whole: (Addresses, Ports), steps: &Steps) -> bool {
        let mut pending = vec![whole];
        while let Some((addresses, ports)) = pending.pop() {
            let Some(((address, _), (port, _))) = addresses.iter().next().zip(ports.iter().next()) else { continue };
            let found = self.candidates(sought, address, port).take_while(|_| steps.take(1)).find_map(|stored| {
                sought
                    .share_of(stored, steps)
                    .filter(|(addresses, ports)| addresses.holds(address) && ports.holds(port))
            });
            let Some((had_addresses, had_ports)) = found else { return false };
            steps.take(addresses.range_count() + ports.range_count());
            pending.push((addresses.intersection(&had_addresses), ports.without(&had_ports)));
            pending.push((addresses.without(&had_addresses), ports));
        }
        true
    }

    /// The stored pieces that could hold a point. One that does is in each of three lists, so they are read in turn,
    /// and the search ends with the shortest.
    fn candidates(&self, sought: Sought, address: IpAddr, port: u32) -> impl Iterator<Item = Piece<'s>> {
        let Piece { area, site, .. } = sought.piece;
        let names: Vec<_> = match site.and_then(|site| site.host.as_ref()) {
            Some(host) => host.enclosing_names().collect(),
            None => vec![String::new()],
        };
        let at_place: Vec<_> =
            names.into_iter().filter_map(|name| self.by_place.get(&(area.subset.clone(), name))).collect();
        let mut lists: Vec<Box<dyn Iterator<Item = usize>>> = vec![Box::new(at_place.into_iter().flatten().copied())];
        if site.is_none() && sought.has_addresses() {
            lists.push(Box::new(self.by_address.holding(address)));
        }
        if site.is_none() && area.ports.is_some() {
            lists.push(Box::new(self.by_port.holding(port)));
        }
        (0..lists.len()).cycle().map_while(move |turn| lists[turn].next()).map(|at| self.pieces[at])
    }
}
