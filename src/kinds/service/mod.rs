//! The Service: its types, and what it exposes through a balancer, node ports, external addresses and DNS.

pub(crate) mod scheme;

use super::Object;
use super::annotations::is_filled;
use super::controllers::{balancer, cert_manager, external_dns};
use super::mentions::{Mentions, sites_of};
use super::ports::{port_in, ports_of};
use crate::budget;
use crate::document::{Node, Read};
use crate::values::{Addresses, Depth, Ports, Protocol};
use crate::views::{Admitted, Body, ExposureReader, Mention, Site};

pub(crate) const TYPES: [&str; 4] = [CLUSTER_IP, NODE_PORT, LOAD_BALANCER, EXTERNAL_NAME];
const CLUSTER_IP: &str = "ClusterIP";
const NODE_PORT: &str = "NodePort";
const LOAD_BALANCER: &str = "LoadBalancer";
const EXTERNAL_NAME: &str = "ExternalName";
const AWS_TYPE: &str = "service.beta.kubernetes.io/aws-load-balancer-type";
const AWS_TARGET_TYPE: &str = "service.beta.kubernetes.io/aws-load-balancer-nlb-target-type";

/// A ClusterIP or ExternalName Service with none of these, and with no `externalIPs`, exposes nothing.
#[cfg(test)]
pub(super) fn exposing_annotations() -> Vec<&'static str> {
    dns_annotations().chain([AWS_TYPE]).collect()
}

fn dns_names() -> impl Iterator<Item = &'static str> {
    external_dns::HOSTNAMES.into_iter().chain(external_dns::INTERNAL_HOSTNAMES)
}

fn dns_annotations() -> impl Iterator<Item = &'static str> {
    dns_names().chain(external_dns::TARGETS)
}

fn stated_type(spec: Node<'_>) -> Read<&str> {
    Ok(spec.get("type").text()?.filter(|name| !name.is_empty()).unwrap_or(CLUSTER_IP))
}

/// The field that asks for a balancer. AWS's controller makes one for a Service of any type, if an annotation says so.
fn balancer_request<'a>(spec: Node<'a>, annotations: Node<'a>) -> Read<Option<Node<'a>>> {
    if stated_type(spec)? == LOAD_BALANCER {
        return Ok(Some(spec.get("type")));
    }
    let annotation = annotations.get(AWS_TYPE);
    let asks = match annotation.text_or_empty()? {
        "nlb-ip" => true,
        "external" => is_filled(annotations.get(AWS_TARGET_TYPE)),
        _ => false,
    };
    Ok(asks.then_some(annotation))
}

/// Each type that it counts as, with the field that says so.
pub(crate) fn types<'a>(object: &Object<'a>) -> Read<Vec<(Node<'a>, &'a str)>> {
    let mut types = vec![(object.spec.get("type"), stated_type(object.spec)?)];
    if stated_type(object.spec)? != LOAD_BALANCER {
        types.extend(balancer_request(object.spec, object.annotations())?.map(|field| (field, LOAD_BALANCER)));
    }
    Ok(types)
}

pub(super) struct Service;

impl ExposureReader for Service {
    fn is_exposed(&self, body: Body) -> bool {
        !matches!(stated_type(body.spec), Ok(CLUSTER_IP | EXTERNAL_NAME)) || exposes_beside_its_type(body)
    }

    /// A wildcard in DNS spans dots, and a balancer answers whatever name led to it.
    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        let mut all = Mentions::default();
        dns_names().for_each(|key| external_dns::add_names(body.annotations.get(key), Depth::Any, &mut all));
        all.0
    }

    /// It is reached without its names too, so an update that drops them opens nothing new.
    fn sites(&self, body: Body) -> Vec<Site> {
        let mut sites = sites_of(&self.hosts(body), None);
        // An internal name points at the cluster IP, so it says nothing of what is open to the outside.
        let is_behind_names =
            !sites.is_empty() && external_dns::HOSTNAMES.iter().any(|key| is_filled(body.annotations.get(key)));
        sites.push(Site { is_behind_names, ..Site::default() });
        sites
    }

    /// Each way in is judged apart: its balancer, its node ports and its external addresses.
    fn sources<'a>(&self, body: Body<'a>) -> Read<Vec<Read<Admitted<'a>>>> {
        let (spec, ports, mut all) = (body.spec, ports_of(body.spec.get("ports"), port), Vec::new());
        if balancer_request(spec, body.annotations)?.is_some() {
            all = balancer_sources(body, ports.clone())?;
        }
        if stated_type(spec)? == NODE_PORT {
            let remedy = "use a LoadBalancer, and set spec.loadBalancerSourceRanges to";
            let open = Admitted::everyone(spec.get("type"), ports.clone(), "a node port has no source list", remedy);
            all.push(Ok(Admitted { entrances: Site::entrances(node_ports(spec).iter().map(String::as_str)), ..open }));
        }
        let external = spec.get("externalIPs");
        if !external.items()?.is_empty() {
            let remedy = "remove spec.externalIPs; a LoadBalancer may admit";
            let open = Admitted::everyone(external, ports, "an external IP has no source list", remedy);
            all.push(Ok(Admitted {
                entrances: Site::entrances(external.children().filter_map(Node::written)),
                ..open
            }));
        }
        Ok(all)
    }

    /// With no `target`, external-dns points a Service's names at its `externalName` or its `externalIPs`.
    fn dns_targets<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        let mut all = Mentions(external_dns::targets(body.annotations));
        if dns_names().any(|key| is_filled(body.annotations.get(key))) {
            all.attempt(|all| all.add_field(body.spec.get("externalName"), Depth::OneLabel));
            all.add_list(body.spec.get("externalIPs"), Depth::OneLabel);
        }
        all.0
    }

    fn looks_like_solver(&self, body: Body) -> bool {
        let is_solver_port = |field: Node| matches!(field.integer(), Ok(Some(cert_manager::SOLVER_PORT)));
        let is_solver_entry = |entry: Node| {
            is_solver_port(entry.get("port"))
                && (!entry.get("targetPort").is_written() || is_solver_port(entry.get("targetPort")))
        };
        cert_manager::has_solver_label(body.metadata.get("labels"))
            && cert_manager::has_solver_label(body.spec.get("selector"))
            && matches!(stated_type(body.spec), Ok(CLUSTER_IP | NODE_PORT))
            && !exposes_beside_its_type(body)
            && body.spec.get("ports").items().is_ok_and(|mut ports| !ports.is_empty() && ports.all(is_solver_entry))
    }
}

fn balancer_sources(body: Body<'_>, ports: Ports) -> Read<Vec<Read<Admitted<'_>>>> {
    let spec = body.spec;
    let mut all = balancer::sources(spec.get("loadBalancerSourceRanges"), body.annotations, ports)?;
    let annotated = balancer::entrances(body.annotations);
    let ipv6 = spec.get("ipFamilies").children().filter_map(Node::written).find(|family| *family == "IPv6");
    let address = spec.get("loadBalancerIP").written().filter(|address| !address.is_empty());
    for admitted in all.iter_mut().flatten() {
        // A stored balancer that is open to all has had its node ports open too, so it may become a NodePort.
        let has_open_nodes = admitted.addresses == Addresses::all() && stated_type(spec)? == LOAD_BALANCER;
        let nodes = if has_open_nodes { node_ports(spec) } else { Vec::new() };
        let names = annotated.iter().chain(&nodes).map(String::as_str);
        admitted.entrances = Site::entrances(names.chain(["balancer"]).chain(ipv6).chain(address));
    }
    Ok(all)
}

fn exposes_beside_its_type(body: Body) -> bool {
    !body.spec.get("externalIPs").items().is_ok_and(|addresses| addresses.is_empty())
        || !matches!(balancer_request(body.spec, body.annotations), Ok(None))
        || dns_annotations().any(|key| !matches!(body.annotations.get(key).text_or_empty(), Ok("")))
}

fn port(entry: Node) -> Ports {
    match entry.get("protocol").written().filter(|name| !name.is_empty()).map_or(Some(Protocol::Tcp), Protocol::parse) {
        Some(protocol) => port_in(entry.get("port"), protocol),
        None => Ports::all(),
    }
}

/// The API server chooses the numbers that are not stated.
fn node_ports(spec: Node) -> Vec<String> {
    let numbers = spec.get("ports").children().filter_map(|entry| entry.get("nodePort").integer().ok().flatten());
    let numbers = numbers.filter(|number| *number != 0).inspect(|_| budget::hold(96));
    numbers.map(|number| format!("node port {number}")).chain(["nodes".to_owned()]).collect()
}
