//! A small cluster with random policies of every family, and what becomes of one packet in it.

mod generate;
mod rules;

use std::net::IpAddr;

pub(crate) use generate::{FAMILIES, policies};
use serde_json::{Value, json};

use self::rules::Step;
use super::Dice;

/// Each namespace with its `team` label.
pub(crate) const NAMESPACES: [(&str, Option<&str>); 3] = [("a", Some("x")), ("b", Some("y")), ("c", None)];
pub(crate) const ADDRESSES: [&str; 5] = ["10.0.0.1", "10.1.0.1", "10.200.0.1", "8.8.8.8", "2001:db8::1"];
pub(crate) const PORTS: [(u64, &str); 7] =
    [(22, "TCP"), (80, "TCP"), (443, "TCP"), (8080, "TCP"), (53, "UDP"), (80, "UDP"), (9, "SCTP")];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Pod {
    pub(crate) namespace: &'static str,
    pub(crate) name: &'static str,
    app: Option<&'static str>,
    /// The number of its TCP port named `http`.
    http: Option<u64>,
}

pub(crate) const PODS: [Pod; 7] = [
    Pod { namespace: "a", name: "web", app: Some("web"), http: Some(80) },
    Pod { namespace: "a", name: "db", app: Some("db"), http: None },
    Pod { namespace: "b", name: "web", app: Some("web"), http: Some(8080) },
    Pod { namespace: "b", name: "twin", app: Some("web"), http: Some(8080) },
    Pod { namespace: "b", name: "other", app: Some("web"), http: Some(80) },
    Pod { namespace: "b", name: "db", app: Some("db"), http: Some(80) },
    Pod { namespace: "c", name: "job", app: None, http: None },
];

impl Pod {
    fn team(&self) -> Option<&'static str> {
        NAMESPACES.iter().find(|(name, _)| *name == self.namespace).unwrap().1
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum End {
    Pod(Pod),
    Address(IpAddr),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Packet {
    pub(crate) from: End,
    pub(crate) to: End,
    pub(crate) port: u64,
    pub(crate) protocol: &'static str,
}

pub(crate) fn every_packet() -> Vec<Packet> {
    let ends =
        Vec::from_iter(PODS.map(End::Pod).into_iter().chain(ADDRESSES.map(|text| End::Address(text.parse().unwrap()))));
    let pairs = ends.iter().flat_map(|from| ends.iter().map(move |to| (*from, *to)));
    let pairs = pairs.filter(|(from, to)| from != to && !matches!((from, to), (End::Address(_), End::Address(_))));
    pairs.flat_map(|(from, to)| PORTS.map(|(port, protocol)| Packet { from, to, port, protocol })).collect()
}

/// The Namespaces and the Deployments.
pub(crate) fn inhabitants() -> Vec<Value> {
    let labels = |key: &str, value: Option<&str>| value.map_or(json!({}), |value| json!({key: value}));
    let namespace = |(name, team)| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels("team", team)}});
    let deployment = |pod: Pod| {
        let ports = Vec::from_iter(pod.http.map(|number| json!({"name": "http", "containerPort": number})));
        let template =
            json!({"metadata": {"labels": labels("app", pod.app)}, "spec": {"containers": [{"ports": ports}]}});
        let metadata = json!({"name": pod.name, "namespace": pod.namespace});
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": {"template": template}})
    };
    NAMESPACES.map(namespace).into_iter().chain(PODS.map(deployment)).collect()
}

pub(crate) fn arrives(objects: &[Value], packet: Packet) -> bool {
    let lets_through =
        |end, is_egress| if let End::Pod(pod) = end { decide(objects, pod, is_egress, packet) } else { true };
    lets_through(packet.from, true) && lets_through(packet.to, false)
}

/// Goes down the tiers of one pod, as Calico does.
fn decide(objects: &[Value], pod: Pod, is_egress: bool, packet: Packet) -> bool {
    let mut steps =
        Vec::from_iter(objects.iter().flat_map(|object| rules::steps(object, objects, pod, is_egress, packet)));
    steps.sort_by_key(|step| step.order);
    let early_tier_passes = objects.iter().any(|object| object["spec"]["defaultAction"] == "Pass");
    for (tier, passes) in [("early", early_tier_passes), ("Admin", true), ("default", false), ("Baseline", true)] {
        let in_tier = || steps.iter().filter(|step: &&Step| step.tier == tier);
        match in_tier().find_map(|step| step.action.as_deref()) {
            Some("Pass") => {}
            Some(action) => return action != "Deny",
            None if !passes && in_tier().any(|step| step.isolates) => return false,
            None => {}
        }
    }
    true
}
