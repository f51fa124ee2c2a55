//! The NodePool of Karpenter, as the set of nodes that it could launch.

use serde_json::json;

use super::defaults::Defaults;
use super::{Kind, Object, entry_text};
use crate::budget;
use crate::document::{Node, Read};
use crate::values::Requirement;
use crate::values::text::quoted;

const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";

pub(crate) fn kind() -> Kind<'static> {
    Kind::new("karpenter.sh", "NodePool")
}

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
        "beta.kubernetes.io/instance-type" => INSTANCE_TYPE,
        "failure-domain.beta.kubernetes.io/zone" | "topology.ebs.csi.aws.com/zone" => "topology.kubernetes.io/zone",
        "failure-domain.beta.kubernetes.io/region" => "topology.kubernetes.io/region",
        other => other,
    }
}

/// Whether the instance type decides this label's value.
pub(crate) fn follows_from_instance_type(key: &str) -> bool {
    let key = canonical_key(key);
    let property = key.strip_prefix("karpenter.k8s.aws/instance-").or(key.strip_prefix("eks.amazonaws.com/instance-"));
    matches!(key, "kubernetes.io/arch" | INSTANCE_TYPE) || property.is_some_and(|property| property != "tenancy")
}

/// Whether the pool lists the instance types or families that it may launch.
pub(crate) fn pins_instance_types(object: &Object) -> bool {
    [INSTANCE_TYPE, "karpenter.k8s.aws/instance-family", "eks.amazonaws.com/instance-family"]
        .into_iter()
        .filter_map(|key| constraint(object, key).ok().flatten())
        .any(|constraint| constraint.values.has_values() && constraint.values.listed().is_some())
}

/// What a pool says about one label of its nodes.
pub(crate) struct Constraint<'a> {
    /// The first requirement or template label that decides it.
    pub(crate) node: Node<'a>,
    pub(crate) values: Requirement,
}

/// What the pool's requirements and template labels leave of a key. `None` if it is unconstrained.
pub(crate) fn constraint<'a>(object: &Object<'a>, key: &str) -> Read<Option<Constraint<'a>>> {
    let key = canonical_key(key);
    let (mut first, mut entries) = (None, Entries::default());
    for entry in node_spec(object).get("requirements").items()? {
        if canonical_key(entry.get("key").text_or_empty()?) == key {
            first = first.or(Some(entry));
            entries.add(entry)?;
        }
    }
    let required = first.map(|node| Constraint { node, values: entries.values() });
    budget::spend(node_labels(object).value_count());
    let labels: Vec<_> = node_labels(object).entries()?.filter(|label| canonical_key(label.key()) == key).collect();
    let Some(label) = labels.first().copied() else { return Ok(required) };
    // Karpenter copies a template label onto the node, whatever the requirements say.
    let values =
        Requirement::one_of(labels.into_iter().map(entry_text).collect::<Read<Vec<_>>>()?.into_iter().flatten());
    let agreeing = required.filter(|required| required.values.contains(&values));
    Ok(Some(Constraint { node: agreeing.map_or(label, |required| required.node), values }))
}

/// For `nodeSelector`, a key that the pool leaves unconstrained counts as absent.
pub(super) fn node_label(object: &Object, key: &str) -> Read<Requirement> {
    Ok(constraint(object, key)?.map_or_else(Requirement::absent, |constraint| constraint.values))
}

/// The entries of `requirements` for one key, sorted by operator.
#[derive(Default)]
struct Entries<'a> {
    /// The values of each `In`. `DoesNotExist` is a list of none.
    lists: Vec<Vec<&'a str>>,
    /// The values of every `NotIn`.
    excluded: Vec<&'a str>,
    /// The lowest and the highest value that the comparisons leave.
    bounds: Option<(i64, i64)>,
    must_exist: bool,
}

impl<'a> Entries<'a> {
    fn add(&mut self, entry: Node<'a>) -> Read<()> {
        budget::hold(2 * entry.get("values").value_count() * size_of::<&str>());
        let affordable = entry.get("values").items()?.take_while(|_| !budget::is_spent());
        let values = affordable.map(Node::text_or_empty).collect::<Read<Vec<_>>>()?;
        let operator = entry.get("operator").text_or_empty()?;
        let bound = || {
            let bound =
                if let [only] = values[..] { only.parse::<i64>().ok().filter(|bound| *bound >= 0) } else { None };
            bound.ok_or_else(|| {
                entry
                    .get("values")
                    .malformed(format!("is no bound for {operator}"), "write one whole number, in quotes")
            })
        };
        match operator {
            "In" => self.lists.push(values),
            "DoesNotExist" => self.lists.push(Vec::new()),
            "NotIn" => self.excluded.extend(values),
            "Exists" => self.must_exist = true,
            "Gt" => self.narrow(bound()?.saturating_add(1), i64::MAX),
            "Gte" => self.narrow(bound()?, i64::MAX),
            "Lt" => self.narrow(0, bound()? - 1),
            "Lte" => self.narrow(0, bound()?),
            _ => {
                let remedy = "write In, NotIn, Exists, DoesNotExist, Gt, Gte, Lt or Lte";
                return Err(entry.get("operator").malformed(format!("{} is no operator", quoted(operator)), remedy));
            }
        }
        Ok(())
    }

    fn narrow(&mut self, low: i64, high: i64) {
        let (known_low, known_high) = self.bounds.unwrap_or((low, high));
        (self.bounds, self.must_exist) = (Some((low.max(known_low), high.min(known_high))), true);
    }

    fn is_in_bounds(&self, value: &str) -> bool {
        self.bounds.is_none_or(|(low, high)| value.parse().is_ok_and(|number| (low..=high).contains(&number)))
    }

    /// Karpenter joins the entries into one requirement. An empty one is `DoesNotExist`. One that still excludes
    /// a value is `NotIn`, which a node without the label meets, even beside `Exists` or a comparison.
    fn values(&self) -> Requirement {
        let listed =
            |list: &Vec<&str>| Requirement::one_of(list.iter().copied().filter(|value| self.is_in_bounds(value)));
        let mut values = match (&self.lists[..], self.bounds) {
            ([], Some((low, high))) => Requirement::between(low, high),
            ([], None) => Requirement::anything(),
            ([only], _) => listed(only),
            (lists, _) => Requirement::all_of(&lists.iter().map(listed).collect::<Vec<_>>()),
        };
        if !self.excluded.is_empty() {
            values = values.without(&Requirement::one_of(self.excluded.iter().copied()));
        }
        let is_not_in = !self.must_exist || self.excluded.iter().any(|value| self.is_in_bounds(value));
        values.may_be_absent = !values.has_values() || (self.lists.is_empty() && is_not_in);
        values
    }
}

pub(super) fn defaults(object: &Object, path: &[&str]) -> Defaults<'static> {
    let disruption =
        || [("consolidationPolicy", json!("WhenEmptyOrUnderutilized")), ("budgets", json!([{"nodes": "10%"}]))];
    match path {
        _ if is_v1beta1(object) => Defaults::default(),
        [] => {
            let whole = disruption().into_iter().chain([("consolidateAfter", json!("0s"))]).collect();
            Defaults::supplying([("disruption", whole)])
        }
        ["disruption"] => Defaults::supplying(disruption()),
        ["template", "spec"] => Defaults::supplying([("expireAfter", json!(default_expiry(object)))]),
        _ => Defaults::default(),
    }
}
