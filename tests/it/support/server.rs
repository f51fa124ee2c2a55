//! A running `fleetgate serve` or continuous audit.

use std::net::SocketAddr;
use std::process::Command;

use serde_json::Value;

use super::http::{Authority, get};
use super::{Folder, Process, eventually, fleetgate};

pub struct Daemon {
    process: Process,
    pub folder: Folder,
    pub webhook: SocketAddr,
    pub admin: SocketAddr,
}

impl Daemon {
    /// Its addresses must be `127.0.0.1:0`; the log tells the ports.
    pub fn start(folder: Folder, args: &[String]) -> Self {
        let log = std::fs::File::create(folder.path("log")).unwrap();
        let mut command = fleetgate();
        if folder.path("kubeconfig").exists() {
            command.env("KUBECONFIG", folder.path("kubeconfig"));
        }
        let mut process = Process(command.current_dir(folder.path("")).args(args).stderr(log).spawn().unwrap());
        let mut listening = None;
        eventually("it listens", || {
            assert!(process.0.try_wait().unwrap().is_none(), "{}", folder.read("log"));
            listening = folder
                .read("log")
                .lines()
                .find(|line| line.contains("listening"))
                .and_then(|line| serde_json::from_str::<Value>(line).ok());
            listening.is_some()
        });
        let address = |key| listening.as_ref().unwrap()[key].as_str().unwrap_or("127.0.0.1:0").parse().unwrap();
        Self { process, webhook: address("webhook"), admin: address("admin"), folder }
    }

    pub fn is_ready(&self) -> bool {
        get(self.admin, "/readyz").is_ok_and(|reply| reply.status == 200)
    }

    pub fn log(&self) -> String {
        self.folder.read("log")
    }

    pub fn metrics(&self) -> String {
        get(self.admin, "/metrics").unwrap().body
    }

    /// The sum of the series whose text starts so.
    pub fn metric(&self, series: &str) -> f64 {
        self.metrics()
            .lines()
            .filter(|line| line.starts_with(series))
            .map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap())
            .sum()
    }

    pub fn policy_hash(&self) -> String {
        self.metrics().lines().find(|line| line.starts_with("fleetgate_policy_info")).unwrap().to_owned()
    }

    pub fn terminate(&self) {
        assert!(
            Command::new("sh").args(["-c", &format!("kill -TERM {}", self.process.0.id())]).status().unwrap().success()
        );
    }

    pub fn exit_status(&mut self) -> Option<i32> {
        self.process.0.wait().unwrap().code()
    }
}

/// With a certificate in files.
pub struct Server {
    pub daemon: Daemon,
    pub authority: Authority,
}

impl Server {
    pub fn start(policy: &str, flags: &str) -> Self {
        Self::start_in(Folder::with_policy(policy), flags)
    }

    pub fn start_in(folder: Folder, flags: &str) -> Self {
        let authority = Authority::new();
        let (certificate, key) = authority.issue("127.0.0.1");
        let line = format!(
            "serve --policy policy.yaml --listen 127.0.0.1:0 --admin-listen 127.0.0.1:0 --tls-cert tls.crt --tls-key tls.key {flags}"
        );
        let args: Vec<_> = line.split_whitespace().map(str::to_owned).collect();
        let daemon = Daemon::start(folder.with("tls.crt", certificate).with("tls.key", key), &args);
        eventually("it is ready", || daemon.is_ready());
        Self { daemon, authority }
    }

    pub fn post(&self, route: &str, body: &str) -> super::http::Reply {
        self.authority.connect(self.daemon.webhook, None).post(route, body).unwrap()
    }

    pub fn ask(&self, route: &str, review: &Value) -> Value {
        let reply = self.post(route, &review.to_string());
        assert_eq!(reply.status, 200, "{}", reply.body);
        let answer: Value = serde_json::from_str(&reply.body).unwrap();
        assert_eq!((&answer["kind"], &answer["response"]["uid"]), (&review["kind"], &review["request"]["uid"]));
        answer["response"].clone()
    }

    pub fn set_policy(&self, policy: &str) {
        let before = self.daemon.policy_hash();
        self.daemon.folder.write("policy.yaml", format!("version: 1\n{policy}"));
        eventually("the policy is reloaded", || self.daemon.policy_hash() != before);
    }
}
