//! The Kubernetes provider's typed resources, as the objects that it sends.

use serde_json::{Map, Value, json};

use crate::document::Node;

/// Blocks that appear at most once. A plan shows each as a list.
const SINGLE_BLOCKS: &[&str] = &[
    "metadata",
    "spec",
    "pod_selector",
    "namespace_selector",
    "ip_block",
    "default_backend",
    "backend",
    "service",
    "resource",
    "http",
    "session_affinity_config",
    "client_ip",
];
/// Maps whose keys are the user's.
const USER_MAPS: &[&str] = &["labels", "annotations", "match_labels", "selector"];

pub(super) fn manifest(resource_type: &str, attributes: &Value) -> Option<Value> {
    let (version, kind) = match resource_type {
        "kubernetes_network_policy" | "kubernetes_network_policy_v1" => ("networking.k8s.io/v1", "NetworkPolicy"),
        "kubernetes_ingress_v1" => ("networking.k8s.io/v1", "Ingress"),
        "kubernetes_ingress" => ("extensions/v1beta1", "Ingress"),
        "kubernetes_service" | "kubernetes_service_v1" => ("v1", "Service"),
        _ => return None,
    };
    let part = |key| convert(key, attributes.get(key)?).map(|(_, value)| value);
    let mut metadata = part("metadata").unwrap_or_default();
    if let Value::Object(metadata) = &mut metadata {
        metadata.retain(|key, _| !matches!(&**key, "generation" | "resourceVersion" | "uid"));
        if metadata.contains_key("generateName") {
            metadata.remove("name");
        }
        metadata.entry("namespace").or_insert("default".into());
    }
    let mut spec = part("spec").unwrap_or_default();
    // In a Service, `port` is a block that repeats.
    if let Value::Object(spec) = &mut spec
        && let Some(Value::Array(ports)) = attributes.pointer("/spec/0/port")
    {
        spec.remove("port");
        spec.insert("ports".to_owned(), ports.iter().map(block).collect());
    }
    Some(json!({"apiVersion": version, "kind": kind, "metadata": metadata, "spec": spec}))
}

/// The provider plans an Ingress's class as unknown when it is not set, so only the configuration tells.
pub(super) fn leaves_class_out(plan: Node, resource: Node) -> bool {
    let calls = resource.get("module_address").written().unwrap_or_default().split("module.").skip(1);
    let module = calls.fold(plan.at(&["configuration", "root_module"]), |module, call| {
        module.at(&["module_calls", call.split(['[', '.']).next().unwrap_or_default(), "module"])
    });
    let is_it = |configured: &Node| {
        ["type", "name"].iter().all(|key| configured.get(key).written() == resource.get(key).written())
    };
    let spec =
        module.get("resources").children().find(is_it).map(|configured| configured.follow("/expressions/spec/0"));
    spec.is_some_and(|spec| spec.is_map() && !spec.get("ingress_class_name").is_written())
}

/// `None` for an attribute that is not set, which a plan shows as null, zero or empty.
fn convert(key: &str, value: &Value) -> Option<(String, Value)> {
    let converted = match value {
        Value::Null => return None,
        _ if value == "" || value == 0 || value.as_array().is_some_and(Vec::is_empty) => return None,
        Value::Array(items) if SINGLE_BLOCKS.contains(&key) || key == "port" => block(items.first()?),
        Value::Array(items) => items.iter().map(block).collect(),
        Value::Object(entries) if USER_MAPS.contains(&key) && entries.is_empty() => return None,
        // The provider keeps a port as a string, whether it is a number or a name.
        Value::String(text) if key.ends_with("port") => text.parse::<i64>().map_or_else(|_| value.clone(), Value::from),
        other => other.clone(),
    };
    let name = match key {
        "rule" => "rules".to_owned(),
        "path" if value.is_array() => "paths".to_owned(),
        "external_ips" => "externalIPs".to_owned(),
        "cluster_ips" => "clusterIPs".to_owned(),
        "cluster_ip" | "client_ip" | "load_balancer_ip" => camel_case(key).replace("Ip", "IP"),
        _ => camel_case(key),
    };
    Some((name, converted))
}

/// An empty block may show as null.
fn block(value: &Value) -> Value {
    match value {
        Value::Null => Map::new().into(),
        Value::Object(attributes) => attributes.iter().filter_map(|(key, value)| convert(key, value)).collect(),
        other => other.clone(),
    }
}

fn camel_case(key: &str) -> String {
    let mut words = key.split('_');
    let capitalized =
        |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).collect::<String>();
    words.next().map(str::to_owned).into_iter().chain(words.map(capitalized)).collect()
}
