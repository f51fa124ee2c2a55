//! What one tenant's object, or one policy, can cost: the budget, the lanes, the log's queue and the offline limits.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::http::{Authority, get};
use crate::support::objects::{ingress, network_policy, review, with};
use crate::support::server::Server;
use crate::support::{Folder, Process, eventually, fleetgate};

const EGRESS: &str = "rules: [{name: egress, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8]}}}]";

fn hosts(count: usize) -> Value {
    let names = Vec::from_iter((0..count).map(|number| format!("h{number}.example.com")));
    ingress("a", "site", &Vec::from_iter(names.iter().map(String::as_str)))
}

fn expressions(texts: &[&str]) -> String {
    let all = texts.iter().enumerate().map(|(at, text)| json!({"name": format!("e{at}"), "expression": text}));
    format!("rules: [{}]", json!({"name": "r", "expressions": Value::from_iter(all)}))
}

#[test]
fn the_webhook_and_check_refuse_the_same_object_for_its_cost() {
    let mut endless = network_policy("a", "endless", "");
    endless["spec"]["egress"] = vec![json!({}); 150_000].into();
    let folder = Folder::with_policy(EGRESS).with("a.json", endless.to_string());
    assert_eq!(folder.check("a.json").says("more memory than one review may").findings(), ["deny object/malformed "]);

    let server = Server::start_in(folder, "");
    let message = server.ask("/validate", &review(&endless, None))["status"]["message"].to_string();
    assert!(
        message.contains("[object/malformed] the object: is too large to judge: it takes more memory"),
        "{message}"
    );
    assert_eq!(server.daemon.metric(r#"fleetgate_budget_exceeded_total{route="validate",resource="memory"}"#), 1.0);
    eventually("it is logged", || server.daemon.log().contains("a review ran out of its budget"));
}

#[test]
fn a_small_review_that_turns_out_slow_moves_off_its_connection() {
    let server = Server::start(&expressions(&["object.spec.rules.all(a, object.spec.rules.all(b, true))"]), "");
    let moved = |lane: &str| server.daemon.metric(&format!(r#"fleetgate_offloaded_total{{lane="{lane}"}}"#));
    for (count, expected) in [(2, (0.0, 0.0)), (60, (1.0, 0.0)), (300, (2.0, 1.0))] {
        assert_eq!(server.ask("/validate", &review(&hosts(count), None))["allowed"], true);
        assert_eq!((moved("quick"), moved("full")), expected);
    }
    let late = server.post("/validate?timeout=0s", &review(&hosts(300), None).to_string());
    assert!(late.status == 503 && late.body.contains("within the request's timeout"), "{late:?}");
}

#[test]
fn expressions_pay_for_what_they_really_do() {
    let mut object = hosts(3000);
    object["metadata"]["annotations"] =
        json!({"a": "a".repeat(30_000), "b": "b".repeat(30_000), "pattern": r"\w{60}".repeat(20)});
    let check =
        |text: &str| Folder::with_policy(&expressions(&[text])).with("a.json", object.to_string()).check("a.json");
    let (notes, rules) = ("object.metadata.annotations", "object.spec.rules");
    for cheap in [
        format!(r"{rules}.all(r, r.host.matches('^[\\w-]{{1,63}}(\\.[\\w-]{{1,63}})+$'))"),
        format!("{rules}.all(r, r.host.matches('^h[0-9]+[.]' + object.metadata.namespace + '?ex'))"),
        format!("{rules}.map(r, r.host).distinct().size() == 3000"),
        format!("{notes}.a.replace('c', {notes}.b) == {notes}.a && lists.range(3) == [0, 1, 2]"),
        format!("{rules}.all(r, object.?spec.?rules.hasValue())"),
        format!("{rules}.all(i, r, r.host.find('[0-9]+') == string(i)) && {notes}.a.findAll('a').size() == 30000"),
        format!("sets.equivalent({rules}.map(r, r.host), {rules}.transformList(i, r, r.host))"),
        format!(
            "{rules}.transformMapEntry(i, r, {{r.host: i}}).all(host, i, !format.dns1123Subdomain().validate(host).hasValue())"
        ),
        format!("lists.range(100).all(n, ({rules} + []).size() > n)"),
    ] {
        check(&cheap).exits(0);
    }
    for (costly, field) in [
        (format!("{notes}.a.replace('a', {notes}.b).size() > 0"), "/metadata/annotations/a"),
        (format!("{rules}.map(r, r.host).join({notes}.a).size() > 0"), "/spec/rules"),
        (format!("{rules}.all(r, object.spec == object.spec)"), "/spec/rules"),
        (format!("{rules}.all(r, {notes}.a.split('').size() > 0)"), "/spec/rules"),
        (format!("{rules}.all(r, !'a'.matches(r.host + {notes}.pattern))"), "/spec/rules"),
        (format!("'a'.matches('(?i)' + {notes}.pattern + {notes}.pattern)"), "/metadata/annotations/pattern"),
        (format!("{rules}.all(i, r, {rules}.exists(j, other, i == j))"), "/spec/rules"),
        (format!("{rules}.transformMap(i, r, {notes}.a + 'b').size() > 0"), "/spec/rules"),
        (format!("sets.contains({rules}, {rules})"), "/spec/rules"),
        (
            format!("!sets.intersects([{{{notes}.a: 1}}], {rules}.map(r, {{'a': 1}}) + {rules}.map(r, {{'b': 1}}))"),
            "/metadata/annotations/a",
        ),
        (format!("'%s'.format([{rules}.map(r, lists.range(5).map(n, 1.7e308))]) != ''"), "/spec/rules"),
        (format!("{notes}.a.findAll('a*b|a').size() > 0"), "/metadata/annotations/a"),
        (format!("[url('/' + {notes}.a)].all(u, {rules}.all(r, u.getEscapedPath() != ''))"), "/metadata/annotations/a"),
        (format!("{rules}.all(r, format.uri().validate({notes}.a).hasValue())"), "/spec/rules"),
        (format!("{rules}.all(r, {rules}.indexOf(r) >= 0)"), "/spec/rules"),
        (format!("({rules} + {rules}).distinct().size() > 0"), "/spec/rules"),
    ] {
        assert_eq!(check(&costly).says("cost limit").findings(), [format!("deny expression/e0 {field}")]);
    }
}

#[test]
fn one_write_adds_only_so_many_unique_hosts() {
    let folder = Folder::with_policy("rules: [{name: r, hosts: {unique: true}}]");
    folder.write("stored.json", hosts(2500).to_string());
    folder.write("a.json", hosts(5000).to_string());
    folder.check("stored.json").exits(0);
    assert_eq!(folder.check("a.json").says("2500 in one write").findings(), ["deny object/malformed /spec"]);
    folder.check("--baseline stored.json a.json").exits(0);
}

#[test]
fn a_log_that_nobody_reads_stops_no_review() {
    let (authority, folder) = (Authority::new(), Folder::with_policy("rules: [{name: r, hosts: {allowed: []}}]"));
    let (certificate, key) = authority.issue("127.0.0.1");
    let folder = folder.with("tls.crt", certificate).with("tls.key", key);
    let line = "serve --policy policy.yaml --listen 127.0.0.1:0 --admin-listen 127.0.0.1:0 --tls-cert tls.crt --tls-key tls.key";
    let mut process =
        Process(fleetgate().current_dir(folder.path("")).args(line.split(' ')).stderr(Stdio::piped()).spawn().unwrap());
    let mut log = BufReader::new(process.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let listening: Value = serde_json::from_str(&log.find(|line| line.contains("listening")).unwrap()).unwrap();
    let [webhook, admin] = ["webhook", "admin"].map(|key| listening[key].as_str().unwrap().parse().unwrap());

    let body = with(review(&hosts(100), None), &format!("request: {{userInfo: {{username: {}}}}}", "u".repeat(500)))
        .to_string();
    let mut connection = authority.connect(webhook, None);
    for _ in 0..150 {
        assert!(connection.post("/validate", &body).unwrap().body.contains("[host/not-allowed] spec.rules[0].host:"));
    }
    let metrics = get(admin, "/metrics").unwrap().body;
    let dropped = metrics.lines().find_map(|line| line.strip_prefix("fleetgate_log_dropped_lines_total ")).unwrap();
    assert!(dropped.parse::<u64>().unwrap() > 0);
}

#[test]
fn the_log_level_chooses_the_lines_and_each_review_has_a_span() {
    let bad = review(&network_policy("a", "bad", "8.8.0.0/16"), None);
    let server = Server::start(EGRESS, "--log-level debug");
    server.ask("/validate", &bad);
    eventually("the answer is logged", || server.daemon.log().contains("answered"));
    let lines = Vec::from_iter(server.daemon.log().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    let in_span =
        lines.iter().filter(|line| line["span"] == json!({"name": "review", "route": "validate", "uid": "1"}));
    assert_eq!(Vec::from_iter(in_span.map(|line| &line["message"])), ["finding", "judged", "answered"]);

    // The throwaway certificate is a warning, and the port that is taken ends the run.
    let folder = Folder::with_policy(EGRESS);
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let line = format!("serve --policy policy.yaml --listen {} --log-level", taken.local_addr().unwrap());
    folder.run(&format!("{line} warn")).exits(2).says("throwaway").never_says("policy loaded");
    folder.run(&format!("{line} info")).exits(2).says("policy loaded");
}

#[test]
fn lists_that_double_and_documents_of_millions_of_values_are_refused() {
    let doubling = (1..30).map(|level| format!("  v{level}: ['${{v{0}}}', '${{v{0}}}']\n", level - 1));
    let policy = format!("vars:\n  v0: [a]\n{}{EGRESS}", String::from_iter(doubling));
    Folder::with_policy(&policy).run("render policy.yaml").exits(2).says("list variables add more than 250000 items");

    let list = format!(r#"{{"apiVersion": "v1", "kind": "List", "items": [{}0]}}"#, "0,".repeat(4_000_000));
    Folder::with_policy(EGRESS).with("a.json", list).check("a.json").exits(2).says("more than 4000000 keys and values");
}

#[test]
fn many_items_that_share_one_long_list_are_refused_for_their_memory() {
    let holes = Vec::from_iter((0..8000).map(|number| 2 * number + 1));
    let deny = json!({"action": "Deny", "protocol": "TCP", "destination": {"notPorts": holes, "ports": vec!["1:65535"; 8000]}});
    let policy = json!({"apiVersion": "projectcalico.org/v3", "kind": "NetworkPolicy", "spec": {"egress": [deny, {"action": "Allow"}]}});
    let folder = Folder::with_policy(&format!("covers: [calico]\n{EGRESS}")).with("a.json", policy.to_string());
    assert_eq!(folder.check("a.json").says("more memory than one review may").findings(), ["deny object/malformed "]);
}
