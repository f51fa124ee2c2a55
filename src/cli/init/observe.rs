//! What one object uses, of the things that a policy lists.

use crate::checks::issuers_named;
use crate::kinds::network_policy::{self, Peer};
use crate::kinds::{Object, Place, Shape, destination_rule, hosts, ingress, node_pool};
use crate::model::IssuerKey;
use crate::settings::scalar_text;
use crate::values::{Addresses, Direction, Ports, Protocol, Quantity};

/// The requirements that decide what a pool costs and can run.
const NODE_KEYS: [&str; 5] = [
    "karpenter.sh/capacity-type",
    "kubernetes.io/arch",
    "kubernetes.io/os",
    "karpenter.k8s.aws/instance-category",
    "eks.amazonaws.com/instance-category",
];

pub(super) enum Use {
    Addresses(Direction, Addresses),
    /// DNS to anywhere is too common to be an outlier.
    DnsAnywhere,
    Host(String),
    Class(String),
    Issuer(IssuerKey),
    Requirement(&'static str, Vec<String>),
    Limit(String, Quantity, String),
    Replicas(i64),
    NodeClass(String),
    Taint(serde_json::Value),
    Destination(String),
    TlsMode(String),
}

/// What cannot be read is passed over.
pub(super) fn observe(object: &Object) -> (Shape, Vec<Use>) {
    let mut uses = Vec::new();
    match object.shape {
        Shape::NetworkPolicy => [Direction::Egress, Direction::Ingress]
            .into_iter()
            .for_each(|direction| traffic(object, direction, &mut uses)),
        Shape::Ingress => {
            uses.extend(
                hosts::mentions(object)
                    .into_iter()
                    .flatten()
                    .filter_map(|mention| Some(Use::Host(mention.host?.name().to_owned()))),
            );
            uses.extend(
                ingress::classes(object)
                    .into_iter()
                    .flatten()
                    .filter(|class| !class.is_empty())
                    .map(|class| Use::Class(class.to_owned())),
            );
            uses.extend(issuers_named(object).into_iter().flatten().map(|issuer| Use::Issuer(issuer.key())));
        }
        Shape::NodePool => pool(object, &mut uses),
        _ => destination(object, &mut uses),
    }
    (object.shape, uses)
}

pub(super) fn dns_ports() -> Ports {
    Protocol::Tcp.range(53, 53).union(&Protocol::Udp.range(53, 53))
}

fn traffic(object: &Object, direction: Direction, uses: &mut Vec<Use>) {
    for rule in network_policy::rules(object, direction).into_iter().flatten() {
        let mut is_wide = rule.peers().is_ok_and(|peers| peers.is_empty());
        for peer in rule.peer_list.children() {
            let Ok(Peer::Block(block)) = network_policy::peer(peer) else { continue };
            // Wider than any private range: that is the internet, and no list's business.
            let is_internet = block.cidr.prefix_len() < 7;
            is_wide |= is_internet;
            uses.extend((!is_internet).then_some(Use::Addresses(direction, block.addresses)));
        }
        let uses_dns = |ports: Ports| ports != Ports::all() && !ports.intersection(&dns_ports()).is_empty();
        uses.extend(
            (is_wide && direction == Direction::Egress && rule.ports(&[]).is_ok_and(uses_dns))
                .then_some(Use::DnsAnywhere),
        );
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
    uses.extend(match destination_rule::host(object) {
        Ok(host) if is_own(host.name()) => Some(Use::Destination(OWN_SERVICES.to_owned())),
        Ok(host) => super::propose::host_pattern(host.name(), "**").map(Use::Destination),
        Err(_) => destination_rule::in_any_namespace(object).map(|_| Use::Destination(OWN_SERVICES.to_owned())),
    });
    let blocks = object.spec.descendants().filter(|node| node.key() == "tls" && node.is_map());
    uses.extend(
        blocks
            .filter_map(|tls| destination_rule::tls_mode(tls).ok())
            .filter(|mode| *mode != "DISABLE")
            .map(|mode| Use::TlsMode(mode.to_owned())),
    );
}
