//! The API server's defaults, for expressions, which read an object without a view.

use serde_json::{Value, json};

use super::{Object, Place, Shape, network_policy, node_pool};
use crate::values::Direction;

fn supply(parent: Option<&mut Value>, key: &str, default: Value) {
    if let Some(Value::Object(parent)) = parent
        && parent.get(key).is_none_or(Value::is_null)
    {
        parent.insert(key.to_owned(), default);
    }
}

fn items<'v>(parent: &'v mut Value, key: &str) -> impl Iterator<Item = &'v mut Value> {
    parent.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

fn drop_empty_lists(parent: &mut Value) {
    if let Value::Object(parent) = parent {
        parent.retain(|_, value| value.as_array().is_none_or(|list| !list.is_empty()));
    }
}

impl Object<'_> {
    /// The object as a webhook would receive it.
    pub(crate) fn defaulted(&self) -> Value {
        let mut value = self.root.to_value();
        if let Place::Namespace(namespace) = self.place {
            supply(value.get_mut("metadata"), "namespace", namespace.into());
        }
        match (self.shape, value.get_mut("spec")) {
            (Shape::NetworkPolicy, Some(spec)) => self.default_network_policy(spec),
            (Shape::NodePool, Some(spec)) if !node_pool::is_v1beta1(self) => {
                supply(spec.pointer_mut("/template/spec"), "expireAfter", node_pool::default_expiry(self).into());
                supply(Some(spec), "disruption", json!({"consolidateAfter": "0s"}));
                supply(spec.get_mut("disruption"), "consolidationPolicy", "WhenEmptyOrUnderutilized".into());
                supply(spec.get_mut("disruption"), "budgets", json!([{"nodes": "10%"}]));
            }
            _ => {}
        }
        value
    }

    fn default_network_policy(&self, spec: &mut Value) {
        drop_empty_lists(spec);
        let has_egress = network_policy::rules(self, Direction::Egress).is_ok_and(|mut rules| rules.next().is_some());
        supply(Some(spec), "policyTypes", if has_egress { json!(["Ingress", "Egress"]) } else { json!(["Ingress"]) });
        supply(Some(spec), "podSelector", json!({}));
        for direction in ["ingress", "egress"] {
            for rule in items(spec, direction) {
                drop_empty_lists(rule);
                items(rule, "ports").for_each(|port| supply(Some(port), "protocol", "TCP".into()));
            }
        }
    }
}
