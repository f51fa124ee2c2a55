//! Finding a cluster and its credentials, as kubectl does.

use std::error::Error;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use hyper::Uri;
use ipnet::IpNet;
use kube::client::ClientBuilder;
use kube::client::retry::RetryPolicy;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};
use tower::buffer::BufferLayer;
use tower::retry::RetryLayer;

use super::ApiError;

/// As many as kubectl makes.
const MAX_RETRIES: u32 = 10;

#[derive(Clone, Default)]
pub(crate) struct Credentials {
    pub(crate) kubeconfig: Option<PathBuf>,
    pub(crate) context: Option<String>,
    /// Whether `~/.kube/config` may be read. A server that writes must not stumble into whatever cluster is current.
    pub(crate) may_use_home: bool,
}

fn unusable(error: impl Error) -> ApiError {
    ApiError::Kubeconfig(error.to_string())
}

/// A client, and the name of its kubeconfig's context. A pod's own account is used only where no context is chosen.
pub(super) async fn connect(credentials: &Credentials) -> Result<(Client, Option<String>), ApiError> {
    let file = read_kubeconfig(credentials).map_err(unusable)?;
    let context = credentials.context.clone().or(file.current_context.clone()).filter(|name| !name.is_empty());
    let mut config = match &context {
        Some(context) => of_context(file, context).await?,
        None if credentials.kubeconfig.is_some() => return Err(unusable(KubeconfigError::CurrentContextNotSet)),
        None => Config::incluster().map_err(|_| {
            ApiError::Unconfigured("no kubeconfig has a current context, and this is no pod".to_owned())
        })?,
    };
    config.connect_timeout = Some(Duration::from_secs(5));
    // An answer of 429, 503 or 504 is asked again, after `Retry-After` or a growing pause. kube's default goes on for
    // minutes, and hides the server's message all that time.
    config.default_retry = false;
    let retries =
        RetryPolicy::new(Duration::from_millis(50), Duration::from_millis(500), MAX_RETRIES, true).map_err(unusable)?;
    let client = ClientBuilder::try_from(config)
        .map_err(unusable)?
        .with_layer(&BufferLayer::new(1024))
        .with_layer(&RetryLayer::new(retries));
    Ok((client.build(), context))
}

/// Files that were not named outright may be missing.
fn read_kubeconfig(credentials: &Credentials) -> Result<Kubeconfig, KubeconfigError> {
    if let Some(path) = &credentials.kubeconfig {
        return Kubeconfig::read_from(path);
    }
    let paths: Vec<_> = match std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
        Some(list) => std::env::split_paths(&list).collect(),
        None => std::env::home_dir()
            .filter(|_| credentials.may_use_home)
            .map(|home| home.join(".kube/config"))
            .into_iter()
            .collect(),
    };
    let mut all = Kubeconfig::default();
    for path in paths.iter().filter(|path| path.exists()) {
        let mut file = Kubeconfig::read_from(path)?;
        // kubectl writes an empty one, which must not hide that of a later file.
        file.current_context.take_if(|name| name.is_empty());
        all = all.merge(file)?;
    }
    Ok(all)
}

async fn of_context(file: Kubeconfig, context: &str) -> Result<Config, ApiError> {
    let stated_proxy = stated_proxy(&file, context);
    let options = KubeConfigOptions { context: Some(context.to_owned()), ..KubeConfigOptions::default() };
    let mut config = Config::from_custom_kubeconfig(file, &options).await.map_err(|error| match error {
        KubeconfigError::ParseNoProxy(cause) => ApiError::Proxy(cause.to_string()),
        other => unusable(other),
    })?;
    // kube takes the proxy from the kubeconfig or the environment. These are the places where kubectl differs.
    let no_proxy =
        ["NO_PROXY", "no_proxy"].iter().filter_map(|name| std::env::var(name).ok()).find(|list| !list.is_empty());
    let no_proxy = no_proxy.unwrap_or_default();
    let proxy = stated_proxy.or(config.proxy_url.take().filter(|_| !is_never_proxied(&config.cluster_url, &no_proxy)));
    config.proxy_url = proxy.and_then(|proxy| match proxy.scheme() {
        Some(_) => Some(proxy),
        None => format!("http://{proxy}").parse().ok(),
    });
    Ok(config)
}

/// The cluster's `proxy-url`, which `NO_PROXY` has no say in.
fn stated_proxy(file: &Kubeconfig, context: &str) -> Option<Uri> {
    let cluster = &file.contexts.iter().find(|named| named.name == context)?.context.as_ref()?.cluster;
    file.clusters.iter().find(|named| named.name == *cluster)?.cluster.as_ref()?.proxy_url.as_ref()?.parse().ok()
}

/// Whether Go would go to the server directly. Its reading of `NO_PROXY` is wider than kube's.
fn is_never_proxied(server: &Uri, no_proxy: &str) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']).to_ascii_lowercase();
    let (address, port) = (host.parse::<IpAddr>().ok(), format!(":{}", server.port_u16().unwrap_or(443)));
    let is_listed = |item: &str| {
        let name = item.strip_suffix(&port).unwrap_or(item).trim_matches(['[', ']']);
        match address {
            _ if item == "*" => true,
            Some(address) => {
                name.parse() == Ok(address) || item.parse::<IpNet>().is_ok_and(|block| block.contains(&address))
            }
            None => match name.trim_start_matches('*') {
                zone if zone.starts_with('.') => host.ends_with(zone),
                domain => format!(".{host}").ends_with(&format!(".{domain}")),
            },
        }
    };
    host == "localhost"
        || address.is_some_and(|address| address.is_loopback())
        || no_proxy.to_ascii_lowercase().split(',').map(str::trim).any(is_listed)
}

#[test]
fn no_proxy_is_read_as_go_reads_it() {
    let list = "Example.com, .Zone.org,port.net:6443,10.0.0.1:6443,fd00::/8";
    let is_direct = |server: &str| is_never_proxied(&format!("https://{server}").parse().unwrap(), list);
    let direct =
        ["api.example.com:1", "a.zone.org", "a.port.net:6443", "10.0.0.1:6443", "[fd00::1]", "localhost", "[::1]:1"];
    assert!(direct.into_iter().all(is_direct));
    assert!(!["notexample.com", "zone.org", "port.net", "10.0.0.1", "[fe00::1]"].into_iter().any(is_direct));
}
