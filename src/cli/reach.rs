//! `fleetgate reach`.

use std::path::PathBuf;

use super::check::one_of;
use super::inputs::{LiveArgs, PolicyArgs, ReadArgs, runtime};
use super::reader::{Paths, Reader};
use super::rendering::RenderArgs;
use super::{CommandError, CommandResult, output};
use crate::checks::Cluster;
use crate::manifests::Inputs;
use crate::offline::kinds_of;
use crate::offline::live::Target;
use crate::offline::reach::{self, Asked, Files};
use crate::policy::{ClusterSet, Policy};
use crate::reach::{Question, Sought};
use crate::report::reach::{Answers, Format};
use crate::values::text::{quoted, suggestion};
use crate::values::{Cidr, Glob, Ports};

const FORMATS: [(&str, Format); 4] =
    [("text", Format::Text), ("json", Format::Json), ("markdown", Format::Markdown), ("dot", Format::Dot)];

#[derive(clap::Args)]
#[command(after_help = "END is an address, a CIDR, a network of the policy, or NAMESPACE/NAME with * as a wildcard.\n\
    Exit status: 0, or 1 if --baseline finds an added connection, or 2 if something could not be read.")]
pub(super) struct Args {
    /// Only connections from this end
    #[arg(long, value_name = "END")]
    from: Option<String>,
    /// Only connections to this end
    #[arg(long, value_name = "END")]
    to: Option<String>,
    /// Only these ports, such as 443,8000-8100,53/UDP. One with no protocol is TCP
    #[arg(long = "port", value_name = "PORTS", value_delimiter = ',', value_parser = port_range)]
    ports: Vec<Ports>,
    /// List only what differs from these earlier files, as a path or as git:REVISION
    #[arg(long, value_name = "PATH", conflicts_with_all = ["contexts", "kubeconfig"])]
    baseline: Option<PathBuf>,
    /// How to write the answer
    #[arg(long, value_parser = one_of(FORMATS), default_value = "text")]
    format: Format,
    /// A policy file, for the names of its networks [default: $FLEETGATE_POLICY]
    #[arg(long, short, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The policy's cluster whose networks are meant
    #[arg(long, value_name = "NAME")]
    cluster: Option<String>,
    #[command(flatten)]
    read: ReadArgs,
    /// The cluster's Namespaces and Calico's Tiers, saved from `kubectl get -o yaml`
    #[arg(long, value_name = "PATH", conflicts_with_all = ["contexts", "kubeconfig"])]
    facts: Vec<PathBuf>,
    #[command(flatten)]
    live: LiveArgs,
    /// Files and folders of manifests, or - for standard input [default: the cluster's `manifests`]
    #[arg(value_name = "PATH", required_unless_present_any = ["contexts", "kubeconfig", "cluster"], conflicts_with_all = ["contexts", "kubeconfig"])]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    render: RenderArgs,
}

fn port_range(text: &str) -> Result<Ports, &'static str> {
    Ports::parse(text).ok_or("write a port from 1 to 65535, or a range, such as 443, 8000-8100 or 53/UDP")
}

/// `cluster` gives the policy's cluster, and is asked only for the name of a network.
fn sought<'p>(
    flag: &str,
    text: Option<&str>,
    cluster: impl Fn() -> Result<Option<&'p Cluster>, CommandError>,
) -> Result<Sought, CommandError> {
    let Some(text) = text else { return Ok(Sought::Anything) };
    let mistake = |words: String| Err(CommandError::Usage(format!("{flag} {} {words}", quoted(text))));
    // No namespace has a dot or a colon in its name.
    let pods = text.split_once('/').filter(|(namespace, name)| {
        !namespace.contains(['.', ':']) && !namespace.is_empty() && !name.is_empty() && !name.contains('/')
    });
    match (Cidr::parse_or_address(text), pods) {
        (Cidr::Valid(block), _) if block == block.trunc() => Ok(Sought::Addresses(block.into())),
        (Cidr::Valid(block), _) => mistake(format!("has host bits; write {} or {}", block.trunc(), block.addr())),
        (Cidr::Ambiguous(why), _) => mistake(format!("{why}; write it in plain decimal IPv4, or in IPv6")),
        (Cidr::Invalid, Some((namespace, name))) => {
            Ok(Sought::Pods { namespace: Glob::new(namespace), name: Glob::new(name) })
        }
        (Cidr::Invalid, None) => {
            let networks = cluster()?.map(|cluster| &cluster.networks);
            if let Some(addresses) = networks.and_then(|networks| networks.get(text)) {
                return Ok(Sought::Addresses((**addresses).clone()));
            }
            let remedy = match networks {
                Some(networks) => format!("for a network, {}", suggestion(text, networks.keys().map(String::as_str))),
                None => "a network needs --policy".to_owned(),
            };
            mistake(format!(
                "is no address, CIDR, network or NAMESPACE/NAME; write NAMESPACE/* for a namespace, and {remedy}"
            ))
        }
    }
}

impl Args {
    fn question(&self, policy: Option<&Policy>, cluster: Option<&str>) -> Result<Question, CommandError> {
        let cluster =
            || Ok(policy.map(|policy| policy.cluster(cluster)).transpose()?.map(|own| &*own.environment.cluster));
        let (from, to) =
            (sought("--from", self.from.as_deref(), cluster)?, sought("--to", self.to.as_deref(), cluster)?);
        if matches!((&from, &to), (Sought::Addresses(_), Sought::Addresses(_))) {
            let message = "--from and --to are both addresses, and policies bind only pods; make one of them NAMESPACE/NAME, or leave it out";
            return Err(CommandError::Usage(message.to_owned()));
        }
        let ports =
            if self.ports.is_empty() { Ports::all() } else { self.ports.iter().flat_map(Ports::iter).collect() };
        Ok(Question { from, to, ports })
    }

    fn ask(&self) -> Result<Answers, CommandError> {
        let named = PolicyArgs { policy: self.policy.clone(), cluster: None };
        let policy = named.path().map(|_| named.load(ClusterSet::All)).transpose()?;
        if self.live.is_given() { self.ask_clusters(policy.as_ref()) } else { self.ask_files(policy.as_ref()) }
    }

    fn ask_files(&self, policy: Option<&Policy>) -> Result<Answers, CommandError> {
        let question = self.question(policy, self.cluster.as_deref())?;
        let paths = match policy.filter(|_| self.paths.is_empty()) {
            Some(policy) => Paths::of_cluster(policy, policy.cluster(self.cluster.as_deref())?.name()),
            None => Some(Paths::given(&self.paths)).filter(|_| !self.paths.is_empty()),
        };
        let paths = paths.ok_or_else(Paths::missing)?;
        let judged = policy.map(|policy| kinds_of(&policy.clusters)).unwrap_or_default();
        let reader = Reader::new(&self.read, self.render.renderer(&self.read, &judged));
        let inputs = reader.inputs(&paths);
        let baseline = self.baseline.as_ref().map(|place| reader.earlier(place, &paths, &inputs));
        let files = Files {
            inputs: &inputs,
            facts: &Inputs::read(&self.facts),
            baseline: baseline.transpose()?,
            reading: reach::reading(self.read.options()),
            progress: output::progress,
        };
        Ok(files.ask(self.cluster.clone(), &question)?)
    }

    fn ask_clusters(&self, policy: Option<&Policy>) -> Result<Answers, CommandError> {
        self.render.refuse_for_clusters()?;
        if self.read.namespace.is_some() {
            let message = "--namespace is for files, and a cluster is read whole; narrow the question with --from 'NAMESPACE/*' or --to";
            return Err(CommandError::Usage(message.to_owned()));
        }
        let targets = self.live.targets(self.cluster.as_deref());
        let asked = |target| {
            let cluster = policy.and_then(|policy| Target::cluster_name(target, policy, None));
            Ok(Asked { target, question: self.question(policy, cluster)? })
        };
        let clusters = targets.iter().map(asked).collect::<Result<Vec<_>, CommandError>>()?;
        Ok(runtime()?.block_on(reach::ask_clusters(&clusters, &*output::object_counter())))
    }
}

pub(super) fn run(args: &Args) -> CommandResult {
    let mut answers = match args.ask() {
        Ok(answers) => answers,
        Err(failure) => {
            if args.format == Format::Json {
                let answers = Answers { errors: output::as_report(&failure).errors, ..Answers::default() };
                output::plain(|out| answers.write(args.format, out))?;
            }
            return Err(failure);
        }
    };
    answers.refuse_what_is_too_long(args.format);
    output::plain(|out| answers.write(args.format, out))?;
    if args.format != Format::Json {
        output::diagnostics(&answers.errors, &answers.notices);
    }
    let status = answers.exit_status();
    // The process ends here, and freeing each connection would only take time.
    std::mem::forget(answers);
    Ok(status)
}
