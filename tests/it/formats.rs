//! Each output format, with text in it that tries to be markup.

use std::process::Stdio;

use crate::support::objects::ingress;
use crate::support::{Folder, Output, fleetgate};

const POLICY: &str = "rules: [{name: r, hosts: {allowed: ['*.example.com']}}]";

fn hostile() -> Folder {
    let site = ingress("a", "\u{1b}[31m\n::error::]]><a>[b](c)", &["a.example.org"]);
    Folder::with_policy(POLICY).with("a b,c.json", format!("{site:#}"))
}

fn check(folder: &Folder, format: &str) -> Output {
    folder.run(&format!("check -p policy.yaml --format {format} .")).never_says("\u{1b}")
}

#[test]
fn text_shows_the_line_the_reason_and_what_would_pass() {
    let folder = hostile();
    let output = check(&folder, "text").exits(1).says("deny[host/not-allowed]").says("^ spec.rules[0].host");
    output
        .says("--> a b,c.json:12:9")
        .says("help: use a host that matches one of: *.example.com")
        .never_says("\n::error");
    let coloured = |variable| {
        Output::of(
            fleetgate().current_dir(folder.path("")).env("CLICOLOR_FORCE", "1").env(variable, "1").args([
                "check",
                "-p",
                "policy.yaml",
                ".",
            ]),
            "",
        )
    };
    coloured("CLICOLOR_FORCE").says("\u{1b}[0m");
    coloured("NO_COLOR").never_says("\u{1b}");
}

#[test]
fn sarif_has_encoded_uris_help_and_stable_fingerprints() {
    let folder = hostile();
    let run = check(&folder, "sarif").exits(1).json()["runs"][0].take();
    let result = &run["results"][0];
    let place = serde_json::json!({"artifactLocation": {"uri": "a%20b%2Cc.json"}, "region": {"startLine": 12, "startColumn": 9}});
    assert_eq!((&result["ruleId"], &result["locations"][0]["physicalLocation"]), (&"host/not-allowed".into(), &place));
    assert!(run["tool"]["driver"]["rules"][0]["help"]["text"].as_str().unwrap().contains("hosts.allowed"));
    assert!(result["message"]["text"].as_str().unwrap().contains("[b\\](c)"));

    folder.write("a b,c.json", format!("\n\n{}", folder.read("a b,c.json")));
    assert_eq!(
        check(&folder, "sarif").json()["runs"][0]["results"][0]["partialFingerprints"],
        result["partialFingerprints"]
    );
    folder.pipe(&folder.read("a b,c.json"), "check -p policy.yaml --format sarif -").says("\"uri\": \"stdin\"");
    assert_eq!(
        check(&Folder::with_policy(POLICY), "sarif").exits(0).json()["runs"][0]["results"],
        serde_json::json!([])
    );
}

#[test]
fn junit_and_github_escape_what_objects_say() {
    check(&hostile(), "junit")
        .exits(1)
        .says("failures=\"1\"")
        .says("type=\"host/not-allowed\"")
        .says("spec.rules[0].host")
        .never_says("<a>");
    let output = check(&hostile(), "github").exits(1);
    assert!(output.stdout.starts_with("::error file=a b%2Cc.json,line=12,col=9,title=host/not-allowed"));
    assert_eq!(output.stdout.lines().count(), 1);
}

#[test]
fn the_exit_status_is_the_same_in_every_format() {
    let folder = hostile();
    for format in ["text", "json", "sarif", "junit", "github"] {
        folder.run(&format!("check -p policy.yaml --format {format} --fail-on warn .")).exits(0);
        folder.run(&format!("check -p policy.yaml --format {format} . gone.yaml")).exits(2).says("gone.yaml");
    }
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder =
        Folder::with_policy(POLICY).with("a.json", ingress("a", "s", &["a.example.org"]).to_string().repeat(1000));
    let mut command = fleetgate();
    command.current_dir(folder.path("")).args(["check", "-p", "policy.yaml", "a.json"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), Vec::new()));
}

#[test]
fn each_format_gives_a_rules_purpose_once() {
    let policy = "rules:
  - {name: sites, description: \"Each team has\\n its own zone\", link: 'https://wiki.example.com/sites', hosts: {allowed: []}, ingress: {requireTLS: true}}
  - {name: quiet, description: Nothing breaks this., hosts: {forbidden: [x.example.com]}}";
    let objects = ["a", "b"]
        .map(|name| crate::support::objects::ingress("shop", name, &["a.example.com", "b.example.com"]).to_string());
    let folder = Folder::with_policy(policy).with("a.json", objects.concat());
    for format in ["text", "json", "sarif", "junit", "github"] {
        let output =
            folder.run(&format!("check -p policy.yaml --format {format} a.json")).exits(1).never_says("Nothing breaks");
        for text in ["Each team has its own zone", "https://wiki.example.com/sites"] {
            assert_eq!(output.stdout.matches(text).count(), 1, "{}", output.stdout);
        }
    }
}
