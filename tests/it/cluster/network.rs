//! The kinds that open traffic, through the chart, and `reach` on a cluster.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::cluster::Cluster;
use crate::support::objects::with;
use crate::support::release::Release;
use crate::support::yaml;

pub const GROUPS: [&str; 6] = [
    "cilium.io",
    "projectcalico.org",
    "crd.projectcalico.org",
    "policy.networking.k8s.io",
    "networking.k8s.aws",
    "networking.istio.io",
];
pub const COVERS: &str = "covers: [istio, cilium, calico, adminNetworkPolicy, eks]";
const RULES: &str = "\nrules: [{name: private, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/16]}}}]";

/// Each sample, with the field that opens its addresses.
fn samples() -> Vec<(Value, String)> {
    let sample = |sample: &Value| {
        let is_namespaced =
            !["Global", "Cluster", "Admin"].iter().any(|word| sample["kind"].as_str().unwrap().contains(word));
        let metadata = format!("{{name: default, namespace: {}}}", if is_namespaced { "a" } else { "null" });
        (
            with(sample.clone(), &format!("{{field: null, metadata: {metadata}}}")),
            sample["field"].as_str().unwrap().to_owned(),
        )
    };
    yaml(include_str!("../../data/network.yaml")).as_array().unwrap().iter().map(sample).collect()
}

fn widened(sample: &Value) -> Value {
    yaml(&sample.to_string().replace("10.0.1.0/24", "10.0.0.0/8"))
}

#[test]
fn each_kind_is_denied_and_admitted() {
    let cluster = Cluster::start();
    let _release = Release::running(&cluster, Some(&format!("{COVERS}{RULES}")), "");
    cluster.install_crds(&GROUPS);
    for (sample, field) in samples() {
        cluster.create(&widened(&sample)).denied("networkpolicy/cidr-not-allowed", &field);
        cluster.apply(&sample).ok();
        cluster.apply(&widened(&sample)).denied("networkpolicy/cidr-not-allowed", &field);
    }
}

#[test]
fn a_cluster_gives_the_same_answers_as_its_files() {
    let cluster = Cluster::start();
    cluster.install_crds(&GROUPS);
    let pods = |app: &str| {
        let container = json!({"name": "main", "image": "main", "ports": [{"name": "http", "containerPort": 80}]});
        json!({"metadata": {"labels": {"app": app, "calico": ""}}, "spec": {"containers": [container], "restartPolicy": "Always"}})
    };
    let mut objects = Vec::from_iter(samples().iter().map(|(sample, _)| widened(sample)));
    // More than one page of them.
    for (number, app) in (0..510).map(|number| (number, ["cilium", "eks", "web"][number % 3])) {
        let spec = json!({"selector": {"matchLabels": {"app": app}}, "template": pods(app)});
        let metadata = json!({"name": format!("w{number}"), "namespace": if number < 6 { "a" } else { "b" }});
        objects.push(json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec}));
    }
    objects.push(yaml(
        "{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: web, namespace: a},
          spec: {podSelector: {}, egress: [{to: [{podSelector: {matchLabels: {app: web}}}], ports: [{port: http}]}], ingress: [{from: [{podSelector: {}}]}]}}",
    ));
    objects.iter().for_each(|object| drop(cluster.create(object).ok()));
    cluster.folder.write("in/objects.json", json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string());
    cluster.folder.write("in/namespaces.json", cluster.get("/api/v1/namespaces").ok().to_string());
    let fleetgate = |line: &str| cluster.run("fleetgate", line, "");

    for question in ["--from a/*", "--to 10.9.9.9 --port 443", "--to a/w2"] {
        let [live, from_files] = ["--context test", "--cluster test in"].map(|place| {
            let mut connections =
                fleetgate(&format!("reach {question} --format json {place}")).exits(0).json()["connections"].take();
            for connection in connections.as_array_mut().unwrap() {
                let reasons = connection["because"].as_array_mut().unwrap();
                reasons.iter_mut().for_each(|reason| *reason = with(reason.take(), "{file: null, line: null}"));
                reasons.sort_by_key(Value::to_string);
            }
            BTreeSet::from_iter(connections.as_array().unwrap().iter().map(Value::to_string))
        });
        assert!(
            live == from_files && live.len() >= 5,
            "{question}: {:?}",
            live.symmetric_difference(&from_files).next()
        );
    }
    let both = fleetgate("reach --to 10.9.9.9 --context gone --context test=prod").exits(2);
    both.says("gone")
        .says("cannot be reached")
        .says("prod\n")
        .says("b/* (504 workloads)")
        .says("a service mesh is present");

    cluster.folder.write("p.yaml", format!("version: 1\n{COVERS}{RULES}"));
    let [audited, checked] = ["audit", "check in"].map(|command| {
        let report = fleetgate(&format!("{command} -p p.yaml --format json")).exits(1);
        BTreeSet::from_iter(report.columns(&["apiVersion", "kind", "outcome", "check", "pointer", "message"]))
    });
    assert!(audited == checked && audited.len() == samples().len(), "{audited:?}");
    fleetgate("audit -p p.yaml")
        .says("the rule private limits the CIDRs of egress, and leaves 5 of its 6 namespaces open");
    fleetgate("init --context test --output first.yaml")
        .exits(0)
        .says("egress isolation is missing in 5 of 6 namespaces");
    assert!(cluster.folder.read("first.yaml").contains(COVERS));
    fleetgate("audit -p first.yaml").exits(0);
}
