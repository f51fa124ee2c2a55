//! The repository itself: its layers, generated files, examples and manual.

use std::path::PathBuf;

use regex::Regex;

use crate::support::{Folder, Output, fleetgate, project};

/// Each may use only those after it.
const LAYERS: [&str; 20] = [
    "cli",
    "offline",
    "webhook",
    "report",
    "cluster",
    "loading",
    "rendering",
    "manifests",
    "engine",
    "reach",
    "policy",
    "checks",
    "model",
    "kinds",
    "views",
    "settings",
    "values",
    "yaml",
    "document",
    "budget",
];

fn files(folder: &str, extension: &str) -> Vec<(PathBuf, String)> {
    let paths =
        ignore::WalkBuilder::new(project(folder)).require_git(false).build().map(|entry| entry.unwrap().into_path());
    let paths = paths.filter(|path| path.extension().is_some_and(|found| found == extension));
    let files: Vec<_> = paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect();
    assert!(!files.is_empty());
    files
}

fn read(path: &str) -> String {
    std::fs::read_to_string(project(path)).unwrap()
}

fn run(line: &str) -> Output {
    Output::of(fleetgate().current_dir(project("")).args(line.split_whitespace()), "")
}

#[test]
fn folders_depend_only_downward_and_the_engine_does_no_io() {
    let (used, io) = (
        Regex::new(r"crate::(\w+|\{)").unwrap(),
        Regex::new(r"std::(fs|io|env|process|time)|Tcp(Stream|Listener)|tokio|::now\(|tracing|println").unwrap(),
    );
    let engine = LAYERS.iter().position(|layer| *layer == "engine").unwrap();
    for (at, layer) in LAYERS.iter().enumerate() {
        for (path, text) in files(&format!("src/{layer}"), "rs") {
            let text = text.split("#[test]").next().unwrap();
            for found in used.captures_iter(text) {
                assert!(LAYERS[at..].contains(&&found[1]), "{} uses {}", path.display(), &found[1]);
            }
            assert!(*layer == "cluster" || !text.contains("kube::"), "{} uses kube", path.display());
            assert!(*layer == "cli" || !text.contains("clap::"), "{} uses clap", path.display());
            assert!(at < engine || !io.is_match(text), "{} does I/O or reads a clock", path.display());
        }
    }
}

#[test]
fn the_engine_names_no_kind() {
    let table = crate::support::yaml(&read("charts/fleetgate/files/resources.yaml"));
    let kinds = table["subresources"].as_object().unwrap().keys().map(|kind| kind.split('.').next().unwrap());
    // Any object may have a namespace, and that is no word for the kind.
    let kinds = Vec::from_iter(kinds.filter(|kind| *kind != "Namespace")).join("|");
    let named =
        Regex::new(&format!(r"\b({kinds})(s|es)?\b|Kind::|kinds::(\{{[^}}]*)?\b[a-z_]+::|node_pool|destination_rule"))
            .unwrap();
    assert!(named.is_match("an Ingress") && named.is_match("use crate::kinds::istio::Gateway;"));
    for (path, text) in files("src/engine", "rs") {
        assert!(!named.is_match(&text), "{} names {:?}", path.display(), named.find(&text));
    }
}

#[test]
fn the_oracle_shares_no_code_with_the_engine() {
    for (path, text) in files("src/properties/oracle", "rs") {
        assert!(!text.contains("crate::") && !text.contains("super::super"), "{}", path.display());
    }
}

#[test]
fn generated_files_are_current() {
    for (path, command) in [
        ("docs/checks.md", "explain"),
        ("policies/policy.schema.json", "schema"),
        ("policies/test.schema.json", "schema test"),
    ] {
        assert!(read(path) == run(command).stdout, "{path} is stale: run `make generate`");
    }
    let warning = Regex::new(r"(?m)^(    mode:) deny.*")
        .unwrap()
        .replace_all(&read("policies/starter.yaml"), "$1 warn")
        .into_owned();
    assert!(
        read("charts/fleetgate/files/starter.yaml") == warning,
        "the chart's starter is stale: run `make generate`"
    );
}

#[test]
fn the_worked_examples_pass_and_exercise_every_rule() {
    run("test policies").exits(0).says(" 0 failed").never_says("no case exercises");
}

#[test]
fn the_readme_shows_real_output() {
    let output = run("check examples")
        .exits(1)
        .says("deny[networkpolicy/cidr-forbidden]")
        .says("spec.egress[0].to[0].ipBlock.cidr");
    assert!(read("README.md").contains(output.stdout.split("\n\n").next().unwrap()));
    let rendering = "check --render --all-clusters --policy examples/gitops/fleetgate.yaml";
    let finding = run(rendering).exits(1).says("deny[host/not-allowed]").says("clusters/prod.yaml:12:7").stdout;
    assert!(
        read("README.md").contains(&format!("$ fleetgate {rendering}\n{}", finding.split("\n\n").next().unwrap())),
        "{finding}"
    );
    let question = "reach --to 10.1.2.3 --port 5432 examples/cluster.yaml";
    let answer = run(question).exits(0).says("no policy isolates them").stdout;
    assert!(read("README.md").contains(&format!("$ fleetgate {question}\n{answer}```")), "{answer}");
}

#[test]
fn the_manual_has_working_links_flags_and_policies() {
    let link = Regex::new(r"\]\(([^)#:]+)(#[^)]*)?\)").unwrap();
    let (command, flag) = (
        Regex::new(r"(?m)(?:^|\| )fleetgate ((?:list )?\w+)((?:\\\n|[^\n|#])*)").unwrap(),
        Regex::new(r" (--[\w-]+)").unwrap(),
    );
    let (script, policy) =
        (Regex::new(r"(?s)```sh\n(.*?)```").unwrap(), Regex::new(r"(?s)```yaml\n(version: 1\n.*?)```").unwrap());
    for (path, text) in files("", "md") {
        for found in link.captures_iter(&text) {
            assert!(path.with_file_name(&found[1]).exists(), "{} links to {}", path.display(), &found[1]);
        }
        for found in script.captures_iter(&text).flat_map(|block| command.captures_iter(block.get(1).unwrap().as_str()))
        {
            flag.captures_iter(&found[2])
                .fold(run(&format!("{} --help", &found[1])).exits(0), |help, flag| help.says(&flag[1]));
        }
        for found in policy.captures_iter(&text).filter(|found| !found[1].contains("cases:")) {
            Folder::new().with("policy.yaml", &found[1]).run("render policy.yaml").exits(0);
        }
    }
}
