//! The `Traffic` view: whom an object selects, and its rules of peers and ports for each direction.

use std::cell::OnceCell;

use ipnet::IpNet;

use super::{PodPeer, PodSet, PodSets};
use crate::budget;
use crate::document::{Children, Node, Read};
use crate::values::{Addresses, OpenPorts, Ports, Protocol, Shared};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Direction {
    Ingress,
    Egress,
}

/// What a kind implements to be judged by the `networkPolicy` block.
pub(crate) trait TrafficReader: Sync {
    /// The pods that the rules apply to.
    fn selected_pods(&self, spec: Node) -> PodSet;

    /// The rules that are in force, in order.
    fn rules<'a>(&self, spec: Node<'a>, direction: Direction) -> Read<Vec<TrafficRule<'a>>>;
}

/// The traffic of one object. Each part is read when it is first asked for.
pub(crate) struct Traffic<'a> {
    reader: Option<&'static dyn TrafficReader>,
    spec: Node<'a>,
    selected: OnceCell<Shared<PodSet>>,
    rules: [OnceCell<Read<Vec<TrafficRule<'a>>>>; 2],
}

impl<'a> Traffic<'a> {
    pub(crate) fn new(reader: Option<&'static dyn TrafficReader>, spec: Node<'a>) -> Self {
        Self { reader, spec, selected: OnceCell::new(), rules: Default::default() }
    }

    pub(crate) fn selected_pods(&self) -> Option<Shared<PodSet>> {
        let reader = self.reader?;
        Some(self.selected.get_or_init(|| budget::keeping(|| reader.selected_pods(self.spec).into())).clone())
    }

    /// The rules that let traffic through.
    pub(crate) fn allowing(&self, direction: Direction) -> Read<impl Iterator<Item = &TrafficRule<'a>>> {
        let read = || self.reader.map_or(Ok(Vec::new()), |reader| reader.rules(self.spec, direction));
        let rules =
            self.rules[direction as usize].get_or_init(|| budget::keeping(read)).as_ref().map_err(Clone::clone)?;
        Ok(rules.iter().filter(|rule| rule.action == Action::Allow))
    }
}

/// What a rule does with the traffic that it matches.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Allow,
}

/// A rule matches each of its peers on each of its ports.
pub(crate) struct TrafficRule<'a> {
    pub(crate) action: Action,
    pub(crate) peers: Listed<'a, Peer<'a>>,
    pub(crate) ports: Listed<'a, PortEntry<'a>>,
}

/// A rule's list of peers or of ports. An empty list means all of them.
pub(crate) struct Listed<'a, T> {
    pub(crate) node: Node<'a>,
    items: Read<Vec<(Node<'a>, Read<T>)>>,
}

/// Reads the items of a list, into just as much memory as they need. It stops when the budget is spent.
pub(crate) fn read_each<'a, T>(items: Children<'a>, read: impl Fn(Node<'a>) -> T) -> Vec<T> {
    let count = items.clone().count();
    budget::hold(count * size_of::<T>());
    let mut all = Vec::with_capacity(if budget::is_spent() { 0 } else { count });
    all.extend(items.take_while(|_| !budget::is_spent()).map(read));
    all
}

impl<'a, T> Listed<'a, T> {
    pub(crate) fn read(node: Node<'a>, read_item: impl Fn(Node<'a>) -> Read<T>) -> Self {
        let read_all = |items| read_each(items, |item| (item, read_item(item)));
        Self { node, items: node.items().map(read_all) }
    }

    /// Each item, with the node that holds it.
    pub(crate) fn items(&self) -> Read<impl ExactSizeIterator<Item = (Node<'a>, Read<&T>)>> {
        let items = self.items.as_ref().map_err(Clone::clone)?;
        Ok(items.iter().map(|(node, item)| (*node, item.as_ref().map_err(Clone::clone))))
    }

    pub(crate) fn means_all(&self) -> bool {
        self.items.as_ref().is_ok_and(Vec::is_empty)
    }

    pub(crate) fn len(&self) -> usize {
        self.items.as_ref().map_or(0, Vec::len)
    }
}

/// The other end of a connection.
pub(crate) enum Peer<'a> {
    Addresses(Read<IpBlock<'a>>),
    /// It has a CIDR that programs disagree on, for the reason given.
    Ambiguous(Node<'a>, &'static str),
    Pods(PodPeer<'a>),
}

/// A block of addresses, which may have holes.
pub(crate) struct IpBlock<'a> {
    pub(crate) cidr_field: Node<'a>,
    pub(crate) cidr: IpNet,
    /// What the holes leave of the block.
    pub(crate) addresses: Addresses,
    /// The key of the list of holes, which stands beside the CIDR.
    pub(crate) holes_key: &'static str,
}

/// One entry of a rule's ports.
pub(crate) struct PortEntry<'a> {
    pub(crate) field: Node<'a>,
    pub(crate) protocol: Protocol,
    /// The pod decides which port a name is, so `ports` is then the whole protocol.
    pub(crate) name: Option<&'a str>,
    pub(crate) ports: Ports,
}

impl<'a> PortEntry<'a> {
    /// Its ports, and the name that they are guessed from. A name in `trusted_names` is no numbered port.
    pub(crate) fn opened(&self, trusted_names: &[String]) -> (Option<&'a str>, Ports) {
        let is_trusted = self.name.is_some_and(|name| trusted_names.iter().any(|trusted| trusted == name));
        (self.name, if is_trusted { self.protocol.listed_name() } else { self.ports.clone() })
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

impl TrafficRule<'_> {
    pub(crate) fn all_ports(&self, trusted_names: &[String]) -> Read<OpenPorts> {
        if self.ports.means_all() {
            return Ok(Ports::all().into());
        }
        self.ports.items()?.map(|(_, entry)| Ok(entry?.opened(trusted_names))).collect()
    }

    /// A peer that cannot be read counts as a set of pods of its own.
    pub(crate) fn all_peers(&self) -> Peers {
        let Ok(peers) = self.peers.items() else { return PodSet::Opaque(self.peers.node.fingerprint()).into() };
        if self.peers.means_all() {
            return Peers { is_unlimited: true, ..Addresses::all().into() };
        }
        let (mut ranges, mut pods) = (Vec::new(), Vec::new());
        for (node, peer) in peers.take_while(|_| !budget::is_spent()) {
            match peer {
                Ok(Peer::Addresses(Ok(block))) => ranges.extend(block.addresses.iter()),
                Ok(Peer::Pods(peer)) => pods.push(PodSet::of(*peer, node)),
                _ => pods.push(PodSet::Opaque(node.fingerprint())),
            }
        }
        let pods = (!pods.is_empty()).then(|| PodSets::from_iter(pods).into());
        Peers { addresses: ranges.into_iter().collect(), pods, is_unlimited: false }
    }
}
