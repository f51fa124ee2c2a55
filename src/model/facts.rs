//! What a check may ask about a cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};

use super::{Claim, Contender, Holder};
use crate::document::{Node, Read};
use crate::kinds::{Object, Place, entry_text};
use crate::views::IssuerKey;

pub(crate) type Labels = BTreeMap<String, String>;

/// Something that a policy needs to know of a cluster.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum FactKind {
    Namespaces,
    Issuers,
    Hosts,
    /// The pool behind a `kubectl scale`, for rules that select by more than its name.
    NodePools,
    /// The policies that isolate each namespace.
    Isolation,
}

/// What is kept of a Namespace.
#[derive(Default)]
pub(crate) struct NamespaceFact {
    pub(crate) labels: Labels,
    /// Its annotations, finalizers and the like, for expressions. `None` if they hold a placeholder, or were not kept.
    pub(crate) json: Option<Arc<str>>,
}

impl NamespaceFact {
    /// `None` if they cannot be read.
    pub(crate) fn labels_of(namespace: &Object) -> Option<Labels> {
        let label = |label: Node| Some((label.key().to_owned(), entry_text(label).ok()??.to_owned()));
        namespace.labels().entries().ok()?.map(label).collect()
    }
}

/// What one object tells about its cluster. Its hosts are told by `Claim`.
pub(crate) enum Fact {
    /// A namespace's name and its content, which is `None` if its labels hold a placeholder.
    Namespace(String, Option<Arc<NamespaceFact>>),
    /// An issuer and its namespace, which is empty if it has or states none.
    Issuer(IssuerKey, String),
}

impl Fact {
    pub(crate) fn of(object: &Object) -> Option<Self> {
        let name = object.shown_name();
        if object.kind.is_core("Namespace") {
            let labels = NamespaceFact::labels_of(object);
            let fact = labels.map(|labels| Arc::new(NamespaceFact { labels, json: namespace_json(object) }));
            return Some(Self::Namespace(name.to_owned(), fact));
        }
        let issuer = IssuerKey::new(&object.kind.group, &object.kind.name, name);
        let namespace = match object.place {
            Place::Namespace(namespace) if !issuer.is_cluster_wide() => namespace,
            _ => "",
        };
        issuer.kind.ends_with("Issuer").then(|| Self::Issuer(issuer, namespace.to_owned()))
    }
}

/// The fields that Kubernetes shows an expression as `namespaceObject`.
fn namespace_json(namespace: &Object) -> Option<Arc<str>> {
    const HIDDEN: [&str; 3] = ["managedFields", "ownerReferences", "selfLink"];
    let shown = Vec::from_iter(namespace.metadata.children().filter(|field| !HIDDEN.contains(&field.key())));
    if shown.iter().flat_map(|field| field.descendants()).any(|field| field.is_unknown()) {
        return None;
    }
    let metadata: Value = shown.iter().map(|field| (field.key(), field.to_value())).collect();
    let or = |field: Node, default: Value| if field.children().is_empty() { default } else { field.to_value() };
    let spec = or(namespace.spec, json!({"finalizers": ["kubernetes"]}));
    let status = or(namespace.root.get("status"), json!({"phase": "Active"}));
    Some(json!({"metadata": metadata, "spec": spec, "status": status}).to_string().into())
}

/// The object that an update replaces. Most reviews never need it, so it is read on demand.
pub(crate) trait Stored {
    fn root(&self) -> Node<'_>;

    /// How many of its values have been read so far.
    fn values_in_memory(&self) -> usize {
        self.root().value_count()
    }
}

impl Stored for Node<'_> {
    fn root(&self) -> Node<'_> {
        *self
    }
}

/// Answers come from memory. A source that lacks one says why, and may fetch it for another try.
pub(crate) trait Facts {
    fn namespace(&self, name: &str) -> Read<Arc<NamespaceFact>>;

    /// The Namespace as JSON.
    fn namespace_json(&self, name: &str) -> Read<Arc<str>>;

    /// `namespace` is empty for a cluster-wide issuer.
    fn issuer_exists(&self, issuer: &IssuerKey, namespace: &str) -> Read<bool>;

    /// An object outside the contender's namespace whose host overlaps. `is_new` says that the stored object lacks this claim.
    fn host_owner(&self, claim: &Claim, own: &Contender, is_new: bool) -> Read<Option<Holder>>;
}
