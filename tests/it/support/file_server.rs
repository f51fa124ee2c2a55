//! A server on loopback that is a chart repository, an OCI registry and a Git server, and that counts its requests.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use serde_json::json;
use sha2::{Digest, Sha256};

use super::tool;

const MANIFEST_TYPE: &str = "application/vnd.oci.image.manifest.v1+json";

#[derive(Default)]
struct State {
    /// For each path, its content type and its bytes.
    files: HashMap<String, (&'static str, Vec<u8>)>,
    /// It is served under any path that Git asks for.
    repository: PathBuf,
    requests: Vec<String>,
}

pub struct FileServer {
    /// The host and the port.
    pub address: String,
    state: Arc<Mutex<State>>,
}

fn digest(bytes: &[u8]) -> String {
    format!("sha256:{}", String::from_iter(Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}"))))
}

impl FileServer {
    pub fn new(repository: PathBuf) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap().to_string(),
            state: Arc::new(Mutex::new(State { repository, ..State::default() })),
        };
        let state = server.state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                std::thread::spawn(move || answer(&stream, &state));
            }
        });
        server
    }

    pub fn add(&self, path: &str, content_type: &'static str, bytes: impl Into<Vec<u8>>) {
        self.state.lock().unwrap().files.insert(path.to_owned(), (content_type, bytes.into()));
    }

    /// Serves a packaged chart from `/charts`, and from the registry's `charts`. Gives its manifest's digest.
    pub fn add_chart(&self, name: &str, version: &str, archive: &[u8]) -> String {
        let metadata = json!({"apiVersion": "v2", "name": name, "version": version, "urls": [format!("{name}.tgz")]});
        self.add(
            "/charts/index.yaml",
            "text/yaml",
            json!({"apiVersion": "v1", "entries": {name: [metadata]}}).to_string(),
        );
        self.add(&format!("/charts/{name}.tgz"), "application/gzip", archive);

        let blob = |media_type: &str, bytes: &[u8]| {
            self.add(&format!("/v2/charts/{name}/blobs/{}", digest(bytes)), "application/octet-stream", bytes);
            json!({"mediaType": format!("application/vnd.cncf.helm.{media_type}"), "digest": digest(bytes), "size": bytes.len()})
        };
        let (config, layer) =
            (blob("config.v1+json", metadata.to_string().as_bytes()), blob("chart.content.v1.tar+gzip", archive));
        let manifest =
            json!({"schemaVersion": 2, "mediaType": MANIFEST_TYPE, "config": config, "layers": [layer]}).to_string();
        for reference in [version, &digest(manifest.as_bytes())] {
            self.add(&format!("/v2/charts/{name}/manifests/{reference}"), MANIFEST_TYPE, &*manifest);
        }
        self.add(
            &format!("/v2/charts/{name}/tags/list"),
            "application/json",
            json!({"name": name, "tags": [version]}).to_string(),
        );
        digest(manifest.as_bytes())
    }

    /// The paths that were asked for since the last call. A connection that asked for nothing counts too.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.state.lock().unwrap().requests)
    }
}

/// Git's smart protocol is its own `upload-pack`, once to list the references and once to send them.
fn upload_pack(repository: &PathBuf, request: Option<Vec<u8>>) -> (&'static str, Vec<u8>) {
    let mut command = tool("git");
    command
        .args(["upload-pack", "--stateless-rpc"])
        .args(request.is_none().then_some("--advertise-refs"))
        .arg(repository);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(request.as_deref().unwrap_or_default()).unwrap();
    let output = child.wait_with_output().unwrap().stdout;
    match request {
        Some(_) => ("application/x-git-upload-pack-result", output),
        None => (
            "application/x-git-upload-pack-advertisement",
            [b"001e# service=git-upload-pack\n0000", &output[..]].concat(),
        ),
    }
}

fn answer(mut stream: &TcpStream, state: &Mutex<State>) {
    let mut reader = BufReader::new(stream);
    let head = Vec::from_iter(reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty()));
    let mut words = head.first().map_or("", String::as_str).split([' ', '?']);
    let (method, path) = (words.next().unwrap_or_default(), words.next().unwrap_or_default());
    let length = head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).unwrap();

    let mut state = state.lock().unwrap();
    state.requests.push(path.to_owned());
    let found = match path {
        _ if path.ends_with("/info/refs") => Some(upload_pack(&state.repository, None)),
        _ if path.ends_with("/git-upload-pack") => Some(upload_pack(&state.repository, Some(body))),
        _ => state.files.get(path).cloned(),
    };
    let status = if found.is_some() { "200 OK" } else { "404 Not Found" };
    let (content_type, bytes) = found.unwrap_or(("text/plain", Vec::new()));
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {content_type}\r\nContent-Length: {}\r\nDocker-Content-Digest: {}\r\nConnection: close\r\n\r\n",
        bytes.len(),
        digest(&bytes)
    );
    let _ = stream.write_all(&[head.as_bytes(), if method == "HEAD" { &[] } else { &bytes }].concat());
}
