//! What every object has.

use smallvec::SmallVec;

use super::defaults::Defaults;
use super::network::calico;
use super::{Kind, KnownKind, View};
use crate::document::{Gap, Node, Read};
use crate::values::Requirement;
use crate::views::{Body, Controllers, Exposure, Family, Traffic};

/// Where in a cluster an object lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place<'a> {
    Namespace(&'a str),
    Cluster,
    /// A file leaves the namespace to whoever applies it.
    Unstated,
}

impl<'a> Place<'a> {
    /// `None` for the cluster, and where no namespace is stated.
    pub(crate) fn namespace(self) -> Option<&'a str> {
        if let Self::Namespace(name) = self { Some(name) } else { None }
    }
}

/// What tells an object from all the others of its cluster. Calico's two API groups show the same objects.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ObjectId {
    family: Option<Family>,
    /// Its name in the table, which is empty for any other kind.
    pub(crate) kind: &'static str,
    is_cluster_scoped: bool,
    namespace: Option<String>,
    pub(crate) name: String,
}

impl ObjectId {
    pub(crate) fn place(&self) -> Place<'_> {
        match &self.namespace {
            Some(namespace) => Place::Namespace(namespace),
            None if self.is_cluster_scoped => Place::Cluster,
            None => Place::Unstated,
        }
    }
}

/// A Kubernetes object of any kind, borrowed from its document.
#[derive(Clone)]
pub(crate) struct Object<'a> {
    pub(crate) root: Node<'a>,
    pub(crate) kind: Kind<'a>,
    /// It is kept apart, because an item of a list may not state it.
    pub(crate) api_version: &'a str,
    known: Option<&'static KnownKind>,
    pub(crate) place: Place<'a>,
    pub(crate) metadata: Node<'a>,
    pub(crate) spec: Node<'a>,
}

impl<'a> Object<'a> {
    pub(crate) fn new(root: Node<'a>, kind: Kind<'a>, place: Place<'a>) -> Self {
        let api_version = root.get("apiVersion").written().unwrap_or_default();
        let (metadata, spec) = (root.get("metadata"), root.get("spec"));
        Self { root, api_version, known: kind.known(), kind, place, metadata, spec }
    }

    /// An object from an API server, which states a namespace exactly when it has one.
    pub(crate) fn stored(root: Node<'a>, kind: Kind<'a>, api_version: &'a str) -> Self {
        let namespace = root.at(&["metadata", "namespace"]).written().filter(|namespace| !namespace.is_empty());
        Self { api_version, ..Self::new(root, kind, namespace.map_or(Place::Cluster, Place::Namespace)) }
    }

    /// Another version of the same object.
    pub(crate) fn revised<'b>(&self, root: Node<'b>) -> Object<'b>
    where
        'a: 'b,
    {
        let revised = Object::new(root, self.kind.clone(), self.place);
        if revised.api_version.is_empty() { Object { api_version: self.api_version, ..revised } } else { revised }
    }

    pub(crate) fn id(&self) -> ObjectId {
        let family = self.known.and_then(|known| known.family);
        ObjectId {
            family,
            kind: self.known.map_or("", |known| known.name),
            is_cluster_scoped: self.place == Place::Cluster,
            namespace: self.place.namespace().map(str::to_owned),
            name: if family == Some(Family::Calico) { calico::shared_name(self) } else { self.shown_name() }.to_owned(),
        }
    }

    /// Whether it is only how some API shows an object of another kind.
    pub(crate) fn is_mirror(&self) -> bool {
        calico::is_mirror(self)
    }

    pub(crate) fn at(&self, place: Place<'a>) -> Self {
        Self { place, ..self.clone() }
    }

    pub(crate) fn is_namespace(&self) -> bool {
        self.kind.is_core("Namespace")
    }

    /// A Namespace as if it were inside itself, so that conditions on an object's namespace select it.
    pub(crate) fn inside_itself(&self) -> Self {
        self.at(self.name_field().text_or_empty().map_or(Place::Unstated, Place::Namespace))
    }

    pub(crate) fn is_inside_itself(&self) -> bool {
        self.place != Place::Cluster && self.is_namespace()
    }

    pub(crate) fn offers(&self, view: View) -> bool {
        self.known.is_some_and(|known| known.views.contains(&view))
    }

    /// Whether it offers the view where `Exposure::is_covered` holds.
    pub(crate) fn offers_when_covered(&self, view: View) -> bool {
        self.known.is_some_and(|known| known.covered_views.contains(&view))
    }

    pub(crate) fn is_primary(&self) -> bool {
        self.known.is_some_and(|known| known.is_primary)
    }

    /// The traffic that it opens, which is none for most kinds.
    pub(crate) fn traffic(&self) -> Traffic<'a> {
        Traffic::new(self.known.and_then(|known| known.traffic), self.root)
    }

    /// The hosts that it exposes, which are none for most kinds.
    pub(crate) fn exposure(&self, controllers: &'a Controllers) -> Exposure<'a> {
        let is_covered = self.known.is_some_and(|known| known.is_in(controllers.covers));
        let body =
            Body { metadata: self.metadata, annotations: self.annotations(), spec: self.spec, controllers, is_covered };
        Exposure::new(self.known.and_then(|known| known.exposure), body)
    }

    /// The values that a label could have on the nodes that it launches.
    pub(crate) fn node_label(&self, key: &str) -> Read<Requirement> {
        self.known.and_then(|known| known.node_label).map_or_else(|| Ok(Requirement::absent()), |read| read(self, key))
    }

    /// What the API server makes of one of its maps, before a webhook sees it.
    pub(crate) fn defaults_in(&self, map: Node) -> Defaults<'a> {
        let mut path: SmallVec<[&str; 8]> = map.lineage().map(Node::key).collect();
        path.reverse();
        match (&path[..], self.place, self.known.and_then(|known| known.defaults)) {
            (["metadata"], Place::Namespace(namespace), _) => {
                Defaults { replaced: Some(("namespace", namespace)), ..Defaults::default() }
            }
            (["spec", inner @ ..], _, Some(defaults)) => defaults(self, inner),
            _ => Defaults::default(),
        }
    }

    /// Its `generateName` while it has no name.
    pub(crate) fn name_field(&self) -> Node<'a> {
        let name = self.metadata.get("name");
        if matches!(name.text_or_empty(), Ok("")) { self.metadata.get("generateName") } else { name }
    }

    pub(crate) fn shown_name(&self) -> &'a str {
        self.name_field().written().unwrap_or_default()
    }

    pub(crate) fn shown_namespace(&self) -> Option<&'a str> {
        match self.place {
            Place::Namespace(namespace) => Some(namespace),
            Place::Cluster => None,
            Place::Unstated => self.metadata.get("namespace").written().filter(|written| !written.is_empty()),
        }
    }

    pub(crate) fn labels(&self) -> Node<'a> {
        self.metadata.get("labels")
    }

    pub(crate) fn annotations(&self) -> Node<'a> {
        self.metadata.get("annotations")
    }

    pub(crate) fn is_terminating(&self) -> bool {
        self.metadata.get("deletionTimestamp").content().is_some()
    }

    /// Whether it is a Secret or holds a private key, so that no message may quote its values.
    /// Its annotations can hold a copy of those.
    pub(crate) fn is_secret(&self) -> bool {
        self.kind.is_core("Secret")
            || self.known.and_then(|known| known.private_key).is_some_and(|keys| self.spec.at(keys).is_written())
    }

    /// The gap says why a rule that needs the namespace cannot have it.
    pub(crate) fn namespace(&self) -> Read<&str> {
        match self.place {
            Place::Namespace(namespace) => Ok(namespace),
            Place::Cluster => Err(Gap::unknown(
                "the rule uses ${namespace}, and this kind has none",
                "limit the rule to namespaced kinds with match.kinds",
            )),
            Place::Unstated => {
                let cause = match self.metadata.get("namespace").text_or_empty()? {
                    "" => "it depends on the namespace, which the object does not state",
                    _ => "it depends on the namespace, which a kustomization may replace",
                };
                Err(Gap::unknown(cause, "pass --namespace").at(self.metadata.pointer()))
            }
        }
    }

    pub(crate) fn name(&self) -> Read<&str> {
        let missing = || Gap::unknown("the rule uses ${name}, and the object has no name yet", "give it a name");
        self.metadata
            .get("name")
            .text()?
            .filter(|name| !name.is_empty())
            .ok_or_else(|| missing().at(self.metadata.pointer()))
    }
}
