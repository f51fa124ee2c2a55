//! Running fleetgate and the real tools around it.

pub mod cluster;
pub mod file_server;
pub mod http;
pub mod objects;
pub mod release;
pub mod scripted;
pub mod server;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub fn yaml(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// No command may find the developer's own cluster.
fn isolated(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(program);
    command.env("KUBECONFIG", "/dev/null").env_remove("KUBERNETES_SERVICE_HOST").env_remove("CLICOLOR_FORCE");
    command.env_remove("FLEETGATE_POLICY");
    for proxy in ["HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"] {
        command.env_remove(proxy);
    }
    command
}

/// The pinned tools if `make tools` has installed them, and then those on the PATH.
fn tool_folders() -> Vec<PathBuf> {
    let search = std::env::var_os("PATH").unwrap();
    std::iter::once(project(".tools/test/bin")).chain(std::env::split_paths(&search)).collect()
}

pub fn fleetgate() -> Command {
    let mut command = isolated(env!("CARGO_BIN_EXE_fleetgate"));
    command.env("PATH", std::env::join_paths(tool_folders()).unwrap());
    command
}

pub fn tool(name: &str) -> Command {
    let path = tool_folders().into_iter().map(|folder| folder.join(name)).find(|path| path.is_file());
    isolated(path.unwrap_or_else(|| panic!("{name} is missing: `make tools` installs it")))
}

#[derive(Debug)]
pub struct Output {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code().unwrap_or(-1), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn never_says(self, text: &str) -> Self {
        assert!(
            !self.stdout.contains(text) && !self.stderr.contains(text),
            "{text:?} in\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}\n{}\n{}", self.stdout, self.stderr))
    }

    /// These fields of each finding, joined by spaces.
    #[track_caller]
    pub fn columns(&self, fields: &[&str]) -> Vec<String> {
        let cell = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let row = |finding: &Value| fields.iter().map(|field| cell(&finding[field])).collect::<Vec<_>>().join(" ");
        self.json()["findings"].as_array().unwrap().iter().map(row).collect()
    }

    #[track_caller]
    pub fn findings(&self) -> Vec<String> {
        self.columns(&["outcome", "check", "pointer"])
    }
}

/// A temporary folder to run commands in.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With `policy.yaml`, which gets its `version`.
    pub fn with_policy(policy: &str) -> Self {
        Self::new().with("policy.yaml", format!("version: 1\n{policy}"))
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// In one step, as a mounted volume changes.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(".next"), content).unwrap();
        std::fs::rename(self.path(".next"), self.path(name)).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Every file outside `.git`, with its bytes.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let mut walk = ignore::WalkBuilder::new(self.path(""));
        let entries = walk.standard_filters(false).filter_entry(|entry| entry.file_name() != ".git").build();
        let files = entries.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
        files.map(|path| (path.clone(), std::fs::read(path).unwrap())).collect()
    }

    pub fn pipe(&self, input: &str, line: &str) -> Output {
        Output::of(fleetgate().current_dir(self.path("")).args(line.split_whitespace()), input)
    }

    pub fn run(&self, line: &str) -> Output {
        self.pipe("", line)
    }

    pub fn check(&self, rest: &str) -> Output {
        self.run(&format!("check --policy policy.yaml --format json {rest}"))
    }

    #[track_caller]
    pub fn tool(&self, line: &str) -> Output {
        let mut words = line.split_whitespace();
        Output::of(tool(words.next().unwrap()).current_dir(self.path("")).env("HOME", self.path("")).args(words), "")
            .exits(0)
    }
}

/// Waits for a state, never for a speed: the limit only ends a test that would hang.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(90), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// A child that ends with the test.
pub struct Process(pub std::process::Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}
