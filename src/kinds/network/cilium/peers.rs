//! The peers of one entry of a Cilium policy.

use super::super::fields;
use super::selectors::{self, Place};
use crate::budget;
use crate::document::{Node, Read};
use crate::values::text::quoted;
use crate::values::{Addresses, Cidr, Depth, Host};
use crate::views::{
    BlockLimit, Direction, Formula, Indirect, IpBlock, Label, LabelSelector, Listed, Peer, PodPeer, Selection, Test,
};

type Peers<'a> = Listed<'a, Peer<'a>>;

/// The fields that name peers. `toRequires` and `fromRequires` only narrow the others.
pub(super) fn keys(direction: Direction) -> &'static [&'static str] {
    match direction {
        Direction::Egress => &[
            "toEndpoints",
            "toNodes",
            "toEntities",
            "toCIDR",
            "toCIDRSet",
            "toGroups",
            "toFQDNs",
            "toServices",
            "toRequires",
        ],
        Direction::Ingress => {
            &["fromEndpoints", "fromNodes", "fromEntities", "fromCIDR", "fromCIDRSet", "fromGroups", "fromRequires"]
        }
    }
}

/// Each field that names peers, with its key after `to` or `from`.
pub(super) fn lists(entry: Node<'_>, direction: Direction) -> impl Iterator<Item = (&'static str, Node<'_>)> {
    let prefix = if direction == Direction::Egress { "to" } else { "from" };
    let all = keys(direction).iter().map(move |key| (key.strip_prefix(prefix).unwrap_or(key), entry.get(key)));
    all.filter(|(sort, list)| *sort != "Requires" && list.content().is_some())
}

/// The list is empty where the entry names no peer. It is `None` where the entry names peers, and they are nobody.
pub(super) fn read(entry: Node<'_>, direction: Direction, place: Place) -> Option<Peers<'_>> {
    let (mut peers, mut names_peers) = (Listed::at(entry), false);
    for (sort, list) in lists(entry, direction) {
        // An empty list of these counts as no list, and so opens every peer on the entry's ports.
        let is_ignored =
            matches!(sort, "FQDNs" | "Services" | "Groups") && list.is_list() && list.children().is_empty();
        names_peers |= !is_ignored;
        peers.add_each(list, |peers, item| match sort {
            "Endpoints" => selectors::add_endpoints(peers, item, place),
            "Entities" => add_entity(peers, item),
            "FQDNs" => domain(item).map(|(field, host)| peers.add(field, Ok(Peer::Domain(host)))),
            _ => {
                peers.add(item, Ok(single_peer(sort, item)?));
                Ok(())
            }
        });
    }
    (!names_peers || !peers.means_all()).then_some(peers)
}

fn single_peer<'a>(sort: &str, item: Node<'a>) -> Read<Peer<'a>> {
    match sort {
        // Older releases take a bare address.
        "CIDR" => Ok(fields::block_peer(item, Cidr::parse_or_address)),
        "CIDRSet" => cidr_set(item),
        "Services" => service(item),
        "Groups" => Ok(Indirect::new("a cloud's group", None).into()),
        _ => Ok(Peer::Nodes),
    }
}

fn add_entity<'a>(peers: &mut Peers<'a>, field: Node<'a>) -> Read<()> {
    let entity = field.text_or_empty()?;
    let mut add = |peer| peers.add(field, Ok(peer));
    let outside = |addresses| Peer::from(IpBlock::implied(field, addresses));
    match entity {
        "none" => {}
        "world" => add(outside(Addresses::all())),
        "world-ipv4" => add(outside(Addresses::ipv4())),
        "world-ipv6" => add(outside(Addresses::ipv6())),
        "all" | "cluster" | "cluster-mesh" => {
            if entity == "all" {
                add(outside(Addresses::all()));
            }
            add(Peer::Pods(PodPeer::Selected(Selection::EVERYWHERE)));
            add(Peer::Nodes);
        }
        "kube-apiserver" => add(Peer::ApiServer),
        "host" | "remote-node" | "init" | "ingress" | "health" | "unmanaged" => add(Peer::Nodes),
        _ => {
            let remedy = "write one such as world, cluster or host, or upgrade fleetgate if it is new";
            return Err(
                field.malformed(format!("{} is an entity that fleetgate does not know", quoted(entity)), remedy)
            );
        }
    }
    Ok(())
}

fn cidr_set(item: Node<'_>) -> Read<Peer<'_>> {
    const SOURCES: [&str; 3] = ["cidr", "cidrGroupRef", "cidrGroupSelector"];
    fields::require_known(item, &[&SOURCES[..], &["except"]].concat())?;
    let mut stated = SOURCES
        .into_iter()
        .map(|key| item.get(key))
        .filter(|field| field.content().is_some() && field.written() != Some(""));
    let (Some(source), None) = (stated.next(), stated.next()) else {
        return Err(item.malformed(format!("needs just one of {}", SOURCES.join(", ")), "give each an item of its own"));
    };
    if source.key() == "cidr" {
        return Ok(fields::block_with_holes(item));
    }
    // A hole that cannot be read takes nothing away.
    let holes = item.get("except").children().filter_map(|hole| fields::block_in(hole, Cidr::parse).ok()?.ok());
    let within = Addresses::all().without(&holes.collect());
    if source.key() == "cidrGroupRef" {
        return Ok(
            Indirect { within, ..Indirect::new("the CIDR group", Some(source.text_or_empty()?.to_owned())) }.into()
        );
    }
    if LabelSelector(source).matches(|_| None)? {
        let reason = "a selector that needs no label takes the addresses outside every group too";
        let leaves_some_out = source.children().any(|conditions| !conditions.children().is_empty());
        let limit = leaves_some_out.then(|| Box::new(BlockLimit::Doubt("the selector leaves some CIDR groups out")));
        return Ok(IpBlock { limit, ..IpBlock::implied(source, within).because(reason) }.into());
    }
    Ok(Indirect { within, ..Indirect::new("a selector of CIDR groups", None) }.into())
}

/// The field of an item of `toFQDNs`, and the names that it stands for.
fn domain(item: Node<'_>) -> Read<(Node<'_>, Host<'_>)> {
    fields::require_known(item, &["matchName", "matchPattern"])?;
    let (name, pattern) = (item.get("matchName").text_or_empty()?, item.get("matchPattern").text_or_empty()?);
    if name.is_empty() == pattern.is_empty() {
        return Err(item.malformed("needs just one of matchName and matchPattern", "give each an item of its own"));
    }
    let text = if name.is_empty() { pattern } else { name }.trim();
    budget::hold(2 * text.len());
    // A star stays inside its label, but for a lone one and a leading `**.`.
    let host = match text.strip_prefix("**.") {
        _ if text.trim_end_matches('.').bytes().all(|byte| byte == b'*') => Host::new("*", Depth::Any),
        Some(_) => Host::new(&text[1..], Depth::Any),
        None => Host::new(text, Depth::OneLabel),
    };
    Ok((item.get(if name.is_empty() { "matchPattern" } else { "matchName" }), host))
}

/// A Service with no selector stands for whatever its EndpointSlices list.
fn service(item: Node<'_>) -> Read<Peer<'_>> {
    fields::require_known(item, &["k8sService", "k8sServiceSelector"])?;
    let (named, selected) = (item.get("k8sService"), item.get("k8sServiceSelector").map()?);
    let namespace = selected.unwrap_or(named).get("namespace").text_or_empty()?;
    let is_bound = !namespace.is_empty() && (selected.is_none() || named.content().is_none());
    let in_namespace = Formula::Test(Label::NamespaceName, Test::In(vec![namespace.to_owned()]));
    let pods = Some(Selection { is_local: false, formula: if is_bound { in_namespace } else { Formula::TRUE } });
    let peer = match selected {
        Some(_) => Indirect::new("a selector of Services", None),
        None => {
            let name = named.get("serviceName").text_or_empty()?;
            Indirect::new("the Service", Some(format!("{}/{name}", if is_bound { namespace } else { "*" })))
        }
    };
    Ok(Indirect { pods, ..peer }.into())
}
