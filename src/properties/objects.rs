//! Random objects and rules, from few enough values that they often meet.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use super::oracle::parsed;

/// One item of a YAML list.
fn one_of(list: &str) -> impl Strategy<Value = Value> + use<> {
    select(parsed(list).as_array().unwrap().clone())
}

fn some_of(list: &str) -> impl Strategy<Value = Vec<Value>> + use<> {
    let items = parsed(list).as_array().unwrap().clone();
    subsequence(items.clone(), 0..=items.len().min(3))
}

fn network_policy() -> impl Strategy<Value = Value> {
    let peers = "[{ipBlock: {cidr: 10.0.0.0/8}}, {ipBlock: {cidr: 10.1.0.0/16}}, {ipBlock: {cidr: 0.0.0.0/0, except: [10.0.0.0/9]}},
                  {ipBlock: {cidr: '::/0'}}, {ipBlock: {cidr: 010.0.0.0/8}}, {podSelector: {}}, {namespaceSelector: {}}]";
    let ports = "[{port: 22}, {port: 443}, {port: 20, endPort: 80}, {port: web}, {protocol: UDP}]";
    let rule = (some_of(peers), some_of(ports)).prop_map(|(to, ports)| json!({"to": to, "ports": ports}));
    vec(rule, 0..3).prop_map(|rules| json!({"podSelector": {}, "egress": rules}))
}

fn ingress() -> impl Strategy<Value = Value> {
    let rules = some_of("[{host: a.example.com}, {host: '*.example.com'}, {host: b.example.org}, {}]");
    let tls =
        some_of("[{hosts: [a.example.com], secretName: a}, {hosts: ['*.example.com', b.example.org], secretName: b}]");
    (rules, tls, one_of("[null, nginx, alb]"))
        .prop_map(|(rules, tls, class)| json!({"ingressClassName": class, "rules": rules, "tls": tls}))
}

fn node_pool() -> impl Strategy<Value = Value> {
    let requirements = some_of(
        "[{key: arch, operator: In, values: [x, z]}, {key: arch, operator: NotIn, values: [z]}, {key: cpu, operator: Lt, values: ['9']}]",
    );
    let taints =
        some_of("[{key: a, value: x, effect: NoSchedule}, {key: a, effect: NoExecute}, {key: b, effect: NoSchedule}]");
    (requirements, taints, one_of("[null, {cpu: 5}, {cpu: 50}]"))
        .prop_map(|(requirements, taints, limits)| json!({"limits": limits, "template": {"spec": {"requirements": requirements, "taints": taints}}}))
}

fn destination_rule() -> impl Strategy<Value = Value> {
    let level = || {
        let ports =
            some_of("[{port: {number: 80}}, {port: {number: 443}, tls: {mode: SIMPLE, insecureSkipVerify: true}}]");
        option::of(
            (one_of("[null, {}, {mode: ISTIO_MUTUAL}]"), ports)
                .prop_map(|(tls, ports)| json!({"tls": tls, "portLevelSettings": ports})),
        )
    };
    (one_of("[reviews, a.example.org]"), some_of("[., b]"), level(), vec(level(), 0..3)).prop_map(
        |(host, export, top, subsets)| {
            let subsets: Value = subsets
                .iter()
                .zip(["v1", "v2"])
                .map(|(policy, name)| json!({"name": name, "trafficPolicy": policy}))
                .collect();
            json!({"host": host, "exportTo": export, "trafficPolicy": top, "subsets": subsets})
        },
    )
}

pub(super) fn object() -> impl Strategy<Value = Value> {
    let of = |version: &'static str, kind: &'static str| move |spec: Value| json!({"apiVersion": version, "kind": kind, "spec": spec});
    let body = prop_oneof![
        network_policy().prop_map(of("networking.k8s.io/v1", "NetworkPolicy")),
        ingress().prop_map(of("networking.k8s.io/v1", "Ingress")),
        node_pool().prop_map(of("karpenter.sh/v1", "NodePool")),
        destination_rule().prop_map(of("networking.istio.io/v1", "DestinationRule")),
    ];
    let annotations =
        one_of("[null, {cert-manager.io/issuer: x}, {cert-manager.io/issuer: x, cert-manager.io/cluster-issuer: z}]");
    (body, one_of("[null, {a: x}, {a: z, b: x}]"), annotations).prop_map(|(mut object, labels, annotations)| {
        object["metadata"] = json!({"name": "a", "labels": labels, "annotations": annotations});
        if object["kind"] != "NodePool" {
            object["metadata"]["namespace"] = "a".into();
        }
        object
    })
}

/// Without names.
pub(super) fn rules() -> impl Strategy<Value = Vec<Value>> {
    let blocks = [
        "networkPolicy: [{egress: {allowedCIDRs: [10.0.0.0/9, {cidrs: [0.0.0.0/0], ports: [443]}]}}, {egress: {forbiddenCIDRs: [10.200.0.1]}},
                         {egress: {forbiddenPorts: [22], forbidAllNamespaces: true}}]",
        "hosts: [{allowed: ['*.example.com']}, {forbidden: [a.example.com], forbidWildcards: true}]",
        "ingress: [{allowedClasses: [nginx], requireTLS: true}, {allowedClasses: [alb, nginx], allowedSourceCIDRs: [10.0.0.0/8]}]",
        "certManager: [{allowedClusterIssuers: [z], requireIssuer: true}, {allowedIssuers: [x]}]",
        "nodePool: [{requiredTaints: [{key: a, value: z, effect: NoSchedule}], maxLimits: {cpu: 10}}, {requiredNodeLabels: {arch: z}},
                    {requirements: {arch: [x], cpu: {max: 8}}, requiredTaints: [{key: a, value: x, effect: NoSchedule}]}]",
        "destinationRule: [{requireTLS: all, allowedExportTo: [.]}, {allowedTLSModes: [SIMPLE], forbidInsecureSkipVerify: true}]",
        "labels: [{required: {a: x}}, {required: {a: z}}, {forbidden: [a]}, {required: {b: {default: z}}}]",
    ];
    let settings = blocks
        .map(|block| block.split_once(": ").unwrap())
        .map(|(key, choices)| option::of(one_of(choices).prop_map(move |value| (key, value))));
    let own = (
        one_of("[deny, deny, warn, audit]"),
        one_of("[none, add, overwrite]"),
        one_of("[{}, {}, {objectSelector: {matchLabels: {a: x}}}]"),
    );
    let rule = (settings, own).prop_map(|(blocks, (mode, mutate, selector))| {
        let own =
            [("mode", mode), ("mutate", mutate), ("match", selector), ("annotations", json!({"forbidden": ["tmp"]}))];
        blocks.into_iter().flatten().chain(own).collect()
    });
    vec(rule, 1..4)
}
