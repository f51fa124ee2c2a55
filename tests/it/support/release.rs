//! An installed chart, with stand-ins for the kubelet and for kube-proxy.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::cluster::{Cluster, free_port};
use super::server::Daemon;
use super::{Folder, Output, eventually, project};

pub const NAMESPACE: &str = "gate";
pub const CONFIGURATIONS: [&str; 2] = [
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations/fleetgate",
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/fleetgate",
];

/// Each pod's webhook and admin address, and whether its last probe passed.
type Endpoints = Arc<Mutex<Vec<(SocketAddr, SocketAddr, bool)>>>;

pub struct Release<'c> {
    cluster: &'c Cluster,
    port: u16,
    endpoints: Endpoints,
    pub pods: Vec<Daemon>,
}

impl<'c> Release<'c> {
    pub fn new(cluster: &'c Cluster) -> Self {
        cluster.add_namespace(NAMESPACE, json!({"pod-security.kubernetes.io/enforce": "restricted"}));
        Self { cluster, port: free_port(), endpoints: Endpoints::default(), pods: Vec::new() }
    }

    /// `verb` is `install` or `upgrade`.
    pub fn helm(&self, verb: &str, policy: Option<&str>, flags: &str) -> Output {
        let policy = policy.inspect(|policy| self.cluster.folder.write("policy.yaml", format!("version: 1\n{policy}")));
        let policy = if policy.is_some() { "--set-file policy=policy.yaml" } else { "" };
        let _ = std::os::unix::fs::symlink(project("charts/fleetgate"), self.cluster.folder.path("chart"));
        self.cluster.run(
            "helm",
            &format!("{verb} fleetgate ./chart/ -n {NAMESPACE} --set service.port={} {policy} {flags}", self.port),
            "",
        )
    }

    /// Installed, with two replicas that the API server reaches.
    pub fn running(cluster: &'c Cluster, policy: Option<&str>, flags: &str) -> Self {
        let mut release = Self::new(cluster);
        release.helm("install", policy, flags).exits(0);
        release.start();
        release
    }

    pub fn start(&mut self) {
        self.forward();
        // Together, as a Deployment starts them.
        let pods = std::thread::scope(|scope| {
            [(); 2].map(|()| scope.spawn(|| self.pod("fleetgate"))).map(|pod| pod.join().unwrap())
        });
        pods.into_iter().for_each(|pod| self.add(pod));
        self.wait_until_called();
    }

    pub fn wait_until_called(&self) {
        let reviews =
            || self.pods.iter().map(|pod| pod.metric("fleetgate_reviews_total{route=\"validate\"")).sum::<f64>();
        let before = reviews();
        eventually("the API server reaches a replica", || {
            self.cluster.dry_run(&super::objects::network_policy("a", "probe", "10.0.0.0/24")).code != 500
                && reviews() > before
        });
    }

    pub fn template(&self, deployment: &str) -> Value {
        self.cluster.get(&format!("/apis/apps/v1/namespaces/{NAMESPACE}/deployments/{deployment}")).ok()["spec"]["template"].take()
    }

    /// Runs the Deployment's own arguments, with only addresses and mount paths replaced.
    pub fn pod(&self, deployment: &str) -> Daemon {
        let spec = self.template(deployment)["spec"].take();
        let folder = Folder::new()
            .with("kubeconfig", self.cluster.kubeconfig_of(NAMESPACE, spec["serviceAccountName"].as_str().unwrap()));
        self.mount(&spec, &folder);
        let localize = |arg: &Value| match arg.as_str().unwrap() {
            arg if arg.contains("listen=") => format!("{}=127.0.0.1:0", arg.split('=').next().unwrap()),
            arg => arg.replace("=/etc/", "=etc/"),
        };
        Daemon::start(
            folder,
            &spec["containers"][0]["args"].as_array().unwrap().iter().map(localize).collect::<Vec<_>>(),
        )
    }

    /// As the kubelet does: a new folder, and then a swap of the link `..data`.
    fn mount(&self, spec: &Value, folder: &Folder) {
        for (volume, mount) in
            spec["volumes"].as_array().unwrap().iter().zip(spec["containers"][0]["volumeMounts"].as_array().unwrap())
        {
            assert_eq!(volume["name"], mount["name"]);
            let secret = volume["secret"]["secretName"].as_str();
            let source = secret.map_or_else(
                || format!("configmaps/{}", volume["configMap"]["name"].as_str().unwrap()),
                |name| format!("secrets/{name}"),
            );
            let stored = self.cluster.get(&format!("/api/v1/namespaces/{NAMESPACE}/{source}")).ok();
            let (root, version) = (
                &mount["mountPath"].as_str().unwrap()[1..],
                format!("..{}", stored["metadata"]["resourceVersion"].as_str().unwrap()),
            );
            for (key, value) in stored["data"].as_object().unwrap() {
                let text = value.as_str().unwrap();
                folder.write(
                    &format!("{root}/{version}/{key}"),
                    secret.map_or_else(|| text.into(), |_| BASE64_STANDARD.decode(text).unwrap()),
                );
                let _ = std::os::unix::fs::symlink(format!("..data/{key}"), folder.path(&format!("{root}/{key}")));
            }
            std::os::unix::fs::symlink(version, folder.path("link")).unwrap();
            std::fs::rename(folder.path("link"), folder.path(&format!("{root}/..data"))).unwrap();
        }
    }

    pub fn sync_volumes(&self) {
        let spec = self.template("fleetgate")["spec"].take();
        self.pods.iter().for_each(|pod| self.mount(&spec, &pod.folder));
    }

    pub fn sync_policy(&self) {
        let before = self.pods[0].policy_hash();
        self.sync_volumes();
        eventually("every replica has the new policy", || self.pods.iter().all(|pod| pod.policy_hash() != before));
    }

    pub fn add(&mut self, pod: Daemon) {
        self.endpoints.lock().unwrap().push((pod.webhook, pod.admin, false));
        eventually("the replica is an endpoint", || {
            self.endpoints.lock().unwrap().contains(&(pod.webhook, pod.admin, true))
        });
        self.pods.push(pod);
    }

    /// A rolling update: each replica goes once its successor is ready.
    pub fn roll(&mut self) {
        for _ in 0..self.pods.len() {
            self.add(self.pod("fleetgate"));
            let mut old = self.pods.remove(0);
            old.terminate();
            assert_eq!(old.exit_status(), Some(0), "{}", old.log());
        }
    }

    /// Listens at the Service's address, and sends each new connection to the next ready replica.
    fn forward(&self) {
        let service = self.cluster.get(&format!("/api/v1/namespaces/{NAMESPACE}/services/fleetgate")).ok();
        let listener = self
            .cluster
            .runtime
            .block_on(tokio::net::TcpListener::bind((service["spec"]["clusterIP"].as_str().unwrap(), self.port)))
            .unwrap();
        let probed = Arc::downgrade(&self.endpoints);
        std::thread::spawn(move || {
            while let Some(endpoints) = probed.upgrade() {
                let admins: Vec<_> = endpoints.lock().unwrap().iter().map(|endpoint| endpoint.1).collect();
                for (at, admin) in admins.into_iter().enumerate() {
                    let is_ready = super::http::get(admin, "/readyz").is_ok_and(|reply| reply.status == 200);
                    endpoints.lock().unwrap()[at].2 = is_ready;
                }
                std::thread::sleep(Duration::from_millis(200));
            }
        });
        let endpoints = self.endpoints.clone();
        self.cluster.runtime.spawn(async move {
            for turn in 0.. {
                let (mut client, _) = listener.accept().await.unwrap();
                let ready: Vec<_> =
                    endpoints.lock().unwrap().iter().filter(|endpoint| endpoint.2).map(|endpoint| endpoint.0).collect();
                let Some(target) = ready.get(turn % ready.len().max(1)).copied() else { continue };
                tokio::spawn(async move {
                    let mut pod = tokio::net::TcpStream::connect(target).await?;
                    pod.set_nodelay(true).and(client.set_nodelay(true))?;
                    tokio::io::copy_bidirectional(&mut client, &mut pod).await
                });
            }
        });
    }

    pub fn bundle(&self, configuration: &str) -> String {
        let encoded = self.cluster.get(configuration).ok()["webhooks"][0]["clientConfig"]["caBundle"].take();
        String::from_utf8(BASE64_STANDARD.decode(encoded.as_str().unwrap_or_default()).unwrap()).unwrap()
    }
}
