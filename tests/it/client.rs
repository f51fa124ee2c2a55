//! The client, against a scripted API server: retries, paging, watches, proxies and the limits on reservations.

use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::PrivateKeyDer;
use serde_json::{Value, json};

use crate::support::objects::{ingress, review, with};
use crate::support::scripted::{Answer, Request, Scripted, kubeconfig, status};
use crate::support::server::Server;
use crate::support::{Folder, Output, eventually, fleetgate};

const HOSTS: &str = "rules: [{name: r, hosts: {allowed: [good.example.com]}}]";
const UNIQUE: &str = "rules: [{name: r, hosts: {unique: true}}]";
const AUDIT: &str = "audit --policy policy.yaml --format json";

fn stored(namespace: &str, name: &str) -> Value {
    let site = ingress(namespace, name, &[&format!("{name}.example.com")]);
    with(site, &format!("metadata: {{uid: {name}, resourceVersion: '5'}}"))
}

fn audit(kubeconfig: &str, environment: &[(&str, &str)]) -> Output {
    let folder = Folder::with_policy(HOSTS).with("kubeconfig", kubeconfig);
    let mut command = fleetgate();
    command.current_dir(folder.path("")).args(AUDIT.split(' ')).env("KUBECONFIG", "missing:kubeconfig");
    Output::of(command.envs(environment.iter().copied()), "")
}

#[track_caller]
fn assert_lists(output: Output, names: &[&str]) {
    let expected = names.iter().map(|name| format!("{name} host/not-allowed /spec/rules/0/host"));
    assert_eq!(output.exits(1).columns(&["name", "check", "pointer"]), Vec::from_iter(expected));
}

fn one_ingress() -> Scripted {
    Scripted::start(|_, _| Answer::list([stored("a", "only")], ""))
}

#[test]
fn a_list_waits_as_long_as_it_is_told_to() {
    let api = Scripted::start(|_, earlier| match earlier {
        0 => Answer { headers: "Retry-After: 2\r\n", ..Answer::refusal(429, "TooManyRequests") },
        1 => Answer::refusal(503, "ServiceUnavailable"),
        _ => Answer::list([stored("a", "only")], ""),
    });
    assert_lists(audit(&api.kubeconfig(), &[]), &["only"]);
    let lists = api.requests("/ingresses");
    assert!(lists.len() == 3 && lists[1].at - lists[0].at >= Duration::from_secs(2), "{lists:?}");
}

#[test]
fn a_list_follows_its_pages_and_starts_over_when_they_expire() {
    let api = Scripted::start(|request, earlier| match (earlier, request.line.contains("continue=more")) {
        (0, false) => Answer::list([stored("a", "gone")], "more"),
        (1, true) => Answer::refusal(410, "Expired"),
        (2, false) => Answer::list([stored("a", "first")], "more"),
        (3, true) => Answer::list([stored("a", "second")], ""),
        _ => Answer::refusal(400, "OutOfOrder"),
    });
    assert_lists(audit(&api.kubeconfig(), &[]), &["first", "second"]);
}

#[test]
fn a_page_of_huge_objects_is_asked_for_again_with_fewer() {
    let api = Scripted::start(|request, _| {
        let padding = if request.line.contains("limit=500") { 17 << 20 } else { 0 };
        let mut object = stored("a", "only");
        object["metadata"]["annotations"] = json!({"padding": "x".repeat(padding)});
        Answer::list([object], "")
    });
    assert_lists(audit(&api.kubeconfig(), &[]), &["only"]);
    assert_eq!(api.requests("limit=62").len(), 1);
}

#[test]
fn a_proxy_is_used_as_kubectl_uses_it() {
    let (api, proxy) = (one_ingress(), one_ingress());
    let url = format!("http://{}", proxy.address);
    for no_proxy in ["", "127.0.0.1"] {
        assert_lists(audit(&api.kubeconfig(), &[("HTTPS_PROXY", &url), ("NO_PROXY", no_proxy)]), &["only"]);
    }
    assert!(proxy.requests("").is_empty(), "loopback is never proxied");

    let stated = kubeconfig(json!({"server": format!("http://{}", api.address), "proxy-url": url}));
    assert_lists(audit(&stated, &[("NO_PROXY", "*")]), &["only"]);
    assert!(!proxy.requests(&format!("CONNECT {}", api.address)).is_empty());

    // Only the proxy is told this name, and it answers by itself.
    let remote = kubeconfig(json!({"server": "http://cluster.invalid:6443"}));
    assert_lists(
        audit(&remote, &[("HTTPS_PROXY", &proxy.address.to_string()), ("NO_PROXY", "other.invalid")]),
        &["only"],
    );
    assert!(!proxy.requests("CONNECT cluster.invalid:6443").is_empty());
}

#[test]
fn a_pod_reads_its_home_kubeconfig_before_its_own_account() {
    let api = one_ingress();
    let folder = Folder::with_policy(HOSTS).with(".kube/config", api.kubeconfig());
    let mut command = fleetgate();
    command.current_dir(folder.path("")).args(AUDIT.split(' ')).env_remove("KUBECONFIG").env("HOME", folder.path(""));
    assert_lists(
        Output::of(command.env("KUBERNETES_SERVICE_HOST", "127.0.0.1").env("KUBERNETES_SERVICE_PORT", "1"), ""),
        &["only"],
    );
}

#[test]
fn a_server_that_is_its_own_ca_is_refused_with_the_cause() {
    let (mut parameters, key) =
        (rcgen::CertificateParams::new(["127.0.0.1".to_owned()]).unwrap(), rcgen::KeyPair::generate().unwrap());
    parameters.is_ca = rcgen::IsCa::Ca(rcgen::BasicConstraints::Unconstrained);
    let certificate = parameters.self_signed(&key).unwrap();
    let config = rustls::ServerConfig::builder_with_provider(Arc::new(rustls::crypto::aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![certificate.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()));
    let (listener, config) = (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(config.unwrap()));
    let (server, folder) =
        (format!("https://{}", listener.local_addr().unwrap()), Folder::new().with("ca.crt", certificate.pem()));
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let _ = rustls::ServerConnection::new(config.clone()).unwrap().complete_io(&mut stream);
        }
    });
    audit(&kubeconfig(json!({"server": server, "certificate-authority": folder.path("ca.crt")})), &[])
        .exits(2)
        .says("marked as a CA");
}

fn serve(policy: &str, api: &Scripted) -> Server {
    Server::start_in(Folder::with_policy(policy).with("kubeconfig", api.kubeconfig()), "")
}

fn claim(server: &Server, namespace: &str, host: &str, is_dry_run: bool) -> String {
    let review = with(review(&ingress(namespace, "new", &[host]), None), &format!("request: {{dryRun: {is_dry_run}}}"));
    server.ask("/validate", &review)["status"]["message"].as_str().unwrap_or("allowed").to_owned()
}

fn is_watch(request: &Request) -> bool {
    request.line.contains("watch=true")
}

#[test]
fn a_watch_lists_again_only_when_its_version_has_expired() {
    let api =
        Scripted::start(|request, earlier| match (request.line.contains("/ingresses"), is_watch(request), earlier) {
            (true, false, 0) => Answer::list([stored("a", "old")], ""),
            (true, true, 0) => Answer { headers: "Retry-After: 1\r\n", ..Answer::refusal(429, "TooManyRequests") },
            (true, true, 1 | 2) => Answer::events([("ERROR", status(429, "TooManyRequests"))]),
            (true, true, 3) => Answer::events([("ERROR", status(410, "Expired"))]),
            (true, false, _) => Answer::list([stored("a", "new")], ""),
            (_, true, _) => Answer::events([]),
            _ => Answer::list([], ""),
        });
    let server = serve(UNIQUE, &api);
    assert!(claim(&server, "b", "old.example.com", true).contains("[host/taken] spec.rules[0].host:"));
    eventually("it has listed again", || claim(&server, "b", "old.example.com", true) == "allowed");
    assert!(claim(&server, "b", "new.example.com", true).contains("[host/taken] spec.rules[0].host:"));

    let requests = api.requests("/ingresses");
    assert_eq!(Vec::from_iter(requests[..6].iter().map(is_watch)), [false, true, true, true, true, false]);
    let pauses = Vec::from_iter(requests[2..6].windows(2).map(|pair| (pair[1].at - pair[0].at).as_secs()));
    assert!(pauses[0] >= 1 && pauses[1] >= 2 && pauses[2] >= 4, "{pauses:?}");
}

#[test]
fn a_kind_is_discovered_once_for_many_lookups() {
    let api = Scripted::start(|request, _| match request.line.rsplit('/').next() {
        Some("there") => {
            Answer::json(json!({"apiVersion": "pca.example.com/v1", "kind": "Signer", "metadata": {"name": "there"}}))
        }
        _ => Answer::refusal(404, "NotFound"),
    });
    let server = serve("rules: [{name: r, certManager: {issuerMustExist: true}}]", &api);
    let ask = |name: &str| {
        let mut site = ingress("a", "site", &[]);
        site["metadata"]["annotations"] = json!({"cert-manager.io/issuer": name, "cert-manager.io/issuer-kind": "Signer", "cert-manager.io/issuer-group": "pca.example.com"});
        server.ask("/validate", &review(&site, None)).to_string()
    };
    assert!(ask("there").contains(r#""allowed":true"#));
    for name in ["absent", "../there"] {
        let response = ask(name);
        assert!(
            response.contains("[issuer/not-found] metadata.annotations[") && response.contains("does not exist"),
            "{response}"
        );
    }
    let discoveries =
        api.requests("GET /apis/pca.example.com/v1").into_iter().filter(|request| request.line.ends_with("/v1"));
    assert_eq!((discoveries.count(), api.requests("/signers/").len()), (1, 2));
}

/// A reservation as commit 7807038 wrote it.
fn first_form_of_record(namespace: &str, host: &str) -> String {
    format!(
        r#"{{"claimant":{{"namespace":"{namespace}","name":"new","uid":"","baseVersion":0}},"claims":[{{"class":"nginx","host":"{host}"}}]}}"#
    )
}

#[test]
fn one_namespace_cannot_use_up_the_reservations_of_another() {
    let lease = |number: usize| {
        let annotations =
            json!({"fleetgate.internal/reservation": first_form_of_record("busy", &format!("h{number}.example.com"))});
        json!({"metadata": {"name": format!("lease-{number}"), "resourceVersion": "5", "annotations": annotations}})
    };
    let api = Scripted::start(move |request, _| match request.line.split('?').next().unwrap_or_default() {
        _ if is_watch(request) => Answer::events([]),
        "GET /apis/networking.k8s.io/v1/ingresses" => {
            let mut large = with(stored("large", "large"), "spec: {ingressClassName: null}");
            large["metadata"]["annotations"] = json!({"kubernetes.io/ingress.class": "c".repeat(200_000)});
            large["spec"]["rules"] =
                (0..25_000).map(|number| json!({"host": format!("h{number}.example.org")})).collect();
            Answer::list([large], "")
        }
        line if line.starts_with("GET") => Answer::list((0..2500).map(lease), ""),
        _ => Answer::json(json!({"metadata": {"name": "written", "resourceVersion": "6"}})),
    });
    let server = serve(UNIQUE, &api);
    for (namespace, host, cause) in [
        ("busy", "free.example.com", "has lately reserved hosts 2500 times"),
        ("large", "free.example.com", "would hold more than 25000 hosts"),
        ("calm", "h7.example.com", "reserved, though not yet stored, for the Ingress busy/new"),
    ] {
        let message = claim(&server, namespace, host, false);
        assert!(message.contains("[host/taken] spec.rules[0].host:") && message.contains(cause), "{message}");
    }
    assert_eq!(claim(&server, "calm", "free.example.com", false), "allowed");
    let [written] = &api.requests("POST")[..] else { panic!("only the admitted write makes a Lease") };
    let lease: Value = serde_json::from_str(&written.body).unwrap();
    assert_eq!(
        lease["metadata"]["annotations"]["fleetgate.internal/reservation"],
        first_form_of_record("calm", "free.example.com")
    );
}
