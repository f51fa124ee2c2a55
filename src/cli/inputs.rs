//! The flags that several commands share.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::reader::{Paths, Reader};
use super::rendering::RenderArgs;
use super::{CommandError, output};
use crate::cluster::Credentials;
use crate::kinds::Kind;
use crate::loading::{self, LoadError, PolicySource};
use crate::manifests::{Diagnostic, Inputs, ReadOptions};
use crate::offline::live::Target;
use crate::offline::{Requester, Session, kinds_of, uncovered_kinds_of};
use crate::policy::{ClusterError, ClusterPolicy, ClusterSet, Policy};

#[derive(clap::Args)]
pub(super) struct PolicyArgs {
    /// The policy file [default: $FLEETGATE_POLICY, else the built-in starter policy]
    #[arg(long, short, value_name = "FILE")]
    pub(super) policy: Option<PathBuf>,
    /// The policy's cluster to judge for
    #[arg(long, value_name = "NAME")]
    pub(super) cluster: Option<String>,
}

/// The name that `init` gives a policy.
pub(super) const USUAL_POLICY: &str = "fleetgate.yaml";
const POLICY_VARIABLE: &str = "FLEETGATE_POLICY";

/// What stands for `--policy` where that is not given. An empty variable counts as unset.
pub(super) fn policy_from_environment() -> Option<PathBuf> {
    std::env::var_os(POLICY_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from)
}

impl PolicyArgs {
    /// `None` is the starter policy.
    pub(super) fn path(&self) -> Option<PathBuf> {
        self.policy.clone().or_else(policy_from_environment)
    }

    pub(super) fn source(&self) -> PolicySource {
        let path = self.path();
        if path.is_none() {
            // A file is never taken unasked: a pull request could add one.
            let advice = if Path::new(USUAL_POLICY).is_file() {
                format!("to use {USUAL_POLICY}, pass --policy {USUAL_POLICY} or set {POLICY_VARIABLE}")
            } else {
                "pass --policy, or write your own with `fleetgate init`".to_owned()
            };
            output::note("note", &format!("using the built-in starter policy; {advice}"));
        }
        PolicySource { path, cluster: self.cluster.clone() }
    }

    pub(super) fn load(&self, kept: ClusterSet) -> Result<Policy, LoadError> {
        let policy = self.source().load_for(kept)?;
        loading::expiry_warnings(&policy).for_each(|warning| output::note("warning", &warning));
        Ok(policy)
    }
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .map(|(name, value)| (name.to_owned(), value.to_owned()))
        .ok_or("write NAME=VALUE")
}

#[derive(clap::Args)]
pub(super) struct ReadArgs {
    /// The namespace of objects that state none
    #[arg(long, short, value_name = "NS")]
    pub(super) namespace: Option<String>,
    /// The value of a placeholder such as ${NAME} in the manifests
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = name_and_value)]
    vars: Vec<(String, String)>,
    /// Paths to leave out, as a .gitignore pattern
    #[arg(long = "exclude", value_name = "PATTERN")]
    pub(super) excludes: Vec<String>,
    /// Treat named files as if a folder's walk had found them: skip what plainly holds nothing that a rule sees
    #[arg(long)]
    pub(super) as_walked: bool,
}

impl ReadArgs {
    /// They name no kind yet.
    pub(super) fn options(&self) -> ReadOptions {
        ReadOptions {
            namespace: self.namespace.clone().filter(|name| !name.is_empty()),
            vars: self.vars.iter().cloned().collect(),
            ..ReadOptions::default()
        }
    }

    pub(super) fn session(&self, clusters: Vec<Arc<ClusterPolicy>>, inputs: Inputs) -> Session {
        let reading = ReadOptions {
            kinds: kinds_of(&clusters),
            covers: clusters.iter().flat_map(|cluster| cluster.covers().iter()).collect(),
            ..self.options()
        };
        let mut session = Session::new(clusters, inputs, reading);
        session.progress = output::progress;
        session
    }
}

/// What the cluster would know about a request, and a file does not.
#[derive(clap::Args)]
pub(super) struct RequestArgs {
    /// The user who sends the objects [default: none, so no `users` or `groups` match]
    #[arg(long = "as", value_name = "USER")]
    pub(super) user: Option<String>,
    /// A group of that user
    #[arg(long = "as-group", value_name = "GROUP", requires = "user")]
    pub(super) groups: Vec<String>,
    /// Namespaces, issuers, Ingresses, routes, IngressClasses and CRDs of the cluster, saved from `kubectl get -o yaml`
    #[arg(long, value_name = "PATH")]
    pub(super) facts: Vec<PathBuf>,
}

impl RequestArgs {
    pub(super) fn requester(&self) -> Option<Requester> {
        self.user.as_ref().map(|user| Requester::new(user, &self.groups))
    }
}

/// The flags of the commands that read files for some clusters of one policy.
#[derive(clap::Args)]
pub(super) struct SessionArgs {
    #[command(flatten)]
    pub(super) policy: PolicyArgs,
    /// Judge for every cluster of the policy
    #[arg(long, conflicts_with = "cluster")]
    all_clusters: bool,
    #[command(flatten)]
    pub(super) read: ReadArgs,
    #[command(flatten)]
    pub(super) request: RequestArgs,
}

/// The same, for the commands that can judge an object as an update.
#[derive(clap::Args)]
pub(super) struct JudgeArgs {
    #[command(flatten)]
    pub(super) session: SessionArgs,
    /// Earlier versions of the objects, as a path or as git:REVISION. An object found there is judged as an update
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,
}

/// The sessions of a run: one for the paths that were given, or else one for each cluster's `manifests`.
pub(super) struct Sessions {
    pub(super) all: Vec<Session>,
    /// A notice for each cluster that has none.
    pub(super) unjudged: Vec<Diagnostic>,
}

impl JudgeArgs {
    pub(super) fn open(&self, render: Option<&RenderArgs>, paths: &[PathBuf]) -> Result<Sessions, CommandError> {
        let SessionArgs { policy, all_clusters, .. } = &self.session;
        let policy =
            policy.load(if *all_clusters { ClusterSet::All } else { ClusterSet::Only(policy.cluster.as_deref()) })?;
        self.session.open(&policy, &[], self.baseline.as_deref(), render, paths)
    }
}

impl SessionArgs {
    pub(super) fn names_clusters(&self) -> bool {
        self.policy.path().is_some() && (self.all_clusters || self.policy.cluster.is_some())
    }

    pub(super) fn clusters(&self, policy: &Policy) -> Result<Vec<Arc<ClusterPolicy>>, ClusterError> {
        Ok(if self.all_clusters {
            policy.clusters.clone()
        } else {
            vec![policy.cluster(self.policy.cluster.as_deref())?.clone()]
        })
    }

    /// `more_kinds` are read beside those that the rules see.
    pub(super) fn open(
        &self,
        policy: &Policy,
        more_kinds: &[Kind<'static>],
        baseline: Option<&Path>,
        render: Option<&RenderArgs>,
        paths: &[PathBuf],
    ) -> Result<Sessions, CommandError> {
        let clusters = self.clusters(policy)?;
        let kinds = [&kinds_of(&clusters), more_kinds].concat();
        let reader = Reader::new(&self.read, render.and_then(|render| render.renderer(&self.read, &kinds)));
        let (mut parts, mut unjudged) = (Vec::new(), Vec::new());
        if paths.is_empty() {
            for cluster in clusters {
                match Paths::of_cluster(policy, cluster.name()) {
                    Some(own) => parts.push((vec![cluster], own)),
                    None => unjudged.push(Paths::missing_for(policy, cluster.name().unwrap_or_default())),
                }
            }
        } else {
            if clusters.len() > 1 && policy.manifests.values().any(|own| !own.is_empty()) {
                output::note(
                    "note",
                    "each path is judged for every cluster; name none to judge each cluster on its own `manifests`",
                );
            }
            parts.push((clusters, Paths::given(paths)));
        }
        if parts.is_empty() {
            return Err(Paths::missing());
        }

        let (facts, has_many) = (Inputs::read(&self.request.facts), parts.len() > 1);
        let open = |(clusters, paths): (Vec<_>, Paths)| {
            let uncovered = uncovered_kinds_of(&clusters);
            let mut session = self.read.session(clusters, reader.inputs(&paths));
            session.reading.kinds.extend_from_slice(more_kinds);
            (session.requester, session.notices) = (self.request.requester(), loading::notices(policy));
            let earlier = baseline.map(|place| reader.earlier(place, &paths, &session.inputs));
            session.learn(&facts, earlier.transpose().map_err(|error| vec![error])?)?;
            session.reading.uncovered = uncovered;
            if has_many {
                session.progress = |_| Box::new(|_| {});
            }
            Ok(session)
        };
        let all: Result<_, Vec<Diagnostic>> = if reader.renders() {
            parts.into_par_iter().with_max_len(1).map(open).collect()
        } else {
            parts.into_iter().map(open).collect()
        };
        Ok(Sessions { all: all?, unjudged })
    }
}

#[derive(clap::Args)]
pub(super) struct LiveArgs {
    /// The kubeconfig [default: $KUBECONFIG, else ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// A context to read, and the policy's cluster that it is, if the names differ
    #[arg(long = "context", value_name = "CONTEXT[=CLUSTER]")]
    contexts: Vec<String>,
}

impl LiveArgs {
    pub(super) fn is_given(&self) -> bool {
        self.kubeconfig.is_some() || !self.contexts.is_empty()
    }

    /// With no `--context`, the current one. `cluster` is for the contexts that name none.
    pub(super) fn targets(&self, cluster: Option<&str>) -> Vec<Target> {
        let target = |context: Option<&str>, cluster: Option<&str>| Target {
            credentials: Credentials {
                kubeconfig: self.kubeconfig.clone(),
                context: context.map(str::to_owned),
                may_use_home: true,
            },
            cluster: cluster.map(str::to_owned),
        };
        let named = |flag: &String| match flag.rsplit_once('=') {
            Some((context, cluster)) => target(Some(context), Some(cluster)),
            None => target(Some(flag), cluster),
        };
        if self.contexts.is_empty() { vec![target(None, cluster)] } else { self.contexts.iter().map(named).collect() }
    }
}

pub(super) fn runtime() -> Result<tokio::runtime::Runtime, CommandError> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?)
}
