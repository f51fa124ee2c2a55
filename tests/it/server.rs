//! The webhook's protocol, limits, reload and drain.

use serde_json::{Value, json};

use crate::support::http::{Authority, get};
use crate::support::objects::{ingress, network_policy, review, with};
use crate::support::server::{Daemon, Server};
use crate::support::{Folder, eventually};

const POLICY: &str = "rules: [{name: egress, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8]}}}]";

fn bad() -> Value {
    review(&network_policy("a", "bad", "8.8.0.0/16"), None)
}

#[track_caller]
fn assert_denied(response: &Value) {
    assert_eq!((&response["allowed"], &response["status"]["code"]), (&json!(false), &json!(403)));
    assert!(
        response["status"]["message"]
            .as_str()
            .unwrap()
            .contains("[networkpolicy/cidr-not-allowed] spec.egress[0].to[0].ipBlock.cidr:")
    );
}

fn many_rules(count: usize) -> Value {
    let rule =
        |number: usize| json!({"to": [{"ipBlock": {"cidr": format!("8.{}.{}.0/24", number / 256, number % 256)}}]});
    let mut object = network_policy("a", "many", "");
    object["spec"]["egress"] = (0..count).map(rule).collect();
    object
}

pub fn metrics_after_traffic() -> String {
    let server = Server::start(
        &format!("{POLICY}\nexceptions: [{{name: e, reason: r, rules: [egress], expires: 2020-01-01}}]"),
        "",
    );
    assert_denied(&server.ask("/validate", &bad()));
    server.post("/validate", "");
    server.daemon.metrics()
}

#[test]
fn an_unknown_path_names_the_routes() {
    let reply = Server::start(POLICY, "").post("/validate/", &bad().to_string());
    assert!(reply.status == 404 && reply.body.contains("/validate, /mutate"), "{reply:?}");
}

#[test]
fn what_is_no_review_gets_400_and_its_cause() {
    let server = Server::start(POLICY, "");
    let bodies = [
        (String::new(), "EOF"),
        ("[".repeat(100_000), "wrong type"),
        (json!({"kind": "Pod"}).to_string(), "admission.k8s.io/v1"),
        (with(bad(), "request: {uid: null}").to_string(), "uid"),
        (with(bad(), "request: {object: null}").to_string(), "no object"),
    ];
    for (body, cause) in bodies {
        let reply = server.post("/validate", &body);
        assert!(reply.status == 400 && reply.body.contains(cause), "{reply:?}");
    }
}

#[test]
fn deletes_subresources_and_other_kinds_pass_untouched_and_dry_runs_do_not() {
    let server = Server::start(POLICY, "");
    for change in [
        "{operation: DELETE, object: null}",
        "{operation: CONNECT}",
        "{subResource: status}",
        "{kind: {kind: \"Wid\\\"get\"}}",
    ] {
        for route in ["/validate", "/mutate"] {
            assert_eq!(
                server.ask(route, &with(bad(), &format!("request: {change}"))),
                json!({"uid": "1", "allowed": true})
            );
        }
    }
    let response = server.ask("/validate?timeout=5s", &with(bad(), "request: {dryRun: true}"));
    assert_denied(&response);
    assert_eq!(response["auditAnnotations"], json!({"deny": "egress: networkpolicy/cidr-not-allowed"}));
    assert!(!server.daemon.metrics().contains("Wid"));
}

#[test]
fn each_denial_is_one_log_line_without_the_body() {
    let server = Server::start(POLICY, "");
    assert_denied(&server.ask("/validate", &with(bad(), r#"request: {userInfo: {username: "eve\n{\"forged\": 1}"}}"#)));
    eventually("it is logged", || server.daemon.log().contains("finding"));
    let lines: Vec<Value> = server.daemon.log().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let logged: Vec<_> = lines.iter().filter(|line| line["message"] == "finding").collect();
    assert_eq!((logged.len(), &logged[0]["rule"], &logged[0]["name"]), (1, &json!("egress"), &json!("bad")));
    assert!(logged[0]["user"].as_str().unwrap().starts_with("eve") && !server.daemon.log().contains("8.8.0.0"));
}

#[test]
fn size_and_nesting_have_limits() {
    let server = Server::start(POLICY, "");
    let mut large = network_policy("a", "large", "8.8.0.0/16");
    large["metadata"]["annotations"] = json!({"padding": "x".repeat(3 << 20)});
    assert_eq!(server.ask("/validate", &review(&large, Some(&large)))["allowed"], true);

    let mut connection = server.authority.connect(server.daemon.webhook, None);
    connection.start("/validate", (8 << 20) + 1).unwrap();
    assert_eq!(connection.reply().unwrap().status, 413, "it answers before any of the body is sent");
    let mut connection = server.authority.connect(server.daemon.webhook, None);
    let chunk = format!("100000\r\n{}\r\n", " ".repeat(1 << 20));
    connection
        .send(
            format!("POST /validate HTTP/1.1\r\nHost: t\r\nTransfer-Encoding: chunked\r\n\r\n{}", chunk.repeat(9))
                .as_bytes(),
        )
        .unwrap();
    assert_eq!(connection.reply().unwrap().status, 413);

    let deep = bad().to_string().replace("\"8.8.0.0/16\"", &format!("{}{}", "[".repeat(50_000), "]".repeat(50_000)));
    assert!(server.post("/validate", &deep).body.contains("[object/malformed] spec.egress[0].to[0].ipBlock.cidr:"));

    let reply = server.post("/validate", &review(&many_rules(5000), None).to_string());
    assert!(reply.body.len() < 64 << 10 && reply.body.contains("more findings of networkpolicy/cidr-not-allowed"));
    let response = server.ask("/validate", &review(&many_rules(5001), Some(&many_rules(5000))));
    assert!(
        response["status"]["message"].as_str().unwrap().contains("[networkpolicy/cidr-not-allowed] spec.egress[5000]")
    );
}

#[test]
fn connections_are_bounded_and_stalled_ones_closed() {
    let server = Server::start(POLICY, "--max-connections 3");
    let connect = || server.authority.connect(server.daemon.webhook, None);
    let (mut silent, mut slow_head, mut slow_body) =
        (std::net::TcpStream::connect(server.daemon.webhook).unwrap(), connect(), connect());
    slow_head.send(b"POST /vali").unwrap();
    slow_body.start("/validate", 10).unwrap();
    assert!(connect().post("/validate", "").is_err());
    assert!(server.daemon.is_ready() && server.daemon.metric("fleetgate_refused_total{reason=\"connections\"}") == 1.0);

    assert_eq!(std::io::Read::read(&mut silent, &mut [0]).unwrap_or(0), 0);
    assert_eq!(slow_body.reply().unwrap().status, 408);
    assert!(slow_head.reply().is_err());
    assert_denied(&server.ask("/validate", &bad()));
}

#[test]
fn a_broken_change_leaves_the_last_good_policy_and_pair() {
    let mut server = Server::start(POLICY, "");
    let (next, folder) = (Authority::new(), &server.daemon.folder);
    let (certificate, key) = next.issue("127.0.0.1");
    folder.write("policy.yaml", "version: 1\nrules: [{name: x, lables: {}}]");
    folder.write("tls.crt", certificate);
    eventually("both are refused", || server.daemon.metric("fleetgate_reload_failures_total") == 2.0);
    assert_denied(&server.ask("/validate", &bad()));
    eventually("both are logged", || {
        ["policy.yaml:2:19: unknown key", "no pair"].iter().all(|cause| server.daemon.log().matches(cause).count() == 1)
    });

    folder.write("tls.key", key);
    server.set_policy("rules: []");
    eventually("both load", || server.daemon.metric("fleetgate_reload_failing") == 0.0);
    server.authority = next;
    assert_eq!(server.ask("/validate", &bad())["allowed"], true);
}

#[test]
fn sigterm_drains_and_exits_0() {
    let mut server = Server::start(POLICY, "--drain-delay 3s");
    let (body, mut open) = (bad().to_string(), server.authority.connect(server.daemon.webhook, None));
    open.start("/validate", body.len()).unwrap();
    server.daemon.terminate();
    eventually("it is not ready", || !server.daemon.is_ready());
    assert_eq!(get(server.daemon.admin, "/healthz").unwrap().status, 200);
    assert!(server.post("/validate", &body).head.contains("connection: close"));

    eventually("it stops listening", || std::net::TcpStream::connect(server.daemon.webhook).is_err());
    open.send(body.as_bytes()).unwrap();
    assert_eq!(open.reply().unwrap().status, 200);
    assert_eq!(server.daemon.exit_status(), Some(0));
}

#[test]
fn client_certificates_admit_only_the_named_client() {
    let clients = Authority::new();
    let server = Server::start_in(
        Folder::with_policy(POLICY).with("clients.crt", &clients.pem),
        "--client-ca clients.crt --client-name api-server",
    );
    let is_served = |identity: Option<_>| {
        server.authority.connect(server.daemon.webhook, identity.as_ref()).post("/validate", &bad().to_string()).is_ok()
    };
    let identities = [
        Some(clients.issue("api-server")),
        Some(clients.issue("kubelet")),
        Some(Authority::new().issue("api-server")),
        None,
    ];
    assert_eq!(identities.map(is_served), [true, false, false, false]);
    eventually("the cause is logged", || {
        server.daemon.log().contains("its certificate's common name is no --client-name")
    });
}

#[test]
fn start_up_is_strict_and_says_what_it_uses() {
    let args = ["serve", "--listen=127.0.0.1:0", "--admin-listen=127.0.0.1:0"].map(str::to_owned);
    let daemon = Daemon::start(Folder::new(), &args);
    assert!(daemon.is_ready() && daemon.log().contains("starter policy") && daemon.log().contains("throwaway"));
    let folder = Folder::with_policy("rules: [{name: x}]");
    folder.run("serve --listen 0.0.0.0:0").exits(2).says("loopback only");
    folder.run(&format!("{} --policy policy.yaml", args.join(" "))).exits(2).says("policy.yaml:2:9");

    let server = Server::start(
        "rules: [{name: x, match: {kinds: [Secret.core]}, labels: {forbidden: [a]}}]",
        "--registered-kinds Ingress",
    );
    assert!(server.daemon.log().contains("Secret.core") && server.daemon.metric("fleetgate_unregistered_kinds") == 1.0);
}

#[test]
fn with_no_cluster_only_the_reviews_that_need_one_are_denied() {
    let server = Server::start(
        "rules: [{name: sites, hosts: {unique: true}, networkPolicy: {egress: {forbiddenPorts: [22]}}}]",
        "",
    );
    assert_eq!(server.ask("/validate", &bad())["allowed"], true);
    let response = server.ask("/validate", &review(&ingress("a", "site", &["a.example.com"]), None));
    let message = response["status"]["message"].as_str().unwrap();
    assert!(
        message.contains("[host/taken] spec.rules[0].host:") && message.contains("no cluster is configured"),
        "{message}"
    );
}

#[test]
fn a_reply_gives_each_rules_purpose_once_and_the_log_what_an_audit_found() {
    let server = Server::start(
        "networks: {vpc: 10.0.0.0/16}
rules:
  - {name: zones, description: Stay in your zone., link: 'https://wiki.example.com/zones', hosts: {allowed: [], forbidden: ['**']}}
  - {name: secure, mode: warn, link: 'https://wiki.example.com/tls', ingress: {requireTLS: true}}
  - {name: trial, mode: audit, hosts: {allowed: [a.example.com]}, networkPolicy: {egress: {allowedCIDRs: [vpc]}}}",
        "",
    );
    let site = crate::support::objects::ingress("shop", "web", &["a.example.com", "b.example.com"]);
    let response = server.ask("/validate", &review(&site, None));
    let (denial, warnings) = (response["status"]["message"].as_str().unwrap(), response["warnings"].to_string());
    assert!(denial.contains("[host/not-allowed] spec.rules[1].host"), "{denial}");
    assert_eq!(
        denial.matches("the rule zones: Stay in your zone. See https://wiki.example.com/zones").count(),
        1,
        "{denial}"
    );
    assert_eq!(warnings.matches("the rule secure: See https://wiki.example.com/tls").count(), 1, "{warnings}");

    server.ask("/validate", &review(&network_policy("shop", "wide", "10.0.0.0/15"), None));
    let audited = || {
        let log = server.daemon.log();
        let lines = log.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
        Vec::from_iter(lines.filter(|line| line["outcome"] == "audit"))
    };
    eventually("both are logged", || audited().len() == 2);
    assert_eq!(Vec::from_iter(audited().iter().map(|line| line["value"].clone())), ["b.example.com", "10.1.0.0/16"]);
    assert!(audited()[1]["detail"].as_str().unwrap().starts_with("10.0.0.0/15 is wider than vpc"));
}
