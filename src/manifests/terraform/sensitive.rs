//! Keeping a plan's sensitive values out of reports.

use std::collections::HashSet;

use crate::document::{Content, Node, pointer};
use crate::model::Finding;
use crate::settings::scalar_text;
use crate::yaml::{self, Dialect};

const WITHHELD: &str = "(sensitive)";

/// The values of a planned object that its plan marks as sensitive.
#[derive(Default)]
pub(crate) struct Sensitive {
    texts: HashSet<String>,
    /// Where they are in the object.
    pointers: Vec<String>,
}

fn is_leaf(node: &Node) -> bool {
    node.content().is_some() && !node.is_map() && !node.is_list()
}

fn collect(value: Node, marks: Node, texts: &mut HashSet<String>) {
    match marks.content() {
        Some(Content::Bool(true)) => {
            let leaves = value.descendants().filter(is_leaf);
            texts.extend(leaves.map(|leaf| scalar_text(leaf).into_owned()).filter(|text| !text.is_empty()));
        }
        Some(Content::Map) => marks.children().for_each(|mark| collect(value.get(mark.key()), mark, texts)),
        _ => value.children().zip(marks.children()).for_each(|(item, mark)| collect(item, mark, texts)),
    }
}

impl Sensitive {
    pub(super) fn new(resource_type: &str, change: Node, object: Node) -> Self {
        let mut texts = HashSet::new();
        collect(change.get("after"), change.get("after_sensitive"), &mut texts);
        if texts.is_empty() {
            return Self::default();
        }
        let body = change.at(&["after", "yaml_body"]).written().filter(|_| resource_type == "kubectl_manifest");
        if body.is_some_and(|body| texts.contains(body)) {
            // The provider marks every body, and shows what is not secret in `yaml_body_parsed`.
            let shown = change.at(&["after", "yaml_body_parsed"]).written().filter(|shown| !texts.contains(*shown));
            let Some(shown) = shown.and_then(|shown| yaml::read_one(shown, Dialect::Kubectl).ok()) else {
                return Self { texts, pointers: vec![String::new()] };
            };
            let public: HashSet<_> = shown.root().descendants().filter(is_leaf).map(scalar_text).collect();
            let hidden = object
                .descendants()
                .filter(is_leaf)
                .map(scalar_text)
                .filter(|text| !text.is_empty() && !public.contains(text));
            texts.extend(hidden.map(String::from));
        }
        let is_sensitive = |node: &Node| is_leaf(node) && texts.contains(&*scalar_text(*node));
        Self { pointers: object.descendants().filter(is_sensitive).map(Node::pointer).collect(), texts }
    }

    pub(crate) fn is_in_object(&self) -> bool {
        !self.pointers.is_empty()
    }

    pub(crate) fn shown<'t>(&self, text: &'t str) -> &'t str {
        if self.texts.contains(text) { WITHHELD } else { text }
    }

    /// A finding about one part of `spec` may quote another, and in another form: a block's remainder, say.
    pub(crate) fn redact(&self, finding: &mut Finding, summary: &str) {
        let is_related = |secret: &String| {
            let share = |part| pointer::is_within(secret, part) && pointer::is_within(&finding.pointer, part);
            share(secret)
                || share(&finding.pointer)
                || share("/spec")
                || matches!(&**secret, "/metadata/name" | "/metadata/namespace")
        };
        let said = format!("{} {}", finding.message, finding.help).to_lowercase();
        if self.pointers.iter().any(is_related) || self.texts.iter().any(|text| said.contains(&text.to_lowercase())) {
            finding.message = format!("{} The values are sensitive, and withheld.", summary);
            finding.help = format!("run `fleetgate explain {}`", finding.check);
            (finding.is_withheld, finding.repair, finding.patch) = (true, None, None);
        }
    }
}
