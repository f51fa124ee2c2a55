//! A NetworkPolicy as addresses, pods and ports.

use ipnet::IpNet;

use super::{Object, entry_text};
use crate::document::{Children, Node, Read};
use crate::values::text::{hex, quoted};
use crate::values::{Addresses, Cidr, Direction, Flow, Operator, PodSet, Ports, Protocol};

const NAMESPACE_NAME_LABEL: &str = "kubernetes.io/metadata.name";

#[derive(Clone, Copy)]
pub(crate) struct Rule<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) peer_list: Node<'a>,
}

/// The rules in force: none if `policyTypes` leaves the direction out.
pub(crate) fn rules<'a>(object: &Object<'a>, direction: Direction) -> Read<impl Iterator<Item = Rule<'a>> + use<'a>> {
    let (policy_type, list, peers) = match direction {
        Direction::Ingress => ("Ingress", "ingress", "from"),
        Direction::Egress => ("Egress", "egress", "to"),
    };
    let types = object.spec.get("policyTypes").items()?;
    let mut is_in_force = types.is_empty();
    for listed in types {
        match listed.text_or_empty()? {
            known @ ("Ingress" | "Egress") => is_in_force |= known == policy_type,
            other => {
                return Err(listed.malformed(format!("{} is no policy type", quoted(other)), "write Ingress or Egress"));
            }
        }
    }
    let rules = is_in_force.then(|| object.spec.get(list).items()).transpose()?;
    Ok(rules.into_iter().flatten().map(move |node| Rule { node, peer_list: node.get(peers) }))
}

/// The pods that the policy applies to.
pub(crate) fn selected_pods(object: &Object) -> PodSet {
    let selector = object.spec.get("podSelector");
    conditions(selector, "pod").unwrap_or_else(|_| [selector.to_value().to_string()].into())
}

pub(crate) enum Peer<'a> {
    Block(Block<'a>),
    /// The `cidr` or `except` that programs disagree on, and why.
    Ambiguous(Node<'a>, &'static str),
    Pods,
}

pub(crate) struct Block<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) cidr: IpNet,
    /// After `except`.
    pub(crate) addresses: Addresses,
}

pub(crate) fn peer(node: Node<'_>) -> Read<Peer<'_>> {
    let Some(block) = node.get("ipBlock").map()? else {
        let selector = node.get("podSelector").map()?.or(node.get("namespaceSelector").map()?);
        let remedy = "give it an ipBlock, a podSelector or a namespaceSelector";
        return selector.map(|_| Peer::Pods).ok_or_else(|| node.malformed("names no peer", remedy));
    };
    let mut blocks = smallvec::SmallVec::<[IpNet; 4]>::new();
    for field in std::iter::once(block.get("cidr")).chain(block.get("except").items()?) {
        let text = field.text_or_empty()?;
        match Cidr::parse(text) {
            Cidr::Valid(parsed) if blocks.first().is_some_and(|cidr| parsed.trunc().contains(cidr)) => {
                return Err(field.malformed(
                    format!("{} leaves nothing of its cidr", quoted(text)),
                    "write a smaller block inside it",
                ));
            }
            Cidr::Valid(parsed) => blocks.push(parsed.trunc()),
            Cidr::Ambiguous(why) => return Ok(Peer::Ambiguous(field, why)),
            Cidr::Invalid => {
                let remedy = "write an address and a prefix length, such as 10.0.0.0/16";
                return Err(field.malformed(format!("{} is not a CIDR", quoted(text)), remedy));
            }
        }
    }
    let cidr = blocks.remove(0);
    Ok(Peer::Block(Block {
        node: block,
        cidr,
        addresses: Addresses::from(cidr).without(&blocks.into_iter().collect()),
    }))
}

/// A selector peer's pods.
pub(crate) fn pods(peer: Node) -> Read<PodSet> {
    let mut all = conditions(peer.get("podSelector"), "pod")?;
    match peer.get("namespaceSelector").map()? {
        Some(selector) => all.extend(conditions(selector, "namespace")?),
        None => all.extend(["own namespace".to_owned()]),
    }
    Ok(all)
}

fn conditions(selector: Node, of: &str) -> Read<PodSet> {
    let mut all = PodSet::new();
    for label in selector.get("matchLabels").entries()? {
        all.insert(format!("{of} {:?} In {:?}", label.key(), [entry_text(label)?.unwrap_or_default()]));
    }
    for expression in selector.get("matchExpressions").items()? {
        let mut values = expression.get("values").items()?.map(Node::text_or_empty).collect::<Read<Vec<_>>>()?;
        values.sort_unstable();
        all.insert(format!("{of} {:?} {:?} {values:?}", expression.get("key").text_or_empty()?, operator(expression)?));
    }
    Ok(all)
}

fn operator(expression: Node) -> Read<Operator> {
    let field = expression.get("operator");
    let remedy = "write In, NotIn, Exists or DoesNotExist";
    Operator::parse(field.text_or_empty()?).ok_or_else(|| field.malformed("is no selector operator", remedy))
}

/// Whether a peer takes in a new namespace that nobody has labelled.
pub(crate) fn selects_all_namespaces(peer: Node) -> Read<bool> {
    let Some(selector) = peer.get("namespaceSelector").map()? else { return Ok(false) };
    let mut is_open = selector.get("matchLabels").entries()?.is_empty();
    for expression in selector.get("matchExpressions").items()? {
        let is_on_every_namespace = || Read::Ok(expression.get("key").text_or_empty()? == NAMESPACE_NAME_LABEL);
        is_open &= match operator(expression)? {
            Operator::In => false,
            Operator::NotIn => true,
            Operator::Exists => is_on_every_namespace()?,
            Operator::DoesNotExist => !is_on_every_namespace()?,
        };
    }
    Ok(is_open)
}

/// An entry of `ports`. A name may be any port of its protocol, unless it is one of `listed_names`.
pub(crate) fn port_entry(entry: Node, listed_names: &[String]) -> Read<Ports> {
    let protocol = match entry.get("protocol").text()? {
        None => Protocol::Tcp,
        Some(text) => Protocol::parse(text).ok_or_else(|| {
            entry.get("protocol").malformed(format!("{} is no protocol", quoted(text)), "write TCP, UDP or SCTP")
        })?,
    };
    let number = |field: Node| {
        let in_range = |value| u16::try_from(value).ok().filter(|port| *port > 0);
        let out_of_range = || field.malformed("is not a port", "write a number from 1 to 65535");
        field.integer()?.map(|value| in_range(value).ok_or_else(out_of_range)).transpose()
    };
    let port = entry.get("port");
    if let Ok(Some(name)) = port.text() {
        if !name.contains(|c: char| c.is_ascii_alphabetic()) {
            return Err(port.malformed(format!("{} is no port name", quoted(name)), "write a number without quotes"));
        }
        return Ok(if listed_names.iter().any(|listed| listed == name) {
            protocol.listed_name()
        } else {
            protocol.every_port()
        });
    }
    match (number(port)?, number(entry.get("endPort"))?) {
        (None, _) => Ok(protocol.every_port()),
        (Some(low), Some(high)) if high < low => {
            Err(entry.get("endPort").malformed("is below port", "raise it, or remove it"))
        }
        (Some(low), high) => Ok(protocol.range(low, high.unwrap_or(low))),
    }
}

impl<'a> Rule<'a> {
    /// None means every peer.
    pub(crate) fn peers(self) -> Read<Children<'a>> {
        self.peer_list.items()
    }

    /// None means every port.
    pub(crate) fn port_entries(self) -> Read<Children<'a>> {
        self.node.get("ports").items()
    }

    pub(crate) fn ports(self, listed_names: &[String]) -> Read<Ports> {
        let entries = self.port_entries()?;
        if entries.is_empty() {
            return Ok(Ports::all());
        }
        let each = entries.map(|entry| port_entry(entry, listed_names)).collect::<Read<Vec<_>>>()?;
        Ok(each.iter().flat_map(Ports::iter).collect())
    }

    /// Its peers, with no ports. A peer that is no known address counts as a set of pods of its own.
    pub(crate) fn reach(self) -> Flow {
        let Ok(peers) = self.peers() else {
            return Flow { pods: Some([opaque(self.peer_list)].into()), ..Flow::default() };
        };
        if peers.is_empty() {
            return Flow::to(Addresses::all(), Ports::default());
        }
        let (mut ranges, mut selected) = (Vec::new(), Vec::new());
        for node in peers {
            match peer(node) {
                Ok(Peer::Block(block)) => ranges.extend(block.addresses.iter()),
                Ok(Peer::Pods) => selected.push(pods(node).unwrap_or_else(|_| opaque(node))),
                Ok(Peer::Ambiguous(..)) | Err(_) => selected.push(opaque(node)),
            }
        }
        let pods = (!selected.is_empty()).then(|| selected.into());
        Flow { addresses: ranges.into_iter().collect(), pods, ports: Ports::default() }
    }
}

/// Stands for a peer that cannot be compared by meaning.
pub(crate) fn opaque(node: Node) -> PodSet {
    [hex(&node.fingerprint())].into()
}
