//! `--render`, where a test needs more than a scenario can say: links, servers, and tools that misbehave.

mod confinement;
mod online;
mod overlays;
mod tools;

use std::os::unix::fs::PermissionsExt;

use crate::support::{Folder, Output, fleetgate};

const POLICY: &str = "rules: [{name: sites, hosts: {allowed: ['*.example.com']}}]";
const DENIED: &str = "deny host/not-allowed /spec/rules/0/host";
const CHART: &str = "{apiVersion: v2, name: web, version: 1.0.0}";

fn site(name: &str, host: &str) -> String {
    format!(
        "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {{name: {name}}}\nspec:\n  rules:\n    - host: {host}\n"
    )
}

fn flux_kustomization(name: &str, source: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: kustomize.toolkit.fluxcd.io/v1\nkind: Kustomization\nmetadata: {{name: {name}, namespace: flux-system}}\n\
        spec: {{sourceRef: {{kind: GitRepository, name: {source}}}, {spec}}}\n"
    )
}

fn application(source: &str) -> String {
    format!(
        "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: web}}\nspec: {{destination: {{namespace: shop}}, source: {source}}}\n"
    )
}

fn write_script(folder: &Folder, name: &str, body: &str) {
    // A shell writes it, since a file that this process has open for writing could not be run by another thread's child.
    folder.write("script", format!("#!/bin/sh\n{body}\n"));
    std::fs::create_dir_all(folder.path(name).parent().unwrap()).unwrap();
    folder.tool(&format!("cp script {name}"));
    std::fs::set_permissions(folder.path(name), std::fs::Permissions::from_mode(0o755)).unwrap();
}

/// Runs `check --render` in `repo`, with the policy, the cache and the temporary files beside that, and `bin` on the PATH.
fn render(folder: &Folder, rest: &str) -> Output {
    let mut command = fleetgate();
    let search = command.get_envs().find(|(name, _)| *name == "PATH").unwrap().1.unwrap().to_owned();
    let search = std::env::join_paths([folder.path("bin")].into_iter().chain(std::env::split_paths(&search))).unwrap();
    std::fs::create_dir_all(folder.path("tmp")).unwrap();
    command.current_dir(folder.path("repo")).env("PATH", search).env("TMPDIR", folder.path("tmp"));
    command.env("HOME", folder.path("home")).env("XDG_CACHE_HOME", folder.path("cache"));
    let line = format!("check --render --policy ../policy.yaml --format json {rest}");
    let output = Output::of(command.args(line.split_whitespace()), "");
    assert!(folder.path("tmp").read_dir().unwrap().next().is_none(), "a temporary file was left behind");
    output
}
