//! What Cilium's CRDs store and its agent refuses. It then ignores the whole object, which so isolates nothing.
//!
//! Where in doubt, these err towards a refusal.

use super::super::fields;
use super::{CiliumPolicy, has_entries, lists, peers, ports};
use crate::budget;
use crate::document::{Node, Read};
use crate::values::{Cidr, Operator, Protocol, is_label_value};
use crate::views::{Direction, LabelSelector};

/// Fails with the first cause that applies.
fn refuse(node: Node, causes: &[(bool, &str)]) -> Read<()> {
    let first = causes.iter().find(|(applies, _)| *applies);
    first.map_or(Ok(()), |(_, cause)| Err(node.malformed(*cause, "correct it, so that Cilium takes the policy")))
}

fn has_items(list: Node) -> bool {
    !list.children().is_empty()
}

pub(super) fn section(section: Node, policy: CiliumPolicy) -> Read<()> {
    let (pods, nodes) = (section.get("endpointSelector"), section.get("nodeSelector"));
    let [has_pods, has_nodes] = [pods, nodes].map(|selector| selector.content().is_some());
    let has_any_entry = has_entries(section, Direction::Egress)? || has_entries(section, Direction::Ingress)?;
    refuse(
        section,
        &[
            (has_pods == has_nodes, "needs just one of endpointSelector and nodeSelector"),
            (has_nodes && policy == CiliumPolicy::Namespaced, "selects nodes in a namespace"),
            (!has_any_entry, "has no entries"),
            (
                section.get("labels").children().any(|label| label.get("key").written().is_none_or(str::is_empty)),
                "has a label with no key",
            ),
        ],
    )?;
    selector(if has_pods { pods } else { nodes })?;
    for direction in Direction::BOTH {
        for entry in lists(section, direction).into_iter().flat_map(|(_, list)| list.children()) {
            entry_peers(entry, direction)?;
            let (groups, icmps) = (entry.get("toPorts"), entry.get("icmps"));
            refuse(icmps, &[(has_items(groups) && has_items(icmps), "cannot stand beside toPorts")])?;
            icmps.children().flat_map(|item| item.get("fields").children()).try_for_each(icmp_type)?;
            groups.children().try_for_each(|group| port_group(group, direction, has_nodes))?;
        }
    }
    Ok(())
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && is_label_value(text)
}

/// A label's key, which may have a source before it.
fn is_key(text: &str) -> bool {
    let (source, key) = text.split_once(':').unwrap_or(("any", text));
    let is_in_domain = |part: &str| is_name(part) && !part.contains(|c: char| c == '_' || c.is_ascii_uppercase());
    let is_label = match key.split_once('/') {
        Some((prefix, name)) => is_name(name) && prefix.len() <= 253 && prefix.split('.').all(is_in_domain),
        None => is_name(key),
    };
    is_label && !source.is_empty() && source.chars().all(|c| c.is_ascii_alphanumeric())
}

fn selector(node: Node) -> Read<()> {
    for term in LabelSelector(node).terms()? {
        let has_bad_value = term.placeholder.is_none() && term.values.iter().any(|value| !is_label_value(value));
        let needs_values = matches!(term.operator, Operator::In | Operator::NotIn);
        let causes = [
            (!is_key(&term.key), "has a key that no label can have"),
            (has_bad_value, "has a value that no label can have"),
            (
                term.placeholder.is_none() && needs_values == term.values.is_empty(),
                "has values that do not fit their operator",
            ),
        ];
        refuse(node, &causes)?;
    }
    Ok(())
}

fn entry_peers(entry: Node, direction: Direction) -> Read<()> {
    let mut stated = peers::lists(entry, direction).filter(|(_, list)| has_items(*list));
    let Some((sort, list)) = stated.next() else { return Ok(()) };
    if let Some((_, second)) = stated.next() {
        return refuse(second, &[(true, &format!("cannot stand beside {}", list.key()))]);
    }
    list.children().take_while(|_| !budget::is_spent()).try_for_each(|item| match sort {
        "Endpoints" => selector(item),
        "Nodes" => refuse(list, &[(true, "needs a setting of Cilium that is off by default")]),
        "CIDR" => fields::block_in(item, Cidr::parse).map(drop),
        "CIDRSet" => cidr_set(item),
        "FQDNs" => name(item),
        "Services" => selector(item.at(&["k8sServiceSelector", "selector"])),
        _ => Ok(()),
    })
}

fn cidr_set(item: Node) -> Read<()> {
    selector(item.get("cidrGroupSelector"))?;
    let cidr = item.get("cidr");
    let outer = cidr.content().map(|_| fields::block_in(cidr, Cidr::parse)).transpose()?;
    for field in item.get("except").children() {
        let is_inside = match (&outer, fields::block_in(field, Cidr::parse)?) {
            (Some(Ok(outer)), Ok(hole)) => outer.contains(&hole),
            (outer, hole) => outer.is_none() && hole.is_ok(),
        };
        refuse(field, &[(!is_inside, "is not inside its cidr")])?;
    }
    Ok(())
}

/// An item of `toFQDNs`, or of the rules for DNS.
fn name(item: Node) -> Read<()> {
    for (key, signs) in [("matchName", "-_."), ("matchPattern", "-_.*")] {
        let text = item.get(key).text().unwrap_or_default().unwrap_or_default();
        let is_valid = text.len() <= 253 && text.chars().all(|c| c.is_ascii_alphanumeric() || signs.contains(c));
        refuse(item.get(key), &[(!is_valid, "is no name")])?;
    }
    Ok(())
}

fn icmp_type(field: Node) -> Read<()> {
    let is_ipv6 = field.get("family").written() == Some("IPv6");
    let is_known = match field.get("type").written() {
        Some("EchoReply" | "EchoRequest" | "DestinationUnreachable" | "TimeExceeded" | "ParameterProblem") => true,
        Some("RouterAdvertisement") => true,
        Some("Echo" | "Redirect" | "RouterSelection" | "Timestamp" | "TimestampReply") => !is_ipv6,
        Some("PacketTooBig" | "RouterSolicitation" | "NeighborSolicitation" | "NeighborAdvertisement") => is_ipv6,
        Some(text) => text.parse::<u8>().is_ok(),
        None => true,
    };
    refuse(field.get("type"), &[(!is_known, "may be no type of its family")])
}

fn port_group(group: Node, direction: Direction, is_for_nodes: bool) -> Read<()> {
    let has = |key| group.get(key).content().is_some();
    let (rules, list) = (group.get("rules"), group.get("ports"));
    let sorts = rules.children().filter(|rules| has_items(*rules)).count();
    let (has_rules, has_dns) = (sorts > 0, has_items(rules.get("dns")));
    let any_port = |test: &dyn Fn(Node) -> bool| list.children().any(test);
    let is_zero = |port: Node| port.get("port").written().map_or(Some(0), ports::number) == Some(0);
    let has_ports =
        |port: Node| port.get("protocol").written().is_none_or(|own| own == "ANY" || Protocol::parse(own).is_some());
    let is_range = |port: Node| port.get("endPort").integer().is_ok_and(|end| end.is_some_and(|end| end > 0));
    refuse(
        group,
        &[
            (list.children().count() > 40, "has more than 40 ports"),
            (any_port(&|port| port.get("port").content().is_none()), "has a port with no number"),
            (any_port(&|port| !has_ports(port)), "has a protocol that needs a setting of Cilium"),
            (group.get("serverNames").children().any(|name| name.written() == Some("")), "has an empty server name"),
            (direction == Direction::Ingress && (has_dns || has("listener")), "has DNS rules or a listener on ingress"),
            (sorts > 1 || has_items(rules.get("kafka")), "has rules of several sorts, or for Kafka"),
            (has_rules && is_for_nodes && !has_dns, "has rules for the traffic of nodes"),
            (has_rules && has("listener"), "has both rules and a listener"),
            (
                has_rules && has("serverNames") && !has("terminatingTLS"),
                "has rules and serverNames, and no terminatingTLS",
            ),
            (has_rules && (any_port(&is_zero) || !has_items(list)), "has rules for no one port"),
            (has_dns && any_port(&is_range), "has DNS rules for a range of ports"),
            (
                has_rules && !has_dns && any_port(&|port| port.get("protocol").written() != Some("TCP")),
                "has rules for a port that is not TCP",
            ),
        ],
    )?;
    rules.get("dns").children().try_for_each(name)?;
    rules.get("http").children().take_while(|_| !budget::is_spent()).try_for_each(http_rule)
}

fn http_rule(rule: Node) -> Read<()> {
    for field in ["path", "method"].map(|key| rule.get(key)) {
        let text = field.text().unwrap_or_default().unwrap_or_default();
        refuse(field, &[(!is_plain_regex(text), "may be no regular expression to Cilium")])?;
    }
    let lacks_name = |node: Node| node.get("name").written().is_none_or(str::is_empty);
    let is_unnamed =
        |header: Node| lacks_name(header) || (header.get("secret").is_map() && lacks_name(header.get("secret")));
    refuse(rule, &[(rule.get("headerMatches").children().any(is_unnamed), "has a header or a secret with no name")])
}

/// Whether it parses, and keeps to the syntax on which Go's parser and ours agree.
fn is_plain_regex(text: &str) -> bool {
    budget::spend(100 * text.len());
    let is_quantifier = |byte: u8| b"*+?".contains(&byte);
    let is_foreign = |pair: &[u8]| match *pair {
        [b'\\', escaped] => !escaped.is_ascii_punctuation() && !b"dws".contains(&escaped),
        [first, second] => {
            (is_quantifier(first) || first == b'}') && b"*+{".contains(&second)
                || [first, second] == *b"??"
                || [first, second] == *b"[["
        }
        _ => false,
    };
    // Go limits what counts multiply to.
    let counts = text.split(['{', ',']).skip(1).filter_map(|rest| rest.split([',', '}']).next()?.parse::<usize>().ok());
    text.len() <= 1024
        && !text.as_bytes().windows(2).any(is_foreign)
        && !text.replace("(?:", "(").contains("(?")
        && counts.fold(1usize, |product, count| product.saturating_mul(count.max(1))) <= 1000
        && regex_syntax::ast::parse::Parser::new().parse(text).is_ok()
}
