//! An audit as OpenReports or `wgpolicyk8s.io` reports, which have the same fields.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Entry, Identity, Report, ToldRules};
use crate::model::Outcome;
use crate::values::text::cut;

/// A report's results stay under both, far below what etcd takes.
const MAX_RESULTS: usize = 500;
const MAX_BYTES: usize = 256 << 10;

fn status(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Deny | Outcome::Audit => "fail",
        Outcome::Unknown => "error",
        Outcome::Warn | Outcome::Mutated => "warn",
        Outcome::Excepted => "skip",
    }
}

/// No time goes in, so that the same findings give the same report.
fn result(identity: &Identity, entry: &Entry, told: &mut ToldRules) -> Value {
    let finding = &entry.finding;
    let mut resource = json!({"apiVersion": identity.api_version, "kind": identity.kind, "name": identity.name});
    if let Some(namespace) = &identity.namespace {
        resource["namespace"] = namespace.as_str().into();
    }
    let mut properties = json!({"outcome": finding.outcome, "help": cut(&finding.help, 512)});
    if let Some(purpose) = told.tell(finding) {
        for (key, text) in [("description", &purpose.description), ("link", &purpose.link)] {
            text.iter().for_each(|text| properties[key] = cut(text, 1024).into());
        }
    }
    json!({
        "source": "fleetgate",
        "policy": &*finding.rule,
        "rule": finding.check,
        "result": status(finding.outcome),
        "message": cut(&format!("{}: {}", finding.field(), finding.message), 1024),
        "resources": [resource],
        "properties": properties,
    })
}

/// For each namespace with a violation, and `None` for the cluster: the report's content, and how many results it leaves out.
pub(crate) fn by_namespace(report: &Report) -> BTreeMap<Option<String>, (Value, usize)> {
    let mut groups = BTreeMap::<Option<String>, Vec<_>>::new();
    for (identity, entry) in report.entries().filter(|(_, entry)| entry.finding.outcome != Outcome::Excepted) {
        groups.entry(identity.namespace.clone()).or_default().push((identity, entry));
    }
    let content = |mut entries: Vec<(&Identity, &Entry)>| {
        entries.sort_by_key(|(identity, entry)| (entry.finding.outcome, &identity.kind, &identity.name));
        let count = |name| entries.iter().filter(|(_, entry)| status(entry.finding.outcome) == name).count();
        let (mut bytes, mut told) = (0, ToldRules::default());
        let results =
            entries.iter().take(MAX_RESULTS).map(|(identity, entry)| result(identity, entry, &mut told)).take_while(
                |result| {
                    bytes += result.to_string().len();
                    bytes <= MAX_BYTES
                },
            );
        let results: Vec<_> = results.collect();
        let summary =
            json!({"pass": 0, "fail": count("fail"), "warn": count("warn"), "error": count("error"), "skip": 0});
        let omitted = entries.len() - results.len();
        (json!({"summary": summary, "results": results}), omitted)
    };
    groups.into_iter().map(|(namespace, entries)| (namespace, content(entries))).collect()
}
