//! What a violation affects.
//!
//! Exceptions subtract from a scope. An update keeps a violation, and does not add one, if the stored object's scopes
//! cover it. A check says nothing else about either.

use std::borrow::Cow;

use super::{Area, CheckId, Dimension};
use crate::budget;
use crate::document::Fingerprint;
use crate::values::text::{cut, quoted};
use crate::values::{Addresses, Host, Ports, Requirement, Shared};
use crate::views::{Direction, IssuerKey, PodSet, Site};

/// A scope describes one violation in every dimension that it has. A dimension that it lacks is `None` or empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Scope {
    pub(crate) name: Option<Name>,
    /// The pods whose traffic it is. Another selector is another violation, since a pod that leaves it is not isolated.
    pub(crate) selected: Option<(Direction, Shared<PodSet>)>,
    /// Text whose meaning fleetgate does not know. An update keeps the violation only if it keeps this text.
    pub(crate) text: Vec<Fingerprint>,
    pub(crate) amount: Option<Amount>,
    /// The values that are not allowed, of those that the object permits.
    pub(crate) values: Option<Box<Requirement>>,
    /// The traffic that it affects. A violation of something else, such as a label, has one area that sets no limit.
    /// The list is empty once exceptions have excused all of it.
    pub(crate) areas: Vec<Area>,
}

/// The thing that a violation is about.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Name {
    /// A key, a class, a mode or a resource.
    Key(String),
    Issuer(IssuerKey),
    Taint {
        key: String,
        value: String,
        effect: String,
    },
    /// A namespace that the object is exported to. The scope's `values` say which others that includes.
    Export(String),
    /// A gateway, as `NAMESPACE/NAME`. The scope's `values` say which of its listeners.
    Parent(String),
    /// The labels of a selector, each as `KEY=VALUE`.
    Labels(Vec<String>),
    /// A host in a class. The catch-all's is empty.
    Claim {
        class: String,
        host: String,
    },
    /// A field that cannot be read, by its path without list indexes.
    Field(String),
}

/// A number that is out of bounds. The further out it is, the more it affects.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Amount {
    Above(i128),
    Below(i128),
}

/// What a violation is about, however far it reaches. It tells one of an object's violations from the others.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Topic<'s> {
    name: Option<&'s Name>,
    host: Option<Cow<'s, str>>,
    is_below: bool,
}

impl Name {
    /// The text by which an exception's `strings` can name it.
    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Key(text) | Self::Export(text) | Self::Parent(text) | Self::Taint { key: text, .. } => Some(text),
            Self::Issuer(issuer) => Some(&issuer.name),
            Self::Labels(labels) => labels.first().map(String::as_str),
            Self::Claim { .. } | Self::Field(_) => None,
        }
    }

    /// A taint as kubectl writes it, in quotes.
    pub(crate) fn quoted_taint(key: &str, value: &str, effect: &str) -> String {
        quoted(&format!("{key}{}{value}:{effect}", if value.is_empty() { "" } else { "=" }))
    }
}

/// The object as a whole.
impl Default for Scope {
    fn default() -> Self {
        Self::over(vec![Area::default()])
    }
}

impl Scope {
    pub(crate) fn over(mut areas: Vec<Area>) -> Self {
        // A review may hold many thousands of scopes.
        areas.shrink_to_fit();
        Self { name: None, selected: None, text: Vec::new(), amount: None, values: None, areas }
    }

    pub(crate) fn named(name: Name) -> Self {
        Self { name: Some(name), ..Self::default() }
    }

    pub(crate) fn key(text: &str) -> Self {
        Self::named(Name::Key(text.to_owned()))
    }

    /// `None` is the catch-all.
    pub(crate) fn of_host(host: Option<&Host>) -> Self {
        Self::over(vec![Area::at(Site::of(host))])
    }

    /// Whether an exception's list of this sort has a meaning for it.
    pub(crate) fn has(&self, dimension: Dimension) -> bool {
        match dimension {
            Dimension::Cidrs => self.areas.iter().any(|area| area.peers.is_some()),
            Dimension::Ports => self.areas.iter().any(|area| area.ports.is_some()),
            Dimension::Hosts => self.areas.iter().any(|area| area.sites.is_some()),
            Dimension::Strings => self.name.as_ref().and_then(Name::text).is_some(),
        }
    }

    /// Whether an exception's `strings` name it. `is_listed` tells whether they hold a text.
    pub(crate) fn is_named_in(&self, is_listed: impl Fn(&str) -> bool) -> bool {
        match &self.name {
            Some(Name::Labels(labels)) => labels.iter().any(|label| is_listed(label)),
            Some(Name::Parent(gateway)) => is_listed(gateway) || self.listener().is_some_and(|own| is_listed(&own)),
            name => name.as_ref().and_then(Name::text).is_some_and(is_listed),
        }
    }

    /// `NAMESPACE/NAME/LISTENER`, for a violation that is about one listener of a parent.
    pub(crate) fn listener(&self) -> Option<String> {
        let Some(Name::Parent(gateway)) = &self.name else { return None };
        Some(format!("{gateway}/{}", self.values.as_ref()?.only()?))
    }

    /// The host of a violation that is about just one.
    pub(crate) fn host(&self) -> Option<&Host<'static>> {
        match self.areas.first()?.sites.as_ref()?.as_slice() {
            [only] => only.host.as_ref(),
            _ => None,
        }
    }

    pub(crate) fn addresses(&self) -> Addresses {
        self.areas.iter().filter_map(|area| area.peers.as_ref()).flat_map(|peers| peers.addresses.iter()).collect()
    }

    pub(crate) fn ports(&self) -> Ports {
        self.areas.iter().filter_map(|area| area.ports.as_ref()).flat_map(|ports| ports.possible.iter()).collect()
    }

    /// The host, the addresses or the name that a list would need to hold, for the check to pass.
    pub(crate) fn offending_value(&self, check: &CheckId) -> Option<String> {
        const MOST_BLOCKS: usize = 32;
        let is_named_by = |list| check.named_by.contains(&list);
        let addresses =
            Some(self.addresses()).filter(|addresses| is_named_by(Dimension::Cidrs) && !addresses.is_empty());
        if let Some(addresses) = addresses {
            // What is left of a wide block has many blocks for each range, and is better told by that block.
            let most = (2 * addresses.range_count()).clamp(4, MOST_BLOCKS);
            let blocks: Vec<_> = match addresses.blocks().nth(most) {
                None => addresses.blocks().collect(),
                Some(_) => [Addresses::ipv4(), Addresses::ipv6()]
                    .iter()
                    .filter_map(|family| addresses.intersection(family).enclosing_block())
                    .collect(),
            };
            return Some(Vec::from_iter(blocks.iter().map(ToString::to_string)).join(" "));
        }
        let name = self.name.as_ref().and_then(Name::text).filter(|_| is_named_by(Dimension::Strings));
        name.or(self.host().map(Host::written)).map(|text| cut(text, 2 * Host::MAX_LENGTH).into_owned())
    }

    fn name_length(&self) -> usize {
        match &self.name {
            None => 0,
            Some(Name::Key(text) | Name::Export(text) | Name::Parent(text) | Name::Field(text)) => text.len(),
            Some(Name::Labels(labels)) => labels.iter().map(|label| size_of::<String>() + label.len()).sum(),
            Some(Name::Issuer(issuer)) => issuer.group.len() + issuer.kind.len() + issuer.name.len(),
            Some(Name::Taint { key, value, effect }) => key.len() + value.len() + effect.len(),
            Some(Name::Claim { class, host }) => class.len() + host.len(),
        }
    }

    /// The memory that it shares with no other scope. Hashing it costs in proportion.
    pub(crate) fn bytes(&self) -> usize {
        self.name_length() + self.areas.len() * size_of::<Area>() + self.text.len() * size_of::<Fingerprint>()
    }

    pub(crate) fn topic(&self) -> Topic<'_> {
        let is_below = matches!(self.amount, Some(Amount::Below(_)));
        budget::spend(8 + self.name_length() / 8);
        Topic {
            name: self.name.as_ref(),
            host: self.host().map(|host| cut(host.written(), 2 * Host::MAX_LENGTH)),
            is_below,
        }
    }

    /// Whether its amount and its values take in the other's.
    pub(crate) fn bounds(&self, other: &Self) -> bool {
        let has_amount = match (self.amount, other.amount) {
            (Some(Amount::Above(own)), Some(Amount::Above(amount))) => amount <= own,
            (Some(Amount::Below(own)), Some(Amount::Below(amount))) => amount >= own,
            (own, amount) => own == amount,
        };
        let has_values = match (&self.values, &other.values) {
            (Some(own), Some(values)) => own.contains(values),
            (own, values) => own == values,
        };
        has_amount && has_values
    }
}
