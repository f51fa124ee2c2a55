//! The TLS that a DestinationRule gives each host, subset and port, and the namespaces that it reaches.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Dice, Model, Offence, items, matches, texts};

pub(super) const MODEL: Model = Model {
    kind: "DestinationRule",
    generate,
    checks: &[
        ("destinationrule/tls-mode-not-allowed", "destinationRule: {allowedTLSModes: [ISTIO_MUTUAL]}"),
        ("destinationrule/tls-missing", "destinationRule: {requireTLS: all}"),
        ("destinationrule/insecure-skip-verify", "destinationRule: {forbidInsecureSkipVerify: true}"),
        ("destinationrule/export-not-allowed", "destinationRule: {allowedExportTo: [.]}"),
        ("destinationrule/host-not-allowed", "destinationRule: {allowedHosts: [a.example.org]}"),
    ],
    exceptions: "[{hosts: [a.example.org, b.example.org]}, {hosts: ['**.example.org'], ports: [80/TCP]}, {ports: [80/TCP, 443/TCP]},
        {strings: [SIMPLE, pay]}, {hosts: [b.example.org], strings: [DISABLE, tls, insecureSkipVerify, pay]}]",
    offences,
};

fn generate(dice: &mut Dice, is_stored: bool) -> Value {
    let blocks =
        "[null, null, {}, {mode: ISTIO_MUTUAL}, {mode: ISTIO_MUTUAL}, {mode: SIMPLE, insecureSkipVerify: true}]";
    let level = |dice: &mut Dice| {
        let mut entries =
            dice.some(2, |dice| json!({"port": {"number": dice.one_of("[80, 443]")}, "tls": dice.one_of(blocks)}));
        // A shadowed entry is judged as if it counted, so a new object has none. It gets the later one.
        if !is_stored && entries.len() == 2 && entries[0]["port"] == entries[1]["port"] {
            entries.remove(0);
        }
        json!({"tls": dice.one_of(blocks), "portLevelSettings": entries})
    };
    let mut names = ["v1", "v2"].into_iter();
    let subsets = dice.some(2, |dice| json!({"name": names.next(), "trafficPolicy": level(dice)}));
    let host = dice.one_of("[a.example.org, b.example.org, '*.example.org', a.b.example.org]");
    let exports = dice.one_of("[null, [.], [pay], [., pay, shop]]");
    json!({"apiVersion": "networking.istio.io/v1", "spec": {"host": host, "exportTo": exports, "trafficPolicy": level(dice), "subsets": subsets}})
}

/// The `tls` after one level has had its say. An entry for the port replaces it even with nothing.
fn resolved<'v>(inherited: &'v Value, level: &'v Value, port: &str) -> &'v Value {
    match items(&level["portLevelSettings"]).iter().find(|entry| format!("{}/TCP", entry["port"]["number"]) == port) {
        Some(entry) => &entry["tls"],
        None if level["tls"].is_null() => inherited,
        None => &level["tls"],
    }
}

fn offences(check: &str, object: &Value) -> BTreeSet<Offence> {
    let (spec, mut found) = (&object["spec"], BTreeSet::new());
    let pattern = spec["host"].as_str().unwrap().replace('*', "**");
    for host in ["a.example.org", "b.example.org", "z.example.org", "a.b.example.org"]
        .into_iter()
        .filter(|name| matches(name, &pattern))
    {
        let at_host = Offence { host: Some(host.to_owned()), ..Offence::default() };
        if check == "destinationrule/host-not-allowed" && pattern != "a.example.org" {
            found.insert(at_host.clone());
        }
        for namespace in ["pay", "shop", "other"].into_iter().filter(|_| check == "destinationrule/export-not-allowed")
        {
            if spec["exportTo"].is_null() || texts(&spec["exportTo"]).any(|target| target == namespace) {
                found.insert(Offence { name: Some(namespace.to_owned()), ..at_host.clone() });
            }
        }
        for subset in items(&spec["subsets"]).iter().chain([&Value::Null]) {
            for port in ["80/TCP", "443/TCP", "9000/TCP"] {
                let tls =
                    resolved(resolved(&Value::Null, &spec["trafficPolicy"], port), &subset["trafficPolicy"], port);
                let mode = tls["mode"].as_str().unwrap_or("DISABLE");
                let name = match check {
                    "destinationrule/tls-missing" if tls.is_null() => "tls",
                    "destinationrule/tls-mode-not-allowed" if !tls.is_null() && mode != "ISTIO_MUTUAL" => mode,
                    "destinationrule/insecure-skip-verify" if tls["insecureSkipVerify"] == true => "insecureSkipVerify",
                    _ => continue,
                };
                let rest = subset["name"].to_string();
                found.insert(Offence { port: Some(port), name: Some(name.to_owned()), rest, ..at_host.clone() });
            }
        }
    }
    found
}
