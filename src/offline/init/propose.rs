//! Rules that hold what the objects use, and no more.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::observe::Use;
use super::outliers::Outlier;
use crate::kinds::View;
use crate::model::{Finding, Name};
use crate::values::{Addresses, HostPattern};
use crate::views::Direction;
use crate::yaml::emit::Layout;

/// A setting that is kept only if most objects pass it.
struct Optional {
    check: &'static str,
    /// The name in the check's findings, where the check has several settings.
    name: Option<String>,
    /// Its place in the rule.
    pointer: String,
}

/// A rule for the objects of one kind.
struct Proposal {
    comment: &'static str,
    object_count: usize,
    rule: Value,
    optional: Vec<Optional>,
}

/// The proposed rules.
pub(super) struct Draft(Vec<Proposal>);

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
    Optional { check, name: name.map(str::to_owned), pointer: pointer.into() }
}

fn sorted<'u>(uses: &[&'u Use], pick: impl Fn(&'u Use) -> Option<&'u String>) -> BTreeSet<String> {
    uses.iter().filter_map(|used| pick(used)).map(|text| literal(text)).collect()
}

impl Draft {
    pub(super) fn new(objects: &[(Option<View>, Vec<Use>)]) -> Self {
        let proposers: [(View, Proposer); 4] =
            [(View::Traffic, traffic), (View::Hosts, sites), (View::Nodes, pools), (View::Destination, mesh)];
        let propose = |(view, proposer): (View, Proposer)| {
            let of_view = || objects.iter().filter(|(own, _)| *own == Some(view));
            let (count, uses): (_, Vec<_>) = (of_view().count(), of_view().flat_map(|(_, uses)| uses).collect());
            (count > 0).then(|| proposer(&uses, count))
        };
        let every_use: Vec<_> = objects.iter().flat_map(|(_, uses)| uses).collect();
        Self(proposers.into_iter().filter_map(propose).chain(services(&every_use)).collect())
    }

    /// A setting that most objects break describes a wish, and would bury the policy in exceptions.
    pub(super) fn drop_unpopular(&mut self, outliers: &[Outlier]) {
        for proposal in &mut self.0 {
            for Optional { check, name, pointer } in &proposal.optional {
                let is_about_it = |found: &Finding| {
                    *found.check == **check
                        && (name.is_none() || name.as_deref() == found.scope.name.as_ref().and_then(Name::text))
                };
                let broken_by = outliers.iter().filter(|outlier| outlier.findings.iter().any(is_about_it)).count();
                if let Some(setting) =
                    proposal.rule.pointer_mut(pointer).filter(|_| 2 * broken_by > proposal.object_count)
                {
                    // A setting that is off loosens the rule by being turned on.
                    *setting = if *setting == false { true.into() } else { Value::Null };
                }
            }
        }
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|proposal| {
            let mut rule = proposal.rule.clone();
            prune(&mut rule);
            rule_text(proposal.comment, &rule)
        })
    }
}

pub(super) fn rule_text(comment: &str, rule: &Value) -> String {
    let lines = Layout::COMPACT.item(rule).into_iter().map(|line| format!("  {line}\n"));
    format!("  # {comment}\n{}", lines.collect::<String>())
}

/// Drops settings that are off or left empty.
pub(super) fn prune(value: &mut Value) {
    if let Value::Object(settings) = value {
        settings.values_mut().for_each(prune);
        settings.retain(|_, value| !value.is_null() && *value != false && *value != json!({}));
    }
}

/// Is given what the objects of one kind use, and their number.
type Proposer = fn(&[&Use], usize) -> Proposal;

fn traffic(uses: &[&Use], object_count: usize) -> Proposal {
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
    let domains = sorted(uses, |used| if let Use::Domain(pattern) = used { Some(pattern) } else { None });
    let domains = Some(domains).filter(|patterns| !patterns.is_empty());
    let block = json!({"egress": {"allowedCIDRs": egress, "allowedDomains": domains}, "ingress": {"allowedCIDRs": blocks(Direction::Ingress)}});
    let comment = "The addresses that NetworkPolicies open. Pods chosen by a selector are always allowed.";
    Proposal { comment, object_count, rule: json!({"name": "network", "networkPolicy": block}), optional: Vec::new() }
}

fn sites(uses: &[&Use], object_count: usize) -> Proposal {
    let mut by_parent = BTreeMap::<&str, BTreeSet<String>>::new();
    let mut deep = BTreeSet::new();
    for used in uses {
        match used {
            Use::Host(host, true) => deep.extend(host_pattern(host, "**")),
            Use::Host(host, false) => {
                let parent = host.split_once('.').map_or("", |(_, parent)| parent);
                by_parent.entry(parent).or_default().extend(host_pattern(host, "*"));
            }
            _ => {}
        }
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
    let parents: BTreeSet<&str> =
        uses.iter().filter_map(|used| if let Use::Gateway(pattern) = used { Some(&**pattern) } else { None }).collect();
    let is_within_another = |pattern: &str| pattern.rsplit_once('/').is_some_and(|(whole, _)| parents.contains(whole));
    let gateways: Vec<_> = parents.iter().filter(|pattern| !is_within_another(pattern)).collect();
    let rule = json!({
        "name": "sites",
        "hosts": {"allowed": patterns.chain(deep).collect::<Value>(), "allowCatchAll": false},
        "ingress": {
            "allowedClasses": sorted(uses, |used| if let Use::Class(class) = used { Some(class) } else { None }),
            "allowedGateways": Some(gateways).filter(|patterns| !patterns.is_empty()),
            "requireTLS": true,
        },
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
    Proposal {
        comment: "The hosts that are served, and their classes, gateways and issuers.",
        object_count,
        rule,
        optional,
    }
}

/// `None` where no Service was read.
fn services(uses: &[&Use]) -> Option<Proposal> {
    let mut types = sorted(uses, |used| if let Use::ServiceType(name) = used { Some(name) } else { None });
    if types.is_empty() {
        return None;
    }
    // Charts bring such Services along, and they expose nothing.
    types.insert("ClusterIP".to_owned());
    let addresses: BTreeSet<_> =
        uses.iter().filter_map(|used| if let Use::ExternalIp(address) = used { Some(address) } else { None }).collect();
    let rule = json!({"name": "services", "service": {"allowedTypes": types, "allowedExternalIPs": addresses}});
    Some(Proposal {
        comment: "The types and external addresses of Services.",
        object_count: 0,
        rule,
        optional: Vec::new(),
    })
}

fn pools(uses: &[&Use], object_count: usize) -> Proposal {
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
        .filter(|taint| object_count > 1 && taints.iter().filter(|other| other == taint).count() >= object_count)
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
    let comment = "The nodes that NodePools may launch, and how many.";
    Proposal { comment, object_count, rule: json!({"name": "pools", "nodePool": block}), optional }
}

fn mesh(uses: &[&Use], object_count: usize) -> Proposal {
    let hosts: BTreeSet<_> = uses
        .iter()
        .filter_map(|used| if let Use::Destination(pattern) = used { Some(pattern) } else { None })
        .collect();
    let mut modes = sorted(uses, |used| if let Use::TlsMode(mode) = used { Some(mode) } else { None });
    modes.insert("ISTIO_MUTUAL".to_owned());
    let block = json!({"allowedHosts": hosts, "allowedTLSModes": modes, "forbidInsecureSkipVerify": true});
    let comment = "The hosts that DestinationRules steer, and their TLS.";
    Proposal { comment, object_count, rule: json!({"name": "mesh", "destinationRule": block}), optional: Vec::new() }
}
