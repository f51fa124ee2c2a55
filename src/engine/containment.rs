//! Whether one piece of a stored violation holds all of one piece of a new violation.
//!
//! That is the usual case in an update that narrows something. Many violations share one long list of peers, ports or
//! paths, so each pair of lists is compared once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::Hash;

use crate::budget;
use crate::model::{Area, Scope};
use crate::values::OpenPorts;
use crate::views::{Paths, Peers, Site};

/// A piece is one area of a scope, at one of its sites.
#[derive(Clone, Copy)]
pub(super) struct Piece<'s> {
    pub(super) scope: &'s Scope,
    pub(super) area: &'s Area,
    pub(super) site: Option<&'s Site>,
}

/// The answers so far, for pairs of a stored part and a new one.
struct Answers<K>(RefCell<HashMap<(K, K), bool>>);

impl<K> Default for Answers<K> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<K: Copy + Eq + Hash> Answers<K> {
    /// Two parts that are both missing are the same.
    fn ask(&self, stored: Option<K>, new: Option<K>, holds: impl FnOnce(K, K) -> bool) -> bool {
        let (Some(stored), Some(new)) = (stored, new) else { return stored.is_none() && new.is_none() };
        budget::spend(30);
        *self.0.borrow_mut().entry((stored, new)).or_insert_with(|| {
            budget::hold(48);
            budget::releasing(|| holds(stored, new))
        })
    }
}

#[derive(Default)]
pub(super) struct Containment<'s> {
    /// Sites are known by their places in memory, since a host may be long.
    hosts: Answers<*const Site>,
    paths: Answers<&'s Paths>,
    peers: Answers<&'s Peers>,
    ports: Answers<&'s OpenPorts>,
}

impl<'s> Containment<'s> {
    pub(super) fn holds(&self, stored: Piece<'s>, new: Piece<'s>) -> bool {
        let [own_place, place] = [stored, new].map(|piece| piece.site.map(std::ptr::from_ref));
        let has_host = |_, _| stored.site.zip(new.site).is_some_and(|(own, site)| own.contains(site, None));
        let [own_paths, paths] = [stored, new].map(|piece| piece.site.and_then(|site| site.paths.as_ref()));
        stored.area.subset == new.area.subset
            && stored.scope.bounds(new.scope)
            && self.hosts.ask(own_place, place, has_host)
            && (paths.is_none() || self.paths.ask(own_paths, paths, has_paths))
            && self.ports.ask(stored.area.ports.as_ref(), new.area.ports.as_ref(), OpenPorts::contains)
            && self.peers.ask(stored.area.peers.as_ref(), new.area.peers.as_ref(), Peers::contains)
    }
}

fn has_paths(own: &Paths, paths: &Paths) -> bool {
    paths.iter().all(|(text, matching)| {
        budget::spend(8 + text.len() / 32);
        own.get(text).is_some_and(|own| matching <= own)
    })
}
