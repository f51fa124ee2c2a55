//! Terraform plans. No provider is installed, so a real plan's `terraform_data` stands in for a provider's resource.

use serde_json::{Value, json};

use crate::support::objects::{ingress, network_policy};
use crate::support::{Folder, Output, yaml};

const POLICY: &str =
    "rules: [{name: r, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8]}}, ingress: {allowedClasses: [nginx]}}]";
const CIDR: &str = "networkpolicy/cidr-not-allowed /spec/egress/0/to/0/ipBlock/cidr";

fn check(plan: Value) -> Output {
    Folder::with_policy(POLICY).with("plan.json", plan.to_string()).check("plan.json")
}

fn planned(resource_type: &str, change: Value) -> Value {
    let resource = json!({"address": format!("{resource_type}.a"), "mode": "managed", "type": resource_type, "name": "a", "change": change});
    json!({"format_version": "1.2", "terraform_version": "1.11.0", "resource_changes": [resource]})
}

#[test]
fn a_real_plan_with_modules_updates_unknown_and_sensitive_values() {
    let folder = Folder::new().with("main.tf", r#"module "inner" { source = "./inner" }"#);
    let configure = |cidr: &str, generation: u8| {
        let manifest = network_policy("a", "p", cidr);
        let text = format!("resource \"terraform_data\" \"late\" {{ input = \"{generation}\" }}");
        folder.write("inner/main.tf", format!("{text}\nresource \"terraform_data\" \"a\" {{\n input = {manifest}\n triggers_replace = {generation}\n}}"));
    };
    let plan = || {
        folder.tool("tofu plan -out plan");
        let mut plan = folder.tool("tofu show -json plan").json();
        let resource = &mut plan["resource_changes"][0];
        resource["type"] = "kubernetes_manifest".into();
        for part in ["before", "after", "after_unknown", "after_sensitive"] {
            resource["change"][part] = json!({"manifest": resource["change"][part].get("input")});
        }
        check(plan)
    };
    configure("8.8.0.0/16", 1);
    folder.tool("tofu init");
    let created = plan();
    assert_eq!(
        (created.findings(), created.columns(&["source"])),
        (vec![format!("deny {CIDR}")], vec!["module.inner.terraform_data.a".into()])
    );
    folder.tool("tofu apply plan");
    for (cidr, generation, outcome) in
        [("8.8.8.0/24", 1, "warn"), ("8.8.8.0/24", 2, "deny"), ("${terraform_data.late.output}", 2, "unknown")]
    {
        configure(cidr, generation);
        assert_eq!(plan().findings(), [format!("{outcome} {CIDR}")]);
    }
    configure("${sensitive(9)}.9.0.0/16", 1);
    assert_eq!(plan().never_says("9.9.0.0").findings(), [format!("deny {CIDR}")]);
}

#[test]
fn a_kubectl_manifest_shows_only_what_its_provider_shows() {
    let body = network_policy("a", "p", "8.8.0.0/16").to_string();
    let check_with = |shown: Value| {
        let after = json!({"yaml_body": body, "yaml_body_parsed": shown});
        let output = check(planned(
            "kubectl_manifest",
            json!({"actions": ["create"], "after": after, "after_sensitive": {"yaml_body": true}}),
        ));
        assert_eq!(output.findings(), [format!("deny {CIDR}")]);
        output
    };
    check_with(format!("{body}\n").into()).says("8.8.0.0/16");
    check_with(body.replace("8.8.0.0/16", "(sensitive value)").into()).never_says("8.8.0.0");
    check_with(Value::Null).never_says("8.8.0.0");
}

#[test]
fn typed_resources_become_the_objects_that_the_provider_sends() {
    let after = yaml("
metadata: [{name: p, namespace: a, labels: null}]
spec:
  - pod_selector: [{match_expressions: [], match_labels: null}]
    policy_types: [Egress]
    ingress: []
    egress: [{ports: [{port: '443', end_port: null, protocol: TCP}], to: [{ip_block: [{cidr: 8.8.0.0/16, except: null}], pod_selector: []}]}]");
    let output = check(planned("kubernetes_network_policy_v1", json!({"actions": ["create"], "after": after})));
    assert_eq!(output.says("on 443/TCP").findings(), [format!("deny {CIDR}")]);

    let after = yaml("{metadata: [{name: s}], spec: [{default_backend: [], rule: [{host: a.example.com}], tls: []}]}");
    let change =
        json!({"actions": ["create"], "after": after, "after_unknown": {"spec": [{"ingress_class_name": true}]}});
    let mut plan = planned("kubernetes_ingress_v1", change);
    assert_eq!(check(plan.clone()).findings(), ["unknown ingress/class-not-allowed /spec/ingressClassName"]);
    plan["configuration"] =
        yaml("root_module: {resources: [{type: kubernetes_ingress_v1, name: a, expressions: {spec: [{}]}}]}");
    assert_eq!(check(plan).findings(), ["deny ingress/class-not-allowed /spec"]);
}

#[test]
fn deletions_pass_and_a_wholly_unknown_manifest_does_not() {
    let before = json!({"manifest": ingress("a", "s", &[])});
    check(planned("kubernetes_manifest", json!({"actions": ["delete"], "before": before}))).exits(0);
    let change = json!({"actions": ["create"], "after": {}, "after_unknown": {"manifest": true}});
    assert_eq!(check(planned("kubernetes_manifest", change)).exits(1).findings(), ["unknown object/unknown "]);
    check(json!({"@module": "terraform.ui", "type": "version"})).exits(2).says("terraform show -json");
}

#[test]
fn a_typed_service_is_judged_by_its_ranges_ports_and_addresses() {
    let policy = "
covers: [services]
rules: [{name: r, ingress: {allowedSourceCIDRs: [10.0.0.0/8]}, service: {allowedExternalIPs: []}}]";
    let attributes = |spec: &str| {
        let metadata = "{name: db, namespace: a, annotations: null, labels: null}";
        yaml(&format!("{{metadata: [{metadata}], spec: [{{type: LoadBalancer, selector: {{app_name: db}}, {spec}}}]}}"))
    };
    let (open, source) = ("port: [{port: 5432, protocol: TCP}]", "ingress/source-not-allowed");
    let check = |resource_type, change| {
        Folder::with_policy(policy).with("plan.json", planned(resource_type, change).to_string()).check("plan.json")
    };
    for resource_type in ["kubernetes_service", "kubernetes_service_v1"] {
        let create = |spec: &str, unknown: &str| {
            let unknown = yaml(&format!("spec: [{{cluster_ip: true, port: [{{node_port: true}}], {unknown}}}]"));
            check(resource_type, json!({"actions": ["create"], "after": attributes(spec), "after_unknown": unknown}))
        };
        assert_eq!(create(open, "").findings(), [format!("deny {source} /spec")]);
        assert_eq!(create(&format!("{open}, load_balancer_source_ranges: [10.1.0.0/16]"), "").findings(), [""; 0]);
        assert_eq!(
            create(open, "load_balancer_source_ranges: true").findings(),
            [format!("unknown {source} /spec/loadBalancerSourceRanges")]
        );
        let found = create(&format!("{open}, external_ips: [192.0.2.1]"), "").findings();
        assert!(found.contains(&"deny service/external-ip-not-allowed /spec/externalIPs/0".to_owned()), "{found:?}");
        for (after, outcome) in [(open, "warn"), ("port: [{port: 5432}, {port: 22}]", "deny")] {
            let change = json!({"actions": ["update"], "before": attributes(open), "after": attributes(after)});
            assert_eq!(check(resource_type, change).findings(), [format!("{outcome} {source} /spec")]);
        }
    }
}
