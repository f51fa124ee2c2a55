//! Which namespace serves which host.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Bound;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::budget;
use crate::kinds::{Object, Place};
use crate::values::Host;
use crate::values::text::digest;
use crate::views::Exposure;

/// No IngressClass has a longer name.
const LONGEST_CLASS: usize = 253;

/// A claim is a host in a class. The empty host is the catch-all, and the empty class is having none.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Claim {
    /// The claims of one object share it.
    pub(crate) class: Arc<str>,
    pub(crate) host: Box<str>,
    /// Whether the host is a wildcard that stands for any number of labels.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) spans_dots: bool,
}

impl Claim {
    pub(crate) fn new(class: &Arc<str>, host: Option<&Host>) -> Self {
        let name = host.map_or("", Host::name);
        budget::spend(30 + class.len() / 8);
        budget::hold(2 * size_of::<Self>() + name.len());
        Self { class: class.clone(), host: name.into(), spans_dots: host.is_some_and(Host::spans_dots) }
    }

    /// A class as claims hold it. Its digest stands for a name that is longer than any real one.
    pub(crate) fn class_of(name: &str) -> Arc<str> {
        if name.len() > LONGEST_CLASS { format!("sha256:{}", digest(name)).into() } else { name.into() }
    }

    /// The hosts that an object holds against others. cert-manager's solver holds none.
    pub(crate) fn held_by(exposure: &Exposure) -> BTreeSet<Self> {
        if exposure.looks_like_solver() { BTreeSet::new() } else { Self::served_by(exposure) }
    }

    pub(crate) fn served_by(exposure: &Exposure) -> BTreeSet<Self> {
        let classes = exposure.classes().and_then(|classes| classes.names().ok()).unwrap_or_default();
        let classes: Vec<_> = classes.into_iter().map(Self::class_of).collect();
        let served = exposure.hosts().flatten().filter(|mention| mention.is_served && !budget::is_spent());
        served.flat_map(|mention| classes.iter().map(|class| Self::new(class, mention.host.as_ref()))).collect()
    }

    /// Its first label, and the zone around it: the other labels from the right, each with a dot.
    /// `www.example.com` is `www` in `com.example.`, so the names of a zone are neighbours in a sorted map.
    fn label_and_zone(&self) -> (&str, String) {
        let mut labels = self.host.split('.');
        let first = labels.next().unwrap_or_default();
        let zone: String = labels.rev().flat_map(|label| [label, "."]).collect();
        (if self.spans_dots { ANY_DEPTH } else { first }, zone)
    }

    fn key(&self) -> String {
        let (label, zone) = self.label_and_zone();
        key(&zone, label)
    }
}

/// The label under which a wildcard that spans dots is filed.
const ANY_DEPTH: &str = "**";

fn key(zone: &str, label: &str) -> String {
    budget::spend(30 + (zone.len() + label.len()) / 4);
    [zone, "\0", label].concat()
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

/// The owners of the hosts of one class, sorted. Nearly every host has one.
type Owners = BTreeMap<Box<str>, SmallVec<[Owner; 1]>>;

/// The owners of each claim.
#[derive(Default)]
pub(crate) struct HostIndex(HashMap<Arc<str>, Owners>);

impl HostIndex {
    pub(crate) fn add(&mut self, owner: &Owner, claim: &Claim) {
        let owners = self.0.entry(claim.class.clone()).or_default().entry(claim.key().into()).or_default();
        if let Err(place) = owners.binary_search(owner) {
            owners.insert(place, owner.clone());
        }
    }

    pub(crate) fn remove(&mut self, owner: &Owner, claim: &Claim) {
        let (key, Some(of_class)) = (claim.key(), self.0.get_mut(&claim.class)) else { return };
        if let Some(owners) = of_class.get_mut(&*key)
            && let Ok(place) = owners.binary_search(owner)
        {
            owners.remove(place);
            if owners.is_empty() {
                of_class.remove(&*key);
            }
        }
        if of_class.is_empty() {
            self.0.remove(&claim.class);
        }
    }

    /// The owners in other namespaces whose claims share a name with this one.
    ///
    /// A bare `*`, which a regular expression counts as, meets every host when it is claimed. Once it is held it
    /// keeps out no other, or one tenant's would keep out everyone.
    pub(crate) fn rivals<'i>(&'i self, claim: &Claim, namespace: &str) -> impl Iterator<Item = &'i Owner> {
        let sets = self.0.get(&claim.class).map(|of_class| overlapping(of_class, claim)).into_iter().flatten();
        sets.take_while(|_| !budget::is_spent()).flat_map(move |owners| {
            budget::spend(4);
            let own = owners.partition_point(|owner| *owner.namespace < *namespace);
            let past_own = owners.partition_point(|owner| *owner.namespace <= *namespace);
            owners[..own].iter().chain(&owners[past_own..])
        })
    }
}

/// The owners of each host that shares a name with the claim.
fn overlapping<'i>(all: &'i Owners, claim: &Claim) -> impl Iterator<Item = &'i [Owner]> + use<'i> {
    let (label, zone) = claim.label_and_zone();
    let mut around = vec![key(&zone, label)];
    if !zone.is_empty() {
        around.push(key(&zone, "*"));
        let dots = zone.match_indices('.').map(|(dot, _)| dot).take_while(|dot| *dot <= Host::MAX_LENGTH);
        around.extend(dots.map(|dot| key(&zone[..=dot], ANY_DEPTH)));
    }
    let start_of_inner = match label {
        ANY_DEPTH => Some(zone),
        "*" => Some(key(&zone, "")),
        _ => None,
    };
    let inner = start_of_inner.into_iter().flat_map(|start| {
        let later = all.range::<str, _>((Bound::Included(start.as_str()), Bound::Unbounded));
        later.take_while(move |(key, _)| key.starts_with(&start))
    });
    let catch_all = key("", "");
    let inner = inner.filter(move |(key, _)| ***key != *catch_all).map(|(_, owners)| owners);
    around.into_iter().filter_map(|key| all.get(&*key)).chain(inner).map(SmallVec::as_slice)
}
