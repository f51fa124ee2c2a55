//! Which namespace serves which host.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::kinds::{Object, Place};
use crate::values::Host;
use crate::views::Exposure;

/// A claim is a host in a class. The empty host is the catch-all, and the empty class is having none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Claim {
    pub(crate) class: String,
    pub(crate) host: String,
    /// Whether the host is a wildcard that stands for any number of labels.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) spans_dots: bool,
}

impl Claim {
    pub(crate) fn new(class: &str, host: Option<&Host>) -> Self {
        let name = host.map_or("", Host::name);
        Self { class: class.to_owned(), host: name.to_owned(), spans_dots: host.is_some_and(Host::spans_dots) }
    }

    /// The hosts that an object holds against others. cert-manager's solver holds none.
    pub(crate) fn held_by(exposure: &Exposure) -> BTreeSet<Self> {
        if exposure.looks_like_solver() { BTreeSet::new() } else { Self::served_by(exposure) }
    }

    pub(crate) fn served_by(exposure: &Exposure) -> BTreeSet<Self> {
        let classes = exposure.classes().and_then(|classes| classes.names().ok()).unwrap_or_default();
        let served = exposure.hosts().flatten().filter(|mention| mention.is_served);
        served.flat_map(|mention| classes.iter().map(|class| Self::new(class, mention.host.as_ref()))).collect()
    }

    /// Its first label, and the zone around it: the class, and the other labels from the right, each with a dot.
    /// `www.example.com` is `www` in `CLASS\ncom.example.`, so the names of a zone are neighbours in a sorted map.
    fn label_and_zone(&self) -> (&str, String) {
        let mut labels = self.host.split('.');
        let first = labels.next().unwrap_or_default();
        let zone: String = labels.rev().flat_map(|label| [label, "."]).collect();
        (if self.spans_dots { ANY_DEPTH } else { first }, format!("{}\n{zone}", self.class))
    }

    fn key(&self) -> String {
        let (label, zone) = self.label_and_zone();
        key(&zone, label)
    }
}

/// The label under which a wildcard that spans dots is filed.
const ANY_DEPTH: &str = "**";

fn key(zone: &str, label: &str) -> String {
    format!("{zone}\0{label}")
}

/// The object that has a claim.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Owner {
    pub(crate) namespace: Arc<str>,
    pub(crate) name: Arc<str>,
}

impl Owner {
    /// Its namespace is empty if the object states none.
    pub(crate) fn of(object: &Object) -> Self {
        let namespace = if let Place::Namespace(namespace) = object.place { namespace } else { "" };
        Self { namespace: namespace.into(), name: object.shown_name().into() }
    }
}

/// An owner, and how it holds its host.
pub(crate) enum Holder {
    Stored(Owner),
    /// It was admitted a moment ago, and has not been seen in storage yet.
    Reserved(Owner),
}

/// The owners of each claim.
#[derive(Default)]
pub(crate) struct HostIndex(BTreeMap<Box<str>, BTreeSet<Owner>>);

impl HostIndex {
    pub(crate) fn add(&mut self, owner: &Owner, claim: &Claim) {
        self.0.entry(claim.key().into()).or_default().insert(owner.clone());
    }

    pub(crate) fn remove(&mut self, owner: &Owner, claim: &Claim) {
        let key = claim.key();
        if let Some(owners) = self.0.get_mut(&*key) {
            owners.remove(owner);
            if owners.is_empty() {
                self.0.remove(&*key);
            }
        }
    }

    /// The owners in other namespaces whose claims share a name with this one.
    ///
    /// A bare `*`, which a regular expression counts as, meets every host when it is claimed. Once it is held it
    /// keeps out no other, or one tenant's would keep out everyone.
    pub(crate) fn rivals(&self, claim: &Claim, namespace: &str) -> impl Iterator<Item = &Owner> {
        let (label, zone) = claim.label_and_zone();
        let top = claim.class.len() + 1;
        let mut around = vec![key(&zone, label)];
        if zone.len() > top {
            around.push(key(&zone, "*"));
            let dots = zone[top..].match_indices('.').map(|(dot, _)| dot).take_while(|dot| *dot <= Host::MAX_LENGTH);
            around.extend(dots.map(|dot| key(&zone[..=top + dot], ANY_DEPTH)));
        }
        let catch_all = key(&zone[..top], "");
        let start_of_inner = match label {
            ANY_DEPTH => Some(zone),
            "*" => Some(key(&zone, "")),
            _ => None,
        };
        let inner = start_of_inner.into_iter().flat_map(|start| {
            let later = self.0.range::<str, _>((Bound::Included(start.as_str()), Bound::Unbounded));
            later.take_while(move |(key, _)| key.starts_with(&start))
        });
        let inner = inner.filter(move |(key, _)| ***key != *catch_all).map(|(_, owners)| owners);
        let first_in = |namespace: String| Owner { namespace: namespace.into(), name: "".into() };
        let (own, past_own) = (first_in(namespace.to_owned()), first_in(format!("{namespace}\0")));
        let sets = around.into_iter().filter_map(|key| self.0.get(&*key)).chain(inner);
        sets.flat_map(move |owners| owners.range(..own.clone()).chain(owners.range(past_own.clone()..)))
    }
}
