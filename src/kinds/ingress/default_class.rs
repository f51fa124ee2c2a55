//! The class that the API server gives a new Ingress which names none.

use std::cmp::Reverse;

use serde_json::Value;

use super::CLASS_ANNOTATION;
use crate::kinds::defaults::supply;
use crate::kinds::{Kind, Object};

/// An IngressClass that is marked as the default. Of several, the API server takes the least in this order:
/// the newest, and then the first by name. One in a file has no time yet, so it is the newest.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct DefaultClass {
    created: Option<Reverse<String>>,
    pub(crate) name: String,
}

impl DefaultClass {
    pub(crate) const ANNOTATION: &str = "ingressclass.kubernetes.io/is-default-class";
    pub(crate) const POINTER: &str = "/spec/ingressClassName";

    pub(crate) fn kind() -> Kind<'static> {
        Kind::new("networking.k8s.io", "IngressClass")
    }

    /// `None` for an IngressClass that is not the default.
    pub(crate) fn of(class: &Object) -> Option<Self> {
        let created = class.metadata.get("creationTimestamp").written().map(|time| Reverse(time.to_owned()));
        let is_default = class.annotations().get(Self::ANNOTATION).written() == Some("true");
        is_default.then(|| Self { created, name: class.shown_name().to_owned() })
    }

    /// The object with this class, if it is an Ingress that has neither the field nor the annotation.
    pub(crate) fn given_to(&self, object: &Object) -> Option<Value> {
        let has_class = !matches!(object.spec.get("ingressClassName").text(), Ok(None))
            || object.annotations().get(CLASS_ANNOTATION).is_written();
        if object.kind != Kind::new("networking.k8s.io", "Ingress") || has_class {
            return None;
        }
        let mut value = object.root.to_value();
        supply(value.get_mut("spec"), "ingressClassName", self.name.as_str().into());
        Some(value)
    }
}
