//! `reach` against an oracle that decides single packets, and against the checks.

use std::cell::Cell;

use ipnet::IpNet;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, TestRunner};
use serde_json::{Value, json};

use super::oracle::Dice;
use super::oracle::packets::{self, End, FAMILIES, Packet};
use super::seeded;
use crate::cases::{file, session};
use crate::engine;
use crate::manifests::{Inputs, ReadOptions};
use crate::offline::reach::{reading, snapshot_in};
use crate::policy::Policy;
use crate::reach::{self, Question, Sought};
use crate::report::reach::{Answered, Answers, Format};
use crate::values::{Glob, Ports};

fn inputs(objects: &[Value]) -> Inputs {
    file(json!({"apiVersion": "v1", "kind": "List", "items": objects}).to_string())
}

fn cluster(policies: &[Value]) -> Vec<Value> {
    [&packets::inhabitants()[..], policies].concat()
}

fn everything() -> Question {
    Question { from: Sought::Anything, to: Sought::Anything, ports: Ports::all() }
}

/// The `connections` of the JSON output. The other formats must take the same answer too.
fn ask(objects: &[Value], baseline: Option<&[Value]>, question: &Question) -> Vec<Value> {
    let read = |objects| snapshot_in(&inputs(objects), &reading(ReadOptions::default()), &|_| {}).0;
    let answer = reach::answer(read(objects), baseline.map(read), question).unwrap();
    let answers = Answers { clusters: vec![Answered { cluster: None, answer }], ..Answers::default() };
    let [json, text, dot] = [Format::Json, Format::Text, Format::Dot].map(|format| {
        let mut output = Vec::new();
        answers.write(format, &mut output).unwrap();
        String::from_utf8(output).unwrap()
    });
    let connections = serde_json::from_str::<Value>(&json).unwrap()["connections"].as_array().unwrap().clone();
    assert_eq!([text.contains("FROM"), dot.contains("->")], [!connections.is_empty(); 2], "{text}{dot}");
    connections
}

fn holds(connection: &Value, packet: Packet) -> bool {
    let is = |listed: &Value, end| match end {
        End::Pod(pod) => listed["name"] == pod.name && listed["namespace"] == pod.namespace,
        End::Address(address) => {
            let mut cidrs = listed["cidrs"].as_array().into_iter().flatten();
            cidrs.any(|cidr| cidr.as_str().unwrap().parse::<IpNet>().unwrap().contains(&address))
        }
    };
    let has_port = |listed: &Value| {
        let port = Ports::parse(&format!("{}/{}", packet.port, packet.protocol)).unwrap();
        Ports::parse(listed.as_str().unwrap()).unwrap().contains(&port)
    };
    is(&connection["from"], packet.from)
        && is(&connection["to"], packet.to)
        && connection["ports"].as_array().unwrap().iter().any(has_port)
}

/// One field of each entry that holds the packet.
fn entries<'c>(connections: &'c [Value], packet: Packet, field: &str) -> Vec<&'c Value> {
    connections.iter().filter(|connection| holds(connection, packet)).map(|connection| &connection[field]).collect()
}

fn for_each_roll(cases: u32, test: impl Fn(&mut Dice) -> Result<(), TestCaseError>) {
    let mut runner = TestRunner::new(Config { cases, max_shrink_iters: 0, ..seeded() });
    let run = runner.run(&vec(any::<u8>(), 2000).prop_map(Rolls), |rolls| test(&mut Dice(rolls.0.iter())));
    run.unwrap_or_else(|error| panic!("{error}"));
}

/// A failure shows the objects, and not the numbers that they came from.
struct Rolls(Vec<u8>);

impl std::fmt::Debug for Rolls {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str("the objects above")
    }
}

fn agrees_on_every_packet(families: &[&str], cases: u32) {
    for_each_roll(cases, |dice| {
        let policies = packets::policies(dice, families, 5);
        let connections = ask(&cluster(&policies), None, &everything());
        for packet in packets::every_packet() {
            let expected = if packets::arrives(&policies, packet) { vec![&Value::Bool(true)] } else { Vec::new() };
            prop_assert_eq!(
                entries(&connections, packet, "certain"),
                expected,
                "{:?} under {}",
                packet,
                json!(policies)
            );
        }
        Ok(())
    });
}

#[test]
fn each_family_allows_just_the_packets_that_arrive() {
    FAMILIES.iter().for_each(|family| agrees_on_every_packet(&[family], 40));
}

#[test]
fn a_mixture_allows_just_the_packets_that_arrive() {
    agrees_on_every_packet(&FAMILIES, 120);
}

#[test]
fn a_narrow_question_gets_just_its_part() {
    let pods = |namespace, name| Sought::Pods { namespace: Glob::new(namespace), name: Glob::new(name) };
    let network = || Sought::Addresses("10.0.0.0/9".parse::<IpNet>().unwrap().into());
    let ends = [
        (pods("b", "w*"), Sought::Anything),
        (Sought::Anything, network()),
        (network(), pods("a", "*")),
        (pods("*", "web"), pods("b", "*")),
    ];
    let is_sought = |sought: &Sought, end| match (sought, end) {
        (Sought::Pods { namespace, name }, End::Pod(pod)) => namespace.matches(pod.namespace) && name.matches(pod.name),
        (Sought::Addresses(addresses), End::Address(address)) => addresses.holds(address),
        (sought, _) => matches!(sought, Sought::Anything),
    };
    for_each_roll(20, |dice| {
        let policies = packets::policies(dice, &FAMILIES, 5);
        for (from, to) in ends.clone() {
            let question = Question { from, to, ports: Ports::parse("50-500").unwrap() };
            let connections = ask(&cluster(&policies), None, &question);
            for packet in packets::every_packet() {
                let has_port = packet.protocol == "TCP" && (50..=500).contains(&packet.port);
                let is_asked = has_port && is_sought(&question.from, packet.from) && is_sought(&question.to, packet.to);
                let expected = usize::from(is_asked && packets::arrives(&policies, packet));
                prop_assert_eq!(
                    entries(&connections, packet, "certain").len(),
                    expected,
                    "{:?} under {}",
                    packet,
                    json!(policies)
                );
            }
        }
        Ok(())
    });
}

#[test]
fn what_the_input_lacks_is_never_left_out_or_taken_for_certain() {
    let doubted = Cell::new(0);
    for_each_roll(80, |dice| {
        let policies = packets::policies(dice, &FAMILIES, 5);
        let mut objects = cluster(&policies);
        objects.retain(|object| object["kind"] != "Namespace" && object["kind"] != "Tier");
        let connections = ask(&objects, None, &everything());
        for packet in packets::every_packet() {
            let causes = entries(&connections, packet, "cause");
            let is_right = match causes[..] {
                [] => !packets::arrives(&policies, packet),
                [Value::Null] => packets::arrives(&policies, packet),
                [cause] => cause != "",
                _ => false,
            };
            prop_assert!(is_right, "{:?} has {:?} under {}", packet, causes, json!(policies));
            doubted.set(doubted.get() + usize::from(causes.iter().any(|cause| cause.is_string())));
        }
        Ok(())
    });
    assert!(doubted.get() > 1000);
}

#[test]
fn a_baseline_gives_just_the_packets_that_change() {
    for_each_roll(60, |dice| {
        let all = packets::policies(dice, &FAMILIES, 5);
        let (before, after) = ([&all[..1], &all[2..]].concat(), &all[1..]);
        let connections = ask(&cluster(after), Some(&cluster(&before)), &everything());
        for packet in packets::every_packet() {
            let expected = match (packets::arrives(&before, packet), packets::arrives(after, packet)) {
                (false, true) => vec!["added"],
                (true, false) => vec!["removed"],
                _ => Vec::new(),
            };
            prop_assert_eq!(entries(&connections, packet, "change"), expected, "{:?} under {}", packet, json!(all));
        }
        Ok(())
    });
}

/// The objects in which a rule with these settings for egress finds nothing.
fn passing(settings: &str, objects: &[Value]) -> Vec<Value> {
    let text = format!(
        "version: 1\ncovers: [cilium, calico, adminNetworkPolicy, eks]\nrules: [{{name: r, networkPolicy: {{egress: {settings}}}}}]"
    );
    let policy = Policy::load("policy.yaml", &text, &|_| Ok(Vec::new())).unwrap();
    let session = session(&policy, None, inputs(objects), &Inputs::default());
    let failing = session.visit(|found| {
        let findings = session.findings(found, &session.clusters[0], engine::judge);
        (!findings.is_empty()).then(|| found.object.shown_name().to_owned())
    });
    let fails = |object: &&Value| failing.results.iter().flatten().any(|name| object["metadata"]["name"] == *name);
    objects.iter().filter(|object| !fails(object)).cloned().collect()
}

#[test]
fn an_isolated_namespace_whose_policies_pass_reaches_no_other_address() {
    let (allowed, isolated, reached) = ("10.0.0.0/9".parse::<IpNet>().unwrap(), Cell::new(0), Cell::new(0));
    for_each_roll(200, |dice| {
        let policies = passing(&format!("{{allowedCIDRs: [{allowed}]}}"), &packets::policies(dice, &FAMILIES, 10));
        let objects = cluster(&policies);
        let mut namespaces = passing("{requireIsolation: true}", &objects);
        namespaces.retain(|object| object["kind"] == "Namespace");
        isolated.set(isolated.get() + namespaces.len());
        let connections = ask(&objects, None, &everything());
        let is_isolated =
            |own: &&Value| namespaces.iter().any(|namespace| namespace["metadata"]["name"] == own["from"]["namespace"]);
        for connection in connections.iter().filter(|own| own["certain"] == true).filter(is_isolated) {
            for cidr in connection["to"]["cidrs"].as_array().into_iter().flatten() {
                prop_assert!(
                    allowed.contains(&cidr.as_str().unwrap().parse::<IpNet>().unwrap()),
                    "{} under {}",
                    connection,
                    json!(policies)
                );
                reached.set(reached.get() + 1);
            }
        }
        Ok(())
    });
    assert!(isolated.get() > 150 && reached.get() > 30, "{isolated:?} {reached:?}");
}
