//! The scope that a CustomResourceDefinition gives its kind.

use super::{Kind, Object};

pub(crate) const KIND: &str = "CustomResourceDefinition";

pub(crate) fn kind() -> Kind<'static> {
    Kind::new("apiextensions.k8s.io", KIND)
}

/// The kind that it defines, if that has no namespaces.
pub(crate) fn cluster_scoped(definition: &Object) -> Option<Kind<'static>> {
    let spec = definition.spec;
    let kind = Kind::new(spec.get("group").written()?, spec.at(&["names", "kind"]).written()?);
    (spec.get("scope").written()? == "Cluster").then(|| kind.to_static())
}
