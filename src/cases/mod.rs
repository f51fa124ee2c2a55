//! One test for each table case. Each goes through both doors in this process, and needs no tool.

mod completeness;
mod coverage;
mod table;

use serde_json::Value;

use self::table::{CASES, Case};
use crate::document::Document;
use crate::engine;
use crate::manifests::{Inputs, Origin, ReadOptions, SourceFile};
use crate::offline::{Requester, Session, kinds_of};
use crate::policy::Policy;
use crate::report::{Format, Judged, Report};
use crate::webhook::decide_offline;
use crate::yaml::emit::Layout;

macro_rules! cases {
    ($($id:ident,)*) => {
        $(#[test]
        fn $id() {
            run(CASES.iter().find(|case| case.id == stringify!($id)).expect("the case is gone: run `make generate`"));
        })*
    };
}

include!("../../tests/data/cases/index.rs");

/// Fails unless a file of the project holds this text. Under `make generate` it writes the file.
pub(crate) fn assert_generated(path: &str, text: &str) {
    let file = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    if std::env::var_os("FLEETGATE_GENERATE").is_some() {
        std::fs::write(&file, text).unwrap();
    }
    assert!(std::fs::read_to_string(file).unwrap() == text, "{path} is stale: run `make generate`");
}

#[test]
fn the_generated_index_lists_every_case() {
    let ids: Vec<_> = CASES.iter().map(|case| &*case.id).collect();
    assert_generated(
        "tests/data/cases/index.rs",
        &format!("// Written by `make generate`.\ncases! {{\n    {},\n}}\n", ids.join(",\n    ")),
    );
}

pub(crate) fn file(text: String) -> Inputs {
    Inputs::of(vec![SourceFile::new("a.yaml", Origin::Inline, text)])
}

pub(crate) fn yaml_file(object: &Value) -> Inputs {
    file(Layout::COMPACT.lines(object).join("\n"))
}

/// A session over one file, as `check` opens it.
pub(crate) fn session(policy: &Policy, cluster: Option<&str>, inputs: Inputs, facts: &Inputs) -> Session {
    let clusters = vec![policy.cluster(cluster).unwrap().clone()];
    let reading = ReadOptions { kinds: kinds_of(&clusters), ..ReadOptions::default() };
    let mut session = Session::new(clusters, inputs, reading);
    session.learn(facts, None).unwrap();
    session
}

fn check(case: &Case, policy: &Policy, format: Format) -> String {
    let facts = case.facts.as_ref().map(yaml_file).unwrap_or_default();
    let mut session = session(policy, case.cluster.as_deref(), yaml_file(&case.object), &facts);
    session.requester = Some(Requester::new(&case.user, &[]));
    let (stored, cluster) = (case.stored.as_ref().map(Document::from_value), &session.clusters[0]);
    let visited = session.visit(|found| {
        let findings = session.submit(&found.object, stored.as_ref().map(Document::root), cluster, engine::admit);
        let name = cluster.policy.name().map(std::sync::Arc::from);
        Judged::new(found, findings.into_iter().map(|finding| (name.clone(), finding)).collect(), format)
    });
    let mut output = Vec::new();
    Report::of(visited, &[]).write(format, false, &mut output).unwrap();
    String::from_utf8(output).unwrap()
}

fn run(case: &Case) {
    let policy = Policy::load("policy.yaml", &case.policy, &|_| Ok(Vec::new())).unwrap();
    let [text, json, sarif] = [Format::Text, Format::Json, Format::Sarif].map(|format| check(case, &policy, format));
    case.assert_report(&serde_json::from_str(&json).unwrap());
    if !case.is_offline_only() {
        let cluster = policy.cluster(case.cluster.as_deref()).unwrap();
        case.assert_admission(|route, review| {
            decide_offline(cluster, route == "/mutate", review.to_string().as_bytes()).unwrap()["response"].take()
        });
    }
    let fingerprints: Vec<_> = sarif.lines().map(str::trim).filter(|line| line.contains("fleetgate/v1")).collect();
    let released = include_str!("../../tests/data/fingerprints.txt").lines().filter_map(|line| line.split_once(' '));
    for (_, fingerprint) in released.filter(|(id, _)| *id == case.id) {
        assert!(sarif.contains(fingerprint), "a released fingerprint has changed, which would reopen users' alerts");
    }
    insta::with_settings!({snapshot_path => "../../tests/data/snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(case.id.as_str(), format!("{text}\n{json}\n{}", fingerprints.join("\n")));
    });
}
