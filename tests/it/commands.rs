//! The commands for a policy's life: init, diff, test, explain and completions.

use crate::support::Folder;
use crate::support::objects::{ingress, network_policy, node_pool, with};

#[test]
fn init_admits_what_is_there_and_no_more() {
    let open =
        "spec: {egress: [{to: [{ipBlock: {cidr: 0.0.0.0/0}}], ports: [{port: web}, {port: 53, protocol: UDP}]}]}";
    let folder = Folder::new()
        .with("in/a.json", network_policy("a", "p", "10.1.0.0/16").to_string())
        .with("in/b.json", with(network_policy("b", "open", ""), open).to_string())
        .with("in/c.json", ingress("a", "s", &["a.example.com"]).to_string())
        .with("wider.json", network_policy("a", "p", "10.0.0.0/8").to_string());
    folder.run("init in -o policy.yaml").exits(0);
    assert!(folder.read("policy.yaml").contains("TODO"));
    folder.check("in").exits(0);
    assert_eq!(
        folder.check("wider.json").findings(),
        ["deny networkpolicy/cidr-not-allowed /spec/egress/0/to/0/ipBlock/cidr"]
    );

    let written = folder.read("policy.yaml");
    folder.run("init -o policy.yaml").exits(2).says("exists");
    assert_eq!(folder.read("policy.yaml"), written);
    folder.run("init").exits(0);
    assert_eq!(folder.read("fleetgate.yaml"), include_str!("../../policies/starter.yaml"));
}

fn changes(old: &str, new: &str) -> Vec<String> {
    let folder = Folder::new()
        .with("old.yaml", format!("version: 1\nrules: [{old}]"))
        .with("new.yaml", format!("version: 1\nrules: [{new}]"))
        .with("in/a.json", network_policy("a", "p|`@x", "10.0.0.0/8").to_string())
        .with("in/b.json", node_pool("pool").to_string());
    let changes = folder.run("diff old.yaml new.yaml in --format json").json()["changes"].take();
    let changes = changes.as_array().unwrap();
    if changes.iter().any(|change| change["kind"] == "NetworkPolicy") {
        folder.run("diff old.yaml new.yaml in --format markdown").says("| `` NetworkPolicy a/p\\|`@x `` |");
    }
    changes
        .iter()
        .map(|change| format!("{} {}", change["change"], change["findings"][0]["check"]).replace('"', ""))
        .collect()
}

#[test]
fn diff_tells_what_a_change_does() {
    let egress = |cidr: &str| format!("{{name: r, networkPolicy: {{egress: {{allowedCIDRs: [{cidr}]}}}}}}");
    let (wide, narrow) = (egress("10.0.0.0/8"), egress("10.0.0.0/16"));
    assert_eq!(changes(&wide, &narrow), ["denied networkpolicy/cidr-not-allowed"]);
    assert_eq!(changes(&narrow, &wide), ["admitted networkpolicy/cidr-not-allowed"]);
    assert_eq!(changes(&narrow, &egress("10.0.0.0/12")), [""; 0]);

    let taint =
        |rest: &str| format!("{{name: r, {rest}, nodePool: {{requiredTaints: [{{key: a, effect: NoSchedule}}]}}}}");
    let effects = |names: [&str; 2]| names.map(|name| format!("{name} nodepool/taint-missing"));
    assert_eq!(changes(&taint("mode: audit"), &taint("mode: deny")), effects(["denied", "nodesReplaced"]));
    assert_eq!(changes("", &taint("mutate: add")), effects(["nodesReplaced", "repaired"]));
    assert_eq!(changes(&taint("mutate: add"), ""), effects(["nodesReplaced", "noLongerRepaired"]));
}

#[test]
fn test_fails_on_surprises_and_lists_idle_rules() {
    let policy = "rules: [{name: sites, hosts: {allowed: []}}, {name: idle, nodePool: {maxReplicas: 1}}]";
    let folder = Folder::with_policy(policy).with("site.json", ingress("a", "s", &["a.example.com"]).to_string());
    let run = |cases: &str| {
        folder.write("p.test.yaml", format!("version: 1\npolicy: policy.yaml\ncases: [{cases}]"));
        folder.run("test")
    };
    let expecting = |expect: &str| run(&format!("{{name: c, object: site.json, expect: {expect}}}"));
    expecting("{deny: [host/not-allowed]}").exits(0).says("1 case passed").says("policy.yaml: idle");
    expecting("{}").exits(1).says("unexpected deny[host/not-allowed] at spec.rules[0].host");
    expecting("{deny: [host/not-allowed, host/wildcard]}").exits(1).says("expected deny[host/wildcard]");
    expecting("{deny: [host/not-allowed], repaired: {/spec/x: 1}}").exits(1).says("/spec/x is null, not 1");
    expecting("{deny: [host/not-alowed]}").exits(2).says("unknown check id");
    expecting("{}, cluster: prod").exits(2).says("declares no clusters").never_says("--cluster");
    run("").exits(2).says("no cases");
    folder.write("p.test.yaml", "cases: []");
    folder.run("test").exits(2).says("\"version\" is missing");
}

#[test]
fn explain_describes_checks_and_matches() {
    let policy = "rules: [{name: a, match: {namespaces: [b]}, hosts: {allowed: []}}, {name: b, hosts: {allowed: []}}]";
    let folder = Folder::with_policy(policy).with("site.json", ingress("a", "s", &[]).to_string());
    folder
        .run("explain -p policy.yaml site.json")
        .exits(0)
        .says("a does not match: `match.namespaces`")
        .says("b matches");
    folder.run("explain host/taken").exits(0).says("overlapping host");
    folder.run("explain host/token").exits(2).says("did you mean \"host/taken\"");
}

#[test]
fn completions_serve_the_usual_shells() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        Folder::new().run(&format!("completions {shell}")).exits(0).says("replace-nodes");
    }
}
