//! Verdicts that the shared cases leave out, most of them about updates, exceptions and repairs.

use serde_json::Value;

use crate::support::Folder;
use crate::support::objects::{destination_rule, ingress, network_policy, node_pool, with};

fn created(policy: &str, object: &Value) -> Vec<String> {
    Folder::with_policy(policy).with("new.json", object.to_string()).check("new.json").findings()
}

fn updated(policy: &str, stored: &Value, object: &Value) -> Vec<String> {
    let folder = Folder::with_policy(policy).with("old.json", stored.to_string()).with("new.json", object.to_string());
    folder.check("--baseline old.json new.json").findings()
}

fn mesh(spec: &str) -> Value {
    with(destination_rule("a", "mesh", "reviews"), &format!("spec: {spec}"))
}

#[test]
fn stored_tls_is_compared_by_the_subsets_and_ports_that_it_governs() {
    let policy = "rules: [{name: r, destinationRule: {allowedTLSModes: [SIMPLE]}}]";
    let bare = mesh("{trafficPolicy: {tls: {mode: DISABLE}}, subsets: [{name: v1}]}");
    let denied = ["deny destinationrule/tls-mode-not-allowed /spec/trafficPolicy/tls/mode"];
    for safer in [
        "spec: {trafficPolicy: {portLevelSettings: [{port: {number: 443}, tls: {mode: SIMPLE}}]}}",
        "spec: {subsets: [{name: v1, trafficPolicy: {tls: {mode: SIMPLE}}}]}",
    ] {
        let safer = with(bare.clone(), safer);
        assert_eq!(updated(policy, &safer, &bare), denied);
        assert_eq!(updated(policy, &bare, &safer), [denied[0].replace("deny", "warn")]);
    }
    let one_port = mesh("{trafficPolicy: {portLevelSettings: [{port: {number: 80}, tls: {mode: DISABLE}}]}}");
    assert_eq!(
        updated(policy, &bare, &one_port),
        ["warn destinationrule/tls-mode-not-allowed /spec/trafficPolicy/portLevelSettings/0/tls/mode"]
    );
}

#[test]
fn a_smaller_violation_is_already_stored_and_a_larger_one_is_not() {
    let policy = "rules: [{name: r, hosts: {allowed: []}, nodePool: {requiredNodeLabels: {role: agents}}}]";
    let pool = |values| {
        with(
            node_pool("p"),
            &format!("spec: {{template: {{spec: {{requirements: [{{key: role, operator: In, values: {values}}}]}}}}}}"),
        )
    };
    let pairs = [
        (
            ingress("a", "s", &["*.example.org"]),
            ingress("a", "s", &["a.example.org"]),
            "host/not-allowed /spec/rules/0/host",
        ),
        (pool("[a, b]"), pool("[a, agents]"), "nodepool/label-missing /spec/template/spec/requirements/0"),
    ];
    for (larger, smaller, finding) in pairs {
        assert_eq!(updated(policy, &larger, &smaller), [format!("warn {finding}")]);
        assert_eq!(updated(policy, &smaller, &larger), [format!("deny {finding}")]);
    }
}

#[test]
fn an_exception_for_a_mode_on_a_host_excuses_nothing_else_there() {
    let policy = "
rules: [{name: r, destinationRule: {allowedTLSModes: [], forbidInsecureSkipVerify: true}}]
exceptions: [{name: e, reason: r, rules: [r], values: {hosts: [reviews.a.svc.cluster.local], strings: [SIMPLE]}}]";
    let mut found = created(policy, &mesh("{trafficPolicy: {tls: {mode: SIMPLE, insecureSkipVerify: true}}}"));
    found.sort();
    let expected = [
        "deny destinationrule/insecure-skip-verify /spec/trafficPolicy/tls/insecureSkipVerify",
        "excepted destinationrule/tls-mode-not-allowed /spec/trafficPolicy/tls/mode",
    ];
    assert_eq!(found, expected);
}

#[test]
fn no_repair_replaces_an_excepted_issuer() {
    let policy = "
rules: [{name: r, mutate: overwrite, certManager: {allowedClusterIssuers: [public]}}]
exceptions: [{name: e, reason: r, rules: [r], checks: [issuer/not-allowed], values: {strings: [private]}}]";
    let annotations =
        "metadata: {annotations: {cert-manager.io/cluster-issuer: private, cert-manager.io/issuer-kind: X}}";
    let expected = [
        "excepted issuer/not-allowed /metadata/annotations/cert-manager.io~1cluster-issuer",
        "deny issuer/conflict /metadata/annotations/cert-manager.io~1issuer-kind",
    ];
    assert_eq!(created(policy, &with(ingress("a", "s", &[]), annotations)), expected);
}

#[test]
fn a_short_name_in_the_policy_is_expanded_too() {
    let policy = "rules: [{name: r, destinationRule: {forbiddenHosts: [reviews]}}]";
    assert_eq!(created(policy, &mesh("{}")), ["deny destinationrule/host-forbidden /spec/host"]);
    assert_eq!(created(policy, &mesh("{host: ratings}")), [""; 0]);
}

#[test]
fn an_except_that_swallows_its_block_is_no_pass() {
    let policy = "rules: [{name: r, networkPolicy: {egress: {allowedCIDRs: []}}}]";
    let peer = "spec: {egress: [{to: [{ipBlock: {cidr: 8.8.0.0/16, except: [0.0.0.0/0]}}]}]}";
    assert_eq!(
        created(policy, &with(network_policy("a", "p", ""), peer)),
        ["deny object/malformed /spec/egress/0/to/0/ipBlock/except/0"]
    );
}

#[test]
fn repairs_of_several_rules_can_satisfy_one_expression() {
    let policy = "
rules:
  - {name: both, expressions: [{name: two, expression: 'size(object.metadata.labels) == 3'}]}
  - {name: a, mutate: add, labels: {required: {a: x}}}
  - {name: b, mutate: add, labels: {required: {b: x}}}";
    let site = with(ingress("a", "s", &[]), "metadata: {labels: {c: x}}");
    assert_eq!(created(policy, &site), ["mutated label/missing /metadata/labels"; 2]);
}

#[test]
fn hosts_and_issuers_of_other_kinds() {
    let policy = "
rules:
  - name: r
    match:
      kinds: [Certificate.cert-manager.io, Gateway.gateway.networking.k8s.io, Gateway.networking.istio.io,
              HTTPRoute.gateway.networking.k8s.io, VirtualService.networking.istio.io, ServiceEntry.networking.istio.io]
    hosts: {allowed: ['*.example.com']}
    certManager: {allowedClusterIssuers: [public]}";
    let (gateway, istio) = ("gateway.networking.k8s.io", "networking.istio.io");
    let cases = [
        (
            "cert-manager.io",
            "Certificate",
            "{dnsNames: ['*.example.com'], issuerRef: {name: public}}",
            "issuer/not-allowed /spec/issuerRef/name",
        ),
        (
            gateway,
            "Gateway",
            "{listeners: [{hostname: '*.example.com'}]}",
            "host/not-allowed /spec/listeners/0/hostname",
        ),
        (gateway, "HTTPRoute", "{}", "host/catch-all /spec"),
        (
            istio,
            "Gateway",
            "{servers: [{hosts: [a/b.example.com, ./b.example.org]}]}",
            "host/not-allowed /spec/servers/0/hosts/1",
        ),
        (istio, "VirtualService", "{hosts: ['*']}", "host/not-allowed /spec/hosts/0"),
        (istio, "ServiceEntry", "{hosts: [example.org]}", "host/not-allowed /spec/hosts/0"),
    ];
    for (group, kind, spec, finding) in cases {
        let object =
            format!("{{apiVersion: {group}/v1, kind: {kind}, metadata: {{name: x, namespace: a}}, spec: {spec}}}");
        assert_eq!(created(policy, &crate::support::yaml(&object)), [format!("deny {finding}")]);
    }
}

#[test]
fn facts_come_from_the_inputs_and_from_saved_lists() {
    let policy = "
rules:
  - {name: r, match: {namespaceSelector: {matchLabels: {public: 'true'}}}, hosts: {forbidWildcards: true}}
  - {name: s, hosts: {unique: true}, certManager: {issuerMustExist: true}}";
    let site =
        with(ingress("a", "s", &["*.example.com"]), "metadata: {annotations: {cert-manager.io/cluster-issuer: x}}");
    let facts = "apiVersion: v1\nkind: List\nitems:
- {apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {public: 'true'}}}
- {apiVersion: cert-manager.io/v1, kind: ClusterIssuer, metadata: {name: other}}";
    let folder = Folder::with_policy(policy).with("a.json", site.to_string()).with("facts.yaml", facts);
    let expected = |outcome| {
        ["issuer/not-found /metadata/annotations/cert-manager.io~1cluster-issuer", "host/wildcard /spec/rules/0/host"]
            .map(|finding| format!("{outcome} {finding}"))
    };
    assert_eq!(folder.check("a.json").exits(1).says("--facts").findings(), expected("unknown"));
    assert_eq!(folder.check("a.json --facts facts.yaml").findings(), expected("deny"));

    folder.write("b.json", ingress("b", "s", &["b.example.com"]).to_string());
    let rows = folder.check("a.json b.json").columns(&["file", "outcome", "check", "pointer"]);
    for file in ["a.json", "b.json"] {
        assert!(rows.contains(&format!("{file} deny host/taken /spec/rules/0/host")), "{rows:?}");
    }
}
