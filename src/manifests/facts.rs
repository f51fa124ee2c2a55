//! Facts about a cluster, from files or from its listed objects.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use super::{Diagnostic, Inputs, Reading};
use crate::document::{Gap, Read};
use crate::model::{Claim, Fact, Facts, Holder, HostIndex, IssuerKey, Labels, Owner};
use crate::values::text::quoted;

#[derive(Default)]
pub(crate) struct OfflineFacts {
    namespaces: HashMap<String, Option<Arc<Labels>>>,
    issuers: HashSet<(IssuerKey, String)>,
    /// Groups and kinds of issuer whose every object is known, so that a missing one does not exist.
    listed_issuers: HashSet<(String, String)>,
    hosts: HostIndex,
    /// What the cluster holds, until an input replaces it.
    stored_claims: HashMap<Owner, BTreeSet<Claim>>,
}

impl OfflineFacts {
    /// From a listing of the cluster. Learn these before any input.
    pub(crate) fn learn(&mut self, listing: &Inputs, reading: &Reading) -> Result<(), Vec<Diagnostic>> {
        if reading.kinds.is_empty() && listing.errors.is_empty() {
            return Ok(());
        }
        let visited = listing.visit(reading, &|_| {}, |found| Fact::of(&found.object));
        visited.results.into_iter().flatten().for_each(|fact| self.add_stored(fact));
        if visited.errors.is_empty() { Ok(()) } else { Err(visited.errors) }
    }

    fn add_stored(&mut self, fact: Fact) {
        match &fact {
            Fact::Issuer(issuer, _) => self.mark_listed(&issuer.group, &issuer.kind),
            Fact::Hosts(owner, claims) => {
                claims.iter().for_each(|claim| self.hosts.add(owner, claim));
                return drop(self.stored_claims.insert(owner.clone(), claims.clone()));
            }
            Fact::Namespace(..) => {}
        }
        self.add_input(fact);
    }

    pub(crate) fn mark_listed(&mut self, group: &str, kind: &str) {
        self.listed_issuers.insert((group.to_owned(), kind.to_owned()));
    }

    pub(crate) fn add_input(&mut self, fact: Fact) {
        match fact {
            Fact::Namespace(name, labels) => drop(self.namespaces.insert(name, labels)),
            Fact::Issuer(issuer, namespace) => drop(self.issuers.insert((issuer, namespace))),
            Fact::Hosts(owner, claims) => {
                self.stored_claims.remove(&owner).iter().flatten().for_each(|claim| self.hosts.remove(&owner, claim));
                claims.iter().for_each(|claim| self.hosts.add(&owner, claim));
            }
        }
    }
}

fn missing(what: String, resources: &str) -> Box<Gap> {
    Gap::unknown(
        format!("the input does not hold {what}"),
        format!("save `kubectl get {resources} -o yaml`, and pass it with --facts"),
    )
}

impl Facts for OfflineFacts {
    fn namespace_labels(&self, namespace: &str) -> Read<Arc<Labels>> {
        let labels = self.namespaces.get(namespace).cloned().flatten();
        labels.ok_or_else(|| missing(format!("the labels of the namespace {}", quoted(namespace)), "namespaces"))
    }

    fn issuer_exists(&self, issuer: &IssuerKey, namespace: &str) -> Read<bool> {
        let is_in = |namespace: &str| self.issuers.contains(&(issuer.clone(), namespace.to_owned()));
        let is_listed = self.listed_issuers.contains(&(issuer.group.clone(), issuer.kind.clone()));
        match is_in(namespace) {
            false if is_in("") => {
                Err(Gap::unknown("the input does not state that issuer's namespace", "pass --namespace"))
            }
            false if !is_listed => {
                Err(missing("it".to_owned(), &format!("{}.{} -A", issuer.kind.to_lowercase(), issuer.group)))
            }
            exists => Ok(exists),
        }
    }

    fn host_owner(&self, claim: &Claim, namespace: &str, _is_new: bool) -> Read<Option<Holder>> {
        match self.hosts.rivals(claim, namespace).next() {
            Some(owner) if owner.namespace.is_empty() => Err(Gap::unknown(
                format!("the Ingress {} serves it and states no namespace", quoted(&owner.name)),
                "pass --namespace",
            )),
            owner => Ok(owner.cloned().map(Holder::Stored)),
        }
    }
}
