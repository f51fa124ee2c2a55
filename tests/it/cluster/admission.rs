use serde_json::json;

use crate::support::cluster::{Cluster, path};
use crate::support::objects::{destination_rule, ingress, network_policy, node_pool, with};
use crate::support::server::Server;

const POLICY: &str = r#"
rules:
  - name: enforced
    mutate: add
    networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8], forbiddenCIDRs: [10.9.9.9]}}
    hosts: {allowed: ["*.example.com"]}
    ingress: {allowedClasses: [nginx]}
    nodePool: {allowedNodeClasses: [default], maxReplicas: 3, requiredTaints: [{key: agents, effect: NoSchedule}]}
    destinationRule: {forbidInsecureSkipVerify: true, allowedExportTo: ["."]}
  - {name: advised, mode: warn, match: {names: [warned]}, labels: {required: {team: {}}}}
  - {name: small, match: {objectSelector: {matchLabels: {size: small}}}, nodePool: {maxReplicas: 1}}
"#;

#[test]
fn the_four_kinds_through_a_real_api_server() {
    let cluster = Cluster::start();
    cluster.install_crds(&["karpenter.sh", "networking.istio.io_destinationrules"]);
    let server = Server::start(POLICY, &format!("--kubeconfig {}", cluster.folder.path("kubeconfig").display()));
    cluster.register(&server);

    cluster
        .create(&network_policy("a", "bad", "8.8.0.0/16"))
        .denied("networkpolicy/cidr-not-allowed", "spec.egress[0].to[0].ipBlock.cidr");
    cluster.create(&ingress("a", "bad", &["a.example.net"])).denied("host/not-allowed", "spec.rules[0].host");
    let foreign = with(node_pool("bad"), "spec: {template: {spec: {nodeClassRef: {name: public}}}}");
    cluster.create(&foreign).denied("nodepool/node-class-not-allowed", "spec.template.spec.nodeClassRef.name");
    let trusting = with(
        destination_rule("a", "bad", "reviews"),
        "spec: {trafficPolicy: {tls: {mode: SIMPLE, insecureSkipVerify: true}}}",
    );
    cluster
        .apply(&trusting)
        .denied("destinationrule/insecure-skip-verify", "spec.trafficPolicy.tls.insecureSkipVerify");

    let repairable = [
        (network_policy("a", "warned", "10.0.0.0/8"), "/spec/egress/0/to/0/ipBlock/except", json!(["10.9.9.9/32"])),
        (
            with(ingress("a", "warned", &["a.example.com"]), "spec: {ingressClassName: null}"),
            "/spec/ingressClassName",
            json!("nginx"),
        ),
        (node_pool("warned"), "/spec/template/spec/taints", json!([{"key": "agents", "effect": "NoSchedule"}])),
        (destination_rule("a", "warned", "reviews"), "/spec/exportTo", json!(["."])),
    ];
    for (object, pointer, repaired) in &repairable {
        assert_eq!(cluster.dry_run(object).ok().pointer(pointer), Some(repaired));
        assert_eq!(cluster.get(&path(object)).code, 404);
        // The second apply replaces the atomic lists, and the repair is restored.
        for _ in 0..2 {
            cluster.apply(object).warned("label/missing", "metadata");
            assert_eq!(cluster.get(&path(object)).ok().pointer(pointer), Some(repaired));
        }
    }
    assert!(cluster.create(&node_pool("new")).warnings.contains("source"));

    cluster.create(&with(node_pool("static"), "spec: {replicas: 1}")).ok();
    cluster.run("kubectl", "scale nodepool static --replicas 3", "").exits(0);
    cluster
        .run("kubectl", "scale nodepool static --replicas 4", "")
        .exits(1)
        .says("[nodepool/limit-exceeded] spec.replicas:");
    cluster.create(&with(node_pool("small"), "{metadata: {labels: {size: small}}, spec: {replicas: 0}}")).ok();
    cluster
        .run("kubectl", "scale nodepool small --replicas 2", "")
        .exits(1)
        .says("[nodepool/limit-exceeded] spec.replicas:")
        .says("rule small");

    let held = with(network_policy("a", "held", "10.1.0.0/16"), "metadata: {finalizers: [example.com/hold]}");
    cluster.create(&held).ok();
    server.set_policy("rules: [{name: tight, existing: deny, networkPolicy: {egress: {allowedCIDRs: []}}}]");
    let field = "spec.egress[0].to[0].ipBlock.cidr";
    cluster.patch(&path(&held), "metadata: {labels: {a: b}}").denied("networkpolicy/cidr-not-allowed", field);
    cluster.delete(&path(&held)).ok();
    cluster.patch(&path(&held), "metadata: {finalizers: null}").ok();
    assert_eq!(cluster.get(&path(&held)).code, 404);
}
