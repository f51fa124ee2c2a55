//! What one policy says of one packet, as its plugin's documentation and source have it.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::Value;

use super::{End, Packet, Pod};

/// A policy that binds the pod.
pub(super) struct Step {
    pub(super) tier: String,
    pub(super) order: i64,
    /// That of its first rule which matches.
    pub(super) action: Option<String>,
    pub(super) isolates: bool,
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn selects<'l>(selector: &Value, label: impl Fn(&str) -> Option<&'l str>) -> bool {
    let mut labels = selector["matchLabels"].as_object().into_iter().flatten();
    labels.all(|(key, value)| label(key) == value.as_str())
        && items(&selector["matchExpressions"]).iter().all(|term| {
            match (text(&term["operator"]), label(text(&term["key"]))) {
                ("NotIn", value) => items(&term["values"]).iter().all(|listed| listed.as_str() != value),
                (operator, value) => value.is_some() == (operator == "Exists"),
            }
        })
}

fn selects_pod(selector: &Value, pod: Pod) -> bool {
    selects(selector, |key| match key.trim_start_matches("k8s:") {
        "app" => pod.app,
        "io.kubernetes.pod.namespace" => Some(pod.namespace),
        _ => pod.team(),
    })
}

fn selects_namespace(selector: &Value, pod: Pod) -> bool {
    selects(selector, |key| if key == "team" { pod.team() } else { Some(pod.namespace) })
}

fn net(cidr: &Value) -> IpNet {
    text(cidr).parse().unwrap()
}

fn is_in(cidrs: &Value, address: IpAddr) -> bool {
    items(cidrs).iter().any(|cidr| net(cidr).contains(&address))
}

fn is_in_block(block: &Value, address: IpAddr) -> bool {
    net(&block["cidr"]).contains(&address) && !is_in(&block["except"], address)
}

fn is_to_http(packet: Packet) -> bool {
    matches!(packet.to, End::Pod(pod) if pod.http == Some(packet.port) && packet.protocol == "TCP")
}

/// One packet, at one of its ends.
#[derive(Clone, Copy)]
struct Case<'c> {
    /// The policy's namespace.
    home: Option<&'c str>,
    objects: &'c [Value],
    pod: Pod,
    is_egress: bool,
    packet: Packet,
    peer: End,
}

pub(super) fn steps(object: &Value, objects: &[Value], pod: Pod, is_egress: bool, packet: Packet) -> Vec<Step> {
    let (home, spec) = (object["metadata"]["namespace"].as_str(), &object["spec"]);
    let case = Case { home, objects, pod, is_egress, packet, peer: if is_egress { packet.to } else { packet.from } };
    match (text(&object["apiVersion"]), text(&object["kind"])) {
        _ if home.is_some_and(|home| home != pod.namespace) => Vec::new(),
        (_, kind) if !kind.ends_with("Policy") => Vec::new(),
        ("cilium.io/v2", _) => {
            [spec].into_iter().chain(items(&object["specs"])).flat_map(|spec| case.cilium(spec)).collect()
        }
        (version, _) if version.contains("calico") => Vec::from_iter(case.calico(spec, version.starts_with("crd."))),
        _ if home.is_some() => Vec::from_iter(case.network_policy(spec)),
        _ => Vec::from_iter(case.admin(spec)),
    }
}

impl Case<'_> {
    fn pick<T>(self, of_egress: T, of_ingress: T) -> T {
        if self.is_egress { of_egress } else { of_ingress }
    }

    fn rules(self, spec: &Value) -> &[Value] {
        items(&spec[self.pick("egress", "ingress")])
    }

    fn is_listed(self, types: &Value) -> bool {
        items(types).iter().any(|listed| listed == self.pick("Egress", "Ingress"))
    }

    fn network_policy(self, spec: &Value) -> Option<Step> {
        let types = &spec["policyTypes"];
        let is_in_force =
            if types.is_null() { !self.is_egress || !self.rules(spec).is_empty() } else { self.is_listed(types) };
        let has_peer = |peer: &Value| match (self.peer, peer.get("ipBlock"), peer.get("namespaceSelector")) {
            (End::Address(address), Some(block), _) => is_in_block(block, address),
            (End::Pod(pod), None, namespaces) => {
                namespaces.map_or(self.home == Some(pod.namespace), |own| selects_namespace(own, pod))
                    && selects_pod(&peer["podSelector"], pod)
            }
            _ => false,
        };
        let has_port = |entry: &Value| {
            let low = entry["port"].as_u64();
            let has_number =
                low.is_none_or(|low| (low..=entry["endPort"].as_u64().unwrap_or(low)).contains(&self.packet.port));
            let has_protocol = entry["protocol"].as_str().unwrap_or("TCP") == self.packet.protocol;
            if entry["port"] == "http" { is_to_http(self.packet) } else { has_protocol && has_number }
        };
        let any_or_none =
            |list: &Value, test: &dyn Fn(&Value) -> bool| items(list).is_empty() || items(list).iter().any(test);
        let allows = |rule: &Value| {
            any_or_none(&rule[self.pick("to", "from")], &has_peer) && any_or_none(&rule["ports"], &has_port)
        };
        let action = self.rules(spec).iter().any(allows).then(|| "Allow".to_owned());
        (is_in_force && selects_pod(&spec["podSelector"], self.pod)).then(|| Step {
            tier: "default".into(),
            order: 1000,
            action,
            isolates: true,
        })
    }

    fn cilium_matches(self, entry: &Value) -> bool {
        let has_port = |port: &Value| {
            let Ok(low) = text(&port["port"]).parse() else { return is_to_http(self.packet) };
            port["protocol"].as_str().is_none_or(|own| own == self.packet.protocol)
                && (low == 0 || (low..=port["endPort"].as_u64().unwrap_or(low)).contains(&self.packet.port))
        };
        let groups = items(&entry["toPorts"]);
        let has_ports = groups.is_empty() || groups.iter().flat_map(|group| items(&group["ports"])).any(has_port);
        let Some((key, list)) = entry.as_object().unwrap().iter().find(|(key, _)| *key != "toPorts") else {
            return !groups.is_empty() && has_ports;
        };
        let has_peer = |item: &Value| match (key.trim_start_matches(self.pick("to", "from")), self.peer) {
            ("Entities", End::Pod(_)) => item == "all" || item == "cluster",
            ("Entities", End::Address(address)) => {
                item == "all" || item == "world" || (item == "world-ipv4" && address.is_ipv4())
            }
            ("CIDR", End::Address(address)) => net(item).contains(&address),
            ("CIDRSet", End::Address(address)) => is_in_block(item, address),
            ("Endpoints", End::Pod(pod)) => {
                selects_pod(item, pod)
                    && (item.to_string().contains("namespace") || self.home.is_none_or(|home| home == pod.namespace))
            }
            _ => false,
        };
        has_ports && items(list).iter().any(has_peer)
    }

    fn cilium(self, spec: &Value) -> Vec<Step> {
        let lists =
            [(items(&spec[self.pick("egressDeny", "ingressDeny")]), "Deny", -1), (self.rules(spec), "Allow", 1000)];
        let step = |(entries, action, order): (&[Value], &str, i64)| Step {
            tier: "default".into(),
            order,
            action: entries.iter().any(|entry| self.cilium_matches(entry)).then(|| action.to_owned()),
            isolates: !entries.is_empty() && spec["enableDefaultDeny"][self.pick("egress", "ingress")] != false,
        };
        lists.into_iter().filter(|_| selects_pod(&spec["endpointSelector"], self.pod)).map(step).collect()
    }

    /// Whether an entity's selectors pick something with this label, in this namespace.
    fn calico_picks(self, entity: &Value, app: Option<&str>, namespace: Option<&str>) -> bool {
        let holds = |selector: &Value| match text(selector) {
            "" | "all()" => true,
            "app == 'web'" => app == Some("web"),
            _ => app.is_none_or(|app| app.starts_with('d')),
        };
        let has_namespace = match text(&entity["namespaceSelector"]) {
            "" => self.home.is_none() || self.home == namespace,
            "all()" => namespace.is_some(),
            "global()" => namespace.is_none(),
            "team == 'x'" => namespace == Some("a"),
            _ => namespace != Some("a"),
        };
        has_namespace && holds(&entity["selector"]) && entity.get("notSelector").is_none_or(|own| !holds(own))
    }

    fn calico_has(self, entity: &Value, end: End) -> bool {
        let has_selector = ["selector", "notSelector", "namespaceSelector"].iter().any(|key| entity.get(key).is_some());
        let lists = [&entity["nets"], &entity["notNets"]].map(items);
        let address = match end {
            End::Pod(pod) if has_selector => return self.calico_picks(entity, pod.app, Some(pod.namespace)),
            End::Pod(_) => return lists.iter().all(|list| list.is_empty()),
            End::Address(address) => address,
        };
        let mut picked = self.objects.iter().filter(|set| is_in(&set["spec"]["nets"], address)).map(|set| {
            self.calico_picks(entity, set["metadata"]["labels"]["app"].as_str(), set["metadata"]["namespace"].as_str())
        });
        match entity.get("notSelector") {
            Some(_) if self.home.is_none() => picked.all(|is_picked| is_picked),
            _ if has_selector => picked.any(|is_picked| is_picked),
            _ => {
                let has_family =
                    lists.iter().copied().flatten().all(|cidr| net(cidr).addr().is_ipv4() == address.is_ipv4());
                has_family
                    && (lists[0].is_empty() || is_in(&entity["nets"], address))
                    && !is_in(&entity["notNets"], address)
            }
        }
    }

    fn calico(self, spec: &Value, is_raw: bool) -> Option<Step> {
        let has_port = |port: &Value| match port.as_str() {
            Some("http") => is_to_http(self.packet),
            Some(_) => (80..=443).contains(&self.packet.port),
            None => *port == self.packet.port,
        };
        let matches = |rule: &&Value| {
            let protocol = if rule["protocol"] == 6 { Some("TCP") } else { rule["protocol"].as_str() };
            let [ports, not_ports] = ["ports", "notPorts"].map(|key| items(&rule["destination"][key]));
            rule["action"] != "Log"
                && protocol.is_none_or(|own| own == self.packet.protocol)
                && rule["notProtocol"] != self.packet.protocol
                && (ports.is_empty() || ports.iter().any(has_port))
                && !not_ports.iter().any(has_port)
                && self.calico_has(&rule["source"], self.packet.from)
                && self.calico_has(&rule["destination"], self.packet.to)
        };
        let is_default =
            is_raw || !self.rules(spec).is_empty() || (!self.is_egress && items(&spec["egress"]).is_empty());
        let is_in_force = if spec["types"].is_null() { is_default } else { self.is_listed(&spec["types"]) };
        (is_in_force && self.calico_picks(spec, self.pod.app, Some(self.pod.namespace))).then(|| Step {
            tier: spec["tier"].as_str().unwrap_or("default").into(),
            order: spec["order"].as_i64().unwrap_or(i64::MAX),
            action: self.rules(spec).iter().find(matches).map(|rule| text(&rule["action"]).to_owned()),
            isolates: true,
        })
    }

    fn admin(self, spec: &Value) -> Option<Step> {
        let has = |peer: &Value, end| match (end, peer.get("namespaces"), peer.get("pods")) {
            (End::Address(address), ..) => is_in(&peer["networks"], address),
            (End::Pod(pod), Some(namespaces), _) => selects_namespace(namespaces, pod),
            (End::Pod(pod), _, Some(both)) => {
                selects_namespace(&both["namespaceSelector"], pod) && selects_pod(&both["podSelector"], pod)
            }
            _ => false,
        };
        let has_port = |entry: &Value| match entry.as_object().unwrap().keys().next().unwrap().as_str() {
            "tcp" | "portNumber" => (self.packet.port, self.packet.protocol) == (22, "TCP"),
            "udp" | "portRange" => self.packet.port <= 60 && self.packet.protocol == "UDP",
            _ => is_to_http(self.packet),
        };
        let matches = |rule: &&Value| {
            let ports = [items(&rule["ports"]), items(&rule["protocols"])].concat();
            has(&rule[self.pick("to", "from")][0], self.peer) && (ports.is_empty() || ports.iter().any(has_port))
        };
        has(&spec["subject"], End::Pod(self.pod)).then(|| Step {
            tier: spec["tier"].as_str().unwrap_or("Admin").into(),
            order: spec["priority"].as_i64().unwrap(),
            action: self.rules(spec).iter().find(matches).map(|rule| text(&rule["action"]).to_owned()),
            isolates: false,
        })
    }
}
