//! Finding a cluster and its credentials, as kubectl does.

use std::error::Error;
use std::net::IpAddr;
use std::path::PathBuf;
use std::time::Duration;

use hyper::Uri;
use kube::config::{KubeConfigOptions, Kubeconfig, KubeconfigError};
use kube::{Client, Config};

use super::ApiError;

#[derive(Clone, Default)]
pub(crate) struct Credentials {
    pub(crate) kubeconfig: Option<PathBuf>,
    pub(crate) context: Option<String>,
    /// Whether `~/.kube/config` may be read. A server that writes must not stumble into whatever cluster is current.
    pub(crate) may_use_home: bool,
}

fn unconfigured(error: impl Error) -> ApiError {
    ApiError::Unconfigured(error.to_string())
}

/// A client, and the name of its kubeconfig's context. A pod's own account is used only where no context is chosen.
pub(super) async fn connect(credentials: &Credentials) -> Result<(Client, Option<String>), ApiError> {
    let file = read_kubeconfig(credentials).map_err(unconfigured)?;
    let context = credentials.context.clone().or(file.current_context.clone()).filter(|name| !name.is_empty());
    let mut config = match &context {
        Some(context) => of_context(file, context).await?,
        None if credentials.kubeconfig.is_some() => return Err(unconfigured(KubeconfigError::CurrentContextNotSet)),
        None => Config::incluster().map_err(|_| {
            ApiError::Unconfigured("no kubeconfig has a current context, and this is no pod".to_owned())
        })?,
    };
    config.connect_timeout = Some(Duration::from_secs(5));
    // An answer of 429, 503 or 504 is asked again, after `Retry-After` or a growing pause. Each caller sets a deadline.
    config.default_retry = true;
    Ok((Client::try_from(config).map_err(unconfigured)?, context))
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
    paths
        .iter()
        .filter(|path| path.exists())
        .try_fold(Kubeconfig::default(), |all, path| all.merge(Kubeconfig::read_from(path)?))
}

async fn of_context(file: Kubeconfig, context: &str) -> Result<Config, ApiError> {
    let stated_proxy = stated_proxy(&file, context);
    let options = KubeConfigOptions { context: Some(context.to_owned()), ..KubeConfigOptions::default() };
    let mut config = Config::from_custom_kubeconfig(file, &options).await.map_err(|error| match error {
        KubeconfigError::ParseNoProxy(cause) => ApiError::Proxy(cause.to_string()),
        other => unconfigured(other),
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

/// Whether the server is on loopback, or is below a domain that `NO_PROXY` lists without a leading dot.
fn is_never_proxied(server: &Uri, no_proxy: &str) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']).to_ascii_lowercase();
    let is_below = |domain: &str| format!(".{host}").ends_with(&format!(".{}", domain.trim().to_ascii_lowercase()));
    match host.parse::<IpAddr>() {
        Ok(address) => address.is_loopback(),
        Err(_) => host == "localhost" || no_proxy.split(',').any(is_below),
    }
}

#[test]
fn a_listed_domain_takes_in_the_names_below_it() {
    let is_direct = |server: &str| is_never_proxied(&server.parse().unwrap(), "other.org, Example.com");
    assert!(["https://api.example.com:6443", "https://localhost", "https://[::1]:1"].into_iter().all(is_direct));
    assert!(!["https://notexample.com", "https://10.0.0.1"].into_iter().any(is_direct));
}
