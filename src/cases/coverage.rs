//! The table of `docs/coverage.md`. A cell says yes only if that setting denies a sample of that kind.

use serde_json::{Value, json};

use super::{assert_generated, session, yaml_file};
use crate::engine;
use crate::kinds::{KINDS, KnownKind};
use crate::manifests::Inputs;
use crate::model::Outcome;
use crate::policy::Policy;
use crate::views::Family;

/// Each column's heading, the block of a rule that has only its setting, and the check that must deny.
const COLUMNS: [(&str, &str, &str); 10] = [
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

fn row(known: &KnownKind) -> String {
    let samples = samples(known);
    let cells = COLUMNS.map(|(_, block, check)| if denies(block, check, &samples) { " yes |" } else { " |" });
    let family = known.family.map_or_else(|| "Always".to_owned(), |family| format!("`{}`", family.name()));
    format!("| {family} | {} |{}\n", known.name, cells.concat())
}

#[test]
fn the_generated_table_of_coverage_says_what_is_denied() {
    let exposing = KINDS.iter().filter(|known| known.family.is_some() || known.name == "Ingress");
    let table = format!(
        "| `covers` | Kind | {} |\n|{}\n{}",
        COLUMNS.map(|(heading, ..)| heading).join(" | "),
        " --- |".repeat(2 + COLUMNS.len()),
        String::from_iter(exposing.map(row))
    );
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/coverage.md")).unwrap();
    let old = regex::Regex::new(r"(?m)^\| `covers` \|.*\n(\|.*\n)*").unwrap().find(&page).unwrap();
    assert_generated("docs/coverage.md", &page.replace(old.as_str(), &table));
}
