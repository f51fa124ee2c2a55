//! An API server on loopback whose answers a test writes, for what a real one does only under stress.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Request {
    /// Its method and its target, such as `GET /api?limit=1`.
    pub line: String,
    pub body: String,
    pub at: Instant,
}

pub struct Answer {
    pub code: u16,
    pub headers: &'static str,
    pub body: String,
}

impl Answer {
    pub fn json(value: Value) -> Self {
        Self { code: 200, headers: "", body: value.to_string() + "\n" }
    }

    /// A page of Ingresses. A watcher reads any kind from it.
    pub fn list(items: impl IntoIterator<Item = Value>, next: &str) -> Self {
        let (metadata, items) = (json!({"resourceVersion": "7", "continue": next}), Value::from_iter(items));
        Self::json(
            json!({"apiVersion": "networking.k8s.io/v1", "kind": "IngressList", "metadata": metadata, "items": items}),
        )
    }

    pub fn refusal(code: u16, reason: &str) -> Self {
        Self { code, ..Self::json(status(code, reason)) }
    }

    /// A watch that ends at once.
    pub fn events(events: impl IntoIterator<Item = (&'static str, Value)>) -> Self {
        let lines =
            events.into_iter().map(|(change, object)| json!({"type": change, "object": object}).to_string() + "\n");
        Self { code: 200, headers: "", body: lines.collect() }
    }
}

pub fn status(code: u16, reason: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code, "reason": reason, "message": reason})
}

/// A script gets each request but those of discovery, and how many it has had for the same path and verb.
type Script = dyn Fn(&Request, usize) -> Answer + Send + Sync;

pub struct Scripted {
    pub address: SocketAddr,
    requests: Arc<Mutex<Vec<Request>>>,
}

/// Each group has the version `v1`, with one namespaced kind.
const GROUPS: [(&str, &str, &str); 3] = [
    ("networking.k8s.io", "Ingress", "ingresses"),
    ("coordination.k8s.io", "Lease", "leases"),
    ("pca.example.com", "Signer", "signers"),
];

fn discovery(line: &str) -> Option<Value> {
    let version = |group: &str| json!({"groupVersion": format!("{group}/v1"), "version": "v1"});
    if line == "GET /apis" {
        let groups = GROUPS.map(
            |(group, ..)| json!({"name": group, "versions": [version(group)], "preferredVersion": version(group)}),
        );
        return Some(json!({"apiVersion": "v1", "kind": "APIGroupList", "groups": groups}));
    }
    let (group, kind, plural) = GROUPS.into_iter().find(|(group, ..)| line == format!("GET /apis/{group}/v1"))?;
    let resource = json!({"name": plural, "singularName": "", "kind": kind, "namespaced": true, "verbs": ["get", "list", "watch"]});
    Some(
        json!({"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": format!("{group}/v1"), "resources": [resource]}),
    )
}

fn read_request(stream: &mut BufReader<TcpStream>) -> Option<Request> {
    let head: Vec<_> = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = String::new();
    stream.take(length.unwrap_or(0)).read_to_string(&mut body).ok()?;
    Some(Request { line: head.first()?.trim_end_matches(" HTTP/1.1").to_owned(), body, at: Instant::now() })
}

fn serve(stream: TcpStream, requests: &Mutex<Vec<Request>>, script: &Script) -> Option<()> {
    let mut stream = BufReader::new(stream);
    let mut request = read_request(&mut stream)?;
    // It is its own proxy too.
    if request.line.starts_with("CONNECT ") {
        requests.lock().unwrap().push(request);
        stream.get_mut().write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
        request = read_request(&mut stream)?;
    }
    let verb =
        |request: &Request| (request.line.split('?').next().map(str::to_owned), request.line.contains("watch=true"));
    let mut all = requests.lock().unwrap();
    let earlier = all.iter().filter(|other| verb(other) == verb(&request)).count();
    all.push(request.clone());
    drop(all);
    let Answer { code, headers, body } =
        discovery(&request.line).map_or_else(|| script(&request, earlier), Answer::json);
    let head =
        format!("HTTP/1.1 {code} Scripted\r\nConnection: close\r\nContent-Length: {}\r\n{headers}\r\n", body.len());
    stream.get_mut().write_all((head + &body).as_bytes()).ok()
}

impl Scripted {
    pub fn start(script: impl Fn(&Request, usize) -> Answer + Send + Sync + 'static) -> Self {
        let (listener, requests) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::<Mutex<Vec<Request>>>::default());
        let (address, seen, script) = (listener.local_addr().unwrap(), requests.clone(), Arc::new(script));
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (seen, script) = (seen.clone(), script.clone());
                std::thread::spawn(move || serve(stream, &seen, &*script));
            }
        });
        Self { address, requests }
    }

    pub fn kubeconfig(&self) -> String {
        kubeconfig(json!({"server": format!("http://{}", self.address)}))
    }

    /// The requests so far whose lines hold this text.
    pub fn requests(&self, text: &str) -> Vec<Request> {
        self.requests.lock().unwrap().iter().filter(|request| request.line.contains(text)).cloned().collect()
    }
}

pub fn kubeconfig(cluster: Value) -> String {
    let contexts = json!([{"name": "scripted", "context": {"cluster": "c", "user": "u", "namespace": "gate"}}]);
    let (clusters, users) = (json!([{"name": "c", "cluster": cluster}]), json!([{"name": "u", "user": {}}]));
    json!({"apiVersion": "v1", "kind": "Config", "current-context": "scripted", "clusters": clusters, "users": users, "contexts": contexts}).to_string()
}
