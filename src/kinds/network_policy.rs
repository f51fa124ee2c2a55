//! The NetworkPolicy, as traffic.

use serde_json::json;
use smallvec::SmallVec;

use super::Object;
use super::defaults::Defaults;
use crate::document::{Content, Node, Read};
use crate::values::text::quoted;
use crate::values::{Addresses, Cidr, Protocol};
use crate::views::{
    Action, Direction, IpBlock, LabelSelector, Listed, Peer, PodPeer, PodSet, PortEntry, TrafficReader, TrafficRule,
    read_each,
};

pub(super) struct NetworkPolicy;

impl TrafficReader for NetworkPolicy {
    fn selected_pods(&self, spec: Node) -> PodSet {
        let selector = spec.get("podSelector");
        PodSet::of(PodPeer { pods: LabelSelector(selector), namespaces: None }, selector)
    }

    fn rules<'a>(&self, spec: Node<'a>, direction: Direction) -> Read<Vec<TrafficRule<'a>>> {
        let (policy_type, list, peers) = match direction {
            Direction::Ingress => ("Ingress", "ingress", "from"),
            Direction::Egress => ("Egress", "egress", "to"),
        };
        if !is_in_force(spec, policy_type)? {
            return Ok(Vec::new());
        }
        let rule = |node: Node<'a>| TrafficRule {
            action: Action::Allow,
            peers: Listed::read(node.get(peers), peer),
            ports: Listed::read(node.get("ports"), port_entry),
        };
        Ok(read_each(spec.get(list).items()?, rule))
    }
}

/// The rules of a direction that `policyTypes` leaves out are stored, and do nothing.
fn is_in_force(spec: Node, policy_type: &str) -> Read<bool> {
    let types = spec.get("policyTypes").items()?;
    let mut is_listed = types.is_empty();
    for listed in types {
        match listed.text_or_empty()? {
            known @ ("Ingress" | "Egress") => is_listed |= known == policy_type,
            other => {
                return Err(listed.malformed(format!("{} is no policy type", quoted(other)), "write Ingress or Egress"));
            }
        }
    }
    Ok(is_listed)
}

fn peer(node: Node<'_>) -> Read<Peer<'_>> {
    let block = node.get("ipBlock");
    if block.content().is_some() {
        return Ok(ip_block(block).unwrap_or_else(|gap| Peer::Addresses(Err(gap))));
    }
    let (pods, namespaces) = (node.get("podSelector"), node.get("namespaceSelector").map()?);
    if namespaces.is_none() && pods.map()?.is_none() {
        return Err(node.malformed("names no peer", "give it an ipBlock, a podSelector or a namespaceSelector"));
    }
    Ok(Peer::Pods(PodPeer { pods: LabelSelector(pods), namespaces: namespaces.map(LabelSelector) }))
}

fn ip_block(block: Node<'_>) -> Read<Peer<'_>> {
    let cidr_field = block.get("cidr");
    let mut blocks = SmallVec::<[ipnet::IpNet; 4]>::new();
    for field in std::iter::once(cidr_field).chain(block.get("except").items()?) {
        let text = field.text_or_empty()?;
        match Cidr::parse(text) {
            Cidr::Valid(hole) if blocks.first().is_some_and(|cidr| hole.trunc().contains(cidr)) => {
                let message = format!("{} leaves nothing of its cidr", quoted(text));
                return Err(field.malformed(message, "write a smaller block inside it"));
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
    let addresses = Addresses::from(cidr).without(&blocks.into_iter().collect());
    Ok(Peer::Addresses(Ok(IpBlock { cidr_field, cidr, addresses, holes_key: "except" })))
}

fn port_entry(entry: Node<'_>) -> Read<PortEntry<'_>> {
    let written = entry.get("protocol").text()?.unwrap_or("TCP");
    let protocol = Protocol::parse(written).ok_or_else(|| {
        entry.get("protocol").malformed(format!("{} is no protocol", quoted(written)), "write TCP, UDP or SCTP")
    })?;
    let (field, end) = (entry.get("port"), entry.get("endPort"));
    if let Some(Content::Text(name)) = field.content() {
        if !name.contains(|c: char| c.is_ascii_alphabetic()) {
            return Err(field.malformed(format!("{} is no port name", quoted(name)), "write a number without quotes"));
        }
        return Ok(PortEntry { field, protocol, name: Some(name), ports: protocol.every_port() });
    }
    let ports = match (port_number(field)?, port_number(end)?) {
        (None, _) => protocol.every_port(),
        (Some(low), Some(high)) if high < low => return Err(end.malformed("is below port", "raise it, or remove it")),
        (Some(low), high) => protocol.range(low, high.unwrap_or(low)),
    };
    Ok(PortEntry { field, protocol, name: None, ports })
}

fn port_number(field: Node) -> Read<Option<u16>> {
    match field.integer()?.map(u16::try_from) {
        None => Ok(None),
        Some(Ok(port @ 1..)) => Ok(Some(port)),
        Some(_) => Err(field.malformed("is not a port", "write a number from 1 to 65535")),
    }
}

pub(super) fn defaults(object: &Object, path: &[&str]) -> Defaults<'static> {
    match path {
        [] => {
            let egress = object.spec.get("egress");
            let has_egress = egress.is_list() && !egress.children().is_empty();
            let types = if has_egress { json!(["Ingress", "Egress"]) } else { json!(["Ingress"]) };
            Defaults {
                drops_empty_lists: true,
                ..Defaults::supplying([("policyTypes", types), ("podSelector", json!({}))])
            }
        }
        ["ingress" | "egress", ""] => Defaults { drops_empty_lists: true, ..Defaults::default() },
        ["ingress" | "egress", "", "ports", ""] => Defaults::supplying([("protocol", json!("TCP"))]),
        _ => Defaults::default(),
    }
}
