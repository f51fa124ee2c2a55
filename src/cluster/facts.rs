//! The facts that a running webhook keeps, and the watchers behind them.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, RwLock};
use std::time::Duration;

use super::hosts::{Holders, Hosts};
use super::reservations::{self, Leases};
use super::watch::{Store, Target, Watcher};
use super::{Api, ApiError, Credentials, unpoisoned};
use crate::kinds::{Kind, Object, View};
use crate::model::{Fact, NamespaceFact};
use crate::views::{Controllers, Families, IssuerKey};

/// In bytes of JSON. Of a larger Namespace only the labels stay in memory, and an expression that needs more asks for it.
const LARGEST_KEPT_NAMESPACE: usize = 4 << 10;

/// Namespaces or issuers of one kind, by namespace and name.
#[derive(Default)]
pub(super) struct Known(RwLock<HashMap<(String, String), Arc<NamespaceFact>>>);

impl Store for Known {
    type Item = ((String, String), Arc<NamespaceFact>);

    fn extract(&self, object: &Object) -> Option<Self::Item> {
        match Fact::of(object)? {
            Fact::Namespace(name, fact) => {
                let NamespaceFact { labels, json } = Arc::into_inner(fact?)?;
                let json = json.filter(|json| json.len() <= LARGEST_KEPT_NAMESPACE);
                Some(((String::new(), name), Arc::new(NamespaceFact { labels, json })))
            }
            Fact::Issuer(issuer, namespace) => Some(((namespace, issuer.name), Arc::default())),
        }
    }

    fn replace(&self, items: Vec<Self::Item>, _: u64) {
        *unpoisoned(self.0.write()) = items.into_iter().collect();
    }

    fn update(&self, (key, fact): Self::Item, is_deleted: bool, _: u64) {
        let mut all = unpoisoned(self.0.write());
        if is_deleted {
            all.remove(&key);
        } else {
            all.insert(key, fact);
        }
    }
}

struct Watched {
    watcher: Watcher,
    known: Option<Arc<Known>>,
    /// The controllers under which a watcher of claims reads its objects.
    controllers: Option<Controllers>,
}

pub(crate) struct LiveFacts {
    credentials: Credentials,
    own_namespace: Option<String>,
    api: RwLock<Result<Api, ApiError>>,
    watched: RwLock<BTreeMap<Kind<'static>, Watched>>,
    pub(super) hosts: Arc<Hosts>,
}

fn lease_kind() -> Kind<'static> {
    Kind::new("coordination.k8s.io", "Lease")
}

impl LiveFacts {
    pub(crate) fn new(credentials: Credentials, own_namespace: Option<String>, reservation_life: Duration) -> Self {
        let api = RwLock::new(Err(ApiError::Unconfigured("none was needed at start".to_owned())));
        Self {
            credentials,
            own_namespace,
            api,
            watched: RwLock::default(),
            hosts: Arc::new(Hosts::new(reservation_life)),
        }
    }

    /// The first call reads the credentials.
    pub(crate) async fn connect(&self) -> Result<Api, ApiError> {
        if self.api().is_err() {
            let api = Api::connect(&self.credentials).await;
            *unpoisoned(self.api.write()) = api;
        }
        self.api()
    }

    pub(super) fn api(&self) -> Result<Api, ApiError> {
        unpoisoned(self.api.read()).clone()
    }

    pub(crate) fn own_namespace(&self, api: &Api) -> String {
        self.own_namespace.clone().unwrap_or_else(|| api.default_namespace().to_owned())
    }

    /// Watches these kinds and no others. External issuers are not watched, but asked for each time.
    pub(crate) fn follow(&self, mut kinds: BTreeSet<Kind<'static>>, controllers: &Controllers) {
        let Ok(api) = self.api() else { return };
        kinds.retain(|kind| kind.group.is_empty() || kind.group == IssuerKey::GROUP || kind.may_hold_hosts());
        if kinds.iter().any(Kind::may_hold_hosts) {
            kinds.insert(lease_kind());
        }
        let mut watched = unpoisoned(self.watched.write());
        // Its objects hold nothing once a kind is no longer covered.
        for (kind, watcher) in watched.extract_if(.., |kind, _| kind.may_hold_hosts() && !kinds.contains(kind)) {
            drop(watcher);
            unpoisoned(self.hosts.ledger.write()).stop_kind(&kind);
        }
        // A kind is read the same way whatever else is covered, so a change of `covers` starts no other list anew.
        let controllers = &Controllers { covers: Families::all(), ..controllers.clone() };
        watched
            .retain(|kind, own| kinds.contains(kind) && own.controllers.as_ref().is_none_or(|own| own == controllers));
        for kind in kinds {
            watched.entry(kind).or_insert_with_key(|kind| self.watch(api.clone(), kind, controllers));
        }
    }

    fn watch(&self, api: Api, kind: &Kind<'static>, controllers: &Controllers) -> Watched {
        let target =
            Target { kind: kind.clone(), namespace: None, labels: None, may_be_absent: kind.family().is_some() };
        if kind.may_hold_hosts() {
            unpoisoned(self.hosts.ledger.write()).start_kind(kind);
            let kind = kind.known_name().unwrap_or_default();
            let store = Arc::new(Holders { hosts: self.hosts.clone(), kind, controllers: controllers.clone() });
            Watched { watcher: Watcher::start(api, target, store), known: None, controllers: Some(controllers.clone()) }
        } else if *kind == lease_kind() {
            let target =
                Target { namespace: Some(self.own_namespace(&api)), labels: Some(reservations::label()), ..target };
            let store = Arc::new(Leases(self.hosts.clone()));
            Watched { watcher: Watcher::start(api, target, store), known: None, controllers: None }
        } else {
            let known = Arc::new(Known::default());
            Watched { watcher: Watcher::start(api, target, known.clone()), known: Some(known), controllers: None }
        }
    }

    /// Whether each watcher has had its first fill or its first error.
    pub(crate) fn has_started(&self) -> bool {
        unpoisoned(self.watched.read()).values().all(|watched| watched.watcher.health.has_tried())
    }

    pub(crate) fn staleness(&self) -> Vec<(String, Duration)> {
        unpoisoned(self.watched.read())
            .iter()
            .map(|(kind, watched)| (kind.name.to_string(), watched.watcher.health.staleness()))
            .collect()
    }

    /// `None` proves nothing: the object may be a moment old.
    pub(super) fn cached(&self, kind: &Kind<'static>, namespace: &str, name: &str) -> Option<Arc<NamespaceFact>> {
        let watched = unpoisoned(self.watched.read());
        let watched = watched.get(kind).filter(|watched| watched.watcher.health.require_current().is_ok())?;
        unpoisoned(watched.known.as_ref()?.0.read()).get(&(namespace.to_owned(), name.to_owned())).cloned()
    }

    pub(super) fn watches_hosts(&self) -> bool {
        unpoisoned(self.watched.read()).contains_key(&lease_kind())
    }

    pub(super) fn require_current_hosts(&self, covers: Families) -> Result<(), String> {
        let watched = unpoisoned(self.watched.read());
        View::Claims.kinds(covers).chain([lease_kind()]).try_for_each(|kind| {
            let current = match watched.get(&kind) {
                Some(watched) => watched.watcher.health.require_current(),
                None => {
                    Err(self.api().err().map_or_else(|| "it is not loaded yet".to_owned(), |error| error.to_string()))
                }
            };
            current.map_err(|cause| format!("fleetgate's list of each {} is out of date: {cause}", kind.name))
        })
    }
}
