//! The tables of `docs/coverage.md`. A cell says yes only if that setting denies a sample of that kind.

use serde_json::{Value, json};

use super::{assert_generated, session, yaml_file};
use crate::engine;
use crate::kinds::{KINDS, KnownKind, View};
use crate::manifests::Inputs;
use crate::model::Outcome;
use crate::policy::Policy;
use crate::views::{Families, Family};

/// A column's heading, the block of a rule that has only its setting, and the check that must deny.
type Column = (&'static str, &'static str, &'static str);

const OF_TRAFFIC: [Column; 5] = [
    ("Addresses", "networkPolicy: {egress: {forbiddenCIDRs: [192.0.2.1]}}", "networkpolicy/cidr-forbidden"),
    ("Ports", "networkPolicy: {egress: {forbiddenPorts: [22]}}", "networkpolicy/port-forbidden"),
    ("Namespaces", "networkPolicy: {egress: {forbidAllNamespaces: true}}", "networkpolicy/all-namespaces"),
    ("Names", "networkPolicy: {egress: {allowedDomains: []}}", "networkpolicy/domain-not-allowed"),
    ("Indirect", "networkPolicy: {egress: {allowedCIDRs: []}}", "networkpolicy/indirect-peer"),
];

const OF_EXPOSURE: [Column; 10] = [
    ("Names", "hosts: {allowed: [], allowCatchAll: true}", "host/not-allowed"),
    ("Catch-all", "hosts: {allowed: []}", "host/catch-all"),
    ("Owner", "hosts: {unique: true}", "host/taken"),
    ("Class", "ingress: {allowedClasses: []}", "ingress/class-not-allowed"),
    ("TLS", "ingress: {requireTLS: true}", "ingress/tls-missing"),
    ("Sources", "ingress: {allowedSourceCIDRs: []}", "ingress/source-not-allowed"),
    ("Parents", "ingress: {allowedGateways: []}", "ingress/gateway-not-allowed"),
    ("DNS target", "ingress: {allowedDNSTargets: []}", "ingress/dns-target-not-allowed"),
    ("Issuer", "certManager: {allowedIssuers: []}", "issuer/not-allowed"),
    ("Service", "service: {allowedTypes: []}", "service/type-not-allowed"),
];

/// The kind's samples in two namespaces, each with every annotation that any kind is judged by.
fn samples(known: &KnownKind) -> Value {
    let specs: Value = serde_saphyr::from_str(include_str!("../../tests/data/coverage.yaml")).unwrap();
    let (kind, mut items) = (known.kind(), Vec::new());
    let specs = specs[kind.to_full()].as_array().unwrap_or_else(|| panic!("add {kind} to tests/data/coverage.yaml"));
    let annotations = json!({
        "cert-manager.io/issuer": "own",
        "external-dns.kubernetes.io/hostname": "dns.example.com",
        "external-dns.kubernetes.io/target": "203.0.113.7",
    });
    for (number, spec) in specs.iter().enumerate() {
        for namespace in ["a", "b"] {
            let metadata = json!({"name": format!("s{number}"), "namespace": namespace, "annotations": annotations});
            let version = format!("{}/v1", kind.group);
            items.push(json!({"apiVersion": version.trim_start_matches('/'), "kind": kind.name, "metadata": metadata, "spec": spec}));
        }
    }
    json!({"apiVersion": "v1", "kind": "List", "items": items})
}

fn denies(block: &str, check: &str, samples: &Value) -> bool {
    let text = format!("version: 1\ncovers: {}\nrules: [{{name: r, {block}}}]", json!(Family::ALL.map(Family::name)));
    let policy = Policy::load("policy.yaml", &text, &|_| Ok(Vec::new())).unwrap();
    let session = session(&policy, None, yaml_file(samples), &Inputs::default());
    let visited = session.visit(|found| session.submit(&found.object, None, &session.clusters[0], engine::admit));
    visited.results.iter().flatten().any(|finding| finding.outcome == Outcome::Deny && finding.check.text() == check)
}

/// Whether some sample of the kind lets a Namespace pass `requireIsolation`.
fn isolates(samples: &Value) -> bool {
    let mut samples = samples.clone();
    samples["items"]
        .as_array_mut()
        .unwrap()
        .push(json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a"}}));
    !denies("networkPolicy: {egress: {requireIsolation: true}}", "networkpolicy/not-isolated", &samples)
}

/// The table of the kinds that offer a view.
fn table(view: View, columns: &[Column]) -> String {
    let mut headings = Vec::from_iter(columns.iter().map(|(heading, ..)| *heading));
    headings.extend((view == View::Traffic).then_some("Isolates"));
    let row = |known: &KnownKind| {
        let samples = samples(known);
        let cells = columns.iter().map(|(_, block, check)| denies(block, check, &samples));
        let cells = cells.chain((view == View::Traffic).then(|| isolates(&samples)));
        let family = known.family.map_or_else(|| "Always".to_owned(), |family| format!("`{}`", family.name()));
        let name = if known.family == Some(Family::Calico) { known.kind().to_full() } else { known.name.to_owned() };
        format!("| {family} | {name} |{}\n", String::from_iter(cells.map(|is_so| if is_so { " yes |" } else { " |" })))
    };
    let is_listed = |known: &&KnownKind| {
        known.offers(view, Families::all()) && (known.is_primary || known.covered_views.contains(&view))
    };
    let rows = String::from_iter(KINDS.iter().filter(is_listed).map(row));
    format!("| `covers` | Kind | {} |\n|{}\n{rows}", headings.join(" | "), " --- |".repeat(2 + headings.len()))
}

#[test]
fn the_generated_tables_of_coverage_say_what_is_denied() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/coverage.md")).unwrap();
    let mut tables = [table(View::Hosts, &OF_EXPOSURE), table(View::Traffic, &OF_TRAFFIC)].into_iter();
    let old = regex::Regex::new(r"(?m)^\| `covers` \|.*\n(\|.*\n)*").unwrap();
    assert_generated("docs/coverage.md", &old.replace_all(&page, |_: &regex::Captures| tables.next().unwrap()));
}
