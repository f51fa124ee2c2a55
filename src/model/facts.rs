//! What a check may ask about a cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use super::{Claim, Holder, Owner};
use crate::document::{Node, Read};
use crate::kinds::{Object, Place, Shape, entry_text};
use crate::values::text::quoted;

pub(crate) type Labels = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum FactKind {
    Namespaces,
    Issuers,
    Hosts,
    /// The pool behind a `kubectl scale`, for rules that select by more than its name.
    NodePools,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct IssuerKey {
    pub(crate) group: String,
    pub(crate) kind: String,
    pub(crate) name: String,
}

impl IssuerKey {
    pub(crate) const GROUP: &str = "cert-manager.io";

    /// Empty parts take cert-manager's defaults.
    pub(crate) fn new(group: &str, kind: &str, name: &str) -> Self {
        let or = |text: &str, default: &str| if text.is_empty() { default } else { text }.to_owned();
        Self { group: or(group, Self::GROUP), kind: or(kind, "Issuer"), name: name.to_owned() }
    }

    pub(crate) fn is_external(&self) -> bool {
        self.group != Self::GROUP
    }

    /// External issuers follow cert-manager in naming their kinds.
    pub(crate) fn is_cluster_wide(&self) -> bool {
        self.kind.contains("Cluster")
    }
}

impl fmt::Display for IssuerKey {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let group = if self.is_external() { format!(".{}", self.group) } else { String::new() };
        write!(formatter, "{}{group} {}", self.kind, quoted(&self.name))
    }
}

/// What one object tells about its cluster.
pub(crate) enum Fact {
    /// With no labels if they hold a placeholder.
    Namespace(String, Option<Arc<Labels>>),
    /// With its namespace, which is empty if it has or states none.
    Issuer(IssuerKey, String),
    Hosts(Owner, BTreeSet<Claim>),
}

impl Fact {
    pub(crate) fn of(object: &Object) -> Option<Self> {
        let name = object.shown_name();
        let namespace = if let Place::Namespace(namespace) = object.place { namespace } else { "" };
        if object.kind.is_core("Namespace") {
            let label = |label: Node| Some((label.key().to_owned(), entry_text(label).ok()??.to_owned()));
            let labels =
                object.labels().entries().ok().and_then(|labels| labels.map(label).collect::<Option<Labels>>());
            Some(Self::Namespace(name.to_owned(), labels.map(Arc::new)))
        } else if object.shape == Shape::Ingress {
            Some(Self::Hosts(Owner { namespace: namespace.into(), name: name.into() }, Claim::held_by(object)))
        } else {
            let issuer = IssuerKey::new(&object.kind.group, &object.kind.name, name);
            let namespace = if issuer.is_cluster_wide() { "" } else { namespace };
            issuer.kind.ends_with("Issuer").then(|| Self::Issuer(issuer, namespace.to_owned()))
        }
    }
}

/// Answers come from memory. A source that lacks one says why, and may fetch it for another try.
pub(crate) trait Facts {
    fn namespace_labels(&self, namespace: &str) -> Read<Arc<Labels>>;

    /// `namespace` is empty for a cluster-wide issuer.
    fn issuer_exists(&self, issuer: &IssuerKey, namespace: &str) -> Read<bool>;

    /// An Ingress outside `namespace` whose host overlaps. `is_new`: the stored object lacks this claim.
    fn host_owner(&self, claim: &Claim, namespace: &str, is_new: bool) -> Read<Option<Holder>>;
}
