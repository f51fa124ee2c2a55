//! The hosts that an object holds against other namespaces.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::budget;
use crate::document::Read;
use crate::kinds::{Object, Place};
use crate::values::Host;
use crate::values::text::digest;
use crate::views::{Exposure, Mention, Parent};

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
    /// Whether it holds in every class. Its own is then empty.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) every_class: bool,
}

/// The classes in which an object holds its hosts.
pub(crate) enum HeldIn {
    Classes(Vec<Arc<str>>),
    /// A name has one DNS record, so a kind that no class keeps apart holds it against everything.
    EveryClass,
}

impl HeldIn {
    pub(crate) fn of(exposure: &Exposure) -> Read<Self> {
        let Some(classes) = exposure.classes().filter(|_| exposure.holds_by_class()) else {
            return Ok(Self::EveryClass);
        };
        Ok(Self::Classes(classes.names()?.iter().map(|name| Claim::class_of(name)).collect()))
    }

    /// What a mention claims. The catch-all is no name, and only a class has just one.
    pub(crate) fn claims<'m>(&'m self, mention: &'m Mention) -> impl Iterator<Item = Claim> + 'm {
        let (classes, everywhere) = match self {
            _ if !mention.is_served => (&[][..], None),
            Self::Classes(classes) => (&classes[..], None),
            Self::EveryClass => (&[][..], mention.host.as_ref().filter(|host| !host.name().is_empty())),
        };
        let everywhere = everywhere.map(|host| Claim { every_class: true, ..Claim::new(&Arc::default(), Some(host)) });
        classes.iter().map(|class| Claim::new(class, mention.host.as_ref())).chain(everywhere)
    }
}

impl Claim {
    fn new(class: &Arc<str>, host: Option<&Host>) -> Self {
        let name = host.map_or("", Host::name);
        budget::spend(30 + class.len() / 8);
        budget::hold(2 * size_of::<Self>() + name.len());
        Self {
            class: class.clone(),
            host: name.into(),
            spans_dots: host.is_some_and(Host::spans_dots),
            every_class: false,
        }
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
        let Some(held_in) = HeldIn::of(exposure).ok().filter(|_| exposure.is_exposed()) else { return BTreeSet::new() };
        let mentions = exposure.hosts().flatten().take_while(|_| !budget::is_spent());
        mentions.flat_map(|mention| held_in.claims(mention)).collect()
    }
}

/// The object that has a claim.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Owner {
    pub(crate) namespace: Arc<str>,
    pub(crate) name: Arc<str>,
    /// No two kinds that hold hosts have the same name.
    pub(crate) kind: &'static str,
}

impl Owner {
    /// Its namespace is empty if the object states none.
    pub(crate) fn of(object: &Object) -> Self {
        let namespace = if let Place::Namespace(namespace) = object.place { namespace } else { "" };
        Self {
            namespace: namespace.into(),
            name: object.shown_name().into(),
            kind: object.kind.known_name().unwrap_or_default(),
        }
    }

    pub(crate) fn listener_set(namespace: &str, name: &str) -> Self {
        budget::hold(2 * size_of::<Self>() + 32 + namespace.len() + name.len());
        Self { namespace: namespace.into(), name: name.into(), kind: Parent::LISTENER_SET }
    }
}

/// An owner, with the ListenerSets that it names as parents. It shares its hosts with those.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Contender {
    pub(crate) owner: Owner,
    pub(crate) listener_sets: BTreeSet<Owner>,
}

impl Contender {
    pub(crate) fn of(object: &Object, exposure: &Exposure) -> Self {
        let owner = Owner::of(object);
        let parents = exposure.parents().into_iter().flatten().filter(|parent| parent.kind == Parent::LISTENER_SET);
        let named = |parent: Parent| Owner::listener_set(parent.namespace.unwrap_or(&owner.namespace), parent.name);
        // Only a route attaches to one. A ListenerSet that names another has no parent that a controller takes.
        let listener_sets = parents.filter(|_| owner.kind != Parent::LISTENER_SET).map(named).collect();
        Self { owner, listener_sets }
    }

    pub(crate) fn shares_with(&self, other: &Self) -> bool {
        self.listener_sets.contains(&other.owner) || other.listener_sets.contains(&self.owner)
    }
}

/// An owner, and how it holds its host.
pub(crate) enum Holder {
    Stored(Owner),
    /// It was admitted a moment ago, and has not been seen in storage yet.
    Reserved(Owner),
}
