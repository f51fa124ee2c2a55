//! The table of expressions, sent to a ValidatingAdmissionPolicy and to the webhook through one real API server.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;
use serde_json::{Value, json};

use crate::support::cluster::{Answer, Cluster, collection};
use crate::support::server::Server;
use crate::support::{Folder, eventually, project};

const ADMISSION: &str = "admissionregistration.k8s.io/v1";
/// So many denials fit into one of the webhook's replies.
const BATCH: usize = 25;

struct Row {
    /// What Kubernetes gives, and what fleetgate does.
    results: [String; 2],
    expression: String,
}

/// The result of each row, by its place.
type Results = BTreeMap<usize, &'static str>;

fn read(name: &str) -> String {
    std::fs::read_to_string(project("tests/data/cel").join(name)).unwrap()
}

fn rows() -> Vec<Row> {
    let row = |line: &str| {
        let (results, expression) = line.split_once(' ').unwrap();
        let (theirs, ours) = results.split_once('/').unwrap_or((results, results));
        Row { results: [theirs.to_owned(), ours.to_owned()], expression: expression.to_owned() }
    };
    read("table.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(row).collect()
}

/// The expression counts only in a request with this field manager.
fn guarded(manager: &str, expression: &str) -> String {
    format!("request.options.?fieldManager.orValue('') != '{manager}' || ({expression}\n)")
}

fn send(cluster: &Cluster, manager: &str) -> Answer {
    let ingress: Value = serde_json::from_str(&read("ingress.json")).unwrap();
    let headers = [
        ("content-type", "application/json"),
        ("impersonate-user", "dev"),
        ("impersonate-group", "team-a"),
        ("impersonate-group", "system:masters"),
    ];
    cluster.send_with(
        "POST",
        &format!("{}?dryRun=All&fieldManager={manager}", collection(&ingress)),
        &headers,
        &ingress,
    )
}

fn variables() -> Value {
    let variables = [
        ("hosts", "object.spec.rules.map(r, r.host)"),
        ("count", "size(variables.hosts)"),
        ("broken", "object.spec.missing"),
    ];
    variables.map(|(name, expression)| json!({"name": name, "expression": expression})).into()
}

fn admission_policy(name: &str, expressions: impl Iterator<Item = String>) -> Value {
    let spec = json!({
        "variables": variables(),
        "validations": expressions.map(|text| json!({"expression": text, "message": "is false"})).collect::<Value>(),
        "matchConstraints": {"resourceRules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": ["ingresses"], "operations": ["*"]}]},
    });
    json!({"apiVersion": ADMISSION, "kind": "ValidatingAdmissionPolicy", "metadata": {"name": name}, "spec": spec})
}

fn in_kubernetes(cluster: &Cluster, rows: &[Row]) -> Results {
    let refusal = cluster.dry_run(&admission_policy("all", rows.iter().map(|row| row.expression.clone())));
    let place_of = |cause: &Value| cause["field"].as_str().unwrap().split(['[', ']']).nth(1).unwrap().parse().unwrap();
    let causes = refusal.body["details"]["causes"].as_array().unwrap();
    let mut results: Results = causes.iter().map(|cause| (place_of(cause), "refused")).collect();

    let accepted = Vec::from_iter((0..rows.len()).filter(|place| !results.contains_key(place)));
    for (number, places) in accepted.chunks(200).enumerate() {
        let name = format!("part{number}");
        let expressions = places.iter().map(|place| guarded(&format!("row{place}"), &rows[*place].expression));
        cluster.create(&admission_policy(&name, expressions.chain([guarded(&name, "false")]))).ok();
        let spec = json!({"policyName": name, "validationActions": ["Deny"]});
        let kind = "ValidatingAdmissionPolicyBinding";
        cluster.create(&json!({"apiVersion": ADMISSION, "kind": kind, "metadata": {"name": name}, "spec": spec})).ok();
        eventually("the policy is in force", || send(cluster, &name).message().ends_with("is false"));
        for place in places {
            let answer = send(cluster, &format!("row{place}"));
            let result = match answer.message() {
                _ if answer.is_ok() => "true",
                message if message.ends_with("is false") => "false",
                message if message.contains("resulted in error") => "error",
                message => panic!("{message}"),
            };
            results.insert(*place, result);
        }
    }
    results
}

/// One line for each expression, after two of the policy's own.
fn rules(expressions: impl Iterator<Item = (usize, String)>) -> String {
    let rule = |(place, text)| {
        let expression = json!({"name": format!("row{place}"), "expression": text, "message": "is false"});
        format!(
            "- {}\n",
            json!({"name": format!("row{place}"), "match": {"kinds": "Ingress"}, "variables": variables(), "expressions": [expression]})
        )
    };
    format!("rules:\n{}", String::from_iter(expressions.map(rule)))
}

fn in_fleetgate(cluster: &Cluster, rows: &[Row]) -> Results {
    let folder = Folder::with_policy(&rules(rows.iter().map(|row| row.expression.clone()).enumerate()));
    let refusal = folder.with("a.json", read("ingress.json")).check("a.json").exits(2).json();
    let place_of = |error: &Value| error["line"].as_u64().unwrap() as usize - 3;
    let mut results: Results =
        refusal["errors"].as_array().unwrap().iter().map(|error| (place_of(error), "refused")).collect();

    let accepted = Vec::from_iter((0..rows.len()).filter(|place| !results.contains_key(place)));
    let expression = |place: &usize| (*place, guarded(&format!("batch{}", place / BATCH), &rows[*place].expression));
    let policy = format!(
        "{}- {{name: probe, networkPolicy: {{egress: {{allowedPorts: 1-65535}}}}}}",
        rules(accepted.iter().map(expression))
    );
    let server = Server::start(&policy, &format!("--kubeconfig {}", cluster.folder.path("kubeconfig").display()));
    cluster.register(&server);
    results.extend(accepted.iter().map(|place| (*place, "true")));
    let denial = Regex::new(r"\[expression/row(\d+)\] .*?: is false \((rule)?").unwrap();
    for batch in BTreeSet::from_iter(accepted.iter().map(|place| place / BATCH)) {
        let answer = send(cluster, &format!("batch{batch}"));
        let lines = if answer.is_ok() { Vec::new() } else { answer.message().lines().skip(1).collect() };
        assert!(answer.is_ok() || !lines.is_empty(), "{}", answer.message());
        for line in lines {
            let found = denial.captures(line).unwrap_or_else(|| panic!("{line}"));
            results.insert(found[1].parse().unwrap(), if found.get(2).is_some() { "false" } else { "error" });
        }
    }
    results
}

#[test]
fn each_expression_of_the_table_gives_what_the_table_says_in_both() {
    let (cluster, rows) = (Cluster::start(), rows());
    let metadata = json!({"name": "cel", "labels": {"team": "retail"}, "annotations": {"owner": "shop"}});
    cluster.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})).ok();
    let (theirs, ours) = (in_kubernetes(&cluster, &rows), in_fleetgate(&cluster, &rows));
    let wrong = rows.iter().enumerate().filter(|(place, row)| row.results != [theirs[place], ours[place]]);
    let lines =
        Vec::from_iter(wrong.map(|(place, row)| format!("{}/{} {}", theirs[&place], ours[&place], row.expression)));
    assert!(lines.is_empty(), "these rows gave other results:\n{}", lines.join("\n"));
}

#[test]
fn the_manual_counts_the_differences() {
    let (rows, manual) = (rows(), std::fs::read_to_string(project("docs/expressions.md")).unwrap());
    let has_value = |result: &String| matches!(&**result, "true" | "false");
    let count = |is_counted: &dyn Fn(&[String; 2]) -> bool| rows.iter().filter(|row| is_counted(&row.results)).count();
    let counts = [
        ("The same result", count(&|[theirs, ours]| theirs == ours)),
        ("Only fleetgate gives a value", count(&|[theirs, ours]| !has_value(theirs) && has_value(ours))),
        ("Neither gives a value", count(&|[theirs, ours]| theirs != ours && !has_value(theirs) && !has_value(ours))),
        ("Only Kubernetes gives a value", count(&|[theirs, ours]| has_value(theirs) && !has_value(ours))),
        ("The values differ", count(&|[theirs, ours]| theirs != ours && has_value(theirs) && has_value(ours))),
    ];
    for (title, count) in counts {
        assert!(manual.contains(&format!("| {title} | {count} |")), "{counts:?}");
    }
}
