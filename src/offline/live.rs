//! Reading a live cluster, for `audit`, `init` and `diff`.

use std::sync::Arc;

use super::Session;
use crate::cluster::listing::list;
use crate::cluster::{Api, Credentials};
use crate::kinds::Kind;
use crate::manifests::{Diagnostic, Inputs, ReadOptions};
use crate::policy::{ClusterError, ClusterPolicy, Policy};

/// A cluster to read.
pub(crate) struct Target {
    pub(crate) credentials: Credentials,
    /// The policy's name for it, if the user gave one.
    pub(crate) cluster: Option<String>,
}

impl Target {
    pub(crate) async fn connect(&self) -> Result<Api, Diagnostic> {
        let context = self.credentials.context.as_deref().unwrap_or_default();
        Api::connect(&self.credentials).await.map_err(|error| Diagnostic::new(context, error))
    }

    /// The policy's cluster that it is: the one that the user gave, or else the one with the context's name.
    pub(crate) fn cluster_name<'a>(&'a self, policy: &Policy, api: Option<&'a Api>) -> Option<&'a str> {
        let has_clusters = policy.clusters.iter().any(|cluster| cluster.name().is_some());
        let context = self.credentials.context.as_deref().or(api.map(|api| &*api.name));
        self.cluster.as_deref().or(context.filter(|_| has_clusters))
    }

    pub(crate) fn cluster_in<'p>(
        &self,
        policy: &'p Policy,
        api: Option<&Api>,
    ) -> Result<&'p Arc<ClusterPolicy>, ClusterError> {
        policy.cluster(self.cluster_name(policy, api)).map_err(|error| match error {
            ClusterError::Unknown(name, help) if self.cluster.is_none() => ClusterError::Unknown(
                name,
                format!("say which the context is, as in --context CONTEXT=CLUSTER; {help}"),
            ),
            other => other,
        })
    }
}

/// What a cluster stores of these kinds, with the facts that the policies need. Failures become the inputs' errors.
pub(crate) async fn snapshot(
    api: &Api,
    clusters: Vec<Arc<ClusterPolicy>>,
    kinds: Vec<Kind<'static>>,
    namespace: Option<&str>,
) -> Session {
    let listing = list(api, &kinds, namespace).await;
    let mut session =
        Session::new(clusters, Inputs::of(listing.pages), ReadOptions { kinds, ..ReadOptions::default() });
    (session.inputs.errors, session.notices) = (listing.errors, listing.notices);
    if !session.inputs.errors.is_empty() && listing.listed.is_empty() {
        return session;
    }
    session.learn_isolation(&Inputs::default(), None);
    // Facts come from every namespace. What is already listed whole is not listed again.
    let (in_hand, wanted): (Vec<_>, Vec<_>) =
        session.fact_kinds().into_iter().partition(|kind| namespace.is_none() && listing.listed.contains(kind));
    let more = list(api, &wanted, None).await;
    in_hand.iter().chain(&more.listed).for_each(|kind| session.objects.mark_listed(kind));
    let unreadable = session.learn_stored(Some(&Inputs::of(more.pages)), wanted).err();
    // The errors of the inputs are reported when those are judged.
    let _ = session.learn_stored(None, in_hand);
    session.inputs.errors.extend(more.errors.into_iter().chain(unreadable.into_iter().flatten()));
    session
}
