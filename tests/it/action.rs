//! The script behind the GitHub Action.

use std::process::Command;

use sha2::{Digest, Sha256};

use crate::support::file_server::FileServer;
use crate::support::{Folder, Output, fleetgate, project};

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[test]
fn the_action_passes_its_inputs_as_plain_arguments() {
    let folder = Folder::new()
        .with("my apps/a.yaml", std::fs::read(project("examples/manifests.yaml")).unwrap())
        .with("fleetgate/bin/.keep", "");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_fleetgate"), folder.path("fleetgate/bin/fleetgate")).unwrap();
    let mut action = Command::new(project("scripts/github-action"));
    action.arg("check").current_dir(folder.path("")).env("RUNNER_TEMP", folder.path("")).envs([
        ("INPUT_PATHS", "my apps\n"),
        ("INPUT_POLICY", ""),
        ("INPUT_BASELINE", ""),
        ("INPUT_ARGS", "--fail-on deny\n--as $(false)"),
    ]);
    Output::of(&mut action, "")
        .exits(1)
        .says("::error file=my apps/a.yaml,line=13,col=13,title=networkpolicy/cidr-forbidden");
}

#[test]
fn the_action_renders_each_clusters_manifests_and_otherwise_reads_the_whole_repository() {
    let folder = Folder::new().with("fleetgate/bin/.keep", "");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_fleetgate"), folder.path("fleetgate/bin/fleetgate")).unwrap();
    let act = |render: &str| {
        let mut action = Command::new(project("scripts/github-action"));
        action.envs(fleetgate().get_envs().filter_map(|(name, value)| Some((name, value?))));
        action.arg("check").current_dir(project("")).env("RUNNER_TEMP", folder.path(""));
        action.envs([("INPUT_PATHS", ""), ("INPUT_POLICY", "examples/gitops/fleetgate.yaml"), ("INPUT_BASELINE", "")]);
        Output::of(action.envs([("INPUT_ARGS", "--all-clusters"), ("INPUT_RENDER", render)]), "")
    };
    act("true").exits(1).says("::error file=examples/gitops/clusters/prod.yaml,line=12,col=7,title=host/not-allowed");
    act("false").says("--render --format github --all-clusters --policy=examples/gitops/fleetgate.yaml -- .`");
    act("yes").exits(2).says("must be true or false");
}

fn checksum(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

/// A release on loopback, whose binary only says how it was called, and a runner that installs it.
struct Runner {
    folder: Folder,
    server: FileServer,
    archive: String,
    sums: String,
}

impl Runner {
    fn new(source_key: &str) -> Self {
        let system = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
        let name =
            format!("fleetgate-{VERSION}-{system}-{}", if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" });
        let folder = Folder::new().with(&format!("{name}/fleetgate"), "#!/bin/sh\necho \"released: $*\"\n");
        let archive = format!("{name}.tar.gz");
        folder.tool(&format!("chmod +x {name}/fleetgate"));
        folder.tool(&format!("tar -czf {archive} {name}"));
        let files = [(&*archive, std::fs::read(folder.path(&archive)).unwrap()), ("SOURCE", source_key.into())];
        let sums = String::from_iter(files.iter().map(|(name, bytes)| format!("{}  {name}\n", checksum(bytes))));
        let runner = Self { server: FileServer::new(folder.path("")), folder, archive: archive.clone(), sums };
        files.into_iter().for_each(|(name, bytes)| runner.serve(name, bytes));
        runner.serve("SHA256SUMS", runner.sums.clone().into());
        runner
    }

    fn serve(&self, name: &str, bytes: Vec<u8>) {
        self.server.add(&format!("/v{VERSION}/{name}"), "application/octet-stream", bytes);
    }

    fn step(&self, step: &str, inputs: &[(&str, &str)]) -> Output {
        let mut action = Command::new(project("scripts/github-action"));
        action.arg(step).env("RUNNER_TEMP", self.folder.path("")).env("NO_PROXY", "*").env("no_proxy", "*");
        let unset = [
            "INPUT_VERSION",
            "INPUT_SHA256",
            "ACTION_REPOSITORY",
            "INPUT_PATHS",
            "INPUT_POLICY",
            "INPUT_BASELINE",
            "INPUT_ARGS",
        ];
        action.envs(unset.map(|name| (name, ""))).env("INPUT_RELEASES", format!("http://{}", self.server.address));
        Output::of(action.envs(inputs.iter().copied()), "")
    }

    fn has_binary(&self) -> bool {
        self.folder.path("fleetgate-release/fleetgate").exists()
    }
}

fn own_key() -> String {
    Output::of(Command::new(project("scripts/github-action")).arg("key"), "").exits(0).stdout
}

#[test]
fn the_action_runs_the_release_of_its_own_source() {
    let runner = Runner::new(&own_key());
    runner.step("download", &[("INPUT_SHA256", &checksum(runner.sums.as_bytes()))]).exits(0).says("found=true");
    runner.step("check", &[]).exits(0).says("released: check --format github -- .");
}

#[test]
fn the_action_builds_only_where_there_is_no_release() {
    let runner = Runner::new("key=another\n");
    runner.step("download", &[("INPUT_VERSION", VERSION)]).exits(0).says("found=true");
    runner.step("download", &[]).exits(0).says("found=false").says("is not that of the release");
    assert!(!runner.has_binary());
    let elsewhere = format!("http://{}/elsewhere", runner.server.address);
    runner.step("download", &[("INPUT_RELEASES", &elsewhere)]).exits(0).says("found=false").says("has no SHA256SUMS");
    runner.step("download", &[("INPUT_VERSION", "9.9.9")]).exits(2).says("v9.9.9 has no SHA256SUMS");
}

#[test]
fn the_action_refuses_what_it_cannot_verify() {
    let runner = Runner::new(&own_key());
    runner.step("download", &[("INPUT_SHA256", &checksum(b"other"))]).exits(2).says("the input sha256");
    runner.serve(&runner.archive, b"changed".into());
    runner.step("download", &[]).exits(2).says("does not have the checksum in SHA256SUMS").never_says("found=");
    assert!(!runner.has_binary());
}
