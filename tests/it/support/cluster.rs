//! A real etcd and kube-apiserver on loopback, driven through `kube`.

use std::collections::BTreeMap;
use std::net::TcpListener;
use std::process::Stdio;
use std::sync::{Mutex, MutexGuard};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http_body_util::BodyExt;
use serde_json::{Value, json};

use super::http::Authority;
use super::server::Server;
use super::{Folder, Output, Process, eventually, project, tool};

/// One at a time: each takes a core to start, and Services of two would share addresses.
static TURN: Mutex<()> = Mutex::new(());

/// Outside the range that the system hands to clients, so nothing takes it before it is bound.
pub fn free_port() -> u16 {
    static NEXT: std::sync::atomic::AtomicU16 = std::sync::atomic::AtomicU16::new(0);
    let next =
        || 12_000 + (std::process::id() % 100) as u16 * 200 + NEXT.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
    std::iter::repeat_with(next).find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).unwrap()
}

#[derive(Debug)]
pub struct Answer {
    /// 0 if the API server could not be reached.
    pub code: u16,
    pub body: Value,
    pub warnings: String,
}

impl Answer {
    pub fn is_ok(&self) -> bool {
        (200..300).contains(&self.code)
    }

    pub fn message(&self) -> &str {
        self.body["message"].as_str().unwrap_or_default()
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert!(self.is_ok(), "{self:?}");
        self.body
    }

    #[track_caller]
    pub fn denied(self, check: &str, field: &str) {
        assert!(self.code == 403 && self.message().contains(&format!("[{check}] {field}:")), "{self:?}");
    }

    #[track_caller]
    pub fn warned(self, check: &str, field: &str) -> Value {
        assert!(self.warnings.contains(&format!("[{check}] {field}:")), "{self:?}");
        self.ok()
    }
}

pub struct Cluster {
    api_server: Mutex<Option<Process>>,
    _etcd: Process,
    pub folder: Folder,
    ports: [u16; 2],
    authority: Authority,
    client: kube::Client,
    pub runtime: tokio::runtime::Runtime,
    _turn: MutexGuard<'static, ()>,
}

fn kubeconfig(port: u16, authority: &Authority, token: &str) -> String {
    let cluster = json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority-data": BASE64_STANDARD.encode(&authority.pem)});
    json!({
        "apiVersion": "v1", "kind": "Config", "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}, {"name": "gone", "cluster": {"server": "https://127.0.0.1:1"}}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": (["test", "gone"].map(|name| json!({"name": name, "context": {"cluster": name, "user": "test"}}))),
    })
    .to_string()
}

pub fn collection(object: &Value) -> String {
    let (version, kind) = (object["apiVersion"].as_str().unwrap(), object["kind"].as_str().unwrap().to_lowercase());
    let plural = kind
        .strip_suffix('y')
        .filter(|stem| !stem.ends_with('a'))
        .map_or_else(|| format!("{kind}{}", if kind.ends_with('s') { "es" } else { "s" }), |stem| format!("{stem}ies"));
    let namespace = object["metadata"]["namespace"]
        .as_str()
        .map(|namespace| format!("/namespaces/{namespace}"))
        .unwrap_or_default();
    format!("/{}/{version}{namespace}/{plural}", if version == "v1" { "api" } else { "apis" })
}

pub fn path(object: &Value) -> String {
    format!("{}/{}", collection(object), object["metadata"]["name"].as_str().unwrap())
}

impl Cluster {
    pub fn start() -> Self {
        let turn = TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        let ([api, etcd, peer], authority) = ([(); 3].map(|()| free_port()), Authority::new());
        let (certificate, key) = authority.issue("127.0.0.1");
        let folder = Folder::new()
            .with("api.crt", certificate)
            .with("api.key", key)
            .with("tokens", "admin,admin,1,system:masters\n");
        folder.write("kubeconfig", kubeconfig(api, &authority, "admin"));
        let (client_url, peer_url) = (format!("http://127.0.0.1:{etcd}"), format!("http://127.0.0.1:{peer}"));
        let flags = format!(
            "--data-dir etcd --unsafe-no-fsync --listen-client-urls {client_url} --advertise-client-urls {client_url} --listen-peer-urls {peer_url}"
        );
        let process = Process(
            tool("etcd").current_dir(folder.path("")).args(flags.split(' ')).stderr(Stdio::null()).spawn().unwrap(),
        );
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let client = runtime.block_on(async {
            let file = kube::config::Kubeconfig::read_from(folder.path("kubeconfig")).unwrap();
            let mut config = kube::Config::from_custom_kubeconfig(file, &Default::default()).await.unwrap();
            // A retry would hide a failed request.
            config.default_retry = false;
            kube::Client::try_from(config).unwrap()
        });
        let cluster = Self {
            api_server: Mutex::default(),
            _etcd: process,
            folder,
            ports: [api, etcd],
            authority,
            client,
            runtime,
            _turn: turn,
        };
        cluster.restart();
        cluster.add_namespace("a", json!({}));
        cluster.add_namespace("b", json!({}));
        cluster
    }

    /// Kills the API server, if it runs, and starts another on the same storage.
    pub fn restart(&self) {
        let mut slot = self.api_server.lock().unwrap();
        *slot = None;
        let [api, etcd] = self.ports;
        let flags = format!(
            "--etcd-servers=http://127.0.0.1:{etcd} --secure-port={api} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 \
             --service-cluster-ip-range=127.0.1.0/24 --endpoint-reconciler-type=none --authorization-mode=RBAC --token-auth-file=tokens \
             --tls-cert-file=api.crt --tls-private-key-file=api.key --service-account-key-file=api.crt \
             --service-account-signing-key-file=api.key --service-account-issuer=https://test.invalid"
        );
        let log = std::fs::File::create(self.folder.path("api.log")).unwrap();
        let process = slot.insert(Process(
            tool("kube-apiserver")
                .current_dir(self.folder.path(""))
                .args(flags.split_whitespace())
                .stderr(log)
                .spawn()
                .unwrap(),
        ));
        eventually("the API server is ready", || {
            assert!(process.0.try_wait().unwrap().is_none(), "{}", self.folder.read("api.log"));
            self.get("/readyz").is_ok()
        });
    }

    /// Runs the real controller that deletes namespaces, under its own service account or under the admin's.
    pub fn namespace_controller(&self, has_own_account: bool) -> Process {
        let flags = format!(
            "--kubeconfig=kubeconfig --controllers=namespace-controller --leader-elect=false --secure-port=0 \
             --use-service-account-credentials={has_own_account}"
        );
        let mut command = tool("kube-controller-manager");
        command.current_dir(self.folder.path("")).args(flags.split_whitespace()).stderr(Stdio::null());
        Process(command.spawn().unwrap())
    }

    pub fn send(&self, method: &str, path: &str, content_type: &str, body: &Value) -> Answer {
        self.send_with(method, path, &[("content-type", &format!("application/{content_type}"))], body)
    }

    pub fn send_with(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &Value) -> Answer {
        let request = hyper::Request::builder().method(method).uri(path);
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let request =
            request.body(if body.is_null() { Vec::new() } else { body.to_string().into_bytes() }.into()).unwrap();
        self.runtime.block_on(async {
            let Ok(response) = self.client.send(request).await else {
                return Answer { code: 0, body: Value::Null, warnings: String::new() };
            };
            let (head, body) = response.into_parts();
            let warnings = head
                .headers
                .get_all("warning")
                .iter()
                .map(|warning| warning.to_str().unwrap().replace("\\\"", "\""))
                .collect();
            let bytes = body.collect().await.map(|body| body.to_bytes()).unwrap_or_default();
            Answer { code: head.status.as_u16(), body: serde_json::from_slice(&bytes).unwrap_or_default(), warnings }
        })
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, "json", &Value::Null)
    }

    pub fn items(&self, path: &str) -> Vec<Value> {
        self.get(path).ok()["items"].as_array().unwrap().clone()
    }

    pub fn create(&self, object: &Value) -> Answer {
        self.send("POST", &collection(object), "json", object)
    }

    pub fn dry_run(&self, object: &Value) -> Answer {
        self.send("POST", &format!("{}?dryRun=All", collection(object)), "json", object)
    }

    pub fn apply(&self, object: &Value) -> Answer {
        self.send("PATCH", &format!("{}?fieldManager=test&force=true", path(object)), "apply-patch+yaml", object)
    }

    pub fn patch(&self, path: &str, patch: &str) -> Answer {
        self.send("PATCH", path, "merge-patch+json", &super::yaml(patch))
    }

    pub fn delete(&self, path: &str) -> Answer {
        self.send("DELETE", path, "json", &Value::Null)
    }

    pub fn add_namespace(&self, name: &str, labels: Value) {
        self.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}}))
            .ok();
    }

    pub fn run(&self, program: &str, line: &str, input: &str) -> Output {
        let mut command = if program == "fleetgate" { super::fleetgate() } else { tool(program) };
        command
            .current_dir(self.folder.path(""))
            .env("HOME", self.folder.path(""))
            .env("KUBECONFIG", self.folder.path("kubeconfig"));
        Output::of(command.args(line.split_whitespace()), input)
    }

    /// Our own small ones. Those of the same name below the folder that `FLEETGATE_CRDS` names replace them.
    pub fn install_crds(&self, groups: &[&str]) {
        let folders =
            [project("tests/data/crds")].into_iter().chain(std::env::var_os("FLEETGATE_CRDS").map(Into::into));
        let mut files = BTreeMap::new();
        for entry in folders.flat_map(|folder| ignore::WalkBuilder::new(folder).standard_filters(false).build()) {
            let entry = entry.unwrap();
            let name = entry.file_name().to_str().unwrap().to_owned();
            if groups.iter().any(|group| name.starts_with(group)) {
                files.insert(name, entry.into_path());
            }
        }
        let text: String = files.values().map(|path| std::fs::read_to_string(path).unwrap() + "\n---\n").collect();
        self.run("kubectl", "create -f -", &text).exits(0);
        self.run("kubectl", "wait --for condition=Established crd --all", "").exits(0);
    }

    pub fn kubeconfig_of(&self, namespace: &str, account: &str) -> String {
        let token = self.send(
            "POST",
            &format!("/api/v1/namespaces/{namespace}/serviceaccounts/{account}/token"),
            "json",
            &json!({"spec": {}}),
        );
        kubeconfig(self.ports[0], &self.authority, token.ok()["status"]["token"].as_str().unwrap())
    }

    /// Both configurations, by URL.
    pub fn register(&self, server: &Server) {
        for (kind, route) in [("Mutating", "mutate"), ("Validating", "validate")] {
            let resources = ["networkpolicies", "ingresses", "nodepools", "nodepools/*", "destinationrules"];
            let webhook = json!({
                "name": format!("{route}.example.com"), "admissionReviewVersions": ["v1"], "sideEffects": "NoneOnDryRun",
                "clientConfig": {"url": format!("https://{}/{route}", server.daemon.webhook), "caBundle": BASE64_STANDARD.encode(&server.authority.pem)},
                "rules": [{"apiGroups": ["*"], "apiVersions": ["*"], "resources": resources, "operations": ["*"]}],
            });
            let (version, kind) = ("admissionregistration.k8s.io/v1", format!("{kind}WebhookConfiguration"));
            self.create(
                &json!({"apiVersion": version, "kind": kind, "metadata": {"name": "test"}, "webhooks": [webhook]}),
            )
            .ok();
            eventually("the API server calls it", || {
                self.dry_run(&super::objects::network_policy("a", "probe", "10.0.0.0/24"));
                server.daemon.metric(&format!("fleetgate_reviews_total{{route=\"{route}\"")) > 0.0
            });
        }
    }
}
