//! The scenarios of `tests/data/scenarios`, whose README has the format.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::{Folder, Output, fleetgate, project, yaml};

fn write(folder: &Folder, files: &Value) {
    for (name, content) in files.as_object().into_iter().flatten() {
        folder.write(name, content.as_str().map_or_else(|| serde_saphyr::to_string(content).unwrap(), str::to_owned));
    }
}

fn holds(found: &Value, wanted: &Value) -> bool {
    match (found, wanted) {
        (Value::Object(found), Value::Object(wanted)) => {
            wanted.iter().all(|(key, part)| found.get(key).is_some_and(|found| holds(found, part)))
        }
        (Value::Array(found), Value::Array(wanted)) => {
            found.len() == wanted.len() && wanted.iter().all(|part| found.iter().any(|found| holds(found, part)))
        }
        _ => found == wanted,
    }
}

/// The file and the number of each line that ends in `# <-`.
fn marked_lines(files: &Value) -> BTreeSet<String> {
    let mut marked = BTreeSet::new();
    for (name, content) in files.as_object().into_iter().flatten() {
        let lines = content.as_str().unwrap_or_default().lines().zip(1..);
        marked.extend(lines.filter(|(line, _)| line.ends_with("# <-")).map(|(_, number)| format!("{name} {number}")));
    }
    marked
}

fn run(scenario: &Value) {
    let folder = Folder::new();
    write(&folder, &scenario["files"]);
    if let Some(changes) = scenario.get("committed") {
        let remote = "remote add origin git@git.example.com:platform/fleet.git";
        for words in
            ["init -q", remote, "add --force .", "-c user.name=test -c user.email=test@example.com commit -qm first"]
        {
            folder.tool(&format!("git {words}"));
        }
        write(&folder, changes);
    }
    let (before, input) = (folder.contents(), scenario["stdin"].as_str().unwrap_or_default());
    let variables =
        || scenario["env"].as_object().into_iter().flatten().map(|(name, value)| (name, value.as_str().unwrap()));
    let run_line = |line: &str| {
        Output::of(fleetgate().current_dir(folder.path("")).args(line.split_whitespace()).envs(variables()), input)
    };
    let outputs: Vec<_> = scenario["run"].as_str().unwrap().lines().map(run_line).collect();
    let mut output = outputs.into_iter().next_back().unwrap().exits(scenario["status"].as_i64().unwrap() as i32);
    if let Some(wanted) = scenario.get("json") {
        assert!(holds(&output.json(), wanted), "{}", output.stdout);
    }
    let marked = marked_lines(&scenario["files"]);
    if !marked.is_empty() {
        assert_eq!(BTreeSet::from_iter(output.columns(&["file", "line"])), marked, "{}", output.stdout);
    }
    let phrases = |key: &str| scenario[key].as_array().into_iter().flatten().map(|phrase| phrase.as_str().unwrap());
    for phrase in phrases("says") {
        output = output.says(phrase);
    }
    for phrase in phrases("lacks") {
        output = output.never_says(phrase);
    }
    assert!(scenario["unchanged"] != true || folder.contents() == before, "a file was changed or left behind");
}

fn run_file(name: &str) {
    let scenarios = yaml(&std::fs::read_to_string(project("tests/data/scenarios").join(name)).unwrap());
    let fails = |scenario: &&Value| std::panic::catch_unwind(|| run(scenario)).is_err();
    let failed: Vec<_> = scenarios.as_array().unwrap().iter().filter(fails).map(|scenario| &scenario["name"]).collect();
    assert!(failed.is_empty(), "{failed:?}");
}

#[test]
fn files() {
    run_file("files.yaml");
}

#[test]
fn inputs() {
    run_file("inputs.yaml");
}

#[test]
fn siblings() {
    run_file("siblings.yaml");
}

#[test]
fn isolation() {
    run_file("isolation.yaml");
}

#[test]
fn namespaces() {
    run_file("namespaces.yaml");
}

#[test]
fn reach() {
    run_file("reach.yaml");
}

#[test]
fn render() {
    run_file("render.yaml");
}

#[test]
fn provenance() {
    run_file("provenance.yaml");
}

#[test]
fn flux() {
    run_file("flux.yaml");
}

#[test]
fn argocd() {
    run_file("argocd.yaml");
}

#[test]
fn clusters() {
    run_file("clusters.yaml");
}

#[test]
fn teams() {
    run_file("teams.yaml");
}
