//! The fields that several network kinds write alike.

use ipnet::IpNet;
use smallvec::SmallVec;

use crate::budget;
use crate::document::{Gap, Node, Read};
use crate::values::text::quoted;
use crate::values::{Addresses, Cidr, Host, Ports, Protocol};
use crate::views::{Action, Direction, IpBlock, Listed, Peer, PortEntry, TrafficRule};

/// A gap for each key of a map that is not among `known`. A later release may open something with it.
pub(super) fn unknown_keys<'a>(map: Node<'a>, known: &[&str]) -> impl Iterator<Item = (Node<'a>, Box<Gap>)> {
    let remedy = "correct its spelling or remove it, or upgrade fleetgate if the field is new";
    let is_unknown = |field: &Node| {
        budget::spend(known.len() / 2);
        field.content().is_some() && !known.contains(&field.key())
    };
    let fields = map.children().filter(move |_| map.is_map()).take_while(|_| !budget::is_spent()).filter(is_unknown);
    fields.map(move |field| {
        (field, field.malformed("is a field that fleetgate does not know, and may open traffic", remedy))
    })
}

/// Fails unless the node is absent, or a map with only these keys.
pub(super) fn require_known(map: Node, known: &[&str]) -> Read<()> {
    map.map()?;
    unknown_keys(map, known).next().map_or(Ok(()), |(_, gap)| Err(gap))
}

/// A rule for each key of a section that is not among `known`, so that it is reported and hides nothing else.
pub(super) fn unknown_parts<'a>(section: Node<'a>, known: &[&str]) -> Vec<TrafficRule<'a>> {
    unknown_keys(section, known).map(|(field, gap)| TrafficRule::unreadable(field, gap)).collect()
}

/// A rule whose peers and ports both depend on each of its keys that is not among `known`.
pub(super) fn rule_with_keys<'a>(
    node: Node<'a>,
    known: &[&str],
    action: Action,
    mut peers: Listed<'a, Peer<'a>>,
    mut ports: Listed<'a, PortEntry<'a>>,
) -> TrafficRule<'a> {
    for (field, gap) in unknown_keys(node, known) {
        peers.add(field, Err(gap.clone()));
        ports.add(field, Err(gap));
    }
    TrafficRule::new(node, action, peers, ports)
}

/// The key under which a rule lists its peers, as Kubernetes writes it.
pub(super) fn peers_key(direction: Direction) -> &'static str {
    match direction {
        Direction::Ingress => "from",
        Direction::Egress => "to",
    }
}

/// Whether a list of `Ingress` and `Egress` has this direction. It is `None` for an empty list.
pub(super) fn lists_direction(types: Node, direction: Direction) -> Read<Option<bool>> {
    let mut is_listed = None;
    for listed in types.items()? {
        let own = match listed.text_or_empty()? {
            "Ingress" => Direction::Ingress,
            "Egress" => Direction::Egress,
            other => {
                return Err(listed.malformed(format!("{} is no policy type", quoted(other)), "write Ingress or Egress"));
            }
        };
        is_listed = Some(is_listed == Some(true) || own == direction);
    }
    Ok(is_listed)
}

/// A CIDR, or the peer that stands for one which programs disagree on.
pub(super) type Block<'a> = Result<IpNet, Peer<'a>>;

/// `parse` says whether a bare address will do.
pub(super) fn block_in(field: Node<'_>, parse: fn(&str) -> Cidr) -> Read<Block<'_>> {
    let text = field.text_or_empty()?;
    match parse(text) {
        Cidr::Valid(block) => Ok(Ok(block.trunc())),
        Cidr::Ambiguous(why) => Ok(Err(Peer::Ambiguous(field, why))),
        Cidr::Invalid => {
            let remedy = "write an address and a prefix length, such as 10.0.0.0/16";
            Err(field.malformed(format!("{} is not a CIDR", quoted(text)), remedy))
        }
    }
}

/// The peer of a field that holds one block with no holes.
pub(super) fn block_peer(field: Node<'_>, parse: fn(&str) -> Cidr) -> Peer<'_> {
    match block_in(field, parse) {
        Ok(Ok(cidr)) => IpBlock { cidr, ..IpBlock::implied(field, cidr.into()) }.into(),
        Ok(Err(ambiguous)) => ambiguous,
        Err(gap) => Peer::Addresses(Err(gap)),
    }
}

/// Adds a peer for each block of a list.
pub(super) fn add_blocks<'a>(peers: &mut Listed<'a, Peer<'a>>, list: Node<'a>, parse: fn(&str) -> Cidr) {
    peers.add_each(list, |peers, field| {
        peers.add(field, Ok(block_peer(field, parse)));
        Ok(())
    });
}

/// The peer of a map with a `cidr` and its `except`.
pub(super) fn block_with_holes(block: Node<'_>) -> Peer<'_> {
    read_block_with_holes(block).unwrap_or_else(|gap| Peer::Addresses(Err(gap)))
}

fn read_block_with_holes(block: Node<'_>) -> Read<Peer<'_>> {
    let cidr_field = block.get("cidr");
    let mut blocks = SmallVec::<[IpNet; 4]>::new();
    for field in std::iter::once(cidr_field).chain(block.get("except").items()?) {
        match block_in(field, Cidr::parse)? {
            Ok(hole) if blocks.first().is_some_and(|cidr| hole.contains(cidr)) => {
                let message = format!("{} leaves nothing of its cidr", quoted(field.written().unwrap_or_default()));
                return Err(field.malformed(message, "write a smaller block inside it"));
            }
            Ok(parsed) => blocks.push(parsed),
            Err(ambiguous) => return Ok(ambiguous),
        }
    }
    let cidr = blocks.remove(0);
    let addresses = Addresses::from(cidr).without(&blocks.into_iter().collect());
    Ok(IpBlock { cidr, holes_key: Some("except"), ..IpBlock::implied(cidr_field, addresses) }.into())
}

/// A name whose leading `*.` stands for one label or more.
pub(super) fn domain_peer(field: Node<'_>) -> Read<Peer<'_>> {
    let name = field.text_or_empty()?;
    if name.is_empty() {
        return Err(field.malformed("is no name", "write a name such as api.example.com"));
    }
    budget::hold(name.len());
    Ok(Peer::Domain(Host::glob(name)))
}

/// Adds a peer for each name of a list.
pub(super) fn add_domains<'a>(peers: &mut Listed<'a, Peer<'a>>, list: Node<'a>) {
    peers.add_each(list, |peers, name| domain_peer(name).map(|peer| peers.add(name, Ok(peer))));
}

/// An absent protocol is TCP.
pub(super) fn protocol_in(field: Node) -> Read<Protocol> {
    let written = field.text()?.unwrap_or("TCP");
    Protocol::parse(written)
        .ok_or_else(|| field.malformed(format!("{} is no protocol", quoted(written)), "write TCP, UDP or SCTP"))
}

pub(super) fn not_a_port(field: Node) -> Box<Gap> {
    field.malformed("is not a port", "write a number from 1 to 65535")
}

pub(super) fn port_number(field: Node) -> Read<Option<u16>> {
    match field.integer()?.map(u16::try_from) {
        None => Ok(None),
        Some(Ok(port @ 1..)) => Ok(Some(port)),
        Some(_) => Err(not_a_port(field)),
    }
}

/// The entry of a field that must hold one number.
pub(super) fn single_port(field: Node<'_>, protocol: Protocol) -> Read<PortEntry<'_>> {
    let number = port_number(field)?.ok_or_else(|| not_a_port(field))?;
    Ok(PortEntry::numbered(field, protocol.range(number, number)))
}

/// These numbers in each of the protocols.
pub(super) fn in_protocols(protocols: &[Protocol], low: u16, high: u16) -> Ports {
    protocols.iter().flat_map(|protocol| Vec::from_iter(protocol.range(low, high).iter())).collect()
}
