//! Rules that hold what the objects use, and no more.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::observe::Use;
use super::outliers::Outlier;
use crate::kinds::Shape;
use crate::values::{Addresses, Direction, HostPattern};
use crate::yaml::emit::Layout;

const HEADER: &str = "\
# Written by `fleetgate init` from objects that already exist: each list holds what they use.
# Widen the lists to what you mean to allow. In a live cluster, start each rule in `mode: audit`.
version: 1

rules:
";

/// A setting that is kept only if most objects pass it: its check id, the name that the check gives, and its pointer in the rule.
type Optional = (&'static str, Option<String>, String);

struct Rule {
    comment: &'static str,
    objects: usize,
    value: Value,
    optional: Vec<Optional>,
}

pub(super) struct Draft(Vec<Rule>);

/// An object's text in a policy is never a variable.
pub(super) fn literal(text: &str) -> String {
    text.replace("${", "$${")
}

/// `star` is what an object's wildcard amounts to. `None` for a host that no narrow pattern holds.
pub(super) fn host_pattern(host: &str, star: &str) -> Option<String> {
    let pattern = host.strip_prefix("*.").map_or_else(|| host.to_owned(), |parent| format!("{star}.{parent}"));
    let is_narrow = !host.starts_with('*')
        || (host.matches('.').count() >= 2 && host != "*.svc.cluster.local" && host != "*.cluster.local");
    (is_narrow && HostPattern::parse(&pattern).is_ok()).then_some(pattern)
}

fn optional(check: &'static str, name: Option<&str>, pointer: impl Into<String>) -> Optional {
    (check, name.map(str::to_owned), pointer.into())
}

fn sorted<'u>(uses: &[&'u Use], pick: impl Fn(&'u Use) -> Option<&'u String>) -> BTreeSet<String> {
    uses.iter().filter_map(|used| pick(used)).map(|text| literal(text)).collect()
}

impl Draft {
    pub(super) fn new(objects: &[(Shape, Vec<Use>)]) -> Self {
        let rule = |shape: Shape| {
            let of_kind = || objects.iter().filter(|(own, _)| *own == shape);
            let (count, uses): (_, Vec<_>) = (of_kind().count(), of_kind().flat_map(|(_, uses)| uses).collect());
            let (comment, value, optional) = match shape {
                _ if count == 0 => unseen(shape),
                Shape::NetworkPolicy => traffic(&uses),
                Shape::Ingress => sites(&uses),
                Shape::NodePool => pools(&uses, count),
                _ => mesh(&uses),
            };
            Rule { comment, objects: count, value, optional }
        };
        Self(Shape::PRIMARY.into_iter().map(rule).collect())
    }

    /// A setting that most objects break describes a wish, and would bury the policy in exceptions.
    pub(super) fn drop_unpopular(&mut self, outliers: &[Outlier]) {
        for rule in &mut self.0 {
            for (check, name, pointer) in &rule.optional {
                let breaks = |outlier: &&Outlier| {
                    outlier
                        .violations
                        .iter()
                        .any(|(_, found)| found.check == *check && (name.is_none() || *name == found.named.text))
                };
                let Some((parent, key)) =
                    pointer.rsplit_once('/').filter(|_| 2 * outliers.iter().filter(breaks).count() > rule.objects)
                else {
                    continue;
                };
                let Some(Value::Object(settings)) = rule.value.pointer_mut(parent) else { continue };
                // A setting that is off loosens the rule by being turned on.
                if let Some(setting) = settings.get_mut(&key.replace("~1", "/")) {
                    *setting = if *setting == false { true.into() } else { Value::Null };
                }
            }
        }
    }

    pub(super) fn text(&self) -> String {
        let write = |rule: &Rule| {
            let mut value = rule.value.clone();
            prune(&mut value);
            let lines = Layout::COMPACT.item(&value).into_iter().map(|line| format!("  {line}\n"));
            format!("  # {}\n{}", rule.comment, lines.collect::<String>())
        };
        HEADER.to_owned() + &self.0.iter().map(write).collect::<Vec<_>>().join("\n")
    }
}

/// Drops settings that are off or left empty.
pub(super) fn prune(value: &mut Value) {
    if let Value::Object(settings) = value {
        settings.values_mut().for_each(prune);
        settings.retain(|_, value| !value.is_null() && *value != false && *value != json!({}));
    }
}

type Proposal = (&'static str, Value, Vec<Optional>);

fn unseen(shape: Shape) -> Proposal {
    let (comment, value) = match shape {
        Shape::NetworkPolicy => (
            "No NetworkPolicy was found, so this only keeps pods from the cloud's metadata service.",
            json!({"name": "network", "networkPolicy": {"egress": {"forbiddenCIDRs": [{"cidrs": ["169.254.169.254"], "ports": [80]}]}}}),
        ),
        Shape::Ingress => (
            "No Ingress was found, so this only asks for TLS.",
            json!({"name": "sites", "ingress": {"requireTLS": true}}),
        ),
        Shape::NodePool => (
            "No NodePool was found, so this only has nodes renewed.",
            json!({"name": "pools", "nodePool": {"expireAfter": {"max": "2160h"}}}),
        ),
        _ => (
            "No DestinationRule was found, so this only has TLS verified.",
            json!({"name": "mesh", "destinationRule": {"forbidInsecureSkipVerify": true}}),
        ),
    };
    (comment, value, Vec::new())
}

fn traffic(uses: &[&Use]) -> Proposal {
    let blocks = |wanted: Direction| {
        let sets = uses.iter().filter_map(|used| {
            if let Use::Addresses(direction, set) = used { (*direction == wanted).then_some(set) } else { None }
        });
        sets.flat_map(Addresses::iter)
            .collect::<Addresses>()
            .blocks()
            .map(|block| Value::from(block.to_string()))
            .collect::<Vec<_>>()
    };
    let dns = uses
        .iter()
        .any(|used| matches!(used, Use::DnsAnywhere))
        .then(|| json!({"cidrs": ["0.0.0.0/0", "::/0"], "ports": [53, "53/UDP"]}));
    let egress: Value = blocks(Direction::Egress).into_iter().chain(dns).collect();
    let block = json!({"egress": {"allowedCIDRs": egress}, "ingress": {"allowedCIDRs": blocks(Direction::Ingress)}});
    (
        "The addresses that NetworkPolicies open. Pods chosen by a selector are always allowed.",
        json!({"name": "network", "networkPolicy": block}),
        Vec::new(),
    )
}

fn sites(uses: &[&Use]) -> Proposal {
    let mut by_parent = BTreeMap::<&str, BTreeSet<String>>::new();
    for host in uses.iter().filter_map(|used| if let Use::Host(host) = used { Some(host) } else { None }) {
        by_parent
            .entry(host.split_once('.').map_or("", |(_, parent)| parent))
            .or_default()
            .extend(host_pattern(host, "*"));
    }
    // Several hosts in one zone suggest that the zone is yours.
    let patterns = by_parent.into_iter().flat_map(|(parent, hosts)| {
        host_pattern(&format!("*.{parent}"), "*").filter(|_| hosts.len() > 1).map_or(hosts, |zone| [zone].into())
    });
    let issuers = |kind: &str| {
        sorted(uses, |used| {
            if let Use::Issuer(key) = used {
                (!key.is_external() && key.kind == kind).then_some(&key.name)
            } else {
                None
            }
        })
    };
    let external: BTreeSet<_> = uses
        .iter()
        .filter_map(|used| if let Use::Issuer(key) = used { key.is_external().then_some(key) } else { None })
        .collect();
    let external: Vec<_> = external
        .iter()
        .map(|key| json!({"group": literal(&key.group), "kind": literal(&key.kind), "name": literal(&key.name)}))
        .collect();
    let rule = json!({
        "name": "sites",
        "hosts": {"allowed": patterns.collect::<Value>(), "allowCatchAll": false},
        "ingress": {"allowedClasses": sorted(uses, |used| if let Use::Class(class) = used { Some(class) } else { None }), "requireTLS": true},
        "certManager": {
            "allowedClusterIssuers": issuers("ClusterIssuer"),
            "allowedIssuers": Some(issuers("Issuer")).filter(|names| !names.is_empty()),
            "allowedExternalIssuers": Some(external).filter(|issuers| !issuers.is_empty()),
        },
    });
    let optional = vec![
        optional("host/catch-all", None, "/hosts/allowCatchAll"),
        optional("ingress/class-not-allowed", None, "/ingress/allowedClasses"),
        optional("ingress/tls-missing", None, "/ingress/requireTLS"),
    ];
    ("The hosts, classes and issuers of Ingresses.", rule, optional)
}

fn pools(uses: &[&Use], count: usize) -> Proposal {
    let (mut requirements, mut limits, mut taints, mut replicas) =
        (BTreeMap::<_, BTreeSet<_>>::new(), BTreeMap::new(), Vec::new(), None);
    for used in uses {
        match used {
            Use::Requirement(key, values) => {
                requirements.entry(*key).or_default().extend(values.iter().map(|value| literal(value)))
            }
            Use::Limit(resource, amount, written) => {
                let highest = limits.entry(resource.as_str()).or_insert((amount, written));
                *highest = (*highest).max((amount, written));
            }
            Use::Replicas(count) => replicas = replicas.max(Some(*count.max(&0))),
            Use::Taint(taint) => taints.push(taint),
            _ => {}
        }
    }
    // One pool's taint is its own; a taint that several all share is a convention.
    let mut shared: Vec<_> = taints
        .iter()
        .filter(|taint| count > 1 && taints.iter().filter(|other| other == taint).count() >= count)
        .collect();
    shared.sort_by_key(|taint| taint.to_string());
    shared.dedup();
    let of_requirements = requirements.keys().map(|key| {
        optional(
            "nodepool/requirement-not-allowed",
            Some(key),
            crate::document::pointer::join("/nodePool/requirements", key),
        )
    });
    let of_limits = limits
        .keys()
        .map(|resource| optional("nodepool/limit-exceeded", Some(resource), format!("/nodePool/maxLimits/{resource}")));
    let optional = of_requirements.chain(of_limits).collect();
    let block = json!({
        "allowedNodeClasses": sorted(uses, |used| if let Use::NodeClass(name) = used { Some(name) } else { None }),
        "requirements": requirements,
        "maxLimits": limits.iter().map(|(resource, (_, written))| (*resource, written.parse::<i64>().map_or_else(|_| json!(written), Value::from))).collect::<Value>(),
        "maxReplicas": replicas,
        "requiredTaints": Some(shared).filter(|taints| !taints.is_empty()),
    });
    ("The nodes that NodePools may launch, and how many.", json!({"name": "pools", "nodePool": block}), optional)
}

fn mesh(uses: &[&Use]) -> Proposal {
    let hosts: BTreeSet<_> = uses
        .iter()
        .filter_map(|used| if let Use::Destination(pattern) = used { Some(pattern) } else { None })
        .collect();
    let mut modes = sorted(uses, |used| if let Use::TlsMode(mode) = used { Some(mode) } else { None });
    modes.insert("ISTIO_MUTUAL".to_owned());
    let block = json!({"allowedHosts": hosts, "allowedTLSModes": modes, "forbidInsecureSkipVerify": true});
    (
        "The hosts that DestinationRules steer, and their TLS.",
        json!({"name": "mesh", "destinationRule": block}),
        Vec::new(),
    )
}
