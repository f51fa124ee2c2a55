//! Reserving new hosts, so that one of two racing claims wins.
//!
//! A request writes one Lease with all its new hosts, and waits until its own watch has passed that
//! write. It has then seen every earlier Lease, and loses only to an earlier one that overlaps. The
//! API server's order of writes is the only lock, so wildcards and sets of hosts need no more.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use k8s_openapi::api::coordination::v1::{Lease, LeaseSpec};
use kube::ResourceExt;
use kube::api::ObjectMeta;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::api::{self, as_fleetgate};
use super::hosts::{Hosts, Reservation};
use super::watch::{Store, version_number};
use super::{Api, ApiError, DOMAIN, LiveFacts, MANAGED_BY, unpoisoned};
use crate::kinds::{KINDS, Object};
use crate::model::{Claim, Contender, Owner};

const SWEEP_INTERVAL: Duration = Duration::from_secs(2);
/// Each limit is for one namespace, so that no tenant can use up another's.
const MAX_STORED_HOSTS: usize = 25_000;
const MAX_RESERVATIONS: usize = 2500;
const MAX_RESERVED_HOSTS: usize = 25_000;

/// The write that a reservation is for.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Claimant {
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) uid: String,
    /// The stored object's resource version; 0 on a creation.
    pub(crate) base_version: u64,
    /// `None` is an Ingress.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    kind: Option<String>,
    /// The namespace and name of each ListenerSet that it names as a parent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    listener_sets: Vec<(String, String)>,
}

const INGRESS: &str = "Ingress";

impl Claimant {
    pub(crate) fn new(Contender { owner, listener_sets }: &Contender, uid: String, base_version: u64) -> Self {
        Self {
            namespace: owner.namespace.to_string(),
            name: owner.name.to_string(),
            uid,
            base_version,
            kind: (owner.kind != INGRESS).then(|| owner.kind.to_owned()),
            listener_sets: listener_sets.iter().map(|set| (set.namespace.to_string(), set.name.to_string())).collect(),
        }
    }

    /// A later release may reserve for a kind that this one does not know.
    pub(super) fn contender(&self) -> Contender {
        let written = self.kind.as_deref().unwrap_or(INGRESS);
        let kind = KINDS.iter().map(|known| known.name).find(|name| *name == written).unwrap_or("object");
        Contender {
            owner: Owner { namespace: self.namespace.as_str().into(), name: self.name.as_str().into(), kind },
            listener_sets: self
                .listener_sets
                .iter()
                .map(|(namespace, name)| Owner::listener_set(namespace, name))
                .collect(),
        }
    }
}

/// The annotation on a Lease. Replicas of two releases read each other's, so fields may only be added.
#[derive(Serialize, Deserialize)]
struct Record {
    claimant: Claimant,
    claims: Vec<Claim>,
}

/// The key of both the label that marks our Leases and the annotation that holds the record.
pub(super) fn label() -> String {
    format!("{DOMAIN}/reservation")
}

pub(super) const TRY_AGAIN: &str = "try again; if it lasts, see fleetgate's log";

/// Why some hosts were not reserved.
#[derive(Debug, thiserror::Error)]
pub(super) enum ReserveError {
    #[error(transparent)]
    Api(#[from] ApiError),
    #[error("its namespace would hold more than {MAX_STORED_HOSTS} hosts, which is the limit")]
    TooManyHosts,
    #[error(
        "its namespace has lately reserved hosts {MAX_RESERVATIONS} times, or {MAX_RESERVED_HOSTS} in all, which is the limit"
    )]
    TooManyReservations,
}

impl ReserveError {
    pub(super) fn remedy(&self) -> &'static str {
        match self {
            Self::Api(_) => TRY_AGAIN,
            Self::TooManyHosts => "remove hosts that are not used, or use another namespace",
            Self::TooManyReservations => "stop any client that repeats a failing write, and try again in a few minutes",
        }
    }
}

pub(super) struct Leases(pub(super) Arc<Hosts>);

impl Store for Leases {
    type Item = (String, Reservation);

    /// One that cannot be read reserves nothing, and is swept like any other.
    fn extract(&self, object: &Object) -> Option<Self::Item> {
        let record = object.annotations().get(&label()).written().and_then(|record| serde_json::from_str(record).ok());
        let Record { claimant, mut claims } =
            record.unwrap_or(Record { claimant: Claimant::default(), claims: Vec::new() });
        share_classes(&mut claims);
        let rank = version_number(object.metadata.get("resourceVersion").written());
        Some((
            object.shown_name().to_owned(),
            Reservation { contender: claimant.contender(), claimant, claims, rank, first_seen: Instant::now() },
        ))
    }

    fn replace(&self, items: Vec<Self::Item>, version: u64) {
        let mut ledger = unpoisoned(self.0.ledger.write());
        let listed: HashSet<_> = items.iter().map(|(name, _)| name).collect();
        let gone: Vec<_> = ledger.reservations.keys().filter(|name| !listed.contains(name)).cloned().collect();
        gone.iter().for_each(|name| ledger.remove_reservation(name));
        items.into_iter().for_each(|(name, reservation)| ledger.add_reservation(name, reservation));
        self.0.leases_seen.send_replace(version);
    }

    fn update(&self, (name, reservation): Self::Item, is_deleted: bool, version: u64) {
        let mut ledger = unpoisoned(self.0.ledger.write());
        if is_deleted {
            ledger.remove_reservation(&name)
        } else {
            ledger.add_reservation(name, reservation)
        }
        self.0.leases_seen.send_replace(version);
    }
}

/// Gives claims that were read one by one the form that `Claim::new` gives them. A record has them sorted by class.
fn share_classes(claims: &mut [Claim]) {
    for of_class in claims.chunk_by_mut(|a, b| a.class == b.class) {
        let shared = of_class.first().map(|first| Claim::class_of(&first.class)).unwrap_or_default();
        of_class.iter_mut().for_each(|claim| claim.class = shared.clone());
    }
}

/// A written reservation. Unless it is kept, dropping it takes it back, as when a request is denied or runs out of time.
pub(super) struct Ticket {
    pub(super) rank: u64,
    pub(super) withdrawal: Option<(kube::Api<Lease>, String)>,
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if let Some(((leases, name), runtime)) = self.withdrawal.take().zip(tokio::runtime::Handle::try_current().ok())
        {
            // If this fails, the sweep gets it.
            runtime.spawn(async move { api::delete(&leases, &name).await });
        }
    }
}

impl LiveFacts {
    fn leases(&self, api: &Api) -> kube::Api<Lease> {
        kube::Api::namespaced(api.client.clone(), &self.own_namespace(api))
    }

    fn require_room(&self, namespace: &str, new_hosts: usize) -> Result<(), ReserveError> {
        let held = unpoisoned(self.hosts.ledger.read()).held_by(namespace);
        if held.stored_hosts + new_hosts > MAX_STORED_HOSTS {
            return Err(ReserveError::TooManyHosts);
        }
        if held.reservations >= MAX_RESERVATIONS || held.reserved_hosts + new_hosts > MAX_RESERVED_HOSTS {
            return Err(ReserveError::TooManyReservations);
        }
        Ok(())
    }

    pub(super) async fn reserve(&self, claimant: Claimant, claims: &BTreeSet<Claim>) -> Result<Ticket, ReserveError> {
        self.require_room(&claimant.namespace, claims.len())?;
        let spec = LeaseSpec {
            holder_identity: Some(format!("{}/{}", claimant.namespace, claimant.name)),
            lease_duration_seconds: self.hosts.reservation_life.as_secs().try_into().ok(),
            ..LeaseSpec::default()
        };
        let record = json!(Record { claimant, claims: claims.iter().cloned().collect() }).to_string();
        let metadata = ObjectMeta {
            generate_name: Some("fleetgate-host-".to_owned()),
            labels: Some([(label(), "true".to_owned()), (MANAGED_BY.0.to_owned(), MANAGED_BY.1.to_owned())].into()),
            annotations: Some([(label(), record)].into()),
            ..ObjectMeta::default()
        };
        let leases = self.leases(&self.api()?);
        let written =
            leases.create(&as_fleetgate(), &Lease { metadata, spec: Some(spec) }).await.map_err(ApiError::from)?;
        let rank = version_number(written.metadata.resource_version.as_deref());
        let ticket = Ticket { rank, withdrawal: Some((leases, written.name_any())) };
        if ticket.rank == 0 {
            let cause = "its resource versions are no numbers, so claims cannot be ordered";
            return Err(ApiError::Unreachable(cause.to_owned()).into());
        }
        self.hosts
            .leases_seen
            .subscribe()
            .wait_for(|seen| *seen >= ticket.rank)
            .await
            .map_err(ApiError::unreachable)?;
        Ok(ticket)
    }

    /// Deletes reservations at the end of their life, and no sooner: another replica may not have seen the object yet.
    pub(crate) async fn sweep(&self) {
        loop {
            tokio::time::sleep(SWEEP_INTERVAL).await;
            let Ok(api) = self.api() else { continue };
            let is_over = |reservation: &Reservation| reservation.first_seen.elapsed() > self.hosts.reservation_life;
            let over: Vec<_> = unpoisoned(self.hosts.ledger.read())
                .reservations
                .iter()
                .filter(|(_, r)| is_over(r))
                .map(|(name, _)| name.clone())
                .collect();
            for name in over {
                if !unpoisoned(self.hosts.ledger.read()).reservations.contains_key(&name) {
                    continue;
                }
                // A policy that no longer reserves hosts may have lost the permission too.
                if let Err(error) = api::delete(&self.leases(&api), &name).await
                    && self.watches_hosts()
                {
                    tracing::warn!(%error, "cannot delete a lapsed host reservation");
                    break;
                }
                unpoisoned(self.hosts.ledger.write()).remove_reservation(&name);
            }
        }
    }
}

#[test]
fn the_first_release_can_read_the_reservation_of_a_route() {
    /// The record as the first release reads it.
    #[derive(Deserialize)]
    struct FirstRecord {
        claimant: FirstClaimant,
        claims: Vec<FirstClaim>,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct FirstClaimant {
        namespace: String,
        name: String,
        uid: String,
        base_version: u64,
    }
    #[derive(Deserialize)]
    struct FirstClaim {
        class: String,
        host: String,
    }

    let owner = Owner { namespace: "shop".into(), name: "web".into(), kind: "HTTPRoute" };
    let route = Contender { owner, listener_sets: [Owner::listener_set("infra", "extra")].into() };
    let claim = Claim { class: Arc::default(), host: "*.example.com".into(), spans_dots: true, every_class: true };
    let text =
        json!(Record { claimant: Claimant::new(&route, "u".to_owned(), 7), claims: vec![claim.clone()] }).to_string();

    let FirstRecord { claimant: first, claims } = serde_json::from_str(&text).unwrap();
    assert_eq!((&*first.namespace, &*first.name, &*first.uid, first.base_version), ("shop", "web", "u", 7));
    assert_eq!((&*claims[0].class, &*claims[0].host), ("", "*.example.com"));
    let Record { claimant, claims } = serde_json::from_str(&text).unwrap();
    assert_eq!((claimant.contender(), claims), (route, vec![claim]));
}
