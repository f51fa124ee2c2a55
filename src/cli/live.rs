//! Reading live clusters, for `audit`, `init` and `diff`.

use std::path::PathBuf;
use std::sync::Arc;

use super::CommandError;
use super::judging::Session;
use crate::cluster::listing::list;
use crate::cluster::{Api, Credentials};
use crate::kinds::Kind;
use crate::manifests::{Diagnostic, Inputs, Reading};
use crate::policy::ClusterPolicy;

#[derive(clap::Args)]
pub(super) struct LiveArgs {
    /// The kubeconfig [default: $KUBECONFIG, else ~/.kube/config]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// A context to read, and the policy's cluster that it is, if the names differ
    #[arg(long = "context", value_name = "CONTEXT[=CLUSTER]")]
    contexts: Vec<String>,
}

pub(super) struct Target {
    pub(super) credentials: Credentials,
    /// As the flag maps it.
    pub(super) cluster: Option<String>,
}

impl LiveArgs {
    pub(super) fn is_given(&self) -> bool {
        self.kubeconfig.is_some() || !self.contexts.is_empty()
    }

    /// With no `--context`, the current one.
    pub(super) fn targets(&self) -> Vec<Target> {
        let target = |flag: Option<&String>| {
            let (context, cluster) = flag
                .map(|flag| {
                    flag.rsplit_once('=').map_or((&**flag, None), |(context, cluster)| (context, Some(cluster)))
                })
                .unzip();
            let credentials = Credentials {
                kubeconfig: self.kubeconfig.clone(),
                context: context.map(str::to_owned),
                may_use_home: true,
            };
            Target { credentials, cluster: cluster.flatten().map(str::to_owned) }
        };
        if self.contexts.is_empty() { vec![target(None)] } else { self.contexts.iter().map(Some).map(target).collect() }
    }
}

pub(super) fn runtime() -> Result<tokio::runtime::Runtime, CommandError> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?)
}

impl Target {
    pub(super) async fn connect(&self) -> Result<Api, Diagnostic> {
        Api::connect(&self.credentials)
            .await
            .map_err(|error| Diagnostic::new(self.credentials.context.as_deref().unwrap_or_default(), error))
    }
}

/// What a cluster stores of these kinds, with the facts that the policies need. Failures become the inputs' errors.
pub(super) async fn snapshot(
    api: &Api,
    clusters: Vec<Arc<ClusterPolicy>>,
    kinds: Vec<Kind<'static>>,
    namespace: Option<&str>,
) -> (Session, Vec<Diagnostic>) {
    let listing = list(api, &kinds, namespace).await;
    let mut session = Session::of(clusters, Inputs::of(listing.pages), Reading { kinds, ..Reading::default() });
    session.inputs.errors = listing.errors;
    let facts = session.fact_reading();
    if !session.inputs.errors.is_empty() && listing.listed.is_empty() {
        return (session, listing.notices);
    }
    // Facts come from every namespace. What is already listed whole is not listed again.
    let (in_hand, wanted): (Vec<_>, Vec<_>) =
        facts.kinds.iter().cloned().partition(|kind| namespace.is_none() && listing.listed.contains(kind));
    let more = list(api, &wanted, None).await;
    let in_hand = Reading { kinds: in_hand, ..Reading::default() };
    let learnt = [session.facts.learn(&Inputs::of(more.pages), &facts), session.facts.learn(&session.inputs, &in_hand)];
    in_hand.kinds.iter().chain(&more.listed).for_each(|kind| session.facts.mark_listed(&kind.group, &kind.name));
    let [of_more, _of_inputs] = learnt;
    session.inputs.errors.extend(more.errors.into_iter().chain(of_more.err().into_iter().flatten()));
    (session, listing.notices)
}
