//! The one table of kinds. The engine, the policy's `kinds` and the chart's list of resources all follow it.

use self::View::{Claims, Class, Hosts, Issuance, Parents, Serving, Sources, Tls};
use super::defaults::Defaults;
use super::gateway_api::Route;
use super::network::{AdminPolicy, CiliumPolicy, calico};
use super::{Kind, Object, certificate, gateway_api, ingress, istio, network, node_pool, openshift, service, traefik};
use crate::document::Read;
use crate::values::Requirement;
use crate::views::{ExposureReader, Families, Family, TrafficReader};

/// What a block of checks needs of a kind in order to judge it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Traffic,
    /// It may take away the traffic that no rule allows.
    Isolation,
    /// It names hosts.
    Hosts,
    /// It holds the hosts that it serves against other namespaces.
    Claims,
    /// It lets clients in, or attaches to a parent that does.
    Serving,
    /// It chooses its controller.
    Class,
    /// It may serve plain HTTP.
    Tls,
    /// It decides which clients it admits.
    Sources,
    /// It attaches to gateways.
    Parents,
    Issuance,
    /// It launches nodes.
    Nodes,
    /// It sets TLS for the connections to a host.
    Destination,
    /// It has a type, and may ask for a balancer.
    Service,
}

type NodeLabelReader = fn(&Object, &str) -> Read<Requirement>;

/// It gets the keys that lead from `spec` to a map. The key of a list's item is empty.
type DefaultsReader = fn(&Object, &[&str]) -> Defaults<'static>;

/// A row of the table.
pub(crate) struct KnownKind {
    pub(crate) name: &'static str,
    pub(super) group: &'static str,
    /// The plural in its URL.
    pub(crate) resource: &'static str,
    pub(crate) is_cluster_scoped: bool,
    /// The chart always registers it, and a rule needs neither `kinds` nor `covers` to see it.
    pub(crate) is_primary: bool,
    pub(crate) family: Option<Family>,
    /// The subresources through which the API server stores labels and annotations too.
    #[cfg_attr(not(test), expect(dead_code, reason = "only the generator of the chart's list reads it"))]
    metadata_subresources: &'static [&'static str],
    /// What it offers to any policy.
    pub(crate) views: &'static [View],
    /// What it offers once its family is covered, for those of its objects that expose something.
    pub(crate) covered_views: &'static [View],
    /// The keys that lead from `spec` to a field which no output may show.
    pub(super) private_key: Option<&'static [&'static str]>,
    pub(super) traffic: Option<&'static dyn TrafficReader>,
    pub(super) exposure: Option<&'static dyn ExposureReader>,
    pub(super) node_label: Option<NodeLabelReader>,
    /// The API server's defaults, for expressions, which read an object without a view.
    pub(super) defaults: Option<DefaultsReader>,
}

const STATUS: &[&str] = &["status"];
const GATEWAY_API: &str = gateway_api::GROUP;
const ISTIO: &str = "networking.istio.io";
const TRAEFIK: &str = "traefik.io";
const CILIUM: &str = "cilium.io";
const ADMIN: &str = "policy.networking.k8s.io";
const EKS: &str = "networking.k8s.aws";
const POLICY: &[View] = &[View::Traffic, View::Isolation];
const HOST_ROUTE: &[View] = &[Hosts, Claims, Serving, Parents];
/// Such a route has hosts only in external-dns's annotations.
const PORT_ROUTE: &[View] = &[Hosts, Serving, Parents];

const fn row(name: &'static str, group: &'static str, resource: &'static str) -> KnownKind {
    KnownKind {
        name,
        group,
        resource,
        is_cluster_scoped: false,
        is_primary: false,
        family: None,
        metadata_subresources: &[],
        views: &[],
        covered_views: &[],
        private_key: None,
        traffic: None,
        exposure: None,
        node_label: None,
        defaults: None,
    }
}

const fn calico_set(name: &'static str, group: &'static str, resource: &'static str) -> KnownKind {
    row(name, group, resource).with_status().opening(Family::Calico, &calico::NetworkSet)
}

const fn admin_policy(name: &'static str, resource: &'static str, reader: &'static AdminPolicy) -> KnownKind {
    row(name, ADMIN, resource).cluster_scoped().policy(Family::AdminNetworkPolicy, reader)
}

pub(crate) static KINDS: &[KnownKind] = &[
    KnownKind {
        is_primary: true,
        views: POLICY,
        traffic: Some(&network::NetworkPolicy),
        defaults: Some(network::defaults),
        ..row("NetworkPolicy", "networking.k8s.io", "networkpolicies")
    },
    KnownKind {
        is_primary: true,
        metadata_subresources: STATUS,
        exposure: Some(&ingress::Ingress),
        ..row("Ingress", "networking.k8s.io", "ingresses")
            .offering(&[Hosts, Claims, Serving, Class, Tls, Sources, Issuance])
    },
    KnownKind {
        is_primary: true,
        is_cluster_scoped: true,
        views: &[View::Nodes],
        node_label: Some(node_pool::node_label),
        defaults: Some(node_pool::defaults),
        ..row("NodePool", "karpenter.sh", "nodepools")
    },
    KnownKind { is_primary: true, views: &[View::Destination], ..row("DestinationRule", ISTIO, "destinationrules") },
    row("Gateway", GATEWAY_API, "gateways").offering(&[Hosts, Issuance]).covered(
        Family::GatewayApi,
        &[Hosts, Serving, Class, Tls, Sources, Issuance],
        &gateway_api::Gateway,
    ),
    row("ListenerSet", GATEWAY_API, "listenersets").with_status().covered(
        Family::GatewayApi,
        &[Hosts, Claims, Serving, Tls, Parents, Issuance],
        &gateway_api::ListenerSet,
    ),
    row("HTTPRoute", GATEWAY_API, "httproutes").offering(&[Hosts]).covered(
        Family::GatewayApi,
        HOST_ROUTE,
        &Route::Http,
    ),
    row("GRPCRoute", GATEWAY_API, "grpcroutes").with_status().covered(Family::GatewayApi, HOST_ROUTE, &Route::Grpc),
    row("TLSRoute", GATEWAY_API, "tlsroutes").with_status().covered(Family::GatewayApi, HOST_ROUTE, &Route::Tls),
    row("TCPRoute", GATEWAY_API, "tcproutes").with_status().covered(Family::GatewayApi, PORT_ROUTE, &Route::Port),
    row("UDPRoute", GATEWAY_API, "udproutes").with_status().covered(Family::GatewayApi, PORT_ROUTE, &Route::Port),
    row("Service", "", "services").with_status().offering(&[View::Service]).covered(
        Family::Services,
        &[Hosts, Serving, Sources],
        &service::Service,
    ),
    row("Gateway", ISTIO, "gateways").offering(&[Hosts]).covered(
        Family::Istio,
        &[Hosts, Serving, Class, Tls, Sources],
        &istio::Gateway,
    ),
    row("VirtualService", ISTIO, "virtualservices").offering(&[Hosts]).covered(
        Family::Istio,
        HOST_ROUTE,
        &istio::VirtualService,
    ),
    KnownKind {
        exposure: Some(&istio::ServiceEntry),
        ..row("ServiceEntry", ISTIO, "serviceentries").offering(&[Hosts]).opening(Family::Istio, &network::ServiceEntry)
    },
    row("IngressRoute", TRAEFIK, "ingressroutes").with_status().covered(
        Family::Traefik,
        &[Hosts, Claims, Serving, Class, Tls, Sources, Parents],
        &traefik::IngressRoute::Http,
    ),
    row("IngressRouteTCP", TRAEFIK, "ingressroutetcps").with_status().covered(
        Family::Traefik,
        &[Hosts, Claims, Serving, Class, Tls, Sources],
        &traefik::IngressRoute::Tcp,
    ),
    KnownKind {
        private_key: Some(openshift::PRIVATE_KEY),
        ..row("Route", "route.openshift.io", "routes").with_status().covered(
            Family::OpenShift,
            &[Hosts, Claims, Serving, Tls, Sources],
            &openshift::Route,
        )
    },
    row("Certificate", "cert-manager.io", "certificates").offering(&[Hosts, Issuance]).covered(
        Family::Certificates,
        &[Hosts, Issuance],
        &certificate::Certificate,
    ),
    row("CiliumNetworkPolicy", CILIUM, "ciliumnetworkpolicies").policy(Family::Cilium, &CiliumPolicy::Namespaced),
    row("CiliumClusterwideNetworkPolicy", CILIUM, "ciliumclusterwidenetworkpolicies")
        .cluster_scoped()
        .policy(Family::Cilium, &CiliumPolicy::Clusterwide),
    row("NetworkPolicy", calico::GROUP, "networkpolicies")
        .policy(Family::Calico, &calico::Policy { is_global: false, is_raw: false }),
    row("GlobalNetworkPolicy", calico::GROUP, "globalnetworkpolicies")
        .cluster_scoped()
        .policy(Family::Calico, &calico::Policy { is_global: true, is_raw: false }),
    calico_set("NetworkSet", calico::GROUP, "networksets"),
    calico_set("GlobalNetworkSet", calico::GROUP, "globalnetworksets").cluster_scoped(),
    row("NetworkPolicy", calico::STORAGE_GROUP, "networkpolicies")
        .policy(Family::Calico, &calico::Policy { is_global: false, is_raw: true }),
    row("GlobalNetworkPolicy", calico::STORAGE_GROUP, "globalnetworkpolicies")
        .cluster_scoped()
        .policy(Family::Calico, &calico::Policy { is_global: true, is_raw: true }),
    calico_set("NetworkSet", calico::STORAGE_GROUP, "networksets"),
    calico_set("GlobalNetworkSet", calico::STORAGE_GROUP, "globalnetworksets").cluster_scoped(),
    admin_policy("ClusterNetworkPolicy", "clusternetworkpolicies", &AdminPolicy::Tiered),
    admin_policy("AdminNetworkPolicy", "adminnetworkpolicies", &AdminPolicy::Admin),
    admin_policy("BaselineAdminNetworkPolicy", "baselineadminnetworkpolicies", &AdminPolicy::Baseline),
    row("ApplicationNetworkPolicy", EKS, "applicationnetworkpolicies")
        .policy(Family::Eks, &network::ApplicationNetworkPolicy),
    row("ClusterNetworkPolicy", EKS, "clusternetworkpolicies")
        .cluster_scoped()
        .policy(Family::Eks, &AdminPolicy::Tiered),
    // Only `annotations`, `labels` and `expressions` judge the rest. They are here so that the chart knows them.
    row("ClusterIssuer", "cert-manager.io", "clusterissuers").cluster_scoped(),
    row("Issuer", "cert-manager.io", "issuers"),
    row("ConfigMap", "", "configmaps"),
    row("Secret", "", "secrets"),
    row("ServiceAccount", "", "serviceaccounts"),
    KnownKind {
        is_cluster_scoped: true,
        metadata_subresources: &["status", "finalize"],
        ..row("Namespace", "", "namespaces")
    },
    row("Pod", "", "pods").with_status(),
    row("CronJob", "batch", "cronjobs").with_status(),
    row("Job", "batch", "jobs").with_status(),
    row("DaemonSet", "apps", "daemonsets").with_status(),
    row("Deployment", "apps", "deployments").with_status(),
    row("StatefulSet", "apps", "statefulsets").with_status(),
];

impl KnownKind {
    const fn offering(self, views: &'static [View]) -> Self {
        Self { views, ..self }
    }

    const fn covered(self, family: Family, views: &'static [View], reader: &'static dyn ExposureReader) -> Self {
        Self { family: Some(family), covered_views: views, exposure: Some(reader), ..self }
    }

    const fn opening(self, family: Family, reader: &'static dyn TrafficReader) -> Self {
        Self { family: Some(family), covered_views: &[View::Traffic], traffic: Some(reader), ..self }
    }

    /// A kind that opens traffic, and may close it too.
    const fn policy(self, family: Family, reader: &'static dyn TrafficReader) -> Self {
        Self { covered_views: POLICY, ..self.with_status().opening(family, reader) }
    }

    const fn cluster_scoped(self) -> Self {
        Self { is_cluster_scoped: true, ..self }
    }

    const fn with_status(self) -> Self {
        Self { metadata_subresources: STATUS, ..self }
    }

    pub(super) fn of(kind: &Kind) -> Option<&'static Self> {
        KINDS.iter().find(|known| kind.name == known.name && kind.group == known.group)
    }

    pub(crate) fn kind(&self) -> Kind<'static> {
        Kind::new(self.group, self.name)
    }

    pub(crate) fn is_in(&self, families: Families) -> bool {
        self.family.is_some_and(|family| families.has(family))
    }

    /// Whether it offers the view to a policy that covers these families.
    pub(crate) fn offers(&self, view: View, covers: Families) -> bool {
        self.views.contains(&view) || (self.is_in(covers) && self.covered_views.contains(&view))
    }
}

impl View {
    /// The kinds that offer this view to a policy that covers these families.
    pub(crate) fn kinds(self, covers: Families) -> impl Iterator<Item = Kind<'static>> {
        KINDS.iter().filter(move |known| known.offers(self, covers)).map(KnownKind::kind)
    }
}

/// An owner of a host is known by the bare name of its kind.
#[test]
fn no_two_kinds_that_hold_hosts_share_a_name() {
    let holders = Vec::from_iter(Claims.kinds(Families::all()).map(|kind| kind.name));
    assert_eq!(std::collections::BTreeSet::from_iter(&holders).len(), holders.len());
}

#[test]
fn the_generated_list_of_the_chart_follows_the_table() {
    let section = |line: &dyn Fn(&KnownKind) -> Option<String>| {
        let lines = KINDS.iter().filter_map(|known| Some(format!("  {}: {}\n", known.kind().to_full(), line(known)?)));
        String::from_iter(std::collections::BTreeSet::from_iter(lines))
    };
    let items = |keys: &[&str]| String::from_iter(keys.iter().map(|key| format!("  - {key}\n")));
    let text = format!(
        "# Written by `make generate`, from the table in src/kinds/table.rs.\n\
         # The resource of each kind that the chart can register without being told.\nprimary:\n{}others:\n{}\
         # The subresources through which the API server stores labels and annotations too.\nsubresources:\n{}\
         # The family in `covers` that switches each kind on.\nfamilies:\n{}\
         # The kinds among those that hold hosts, which hosts.unique watches.\nholders:\n{}\
         # The kinds that can isolate a namespace, which requireIsolation guards and lists.\nisolators:\n{}\
         # The annotations with which a Service of any type may expose something.\nserviceAnnotations:\n{}",
        section(&|known| known.is_primary.then(|| known.resource.to_owned())),
        section(&|known| (!known.is_primary).then(|| known.resource.to_owned())),
        section(&|known| Some(format!("[{}]", known.metadata_subresources.join(", ")))),
        section(&|known| Some(known.family?.name().to_owned())),
        section(&|known| known.covered_views.contains(&Claims).then(|| known.resource.to_owned())),
        section(&|known| known.offers(View::Isolation, Families::all()).then(|| known.resource.to_owned())),
        items(&service::exposing_annotations()),
    );
    crate::cases::assert_generated("charts/fleetgate/files/resources.yaml", &text);
}
