//! The guard of a namespace's last isolation, through the chart.

use serde_json::Value;

use crate::support::cluster::{Answer, Cluster, path};
use crate::support::objects::{network_policy, with};
use crate::support::release::{CONFIGURATIONS, Release};
use crate::support::{eventually, yaml};

const POLICY: &str = "covers: [cilium, calico]
rules: [{name: closed, exclude: {namespaces: [b, default, gate, 'kube-*']}, networkPolicy: {egress: {requireIsolation: true}}}]";

fn default_deny(namespace: &str, name: &str) -> Value {
    with(network_policy(namespace, name, ""), "{spec: {egress: null, policyTypes: [Egress]}}")
}

#[track_caller]
fn is_guarded(answer: Answer) {
    assert!(answer.message().contains("loses its last egress isolation"), "{answer:?}");
    answer.denied("networkpolicy/not-isolated", "the object");
}

#[test]
fn the_last_default_deny_can_be_neither_deleted_nor_gutted() {
    let cluster = Cluster::start();
    cluster.install_crds(&["cilium.io", "projectcalico.org", "crd.projectcalico.org"]);
    let _release = Release::running(&cluster, Some(POLICY), "");
    let (deny, spare) = (default_deny("a", "deny"), default_deny("a", "spare"));
    cluster.create(&deny).ok();
    is_guarded(cluster.delete(&path(&deny)));
    for gutting in ["{spec: {policyTypes: [Ingress]}}", "{spec: {podSelector: {matchLabels: {app: web}}}}"] {
        is_guarded(cluster.patch(&path(&deny), gutting));
    }
    cluster.patch(&path(&deny), "{metadata: {labels: {a: b}}, spec: {egress: [{to: [{podSelector: {}}]}]}}").ok();

    // A spare counts from the moment that it is made, and no longer from the moment that it goes.
    for _ in 0..10 {
        for (new, old) in [(&spare, &deny), (&deny, &spare)] {
            cluster.create(new).ok();
            cluster.delete(&path(old)).ok();
            is_guarded(cluster.delete(&path(new)));
        }
    }
    // One that only waits for its finalizer is as good as gone.
    cluster.create(&with(spare.clone(), "{metadata: {finalizers: [example.com/hold]}}")).ok();
    cluster.delete(&path(&spare)).ok();
    is_guarded(cluster.delete(&path(&deny)));
    cluster.patch(&path(&spare), "{metadata: {finalizers: null}}").ok();
    is_guarded(cluster.delete("/apis/networking.k8s.io/v1/namespaces/a/networkpolicies"));

    // Calico's two groups show one policy, which is no spare for itself.
    let calico = yaml(
        "{apiVersion: projectcalico.org/v3, kind: NetworkPolicy, metadata: {name: deny, namespace: a}, spec: {types: [Egress]}}",
    );
    let stored = with(calico.clone(), "{apiVersion: crd.projectcalico.org/v1, metadata: {name: default.deny}}");
    for object in [&calico, &stored] {
        cluster.create(object).ok();
    }
    cluster.delete(&path(&deny)).ok();
    [&calico, &stored].into_iter().for_each(|object| is_guarded(cluster.delete(&path(object))));

    // A cluster-wide policy is a spare, and is then guarded itself.
    let wide = yaml(
        "{apiVersion: cilium.io/v2, kind: CiliumClusterwideNetworkPolicy, metadata: {name: deny}, spec: {endpointSelector: {}, egress: [{}]}}",
    );
    cluster.create(&wide).ok();
    for object in [&calico, &stored] {
        cluster.delete(&path(object)).ok();
    }
    is_guarded(cluster.delete(&path(&wide)));
    is_guarded(cluster.patch(&path(&wide), "{spec: {enableDefaultDeny: {egress: false}}}"));
    cluster.create(&deny).ok();
    cluster.delete(&path(&wide)).ok();

    // The rule leaves this namespace alone, and a new one is never denied.
    cluster.create(&default_deny("b", "deny")).ok();
    cluster.delete(&path(&default_deny("b", "deny"))).ok();
    cluster.add_namespace("open", Value::Null);
    let report = cluster.run("fleetgate", "audit -p policy.yaml --format json", "").exits(1);
    assert_eq!(report.columns(&["name", "check", "pointer"]), ["open networkpolicy/not-isolated /metadata/name"]);

    // What cannot be read is denied, with the cause.
    cluster.create(&spare).ok();
    cluster.delete("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/fleetgate").ok();
    let attempt = || cluster.delete(&format!("{}?dryRun=All", path(&spare)));
    eventually("the permission is gone", || attempt().message().contains("grant that in RBAC"));
    attempt().denied("networkpolicy/not-isolated", "the object");
}

#[test]
fn an_admin_policy_may_not_come_to_pass_a_denial() {
    let cluster = Cluster::start();
    cluster.install_crds(&["policy.networking.k8s.io"]);
    let _release = Release::running(&cluster, Some(&POLICY.replace("cilium, calico", "adminNetworkPolicy")), "");
    let rules =
        |action| format!("{{spec: {{egress: [{{action: {action}, to: [{{networks: [0.0.0.0/0, '::/0']}}]}}]}}}}");
    let early = yaml(
        "{apiVersion: policy.networking.k8s.io/v1alpha1, kind: AdminNetworkPolicy, metadata: {name: early},
          spec: {priority: 1, subject: {namespaces: {}}}}",
    );
    cluster.create(&early).ok();
    cluster.create(&with(with(early.clone(), "{metadata: {name: deny}, spec: {priority: 9}}"), &rules("Deny"))).ok();
    is_guarded(cluster.patch(&path(&early), &rules("Pass")));
    cluster.patch(&path(&early), &rules("Deny")).ok();
}

#[test]
fn the_deletion_of_a_namespace_completes() {
    let cluster = Cluster::start();
    let mut release = Release::running(&cluster, Some(POLICY), "");
    let delete = |namespace: &str, has_own_account| {
        let _controller = cluster.namespace_controller(has_own_account);
        let path = format!("/api/v1/namespaces/{namespace}");
        cluster.delete(&path).ok();
        eventually("the namespace is gone", || cluster.get(&path).code == 404);
    };
    let narrow = with(default_deny("c", "narrow"), "{spec: {podSelector: {matchLabels: {app: web}}}}");
    cluster.add_namespace("c", Value::Null);
    for policy in [&default_deny("a", "deny"), &default_deny("c", "deny"), &narrow] {
        cluster.create(policy).ok();
    }
    is_guarded(cluster.delete(&path(&default_deny("a", "deny"))));
    // As the admin, the controller is asked about like anyone else.
    delete("a", false);

    release.pods.clear();
    assert_eq!(cluster.delete(&path(&default_deny("c", "deny"))).code, 500);
    cluster.delete(&path(&narrow)).ok();
    delete("c", true);

    release
        .helm("upgrade", Some("rules: [{name: ports, networkPolicy: {egress: {forbiddenPorts: [22]}}}]"), "")
        .exits(0);
    assert!(!cluster.get(CONFIGURATIONS[0]).ok().to_string().contains("DELETE"));
}
