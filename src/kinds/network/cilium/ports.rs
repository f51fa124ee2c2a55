//! The ports of one entry of a Cilium policy.

use super::super::fields;
use crate::document::{Node, Read};
use crate::values::text::quoted;
use crate::values::{Ports, Protocol};
use crate::views::{Listed, PortEntry};

/// Beside `ports`, these only narrow what is opened, or hand it to a proxy.
const GROUP_KEYS: [&str; 6] = ["ports", "rules", "serverNames", "listener", "originatingTLS", "terminatingTLS"];

/// The list is empty where the entry names no port.
pub(super) fn read(entry: Node<'_>) -> Listed<'_, PortEntry<'_>> {
    let groups = entry.get("toPorts");
    let mut ports = Listed::at(groups);
    ports.add_each(groups, |ports, group| {
        ports.add_each(group.get("ports"), |ports, item| port(item).map(|port| ports.add(item, Ok(port))));
        fields::require_known(group, &GROUP_KEYS)
    });
    ports.add_each(entry.get("icmps"), |ports, item| {
        ports.add(item, Ok(PortEntry::numbered(item, Ports::portless())));
        Ok(())
    });
    ports
}

fn port(item: Node<'_>) -> Read<PortEntry<'_>> {
    fields::require_known(item, &["port", "endPort", "protocol"])?;
    let (field, protocol) = (item.get("port"), item.get("protocol"));
    let protocols = match &*protocol.text_or_empty()?.to_ascii_uppercase() {
        "" | "ANY" => Protocol::ALL.to_vec(),
        "VRRP" | "IGMP" | "GRE" | "IPIP" | "IPV6" | "ESP" | "AH" => {
            return Ok(PortEntry::numbered(item, Ports::portless()));
        }
        other => match Protocol::parse(other) {
            Some(only) => vec![only],
            None => {
                return Err(
                    protocol.malformed(format!("{} is no protocol", quoted(other)), "write TCP, UDP, SCTP or ANY")
                );
            }
        },
    };
    let (text, every_port) = (field.text_or_empty()?, || fields::in_protocols(&protocols, 1, u16::MAX));
    if text.contains(|c: char| c.is_ascii_alphabetic()) && is_service_name(text) {
        return Ok(PortEntry::named(field, text, every_port()));
    }
    let end = item.get("endPort");
    let high = u16::try_from(end.integer()?.unwrap_or(0)).map_err(|_| fields::not_a_port(end))?;
    let ports = match number(text).ok_or_else(|| fields::not_a_port(field))? {
        0 => every_port(),
        low => fields::in_protocols(&protocols, low, high.max(low)),
    };
    Ok(PortEntry::numbered(field, ports))
}

fn is_service_name(text: &str) -> bool {
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
    text.len() <= 15 && text.split('-').all(is_word)
}

/// Cilium reads a port as Go reads a literal, so `026` and `2_2` are both 22. An absent one is 0.
pub(super) fn number(text: &str) -> Option<u16> {
    if !text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_') {
        return None;
    }
    let digits = text.replace('_', "");
    let radix = if digits.starts_with('0') { 8 } else { 10 };
    if text.is_empty() { Some(0) } else { u16::from_str_radix(&digits, radix).ok() }
}
