//! The cluster-wide policies of `policy.networking.k8s.io`, and EKS's ClusterNetworkPolicy, which has their shape.

use super::fields::{self, port_number, single_port};
use crate::document::{Node, Read};
use crate::values::text::quoted;
use crate::values::{Cidr, Ports, Protocol};
use crate::views::{
    Action, Direction, Formula, LabelSelector, Listed, Peer, PodPeer, PortEntry, Rank, Selection, TrafficReader,
    TrafficRule, read_each,
};

pub(in crate::kinds) enum AdminPolicy {
    Admin,
    Baseline,
    /// A ClusterNetworkPolicy, whose `tier` says which of the two it is.
    Tiered,
}

impl TrafficReader for AdminPolicy {
    fn selected<'a>(&self, spec: Node<'a>) -> (Node<'a>, Read<PodPeer<'a>>) {
        let subject = spec.get("subject");
        let read = || match &pods_in(subject)?[..] {
            [only] => Ok(only.clone()),
            _ => Err(subject.malformed("does not say which pods it selects", "give it either namespaces or pods")),
        };
        (subject, read())
    }

    fn rules<'a>(&self, spec: Node<'a>, direction: Direction) -> Read<Vec<TrafficRule<'a>>> {
        let mut rules = fields::unknown_parts(spec, &["tier", "priority", "subject", "ingress", "egress"]);
        let read = |node| rule(node, direction).unwrap_or_else(|gap| TrafficRule::unreadable(node, gap));
        rules.extend(read_each(spec.get(direction.name()).items()?, read));
        Ok(rules)
    }

    fn rank(&self, spec: Node) -> Read<Rank> {
        let tier = spec.get("tier");
        let is_baseline = match self {
            Self::Admin => false,
            Self::Baseline => true,
            Self::Tiered => match tier.text_or_empty()? {
                known @ ("Admin" | "Baseline") => known == "Baseline",
                other => return Err(tier.malformed(format!("{} is no tier", quoted(other)), "write Admin or Baseline")),
            },
        };
        Ok(Rank::Priority { is_baseline, priority: spec.get("priority").integer()?.unwrap_or(0) })
    }
}

/// What the `namespaces` and the `pods` of a subject or of a peer select.
fn pods_in(node: Node<'_>) -> Read<Vec<PodPeer<'_>>> {
    let mut all = Vec::new();
    if let Some(selector) = node.get("namespaces").map()? {
        let pods = LabelSelector(selector.get("podSelector"));
        let peer = PodPeer::Labels { pods, namespaces: Some(LabelSelector(selector)) };
        let former = ["namespaceSelector", "sameLabels", "notSameLabels"];
        all.push(unless_former(peer, selector, &["matchLabels", "matchExpressions"], &former)?);
    }
    if let Some(both) = node.get("pods").map()? {
        let namespaces = Some(LabelSelector(both.get("namespaceSelector")));
        let peer = PodPeer::Labels { pods: LabelSelector(both.get("podSelector")), namespaces };
        all.push(unless_former(peer, both, &["namespaceSelector", "podSelector"], &["namespaces"])?);
    }
    Ok(all)
}

/// The first CRDs of v1alpha1 had other fields. Today's drop those, and what is left then selects every namespace.
fn unless_former<'a>(peer: PodPeer<'a>, map: Node, known: &[&str], former: &[&str]) -> Read<PodPeer<'a>> {
    fields::require_known(map, &[known, former].concat())?;
    if former.iter().all(|key| map.get(key).content().is_none()) {
        return Ok(peer);
    }
    let cause = "a selector has the form of an early draft, and its meaning depends on the installed CRD";
    Ok(PodPeer::Selected(Selection { is_local: false, formula: Formula::Unknown(cause.to_owned()) }))
}

fn rule(node: Node<'_>, direction: Direction) -> Read<TrafficRule<'_>> {
    let field = node.get("action");
    let action = match field.text_or_empty()? {
        "Accept" | "Allow" => Action::Allow,
        "Deny" => Action::Deny,
        "Pass" => Action::Delegate,
        other => {
            let remedy = "write Accept (Allow in the older kinds), Deny or Pass";
            return Err(field.malformed(format!("{} is no action", quoted(other)), remedy));
        }
    };
    let peers_key = fields::peers_key(direction);
    let list = node.get(peers_key);
    let mut peers = Listed::at(list);
    peers.add_each(list, add_peer);
    if peers.means_all() {
        peers.add(list, Err(list.malformed("names no peer", format!("list at least one in `{peers_key}`"))));
    }
    let mut ports = Listed::at(node);
    ports.add_each(node.get("ports"), add_port);
    ports.add_each(node.get("protocols"), add_protocol);
    if ports.means_all() {
        ports.add(node, Ok(PortEntry::omitted(node)));
    }
    Ok(fields::rule_with_keys(node, &["name", "action", peers_key, "ports", "protocols"], action, peers, ports))
}

fn add_peer<'a>(peers: &mut Listed<'a, Peer<'a>>, node: Node<'a>) -> Read<()> {
    let before = peers.len();
    node.map()?;
    fields::add_blocks(peers, node.get("networks"), Cidr::parse);
    fields::add_domains(peers, node.get("domainNames"));
    if node.get("nodes").map()?.is_some() {
        peers.add(node, Ok(Peer::Nodes));
    }
    pods_in(node)?.into_iter().for_each(|pods| peers.add(node, Ok(Peer::Pods(pods))));
    fields::require_known(node, &["namespaces", "pods", "networks", "domainNames", "nodes"])?;
    if peers.len() == before {
        return Err(node.malformed("names no peer", "give it namespaces, pods or networks"));
    }
    Ok(())
}

/// The ports from `start` to `end` of a map.
fn range(node: Node, protocol: Protocol) -> Read<Ports> {
    match (port_number(node.get("start"))?, port_number(node.get("end"))?) {
        (Some(low), Some(high)) if low <= high => Ok(protocol.range(low, high)),
        _ => Err(node.malformed("is no range of ports", "give it a start, and an end that is not below it")),
    }
}

/// The pod gives a named port its protocol too.
fn named(field: Node<'_>) -> Read<PortEntry<'_>> {
    Ok(PortEntry::named(field, field.text_or_empty()?, Ports::all()))
}

/// The fields of an entry, which has at least one.
fn fields_of<'a>(entry: Node<'a>, known: &[&str]) -> Read<impl Iterator<Item = Node<'a>> + use<'a>> {
    fields::require_known(entry, known)?;
    let stated = entry.children().filter(|field| field.content().is_some());
    if stated.clone().next().is_none() {
        return Err(entry.malformed("names no port", format!("give it one of: {}", known.join(", "))));
    }
    Ok(stated)
}

/// An entry of `ports`, as v1alpha1 and EKS write it.
fn add_port<'a>(ports: &mut Listed<'a, PortEntry<'a>>, entry: Node<'a>) -> Read<()> {
    for field in fields_of(entry, &["portNumber", "portRange", "namedPort"])? {
        let protocol = || fields::protocol_in(field.get("protocol"));
        let port = match field.key() {
            "portNumber" => single_port(field.get("port"), protocol()?)?,
            "portRange" => PortEntry::numbered(field, range(field, protocol()?)?),
            _ => named(field)?,
        };
        ports.add(entry, Ok(port));
    }
    Ok(())
}

/// An entry of `protocols`, as v1alpha2 writes it.
fn add_protocol<'a>(ports: &mut Listed<'a, PortEntry<'a>>, entry: Node<'a>) -> Read<()> {
    for field in fields_of(entry, &["tcp", "udp", "sctp", "destinationNamedPort"])? {
        let Some(protocol) = Protocol::parse(&field.key().to_ascii_uppercase()) else {
            ports.add(entry, named(field));
            continue;
        };
        fields::require_known(field, &["destinationPort"])?;
        let Some(destination) = field.get("destinationPort").map()? else {
            ports.add(entry, Ok(PortEntry::numbered(field, protocol.every_port())));
            continue;
        };
        for part in fields_of(destination, &["number", "range"])? {
            let in_range = || Ok(PortEntry::numbered(part, range(part, protocol)?));
            ports.add(entry, if part.key() == "number" { single_port(part, protocol) } else { in_range() });
        }
    }
    Ok(())
}
