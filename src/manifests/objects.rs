//! From a document to the objects in it, as kubectl would send them.

use rayon::prelude::*;

use super::documents::FileReader;
use super::found::Written;
use super::{Diagnostic, Found, Provenance, Visited};
use crate::document::{Content, Node};
use crate::kinds::{Kind, Object, Place};
use crate::values::text::quoted;
use crate::yaml::Chunk;

/// kubectl reads a `kind` or an `apiVersion` that is no string as an empty one.
fn is_blank(field: Node) -> bool {
    field.written().is_none_or(str::is_empty)
}

/// The objects that an object holds, and that its controller will create.
fn templates_in<'a>(object: &Object<'a>, node: Node<'a>) -> Vec<Node<'a>> {
    let templates: Vec<_> = match (&*object.kind.group, &*object.kind.name) {
        ("kro.run", "ResourceGraphDefinition") => {
            node.at(&["spec", "resources"]).children().map(|resource| resource.get("template")).collect()
        }
        ("template.openshift.io" | "", "Template") => node.get("objects").children().collect(),
        _ => return Vec::new(),
    };
    templates.into_iter().filter(|template| template.is_map()).collect()
}

/// Why a document has no type to be judged under. Each number is an offset in the file.
enum Untyped {
    /// It is no Kubernetes object, or plainly none that a rule sees.
    Foreign,
    Template(usize),
    /// It has a covered kind's name and no `apiVersion`. Other tools' files use such names, and no cluster takes it.
    Unversioned(usize),
    Mistake(usize, String),
}

impl Untyped {
    fn at(node: Node, message: impl Into<String>) -> Self {
        Self::Mistake(node.span().start, message.into())
    }
}

impl<T: Send> FileReader<'_, T> {
    pub(super) fn objects_in(&self, document: Chunk, root: Node) -> Visited<T> {
        let items = root.get("items");
        match root.get("kind").written() {
            Some(kind) if items.is_list() || (items.is_written() && kind.ends_with("List")) => {
                self.each(document, items.children().collect(), Some(root)).in_container()
            }
            _ => self.object(Written { document, node: root }, None),
        }
    }

    fn each(&self, document: Chunk, nodes: Vec<Node>, list: Option<Node>) -> Visited<T> {
        let each = nodes.into_par_iter().map(|node| self.object(Written { document, node }, list));
        each.reduce(Visited::default, Visited::then)
    }

    fn is_checked(&self, name: &str) -> bool {
        self.reading.kinds.iter().any(|kind| kind.name == name)
    }

    /// The kind and the API version of an object.
    fn type_of<'a>(&self, node: Node<'a>, list: Option<Node<'a>>) -> Result<(Kind<'a>, &'a str), Untyped> {
        let (mut version, kind) = (node.get("apiVersion"), node.get("kind"));
        let mut name = kind.written().unwrap_or_default();
        if let Some(list) = list.filter(|_| is_blank(kind)) {
            let list_name = list.get("kind").written().unwrap_or_default();
            name = list_name.strip_suffix("List").unwrap_or(list_name);
            // As in kubectl, an item with neither field takes both from its list.
            if is_blank(version) {
                version = list.get("apiVersion");
            } else if self.is_checked(name) {
                return Err(Untyped::at(node, "kubectl refuses an item with an `apiVersion` and no `kind`; add it"));
            }
        }
        if name.is_empty() || name.starts_with("ENC[") {
            return Err(Untyped::Foreign);
        }
        if kind.is_unknown() || version.is_unknown() || is_blank(version) {
            return Err(self.half_written(name, kind, version));
        }
        let version = version.written().unwrap_or_default();
        let kind = Kind::of(version, name);
        if let Some(meant) = kind.misspells(self.reading.covers).find(|meant| self.reading.kinds.contains(meant)) {
            let message = format!("no cluster serves {}; did you mean {}?", kind.to_full(), meant.to_full());
            return Err(Untyped::at(node, message));
        }
        Ok((kind, version))
    }

    /// Decides on a document whose `kind` or `apiVersion` is missing, or is a placeholder.
    fn half_written(&self, name: &str, kind: Node, version: Node) -> Untyped {
        let field = if kind.is_unknown() { kind } else { version };
        let is_template = field.written().is_some_and(|text| text.contains("{{"));
        if is_template && (self.is_checked(name) || kind.is_unknown()) {
            return Untyped::Template(field.span().start);
        }
        let is_covered = Kind::in_families(self.reading.covers).any(|covered| covered.name == name);
        if is_covered && self.is_checked(name) && is_blank(version) && !Kind::primary().any(|own| own.name == name) {
            return Untyped::Unversioned(kind.span().start);
        }
        if self.is_checked(name) || (kind.is_unknown() && version.is_written()) {
            return Untyped::at(
                field,
                "`apiVersion` and `kind` must be written out; add what is missing, or pass --var",
            );
        }
        Untyped::Foreign
    }

    fn object(&self, written: Written, list: Option<Node>) -> Visited<T> {
        let node = written.node;
        let (kind, api_version) = match self.type_of(node, list) {
            Ok(found) => found,
            Err(Untyped::Foreign) => return Visited::skipped(),
            Err(Untyped::Template(offset)) => return Visited::template(offset),
            Err(Untyped::Unversioned(offset)) => {
                let message = "this has no `apiVersion`, so it is not judged, and kubectl refuses it; add one";
                return Visited { notices: vec![self.diagnostic(offset, message)], ..Visited::skipped() };
            }
            Err(Untyped::Mistake(offset, message)) => return self.error(offset, message),
        };
        if list.is_some() && node.get("items").is_list() {
            return self.error(node.span().start, "kubectl refuses a list inside a list; move these items up");
        }
        let mut object = self.reading.described(node.rooted(), kind);
        object.api_version = api_version;
        let template = written.document.text.lines().take(3).find_map(|line| line.strip_prefix("# Source: "));
        let provenance = match (self.file.built(), template) {
            (Some(built), _) => Provenance::Built(built, node),
            (None, Some(template)) => Provenance::Rendered(written, template),
            (None, None) => Provenance::File(written),
        };
        let found = self.found(object, provenance);
        let (mut visited, object) = (self.offer(&found), &found.object);
        if visited.counts.judged > 0 {
            visited.notices.extend(self.untyped_metadata(object));
        }
        if object.kind.name == "HelmRelease" && object.kind.group.starts_with("helm.") {
            visited.counts.not_rendered += 1;
        }
        visited.then(self.each(written.document, templates_in(object, node), None))
    }

    /// The object in the namespace that the cluster would see it in. A kustomization overrides a stated one too.
    /// Where builds differ, the object keeps the namespace of its file as its name in reports.
    pub(super) fn found<'o>(&'o self, mut object: Object<'o>, provenance: Provenance<'o>) -> Found<'o> {
        let mut places = Vec::new();
        for namespace in self.namespaces.iter().filter(|_| object.place != Place::Cluster) {
            let place = match namespace {
                Some(namespace) if namespace.contains('$') => self.reading.default_place(),
                Some(namespace) => Place::Namespace(namespace),
                None => object.place,
            };
            if !places.contains(&place) {
                places.push(place);
            }
        }
        if let [only] = places[..] {
            object.place = only;
        }
        // A base that states no namespace is left to `--namespace`, as any such object is.
        if places.len() == 1 || is_blank(object.metadata.get("namespace")) {
            places.clear();
        }
        Found { object, file: self.file, lines: self.lines, provenance, places, build_namespaces: &self.namespaces }
    }

    /// A notice for the first name, namespace, label or annotation that is no string.
    fn untyped_metadata(&self, object: &Object) -> Option<Diagnostic> {
        let is_untyped = |entry: &Node| !matches!(entry.content(), None | Some(Content::Text(_) | Content::Unknown(_)));
        let maps = [object.annotations(), object.labels()].into_iter().filter(|map| map.is_map());
        let names = ["name", "namespace"].map(|key| object.metadata.get(key));
        let entry = names.into_iter().chain(maps.flat_map(Node::children)).find(is_untyped)?;
        let message = format!(
            "kubectl refuses this object, because the value of {} is no string; put it in quotes",
            quoted(entry.key())
        );
        Some(self.diagnostic(entry.span().start, message))
    }
}
