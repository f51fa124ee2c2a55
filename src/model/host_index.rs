//! Which namespace serves which host.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::kinds::{Object, hosts, ingress};

/// A host in a class. The empty host is the catch-all, and the empty class is having none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Claim {
    pub(crate) class: String,
    pub(crate) host: String,
}

impl Claim {
    /// What an Ingress holds. cert-manager's solver holds nothing.
    pub(crate) fn held_by(object: &Object) -> BTreeSet<Self> {
        if ingress::looks_like_solver(object) { BTreeSet::new() } else { Self::served_by(object) }
    }

    pub(crate) fn served_by(object: &Object) -> BTreeSet<Self> {
        let classes = ingress::classes(object).unwrap_or_default();
        let served = hosts::mentions(object).into_iter().flatten().filter(|mention| mention.is_served);
        let in_each_class =
            |host: String| classes.iter().map(move |class| Self { class: (*class).to_owned(), host: host.clone() });
        served
            .map(|mention| mention.host.map(|host| host.name().to_owned()).unwrap_or_default())
            .flat_map(in_each_class)
            .collect()
    }

    fn key(&self, host: &str) -> Box<str> {
        format!("{}\n{host}", self.class).into()
    }

    fn parent(&self) -> Option<&str> {
        self.host.split_once('.').map(|(_, parent)| parent)
    }

    /// Its host, and the set of all names under its parent, which a wildcard looks in.
    fn filed_under(&self) -> impl Iterator<Item = Box<str>> {
        std::iter::once(self.key(&self.host)).chain(self.parent().map(|parent| self.key(&format!("\n{parent}"))))
    }

    fn rivals_under(&self) -> impl Iterator<Item = Box<str>> {
        let relative = if self.host.starts_with("*.") { "\n" } else { "*." };
        std::iter::once(self.key(&self.host))
            .chain(self.parent().map(|parent| self.key(&format!("{relative}{parent}"))))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Owner {
    pub(crate) namespace: Arc<str>,
    pub(crate) name: Arc<str>,
}

pub(crate) enum Holder {
    Stored(Owner),
    /// Admitted a moment ago, and not yet seen in storage.
    Reserved(Owner),
}

/// A lookup is two hashes and a search past its own namespace, however many Ingresses there are.
#[derive(Default)]
pub(crate) struct HostIndex {
    /// With how many of the owner's claims are filed there.
    owners: HashMap<Box<str>, BTreeMap<Owner, u32>>,
}

impl HostIndex {
    pub(crate) fn add(&mut self, owner: &Owner, claim: &Claim) {
        for key in claim.filed_under() {
            *self.owners.entry(key).or_default().entry(owner.clone()).or_default() += 1;
        }
    }

    pub(crate) fn remove(&mut self, owner: &Owner, claim: &Claim) {
        for key in claim.filed_under() {
            let Some(owners) = self.owners.get_mut(&key) else { continue };
            match owners.get_mut(owner) {
                Some(count) if *count > 1 => *count -= 1,
                _ => drop(owners.remove(owner)),
            }
            if owners.is_empty() {
                self.owners.remove(&key);
            }
        }
    }

    /// Owners in other namespaces whose claims overlap.
    pub(crate) fn rivals(&self, claim: &Claim, namespace: &str) -> impl Iterator<Item = &Owner> {
        let first_in = |namespace: String| Owner { namespace: namespace.into(), name: "".into() };
        let (own, past_own) = (first_in(namespace.to_owned()), first_in(format!("{namespace}\0")));
        let sets = claim.rivals_under().filter_map(|key| self.owners.get(&key));
        sets.flat_map(move |owners| owners.range(..own.clone()).chain(owners.range(past_own.clone()..)))
            .map(|(owner, _)| owner)
    }
}
