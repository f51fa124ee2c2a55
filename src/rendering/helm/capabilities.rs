//! The APIs that a chart is told the cluster has.
//!
//! `helm template` knows none of a cluster's CRDs and no kinds at all. Many charts ask before they make a route or a
//! policy, and would make none. A cluster whose policy judges a kind is taken to serve it.

use crate::kinds::Kind;

/// The groups that have other versions in use than `v1`.
const VERSIONS: [(&str, &[&str]); 9] = [
    ("cilium.io", &["v2"]),
    ("gateway.networking.k8s.io", &["v1", "v1beta1", "v1alpha2"]),
    ("gateway.networking.x-k8s.io", &["v1alpha1"]),
    ("networking.istio.io", &["v1", "v1beta1", "v1alpha3"]),
    ("networking.k8s.aws", &["v1alpha1"]),
    ("policy.networking.k8s.io", &["v1alpha1", "v1alpha2"]),
    ("projectcalico.org", &["v3"]),
    ("traefik.containo.us", &["v1alpha1"]),
    ("traefik.io", &["v1alpha1"]),
];

/// Those of these kinds, and those that every cluster has.
pub(in crate::rendering) fn api_versions(judged: &[Kind]) -> Vec<String> {
    let always = ["Ingress", "IngressClass", "NetworkPolicy"].map(|name| Kind::new("networking.k8s.io", name));
    let mut all = std::collections::BTreeSet::new();
    for kind in always.iter().chain(judged.iter().filter(|kind| kind.is_in_table() && !kind.group.is_empty())) {
        let versions =
            VERSIONS.iter().find(|(group, _)| *group == kind.group).map_or(&["v1"][..], |(_, versions)| versions);
        for version in versions {
            all.extend([format!("{}/{version}", kind.group), format!("{}/{version}/{}", kind.group, kind.name)]);
        }
    }
    all.into_iter().collect()
}
