//! Who holds each host: stored objects, and reservations for those on their way.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::sync::{Arc, RwLock};
use std::time::{Duration, Instant};

use super::reservations::Claimant;
use super::unpoisoned;
use super::watch::{Store, version_number};
use crate::kinds::{Kind, Object};
use crate::model::{Claim, Contender, HostIndex, Owner};
use crate::views::Controllers;

/// What is kept of a stored object that may hold hosts.
pub(super) struct Kept {
    contender: Arc<Contender>,
    uid: Box<str>,
    version: u64,
    claims: Box<[Claim]>,
}

/// The claims of a write that was admitted, and may not be stored yet.
pub(super) struct Reservation {
    pub(super) claimant: Claimant,
    pub(super) contender: Contender,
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
    /// The kinds that are watched. The last events of a watch that has been stopped may still arrive.
    kinds: HashSet<&'static str>,
    objects: HashMap<Owner, Kept>,
    stored: HostIndex,
    holdings: HashMap<Box<str>, Holdings>,
    /// By the Lease's name.
    pub(super) reservations: BTreeMap<String, Reservation>,
    /// Filed under the claimant's namespace and the Lease's name, until its write has been seen.
    pending: HostIndex,
    pending_by_owner: HashMap<Owner, Vec<String>>,
    /// The uids of objects that went lately. A Lease's event may come after its object's last one.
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
    fn owner(&self) -> Owner {
        self.contender.owner.clone()
    }

    fn filed_as(&self, lease: &str) -> Arc<Contender> {
        let owner = Owner { name: lease.into(), kind: "Lease", ..self.owner() };
        Arc::new(Contender { owner, listener_sets: BTreeSet::new() })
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

    pub(super) fn stored_rival(&self, claim: &Claim, own: &Contender) -> Option<Owner> {
        self.stored.rivals(claim, own).next().map(|rival| rival.owner.clone())
    }

    /// A reservation that ranks before `rank`, and whose write has not shown up yet.
    pub(super) fn pending_rival(&self, claim: &Claim, own: &Contender, rank: u64) -> Option<Owner> {
        let mut reservations =
            self.pending.rivals(claim, own).filter_map(|lease| self.reservations.get(&*lease.owner.name));
        reservations.find(|other| other.rank < rank && !other.contender.shares_with(own)).map(Reservation::owner)
    }

    /// Once the object has moved past the version that the request started from, that request has
    /// either been stored or can never be, and the object speaks for itself.
    fn is_settled(&self, reservation: &Reservation) -> bool {
        let Claimant { uid, base_version, .. } = &reservation.claimant;
        let has_moved = |kept: &Kept| (uid.is_empty() || *kept.uid == **uid) && kept.version > *base_version;
        self.deleted.contains(&**uid) || self.objects.get(&reservation.contender.owner).is_some_and(has_moved)
    }

    pub(super) fn add_reservation(&mut self, lease: String, reservation: Reservation) {
        if self.reservations.contains_key(&lease) {
            return;
        }
        if !self.is_settled(&reservation) {
            self.pending.add(&reservation.filed_as(&lease), &reservation.claims);
            self.pending_by_owner.entry(reservation.owner()).or_default().push(lease.clone());
        }
        self.count(&reservation.claimant.namespace, |held| {
            held.reservations += 1;
            held.reserved_hosts += reservation.claims.len();
        });
        self.reservations.insert(lease, reservation);
    }

    pub(super) fn remove_reservation(&mut self, lease: &str) {
        if let Some(owner) = self.reservations.get(lease).map(Reservation::owner) {
            self.release(&owner, |_, name, _| name == lease);
        }
        if let Some(reservation) = self.reservations.remove(lease) {
            self.count(&reservation.claimant.namespace, |held| {
                held.reservations -= 1;
                held.reserved_hosts -= reservation.claims.len();
            });
        }
    }

    fn release(&mut self, owner: &Owner, is_done: impl Fn(&Self, &str, &Reservation) -> bool) {
        for lease in self.pending_by_owner.remove(owner).unwrap_or_default() {
            let Some(reservation) = self.reservations.get(&lease) else { continue };
            if is_done(self, &lease, reservation) {
                self.pending.remove(&reservation.filed_as(&lease), &reservation.claims);
            } else {
                self.pending_by_owner.entry(owner.clone()).or_default().push(lease);
            }
        }
    }

    fn forget(&mut self, owner: &Owner) {
        if let Some(old) = self.objects.remove(owner) {
            self.stored.remove(&old.contender, &old.claims);
            self.count(&owner.namespace, |held| held.stored_hosts -= old.claims.len());
        }
    }

    pub(super) fn start_kind(&mut self, kind: &Kind) {
        self.kinds.extend(kind.known_name());
        if kind.family().is_some() {
            self.stored.expect_claims_in_every_class();
            self.pending.expect_claims_in_every_class();
        }
    }

    pub(super) fn stop_kind(&mut self, kind: &Kind) {
        self.kinds.remove(&*kind.name);
        self.forget_kind(&kind.name);
    }

    fn forget_kind(&mut self, kind: &str) {
        let owners = Vec::from_iter(self.objects.keys().filter(|owner| owner.kind == kind).cloned());
        owners.iter().for_each(|owner| self.forget(owner));
    }

    fn put(&mut self, kept: Kept, is_deleted: bool) {
        let owner = kept.contender.owner.clone();
        self.forget(&owner);
        if !is_deleted && self.kinds.contains(owner.kind) {
            self.stored.add(&kept.contender, &kept.claims);
            self.count(&owner.namespace, |held| held.stored_hosts += kept.claims.len());
            self.objects.insert(owner.clone(), kept);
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

/// Keeps the ledger's stored claims of one kind.
pub(super) struct Holders {
    pub(super) hosts: Arc<Hosts>,
    pub(super) kind: &'static str,
    /// They decide how deep a wildcard reaches.
    pub(super) controllers: Controllers,
}

impl Store for Holders {
    type Item = Kept;

    fn extract(&self, object: &Object) -> Option<Kept> {
        let (exposure, field) = (object.exposure(&self.controllers), |key| object.metadata.get(key).written());
        Some(Kept {
            contender: Arc::new(Contender::of(object, &exposure)),
            uid: field("uid")?.into(),
            version: version_number(field("resourceVersion")),
            claims: Claim::held_by(&exposure).into_iter().collect(),
        })
    }

    fn replace(&self, items: Vec<Kept>, _: u64) {
        let mut ledger = unpoisoned(self.hosts.ledger.write());
        ledger.forget_kind(self.kind);
        items.into_iter().for_each(|kept| ledger.put(kept, false));
    }

    fn update(&self, kept: Kept, is_deleted: bool, _: u64) {
        let mut ledger = unpoisoned(self.hosts.ledger.write());
        if is_deleted {
            ledger.note_deleted(kept.uid.clone(), self.hosts.reservation_life);
        }
        ledger.put(kept, is_deleted);
    }
}
