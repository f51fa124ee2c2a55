//! The covered families, through the chart.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::cluster::{Cluster, path};
use crate::support::objects::{http_route, ingress, service, with};
use crate::support::release::Release;
use crate::support::{eventually, yaml};

pub const GROUPS: [&str; 5] =
    ["gateway.networking.k8s.io", "networking.istio.io", "traefik.io", "route.openshift.io", "cert-manager.io"];
pub const COVERS: &str = "covers: [gatewayAPI, services, istio, traefik, openshift, certificates]";
const RULES: &str = "
rules:
  - name: sites
    hosts: {allowed: ['*.example.com'], unique: true}
    ingress: {allowedGateways: ['*/edge']}";
const HOLDERS: [&str; 8] =
    ["ListenerSet", "HTTPRoute", "GRPCRoute", "TLSRoute", "VirtualService", "IngressRoute", "IngressRouteTCP", "Route"];

fn samples() -> Vec<Value> {
    yaml(include_str!("../../data/exposure.yaml")).as_array().unwrap().clone()
}

fn allowed(sample: &Value, namespace: &str) -> Value {
    with(sample.clone(), &format!("{{check: null, field: null, metadata: {{name: allowed, namespace: {namespace}}}}}"))
}

fn denied(sample: &Value) -> Value {
    let text = allowed(sample, "a").to_string();
    yaml(&text.replace(".com", ".org").replace("edge", "public").replace("allowed", "denied"))
}

#[test]
fn each_kind_is_denied_and_admitted_once_its_crd_arrives() {
    let cluster = Cluster::start();
    let release = Release::running(&cluster, Some(&format!("{COVERS}{RULES}")), "");
    cluster.create(&ingress("a", "early", &["early.example.com"])).ok();
    assert!(release.pods.iter().all(|pod| !pod.log().contains("ERROR") && !pod.log().contains("WARN")));

    cluster.install_crds(&GROUPS);
    for sample in samples() {
        let [check, field] = ["check", "field"].map(|key| sample[key].as_str().unwrap());
        cluster.create(&denied(&sample)).denied(check, field);
        cluster.create(&allowed(&sample, "a")).ok();
        let rival = cluster.create(&allowed(&sample, "b"));
        if HOLDERS.iter().any(|kind| sample["kind"] == *kind) {
            rival.denied("host/taken", field);
        } else {
            rival.ok();
        }
    }
    cluster.create(&http_route("b", "late", &["early.example.com"])).denied("host/taken", "spec.hostnames[0]");
    cluster.create(&http_route("a", "late", &["early.example.com"])).ok();

    // A host that is stored, and no longer just reserved, shows that the chart's permission lets its kind be watched.
    for host in ["set", "http", "grpc", "tls", "istio", "traefik", "sni", "openshift"] {
        let rival = ingress("b", "rival", &[&format!("{host}.example.com")]);
        eventually("its holder is seen", || !cluster.dry_run(&rival).message().contains("reserved"));
        cluster.dry_run(&rival).denied("host/taken", "spec.rules[0].host");
    }
    let route = http_route("a", "allowed", &[]);
    cluster.delete(&path(&route)).ok();
    eventually("its host is free", || cluster.create(&ingress("b", "heir", &["http.example.com"])).is_ok());
}

#[test]
fn audit_equals_check_and_names_what_is_not_covered() {
    let cluster = Cluster::start();
    cluster.install_crds(&GROUPS);
    let objects =
        samples().into_iter().flat_map(|sample| [allowed(&sample, "a"), allowed(&sample, "b"), denied(&sample)]);
    for (number, object) in objects.enumerate() {
        cluster.create(&object).ok();
        cluster.folder.write(&format!("in/{number}.json"), object.to_string());
    }
    let fleetgate = |line: &str| cluster.run("fleetgate", line, "");
    cluster.folder.write("covered.yaml", format!("version: 1\n{COVERS}{RULES}"));
    let [audited, checked] = ["audit", "check in"].map(|command| {
        let report = fleetgate(&format!("{command} -p covered.yaml --format json")).exits(1);
        BTreeSet::from_iter(report.columns(&["kind", "namespace", "name", "outcome", "check", "pointer", "message"]))
    });
    assert_eq!(audited, checked);
    let count = |check| audited.iter().filter(|row| row.contains(check)).count();
    assert_eq!((count("host/not-allowed"), count("host/taken")), (12, 2 * HOLDERS.len()));

    cluster.folder.write("bare.yaml", "version: 1\nrules: [{name: sites, hosts: {allowed: ['*.example.com']}}]");
    for command in ["audit", "check in"] {
        let report = fleetgate(&format!("{command} -p bare.yaml --format json")).exits(0).json();
        assert_eq!(report["notices"].to_string().matches("does not cover").count(), 6, "{report}");
    }
    for line in [
        "create serviceaccount auditor -n a",
        "create clusterrole auditor --verb list --resource ingresses",
        "create clusterrolebinding auditor --clusterrole auditor --serviceaccount a:auditor",
    ] {
        cluster.run("kubectl", line, "").exits(0);
    }
    cluster.folder.write("auditor", cluster.kubeconfig_of("a", "auditor"));
    fleetgate("audit -p bare.yaml --kubeconfig auditor").exits(0).never_says("cover");
    fleetgate("audit -p covered.yaml --kubeconfig auditor").exits(2).says("cannot list HTTPRoute");

    fleetgate("init --context test --output first.yaml").exits(0);
    assert!(cluster.folder.read("first.yaml").contains(COVERS));
    fleetgate("audit -p first.yaml").exits(0);
    fleetgate("diff bare.yaml covered.yaml --context test").exits(1).says("newly denied: HTTPRoute a/denied");
}

#[test]
fn only_the_services_that_a_rule_could_judge_need_a_replica() {
    let cluster = Cluster::start();
    let stored = service("a", "stored", "LoadBalancer");
    cluster.create(&stored).ok();
    let policy = "
covers: [services]
rules: [{name: office, mutate: add, ingress: {allowedSourceCIDRs: [198.51.100.0/24]}, service: {requireInternal: azure}}]";
    let mut release = Release::running(&cluster, Some(policy), "");
    cluster
        .run("kubectl", "create service loadbalancer db --tcp=5432 -n a", "")
        .exits(1)
        .says("[ingress/source-not-allowed] spec");
    let closed = with(service("a", "closed", "LoadBalancer"), "spec: {loadBalancerSourceRanges: [198.51.100.0/24]}");
    assert_eq!(
        cluster.create(&closed).ok()["metadata"]["annotations"],
        json!({"service.beta.kubernetes.io/azure-load-balancer-internal": "true"})
    );
    let field = "spec";
    cluster.apply(&with(stored.clone(), "metadata: {labels: {a: b}}")).warned("ingress/source-not-allowed", field);
    cluster.patch(&path(&stored), "spec: {ports: [{port: 22}]}").denied("ingress/source-not-allowed", field);
    let plain = service("a", "plain", "ClusterIP");
    cluster.create(&plain).ok();
    let asks = "metadata: {annotations: {service.beta.kubernetes.io/aws-load-balancer-type: nlb-ip}}";
    cluster.patch(&format!("{}/status", path(&plain)), asks).denied("ingress/source-not-allowed", field);

    release.pods.clear();
    cluster.create(&with(service("a", "annotated", "ClusterIP"), "metadata: {annotations: {a: b}}")).ok();
    cluster.create(&with(service("a", "alias", "ExternalName"), "spec: {externalName: db.example.com}")).ok();
    cluster.patch(&format!("{}/status", path(&plain)), "metadata: {labels: {a: b}}").ok();
    cluster.patch(&format!("{}/status", path(&stored)), "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}").ok();
    let named = "metadata: {annotations: {external-dns.kubernetes.io/hostname: a.example.com}}";
    for change in
        ["spec: {type: NodePort}", "spec: {type: LoadBalancer}", "spec: {externalIPs: [192.0.2.1]}", named, asks]
    {
        assert!(cluster.patch(&path(&plain), change).message().contains("failed calling webhook"), "{change}");
    }
}
