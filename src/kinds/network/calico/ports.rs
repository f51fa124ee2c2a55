//! The protocols and the destination's ports of a Calico rule.

use super::super::fields;
use crate::document::{Content, Node, Read};
use crate::settings::scalar_text;
use crate::values::text::quoted;
use crate::values::{Ports, Protocol};
use crate::views::{Listed, PortEntry};

/// What a `protocol` or a `notProtocol` names.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Named {
    WithPorts(Protocol),
    Portless,
}

fn protocol_in(field: Node) -> Read<Option<Named>> {
    let text = match field.content() {
        Some(Content::Integer(_)) => scalar_text(field),
        _ => match field.text()? {
            Some(text) => text.to_ascii_uppercase().into(),
            None => return Ok(None),
        },
    };
    Ok(Some(match (&*text, text.parse::<u8>()) {
        ("TCP", _) | (_, Ok(6)) => Named::WithPorts(Protocol::Tcp),
        ("UDP", _) | (_, Ok(17)) => Named::WithPorts(Protocol::Udp),
        ("SCTP", _) | (_, Ok(132)) => Named::WithPorts(Protocol::Sctp),
        ("ICMP" | "ICMPV6" | "UDPLITE", _) | (_, Ok(1..)) => Named::Portless,
        _ => {
            let remedy = "write a name such as TCP or UDP, or a number from 1 to 255";
            return Err(field.malformed(format!("{} is no protocol", quoted(&text)), remedy));
        }
    }))
}

/// One item of `ports` or `notPorts`.
enum Port<'a> {
    Range(u16, u16),
    Name(&'a str),
}

fn port_in(field: Node<'_>) -> Read<Port<'_>> {
    let Some(Content::Text(text)) = field.content() else {
        let number = fields::port_number(field)?.ok_or_else(|| fields::not_a_port(field))?;
        return Ok(Port::Range(number, number));
    };
    if !text.bytes().all(|byte| byte.is_ascii_digit() || byte == b':') {
        let is_name =
            text.len() <= 128 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte));
        return if is_name { Ok(Port::Name(text)) } else { Err(fields::not_a_port(field)) };
    }
    let (low, high) = text.split_once(':').unwrap_or((text, text));
    match (low.parse(), high.parse()) {
        (Ok(low @ 1..), Ok(high)) if low <= high => Ok(Port::Range(low, high)),
        _ => Err(field.malformed("is not a port", "write a number from 1 to 65535, or a range such as \"8000:8100\"")),
    }
}

/// `None` for a rule that leaves no port and no protocol.
pub(super) fn read(rule: Node<'_>) -> Option<Listed<'_, PortEntry<'_>>> {
    let mut ports = Listed::at(rule.at(&["destination", "ports"]));
    if let Err(gap) = add_ports(&mut ports, rule) {
        ports.add(rule, Err(gap));
    }
    (!ports.means_all()).then_some(ports)
}

fn add_ports<'a>(ports: &mut Listed<'a, PortEntry<'a>>, rule: Node<'a>) -> Read<()> {
    let (named, excluded) = (protocol_in(rule.get("protocol"))?, protocol_in(rule.get("notProtocol"))?);
    let is_matched = |own: Named| named.is_none_or(|named| named == own) && excluded != Some(own);
    let protocols = Vec::from_iter(Protocol::ALL.into_iter().filter(|own| is_matched(Named::WithPorts(*own))));
    let (list, not_list) = (ports.node, rule.at(&["destination", "notPorts"]));
    let mut holes = Vec::new();
    for field in not_list.items()? {
        if let Port::Range(low, high) = port_in(field)? {
            holes.extend(fields::in_protocols(&protocols, low, high).iter());
        }
    }
    let every_port = fields::in_protocols(&protocols, 1, u16::MAX);
    let left = every_port.without(&holes.into_iter().collect());
    let numbered = left.without(&left.stray_names());
    if list.items()?.is_empty() {
        let has_holes = !not_list.children().is_empty();
        let has_portless = !has_holes && named.is_none_or(|named| named == Named::Portless);
        let field = if has_holes { not_list } else { list };
        let entry = match (named, excluded) {
            (None, None) if !has_holes => PortEntry::omitted(field),
            _ => PortEntry::numbered(field, if has_portless { left.union(&Ports::portless()) } else { numbered }),
        };
        if !entry.ports.is_empty() {
            ports.add(field, Ok(entry));
        }
        return Ok(());
    }
    ports.add_each(list, |ports, field| {
        let entry = match port_in(field)? {
            Port::Name(name) => PortEntry::named(field, name, left.clone()),
            Port::Range(low, high) => {
                PortEntry::numbered(field, fields::in_protocols(&protocols, low, high).intersection(&left))
            }
        };
        entry.ports.pay_for_copies();
        if !entry.ports.is_empty() {
            ports.add(field, Ok(entry));
        }
        Ok(())
    });
    Ok(())
}

/// The destination's `notPorts`, if it has a name. The pod decides which port that leaves out.
pub(super) fn excluded_names(rule: Node<'_>) -> Option<Node<'_>> {
    let list = rule.at(&["destination", "notPorts"]);
    list.children().any(|field| matches!(port_in(field), Ok(Port::Name(_)))).then_some(list)
}

/// A numbered port needs a protocol that has ports.
pub(super) fn validate(rule: Node, entity: Node) -> Read<()> {
    let protocol = protocol_in(rule.get("protocol"))?;
    protocol_in(rule.get("notProtocol"))?;
    for field in ["ports", "notPorts"].into_iter().flat_map(|key| entity.get(key).children()) {
        if matches!(port_in(field)?, Port::Range(..)) && !matches!(protocol, Some(Named::WithPorts(_))) {
            return Err(field.malformed("is a port of no protocol", "set the rule's protocol to TCP, UDP or SCTP"));
        }
    }
    Ok(())
}
