//! What every object has.

use super::{Kind, Shape};
use crate::document::{Gap, Node, Read};
use crate::settings::ObjectNames;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place<'a> {
    Namespace(&'a str),
    Cluster,
    /// A file that leaves the namespace to whoever applies it.
    Unstated,
}

#[derive(Clone)]
pub(crate) struct Object<'a> {
    pub(crate) root: Node<'a>,
    pub(crate) kind: Kind<'a>,
    /// An item of a list may not state it.
    pub(crate) api_version: &'a str,
    pub(crate) shape: Shape,
    pub(crate) place: Place<'a>,
    pub(crate) metadata: Node<'a>,
    pub(crate) spec: Node<'a>,
}

impl<'a> Object<'a> {
    pub(crate) fn new(root: Node<'a>, kind: Kind<'a>, place: Place<'a>) -> Self {
        let api_version = root.get("apiVersion").written().unwrap_or_default();
        Self {
            root,
            api_version,
            shape: kind.shape(),
            kind,
            place,
            metadata: root.get("metadata"),
            spec: root.get("spec"),
        }
    }

    /// An object from an API server, which states a namespace exactly when it has one.
    pub(crate) fn stored(root: Node<'a>, kind: Kind<'a>, api_version: &'a str) -> Self {
        let namespace = root.at(&["metadata", "namespace"]).written().filter(|namespace| !namespace.is_empty());
        Self { api_version, ..Self::new(root, kind, namespace.map_or(Place::Cluster, Place::Namespace)) }
    }

    /// An object from a file. It takes `namespace` if it states none.
    pub(crate) fn described(root: Node<'a>, kind: Kind<'a>, namespace: Option<&'a str>) -> Self {
        let place = match root.at(&["metadata", "namespace"]).text_or_empty() {
            _ if kind.is_cluster_scoped() => Place::Cluster,
            Ok("") => namespace.map_or(Place::Unstated, Place::Namespace),
            Ok(stated) => Place::Namespace(stated),
            Err(_) => Place::Unstated,
        };
        Self::new(root, kind, place)
    }

    /// Another version of the same object.
    pub(crate) fn revised<'b>(&self, root: Node<'b>) -> Object<'b>
    where
        'a: 'b,
    {
        Object::new(root, self.kind.clone(), self.place)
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

    /// Whether no message may quote its values. Its annotations can hold a copy of its data.
    pub(crate) fn is_secret(&self) -> bool {
        self.kind.is_core("Secret")
    }
}

impl ObjectNames for Object<'_> {
    fn namespace(&self) -> Read<&str> {
        match self.place {
            Place::Namespace(namespace) => Ok(namespace),
            Place::Cluster => Err(Gap::unknown(
                "the rule uses ${namespace}, and this kind has none",
                "limit the rule to namespaced kinds with match.kinds",
            )),
            Place::Unstated => {
                self.metadata.get("namespace").text()?;
                let gap =
                    Gap::unknown("it depends on the namespace, which the object does not state", "pass --namespace");
                Err(gap.at(self.metadata.pointer()))
            }
        }
    }

    fn name(&self) -> Read<&str> {
        let missing = || Gap::unknown("the rule uses ${name}, and the object has no name yet", "give it a name");
        self.metadata
            .get("name")
            .text()?
            .filter(|name| !name.is_empty())
            .ok_or_else(|| missing().at(self.metadata.pointer()))
    }
}

/// A label's or an annotation's value. The API server stores a null one as empty.
pub(crate) fn entry_text(entry: Node<'_>) -> Read<Option<&str>> {
    Ok(entry.text()?.or(entry.is_written().then_some("")))
}

/// As Go's `ParseBool` reads an annotation.
pub(crate) fn is_true(annotation: Node) -> Read<bool> {
    Ok(matches!(annotation.text_or_empty()?, "1" | "t" | "T" | "true" | "True" | "TRUE"))
}

/// The trimmed items of a comma-separated annotation. A placeholder leaves only its own item unknown.
pub(crate) fn comma_list(annotation: Node<'_>) -> Read<impl Iterator<Item = Read<&str>>> {
    let has_placeholders = annotation.is_unknown();
    let text = annotation.written().map_or_else(|| annotation.text_or_empty(), Ok)?;
    let mut depth = 0;
    let items = text.split(move |character| {
        depth += i32::from(matches!(character, '{' | '(')) - i32::from(matches!(character, '}' | ')'));
        character == ',' && (depth <= 0 || !has_placeholders)
    });
    Ok(items.map(str::trim).filter(|item| !item.is_empty()).map(move |item| {
        if has_placeholders && item.contains(['$', '{', '(']) { Err(annotation.mismatch("a string")) } else { Ok(item) }
    }))
}
