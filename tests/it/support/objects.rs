//! Small objects of the kinds that tests use most.

use serde_json::{Value, json};

use super::yaml;

pub fn with(mut object: Value, patch: &str) -> Value {
    json_patch::merge(&mut object, &yaml(patch));
    object
}

pub fn network_policy(namespace: &str, name: &str, cidr: &str) -> Value {
    let spec = json!({"podSelector": {}, "egress": [{"to": [{"ipBlock": {"cidr": cidr}}], "ports": [{"port": 443}]}]});
    json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

pub fn ingress(namespace: &str, name: &str, hosts: &[&str]) -> Value {
    let spec = json!({"ingressClassName": "nginx", "rules": hosts.iter().map(|host| json!({"host": host})).collect::<Value>()});
    json!({"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

pub fn http_route(namespace: &str, name: &str, hosts: &[&str]) -> Value {
    let spec = json!({"parentRefs": [{"name": "edge"}], "hostnames": hosts});
    json!({"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

pub fn service(namespace: &str, name: &str, of_type: &str) -> Value {
    let spec = json!({"type": of_type, "ports": [{"port": 5432}]});
    json!({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name, "namespace": namespace}, "spec": spec})
}

pub fn node_pool(name: &str) -> Value {
    let node = json!({"nodeClassRef": {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}, "requirements": []});
    json!({"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": name}, "spec": {"template": {"spec": node}}})
}

pub fn destination_rule(namespace: &str, name: &str, host: &str) -> Value {
    json!({"apiVersion": "networking.istio.io/v1", "kind": "DestinationRule", "metadata": {"name": name, "namespace": namespace}, "spec": {"host": host}})
}

pub fn review(object: &Value, stored: Option<&Value>) -> Value {
    let (group, version) = object["apiVersion"].as_str().unwrap().rsplit_once('/').unwrap_or(("", "v1"));
    let request = json!({
        "uid": "1",
        "kind": {"group": group, "version": version, "kind": object["kind"]},
        "name": object["metadata"]["name"],
        "namespace": object["metadata"]["namespace"],
        "operation": if stored.is_some() { "UPDATE" } else { "CREATE" },
        "userInfo": {"username": "dev"},
        "object": object,
        "oldObject": stored,
    });
    json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request})
}
