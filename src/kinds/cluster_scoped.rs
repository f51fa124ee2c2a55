//! The common kinds outside the table that have no namespace.
//!
//! A file does not say whether its kind has namespaces. For any other kind, a CRD among the inputs does.

use super::Kind;

/// Each group with its kinds. `*` is every kind of the group.
const CLUSTER_SCOPED: &[(&str, &str)] = &[
    ("", "ComponentStatus Node PersistentVolume"),
    ("admissionregistration.k8s.io", "*"),
    ("apiextensions.k8s.io", "*"),
    ("apiregistration.k8s.io", "*"),
    ("authentication.k8s.io", "*"),
    ("authorization.k8s.io", "SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview"),
    ("certificates.k8s.io", "CertificateSigningRequest ClusterTrustBundle"),
    ("cilium.io", "CiliumCIDRGroup CiliumLoadBalancerIPPool"),
    ("constraints.gatekeeper.sh", "*"),
    ("crd.projectcalico.org", "Tier"),
    ("eks.amazonaws.com", "IngressClassParams NodeClass"),
    ("elbv2.k8s.aws", "IngressClassParams"),
    ("external-secrets.io", "ClusterExternalSecret ClusterSecretStore"),
    ("flowcontrol.apiserver.k8s.io", "*"),
    ("gateway.networking.k8s.io", "GatewayClass"),
    ("internal.apiserver.k8s.io", "*"),
    ("karpenter.k8s.aws", "*"),
    ("karpenter.sh", "*"),
    ("kro.run", "ResourceGraphDefinition"),
    ("kyverno.io", "ClusterPolicy"),
    ("networking.k8s.io", "IngressClass IPAddress ServiceCIDR"),
    ("node.k8s.io", "*"),
    ("policy", "PodSecurityPolicy"),
    ("policy.networking.k8s.io", "*"),
    ("projectcalico.org", "Tier"),
    ("rbac.authorization.k8s.io", "ClusterRole ClusterRoleBinding"),
    ("resource.k8s.io", "DeviceClass DeviceTaintRule ResourceSlice"),
    ("scheduling.k8s.io", "PriorityClass"),
    ("snapshot.storage.k8s.io", "VolumeSnapshotClass VolumeSnapshotContent"),
    ("storage.k8s.io", "CSIDriver CSINode StorageClass VolumeAttachment VolumeAttributesClass"),
    ("storagemigration.k8s.io", "*"),
    ("templates.gatekeeper.sh", "*"),
];

pub(super) fn lists(kind: &Kind) -> bool {
    let holds = |names: &str| names.split(' ').any(|name| name == "*" || kind.name == name);
    CLUSTER_SCOPED.iter().any(|(group, names)| kind.group == *group && holds(names))
}
