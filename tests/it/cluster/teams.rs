//! One policy for many tenants, and an auditor's lists, in a live cluster.

use serde_json::json;

use crate::support::cluster::Cluster;
use crate::support::eventually;
use crate::support::objects::{http_route, ingress};
use crate::support::release::Release;

const HOST: &str = "spec.rules[0].host";

#[test]
fn the_chart_grants_and_the_webhook_reads_what_a_namespace_says() {
    let cluster = Cluster::start();
    let policy = r#"rules:
  - {name: zones, hosts: {allowed: ["*.${namespace.labels.team}.example.com"]}}
  - name: frozen
    match: {kinds: [Ingress]}
    expressions: [{name: open, expression: "object.spec.rules.size() > 0 && !has(namespaceObject.metadata.?annotations.frozen)"}]"#;
    let _release = Release::running(&cluster, Some(policy), "");
    let site = ingress("shop", "web", &["web.retail.example.com"]);
    cluster.add_namespace("shop", json!({}));
    let refusal = cluster.dry_run(&site);
    assert!(refusal.message().contains(r#"the namespace "shop" has no label "team""#), "{}", refusal.message());
    refusal.denied("host/not-allowed", HOST);

    cluster.add_namespace("shop", json!({"team": "retail"}));
    eventually("the label counts", || cluster.dry_run(&site).is_ok());
    cluster.dry_run(&ingress("shop", "web", &["web.pay.example.com"])).denied("host/not-allowed", HOST);

    // One that is too large to keep is asked for.
    let frozen = json!({"metadata": {"annotations": {"frozen": "x".repeat(10_000)}}});
    cluster.patch("/api/v1/namespaces/shop", &frozen.to_string()).ok();
    eventually("the annotation counts", || !cluster.dry_run(&site).is_ok());
    let refusal = cluster.dry_run(&site);
    assert!(refusal.message().contains("the expression is not true (rule"), "{}", refusal.message());
    refusal.denied("expression/open", "spec.rules");
}

#[test]
fn lists_read_each_context_and_report_one_that_is_gone() {
    let cluster = Cluster::start();
    cluster.install_crds(&["gateway.networking.k8s.io_httproutes"]);
    cluster.create(&ingress("a", "web", &["old.example.org"])).ok();
    cluster.create(&http_route("b", "api", &["api.example.com"])).ok();
    let hosts = cluster.run("fleetgate", "list hosts --context test --context gone --format json", "").exits(2).json();
    let rows = hosts["hosts"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| json!([row["host"], row["cluster"], row["kind"], row["file"]]));
    assert_eq!(
        Vec::from_iter(rows),
        [json!(["old.example.org", "test", "Ingress", null]), json!(["api.example.com", "test", "HTTPRoute", null])]
    );
    assert_eq!((&hosts["errors"][0]["file"], &hosts["notices"]), (&json!("gone"), &json!([])));

    cluster.folder.write(
        "p.yaml",
        "version: 1
clusters: {prod: {}}
rules: [{name: zones, hosts: {allowed: ['*.example.com']}}]
exceptions: [{name: old, reason: It moves., rules: [zones], values: {hosts: [old.example.org]}}]",
    );
    cluster
        .run("fleetgate", "list exceptions --policy p.yaml --context test=prod", "")
        .exits(0)
        .says("Ingress a/web in prod");
}
