//! The NetworkPolicy, and EKS's copy of it that also has names.

use serde_json::json;

use super::fields::{self, peers_key, port_number};
use crate::document::{Content, Node, Read};
use crate::kinds::Object;
use crate::kinds::defaults::Defaults;
use crate::values::text::quoted;
use crate::views::{
    Action, Direction, LabelSelector, Listed, Peer, PodPeer, PortEntry, Rank, TrafficReader, TrafficRule, read_each,
};

pub(in crate::kinds) struct NetworkPolicy;

impl TrafficReader for NetworkPolicy {
    fn selected<'a>(&self, spec: Node<'a>) -> (Node<'a>, Read<PodPeer<'a>>) {
        let selector = spec.get("podSelector");
        (selector, Ok(PodPeer::Labels { pods: LabelSelector(selector), namespaces: None }))
    }

    fn rules<'a>(&self, spec: Node<'a>, direction: Direction) -> Read<Vec<TrafficRule<'a>>> {
        // The rules of a direction that `policyTypes` leaves out are stored, and do nothing.
        if fields::lists_direction(spec.get("policyTypes"), direction)? == Some(false) {
            return Ok(Vec::new());
        }
        let rule = |node: Node<'a>| TrafficRule {
            node,
            action: Action::Allow,
            peers: Listed::read(node.get(peers_key(direction)), peer),
            ports: Listed::read(node.get("ports"), port_entry),
            narrowing: None,
        };
        Ok(read_each(spec.get(direction.name()).items()?, rule))
    }

    fn denies_by_default(&self, spec: Node, direction: Direction) -> Read<bool> {
        match fields::lists_direction(spec.get("policyTypes"), direction)? {
            Some(is_listed) => Ok(is_listed),
            None => Ok(direction == Direction::Ingress || !spec.get("egress").items()?.is_empty()),
        }
    }

    fn rank(&self, _: Node) -> Read<Rank> {
        Ok(Rank::Additive)
    }
}

/// Nothing gives it a default `policyTypes`, and its rules are in force whatever that list says.
pub(in crate::kinds) struct ApplicationNetworkPolicy;

impl TrafficReader for ApplicationNetworkPolicy {
    fn selected<'a>(&self, spec: Node<'a>) -> (Node<'a>, Read<PodPeer<'a>>) {
        NetworkPolicy.selected(spec)
    }

    fn rules<'a>(&self, spec: Node<'a>, direction: Direction) -> Read<Vec<TrafficRule<'a>>> {
        let rule = |node: Node<'a>| {
            let list = node.get(peers_key(direction));
            let mut peers = Listed::at(list);
            peers.add_each(list, add_peer_with_names);
            let ports = Listed::read(node.get("ports"), |entry| {
                fields::require_known(entry, &["port", "endPort", "protocol"])?;
                port_entry(entry)
            });
            fields::rule_with_keys(node, &[peers_key(direction), "ports"], Action::Allow, peers, ports)
        };
        let mut rules = fields::unknown_parts(spec, &["podSelector", "policyTypes", "ingress", "egress"]);
        rules.extend(read_each(spec.get(direction.name()).items()?, rule));
        Ok(rules)
    }

    fn denies_by_default(&self, spec: Node, direction: Direction) -> Read<bool> {
        match fields::lists_direction(spec.get("policyTypes"), direction)? {
            Some(is_listed) => Ok(is_listed),
            None => Ok(!spec.get(direction.name()).items()?.is_empty()),
        }
    }

    fn rank(&self, _: Node) -> Read<Rank> {
        Ok(Rank::Additive)
    }
}

fn add_peer_with_names<'a>(peers: &mut Listed<'a, Peer<'a>>, node: Node<'a>) -> Read<()> {
    const USUAL: [&str; 3] = ["ipBlock", "podSelector", "namespaceSelector"];
    let names = node.get("domainNames");
    if names.children().is_empty() || USUAL.iter().any(|key| node.get(key).content().is_some()) {
        peers.add(node, names.items().and_then(|_| peer(node)));
    }
    if names.is_list() {
        fields::add_domains(peers, names);
    }
    fields::require_known(node, &[&USUAL[..], &["domainNames"]].concat())
}

fn peer(node: Node<'_>) -> Read<Peer<'_>> {
    let block = node.get("ipBlock");
    if block.content().is_some() {
        return Ok(fields::block_with_holes(block));
    }
    let (pods, namespaces) = (node.get("podSelector"), node.get("namespaceSelector").map()?);
    if namespaces.is_none() && pods.map()?.is_none() {
        return Err(node.malformed("names no peer", "give it an ipBlock, a podSelector or a namespaceSelector"));
    }
    Ok(Peer::Pods(PodPeer::Labels { pods: LabelSelector(pods), namespaces: namespaces.map(LabelSelector) }))
}

fn port_entry(entry: Node<'_>) -> Read<PortEntry<'_>> {
    let protocol = fields::protocol_in(entry.get("protocol"))?;
    let (field, end) = (entry.get("port"), entry.get("endPort"));
    if let Some(Content::Text(name)) = field.content() {
        if !name.contains(|c: char| c.is_ascii_alphabetic()) {
            return Err(field.malformed(format!("{} is no port name", quoted(name)), "write a number without quotes"));
        }
        return Ok(PortEntry::named(field, name, protocol.every_port()));
    }
    let ports = match (port_number(field)?, port_number(end)?) {
        (None, _) => protocol.every_port(),
        (Some(low), Some(high)) if high < low => return Err(end.malformed("is below port", "raise it, or remove it")),
        (Some(low), high) => protocol.range(low, high.unwrap_or(low)),
    };
    Ok(PortEntry::numbered(field, ports))
}

pub(in crate::kinds) fn defaults(object: &Object, path: &[&str]) -> Defaults<'static> {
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
