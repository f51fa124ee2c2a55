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

    /// The kind and the API version of an object, or else what to report of it.
    fn type_of<'a>(&self, node: Node<'a>, list: Option<Node<'a>>) -> Result<(Kind<'a>, &'a str), Box<Visited<T>>> {
        let item_name =
            |list: Node<'a>| list.get("kind").written().map(|name| name.strip_suffix("List").unwrap_or(name));
        let (mut version, kind) = (node.get("apiVersion"), node.get("kind"));
        let mut name = kind.written().unwrap_or_default();
        if let Some(list) = list.filter(|_| is_blank(kind)) {
            name = item_name(list).unwrap_or_default();
            // As in kubectl, an item with neither field takes both from its list.
            if is_blank(version) {
                version = list.get("apiVersion");
            } else if self.is_checked(name) {
                return Err(self
                    .error(node.span().start, "kubectl refuses an item with an `apiVersion` and no `kind`; add it")
                    .into());
            }
        }
        if name.is_empty() || name.starts_with("ENC[") {
            return Err(Visited::skipped().into());
        }
        if kind.is_unknown() || version.is_unknown() || is_blank(version) {
            let field = if kind.is_unknown() { kind } else { version };
            let is_template = field.written().is_some_and(|text| text.contains("{{"));
            let message = "`apiVersion` and `kind` must be written out; add what is missing, or pass --var";
            return Err(Box::new(if is_template && (self.is_checked(name) || kind.is_unknown()) {
                Visited::template(field.span().start)
            } else if self.is_checked(name) || (kind.is_unknown() && version.is_written()) {
                self.error(field.span().start, message)
            } else {
                Visited::skipped()
            }));
        }
        let version = version.written().unwrap_or_default();
        let kind = Kind::of(version, name);
        if let Some(meant) = kind.misspells().filter(|meant| self.reading.kinds.contains(meant)) {
            let message = format!("no cluster serves {}; did you mean {}?", kind.to_full(), meant.to_full());
            return Err(self.error(node.span().start, message).into());
        }
        Ok((kind, version))
    }

    fn object(&self, written: Written, list: Option<Node>) -> Visited<T> {
        let node = written.node;
        let (kind, api_version) = match self.type_of(node, list) {
            Ok(found) => found,
            Err(report) => return *report,
        };
        if list.is_some() && node.get("items").is_list() {
            return self.error(node.span().start, "kubectl refuses a list inside a list; move these items up");
        }
        let mut object = self.placed(node.rooted(), kind);
        object.api_version = api_version;
        let provenance = match written.document.text.lines().take(3).find_map(|line| line.strip_prefix("# Source: ")) {
            Some(template) => Provenance::Rendered(written, template),
            None => Provenance::File(written),
        };
        let found = Found { object, file: self.file, lines: self.lines, provenance };
        let (mut visited, object) = (self.offer(&found), &found.object);
        if visited.counts.judged > 0 {
            visited.notices.extend(self.untyped_metadata(object));
        }
        match (&*object.kind.group, &*object.kind.name) {
            (group, "HelmRelease") if group.starts_with("helm.") => visited.counts.not_rendered += 1,
            ("argoproj.io", "Application" | "ApplicationSet") => {
                visited.marks.applications.push(self.diagnostic(node.span().start, ""));
            }
            _ => {}
        }
        visited.then(self.each(written.document, templates_in(object, node), None))
    }

    /// The object in the namespace that the cluster would see it in.
    pub(super) fn placed<'o>(&'o self, root: Node<'o>, kind: Kind<'o>) -> Object<'o> {
        let flag = self.reading.namespace.as_deref();
        let mut object = self.reading.described(root, kind);
        // A kustomization overrides a stated namespace too. Where builds differ, only the flag can say which is meant.
        let place_in = |set: &Option<&'o str>| match set {
            Some(namespace) if namespace.contains('$') => flag.map_or(Place::Unstated, Place::Namespace),
            Some(namespace) => Place::Namespace(namespace),
            None => object.place,
        };
        let mut places = self.namespaces.iter().map(place_in);
        if let Some(first) = places.next().filter(|_| object.place != Place::Cluster) {
            object.place =
                if places.all(|other| other == first) { first } else { flag.map_or(Place::Unstated, Place::Namespace) };
        }
        object
    }

    /// A notice for the first label or annotation that is no string.
    fn untyped_metadata(&self, object: &Object) -> Option<Diagnostic> {
        let is_untyped = |entry: &Node| !matches!(entry.content(), None | Some(Content::Text(_) | Content::Unknown(_)));
        let entry = [object.annotations(), object.labels()]
            .into_iter()
            .filter(|map| map.is_map())
            .flat_map(Node::children)
            .find(is_untyped)?;
        let message = format!(
            "kubectl refuses this object, because the value of {} is no string; put it in quotes",
            quoted(entry.key())
        );
        Some(self.diagnostic(entry.span().start, message))
    }
}
