//! Reserving new hosts, so that one of two racing claims wins.
//!
//! A request writes one Lease with all its new hosts, and waits until its own watch has passed that
//! write. It has then seen every earlier Lease, and loses only to an earlier one that overlaps. The
//! API server's order of writes is the only lock, so wildcards and sets of hosts need no more.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hyper::Method;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::api::Resource;
use super::hosts::{Hosts, Reservation};
use super::watch::{Store, version_number};
use super::{ApiError, DOMAIN, LiveFacts, MANAGED_BY, unpoisoned};
use crate::kinds::Object;
use crate::model::Claim;

const SWEEP_INTERVAL: Duration = Duration::from_secs(2);

/// The write that a reservation is for.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Claimant {
    pub(crate) namespace: String,
    pub(crate) name: String,
    pub(crate) uid: String,
    /// The stored object's resource version; 0 on a creation.
    pub(crate) base_version: u64,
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

fn leases() -> Resource {
    Resource::new("coordination.k8s.io/v1", "leases", true)
}

pub(super) struct Leases(pub(super) Arc<Hosts>);

impl Store for Leases {
    type Item = (String, Reservation);

    /// One that cannot be read reserves nothing, and is swept like any other.
    fn extract(&self, object: &Object) -> Option<Self::Item> {
        let record = object.annotations().get(&label()).written().and_then(|record| serde_json::from_str(record).ok());
        let Record { claimant, claims } =
            record.unwrap_or(Record { claimant: Claimant::default(), claims: Vec::new() });
        let rank = version_number(object.metadata.get("resourceVersion").written());
        Some((object.shown_name().to_owned(), Reservation { claimant, claims, rank, first_seen: Instant::now() }))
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

/// A written reservation. Unless it is kept, dropping it takes it back, as when a request is denied or runs out of time.
pub(super) struct Ticket {
    pub(super) rank: u64,
    pub(super) withdrawal: Option<(super::Api, String)>,
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if let Some(((api, path), runtime)) = self.withdrawal.take().zip(tokio::runtime::Handle::try_current().ok()) {
            // If this fails, the sweep gets it.
            runtime.spawn(async move { api.delete(&path).await });
        }
    }
}

impl LiveFacts {
    pub(super) async fn reserve(&self, claimant: Claimant, claims: &BTreeSet<Claim>) -> Result<Ticket, ApiError> {
        let api = self.api()?;
        let (namespace, holder) = (self.own_namespace(&api), format!("{}/{}", claimant.namespace, claimant.name));
        let lease = json!({
            "metadata": {
                "generateName": "fleetgate-host-",
                "labels": {label(): "true", MANAGED_BY.0: MANAGED_BY.1},
                "annotations": {label(): json!(Record { claimant, claims: claims.iter().cloned().collect() }).to_string()},
            },
            "spec": {"holderIdentity": holder, "leaseDurationSeconds": self.hosts.reservation_life.as_secs()},
        });
        let written = api.send(Method::POST, &leases().collection(Some(&namespace)), Some(&lease)).await?;
        let path = leases().object(&namespace, written["metadata"]["name"].as_str().unwrap_or_default());
        let ticket = Ticket {
            rank: version_number(written["metadata"]["resourceVersion"].as_str()),
            withdrawal: Some((api, path)),
        };
        if ticket.rank == 0 {
            return Err(ApiError::Unreachable(
                "its resource versions are no numbers, so claims cannot be ordered".to_owned(),
            ));
        }
        self.hosts
            .leases_seen
            .subscribe()
            .wait_for(|seen| *seen >= ticket.rank)
            .await
            .map_err(ApiError::unreachable)?;
        Ok(ticket)
    }

    /// Deletes reservations at the end of their life, and no sooner: another replica may not have seen the Ingress yet.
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
                if let Err(error) = api.delete(&leases().object(&self.own_namespace(&api), &name)).await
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
