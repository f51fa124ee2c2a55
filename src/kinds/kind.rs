//! Kinds, and the ones that have a view.

use std::borrow::Cow;
use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Kind<'a> {
    /// Empty for the core group.
    pub(crate) group: Cow<'a, str>,
    pub(crate) name: Cow<'a, str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    NetworkPolicy,
    Ingress,
    NodePool,
    DestinationRule,
    Certificate,
    Gateway,
    IstioGateway,
    HttpRoute,
    VirtualService,
    ServiceEntry,
    Other,
}

const VIEWS: [(Shape, &str, &str); 10] = [
    (Shape::NetworkPolicy, "NetworkPolicy", "networking.k8s.io"),
    (Shape::Ingress, "Ingress", "networking.k8s.io"),
    (Shape::NodePool, "NodePool", "karpenter.sh"),
    (Shape::DestinationRule, "DestinationRule", "networking.istio.io"),
    (Shape::Certificate, "Certificate", "cert-manager.io"),
    (Shape::Gateway, "Gateway", "gateway.networking.k8s.io"),
    (Shape::IstioGateway, "Gateway", "networking.istio.io"),
    (Shape::HttpRoute, "HTTPRoute", "gateway.networking.k8s.io"),
    (Shape::VirtualService, "VirtualService", "networking.istio.io"),
    (Shape::ServiceEntry, "ServiceEntry", "networking.istio.io"),
];

/// A file does not say whether its kind has namespaces, so the common ones without are listed.
const CLUSTER_SCOPED: &[(&str, &[&str])] = &[
    ("", &["Namespace", "Node", "PersistentVolume"]),
    ("admissionregistration.k8s.io", &["*"]),
    ("apiextensions.k8s.io", &["*"]),
    ("apiregistration.k8s.io", &["*"]),
    ("cert-manager.io", &["ClusterIssuer"]),
    ("eks.amazonaws.com", &["NodeClass"]),
    ("gateway.networking.k8s.io", &["GatewayClass"]),
    ("karpenter.k8s.aws", &["*"]),
    ("karpenter.sh", &["*"]),
    ("kro.run", &["ResourceGraphDefinition"]),
    ("networking.k8s.io", &["IngressClass"]),
    ("node.k8s.io", &["*"]),
    ("rbac.authorization.k8s.io", &["ClusterRole", "ClusterRoleBinding"]),
    ("scheduling.k8s.io", &["PriorityClass"]),
    ("storage.k8s.io", &["StorageClass", "CSIDriver", "CSINode", "VolumeAttachment"]),
];

impl Shape {
    pub(crate) const PRIMARY: [Self; 4] = [Self::NetworkPolicy, Self::Ingress, Self::NodePool, Self::DestinationRule];

    pub(crate) fn kind(self) -> Kind<'static> {
        let view = VIEWS.iter().find(|(shape, ..)| *shape == self);
        view.map_or(Kind::new("", ""), |(_, name, group)| Kind::new(group, name))
    }
}

impl<'a> Kind<'a> {
    pub(crate) fn new(group: &'a str, name: &'a str) -> Self {
        Self { group: if group == "extensions" { "networking.k8s.io" } else { group }.into(), name: name.into() }
    }

    pub(crate) fn of(api_version: &'a str, name: &'a str) -> Self {
        Self::new(api_version.split_once('/').map_or("", |(group, _)| group), name)
    }

    /// As a policy writes it: a primary kind's short name, or `Kind.group`.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let Some((name, group)) = text.split_once('.') else {
            return Shape::PRIMARY.into_iter().map(Shape::kind).find(|kind| kind.name == text);
        };
        let is_name =
            name.starts_with(|c: char| c.is_ascii_uppercase()) && name.chars().all(|c| c.is_ascii_alphanumeric());
        let is_label =
            |label: &str| !label.is_empty() && label.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
        (is_name && group.split('.').all(is_label)).then(|| Self::new(if group == "core" { "" } else { group }, name))
    }

    pub(crate) fn with_views() -> impl Iterator<Item = Kind<'static>> {
        VIEWS.iter().map(|(shape, ..)| shape.kind())
    }

    /// The kind with a view that this is a slip of, and would pass for another kind in its place.
    pub(crate) fn misspells(&self) -> Option<Kind<'static>> {
        let is_near = |known: &Kind| match self.name.eq_ignore_ascii_case(&known.name) {
            true => self.group.is_empty() || strsim::damerau_levenshtein(&self.group, &known.group) <= 1,
            false => {
                self.group == known.group
                    && (!self.name.is_ascii() || strsim::damerau_levenshtein(&self.name, &known.name) <= 1)
            }
        };
        if self.shape() == Shape::Other { Self::with_views().find(is_near) } else { None }
    }

    pub(crate) fn to_static(&self) -> Kind<'static> {
        Kind { group: self.group.to_string().into(), name: self.name.to_string().into() }
    }

    pub(crate) fn shape(&self) -> Shape {
        VIEWS
            .iter()
            .find(|(_, name, group)| self.name == *name && self.group == *group)
            .map_or(Shape::Other, |view| view.0)
    }

    pub(crate) fn is_cluster_scoped(&self) -> bool {
        let holds = |names: &[&str]| names.iter().any(|name| *name == "*" || self.name == *name);
        CLUSTER_SCOPED.iter().any(|(group, names)| self.group == *group && holds(names))
    }

    /// `Kind.group`, even for a primary kind.
    pub(crate) fn to_full(&self) -> String {
        format!("{}.{}", self.name, if self.group.is_empty() { "core" } else { &self.group })
    }

    pub(crate) fn is_core(&self, name: &str) -> bool {
        self.group.is_empty() && self.name == name
    }
}

impl fmt::Display for Kind<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if Shape::PRIMARY.contains(&self.shape()) {
            formatter.write_str(&self.name)
        } else {
            formatter.write_str(&self.to_full())
        }
    }
}
