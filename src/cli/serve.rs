//! `fleetgate serve`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::ByteSize;
use tracing::level_filters::LevelFilter;

use super::inputs::PolicyArgs;
use super::{CommandError, CommandResult};
use crate::budget::STACK_BYTES;
use crate::cluster::{Credentials, LiveFacts};
use crate::kinds::Kind;
use crate::values;
use crate::webhook::log::Log;
use crate::webhook::{self, CertificateSource, Options};

const MAX_WORKERS: usize = 8;
/// The API server's default request timeout, plus the staleness that a replica permits itself.
const USUAL_WRITE_TIME: Duration = Duration::from_secs(90);

pub(super) fn duration(text: &str) -> Result<Duration, &'static str> {
    let parsed = values::Duration::parse(text).filter(|duration| duration.0 < 100 * 365 * 86_400);
    parsed
        .map(|duration| Duration::from_secs(duration.0))
        .ok_or("write hours, minutes and seconds, such as 5s or 1h30m")
}

fn kind(text: &str) -> Result<Kind<'static>, &'static str> {
    Kind::parse(text).map(|kind| kind.to_static()).ok_or("write Kind.group, such as Secret.core")
}

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    policy: PolicyArgs,
    /// Where to serve /validate and /mutate, over TLS
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8443")]
    listen: SocketAddr,
    /// Where to serve /healthz, /readyz and /metrics, over plain HTTP
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8080")]
    admin_listen: SocketAddr,
    /// For a policy that needs facts, or for --tls-secret [default: $KUBECONFIG, else the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// Where host reservations and the self-managed Secret go [default: the credentials' namespace]
    #[arg(long, value_name = "NS")]
    own_namespace: Option<String>,
    /// The kinds that the webhook is registered for, to report others in the policy
    #[arg(long, value_name = "KINDS", value_delimiter = ',', value_parser = kind)]
    registered_kinds: Option<Vec<Kind<'static>>>,
    #[command(flatten)]
    log: LogArgs,

    /// The serving certificate, in PEM. It is reloaded when it changes [default: a throwaway one]
    #[arg(long, value_name = "FILE", requires = "tls_key", help_heading = "Certificates")]
    tls_cert: Option<PathBuf>,
    /// Its key, in PEM
    #[arg(long, value_name = "FILE", requires = "tls_cert", help_heading = "Certificates")]
    tls_key: Option<PathBuf>,
    /// Manage a CA and a serving pair in this Secret
    #[arg(long, value_name = "NAME", conflicts_with = "tls_cert", requires_all = ["service", "webhook_configuration"], help_heading = "Certificates")]
    tls_secret: Option<String>,
    /// The Service that the managed certificate is for
    #[arg(long, value_name = "NAME", requires = "tls_secret", help_heading = "Certificates")]
    service: Option<String>,
    /// The name of the two webhook configurations that get the managed CA
    #[arg(long, value_name = "NAME", requires = "tls_secret", help_heading = "Certificates")]
    webhook_configuration: Option<String>,
    /// The life of a managed certificate. It is renewed with a third left
    #[arg(long, value_name = "TIME", default_value = "2160h", value_parser = duration, help_heading = "Certificates")]
    cert_lifetime: Duration,
    /// The life of a managed CA. It is replaced with a third left
    #[arg(long, value_name = "TIME", default_value = "43800h", value_parser = duration, help_heading = "Certificates")]
    ca_lifetime: Duration,
    /// How long both configurations carry a new CA before it is served
    #[arg(long, value_name = "TIME", default_value = "5m", value_parser = duration, help_heading = "Certificates")]
    ca_trust_delay: Duration,
    /// Admit only clients with a certificate from a CA in this PEM file
    #[arg(long, value_name = "FILE", help_heading = "Certificates")]
    client_ca: Option<PathBuf>,
    /// And only with this common name
    #[arg(long = "client-name", value_name = "NAME", requires = "client_ca", help_heading = "Certificates")]
    client_names: Vec<String>,

    /// The largest request body
    #[arg(long, value_name = "SIZE", default_value = "8MiB", help_heading = "Limits")]
    max_body: ByteSize,
    /// The most connections, and so the most requests in flight
    #[arg(long, value_name = "COUNT", default_value_t = 512, value_parser = clap::value_parser!(u16).range(1..), help_heading = "Limits")]
    max_connections: u16,
    /// How long to keep serving after SIGTERM, while endpoints update
    #[arg(long, value_name = "TIME", default_value = "5s", value_parser = duration, help_heading = "Limits")]
    drain_delay: Duration,
    /// How long a new host stays reserved: more than the API server's request timeout plus 30s
    #[arg(long, value_name = "TIME", default_value = "100s", value_parser = duration, help_heading = "Limits")]
    reservation_lifetime: Duration,
}

#[derive(clap::Args)]
pub(super) struct LogArgs {
    /// The least grave lines to log. `info` has each denial and repair, and `debug` every review
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LogLevel,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
}

impl LogArgs {
    pub(super) fn start(&self) -> std::io::Result<Log> {
        webhook::log::start(match self.log_level {
            LogLevel::Error => LevelFilter::ERROR,
            LogLevel::Warn => LevelFilter::WARN,
            LogLevel::Info => LevelFilter::INFO,
            LogLevel::Debug => LevelFilter::DEBUG,
        })
    }
}

pub(super) fn run(args: Args) -> CommandResult {
    let usage = |message: &str| Err(CommandError::Usage(message.to_owned()));
    let identity =
        match (args.tls_cert.zip(args.tls_key), args.tls_secret.zip(args.service).zip(args.webhook_configuration)) {
            (Some((certificate, key)), _) => CertificateSource::Files { certificate, key },
            (_, Some(((secret, service), configuration))) => CertificateSource::SelfManaged {
                secret,
                service,
                configuration,
                leaf_life: args.cert_lifetime,
                authority_life: args.ca_lifetime,
                trust_delay: args.ca_trust_delay,
            },
            _ => CertificateSource::Throwaway,
        };
    if !args.listen.ip().is_loopback() && args.policy.path().is_none() {
        return usage("the built-in starter policy is served on loopback only; pass --policy");
    }
    if !args.listen.ip().is_loopback() && matches!(identity, CertificateSource::Throwaway) {
        return usage("a throwaway certificate is served on loopback only; pass --tls-cert and --tls-key");
    }
    if args.cert_lifetime.is_zero() || args.ca_lifetime / 3 <= args.ca_trust_delay {
        return usage(
            "certificates could expire before they are renewed; make --ca-lifetime over three times --ca-trust-delay, and --cert-lifetime over 0s",
        );
    }
    if !(1..=1 << 30).contains(&args.max_body.as_u64()) {
        return usage("--max-body must be from 1B to 1GiB");
    }
    let options = Options {
        policy: args.policy.source(),
        listen: args.listen,
        admin_listen: args.admin_listen,
        identity,
        client_ca: args.client_ca,
        client_names: args.client_names,
        registered_kinds: args.registered_kinds,
        requires_cluster: args.kubeconfig.is_some(),
        largest_body: args.max_body.as_u64() as usize,
        max_connections: args.max_connections.into(),
        drain_delay: args.drain_delay,
    };
    let credentials = Credentials { kubeconfig: args.kubeconfig, ..Credentials::default() };
    let facts = LiveFacts::new(credentials, args.own_namespace, args.reservation_lifetime);
    let _log = args.log.start()?;
    if args.reservation_lifetime <= USUAL_WRITE_TIME {
        tracing::warn!(
            "--reservation-lifetime is 90s or less: unless the API server's request timeout is shorter than usual, two namespaces can win one host"
        );
    }
    // On one core, a scheduler that shares work between threads only costs.
    let mut runtime = match std::thread::available_parallelism().map_or(1, usize::from) {
        1 => tokio::runtime::Builder::new_current_thread(),
        cores => {
            let mut runtime = tokio::runtime::Builder::new_multi_thread();
            runtime.worker_threads(cores.min(MAX_WORKERS));
            runtime
        }
    };
    let runtime = runtime.enable_all().thread_stack_size(STACK_BYTES).build()?;
    let served = runtime.block_on(webhook::serve(options, facts));
    runtime.shutdown_background();
    Ok(served.map(|()| 0)?)
}
