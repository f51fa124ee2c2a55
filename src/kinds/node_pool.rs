//! A NodePool as the set of nodes that it could launch.

use super::{Object, entry_text};
use crate::document::{Node, Read};
use crate::values::text::quoted;
use crate::values::{Operator, Requirement};

/// EKS Auto Mode serves the same kind with a shorter default.
pub(crate) fn default_expiry(object: &Object) -> &'static str {
    if node_spec(object).at(&["nodeClassRef", "group"]).written() == Some("eks.amazonaws.com") {
        "336h"
    } else {
        "720h"
    }
}

pub(crate) fn is_v1beta1(object: &Object) -> bool {
    object.api_version.ends_with("/v1beta1")
}

pub(crate) fn node_spec<'a>(object: &Object<'a>) -> Node<'a> {
    object.spec.at(&["template", "spec"])
}

pub(crate) fn node_labels<'a>(object: &Object<'a>) -> Node<'a> {
    object.spec.at(&["template", "metadata", "labels"])
}

/// A pool that states `replicas`, even 0, keeps a fixed number of nodes.
pub(crate) fn is_static(object: &Object) -> bool {
    object.spec.get("replicas").content().is_some()
}

/// The label that Karpenter reads a legacy one as.
pub(crate) fn canonical_key(key: &str) -> &str {
    match key {
        "beta.kubernetes.io/arch" => "kubernetes.io/arch",
        "beta.kubernetes.io/os" => "kubernetes.io/os",
        "beta.kubernetes.io/instance-type" => "node.kubernetes.io/instance-type",
        "failure-domain.beta.kubernetes.io/zone" | "topology.ebs.csi.aws.com/zone" => "topology.kubernetes.io/zone",
        "failure-domain.beta.kubernetes.io/region" => "topology.kubernetes.io/region",
        other => other,
    }
}

pub(crate) struct Constraint<'a> {
    /// The first requirement or label on the key.
    pub(crate) node: Node<'a>,
    pub(crate) values: Requirement,
}

/// What the pool's requirements and template labels leave of a key. `None` if it is unconstrained.
pub(crate) fn constraint<'a>(object: &Object<'a>, key: &str) -> Read<Option<Constraint<'a>>> {
    let key = canonical_key(key);
    let mut parts = Vec::new();
    for entry in node_spec(object).get("requirements").items()? {
        if canonical_key(entry.get("key").text_or_empty()?) == key {
            parts.push(Constraint { node: entry, values: requirement(entry)? });
        }
    }
    for label in node_labels(object).entries()?.filter(|label| canonical_key(label.key()) == key) {
        parts.push(Constraint { node: label, values: Requirement::one_of(entry_text(label)?) });
    }
    // In pairs, so that thousands of entries on one key cost no more than sorting them.
    while parts.len() > 1 {
        let mut rest = parts.into_iter();
        let pairs = std::iter::from_fn(|| match (rest.next()?, rest.next()) {
            (first, Some(second)) => Some(Constraint { values: first.values.intersection(&second.values), ..first }),
            (last, None) => Some(last),
        });
        parts = pairs.collect();
    }
    Ok(parts
        .pop()
        .map(|all| if all.values.is_empty() { Constraint { values: Requirement::absent(), ..all } } else { all }))
}

fn requirement(entry: Node) -> Read<Requirement> {
    let values = entry.get("values").items()?.map(Node::text_or_empty).collect::<Read<Vec<_>>>()?;
    let operator = entry.get("operator").text_or_empty()?;
    let bound = || {
        let bound = if let [only] = values[..] { only.parse::<i64>().ok().filter(|bound| *bound >= 0) } else { None };
        bound.ok_or_else(|| {
            entry.get("values").malformed(format!("is no bound for {operator}"), "write one whole number, in quotes")
        })
    };
    Ok(match (operator, Operator::parse(operator)) {
        (_, Some(operator)) => Requirement::of(operator, values.iter().copied()),
        ("Gt", _) => Requirement::between(bound()?.saturating_add(1), i64::MAX),
        ("Gte", _) => Requirement::between(bound()?, i64::MAX),
        ("Lt", _) => Requirement::between(0, bound()? - 1),
        ("Lte", _) => Requirement::between(0, bound()?),
        _ => {
            let remedy = "write In, NotIn, Exists, DoesNotExist, Gt, Gte, Lt or Lte";
            return Err(entry.get("operator").malformed(format!("{} is no operator", quoted(operator)), remedy));
        }
    })
}
