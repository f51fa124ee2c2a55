//! Who holds each host: stored Ingresses, and reservations for those on their way.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use super::reservations::Claimant;
use super::unpoisoned;
use super::watch::{Store, version_number};
use crate::kinds::Object;
use crate::model::{Claim, HostIndex, Owner};
use crate::views::Controllers;

/// What is kept of a stored Ingress.
pub(super) struct Ingress {
    uid: Box<str>,
    version: u64,
    claims: Box<[Claim]>,
}

/// The claims of a write that was admitted, and may not be stored yet.
pub(super) struct Reservation {
    pub(super) claimant: Claimant,
    pub(super) claims: Vec<Claim>,
    /// The Lease's resource version, which orders racing claims.
    pub(super) rank: u64,
    /// By this replica's clock, so that clocks need not agree.
    pub(super) first_seen: Instant,
}

/// How much one namespace holds. A reservation counts for as long as its Lease lives.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Holdings {
    pub(super) stored_hosts: usize,
    pub(super) reservations: usize,
    pub(super) reserved_hosts: usize,
}

/// The stored and the reserved claims, as this replica has seen them.
#[derive(Default)]
pub(super) struct Ledger {
    ingresses: HashMap<Owner, Ingress>,
    stored: HostIndex,
    holdings: HashMap<Box<str>, Holdings>,
    /// By the Lease's name.
    pub(super) reservations: BTreeMap<String, Reservation>,
    /// Filed under the claimant's namespace and the Lease's name, until its write has been seen.
    pending: HostIndex,
    pending_by_ingress: HashMap<Owner, Vec<String>>,
    /// The uids of Ingresses that went lately. A Lease's event may come after its Ingress's last one.
    deleted: HashSet<Box<str>>,
    deleted_order: VecDeque<(Instant, Box<str>)>,
}

pub(super) struct Hosts {
    pub(super) ledger: RwLock<Ledger>,
    pub(super) reservation_life: Duration,
    /// The resource version up to which Leases have been seen.
    pub(super) leases_seen: tokio::sync::watch::Sender<u64>,
}

impl Hosts {
    pub(super) fn new(reservation_life: Duration) -> Self {
        Self { ledger: RwLock::default(), reservation_life, leases_seen: tokio::sync::watch::Sender::new(0) }
    }
}

impl Reservation {
    fn ingress(&self) -> Owner {
        Owner { namespace: self.claimant.namespace.as_str().into(), name: self.claimant.name.as_str().into() }
    }

    fn filed_as(&self, lease: &str) -> Owner {
        Owner { namespace: self.claimant.namespace.as_str().into(), name: lease.into() }
    }
}

impl Ledger {
    pub(super) fn held_by(&self, namespace: &str) -> Holdings {
        self.holdings.get(namespace).copied().unwrap_or_default()
    }

    fn count(&mut self, namespace: &str, change: impl FnOnce(&mut Holdings)) {
        let holdings = self.holdings.entry(namespace.into()).or_default();
        change(holdings);
        if *holdings == Holdings::default() {
            self.holdings.remove(namespace);
        }
    }

    pub(super) fn stored_rival(&self, claim: &Claim, namespace: &str) -> Option<Owner> {
        self.stored.rivals(claim, namespace).next().cloned()
    }

    /// A reservation that ranks before `rank`, and whose write has not shown up yet.
    pub(super) fn pending_rival(&self, claim: &Claim, namespace: &str, rank: u64) -> Option<Owner> {
        let reservations =
            self.pending.rivals(claim, namespace).filter_map(|lease| self.reservations.get(&*lease.name));
        reservations.into_iter().find(|reservation| reservation.rank < rank).map(Reservation::ingress)
    }

    /// Once the Ingress has moved past the version that the request started from, that request has
    /// either been stored or can never be, and the Ingress speaks for itself.
    fn is_settled(&self, reservation: &Reservation) -> bool {
        let Claimant { uid, base_version, .. } = &reservation.claimant;
        let has_moved =
            |ingress: &Ingress| (uid.is_empty() || *ingress.uid == **uid) && ingress.version > *base_version;
        self.deleted.contains(&**uid) || self.ingresses.get(&reservation.ingress()).is_some_and(has_moved)
    }

    pub(super) fn add_reservation(&mut self, lease: String, reservation: Reservation) {
        if self.reservations.contains_key(&lease) {
            return;
        }
        if !self.is_settled(&reservation) {
            reservation.claims.iter().for_each(|claim| self.pending.add(&reservation.filed_as(&lease), claim));
            self.pending_by_ingress.entry(reservation.ingress()).or_default().push(lease.clone());
        }
        self.count(&reservation.claimant.namespace, |held| {
            held.reservations += 1;
            held.reserved_hosts += reservation.claims.len();
        });
        self.reservations.insert(lease, reservation);
    }

    pub(super) fn remove_reservation(&mut self, lease: &str) {
        if let Some(ingress) = self.reservations.get(lease).map(Reservation::ingress) {
            self.release(&ingress, |_, name, _| name == lease);
        }
        if let Some(reservation) = self.reservations.remove(lease) {
            self.count(&reservation.claimant.namespace, |held| {
                held.reservations -= 1;
                held.reserved_hosts -= reservation.claims.len();
            });
        }
    }

    fn release(&mut self, ingress: &Owner, is_done: impl Fn(&Self, &str, &Reservation) -> bool) {
        for lease in self.pending_by_ingress.remove(ingress).unwrap_or_default() {
            let Some(reservation) = self.reservations.get(&lease) else { continue };
            if is_done(self, &lease, reservation) {
                reservation.claims.iter().for_each(|claim| self.pending.remove(&reservation.filed_as(&lease), claim));
            } else {
                self.pending_by_ingress.entry(ingress.clone()).or_default().push(lease);
            }
        }
    }

    fn put_ingress(&mut self, owner: Owner, ingress: Option<Ingress>) {
        if let Some(old) = self.ingresses.remove(&owner) {
            old.claims.iter().for_each(|claim| self.stored.remove(&owner, claim));
            self.count(&owner.namespace, |held| held.stored_hosts -= old.claims.len());
        }
        if let Some(ingress) = ingress {
            ingress.claims.iter().for_each(|claim| self.stored.add(&owner, claim));
            self.count(&owner.namespace, |held| held.stored_hosts += ingress.claims.len());
            self.ingresses.insert(owner.clone(), ingress);
        }
        self.release(&owner, |ledger, _, reservation| ledger.is_settled(reservation));
    }

    fn note_deleted(&mut self, uid: Box<str>, memory: Duration) {
        while let Some((_, old)) = self.deleted_order.pop_front_if(|(at, _)| at.elapsed() > memory) {
            self.deleted.remove(&old);
        }
        self.deleted.insert(uid.clone());
        self.deleted_order.push_back((Instant::now(), uid));
    }
}

/// Keeps the ledger's stored claims. The controllers decide how deep a wildcard reaches.
pub(super) struct Ingresses(pub(super) Arc<Hosts>, pub(super) Controllers);

impl Store for Ingresses {
    type Item = (Owner, Ingress);

    fn extract(&self, object: &Object) -> Option<Self::Item> {
        let (owner, claims) = (Owner::of(object), Claim::held_by(&object.exposure(&self.1)));
        let field = |key| object.metadata.get(key).written();
        Some((
            owner,
            Ingress {
                uid: field("uid")?.into(),
                version: version_number(field("resourceVersion")),
                claims: claims.into_iter().collect(),
            },
        ))
    }

    fn replace(&self, items: Vec<Self::Item>, _: u64) {
        let mut ledger = unpoisoned(self.0.ledger.write());
        (ledger.ingresses, ledger.stored) = Default::default();
        ledger.holdings.retain(|_, held| {
            held.stored_hosts = 0;
            held.reservations > 0
        });
        items.into_iter().for_each(|(owner, ingress)| ledger.put_ingress(owner, Some(ingress)));
    }

    fn update(&self, (owner, ingress): Self::Item, is_deleted: bool, _: u64) {
        let mut ledger = unpoisoned(self.0.ledger.write());
        if is_deleted {
            ledger.note_deleted(ingress.uid.clone(), self.0.reservation_life);
        }
        ledger.put_ingress(owner, (!is_deleted).then_some(ingress));
    }
}
