//! The `fleetgate/v1` fingerprint of a SARIF result. Everything here is frozen.
//!
//! Code scanning matches its alerts by this hash, so a change would close every user's alerts and open them again.
//! The text below is never shown. It looks like a message because the first release hashed some of those, and it is
//! built from the scope so that messages are free to change. `tests/data/fingerprints.txt` holds it still.

use std::net::IpAddr;

use serde_json::json;

use super::sarif::relative_path;
use super::{Entry, Identity};
use crate::model::{Amount, Basis, Finding, Name, Scope};
use crate::values::Addresses;
use crate::values::text::{digest, hex, listing, quoted};

/// No line or list index goes in, so it holds while the file around it changes.
pub(super) fn of(identity: &Identity, Entry { finding, cluster, .. }: &Entry) -> String {
    let (file, rule) = (relative_path(&identity.file), &*finding.rule);
    digest(
        &json!([file, identity.described(), cluster.as_deref(), rule, finding.check, identifying(finding)]).to_string(),
    )
}

/// The text that tells a finding from the object's others under the same check.
fn identifying(finding: &Finding) -> String {
    if finding.is_withheld {
        return if finding.pointer.is_empty() { &finding.message } else { &finding.pointer }.clone();
    }
    if let Some(Name::Field(path)) = &finding.scope.name {
        return format!("{path} {}", texts(&finding.scope));
    }
    if let Some(mut text) = description(finding) {
        for doubt in &finding.doubts {
            text = format!("{text}, but {doubt}");
        }
        return if finding.is_stored { format!("{text} (already stored)") } else { text };
    }
    // Only an expression that reads no field, and an empty name, have no key.
    Some(key(finding)).filter(|key| !key.is_empty()).unwrap_or_else(|| finding.message.clone())
}

fn texts(scope: &Scope) -> String {
    hex(scope.text.as_flattened())
}

/// For the checks that are known by a name.
fn key(Finding { check, scope, basis, .. }: &Finding) -> String {
    let host = scope.host();
    match (&scope.name, &**check) {
        (Some(Name::Claim { class, host }), _) => format!("{class} {host}"),
        (Some(Name::Parent(gateway)), _) => scope.listener().unwrap_or_else(|| gateway.clone()),
        (Some(Name::Labels(labels)), _) => labels.join(","),
        (Some(Name::Issuer(issuer)), _) => {
            let group = if issuer.group == "cert-manager.io" { String::new() } else { format!(".{}", issuer.group) };
            format!("{}{group} {}", issuer.kind, quoted(&issuer.name))
        }
        (Some(Name::Taint { key, value, effect }), _) if value.is_empty() => quoted(&format!("{key}:{effect}")),
        (Some(Name::Taint { key, value, effect }), _) => quoted(&format!("{key}={value}:{effect}")),
        (Some(Name::Key(name)), "nodepool/duration-out-of-range") => {
            format!("{name} {}", if matches!(scope.amount, Some(Amount::Below(_))) { "short" } else { "long" })
        }
        (Some(Name::Key(name)), _) => match host {
            Some(host) => format!("{} {name}", host.written()),
            None if scope.text.is_empty() => name.clone(),
            None => format!("{name} {}", texts(scope)),
        },
        _ => match (basis, host) {
            (Basis::Text(target), _) => target.clone(),
            (_, Some(host)) => host.name().to_owned(),
            (_, None) => texts(scope),
        },
    }
}

/// For the checks that are known by what they open.
fn description(Finding { check, scope, basis, .. }: &Finding) -> Option<String> {
    let is_omitted = *basis == Basis::Omitted;
    let opens = |verdict: &str, omitted: &str| {
        let reason = match basis {
            Basis::Omitted => format!(" ({omitted})"),
            Basis::Text(name) => format!(" (the name {} may be any port)", quoted(name)),
            _ => String::new(),
        };
        format!("opens {}, which is {verdict}{reason}", listing(&scope.areas))
    };
    let (no_peers, no_ports) = ("a rule with no peers reaches everything", "a rule with no ports opens all");
    Some(match (&**check, basis, &scope.name) {
        ("networkpolicy/cidr-not-allowed", ..) => opens("not allowed", no_peers),
        ("networkpolicy/cidr-forbidden", ..) => opens("forbidden", no_peers),
        ("networkpolicy/port-not-allowed", ..) => opens("not allowed", no_ports),
        ("networkpolicy/port-forbidden", ..) => opens("forbidden", no_ports),
        ("networkpolicy/all-namespaces", ..) if is_omitted => "a rule with no peers opens every namespace".into(),
        ("networkpolicy/all-namespaces", ..) => "selects every namespace, or nearly every one".into(),
        ("networkpolicy/ambiguous-cidr", Basis::Text(text), _) => format!("{} {}", quoted(text), ambiguity(text)),
        ("ingress/source-not-allowed", ..) => admitted(scope, basis),
        ("ingress/class-not-allowed", _, None) => "no class is set".into(),
        ("ingress/tls-missing", ..) if scope.host().is_none() => "takes every host, with no TLS".into(),
        ("host/catch-all", ..) => "takes traffic for every host".into(),
        ("issuer/missing", ..) if is_omitted => "uses TLS and names no issuer".into(),
        ("issuer/missing", ..) => "asks for a certificate and names no issuer".into(),
        (_, _, Some(Name::Export(target))) => {
            let reason = if is_omitted { " (it has no exportTo)" } else { "" };
            format!("exports to {}, which is not allowed{reason}", quoted(target))
        }
        _ => return None,
    })
}

fn ambiguity(cidr: &str) -> &'static str {
    let (address, length) = cidr.split_once('/').unwrap_or_default();
    if address.parse::<IpAddr>().is_err() || (length.len() > 1 && length.starts_with('0')) {
        "has leading zeros, which some programs read as octal"
    } else {
        "is IPv4-mapped, which some programs read as IPv4 and others as IPv6"
    }
}

fn admitted(scope: &Scope, basis: &Basis) -> String {
    let reason = match basis {
        Basis::Omitted => " (it has no source list)".to_owned(),
        Basis::Voided => " (this annotation voids the source list)".to_owned(),
        Basis::Text(class) => format!(" (the class {} has no source list that can be judged)", quoted(class)),
        Basis::Stated | Basis::Undecided => String::new(),
    };
    let addresses = scope.addresses();
    let admitted = if addresses == Addresses::all() { "everyone".to_owned() } else { listing(addresses.blocks()) };
    format!("admits {admitted}, which is not allowed{reason}")
}
