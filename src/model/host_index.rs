//! Which namespace serves which host.

use std::collections::{BTreeMap, HashMap};
use std::ops::Bound;
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::{Claim, Contender};
use crate::budget;
use crate::values::Host;

impl Claim {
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

/// The holders of each host, sorted, so that those of one namespace are neighbours. Nearly every host has one.
type Owners = BTreeMap<Box<str>, SmallVec<[Arc<Contender>; 1]>>;

/// The holders of each claim.
#[derive(Default)]
pub(crate) struct HostIndex {
    by_class: HashMap<Arc<str>, Owners>,
    in_every_class: Owners,
    /// All of `by_class` together, because tenants can make up any number of classes.
    /// It is made when a claim in every class first asks, so it costs nothing where there is none.
    in_some_class: OnceLock<Owners>,
}

fn file(all: &mut Owners, key: &str, holder: &Arc<Contender>) {
    let holders = all.entry(key.into()).or_default();
    if let Err(place) = holders.binary_search(holder) {
        holders.insert(place, holder.clone());
    }
}

fn unfile(all: &mut Owners, key: &str, holder: &Arc<Contender>) {
    if let Some(holders) = all.get_mut(key)
        && let Ok(place) = holders.binary_search(holder)
    {
        holders.remove(place);
        if holders.is_empty() {
            all.remove(key);
        }
    }
}

impl HostIndex {
    pub(crate) fn add<'c>(&mut self, holder: &Arc<Contender>, claims: impl IntoIterator<Item = &'c Claim>) {
        for claim in claims {
            let key = claim.key();
            if claim.every_class {
                file(&mut self.in_every_class, &key, holder);
                continue;
            }
            file(self.by_class.entry(claim.class.clone()).or_default(), &key, holder);
            self.in_some_class.get_mut().into_iter().for_each(|all| file(all, &key, holder));
        }
    }

    /// The claims are all that were added for the holder.
    pub(crate) fn remove(&mut self, holder: &Arc<Contender>, claims: &[Claim]) {
        for claim in claims {
            let key = claim.key();
            if claim.every_class {
                unfile(&mut self.in_every_class, &key, holder);
            } else if let Some(of_class) = self.by_class.get_mut(&claim.class) {
                unfile(of_class, &key, holder);
                if of_class.is_empty() {
                    self.by_class.remove(&claim.class);
                }
                self.in_some_class.get_mut().into_iter().for_each(|all| unfile(all, &key, holder));
            }
        }
    }

    /// Does now what the first claim in every class would otherwise wait for.
    pub(crate) fn expect_claims_in_every_class(&self) {
        self.in_some_class();
    }

    fn in_some_class(&self) -> &Owners {
        self.in_some_class.get_or_init(|| {
            let mut all = Owners::new();
            for (key, holders) in self.by_class.values().flatten() {
                all.entry(key.clone()).or_default().extend(holders.iter().cloned());
            }
            for holders in all.values_mut() {
                holders.sort_unstable();
                holders.dedup();
            }
            all
        })
    }

    /// The holders in other namespaces whose claims share a name with this one.
    ///
    /// A bare `*`, which a regular expression counts as, meets every host when it is claimed. Once it is held it
    /// keeps out no other, or one tenant's would keep out everyone.
    pub(crate) fn rivals<'i>(&'i self, claim: &Claim, own: &Contender) -> impl Iterator<Item = &'i Contender> {
        let of_classes = if claim.every_class { Some(self.in_some_class()) } else { self.by_class.get(&claim.class) };
        let shelves = of_classes.into_iter().chain([&self.in_every_class]).filter(|all| !all.is_empty());
        let sets = shelves.flat_map(|all| overlapping(all, claim)).take_while(|_| !budget::is_spent());
        let outside = sets.flat_map(move |holders| {
            budget::spend(4);
            let start = holders.partition_point(|holder| holder.owner.namespace < own.owner.namespace);
            let end = holders.partition_point(|holder| holder.owner.namespace <= own.owner.namespace);
            holders[..start].iter().chain(&holders[end..])
        });
        let outside = outside.inspect(|_| budget::spend(4)).take_while(|_| !budget::is_spent());
        outside.map(Arc::as_ref).filter(move |holder| !holder.shares_with(own))
    }
}

/// The owners of each host that shares a name with the claim.
fn overlapping<'i>(all: &'i Owners, claim: &Claim) -> impl Iterator<Item = &'i [Arc<Contender>]> + use<'i> {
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
