//! One rule of the `Traffic` view: an action, for each of its peers on each of its ports.

use super::{Peer, Peers, PodSet, PodSets, Selection};
use crate::budget;
use crate::document::{Children, Gap, Node, Read};
use crate::values::{Addresses, OpenPorts, Ports};

/// What a rule does with the traffic that it matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Allow,
    Deny,
    /// Calico's `Pass`. It skips the rest of its tier, NetworkPolicies too, and past the last tier all is allowed.
    Pass,
    /// An admin policy's `Pass`. It leaves the traffic to the namespace's own policies.
    Delegate,
}

impl Action {
    pub(crate) fn opens(self) -> bool {
        matches!(self, Self::Allow | Self::Pass)
    }
}

/// A rule matches each of its peers on each of its ports.
pub(crate) struct TrafficRule<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) action: Action,
    pub(crate) peers: Listed<'a, Peer<'a>>,
    pub(crate) ports: Listed<'a, PortEntry<'a>>,
    pub(crate) narrowing: Option<Box<Narrowing<'a>>>,
}

/// What limits a rule beside its peers and ports.
pub(crate) struct Narrowing<'a> {
    /// The fields that do so.
    pub(crate) fields: Vec<Node<'a>>,
    /// Those of the selected pods that the rule is for.
    pub(crate) pods: Option<Selection>,
    /// Why it may match only some of their packets.
    pub(crate) doubt: Option<&'static str>,
}

/// Items, each with the field that it comes from. One field may give several.
pub(crate) type Items<'a, T> = Vec<(Node<'a>, Read<T>)>;

/// A rule's list of peers or of ports. An empty list means all of them.
pub(crate) struct Listed<'a, T> {
    pub(crate) node: Node<'a>,
    items: Read<Items<'a, T>>,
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

    /// It means all until something is added.
    pub(crate) fn at(node: Node<'a>) -> Self {
        Self { node, items: Ok(Vec::new()) }
    }

    pub(crate) fn add(&mut self, field: Node<'a>, item: Read<T>) {
        if let Ok(items) = &mut self.items {
            // A list that doubles may have as much room again, and a new one has room for four.
            budget::hold(if items.is_empty() { 4 } else { 2 } * size_of::<(Node, Read<T>)>());
            items.push((field, item));
        }
    }

    /// Lets `read` add what each item of a list gives. An item that cannot be read hides no other.
    pub(crate) fn add_each(&mut self, list: Node<'a>, mut read: impl FnMut(&mut Self, Node<'a>) -> Read<()>) {
        match list.items() {
            Ok(items) => {
                for item in items.take_while(|_| !budget::is_spent()) {
                    if let Err(gap) = read(self, item) {
                        self.add(item, Err(gap));
                    }
                }
            }
            Err(gap) => self.add(list, Err(gap)),
        }
    }

    /// Each item, with the node that holds it.
    pub(crate) fn items(&self) -> Read<impl ExactSizeIterator<Item = (Node<'a>, Read<&T>)>> {
        let items = self.items.as_ref().map_err(Clone::clone)?;
        Ok(items.iter().map(|(node, item)| (*node, item.as_ref().map_err(Clone::clone))))
    }

    /// The items that can be read.
    pub(crate) fn readable(&self) -> impl Iterator<Item = (Node<'a>, &T)> {
        self.items.iter().flatten().filter_map(|(node, item)| Some((*node, item.as_ref().ok()?)))
    }

    /// Why the list, or each of its items, cannot be read.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = &Gap> {
        let of_items = self.items.iter().flatten().filter_map(|(_, item)| item.as_ref().err());
        self.items.as_ref().err().into_iter().chain(of_items).map(|gap| &**gap)
    }

    pub(crate) fn means_all(&self) -> bool {
        self.items.as_ref().is_ok_and(Vec::is_empty)
    }

    pub(crate) fn len(&self) -> usize {
        self.items.as_ref().map_or(0, Vec::len)
    }
}

/// One entry of a rule's ports.
#[derive(Clone)]
pub(crate) struct PortEntry<'a> {
    pub(crate) field: Node<'a>,
    /// The pod decides which port a name is, so `ports` is then each protocol that it may have.
    pub(crate) name: Option<&'a str>,
    pub(crate) ports: Ports,
    /// Whether the entry stands for a field that is left out.
    pub(crate) is_omitted: bool,
}

impl<'a> PortEntry<'a> {
    pub(crate) fn numbered(field: Node<'a>, ports: Ports) -> Self {
        Self { field, name: None, ports, is_omitted: false }
    }

    pub(crate) fn named(field: Node<'a>, name: &'a str, protocols: Ports) -> Self {
        Self { name: Some(name), ..Self::numbered(field, protocols) }
    }

    /// What a rule opens that names no port and no protocol.
    pub(crate) fn omitted(field: Node<'a>) -> Self {
        Self { is_omitted: true, ..Self::numbered(field, Ports::of_any_protocol()) }
    }

    /// Its ports, and the name that they are guessed from. A name in `trusted_names` is no numbered port.
    pub(crate) fn opened(&self, trusted_names: &[String]) -> (Option<&'a str>, Ports) {
        let is_trusted = self.name.is_some_and(|name| trusted_names.iter().any(|trusted| trusted == name));
        (self.name, if is_trusted { self.ports.listed_names() } else { self.ports.clone() })
    }
}

impl<'a> TrafficRule<'a> {
    pub(crate) fn new(
        node: Node<'a>,
        action: Action,
        peers: Listed<'a, Peer<'a>>,
        ports: Listed<'a, PortEntry<'a>>,
    ) -> Self {
        budget::hold(2 * size_of::<Self>());
        Self { node, action, peers, ports, narrowing: None }
    }

    /// A rule whose meaning is not known, and that may open anything.
    pub(crate) fn unreadable(node: Node<'a>, gap: Box<Gap>) -> Self {
        let (peers, ports) = (Listed { node, items: Err(gap.clone()) }, Listed { node, items: Err(gap) });
        Self::new(node, Action::Allow, peers, ports)
    }

    /// Why each of its parts that cannot be read cannot.
    pub(crate) fn gaps(&self) -> impl Iterator<Item = &Gap> {
        let of_blocks = self.peers.readable().filter_map(|(_, peer)| match peer {
            Peer::Addresses(Err(gap)) => Some(&**gap),
            _ => None,
        });
        self.peers.gaps().chain(of_blocks).chain(self.ports.gaps())
    }

    pub(crate) fn all_ports(&self, trusted_names: &[String]) -> Read<OpenPorts> {
        if self.ports.means_all() {
            return Ok(Ports::all().into());
        }
        self.ports.items()?.map(|(_, entry)| Ok(entry?.opened(trusted_names))).collect()
    }

    /// All but its domains. A peer that cannot be read counts as a set of pods of its own.
    pub(crate) fn all_peers(&self) -> Peers {
        let Ok(peers) = self.peers.items() else { return PodSet::Opaque(self.peers.node.fingerprint()).into() };
        if self.peers.means_all() {
            return Peers { is_unlimited: true, ..Addresses::all().into() };
        }
        let (mut ranges, mut pods) = (Vec::new(), Vec::new());
        for (node, peer) in peers.take_while(|_| !budget::is_spent()) {
            match peer {
                Ok(Peer::Addresses(Ok(block))) => ranges.extend(block.addresses.iter()),
                Ok(Peer::Pods(peer)) => pods.push(PodSet::of(peer, node)),
                Ok(Peer::Domain(_)) => {}
                // The pods that the same selector picks stand for its sets too.
                Ok(Peer::Sets(sets)) if !sets.expects_a_set => {}
                Ok(Peer::Indirect(_) | Peer::Sets(_) | Peer::Nodes | Peer::ApiServer) => {
                    pods.push(PodSet::Other(node.fingerprint()))
                }
                _ => pods.push(PodSet::Opaque(node.fingerprint())),
            }
        }
        let pods = (!pods.is_empty()).then(|| PodSets::from_iter(pods).into());
        Peers { addresses: ranges.into_iter().collect(), pods, is_unlimited: false }
    }
}
