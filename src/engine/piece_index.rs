//! Whether some stored pieces cover a new one between them.
//!
//! Where no one stored piece holds a new piece whole, that is taken one path, set of pods and guessed port at a time.
//! What is left of each is addresses on ports. The search finds a stored piece that holds the first of those, subtracts
//! the piece, and goes on with the rest.

use std::collections::HashMap;
use std::net::IpAddr;

use super::containment::{Containment, Piece};
use crate::budget;
use crate::values::{Addresses, IntervalTree, Point, Ports, Ranges, Shared};
use crate::views::{Path, PodSet};

/// Each item, or a single `None` if there are none.
pub(super) fn each_or_none<T>(items: impl Iterator<Item = T>) -> impl Iterator<Item = Option<T>> {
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
    fn share_of(&self, stored: Piece) -> Option<(Addresses, Ports)> {
        let has_site = match (stored.site, self.piece.site) {
            (Some(own), Some(site)) => own.contains(site, self.path),
            (own, site) => own.is_none() && site.is_none(),
        };
        if !has_site || stored.area.subset != self.piece.area.subset || !stored.scope.bounds(self.piece.scope) {
            return None;
        }
        let addresses = match (&stored.area.peers, self.pods) {
            (Some(peers), Some(pods)) => peers.hold(pods).then(Addresses::all)?,
            (Some(peers), None) => self.has_addresses().then(|| peers.addresses.clone())?,
            (None, _) => self.piece.area.peers.is_none().then(Addresses::all)?,
        };
        let ports = stored.area.ports.as_ref().map_or_else(Ports::all, |ports| ports.given(self.guess));
        Some((addresses, ports))
    }
}

/// The memory that an index takes for each piece, and for each range that a piece is filed under.
const PIECE_BYTES: usize = 200;
const RANGE_BYTES: usize = 120;
const MAX_OUTLINE: usize = 8;

/// A few ranges that hold the whole set. Many pieces may share one long list, so it is not filed range by range.
fn outline<T: Point>(set: &Ranges<T>) -> impl Iterator<Item = (T, T)> {
    let groups = set.as_slice().chunks(set.range_count().div_ceil(MAX_OUTLINE).max(1));
    budget::hold(groups.len() * RANGE_BYTES);
    groups.filter_map(|group| Some((group.first()?.0, group.last()?.1)))
}

/// A subset, and the name that a host is filed under, which is empty if there is none.
type Place = (Option<Shared<String>>, String);

/// Stored pieces, by their places in `pieces`.
pub(super) struct Index<'s> {
    pieces: Vec<Piece<'s>>,
    by_place: HashMap<Place, Vec<usize>>,
    /// It holds only the pieces that have no site. The others are found well enough by their hosts.
    by_address: IntervalTree<IpAddr>,
    by_port: IntervalTree<u32>,
}

impl<'s> Index<'s> {
    pub(super) fn new(all: impl Iterator<Item = Piece<'s>>) -> Self {
        budget::hold(size_of::<Self>());
        let (mut pieces, mut by_place) = (Vec::new(), HashMap::<_, Vec<_>>::new());
        let (mut addresses, mut ports) = (Vec::new(), Vec::new());
        for (at, piece) in all.take_while(|_| !budget::is_spent()).enumerate() {
            let Piece { area, site, .. } = piece;
            let host = site.and_then(|site| site.host.as_ref()).map_or("", |host| host.filed_name());
            budget::spend(20);
            budget::hold(PIECE_BYTES + host.len());
            pieces.push(piece);
            by_place.entry((area.subset.clone(), host.to_owned())).or_default().push(at);
            if let Some(peers) = area.peers.as_ref().filter(|_| site.is_none()) {
                addresses.extend(outline(&peers.addresses).map(|(low, high)| (low, high, at)));
            }
            if let Some(own) = &area.ports {
                ports.extend(outline(&own.possible).map(|(low, high)| (low, high, at)));
            }
        }
        Self { pieces, by_place, by_address: addresses.into_iter().collect(), by_port: ports.into_iter().collect() }
    }

    pub(super) fn covers(&self, mut pieces: impl Iterator<Item = Piece<'s>>, containment: &Containment<'s>) -> bool {
        pieces.all(|piece| {
            !budget::is_spent()
                && (self.has_whole(piece, containment) || budget::releasing(|| self.has_in_parts(piece)))
        })
    }

    /// Whether one of the first few stored pieces that could hold the piece's first point holds all of it.
    fn has_whole(&self, piece: Piece<'s>, containment: &Containment<'s>) -> bool {
        budget::spend(50);
        let address = piece.area.peers.as_ref().and_then(|peers| peers.addresses.iter().next());
        let port = piece.area.ports.as_ref().and_then(|ports| ports.possible.iter().next());
        let candidates = self.candidates(piece, address.map(|(first, _)| first), port.map(|(first, _)| first));
        candidates.take(6).any(|stored| containment.holds(stored, piece))
    }

    fn has_in_parts(&self, piece: Piece) -> bool {
        let area = piece.area;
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
        budget::spend(2 * peers.len() + 4 * ports.len());
        let paths = piece.site.and_then(|site| site.paths.as_deref()).into_iter().flatten();
        each_or_none(paths.map(|(text, matching)| (text.as_str(), *matching))).all(|path| {
            peers.iter().all(|(pods, addresses)| {
                ports.iter().all(|(guess, ports)| {
                    let sought = Sought { piece, path, pods: *pods, guess: *guess };
                    budget::releasing(|| self.covers_part(sought, (addresses.clone(), ports.clone())))
                })
            })
        })
    }

    fn covers_part(&self, sought: Sought, whole: (Addresses, Ports)) -> bool {
        let mut pending = vec![whole];
        while let Some((addresses, ports)) = pending.pop() {
            let Some(((address, _), (port, _))) = addresses.iter().next().zip(ports.iter().next()) else { continue };
            budget::spend(50);
            let candidates = self.candidates(sought.piece, sought.has_addresses().then_some(address), Some(port));
            let found = candidates.take_while(|_| !budget::is_spent()).find_map(|stored| {
                budget::spend(8);
                sought.share_of(stored).filter(|(addresses, ports)| addresses.holds(address) && ports.holds(port))
            });
            let Some((had_addresses, had_ports)) = found else { return false };
            pending.push((addresses.intersection(&had_addresses), ports.without(&had_ports)));
            pending.push((addresses.without(&had_addresses), ports));
        }
        true
    }

    /// The stored pieces that could hold a point. One that does is in each of three lists, so they are read in turn,
    /// and the search ends with the shortest.
    fn candidates(&self, piece: Piece, address: Option<IpAddr>, port: Option<u32>) -> impl Iterator<Item = Piece<'s>> {
        let Piece { area, site, .. } = piece;
        let names: Vec<_> = match site.and_then(|site| site.host.as_ref()) {
            Some(host) => host.enclosing_names().collect(),
            None => vec![String::new()],
        };
        budget::spend(12 * names.len());
        let at_place: Vec<_> =
            names.into_iter().filter_map(|name| self.by_place.get(&(area.subset.clone(), name))).collect();
        let mut lists: Vec<Box<dyn Iterator<Item = usize>>> = vec![Box::new(at_place.into_iter().flatten().copied())];
        if let Some(address) = address.filter(|_| site.is_none()) {
            lists.push(Box::new(self.by_address.holding(address)));
        }
        if let Some(port) = port.filter(|_| area.ports.is_some()) {
            lists.push(Box::new(self.by_port.holding(port)));
        }
        (0..lists.len()).cycle().map_while(move |turn| lists[turn].next()).map(|at| self.pieces[at])
    }
}
