use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::support::cluster::{Cluster, path};
use crate::support::http::Authority;
use crate::support::objects::{ingress, network_policy, node_pool, service, with};
use crate::support::release::{CONFIGURATIONS, NAMESPACE, Release};
use crate::support::{Folder, Output, eventually, project};

const POLICY: &str = "rules: [{name: egress, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8]}}}]";
const FIELD: &str = "spec.egress[0].to[0].ipBlock.cidr";
const CONFIG_MAP: &str = "/api/v1/namespaces/gate/configmaps/fleetgate-policy";

#[track_caller]
fn assert_enforced(cluster: &Cluster) {
    cluster.dry_run(&network_policy("a", "good", "10.0.0.0/16")).ok();
    cluster.dry_run(&network_policy("a", "bad", "8.8.0.0/16")).denied("networkpolicy/cidr-not-allowed", FIELD);
}

fn assert_open(cluster: &Cluster) {
    eventually("nothing is registered", || cluster.dry_run(&network_policy("a", "bad", "8.8.0.0/16")).is_ok());
    assert!(CONFIGURATIONS.iter().all(|configuration| cluster.get(configuration).code == 404));
}

fn render(policy: &str, flags: &str) -> Output {
    let folder = Folder::with_policy(policy);
    let mut helm = crate::support::tool("helm");
    helm.current_dir(folder.path(""))
        .args(["template", "--set-file", "policy=policy.yaml", "--kube-version", "1.34.0"])
        .arg(project("charts/fleetgate"));
    Output::of(helm.args(flags.split_whitespace()), "")
}

#[test]
fn rendering_is_repeatable_and_holds_no_key() {
    let all = "--set audit.enabled=true,networkPolicy.enabled=true,serviceMonitor.enabled=true,prometheusRule.enabled=true,dashboard.enabled=true";
    let first =
        render(POLICY, all).exits(0).never_says("PRIVATE KEY").never_says("caBundle:").never_says("kind: Secret");
    assert_eq!(first.stdout, render(POLICY, all).stdout);
    render(POLICY, "--set replicas=3").exits(1).says("replicas");
    render(POLICY, "--set-file policy=/dev/null").exits(1).says("`policy` is empty");
    render(POLICY, "--set tls.clientAuth.commonNames[0]=a").exits(1).says("tls.clientAuth.configMap");
}

#[test]
fn it_works_as_a_subchart() {
    let dependency = json!({
        "name": "fleetgate", "alias": "gate", "version": env!("CARGO_PKG_VERSION"), "condition": "gate.enabled",
        "repository": format!("file://{}", project("charts/fleetgate").display()),
    });
    let values =
        json!({"global": {"region": "eu"}, "gate": {"enabled": true, "policy": format!("version: 1\n{POLICY}")}});
    let folder = Folder::new()
        .with(
            "parent/Chart.yaml",
            json!({"apiVersion": "v2", "name": "platform", "version": "1.0.0", "dependencies": [dependency]})
                .to_string(),
        )
        .with("parent/values.yaml", values.to_string());
    let helm = |line: &str| {
        let mut helm = crate::support::tool("helm");
        Output::of(helm.current_dir(folder.path("")).env("HOME", folder.path("")).args(line.split(' ')), "")
    };
    helm("dependency build --skip-refresh parent").exits(0);
    let template = "template platform parent --kube-version 1.34.0";
    helm(template)
        .exits(0)
        .says("kind: ValidatingWebhookConfiguration")
        .says("platform-fleetgate")
        .says("allowedCIDRs: [10.0.0.0/8]");
    helm(&format!("{template} --set gate.enabled=false")).exits(0).never_says("kind:");
    helm(&format!("{template} --set gate.policy=null")).exits(0).says("no-metadata-egress");
    helm(&format!("{template} --set gate.replicas=3")).exits(1).says("replicas");
}

#[test]
fn kinds_and_permissions_follow_the_policy() {
    render(POLICY, "").never_says("leases").never_says("\"namespaces\"").never_says("clusterissuers");
    let policy = "rules: [{name: a, match: {kinds: [Secret.core, Widget.example.com]}, labels: {forbidden: [x]}}]";
    render(policy, "").exits(1).says("{kind: Widget.example.com, resource: PLURAL}");
    render(policy, "--set kinds[0].kind=Widget.example.com,kinds[0].resource=widgets")
        .exits(0)
        .says("resources: [widgets]")
        .says("resources: [widgets/status]")
        .never_says("secrets/status")
        .says("resources: [secrets]");
    let issuers = "rules: [{name: a, match: null, certManager: {issuerMustExist: true}},
        {name: b, certManager: {allowedExternalIssuers: [{group: GROUP, kind: PcaIssuer, name: c}]}}]";
    render(&issuers.replace("GROUP", "pca.example.com"), "").exits(0).says(r#""apiGroups":["pca.example.com"]"#);
    render(&issuers.replace("GROUP", "'${group}'"), "").exits(1).says("facts.externalIssuerGroups");
    render(&format!("clusters: {{dev: {{}}}}\n{POLICY}"), "").exits(1).says("`cluster`");
    render(&format!("sources: [{{argocd: x}}]\n{POLICY}"), "").exits(1).says("fleetgate render");
}

#[test]
fn families_are_registered_and_watched_only_when_they_are_covered() {
    let unique = "rules: [{name: a, hosts: {unique: true}}]";
    let sibling =
        regex::Regex::new(r"routes|gateways|listenersets|virtualservices|\[services|no-plain-service").unwrap();
    assert_eq!(sibling.find(&render(unique, "--set audit.enabled=true").exits(0).stdout), None);
    let watch = |resource: &str| format!(r#""resources":["{resource}"],"verbs":["list","watch"]"#);
    render(&format!("covers: gatewayAPI\n{unique}"), "")
        .exits(0)
        .says("resources: [udproutes]")
        .says(&watch("httproutes"))
        .never_says(&watch("gateways"))
        .never_says(&watch("udproutes"))
        .never_says("virtualservices");
    render(&format!("covers: [gatewayAPI]\n{POLICY}"), "").exits(0).never_says(r#"["httproutes"]"#);
    render(&format!("covers: [gateway]\n{POLICY}"), "").exits(1).says("no family");
}

#[test]
fn plain_services_are_kept_back_unless_a_rule_could_judge_them() {
    let kept_back = |types: &str| format!(") in [{types}])");
    let with_rule =
        |rule: &str| render(&format!("vars: {{types: [ClusterIP]}}\nrules: [{{name: a, {rule}}}]"), "").exits(0);
    with_rule("service: {allowedExternalIPs: []}").says(&kept_back(r#""ClusterIP","ExternalName""#));
    with_rule("service: {allowedTypes: ['${types}']}").says(&kept_back(r#""ClusterIP""#));
    for rule in [
        "service: {allowedTypes: [LoadBalancer]}",
        "service: {allowedExternalIPs: []}, labels: {forbidden: [x]}",
        "match: {kinds: [Service.core]}, labels: {forbidden: [x]}",
    ] {
        with_rule(rule).says("resources: [services]").never_says("no-plain-service");
    }
}

#[test]
fn metadata_that_arrives_through_a_subresource_is_judged() {
    let cluster = Cluster::start();
    cluster.install_crds(&["karpenter.sh"]);
    let kinds = "[Ingress, NodePool, Service.core, Namespace.core]";
    let policy = format!(
        "rules: [{{name: r, match: {{kinds: {kinds}}}, annotations: {{forbidden: [x]}}, labels: {{forbidden: [x]}}}}]"
    );
    let release = Release::running(&cluster, Some(&policy), "--set drainSeconds=1");
    let service = service("a", "a", "ClusterIP");
    let (site, pool) = (ingress("a", "a", &["a.example.com"]), node_pool("a"));
    for object in [&site, &service, &pool] {
        cluster.create(object).ok();
    }
    for object in [&path(&site), &path(&service), "/api/v1/namespaces/a"] {
        let status = format!("{object}/status");
        cluster
            .patch(&status, "metadata: {annotations: {x: a}}")
            .denied("annotation/forbidden", "metadata.annotations.x");
        assert_eq!(cluster.patch(&status, "metadata: {annotations: {z: a}}").ok()["metadata"]["annotations"]["z"], "a");
    }
    let namespace = with(cluster.get("/api/v1/namespaces/a").ok(), "metadata: {labels: {x: a}}");
    cluster
        .send("PUT", "/api/v1/namespaces/a/finalize", "json", &namespace)
        .denied("label/forbidden", "metadata.labels.x");
    // A custom resource keeps its metadata through `status`, so the chart need not register that.
    let patched = cluster.patch(&format!("{}/status", path(&pool)), "metadata: {annotations: {x: a}}").ok();
    assert_eq!(patched["metadata"]["annotations"]["x"], Value::Null);

    // A controller's own updates never reach the webhook.
    drop(release);
    cluster.patch(&format!("{}/status", path(&site)), "status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}").ok();
    assert!(
        cluster
            .patch(&format!("{}/status", path(&site)), "metadata: {annotations: {z: b}}")
            .message()
            .contains("failed calling")
    );
}

#[test]
fn a_first_install_whose_pods_never_start_leaves_no_block() {
    let cluster = Cluster::start();
    Release::new(&cluster)
        .helm("install", None, "--rollback-on-failure --wait --timeout 4s")
        .exits(1)
        .says("uninstalled");
    assert_open(&cluster);
}

#[test]
fn the_self_managed_release_from_install_to_uninstall() {
    let cluster = Cluster::start();
    cluster.install_crds(&["karpenter.sh"]);
    let mut release = Release::running(&cluster, None, "--set drainSeconds=1");
    let metadata = with(network_policy("a", "open", "0.0.0.0/0"), "spec: {egress: [{}]}");
    cluster.dry_run(&metadata).warned("networkpolicy/cidr-forbidden", "spec.egress[0]");
    assert_eq!(release.bundle(CONFIGURATIONS[0]).matches("BEGIN CERTIFICATE").count(), 1);

    // The namespace enforces the restricted level.
    let template = release.template("fleetgate");
    let pod = json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "pod", "namespace": NAMESPACE}, "spec": template["spec"]});
    cluster.dry_run(&pod).ok();

    release.helm("upgrade", Some(POLICY), "--set drainSeconds=1").exits(0);
    assert_eq!(release.template("fleetgate"), template);
    release.sync_policy();
    assert_enforced(&cluster);
    for exempt in [NAMESPACE, "kube-system"] {
        cluster.dry_run(&network_policy(exempt, "bad", "8.8.0.0/16")).ok();
    }
    let broken = POLICY.replace("10.0.0.0/8", "10.0.0.1/8");
    release.helm("upgrade", Some(&broken), "--set drainSeconds=1").exits(1).says("policy.yaml:2:").says("host bits");

    let secrets = "version: 1\nrules: [{name: a, match: {kinds: [Secret.core]}, labels: {forbidden: [x]}}]";
    cluster.folder.write("edit.json", json!({"data": {"policy.yaml": secrets}}).to_string());
    let edit = "patch configmap fleetgate-policy -n gate --patch-file edit.json --dry-run=server";
    cluster.run("kubectl", edit, "").exits(0).says("Secret.core, which is not registered");

    let bundle = release.bundle(CONFIGURATIONS[0]);
    cluster
        .send(
            "PATCH",
            CONFIGURATIONS[0],
            "json-patch+json",
            &json!([{"op": "remove", "path": "/webhooks/0/clientConfig/caBundle"}]),
        )
        .ok();
    cluster.delete("/api/v1/namespaces/gate/secrets/fleetgate-ca").ok();
    eventually("the bundle and the Secret are back", || {
        release.bundle(CONFIGURATIONS[0]) == bundle
            && cluster.get("/api/v1/namespaces/gate/secrets/fleetgate-ca").is_ok()
    });

    cluster.run("helm", "rollback fleetgate 1 -n gate", "").exits(0);
    release.sync_policy();
    release.wait_until_called();
    cluster.dry_run(&network_policy("a", "bad", "8.8.0.0/16")).ok();

    // The runbook for "every replica is down".
    release.pods.clear();
    let pool = node_pool("system");
    assert!(cluster.create(&pool).message().contains("failed calling webhook"));
    let as_responder = "--as responder --as-group fleetgate:break-glass --as-group system:masters";
    cluster.run("kubectl", &format!("create -f - {as_responder}"), &pool.to_string()).exits(0);
    cluster
        .run(
            "kubectl",
            &format!(r#"patch nodepool system --type merge -p {{"spec":{{"weight":5}}}} {as_responder}"#),
            "",
        )
        .exits(0);
    assert_eq!(cluster.get(&path(&pool)).ok()["spec"]["weight"], 5);
    cluster.patch(CONFIG_MAP, "metadata: {labels: {repaired: 'true'}}").ok();
    cluster.run("kubectl", "delete mutatingwebhookconfiguration,validatingwebhookconfiguration fleetgate", "").exits(0);
    assert_open(&cluster);
    release.helm("upgrade", Some(POLICY), "").exits(0);
    release.add(release.pod("fleetgate"));
    release.wait_until_called();
    assert_enforced(&cluster);

    cluster.run("helm", "uninstall fleetgate -n gate", "").exits(0);
    assert_open(&cluster);
}

fn issue(cluster: &Cluster, secret: &str, name: &str) -> Authority {
    let authority = Authority::new();
    let (certificate, key) = authority.issue(name);
    let data = json!({"tls.crt": BASE64_STANDARD.encode(certificate), "tls.key": BASE64_STANDARD.encode(key)});
    cluster.apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": secret, "namespace": NAMESPACE}, "data": data})).ok();
    authority
}

/// Issues the chart's Certificate, and injects its CA where the annotation asks.
fn play_cert_manager(cluster: &Cluster) {
    let spec =
        cluster.get("/apis/cert-manager.io/v1/namespaces/gate/certificates/fleetgate-serving").ok()["spec"].take();
    let authority = issue(cluster, spec["secretName"].as_str().unwrap(), spec["dnsNames"][0].as_str().unwrap());
    for configuration in CONFIGURATIONS {
        let found = cluster.get(configuration).ok();
        assert_eq!(found["metadata"]["annotations"]["cert-manager.io/inject-ca-from"], "gate/fleetgate-serving");
        let inject = |at| json!({"op": "add", "path": format!("/webhooks/{at}/clientConfig/caBundle"), "value": BASE64_STANDARD.encode(&authority.pem)});
        cluster
            .send(
                "PATCH",
                configuration,
                "json-patch+json",
                &(0..found["webhooks"].as_array().unwrap().len()).map(inject).collect::<Value>(),
            )
            .ok();
    }
}

fn own_secret(cluster: &Cluster) -> &'static str {
    cluster.folder.write("ca.crt", issue(cluster, "own", "fleetgate.gate.svc").pem);
    "--set tls.mode=secret,tls.secret.name=own --set-file tls.secret.caBundle=ca.crt"
}

#[test]
fn installing_with_cert_manager_and_with_an_own_secret() {
    let cluster = Cluster::start();
    cluster.install_crds(&["cert-manager.io"]);
    for uses_cert_manager in [true, false] {
        let mut release = Release::new(&cluster);
        release
            .helm(
                "install",
                Some(POLICY),
                if uses_cert_manager { "--set tls.mode=certManager" } else { own_secret(&cluster) },
            )
            .exits(0);
        if uses_cert_manager {
            play_cert_manager(&cluster);
        }
        release.start();
        assert_enforced(&cluster);
        cluster.run("helm", "uninstall fleetgate -n gate", "").exits(0);
        assert_open(&cluster);
    }
}

#[test]
fn changing_the_certificate_mode_as_the_manual_says() {
    let cluster = Cluster::start();
    cluster.install_crds(&["cert-manager.io"]);
    let mut release = Release::running(&cluster, Some(POLICY), "--set drainSeconds=1");
    let own = own_secret(&cluster);
    release.helm("upgrade", Some(POLICY), own).exits(1).says("conflict");
    for mode in [own, "--set tls.mode=certManager", "--set tls.mode=selfManaged"] {
        release
            .helm(
                "upgrade",
                Some(POLICY),
                &format!("{mode} --force-conflicts --set drainSeconds=1,webhook.failurePolicy=Ignore"),
            )
            .exits(0);
        if mode.contains("certManager") {
            play_cert_manager(&cluster);
        }
        cluster.dry_run(&network_policy("a", "good", "10.0.0.0/16")).ok();
        release.roll();
        release.helm("upgrade", Some(POLICY), &format!("{mode} --set drainSeconds=1")).exits(0);
        release.wait_until_called();
        assert_enforced(&cluster);
    }
}
