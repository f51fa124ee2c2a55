//! Random policies, from few enough values that they often meet.

use serde_json::{Value, json};

use super::Dice;

pub(crate) const FAMILIES: [&str; 5] = ["kubernetes", "cilium", "calico", "admin", "eks"];

const PODS: &str =
    "[{}, {}, {matchLabels: {app: web}}, {matchExpressions: [{key: app, operator: NotIn, values: [web]}]},
                     {matchExpressions: [{key: app, operator: Exists}]}]";
const NAMESPACES: &str = "[{}, {matchLabels: {team: x}}, {matchLabels: {kubernetes.io/metadata.name: b}},
                           {matchExpressions: [{key: team, operator: DoesNotExist}]}]";
const CIDRS: &str = "[10.0.0.0/8, 10.0.0.0/16, 10.1.0.0/16, 0.0.0.0/0, '::/0']";
const BLOCKS: &str = "[{cidr: 10.0.0.0/8, except: [10.1.0.0/16]}, {cidr: 10.0.0.0/16}, {cidr: 0.0.0.0/0, except: [10.0.0.0/9]}, {cidr: '::/0'}]";

fn up_to(dice: &mut Dice, most: usize, mut item: impl FnMut(&mut Dice) -> Value) -> Value {
    (0..dice.roll(most + 1)).map(|_| item(dice)).collect()
}

fn object(dice: &mut Dice, version: &str, kind: &str, is_namespaced: bool, body: Value) -> Value {
    let namespace = if is_namespaced { dice.one_of("[a, b, c]") } else { Value::Null };
    let mut object = json!({"apiVersion": version, "kind": kind, "metadata": {"namespace": namespace}});
    json_patch::merge(&mut object, &body);
    object
}

/// `count` policies of these families, with the sets and the tier that Calico's may need.
pub(crate) fn policies(dice: &mut Dice, families: &[&str], count: usize) -> Vec<Value> {
    let mut all = Vec::new();
    for number in 0..count {
        // No two have the same priority.
        let priority = 100 * dice.roll(10) + number;
        all.push(match families[dice.roll(families.len())] {
            "kubernetes" => network_policy(dice, "networking.k8s.io/v1", "NetworkPolicy"),
            "cilium" => cilium(dice),
            "calico" => calico(dice),
            "admin" if dice.roll(2) == 0 => {
                admin(dice, "policy.networking.k8s.io/v1alpha1", "AdminNetworkPolicy", priority)
            }
            "admin" => admin(dice, "policy.networking.k8s.io/v1alpha2", "ClusterNetworkPolicy", priority),
            _ if dice.roll(2) == 0 => network_policy(dice, "networking.k8s.aws/v1alpha1", "ApplicationNetworkPolicy"),
            _ => admin(dice, "networking.k8s.aws/v1alpha1", "ClusterNetworkPolicy", priority),
        });
    }
    if families.contains(&"calico") {
        for (kind, is_namespaced) in [("NetworkSet", true), ("GlobalNetworkSet", false)] {
            let body = json!({"metadata": {"labels": {"app": dice.one_of("[web, db]")}}, "spec": {"nets": [dice.one_of(CIDRS)]}});
            all.push(object(dice, "projectcalico.org/v3", kind, is_namespaced, body));
        }
        let spec = json!({"order": 100, "defaultAction": dice.one_of("[Deny, Pass]")});
        all.push(
            json!({"apiVersion": "projectcalico.org/v3", "kind": "Tier", "metadata": {"name": "early"}, "spec": spec}),
        );
    }
    for (number, object) in all.iter_mut().enumerate().filter(|(_, object)| object["kind"] != "Tier") {
        object["metadata"]["name"] = format!("p{number:02}").into();
    }
    all
}

fn network_policy(dice: &mut Dice, version: &str, kind: &str) -> Value {
    let peer = |dice: &mut Dice| match dice.roll(4) {
        0 => json!({"ipBlock": dice.one_of(BLOCKS)}),
        1 => json!({"podSelector": dice.one_of(PODS)}),
        2 => json!({"namespaceSelector": dice.one_of(NAMESPACES)}),
        _ => json!({"namespaceSelector": dice.one_of(NAMESPACES), "podSelector": dice.one_of(PODS)}),
    };
    let port = |dice: &mut Dice| dice.one_of("[{port: 22}, {port: 80, endPort: 443}, {port: http}, {protocol: UDP}]");
    let mut rules =
        |key: &str| up_to(dice, 2, |dice| json!({key: up_to(dice, 2, peer), "ports": up_to(dice, 2, port)}));
    let (ingress, egress) = (rules("from"), rules("to"));
    let types = dice.one_of(if kind == "NetworkPolicy" {
        "[null, [Ingress], [Egress], [Ingress, Egress]]"
    } else {
        "[[Ingress, Egress]]"
    });
    let spec = json!({"podSelector": dice.one_of(PODS), "policyTypes": types, "ingress": ingress, "egress": egress});
    object(dice, version, kind, true, json!({"spec": spec}))
}

fn cilium_entry(dice: &mut Dice, prefix: &str) -> Value {
    let selectors = "[[], [{}], [{matchLabels: {app: web}}], [{matchLabels: {'k8s:app': db, 'k8s:io.kubernetes.pod.namespace': b}}],
        [{matchLabels: {io.cilium.k8s.namespace.labels.team: x}}], [{matchExpressions: [{key: io.kubernetes.pod.namespace, operator: Exists}]}]]";
    let mut entry = match dice.roll(6) {
        0 => json!({}),
        1 => json!({format!("{prefix}Entities"): [dice.one_of("[world, all, cluster, host, world-ipv4]")]}),
        2 => json!({format!("{prefix}CIDR"): [dice.one_of(CIDRS)]}),
        3 => json!({format!("{prefix}CIDRSet"): [dice.one_of(BLOCKS)]}),
        _ => json!({format!("{prefix}Endpoints"): dice.one_of(selectors)}),
    };
    let ports = "[{port: '80'}, {port: '22', protocol: TCP}, {port: '0', protocol: UDP}, {port: '50', endPort: 443}, {port: http}]";
    entry["toPorts"] = up_to(dice, 1, |dice| json!({"ports": [dice.one_of(ports)]}));
    entry
}

fn cilium(dice: &mut Dice) -> Value {
    let spec = |dice: &mut Dice| {
        let mut spec = json!({"endpointSelector": dice.one_of(PODS), "enableDefaultDeny": dice.one_of("[{}, {}, {egress: false}, {ingress: false}]")});
        for (key, prefix, most) in
            [("egress", "to", 2), ("egressDeny", "to", 1), ("ingress", "from", 2), ("ingressDeny", "from", 1)]
        {
            spec[key] = up_to(dice, most, |dice| cilium_entry(dice, prefix));
        }
        if spec.as_object().unwrap().values().filter_map(Value::as_array).all(Vec::is_empty) {
            spec["egress"] = json!([{}]);
        }
        spec
    };
    let body = json!({"spec": spec(dice), "specs": up_to(dice, 1, spec)});
    let is_namespaced = dice.roll(3) > 0;
    object(
        dice,
        "cilium.io/v2",
        if is_namespaced { "CiliumNetworkPolicy" } else { "CiliumClusterwideNetworkPolicy" },
        is_namespaced,
        body,
    )
}

fn calico_rule(dice: &mut Dice, peer_key: &str, own_key: &str) -> Value {
    let peers = r#"[{}, {}, {nets: [10.0.0.0/16]}, {nets: [10.0.0.0/8], notNets: [10.1.0.0/16]}, {notNets: [10.0.0.0/9]}, {nets: ["::/0"]},
        {selector: "app == 'web'"}, {selector: all()}, {notSelector: "app == 'web'"}, {namespaceSelector: all(), selector: "!has(app) || app starts with 'd'"},
        {namespaceSelector: "team == 'x'"}, {namespaceSelector: "team not in {'x'}"}, {namespaceSelector: global()}]"#;
    let ports = r#"[{}, {}, {protocol: UDP}, {notProtocol: TCP}, {protocol: 6, destination: {ports: [22, "80:443"]}},
        {protocol: TCP, destination: {ports: [http]}}, {protocol: TCP, destination: {notPorts: [80]}}]"#;
    let own = dice.one_of(r#"[{}, {}, {}, {selector: "app == 'web'"}]"#);
    let mut rule = json!({"action": dice.one_of("[Allow, Allow, Deny, Deny, Pass, Log]"), peer_key: dice.one_of(peers), own_key: own});
    json_patch::merge(&mut rule, &dice.one_of(ports));
    rule
}

fn calico(dice: &mut Dice) -> Value {
    let spec = json!({
        "selector": dice.one_of(r#"[null, all(), "app == 'web'", "!has(app) || app starts with 'd'"]"#),
        "tier": dice.one_of("[null, null, default, early]"),
        "order": dice.one_of("[null, 10, 10, 500, 2000]"),
        "types": dice.one_of("[null, [Ingress], [Egress], [Ingress, Egress]]"),
        "egress": up_to(dice, 3, |dice| calico_rule(dice, "destination", "source")),
        "ingress": up_to(dice, 3, |dice| calico_rule(dice, "source", "destination")),
    });
    let (version, is_namespaced) = (dice.one_of("[projectcalico.org/v3, crd.projectcalico.org/v1]"), dice.roll(3) > 0);
    let kind = if is_namespaced { "NetworkPolicy" } else { "GlobalNetworkPolicy" };
    object(dice, version.as_str().unwrap(), kind, is_namespaced, json!({"spec": spec}))
}

fn admin(dice: &mut Dice, version: &str, kind: &str, priority: usize) -> Value {
    let pods = |dice: &mut Dice| match dice.roll(2) {
        0 => json!({"namespaces": dice.one_of(NAMESPACES)}),
        _ => json!({"pods": {"namespaceSelector": dice.one_of(NAMESPACES), "podSelector": dice.one_of(PODS)}}),
    };
    let (key, ports) = if version.ends_with("v1alpha2") {
        (
            "protocols",
            "[null, null, [{tcp: {destinationPort: {number: 22}}}], [{udp: {destinationPort: {range: {start: 1, end: 60}}}}, {destinationNamedPort: http}]]",
        )
    } else {
        (
            "ports",
            "[null, null, [{portNumber: {port: 22}}], [{portRange: {protocol: UDP, start: 1, end: 60}}, {namedPort: http}]]",
        )
    };
    let mut rules = |peers_key: &str| {
        up_to(dice, 3, |dice| {
            let peer = match dice.roll(if peers_key == "to" { 3 } else { 1 }) {
                0 => pods(dice),
                1 => json!({"networks": [dice.one_of(CIDRS)]}),
                _ => json!({"networks": ["0.0.0.0/0", "::/0"]}),
            };
            json!({"action": dice.one_of("[Accept, Deny, Deny, Pass]"), peers_key: [peer], key: dice.one_of(ports)})
        })
    };
    let (ingress, egress) = (rules("from"), rules("to"));
    let tier = if kind == "AdminNetworkPolicy" { Value::Null } else { dice.one_of("[Admin, Baseline]") };
    let spec = json!({"tier": tier, "priority": priority, "subject": pods(dice), "ingress": ingress, "egress": egress});
    object(dice, version, kind, false, json!({"spec": spec}))
}
