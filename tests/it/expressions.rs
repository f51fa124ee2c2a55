//! CEL: what it sees, and its limits.

use serde_json::json;

use crate::support::objects::{network_policy, with};
use crate::support::{Folder, Output};

fn run(expression: &str) -> Output {
    let rule = json!({"name": "r", "expressions": [{"name": "e", "expression": expression}]});
    let policy = format!(
        "networks: {{vpc: [10.0.0.0/8]}}\nvars: {{n: 2, team: '${{namespace.labels.team}}'}}\nclusters: {{dev: {{labels: {{a: b}}}}}}\nrules: [{rule}]"
    );
    let mut object = network_policy("a", "p", "10.1.0.0/16");
    object["spec"]["list"] = (0..200).collect();
    Folder::with_policy(&policy).with("a.json", object.to_string()).check("--cluster dev a.json")
}

#[test]
fn variables_defaults_and_functions() {
    let truths = [
        "oldObject == null && vars.n + 1 == 3 && cluster.name == 'dev' && clusters[0].labels.a == 'b'",
        "object.spec.policyTypes == ['Ingress', 'Egress'] && object.spec.egress[0].ports[0].protocol == 'TCP'",
        "object.?spec.?absent.orValue(1) == 1 && !has(object.spec.absent)",
        "inNetwork(object.spec.egress[0].to[0].ipBlock.cidr, 'vpc') && !inNetwork('10.0.0.0/7', 'vpc')",
        "cidr('10.0.0.0/8').containsIP(ip('10.1.1.1')) && ip('::1').family() == 6 && !isCIDR('010.0.0.0/8')",
        "quantity('1Gi').isGreaterThan(quantity('1G')) && quantity('500m').add(quantity('0.5')).asInteger() == 1",
        "'A,b'.lowerAscii().split(',') == ['a', 'b'] && 'abc'.matches('^a') && math.abs(-1) == 1",
        "[2, 1].sort() == [1, 2] && base64.encode(b'a') == 'YQ=='",
    ];
    truths.into_iter().for_each(|truth| drop(run(truth).exits(0)));
}

#[test]
fn whatever_is_not_true_is_a_finding() {
    let cases = [
        ("size(object.spec.list) == 0", "not true"),
        ("object.spec.list", "no boolean"),
        ("object.spec.list[500] == 1", "it failed"),
        ("object.spec.list.all(a, object.spec.list.all(b, object.spec.list.all(c, true))) || true", "cost limit"),
    ];
    for (expression, cause) in cases {
        assert_eq!(run(expression).says(cause).findings(), ["deny expression/e /spec/list"]);
    }
}

#[test]
fn mistakes_and_depth_are_refused_at_load() {
    let cases = [
        ("objetc.spec == 1".to_owned(), "did you mean"),
        ("vars.m == 1".to_owned(), "unknown variable"),
        ("inNetwork('10.0.0.0/8', 'vcp')".to_owned(), "unknown network"),
        ("variables.hosts == []".to_owned(), "unknown variable \"hosts\""),
        ("params.n == 1".to_owned(), "under `vars`"),
        ("vars.team == 'a'".to_owned(), "read namespaceObject"),
        ("'a'.startWith('a')".to_owned(), "unknown function"),
        (format!("{}true{}", "(".repeat(4000), ")".repeat(4000)), "32 levels"),
        (format!("{}1 == 0", "1+".repeat(4000)), "32 levels"),
        (format!("object{} == 1", ".a".repeat(4000)), "32 levels"),
    ];
    for (expression, cause) in cases {
        run(&expression).exits(2).says(cause);
    }
}

#[test]
fn nothing_quotes_a_secret() {
    let policy = "rules: [{name: r, match: {kinds: [Secret.core]}, expressions: [{name: e, expression: 'int(object.data.key) > 0'}]}]";
    let secret = with(json!({"apiVersion": "v1", "kind": "Secret"}), "{metadata: {name: s}, data: {key: hunter2}}");
    let folder = Folder::with_policy(policy).with("a.json", secret.to_string());
    assert_eq!(folder.check("a.json").findings(), ["deny expression/e /data/key"]);
    for format in ["text", "json", "sarif", "junit", "github"] {
        folder.run(&format!("check -p policy.yaml --format {format} a.json")).exits(1).never_says("hunter2");
    }
}
