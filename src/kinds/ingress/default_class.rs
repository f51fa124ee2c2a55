//! The class that the API server gives a new Ingress which names none.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use serde_json::Value;

use super::CLASS_ANNOTATION;
use crate::document::{Content, Document, Node};
use crate::kinds::{Kind, Object};
use crate::values::text::listing;

/// What an IngressClass says about being the default.
pub(crate) struct DefinedClass {
    name: String,
    is_default: bool,
    /// Whether a placeholder stands for its name, or for whether it is the default.
    is_unknown: bool,
    /// One in a file has no time yet, so it will be the newest.
    created: Option<String>,
}

impl DefinedClass {
    pub(crate) const KIND: &str = "IngressClass";

    pub(crate) fn kind() -> Kind<'static> {
        Kind::new("networking.k8s.io", Self::KIND)
    }

    pub(crate) fn of(class: &Object) -> Self {
        let mark = class.annotations().get("ingressclass.kubernetes.io/is-default-class");
        Self {
            name: class.shown_name().to_owned(),
            is_default: mark.is_unknown() || mark.written() == Some("true"),
            is_unknown: mark.is_unknown() || class.name_field().is_unknown(),
            created: class.metadata.get("creationTimestamp").written().map(str::to_owned),
        }
    }
}

/// The default class of a cluster.
pub(crate) struct DefaultClass {
    /// A description of the candidates, if the inputs leave it open.
    name: String,
    is_unknown: bool,
}

impl DefaultClass {
    pub(crate) const POINTER: &str = "/spec/ingressClassName";

    /// An input replaces the stored class of its name. Of several defaults the API server takes the newest, and then
    /// the first by name. Several in files may be applied in any order, or to different clusters.
    pub(crate) fn among(stored: &[DefinedClass], inputs: &[DefinedClass]) -> Option<Self> {
        let replaced: HashSet<_> = inputs.iter().map(|class| &class.name).collect();
        let kept = stored.iter().filter(|class| !replaced.contains(&class.name));
        let defaults: Vec<_> = kept.chain(inputs).filter(|class| class.is_default).collect();
        let newest = defaults.iter().min_by_key(|class| (class.created.as_ref().map(Reverse), &class.name))?;
        let unapplied: BTreeSet<_> =
            defaults.iter().filter(|class| class.created.is_none()).map(|class| &class.name).collect();
        if unapplied.len() > 1 || newest.is_unknown {
            let name = format!("<the default IngressClass, which may be {}>", listing(unapplied));
            return Some(Self { name, is_unknown: true });
        }
        Some(Self { name: newest.name.clone(), is_unknown: false })
    }

    /// The document of a value from `given_to`, which was made from `original`.
    pub(crate) fn document<'v>(&self, original: Node, value: &'v Value) -> Document<'v> {
        let mut document = Document::revised(original, value);
        if self.is_unknown {
            document.rewrite_texts(|_, text| (text == self.name).then(|| Content::Unknown(self.name.clone().into())));
        }
        document
    }

    /// The object with this class, if it is an Ingress that has neither the field nor the annotation.
    pub(crate) fn given_to(&self, object: &Object) -> Option<Value> {
        let has_class = !matches!(object.spec.get("ingressClassName").text(), Ok(None))
            || object.annotations().get(CLASS_ANNOTATION).is_written();
        if object.kind != Kind::new("networking.k8s.io", "Ingress") || has_class {
            return None;
        }
        let mut value = object.root.to_value();
        if let Some(Value::Object(spec)) = value.get_mut("spec") {
            spec.insert("ingressClassName".to_owned(), self.name.as_str().into());
        }
        Some(value)
    }
}
