//! The model-labelled cases of `tests/data/cases`, whose README has the format.
//! The tests of the built command include this file too, so it uses nothing of the crate.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

/// A case is one request under one policy, with the verdict that it must get.
pub(crate) struct Case {
    /// Its file and its name, as the name of a Rust function.
    pub(crate) id: String,
    pub(crate) policy: String,
    pub(crate) cluster: Option<String>,
    /// The objects that `--facts` would give. A case that has some is not sent to a webhook.
    pub(crate) facts: Option<Value>,
    pub(crate) object: Value,
    pub(crate) stored: Option<Value>,
    pub(crate) user: String,
    /// The case as it is written, with its expectations.
    written: Value,
}

pub(crate) static CASES: LazyLock<Vec<Case>> = LazyLock::new(read_all);

pub(crate) fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/data/cases")
}

fn read_all() -> Vec<Case> {
    let paths = std::fs::read_dir(folder()).unwrap().map(|entry| entry.unwrap().path());
    let paths: BTreeSet<_> = paths.filter(|path| path.extension().is_some_and(|found| found == "yaml")).collect();
    let mut cases = Vec::<Case>::new();
    for path in paths {
        let groups: Vec<Value> = serde_saphyr::from_str(&std::fs::read_to_string(&path).unwrap()).unwrap();
        for group in &groups {
            for written in group["cases"].as_array().unwrap() {
                let title = format!("{} {}", path.file_stem().unwrap().display(), written["name"].as_str().unwrap());
                let words = title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
                let mut id = words.collect::<Vec<_>>().join("_").to_lowercase();
                while cases.iter().any(|earlier| earlier.id == id) {
                    id.push_str("_again");
                }
                cases.push(Case::new(id, group, written));
            }
        }
    }
    cases
}

/// Unlike a merge patch, it keeps nulls.
fn overlay(base: &mut Value, extra: &Value) {
    match extra.as_object() {
        Some(entries) if base.is_object() => entries.iter().for_each(|(key, value)| overlay(&mut base[key], value)),
        _ => *base = extra.clone(),
    }
}

/// Completes the object that a case, or its `old`, outlines.
fn complete(kind: &str, version: Option<&str>, outline: &Value) -> Value {
    let node_class = json!({"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"});
    let is_cluster_scoped = kind == "NodePool"
        || (kind.contains("Network") && ["Global", "Cluster", "Admin"].iter().any(|word| kind.contains(word)));
    let (usual_version, spec) = match kind {
        "NetworkPolicy" if version.is_some_and(|version| version.contains("calico")) => ("", json!({})),
        "NetworkPolicy" => ("networking.k8s.io/v1", json!({"podSelector": {}})),
        "DestinationRule" => ("networking.istio.io/v1", json!({"host": "reviews"})),
        "NodePool" => {
            ("karpenter.sh/v1", json!({"template": {"spec": {"nodeClassRef": node_class, "requirements": []}}}))
        }
        _ => ("networking.k8s.io/v1", json!({})),
    };
    let mut object =
        json!({"apiVersion": version.unwrap_or(usual_version), "kind": kind, "metadata": {}, "spec": spec});
    if outline["metadata"].get("generateName").is_none() {
        object["metadata"]["name"] = "sample".into();
    }
    if !is_cluster_scoped {
        object["metadata"]["namespace"] = "team-a".into();
    }
    if let Some(node) = outline.get("node") {
        overlay(&mut object["spec"]["template"]["spec"], node);
    }
    for key in ["metadata", "spec", "specs"] {
        if let Some(part) = outline.get(key) {
            overlay(&mut object[key], part);
        }
    }
    object
}

fn texts(list: &Value) -> BTreeSet<String> {
    list.as_array().into_iter().flatten().map(|text| text.as_str().unwrap().to_owned()).collect()
}

impl Case {
    fn new(id: String, group: &Value, written: &Value) -> Self {
        let setting = |key| written.get(key).or(group.get(key));
        let build = |outline| {
            complete(setting("kind").unwrap().as_str().unwrap(), setting("apiVersion").and_then(Value::as_str), outline)
        };
        let mut policy = group["policy"].clone();
        policy["version"] = 1.into();
        Self {
            id,
            policy: policy.to_string(),
            cluster: group["flags"][1].as_str().map(str::to_owned),
            facts: setting("facts").map(|items| json!({"apiVersion": "v1", "kind": "List", "items": items})),
            object: written.get("document").cloned().unwrap_or_else(|| build(written)),
            stored: written.get("old").map(build),
            user: written["user"].as_str().unwrap_or("dev").to_owned(),
            written: written.clone(),
        }
    }

    /// The check ids that must have this outcome.
    pub(crate) fn expected(&self, outcome: &str) -> BTreeSet<String> {
        texts(&self.written[outcome])
    }

    /// A webhook gets no placeholders, and without a cluster it has no facts.
    pub(crate) fn is_offline_only(&self) -> bool {
        self.facts.is_some() || !self.expected("unknown").is_empty()
    }

    fn assert_mentions(&self, said: &str) {
        for phrase in texts(&self.written["mentions"]) {
            assert!(said.contains(&phrase), "{}: no {phrase:?} in {said}", self.id);
        }
    }

    /// `report` is the output of `check --format json`.
    pub(crate) fn assert_report(&self, report: &Value) {
        assert_eq!(report["errors"], json!([]), "{}", self.id);
        let findings = report["findings"].as_array().unwrap();
        let column = |name: &str, outcomes: &[&str]| -> BTreeSet<_> {
            let picked = findings.iter().filter(|finding| outcomes.contains(&finding["outcome"].as_str().unwrap()));
            picked.map(|finding| finding[name].as_str().unwrap().to_owned()).collect()
        };
        let outcomes = ["deny", "warn", "unknown"];
        for outcome in outcomes {
            assert_eq!(column("check", &[outcome]), self.expected(outcome), "{}: {outcome} in {report}", self.id);
        }
        assert_eq!(column("pointer", &outcomes), texts(&self.written["at"]), "{}: the fields", self.id);
        assert_eq!(column("check", &["mutated"]).is_empty(), self.written.get("repaired").is_none(), "{}", self.id);
        self.assert_mentions(&Vec::from_iter(column("message", &outcomes)).join("\n"));
    }

    fn review(&self, object: &Value) -> Value {
        let (group, version) = object["apiVersion"].as_str().unwrap().rsplit_once('/').unwrap_or(("", "v1"));
        let request = json!({
            "uid": "1",
            "kind": {"group": group, "version": version, "kind": object["kind"]},
            "name": object["metadata"]["name"],
            "namespace": object["metadata"]["namespace"],
            "operation": if self.stored.is_some() { "UPDATE" } else { "CREATE" },
            "userInfo": {"username": self.user},
            "object": object,
            "oldObject": self.stored,
        });
        json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
    }

    /// Goes through both routes as an API server does. `ask` takes a route and a review, and gives the response.
    pub(crate) fn assert_admission(&self, ask: impl Fn(&str, &Value) -> Value) {
        let mut object = self.object.clone();
        let mutation = ask("/mutate", &self.review(&object));
        assert_eq!(mutation["allowed"], true, "{}", self.id);
        assert_eq!(mutation.get("patch").is_some(), self.written.get("repaired").is_some(), "{}", self.id);
        if let Some(patch) = mutation["patch"].as_str() {
            let patch: json_patch::Patch = serde_json::from_slice(&BASE64_STANDARD.decode(patch).unwrap()).unwrap();
            json_patch::patch(&mut object, &patch).unwrap();
        }
        for (pointer, wanted) in self.written["repaired"].as_object().into_iter().flatten() {
            assert_eq!(object.pointer(pointer).unwrap_or(&Value::Null), wanted, "{}", self.id);
        }
        assert_eq!(ask("/mutate", &self.review(&object)).get("patch"), None, "{}", self.id);

        let verdict = ask("/validate", &self.review(&object));
        let denial = verdict["status"]["message"].as_str().unwrap_or_default();
        let warnings = Vec::from_iter(texts(&verdict["warnings"])).join("\n");
        let line = regex::Regex::new(r"(?m)^(?:- )?\[([a-z]+/[a-z-]+)\] (\S+|the object):").unwrap();
        for (outcome, said) in [("deny", denial), ("warn", &warnings)] {
            let checks: BTreeSet<_> = line.captures_iter(said).map(|found| found[1].to_owned()).collect();
            assert_eq!(checks, self.expected(outcome), "{}: {said}", self.id);
        }
        assert_eq!(verdict["allowed"], self.expected("deny").is_empty(), "{}", self.id);
        self.assert_mentions(&format!("{denial}{warnings}"));
    }
}
