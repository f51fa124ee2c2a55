//! What one object uses, of the things that a policy lists.

use std::net::IpAddr;

use crate::kinds::destination_rule::{self, DEFAULT_CLUSTER_DOMAIN};
use crate::kinds::{Object, Place, View, node_pool, service};
use crate::settings::scalar_text;
use crate::values::{Addresses, Host, OpenPorts, Ports, Protocol, Quantity};
use crate::views::{ClassForm, Controllers, Direction, Exposure, IssuerKey, Parent, Peer, Traffic};

/// The requirements that decide what a pool costs and can run.
const NODE_KEYS: [&str; 5] = [
    "karpenter.sh/capacity-type",
    "kubernetes.io/arch",
    "kubernetes.io/os",
    "karpenter.k8s.aws/instance-category",
    "eks.amazonaws.com/instance-category",
];

/// One value that an object uses.
pub(super) enum Use {
    Addresses(Direction, Addresses),
    /// DNS to anywhere is too common to be an outlier.
    DnsAnywhere,
    /// A name that is opened, as a pattern.
    Domain(String),
    /// A host, and whether its wildcard spans dots.
    Host(String, bool),
    Class(String),
    /// A pattern for a parent.
    Gateway(String),
    Issuer(IssuerKey),
    ServiceType(String),
    ExternalIp(IpAddr),
    Requirement(&'static str, Vec<String>),
    Limit(String, Quantity, String),
    Replicas(i64),
    NodeClass(String),
    Taint(serde_json::Value),
    Destination(String),
    TlsMode(String),
}

/// The view by which it counts towards a rule, if any, and what it uses. What cannot be read is passed over.
pub(super) fn observe(object: &Object, controllers: &Controllers) -> (Option<View>, Vec<Use>) {
    let mut uses = Vec::new();
    for direction in Direction::BOTH {
        traffic(&object.traffic(), direction, &mut uses);
    }
    if object.offers(View::Service) {
        let types = service::types(object).into_iter().flatten().filter(|(_, name)| service::TYPES.contains(name));
        uses.extend(types.map(|(_, name)| Use::ServiceType(name.to_owned())));
        let addresses = object.spec.get("externalIPs").children().filter_map(|field| field.written()?.parse().ok());
        uses.extend(addresses.map(Use::ExternalIp));
    }
    let exposed = object.exposure(controllers);
    if !object.is_primary() && !exposed.is_covered() {
        return (None, uses);
    }
    if object.offers_when_covered(View::Traffic) {
        return (Some(View::Traffic), uses);
    }
    exposure(&exposed, &mut uses);
    let parents = exposed.parents().into_iter().flatten();
    uses.extend(parents.filter_map(|parent| gateway_pattern(&parent)).map(Use::Gateway));
    if object.offers(View::Nodes) {
        pool(object, &mut uses);
    }
    if object.offers(View::Destination) {
        destination(object, &mut uses);
    }
    let mut views = [View::Traffic, View::Nodes, View::Destination].into_iter();
    (views.find(|view| object.offers(*view)).or(Some(View::Hosts)), uses)
}

/// `None` for a parent that no narrow pattern holds.
fn gateway_pattern(parent: &Parent) -> Option<String> {
    let is_name = |part: &str| {
        part.starts_with(char::is_alphanumeric) && part.chars().all(|c| c.is_alphanumeric() || "-._".contains(c))
    };
    let parts = [parent.namespace, Some(parent.name), parent.listener];
    let listener = parent.listener.map(|listener| format!("/{listener}")).unwrap_or_default();
    let pattern = format!("{}/{}{listener}", parent.namespace.unwrap_or("${namespace}"), parent.name);
    parts.into_iter().flatten().all(is_name).then_some(pattern)
}

fn exposure(exposure: &Exposure, uses: &mut Vec<Use>) {
    let hosts = exposure.hosts().flatten().filter_map(|mention| mention.host.as_ref());
    uses.extend(hosts.map(|host| Use::Host(host.name().to_owned(), host.spans_dots())));
    if let Some(classes) = exposure.classes() {
        let mut names = classes.names().unwrap_or_default();
        if classes.form == ClassForm::Selector {
            // One label of a selector is enough, and `istio` is the one that usually names a gateway.
            names =
                names.iter().find(|label| label.starts_with("istio=")).or(names.first()).cloned().into_iter().collect();
        }
        uses.extend(names.into_iter().filter(|class| !class.is_empty()).map(|class| Use::Class(class.into_owned())));
    }
    let issuers = exposure.issuance().and_then(|issuance| issuance.issuers.as_ref().ok());
    uses.extend(issuers.into_iter().flatten().map(|issuer| Use::Issuer(issuer.key())));
}

/// `None` for a name that no narrow pattern holds. A star inside a label stands for the whole label.
fn domain_pattern(host: &Host) -> Option<String> {
    let labels = Vec::from_iter(host.name().split('.').map(|label| if label.contains('*') { "*" } else { label }));
    let has_own_domain = labels.len() >= 2 && labels.iter().rev().take(2).all(|label| *label != "*");
    super::propose::host_pattern(&labels.join("."), if host.spans_dots() { "**" } else { "*" })
        .filter(|_| has_own_domain)
}

pub(super) fn dns_ports() -> Ports {
    Protocol::Tcp.range(53, 53).union(&Protocol::Udp.range(53, 53))
}

fn traffic(traffic: &Traffic, direction: Direction, uses: &mut Vec<Use>) {
    for rule in traffic.openings(direction).map(|opening| opening.rule) {
        let mut is_wide = rule.peers.means_all();
        for (_, peer) in rule.peers.items().into_iter().flatten() {
            match peer {
                // A block that is wider than any private range is the internet, and no list's business.
                Ok(Peer::Addresses(Ok(block))) if block.cidr.prefix_len() < 7 => is_wide = true,
                Ok(Peer::Addresses(Ok(block))) => uses.push(Use::Addresses(direction, block.addresses.clone())),
                Ok(Peer::Domain(host)) => uses.extend(domain_pattern(host).map(Use::Domain)),
                _ => {}
            }
        }
        let uses_dns = |ports: OpenPorts| {
            !ports.possible.contains(&Ports::all()) && !ports.possible.intersection(&dns_ports()).is_empty()
        };
        if is_wide && direction == Direction::Egress && rule.all_ports(&[]).is_ok_and(uses_dns) {
            uses.push(Use::DnsAnywhere);
        }
    }
}

fn pool(object: &Object, uses: &mut Vec<Use>) {
    for key in NODE_KEYS {
        let constraint =
            node_pool::constraint(object, key).ok().flatten().filter(|constraint| !constraint.values.may_be_absent);
        uses.extend(
            constraint.and_then(|constraint| constraint.values.listed()).map(|values| Use::Requirement(key, values)),
        );
    }
    for limit in object.spec.get("limits").children().filter(|limit| matches!(limit.key(), "cpu" | "memory")) {
        let written = scalar_text(limit);
        uses.extend(
            Quantity::parse(&written)
                .filter(|amount| amount.0 >= 0)
                .map(|amount| Use::Limit(limit.key().to_owned(), amount, written.into())),
        );
    }
    uses.extend(object.spec.get("replicas").integer().ok().flatten().map(Use::Replicas));
    let spec = node_pool::node_spec(object);
    uses.extend(spec.at(&["nodeClassRef", "name"]).text().ok().flatten().map(|name| Use::NodeClass(name.to_owned())));
    for taint in spec.get("taints").children() {
        if let (Ok(Some(key)), Ok(Some(effect @ ("NoSchedule" | "NoExecute")))) =
            (taint.get("key").text(), taint.get("effect").text())
        {
            uses.push(Use::Taint(serde_json::json!({"key": key, "effect": effect})));
        }
    }
}

fn destination(object: &Object, uses: &mut Vec<Use>) {
    const OWN_SERVICES: &str = "*.${namespace}.svc.cluster.local";
    let is_own = |host: &str| {
        matches!(object.place, Place::Namespace(namespace) if host.split_once('.').is_some_and(|(name, rest)| {
            !name.contains('*') && rest == format!("{namespace}.svc.cluster.local")
        }))
    };
    uses.extend(match destination_rule::host(object, DEFAULT_CLUSTER_DOMAIN) {
        Ok(host) if is_own(host.name()) => Some(Use::Destination(OWN_SERVICES.to_owned())),
        Ok(host) => super::propose::host_pattern(host.name(), "**").map(Use::Destination),
        Err(_) => destination_rule::in_any_namespace(object, DEFAULT_CLUSTER_DOMAIN)
            .map(|_| Use::Destination(OWN_SERVICES.to_owned())),
    });
    let blocks = object.spec.descendants().filter(|node| node.key() == "tls" && node.is_map());
    uses.extend(
        blocks
            .filter_map(|tls| destination_rule::tls_mode(tls).ok())
            .filter(|mode| *mode != "DISABLE")
            .map(|mode| Use::TlsMode(mode.to_owned())),
    );
}
