//! Istio's ServiceEntry, as the egress that sidecars then let through.

use super::fields::{self, single_port};
use crate::budget;
use crate::document::{Gap, Node, Read};
use crate::values::text::quoted;
use crate::values::{Addresses, Cidr, Ports, Protocol};
use crate::views::{
    Action, Direction, Formula, Indirect, IpBlock, Label, Listed, Peer, PodPeer, PortEntry, Selection, Test,
    TrafficReader, TrafficRule,
};

const KEYS: [&str; 9] = [
    "addresses",
    "endpoints",
    "exportTo",
    "hosts",
    "location",
    "ports",
    "resolution",
    "subjectAltNames",
    "workloadSelector",
];

pub(in crate::kinds) struct ServiceEntry;

/// One of its ports.
struct ServicePort<'a> {
    name: &'a str,
    protocol: Protocol,
    /// Where the traffic goes, unless an endpoint says otherwise.
    target: PortEntry<'a>,
    /// Whether the proxy routes by the name in the traffic, as for HTTP and TLS.
    is_routed_by_name: bool,
}

impl TrafficReader for ServiceEntry {
    /// The namespaces that it is exported to.
    fn selected<'a>(&self, spec: Node<'a>) -> (Node<'a>, Read<PodPeer<'a>>) {
        let list = spec.get("exportTo");
        let read = || {
            let names = list.items()?.map(|name| name.text_or_empty().map(str::to_owned)).collect::<Read<Vec<_>>>()?;
            budget::hold(names.iter().map(|name| 48 + name.len()).sum());
            if names.is_empty() || names.iter().any(|name| name == "*") {
                return Ok(Selection::EVERYWHERE);
            }
            Ok(Selection { is_local: false, formula: Formula::Test(Label::NamespaceName, Test::one_of(names)) })
        };
        (list, read().map(PodPeer::Selected))
    }

    fn rules<'a>(&self, spec: Node<'a>, direction: Direction) -> Read<Vec<TrafficRule<'a>>> {
        if direction == Direction::Ingress {
            return Ok(Vec::new());
        }
        let mut entry = Entry { spec, ports: Vec::new(), rules: fields::unknown_parts(spec, &KEYS) };
        entry.read_ports();
        let has_endpoints = entry.add_endpoints();
        let selector = spec.get("workloadSelector");
        if selector.content().is_some() {
            let mut peers = Listed::at(selector);
            peers.add(selector, Ok(Indirect::new("a workloadSelector", None).into()));
            entry.open(selector, peers, |_| true);
        }
        let resolution = spec.get("resolution");
        match resolution.text_or_empty() {
            Ok("" | "NONE") => entry.add_dialled(),
            Ok("STATIC") => {}
            Ok("DNS" | "DNS_ROUND_ROBIN") if has_endpoints || selector.content().is_some() => {}
            Ok("DNS" | "DNS_ROUND_ROBIN" | "DYNAMIC_DNS") => entry.add_hosts(|_| true),
            unknown => {
                let remedy = "write NONE, STATIC, DNS, DNS_ROUND_ROBIN or DYNAMIC_DNS";
                let gap =
                    unknown.map(|text| resolution.malformed(format!("{} is no resolution", quoted(text)), remedy));
                entry.add_gap(resolution, gap.unwrap_or_else(|gap| gap));
            }
        }
        Ok(entry.rules)
    }
}

/// An entry while it is read.
struct Entry<'a> {
    spec: Node<'a>,
    ports: Vec<ServicePort<'a>>,
    rules: Vec<TrafficRule<'a>>,
}

fn service_port(node: Node<'_>) -> Read<ServicePort<'_>> {
    fields::require_known(node, &["name", "number", "protocol", "targetPort"])?;
    let field = node.get("protocol");
    let written = field.text_or_empty()?;
    let (protocol, is_routed_by_name) = match &*written.to_ascii_uppercase() {
        "HTTP" | "HTTP2" | "HTTP_PROXY" | "GRPC" | "GRPC-WEB" | "HTTPS" | "TLS" => (Protocol::Tcp, true),
        // With no protocol, the proxy passes on whatever it does not recognise.
        "" | "TCP" | "MONGO" | "REDIS" | "MYSQL" => (Protocol::Tcp, false),
        "UDP" => (Protocol::Udp, false),
        _ => return Err(field.malformed(format!("{} is no protocol", quoted(written)), "write HTTP, TLS or TCP")),
    };
    let target = node.get("targetPort");
    let target = if matches!(target.integer()?, None | Some(0)) { node.get("number") } else { target };
    let name = node.get("name").text_or_empty()?;
    Ok(ServicePort { name, protocol, target: single_port(target, protocol)?, is_routed_by_name })
}

/// `None` for a socket in the pod.
fn endpoint_peer(endpoint: Node<'_>) -> Option<(Node<'_>, Read<Peer<'_>>)> {
    let field = endpoint.get("address");
    let known = ["address", "labels", "locality", "network", "ports", "serviceAccount", "weight"];
    let peer = match fields::require_known(endpoint, &known).and_then(|()| field.text_or_empty()) {
        Ok(text) if text.starts_with("unix://") => return None,
        Ok("") => Ok(Indirect::new("the gateway of another network", None).into()),
        Ok(text) if Cidr::parse_or_address(text) == Cidr::Invalid => fields::domain_peer(field),
        Ok(_) => Ok(fields::block_peer(field, Cidr::parse_or_address)),
        Err(gap) => Err(gap),
    };
    Some((field, peer))
}

impl<'a> Entry<'a> {
    fn add_gap(&mut self, field: Node<'a>, gap: Box<Gap>) {
        self.rules.push(TrafficRule::unreadable(field, gap));
    }

    /// A port that cannot be read is reported. It hides no peer, and so opens those on no port.
    fn read_ports(&mut self) {
        let list = self.spec.get("ports");
        if let Err(gap) = list.items() {
            return self.add_gap(list, gap);
        }
        for node in list.children().take_while(|_| !budget::is_spent()) {
            budget::hold(2 * size_of::<ServicePort>());
            match service_port(node) {
                Ok(port) => self.ports.push(port),
                Err(gap) => self.add_gap(node, gap),
            }
        }
    }

    fn add_rule(&mut self, node: Node<'a>, peers: Listed<'a, Peer<'a>>, mut ports: Listed<'a, PortEntry<'a>>) {
        if ports.means_all() {
            ports.add(node, Ok(PortEntry::numbered(node, Ports::portless())));
        }
        if !peers.means_all() {
            self.rules.push(TrafficRule::new(node, Action::Allow, peers, ports));
        }
    }

    /// Opens the peers on those of the entry's ports that `is_wanted` picks.
    fn open(&mut self, node: Node<'a>, peers: Listed<'a, Peer<'a>>, is_wanted: impl Fn(&ServicePort) -> bool) {
        let mut ports = Listed::at(self.spec.get("ports"));
        for port in self.ports.iter().filter(|port| is_wanted(port)) {
            ports.add(port.target.field, Ok(port.target.clone()));
        }
        if self.ports.is_empty() || !ports.means_all() {
            self.add_rule(node, peers, ports);
        }
    }

    /// Tells whether there are any.
    fn add_endpoints(&mut self) -> bool {
        let list = self.spec.get("endpoints");
        let mut on_usual_ports = Listed::at(list);
        on_usual_ports.add_each(list, |on_usual_ports, endpoint| {
            let Some((field, peer)) = endpoint_peer(endpoint) else { return Ok(()) };
            let overrides = endpoint.get("ports");
            if overrides.entries()?.is_empty() {
                on_usual_ports.add(field, peer);
                return Ok(());
            }
            let (mut peers, mut ports) = (Listed::at(field), Listed::at(overrides));
            peers.add(field, peer);
            for port in self.ports.iter().take_while(|_| !budget::is_spent()) {
                let own = overrides.get(port.name);
                let is_stated = own.content().is_some();
                ports.add(own, if is_stated { single_port(own, port.protocol) } else { Ok(port.target.clone()) });
            }
            self.add_rule(endpoint, peers, ports);
            Ok(())
        });
        self.open(list, on_usual_ports, |_| true);
        !list.children().is_empty()
    }

    fn add_hosts(&mut self, is_wanted: impl Fn(&ServicePort) -> bool) {
        let list = self.spec.get("hosts");
        let mut peers = Listed::at(list);
        fields::add_domains(&mut peers, list);
        self.open(list, peers, is_wanted);
    }

    /// With no resolution, traffic goes to the address that the pod dialled.
    fn add_dialled(&mut self) {
        let list = self.spec.get("addresses");
        let mut peers = Listed::at(list);
        fields::add_blocks(&mut peers, list, Cidr::parse_or_address);
        if !peers.means_all() {
            return self.open(list, peers, |_| true);
        }
        self.add_hosts(|port| port.is_routed_by_name);
        if let Some(port) = self.ports.iter().find(|port| !port.is_routed_by_name) {
            let field = port.target.field.parent();
            let block =
                IpBlock::implied(field, Addresses::all()).because("a TCP port with no `addresses` reaches everything");
            peers.add(field, Ok(block.into()));
            self.open(list, peers, |port| !port.is_routed_by_name);
        }
    }
}
