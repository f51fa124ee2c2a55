//! The model-labelled cases of `tests/data/cases`, through both doors.

use std::collections::BTreeSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::objects::{node_pool, review};
use crate::support::server::Server;
use crate::support::{Folder, project, yaml};

/// Unlike a merge patch, it keeps nulls.
fn overlay(base: &mut Value, extra: &Value) {
    match (base.is_object(), extra.as_object()) {
        (true, Some(entries)) => entries.iter().for_each(|(key, value)| overlay(&mut base[key], value)),
        _ => *base = extra.clone(),
    }
}

fn build(kind: &str, case: &Value, part: &Value) -> Value {
    let (version, spec) = match kind {
        "NetworkPolicy" => ("networking.k8s.io/v1", json!({"podSelector": {}})),
        "DestinationRule" => ("networking.istio.io/v1", json!({"host": "reviews"})),
        "NodePool" => ("karpenter.sh/v1", node_pool("")["spec"].take()),
        _ => ("networking.k8s.io/v1", json!({})),
    };
    let mut object = json!({"apiVersion": case["apiVersion"].as_str().unwrap_or(version), "kind": kind, "metadata": {}, "spec": spec});
    if part["metadata"].get("generateName").is_none() {
        object["metadata"]["name"] = "sample".into();
    }
    if kind != "NodePool" {
        object["metadata"]["namespace"] = "team-a".into();
    }
    part.get("node").inspect(|node| overlay(&mut object["spec"]["template"]["spec"], node));
    ["metadata", "spec"]
        .into_iter()
        .filter(|key| part.get(key).is_some())
        .for_each(|key| overlay(&mut object[key], &part[key]));
    object
}

fn texts(list: &Value) -> BTreeSet<String> {
    list.as_array().into_iter().flatten().map(|text| text.as_str().unwrap().to_owned()).collect()
}

fn run_case(server: &Server, flags: &str, kind: &str, case: &Value) {
    let name = &case["name"];
    let (mut object, stored) = (build(kind, case, case), case.get("old").map(|old| build(kind, case, old)));
    let (folder, user) = (&server.daemon.folder, case["user"].as_str().unwrap_or("dev"));
    folder.write("new.json", object.to_string());
    let baseline = stored
        .as_ref()
        .inspect(|stored| folder.write("old.json", stored.to_string()))
        .map_or("", |_| "--baseline old.json");
    let checked =
        folder.check(&format!("{flags} {baseline} --as {user} new.json")).exits(case.get("deny").is_some().into());

    let ask = |route, object: &Value| {
        let mut question = review(object, stored.as_ref());
        question["request"]["userInfo"]["username"] = user.into();
        server.ask(route, &question)
    };
    let mutation = ask("/mutate", &object);
    assert_eq!(
        (mutation["allowed"] == true, mutation.get("patch").is_some()),
        (true, case.get("repaired").is_some()),
        "{name}"
    );
    if let Some(patch) = mutation["patch"].as_str() {
        json_patch::patch(
            &mut object,
            &serde_json::from_slice::<json_patch::Patch>(&BASE64_STANDARD.decode(patch).unwrap()).unwrap(),
        )
        .unwrap();
    }
    for (pointer, wanted) in case["repaired"].as_object().into_iter().flatten() {
        assert_eq!(object.pointer(pointer).unwrap_or(&Value::Null), wanted, "{name}");
    }
    assert_eq!(ask("/mutate", &object).get("patch"), None, "{name}");

    let verdict = ask("/validate", &object);
    let (denial, warnings) = (
        verdict["status"]["message"].as_str().unwrap_or_default(),
        Vec::from_iter(texts(&verdict["warnings"])).join("\n"),
    );
    let pattern = regex::Regex::new(r"(?m)^(?:- )?\[([a-z]+/[a-z-]+)\] (\S+|the object):").unwrap();
    for (outcome, said) in [("deny", denial), ("warn", &warnings)] {
        let by_webhook: BTreeSet<_> = pattern.captures_iter(said).map(|found| found[1].to_owned()).collect();
        let by_check = checked
            .columns(&["outcome", "check"])
            .iter()
            .filter_map(|row| Some(row.strip_prefix(outcome)?.trim().to_owned()))
            .collect();
        assert_eq!((&by_webhook, &by_check), (&texts(&case[outcome]), &texts(&case[outcome])), "{name}");
    }
    assert_eq!(verdict["allowed"], case.get("deny").is_none(), "{name}");
    assert_eq!(checked.columns(&["outcome"]).contains(&"mutated".to_owned()), case.get("repaired").is_some(), "{name}");
    for phrase in texts(&case["mentions"]) {
        assert!(
            format!("{denial}{warnings}").contains(&phrase) && checked.columns(&["message"]).concat().contains(&phrase),
            "{name}"
        );
    }
}

#[test]
fn every_case_gets_its_verdict_from_both_doors() {
    let mut count = 0;
    for file in std::fs::read_dir(project("tests/data/cases")).unwrap() {
        for group in yaml(&std::fs::read_to_string(file.unwrap().path()).unwrap()).as_array().unwrap() {
            let mut policy = group["policy"].clone();
            policy["version"] = 1.into();
            let flags = group["flags"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|flag| flag.as_str().unwrap())
                .collect::<Vec<_>>()
                .join(" ");
            let server = Server::start_in(Folder::new().with("policy.yaml", policy.to_string()), &flags);
            for case in group["cases"].as_array().unwrap() {
                run_case(&server, &flags, case.get("kind").unwrap_or(&group["kind"]).as_str().unwrap(), case);
                count += 1;
            }
        }
    }
    assert!(count >= 152);
}
