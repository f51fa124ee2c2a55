//! The one table of kinds. The engine, the policy's `kinds` and the chart's list of resources all follow it.

use super::defaults::Defaults;
use super::{Kind, Object, certificate, gateway, http_route, ingress, istio, network_policy, node_pool};
use crate::document::Read;
use crate::values::Requirement;
use crate::views::{ExposureReader, TrafficReader};

/// What a block of checks needs of a kind in order to judge it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum View {
    Traffic,
    /// It names hosts.
    Hosts,
    /// It holds the hosts that it serves against other namespaces.
    Claims,
    /// It has a class, TLS and a list of clients.
    Serving,
    Issuance,
    /// It launches nodes.
    Nodes,
    /// It sets TLS for the connections to a host.
    Destination,
}

/// The kinds that are switched on together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    /// A rule with no `kinds` sees these, and the chart always registers them.
    Primary,
    /// A rule sees these only if its `kinds` names them.
    Named,
}

type NodeLabelReader = fn(&Object, &str) -> Read<Requirement>;

/// It gets the keys that lead from `spec` to a map. The key of a list's item is empty.
type DefaultsReader = fn(&Object, &[&str]) -> Defaults<'static>;

/// A row of the table.
pub(crate) struct KnownKind {
    name: &'static str,
    group: &'static str,
    /// The plural in its URL.
    pub(crate) resource: &'static str,
    pub(crate) is_cluster_scoped: bool,
    family: Family,
    /// The subresources through which the API server stores labels and annotations too.
    #[cfg_attr(not(test), expect(dead_code, reason = "only the generator of the chart's list reads it"))]
    metadata_subresources: &'static [&'static str],
    pub(crate) views: &'static [View],
    pub(super) traffic: Option<&'static dyn TrafficReader>,
    pub(super) exposure: Option<&'static dyn ExposureReader>,
    pub(super) node_label: Option<NodeLabelReader>,
    /// The API server's defaults, for expressions, which read an object without a view.
    pub(super) defaults: Option<DefaultsReader>,
}

const STATUS: &[&str] = &["status"];

const fn row(name: &'static str, group: &'static str, resource: &'static str) -> KnownKind {
    KnownKind {
        name,
        group,
        resource,
        is_cluster_scoped: false,
        family: Family::Named,
        metadata_subresources: &[],
        views: &[],
        traffic: None,
        exposure: None,
        node_label: None,
        defaults: None,
    }
}

pub(crate) static KINDS: &[KnownKind] = &[
    KnownKind {
        family: Family::Primary,
        views: &[View::Traffic],
        traffic: Some(&network_policy::NetworkPolicy),
        defaults: Some(network_policy::defaults),
        ..row("NetworkPolicy", "networking.k8s.io", "networkpolicies")
    },
    KnownKind {
        family: Family::Primary,
        metadata_subresources: STATUS,
        ..row("Ingress", "networking.k8s.io", "ingresses")
            .exposing(&[View::Serving, View::Hosts, View::Claims, View::Issuance], &ingress::Ingress)
    },
    KnownKind {
        family: Family::Primary,
        is_cluster_scoped: true,
        views: &[View::Nodes],
        node_label: Some(node_pool::node_label),
        defaults: Some(node_pool::defaults),
        ..row("NodePool", "karpenter.sh", "nodepools")
    },
    KnownKind {
        family: Family::Primary,
        views: &[View::Destination],
        ..row("DestinationRule", "networking.istio.io", "destinationrules")
    },
    row("Certificate", "cert-manager.io", "certificates")
        .exposing(&[View::Hosts, View::Issuance], &certificate::Certificate),
    row("Gateway", "gateway.networking.k8s.io", "gateways").exposing(&[View::Hosts, View::Issuance], &gateway::Gateway),
    row("Gateway", "networking.istio.io", "gateways").exposing(&[View::Hosts], &istio::Gateway),
    row("HTTPRoute", "gateway.networking.k8s.io", "httproutes").exposing(&[View::Hosts], &http_route::HttpRoute),
    row("VirtualService", "networking.istio.io", "virtualservices").exposing(&[View::Hosts], &istio::HostList),
    row("ServiceEntry", "networking.istio.io", "serviceentries").exposing(&[View::Hosts], &istio::HostList),
    // Only `annotations`, `labels` and `expressions` judge the rest. They are here so that the chart knows them.
    KnownKind { is_cluster_scoped: true, ..row("ClusterIssuer", "cert-manager.io", "clusterissuers") },
    row("Issuer", "cert-manager.io", "issuers"),
    row("ConfigMap", "", "configmaps"),
    row("Secret", "", "secrets"),
    row("ServiceAccount", "", "serviceaccounts"),
    KnownKind {
        is_cluster_scoped: true,
        metadata_subresources: &["status", "finalize"],
        ..row("Namespace", "", "namespaces")
    },
    KnownKind { metadata_subresources: STATUS, ..row("Pod", "", "pods") },
    KnownKind { metadata_subresources: STATUS, ..row("Service", "", "services") },
    KnownKind { metadata_subresources: STATUS, ..row("CronJob", "batch", "cronjobs") },
    KnownKind { metadata_subresources: STATUS, ..row("Job", "batch", "jobs") },
    KnownKind { metadata_subresources: STATUS, ..row("DaemonSet", "apps", "daemonsets") },
    KnownKind { metadata_subresources: STATUS, ..row("Deployment", "apps", "deployments") },
    KnownKind { metadata_subresources: STATUS, ..row("StatefulSet", "apps", "statefulsets") },
];

impl KnownKind {
    const fn exposing(self, views: &'static [View], reader: &'static dyn ExposureReader) -> Self {
        Self { views, exposure: Some(reader), ..self }
    }

    pub(super) fn of(kind: &Kind) -> Option<&'static Self> {
        KINDS.iter().find(|known| kind.name == known.name && kind.group == known.group)
    }

    pub(crate) fn kind(&self) -> Kind<'static> {
        Kind::new(self.group, self.name)
    }

    pub(crate) fn is_primary(&self) -> bool {
        self.family == Family::Primary
    }
}

impl View {
    /// The kinds that offer this view.
    pub(crate) fn kinds(self) -> impl Iterator<Item = Kind<'static>> {
        KINDS.iter().filter(move |known| known.views.contains(&self)).map(KnownKind::kind)
    }
}

#[test]
fn the_generated_list_of_the_chart_follows_the_table() {
    let section = |line: &dyn Fn(&KnownKind) -> Option<String>| {
        let lines = KINDS.iter().filter_map(|known| Some(format!("  {}: {}\n", known.kind().to_full(), line(known)?)));
        String::from_iter(std::collections::BTreeSet::from_iter(lines))
    };
    let text = format!(
        "# Written by `make generate`, from the table in src/kinds/table.rs.\n\
         # The resource of each kind that the chart can register without being told.\nprimary:\n{}others:\n{}\
         # The subresources through which the API server stores labels and annotations too.\nsubresources:\n{}",
        section(&|known| known.is_primary().then(|| known.resource.to_owned())),
        section(&|known| (!known.is_primary()).then(|| known.resource.to_owned())),
        section(&|known| Some(format!("[{}]", known.metadata_subresources.join(", ")))),
    );
    crate::cases::assert_generated("charts/fleetgate/files/resources.yaml", &text);
}
