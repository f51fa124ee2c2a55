//! Cilium's endpoint selectors. A key may have a source, as `k8s:app` has, and some keys stand for a namespace.

use super::CiliumPolicy;
use crate::document::{Node, Read};
use crate::values::{Addresses, Term};
use crate::views::{BlockLimit, Formula, IpBlock, Label, LabelSelector, Listed, Peer, PodPeer, Selection};

const NAMESPACE: &str = "io.kubernetes.pod.namespace";
const NAMESPACE_LABELS: &str = "io.cilium.k8s.namespace.labels.";
const ACCOUNT: &str = "io.cilium.k8s.policy.serviceaccount";
const CLUSTER: &str = "io.cilium.k8s.policy.cluster";
const RESERVED: &str = "reserved";

/// What decides the limit that Cilium adds to a peer's selector.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// It adds the policy's namespace, unless the selector names namespaces or their labels.
    Namespace,
    /// It asks for some namespace, unless the selector has a condition on that.
    Cluster,
    /// A cluster-wide policy for endpoints that are starting. It adds nothing.
    Starting,
}

impl Place {
    pub(super) fn of(section: Node, policy: CiliumPolicy) -> Self {
        let names_init = |node: Node| node.key() == "reserved:init" || node.written() == Some("reserved:init");
        match policy {
            CiliumPolicy::Namespaced => Self::Namespace,
            CiliumPolicy::Clusterwide if section.get("endpointSelector").descendants().any(names_init) => {
                Self::Starting
            }
            CiliumPolicy::Clusterwide => Self::Cluster,
        }
    }
}

/// A key's source and its name. A key with no source is of any.
fn split(key: &str) -> (&str, &str) {
    match key.strip_prefix('$') {
        Some(name) => (RESERVED, name),
        None => key.split_once(':').unwrap_or(("any", key)),
    }
}

/// `None` for a key that no pod has.
fn label_of_pods(key: &str) -> Option<Label> {
    let ("any" | "k8s", name) = split(key) else { return None };
    Some(match (name, name.strip_prefix(NAMESPACE_LABELS)) {
        (_, Some(key)) => Label::of_namespace(key.to_owned()),
        (NAMESPACE, _) => Label::NamespaceName,
        (ACCOUNT, _) => Label::AccountName,
        (CLUSTER, _) => Label::Cluster,
        _ => Label::Own(name.to_owned()),
    })
}

fn on_pods(terms: Vec<Term>) -> Formula {
    Formula::all(terms.into_iter().map(|term| match label_of_pods(&term.key) {
        Some(label) => Formula::of_term(label, term),
        None if term.accepts(None) => Formula::TRUE,
        None => Formula::FALSE,
    }))
}

/// The pods that a policy's `endpointSelector` picks.
pub(super) fn subject(selector: Node, policy: CiliumPolicy) -> Read<Selection> {
    let is_local = policy == CiliumPolicy::Namespaced;
    let mut terms = LabelSelector(selector).terms()?;
    // Cilium writes the policy's own namespace over this one label, which comes first among the terms.
    let overwritten = format!("k8s:{NAMESPACE}");
    if is_local
        && selector.at(&["matchLabels", &overwritten]).is_written()
        && let Some(place) = terms.iter().position(|term| term.key == overwritten)
    {
        terms.remove(place);
    }
    Ok(Selection { is_local, formula: on_pods(terms) })
}

/// Whether the terms could hold for an address outside the cluster, which has this reserved label.
fn may_match_outside(terms: &[Term], reserved: &str) -> bool {
    terms.iter().all(|term| {
        let (source, name) = split(&term.key);
        // An address also has a label for each CIDR, name and group that a policy has for it.
        let looks_like_address =
            name.starts_with(|c: char| c.is_ascii_digit()) || (name.contains('.') && !name.contains('/'));
        let may_be_present = match source {
            "any" => looks_like_address && matches!(label_of_pods(&term.key), Some(Label::Own(_))),
            other => matches!(other, "cidr" | "fqdn" | "cidrgroup"),
        };
        if matches!(source, "any" | RESERVED) && name == reserved {
            return term.accepts(Some(""));
        }
        term.accepts(None) || (may_be_present && (source == "cidrgroup" || term.accepts(Some(""))))
    })
}

/// The outside addresses that a selector may match, where Cilium adds no namespace to it.
fn outside<'a>(selector: Node<'a>, terms: &[Term], has_reserved_key: bool) -> Option<IpBlock<'a>> {
    // In a cluster with one IP family, each has the label `world`. With two, it has that of its family.
    let families = [("world", Addresses::all()), ("world-ipv4", Addresses::ipv4()), ("world-ipv6", Addresses::ipv6())];
    let matched = Vec::from_iter(families.into_iter().filter(|(label, _)| may_match_outside(terms, label)));
    let has_known_sources = terms.iter().all(|term| matches!(split(&term.key).0, RESERVED | "k8s"));
    let is_certain = has_reserved_key && has_known_sources && matched.len() == 3;
    let addresses = matched.into_iter().map(|(_, addresses)| addresses).reduce(|all, more| all.union(&more))?;
    let doubt = "whether this selector matches outside addresses depends on Cilium's release and settings";
    let limit = (!is_certain).then(|| Box::new(BlockLimit::Doubt(doubt)));
    Some(IpBlock { limit, ..IpBlock::implied(selector, addresses).because("this selector can match reserved:world") })
}

/// Adds what one item of `toEndpoints` or `fromEndpoints` picks.
pub(super) fn add_endpoints<'a>(peers: &mut Listed<'a, Peer<'a>>, selector: Node<'a>, place: Place) -> Read<()> {
    selector.map()?;
    let terms = LabelSelector(selector).terms()?;
    let has_key = |test: &dyn Fn(&str) -> bool| {
        terms.iter().map(|term| split(&term.key)).any(|(source, name)| matches!(source, "any" | "k8s") && test(name))
    };
    let has_reserved_key = terms.iter().any(|term| split(&term.key).0 == RESERVED);
    let gets_no_namespace = has_reserved_key
        || has_key(&|name| name == NAMESPACE)
        || place == Place::Starting
        || (place == Place::Namespace && has_key(&|name| name.starts_with(NAMESPACE_LABELS)));
    let outside = gets_no_namespace.then(|| outside(selector, &terms, has_reserved_key)).flatten();
    let formula = on_pods(terms);
    let picks_pods = !formula.conjuncts().contains(&Formula::FALSE);
    if picks_pods {
        let is_local = place == Place::Namespace && !gets_no_namespace;
        peers.add(selector, Ok(Peer::Pods(PodPeer::Selected(Selection { is_local, formula }))));
    }
    match outside {
        Some(block) => peers.add(selector, Ok(block.into())),
        None if !picks_pods => peers.add(selector, Ok(Peer::Nodes)),
        None => {}
    }
    Ok(())
}
