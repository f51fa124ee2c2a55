//! How many namespaces a rule's list of CIDRs leaves open, because nothing isolates them.

use super::facts::{KnownObjects, OfflineFacts};
use super::isolation::KnownIsolation;
use crate::cluster::Api;
use crate::cluster::listing::list;
use crate::engine::{self, Match, Request};
use crate::kinds::{Kind, View};
use crate::loading::today;
use crate::manifests::{Diagnostic, Found, Inputs, ReadOptions};
use crate::model::HostIndex;
use crate::policy::{ClusterPolicy, ClusterRule};
use crate::values::text::counted;
use crate::views::Direction;

/// Each rule and direction that limits CIDRs and does not require isolation.
fn limits(cluster: &ClusterPolicy) -> Vec<(&ClusterRule, Direction)> {
    let all = cluster.rules.all().iter().flat_map(|own| Direction::BOTH.map(|direction| (own, direction)));
    all.filter(|(own, direction)| own.rule.relies_on_isolation(*direction)).collect()
}

/// A notice for each such limit that leaves a namespace open. Without the right to list what that needs, there is none.
pub(super) async fn notices(api: &Api, cluster: &ClusterPolicy) -> Vec<Diagnostic> {
    let limits = limits(cluster);
    if limits.is_empty() {
        return Vec::new();
    }
    let kinds = Vec::from_iter([Kind::namespace()].into_iter().chain(View::Isolation.kinds(cluster.covers())));
    let listing = list(api, &kinds, None).await;
    if !listing.errors.is_empty() {
        return Vec::new();
    }
    let inputs = Inputs::of(listing.pages);
    let reading = ReadOptions { kinds: vec![Kind::namespace()], covers: cluster.covers(), ..ReadOptions::default() };
    let known = KnownIsolation::of(&inputs, &Inputs::default(), None, &reading);
    // For each limit whose rule selects the namespace, whether that is open.
    let are_open = |found: &Found| {
        let (objects, hosts) = (KnownObjects::default(), HostIndex::default());
        let facts = OfflineFacts { objects: &objects, hosts: &hosts, home: None };
        let (namespace, request) = (found.object.inside_itself(), Request::new(cluster, today(), &facts));
        let is_open = |(rule, direction): &(&ClusterRule, Direction)| {
            let is_selected = matches!(engine::explain(rule, &namespace, &request), Match::Yes);
            is_selected.then(|| matches!(known.now.isolate(&namespace, *direction), Ok(false)))
        };
        (!namespace.is_terminating()).then(|| Vec::from_iter(limits.iter().map(is_open)))
    };
    let namespaces = inputs.collect(&reading, are_open);
    let notice = |(place, (own, direction)): (usize, &(&ClusterRule, Direction))| {
        let selected = Vec::from_iter(namespaces.iter().filter_map(|each| each[place]));
        let (open, direction) = (selected.iter().filter(|is_open| **is_open).count(), direction.name());
        let message = format!(
            "the rule {} limits the CIDRs of {direction}, and leaves {open} of its {} open: no policy isolates all their \
             pods, and a pod with no policy has no limit; add `requireIsolation` to its `{direction}`",
            own.rule.name,
            counted(selected.len(), "namespace"),
        );
        (open > 0).then(|| Diagnostic::new(&api.name, message))
    };
    limits.iter().enumerate().filter_map(notice).collect()
}
