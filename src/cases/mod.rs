//! One test for each table case. Each goes through both doors in this process, and needs no tool.

mod table;

use serde_json::Value;

use self::table::{CASES, Case};
use crate::document::Document;
use crate::engine::{self, Request, User};
use crate::manifests::{Inputs, OfflineFacts, Origin, Reading, SourceFile};
use crate::model::{Outcome, Stored};
use crate::policy::Policy;
use crate::report::{Format, Judged, Report};
use crate::webhook::decide_offline;
use crate::yaml::emit::Layout;

macro_rules! cases {
    ($($id:ident,)*) => {
        const INDEXED: &[&str] = &[$(stringify!($id)),*];
        $(#[test]
        fn $id() {
            run(CASES.iter().find(|case| case.id == stringify!($id)).expect("the case is gone: run `make generate`"));
        })*
    };
}

include!("../../tests/data/cases/index.rs");

#[test]
fn every_case_has_its_test() {
    let ids: Vec<_> = CASES.iter().map(|case| &*case.id).collect();
    if std::env::var_os("FLEETGATE_GENERATE").is_some() {
        let index = format!("// Written by `make generate`.\ncases! {{\n    {},\n}}\n", ids.join(",\n    "));
        return std::fs::write(table::folder().join("index.rs"), index).unwrap();
    }
    assert!(ids == INDEXED, "the index of cases is stale: run `make generate`");
}

fn file(object: &Value) -> Inputs {
    Inputs::of(vec![SourceFile::new("a.yaml", Origin::Stream, Layout::COMPACT.lines(object).join("\n"))])
}

fn check(case: &Case, policy: &Policy, format: Format) -> String {
    let cluster = policy.cluster(case.cluster.as_deref()).unwrap();
    let reading = Reading { kinds: cluster.kinds().cloned().collect(), ..Reading::default() };
    let mut facts = OfflineFacts::default();
    if let Some(listed) = &case.facts {
        facts.learn(&file(listed), &reading.of_every_kind()).unwrap();
    }
    let stored = case.stored.as_ref().map(Document::from_value);
    let mut report = Report::new(&[Outcome::Deny]);
    report.add(file(&case.object).visit(&reading, &|_| {}, |found| {
        let stored = stored.as_ref().map(Document::root);
        let request = Request {
            stored: stored.as_ref().map(|stored| stored as &dyn Stored),
            user: Some(User { name: &case.user, groups: &[] }),
            ..Request::new(cluster, crate::webhook::today(), &facts)
        };
        let name = cluster.name().map(std::sync::Arc::from);
        let findings = engine::admit(&found.object, &request);
        Judged::new(found, findings.into_iter().map(|finding| (name.clone(), finding)).collect(), format)
    }));
    let mut output = Vec::new();
    report.write(format, false, &mut output).unwrap();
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
    insta::with_settings!({snapshot_path => "../../tests/data/snapshots", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!(case.id.as_str(), format!("{text}\n{json}\n{}", fingerprints.join("\n")));
    });
}
