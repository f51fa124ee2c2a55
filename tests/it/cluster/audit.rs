use crate::support::cluster::{Cluster, path};
use crate::support::objects::{ingress, network_policy, node_pool, with};
use crate::support::release::{CONFIGURATIONS, Release};
use crate::support::{eventually, project, yaml};

const POLICY: &str = "
clusters: {test: {}, prod: {}}
rules:
  - {name: egress, mutate: add, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8]}}, labels: {required: {tier: web}}}
  - {name: pools, nodePool: {maxLimits: {cpu: 10}}}
  - {name: sites, hosts: {unique: true}}
exceptions:
  - {name: idle, reason: r, rules: [egress], match: {namespaces: [nowhere]}}
  - {name: over, reason: r, rules: [egress], expires: 2020-01-01}
";

fn populated() -> Cluster {
    let cluster = Cluster::start();
    cluster.install_crds(&["karpenter.sh"]);
    for object in [
        network_policy("a", "wide", "8.8.0.0/16"),
        node_pool("pool"),
        ingress("a", "site", &["a.example.com"]),
        ingress("b", "site", &["a.example.com"]),
    ] {
        cluster.create(&object).ok();
    }
    cluster.folder.write("policy.yaml", format!("version: 1\n{POLICY}"));
    cluster
}

#[test]
fn audit_init_and_diff_read_a_live_cluster() {
    let cluster = populated();
    let fleetgate = |line: &str| cluster.run("fleetgate", line, "");
    let audit =
        fleetgate("audit --policy policy.yaml --format json").exits(1).says("idle is unused").says("over expired");
    let expected = [
        "a host/taken /spec/rules/0/host",
        "b host/taken /spec/rules/0/host",
        "a networkpolicy/cidr-not-allowed /spec/egress/0/to/0/ipBlock/cidr",
        "a label/missing /metadata",
        "null nodepool/limit-exceeded /spec",
    ];
    let mut found = audit.columns(&["namespace", "check", "pointer"]);
    found.sort_by_key(|row| expected.iter().position(|wanted| wanted == row));
    assert_eq!(found, expected);
    assert_eq!(
        fleetgate("audit --policy policy.yaml --format json -n b").findings(),
        ["deny host/taken /spec/rules/0/host"]
    );
    fleetgate("audit --policy policy.yaml -n bb").exits(2).says("has no namespace \"bb\"");
    for format in ["sarif", "junit", "github"] {
        fleetgate(&format!("audit --policy policy.yaml --format {format}")).exits(1).says("host/taken");
    }
    // A context stands where a file would, so a file of that name has the same SARIF fingerprints.
    cluster.folder.write("test", network_policy("a", "wide", "8.8.0.0/16").to_string());
    let from_file = fleetgate("check --policy policy.yaml --cluster test --format sarif test").exits(1).json();
    let mut results = from_file["runs"][0]["results"].as_array().unwrap().iter();
    let wide = results.find(|result| result["ruleId"] == "networkpolicy/cidr-not-allowed").unwrap();
    let fingerprint = wide["partialFingerprints"]["fleetgate/v1"].as_str().unwrap();
    fleetgate("audit --policy policy.yaml --format sarif").says(fingerprint);
    fleetgate("audit --policy policy.yaml --context test --context gone=prod")
        .exits(2)
        .says("cannot be reached")
        .says("gone     prod     0");

    cluster.run("kubectl", "create serviceaccount nobody -n a", "").exits(0);
    cluster.folder.write("nobody", cluster.kubeconfig_of("a", "nobody"));
    fleetgate("audit --policy policy.yaml --kubeconfig nobody").exits(2).says("cannot list Ingress").says("RBAC");

    fleetgate("init --context test --output first.yaml").exits(0);
    fleetgate("audit --policy first.yaml").exits(0);
    fleetgate("diff first.yaml policy.yaml --context test").exits(1).says("newly denied: NetworkPolicy a/wide");
}

#[test]
fn the_continuous_audit_writes_reports_only_on_change() {
    let cluster = populated();
    cluster.install_crds(&["wgpolicyk8s.io"]);
    let release = Release::new(&cluster);
    release.helm("install", Some(POLICY), "--set cluster=test,audit.enabled=true,audit.interval=1s").exits(0);
    CONFIGURATIONS.iter().for_each(|configuration| drop(cluster.delete(configuration).ok()));
    let auditor = release.pod("fleetgate-audit");
    let counts = |paths: [&str; 2]| paths.map(|path| cluster.items(path).len());
    let older = ["/apis/wgpolicyk8s.io/v1alpha2/policyreports", "/apis/wgpolicyk8s.io/v1alpha2/clusterpolicyreports"];
    let newer = ["/apis/openreports.io/v1alpha1/reports", "/apis/openreports.io/v1alpha1/clusterreports"];
    let assert_settles = || {
        let passes = || auditor.log().matches("\"audited\"").count();
        let wait = |count: usize| eventually("it has audited again", || passes() >= count);
        wait(passes() + 1);
        let writes = auditor.metric("fleetgate_audit_report_writes_total");
        wait(passes() + 2);
        assert_eq!(auditor.metric("fleetgate_audit_report_writes_total"), writes, "{}", auditor.log());
    };
    eventually("there are reports", || counts(older) == [2, 1]);
    assert_settles();
    assert_eq!(auditor.metric(r#"fleetgate_audit_violations{rule="sites",check="host/taken",outcome="deny"}"#), 2.0);

    cluster.install_crds(&["openreports.io"]);
    eventually("they move to the newer API", || counts(newer) == [2, 1] && counts(older) == [0, 0]);
    assert_settles();
    cluster.delete(&path(&ingress("b", "site", &[]))).ok();
    eventually("a clean namespace has none", || counts(newer) == [1, 1]);

    let peers: Vec<_> =
        (0..600).map(|number| format!("{{ipBlock: {{cidr: 8.{}.{}.0/24}}}}", number / 200, number % 200)).collect();
    cluster
        .create(&with(network_policy("b", "many", ""), &format!("spec: {{egress: [{{to: [{}]}}]}}", peers.join(","))))
        .ok();
    eventually("the large report is written", || counts(newer) == [2, 1]);
    let report = cluster.get("/apis/openreports.io/v1alpha1/namespaces/b/reports/fleetgate").ok();
    let omitted: usize =
        report["metadata"]["annotations"]["fleetgate.internal/omitted-results"].as_str().unwrap().parse().unwrap();
    assert!(
        omitted > 0 && report["results"].as_array().unwrap().len() + omitted == 601 && report["summary"]["fail"] == 601
    );

    let webhook = release.pod("fleetgate");
    let exposed = auditor.metrics() + &webhook.metrics() + &crate::server::metrics_after_traffic();
    let [alerts, dashboard] = ["alerts.yaml", "dashboard.json"]
        .map(|file| std::fs::read_to_string(project("charts/fleetgate/files").join(file)).unwrap());
    let text = yaml(&alerts).to_string() + &dashboard;
    let names: Vec<_> =
        regex::Regex::new(r"fleetgate_\w+").unwrap().find_iter(&text).map(|name| name.as_str()).collect();
    assert!(names.len() > 10);
    for name in names {
        assert!(exposed.lines().any(|line| line.split(['{', ' ']).next() == Some(name)), "{name} is not exposed");
    }
}
