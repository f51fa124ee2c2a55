//! What the table must have a case for.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;

use super::table::CASES;

#[test]
fn every_check_id_has_a_case_that_it_fails() {
    let failed = CASES.iter().flat_map(|case| [case.expected("deny"), case.expected("unknown")]).flatten();
    let failed: BTreeSet<_> = failed.filter_map(|id| crate::report::manual::find(&id)).collect();
    let lacking: Vec<_> = crate::checks::ids().filter(|id| !failed.contains(id)).map(|id| &**id).collect();
    assert!(lacking.is_empty(), "add a case to tests/data/cases for {lacking:?}");
}

/// Any string such as `"example.io/name"` in the code that reads objects counts as the key of an annotation or a label.
#[test]
fn every_annotation_that_the_code_reads_has_a_case() {
    let key = Regex::new(r#""([a-z0-9.-]+\.(?:io|org|com|aws)/[\w.-]*)""#).unwrap();
    let objects: String = CASES
        .iter()
        .flat_map(|case| [Some(&case.object), case.facts.as_ref()])
        .flatten()
        .map(ToString::to_string)
        .collect();
    // Selectors and workloads name labels too, inside longer texts. `reach` has its cases among the scenarios.
    let network =
        [include_str!("../../tests/data/cases/calico.yaml"), include_str!("../../tests/data/scenarios/reach.yaml")];
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut keys = BTreeSet::new();
    for place in ["kinds", "views", "checks", "manifests/placeholders.rs"] {
        for file in ignore::Walk::new(source.join(place)).map(Result::unwrap).filter(|entry| entry.path().is_file()) {
            let code = std::fs::read_to_string(file.path()).unwrap();
            keys.extend(key.captures_iter(&code).map(|found| found[1].to_owned()));
        }
    }
    assert!(keys.contains("nginx.ingress.kubernetes.io/server-alias"));
    // An API version is no key.
    keys.retain(|key| !key.ends_with("/v1"));
    // A key that ends in a separator is a prefix.
    keys.retain(|key| !objects.contains(&format!("\"{key}{}", if key.ends_with(['/', '.', '-']) { "" } else { "\"" })));
    keys.retain(|key| !network.iter().any(|text| text.contains(key)));
    assert!(keys.is_empty(), "add a case to tests/data/cases for {keys:?}");
}
