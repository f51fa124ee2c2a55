//! The other ends of a traffic rule.

use ipnet::IpNet;

use super::{PodPeer, PodSet, PodSets, Selection};
use crate::budget;
use crate::document::{Node, Read};
use crate::values::text::quoted;
use crate::values::{Addresses, Host, Shared};

/// The other end of a connection.
pub(crate) enum Peer<'a> {
    Addresses(Read<IpBlock<'a>>),
    /// It has a CIDR that programs disagree on, for the reason given.
    Ambiguous(Node<'a>, &'static str),
    Pods(PodPeer<'a>),
    /// Whatever DNS answers for a name.
    Domain(Host<'a>),
    Indirect(Box<Indirect>),
    Sets(Box<Sets>),
    /// Nodes, and the other parts of a cluster that are no pods.
    Nodes,
    /// It may be outside the cluster, at addresses that no tenant chooses.
    ApiServer,
}

/// A block of addresses, which may have holes.
pub(crate) struct IpBlock<'a> {
    pub(crate) cidr_field: Node<'a>,
    pub(crate) cidr: IpNet,
    /// What the holes leave of the block.
    pub(crate) addresses: Addresses,
    /// The key of the list beside the CIDR to which a repair may add holes.
    pub(crate) holes_key: Option<&'static str>,
    pub(crate) limit: Option<Box<BlockLimit>>,
    /// How the field comes to these addresses, where that would surprise its author.
    pub(crate) reason: Option<&'static str>,
}

/// Why a block may match fewer addresses than it has.
#[derive(Clone)]
pub(crate) enum BlockLimit {
    Doubt(&'static str),
    /// It leaves out the addresses of these sets.
    OutsideSets(Selection),
}

impl<'a> IpBlock<'a> {
    /// Addresses that a field stands for without naming a CIDR. Their block is the whole internet.
    pub(crate) fn implied(field: Node<'a>, addresses: Addresses) -> Self {
        Self { cidr_field: field, cidr: IpNet::default(), addresses, holes_key: None, limit: None, reason: None }
    }

    pub(crate) fn because(self, reason: &'static str) -> Self {
        Self { reason: Some(reason), ..self }
    }
}

impl<'a> From<IpBlock<'a>> for Peer<'a> {
    fn from(block: IpBlock<'a>) -> Self {
        Self::Addresses(Ok(block))
    }
}

/// A peer whose addresses are set elsewhere.
#[derive(Clone, Hash)]
pub(crate) struct Indirect {
    /// What it is, such as `the Service`.
    pub(crate) noun: &'static str,
    /// Its name, by which an exception can allow it.
    pub(crate) name: Option<String>,
    /// The addresses that it could come to have.
    pub(crate) within: Addresses,
    /// The pods that it could stand for.
    pub(crate) pods: Option<Selection>,
}

impl Indirect {
    pub(crate) fn new(noun: &'static str, name: Option<String>) -> Self {
        budget::hold(size_of::<Self>() + name.as_ref().map_or(0, String::len));
        Self { noun, name, within: Addresses::all(), pods: None }
    }

    pub(crate) fn described(&self) -> String {
        match &self.name {
            Some(name) => format!("{} {}", self.noun, quoted(name)),
            None => self.noun.to_owned(),
        }
    }
}

impl From<Indirect> for Peer<'_> {
    fn from(peer: Indirect) -> Self {
        Self::Indirect(Box::new(peer))
    }
}

/// The addresses of the sets that a selector picks. Each set is an object that is judged by itself.
#[derive(Clone, Hash)]
pub(crate) struct Sets {
    pub(crate) selection: Selection,
    pub(crate) within: Addresses,
    /// Present where it reaches sets that belong to no namespace, from a policy that they are not judged with.
    pub(crate) indirect: Option<Indirect>,
    /// Whether the selector picks no pod, and so was written for some set.
    pub(crate) expects_a_set: bool,
}

impl Peer<'_> {
    pub(crate) fn indirect(&self) -> Option<&Indirect> {
        match self {
            Self::Indirect(peer) => Some(peer),
            Self::Sets(sets) => sets.indirect.as_ref(),
            _ => None,
        }
    }
}

/// A set of peers.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Peers {
    pub(crate) addresses: Addresses,
    pub(crate) pods: Option<Shared<PodSets>>,
    /// They come from a rule with no peers, which reaches every pod as well as the addresses.
    pub(crate) is_unlimited: bool,
}

impl Peers {
    pub(crate) fn hold(&self, sought: &PodSet) -> bool {
        self.is_unlimited || self.pods.as_ref().is_some_and(|pods| pods.hold(sought))
    }

    pub(crate) fn contains(&self, other: &Self) -> bool {
        let everywhere = PodSet::EVERYWHERE;
        let mut pods = other.pods.iter().flat_map(|all| all.iter()).chain(other.is_unlimited.then_some(&everywhere));
        self.addresses.contains(&other.addresses) && pods.all(|pods| !budget::is_spent() && self.hold(pods))
    }
}

impl From<Addresses> for Peers {
    fn from(addresses: Addresses) -> Self {
        Self { addresses, ..Self::default() }
    }
}

impl From<PodSet> for Peers {
    fn from(pods: PodSet) -> Self {
        Self { pods: Some(PodSets::from_iter([pods]).into()), ..Self::default() }
    }
}
