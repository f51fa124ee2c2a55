//! How `reach` keeps the answer for a large cluster short.

use serde_json::json;

use crate::support::Folder;

/// Each namespace has the same rule for DNS, and another of its own that opens a different part of 172.16.0.0/12.
fn namespaces(count: usize) -> Folder {
    let policy = |number: usize, name: &str, cidr: &str, port: u16| {
        let egress = json!({"to": [{"ipBlock": {"cidr": cidr}}], "ports": [{"port": port}]});
        json!({
            "apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy",
            "metadata": {"name": name, "namespace": format!("team-{number}")},
            "spec": {"podSelector": {}, "egress": [egress]},
        })
    };
    let of_namespace = |number: usize| {
        let own = format!("172.16.0.0/{}", 12 + number % 10);
        [policy(number, "dns", "10.0.0.2/32", 53), policy(number, &format!("own-{number}"), &own, 443)]
    };
    let items = Vec::from_iter((0..count).flat_map(of_namespace));
    Folder::new().with("all.json", json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string())
}

#[test]
fn a_few_namespaces_each_have_their_rows() {
    let output = namespaces(3).run("reach all.json").exits(0);
    output.says("NetworkPolicy team-2/dns").says("172.16.0.0/14").never_says("some of");
}

#[test]
fn rules_of_one_name_share_a_row_and_the_rest_are_summed_up() {
    let folder = namespaces(300);
    let output = folder.run("reach all.json").exits(0);
    assert!(output.stdout.lines().count() < 10, "{}", output.stdout);
    output.says("NetworkPolicy */dns").says("some addresses").says("sum up 300 rows");
    let all = folder.run("reach all.json --format json").exits(0).json();
    assert_eq!(all["connections"].as_array().unwrap().len(), 600);
}

#[test]
fn a_sum_keeps_the_address_that_was_asked_for() {
    let output = namespaces(300).run("reach all.json --to 172.16.0.1 --format dot").exits(0);
    output.says("300 rows are summed up").says("172.16.0.1/32").never_says("some addresses");
}
