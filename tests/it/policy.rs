//! Loading a policy: its mistakes, its clusters and its sources.

use crate::support::objects::{ingress, network_policy};
use crate::support::{Folder, project};

const BLOCK: &str = "labels: {forbidden: [x]}";

#[test]
fn each_mistake_has_its_line_and_a_remedy() {
    let egress = |list: &str| format!("rules: [{{name: r, networkPolicy: {{egress: {{allowedCIDRs: {list}}}}}}}]");
    let matching = |selector: &str| format!("rules: [{{name: r, match: {selector}, {BLOCK}}}]");
    let excepting = |rest: &str| format!("{{rules: [{{name: r, {BLOCK}}}], exceptions: [{{name: e, {rest}}}]}}");
    let mistakes = [
        ("rules: [{name: r, lables: {}}]".to_owned(), "did you mean \"labels\""),
        ("rules: [{name: r, requireTLS: true}]".to_owned(), "ingress.requireTLS"),
        ("rules: [{name: r}]".to_owned(), "checks nothing"),
        ("rules: [{name: r, name: s}]".to_owned(), "written twice"),
        (format!("rules: [{{name: r, {BLOCK}}}, {{name: r, {BLOCK}}}]"), "comes earlier"),
        (format!("rules: [{{name: r, mode: wran, {BLOCK}}}]"), "did you mean \"warn\""),
        ("rules: [{name: r, match: {kinds: [Ingress]}, nodePool: {maxReplicas: 1}}]".to_owned(), "no kind"),
        (egress("[10.0.0.1/8]"), "10.0.0.0/8 for the block"),
        (egress("[010.0.0.0/8]"), "leading zeros"),
        (egress("[vcp]"), "unknown network"),
        (egress("['${vpc}']"), "unknown variable"),
        (matching("{kinds: [Secret.v1]}"), "unknown kind"),
        (matching("{kinds: [Ingress.core]}"), "unknown kind"),
        (matching("{namespaces: 'a, b'}"), "matches no name"),
        (matching("{names: [a], <<: {names: [b]}}"), "move `<<` to the top"),
        (matching("{clusters: [dev]}"), "declares none"),
        (excepting("rules: [r]"), "\"reason\" is missing"),
        (excepting("reason: x, rules: [s]"), "unknown rule"),
        (excepting("reason: x, rules: [r], match: {names: [a]}"), "add `namespaces`"),
        (excepting("reason: x, rules: [r], expires: 2031-02-30"), "not a date"),
        ("{networks: {a: [b], b: [a]}, rules: []}".to_owned(), "through itself"),
    ];
    for (body, remedy) in mistakes {
        let body = body.strip_prefix('{').map_or_else(|| format!("{body}}}"), str::to_owned);
        let folder = Folder::new().with("policy.yaml", format!("{{version: 1,\n {body}"));
        let error = folder.check("policy.yaml").exits(2).json()["errors"][0].take();
        assert!(error["line"] == 2 && error["message"].as_str().unwrap().contains(remedy), "{body}: {error}");
    }
}

#[test]
fn a_policy_reads_the_same_however_it_was_saved() {
    let text = "version: 1\nrules:\n  - name: r\n    ingress: {requireTLS: true}\n";
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let saved = [text.replace('\n', "\r\n"), format!("\u{feff}---\n{text}---\n"), text.replace("true", "True")];
    for bytes in saved.map(String::into_bytes).into_iter().chain([utf16]) {
        let folder = Folder::new().with("policy.yaml", bytes).with("a.json", ingress("a", "s", &["a.b"]).to_string());
        assert_eq!(folder.check("a.json").findings(), ["deny ingress/tls-missing /spec/rules/0/host"]);
    }
}

#[test]
fn one_load_reports_every_mistake() {
    let folder =
        Folder::with_policy("rules:\n- {name: a, hosts: {allowed: [a**.b]}}\n- {name: b, nodePool: {maxReplicas: x}}");
    folder.run("render policy.yaml").exits(2).says("policy.yaml:3:").says("policy.yaml:4:");
}

#[test]
fn a_shared_finding_is_printed_once_and_json_keeps_each() {
    let policy = "
vars: {zone: example.com}
clusters: {dev: {vars: {zone: example.org}}, eu: {}, us: {}}
rules: [{name: r, hosts: {allowed: ['*.${zone}']}}]";
    let folder = Folder::with_policy(policy).with("a.json", ingress("a", "s", &["a.example.org"]).to_string());
    folder.check("a.json").exits(2).says("--cluster");
    folder.check("a.json --cluster deb").exits(2).says("did you mean \"dev\"");
    folder.check("a.json --cluster dev").exits(0);
    assert_eq!(
        folder.check("a.json --all-clusters").columns(&["cluster", "check", "pointer"]),
        ["eu", "us"].map(|cluster| format!("{cluster} host/not-allowed /spec/rules/0/host"))
    );
    let text = folder.run("check -p policy.yaml --all-clusters a.json").says("in eu, us");
    assert_eq!(text.stdout.matches("deny[").count(), 1);
}

#[test]
fn a_mistake_in_one_cluster_fails_the_load_for_every_other() {
    let policy = "
clusters: {dev: {vars: {zone: example.org}}, eu: {}}
rules: [{name: r, hosts: {allowed: ['*.${zone}']}}]";
    let folder = Folder::with_policy(policy).with("a.json", ingress("a", "s", &["a.example.org"]).to_string());
    for command in ["check -p policy.yaml --cluster dev a.json", "render policy.yaml"] {
        folder.run(command).exits(2).says("define it for the cluster \"eu\" too");
    }
}

#[test]
fn an_exception_is_announced_for_its_last_14_days() {
    let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
    for (days, outcome, is_announced) in [(16, "excepted", false), (13, "excepted", true), (-1, "deny", false)] {
        let last = today + jiff::Span::new().days(days);
        let policy = format!(
            "rules: [{{name: r, hosts: {{allowed: []}}}}]\nexceptions: [{{name: e, reason: r, rules: [r], expires: {last}}}]"
        );
        let output =
            Folder::with_policy(&policy).with("a.json", ingress("a", "s", &["a.b"]).to_string()).check("a.json");
        assert_eq!(output.findings(), [format!("{outcome} host/not-allowed /spec/rules/0/host")]);
        assert_eq!(output.stderr.contains("expires in"), is_announced);
    }
}

#[test]
fn networks_come_from_real_terraform_outputs() {
    let read = |name: &str| std::fs::read_to_string(project("policies/ci-agents").join(name)).unwrap();
    let folder = Folder::new().with("main.tf", read("main.tf"));
    folder.tool("tofu apply -auto-approve");
    let outputs = folder.tool("tofu output -json");
    assert_eq!(outputs.json(), serde_json::from_str::<serde_json::Value>(&read("outputs.json")).unwrap());

    folder.write("sub/outputs.json", &outputs.stdout);
    folder.write("sub/policy.yaml", read("policy.yaml"));
    folder.write("policy.yaml", folder.run("render sub/policy.yaml").exits(0).never_says("sources").stdout);
    for (cidr, status) in [("10.1.2.0/24", 0), ("203.0.113.20/31", 0), ("203.0.113.20/30", 1)] {
        folder.write("a.json", network_policy("a", "p", cidr).to_string());
        let expected = vec!["deny networkpolicy/cidr-not-allowed /spec/egress/0/to/0/ipBlock/cidr"; status];
        assert_eq!(folder.check("a.json").findings(), expected);
    }
}

#[test]
fn a_source_that_cannot_supply_is_a_load_error() {
    let outputs = r#"{"none": {"value": []}, "count": {"value": 3}, "key": {"sensitive": true, "value": "hunter2"}}"#;
    let sources = [
        ("gone.json", "none", "gone.json"),
        ("o.json", "nome", "did you mean \"none\""),
        ("o.json", "none", "holds no address"),
        ("o.json", "count", "is no address"),
        ("o.json", "key", "is sensitive"),
    ];
    for (file, output, cause) in sources {
        let policy = format!("sources: [{{terraform: {file}, networks: {{vpc: {output}}}}}]\nrules: []");
        Folder::with_policy(&policy)
            .with("o.json", outputs)
            .run("render policy.yaml")
            .exits(2)
            .says(cause)
            .never_says("hunter2");
    }
}

#[test]
fn an_inventory_gives_names_labels_and_chosen_annotations_only() {
    let secret = "apiVersion: v1\nkind: Secret
metadata:
  name: cluster-1
  labels: {argocd.argoproj.io/secret-type: cluster, tier: gold}
  annotations: {region: north, note: hunter2}
stringData: {name: prod, config: hunter2}";
    let folder =
        Folder::with_policy("sources: [{argocd: s.yaml, vars: {region: region}}]\nrules: []").with("s.yaml", secret);
    let rendered = crate::support::yaml(&folder.run("render policy.yaml").exits(0).never_says("hunter2").stdout);
    assert_eq!(
        rendered["clusters"],
        serde_json::json!({"prod": {"labels": {"tier": "gold"}, "vars": {"region": "north"}}})
    );
}
