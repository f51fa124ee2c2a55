//! The packets that a NetworkPolicy lets out.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{ADDRESSES, Dice, Model, Offence, is_in_block, items, texts};

pub(super) const MODEL: Model = Model {
    kind: "NetworkPolicy",
    generate,
    checks: &[
        (
            "networkpolicy/cidr-not-allowed",
            "networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/9, {cidrs: [192.0.2.0/24], ports: [443]}]}}",
        ),
        (
            "networkpolicy/cidr-forbidden",
            "networkPolicy: {egress: {forbiddenCIDRs: [10.128.0.0/9, {cidrs: [192.0.2.0/25], ports: [22]}]}}",
        ),
        ("networkpolicy/port-not-allowed", "networkPolicy: {egress: {allowedPorts: [443, 53/UDP]}}"),
        ("networkpolicy/port-forbidden", "networkPolicy: {egress: {forbiddenPorts: [22, 80]}}"),
        ("networkpolicy/all-namespaces", "networkPolicy: {egress: {forbidAllNamespaces: true}}"),
    ],
    exceptions: "[{cidrs: [192.0.2.0/24]}, {cidrs: [0.0.0.0/0], ports: [22/TCP, 80/TCP]}, {ports: [22/TCP, 443/TCP]}, {cidrs: [10.0.0.0/8, 192.0.2.0/25]}]",
    offences,
};

const TCP_PORTS: [&str; 5] = ["22/TCP", "50/TCP", "80/TCP", "443/TCP", "9000/TCP"];
const OTHER_PORTS: [&str; 3] = ["53/UDP", "9000/UDP", "9000/SCTP"];

fn generate(dice: &mut Dice, _: bool) -> Value {
    let peers = "[{ipBlock: {cidr: 10.0.0.0/8}}, {ipBlock: {cidr: 10.128.0.0/9}}, {ipBlock: {cidr: 192.0.2.0/24}},
        {ipBlock: {cidr: 192.0.2.0/25}}, {ipBlock: {cidr: 192.0.2.128/25}}, {ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/8]}},
        {ipBlock: {cidr: '::/0'}}, {podSelector: {}}, {podSelector: {matchLabels: {app: a}}}, {namespaceSelector: {}},
        {namespaceSelector: {}, podSelector: {matchLabels: {app: a}}}, {namespaceSelector: {matchLabels: {team: a}}}]";
    let ports = "[{port: 22}, {port: 80}, {port: 443}, {port: 22, endPort: 80}, {}, {port: web}, {port: metrics}, {port: 53, protocol: UDP}]";
    let rules = dice.some(
        3,
        |dice| json!({"to": dice.some(2, |dice| dice.one_of(peers)), "ports": dice.some(2, |dice| dice.one_of(ports))}),
    );
    json!({"apiVersion": "networking.k8s.io/v1", "spec": {"podSelector": {}, "egress": rules}})
}

/// A pod is `NAMESPACE APP`. The namespace `team` has the label `team: a`, and `own` and `new` have none.
fn selects(peer: &Value, other_end: &str) -> bool {
    if let Some(block) = peer.get("ipBlock") {
        return is_in_block(other_end, block["cidr"].as_str().unwrap())
            && !texts(&block["except"]).any(|hole| is_in_block(other_end, hole));
    }
    let Some((namespace, app)) = other_end.split_once(' ') else { return false };
    let has_namespace = match peer.get("namespaceSelector") {
        None => namespace == "own",
        Some(selector) => selector.get("matchLabels").is_none() || namespace == "team",
    };
    has_namespace && (peer["podSelector"].get("matchLabels").is_none() || app == "a")
}

/// `named` holds the ports that the pods call `web` and `metrics`.
fn opens(entry: &Value, port: &str, named: [&str; 2]) -> bool {
    let (number, protocol) = port.split_once('/').unwrap();
    let is_in_range = |low: u64| (low..=entry["endPort"].as_u64().unwrap_or(low)).contains(&number.parse().unwrap());
    match entry["port"].as_str() {
        Some(name) => port == named[usize::from(name == "metrics")],
        None => {
            entry["protocol"].as_str().unwrap_or("TCP") == protocol && entry["port"].as_u64().is_none_or(is_in_range)
        }
    }
}

fn is_unwanted(check: &str, peer: &Value, other_end: &str, port: &str) -> bool {
    let is_in = |cidr| is_in_block(other_end, cidr);
    let is_address = !other_end.contains(' ');
    match check {
        "networkpolicy/cidr-not-allowed" => {
            is_address && !is_in("10.0.0.0/9") && !(is_in("192.0.2.0/24") && port == "443/TCP")
        }
        "networkpolicy/cidr-forbidden" => is_in("10.128.0.0/9") || (is_in("192.0.2.0/25") && port == "22/TCP"),
        "networkpolicy/port-not-allowed" => !["443/TCP", "53/UDP"].contains(&port),
        "networkpolicy/port-forbidden" => ["22/TCP", "80/TCP"].contains(&port),
        _ => !is_address && (peer.is_null() || selects(peer, "new a")),
    }
}

/// Nobody knows which port a name is, so each offence holds the choice under which it happens.
fn offences(check: &str, object: &Value) -> BTreeSet<Offence> {
    let pods = ["own a", "own b", "team a", "team b", "new a", "new b"];
    let mut found = BTreeSet::new();
    for rule in items(&object["spec"]["egress"]) {
        let (peers, entries) = (items(&rule["to"]), items(&rule["ports"]));
        for peer in if peers.is_empty() { &[Value::Null] } else { peers } {
            for other_end in
                ADDRESSES.into_iter().chain(pods).filter(|other_end| peer.is_null() || selects(peer, other_end))
            {
                for port in
                    TCP_PORTS.into_iter().chain(OTHER_PORTS).filter(|port| is_unwanted(check, peer, other_end, port))
                {
                    // Each name is either this port or another.
                    for named in [["", ""], [port, ""], ["", port], [port, port]]
                        .into_iter()
                        .filter(|named| port.ends_with("TCP") || *named == ["", ""])
                    {
                        if entries.is_empty() || entries.iter().any(|entry| opens(entry, port, named)) {
                            let peer = Some(other_end.to_owned());
                            found.insert(Offence {
                                peer,
                                port: Some(port),
                                rest: named.join("+"),
                                ..Offence::default()
                            });
                        }
                    }
                }
            }
        }
    }
    found
}
