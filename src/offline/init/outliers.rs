//! The objects that a draft would deny, each as a narrow exception.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::propose::{literal, prune};
use crate::engine;
use crate::kinds::Place;
use crate::model::{Dimension, Finding, MALFORMED, Name};
use crate::offline::Session;
use crate::policy::{Policy, PolicyError};
use crate::values::{Addresses, HostPattern, Ports};
use crate::yaml::emit::Layout;

/// An object with what a draft finds in it. Its names are written as patterns.
pub(super) struct Outlier {
    /// `None` for a cluster-scoped object.
    namespace: Option<String>,
    name: String,
    /// Where families are covered, objects of several kinds may share a name.
    kind: Option<String>,
    pub(super) findings: Vec<Finding>,
    /// Whether something in it cannot be read or decided. That gets no exception, which would hide it.
    pub(super) is_undecided: bool,
}

pub(super) fn find(draft: &str, session: &mut Session) -> Result<Vec<Outlier>, PolicyError> {
    session.judge_for(Policy::load("the proposed policy", draft, &|_| Ok(Vec::new()))?.clusters);
    let visited = session.visit(|found| {
        let object = &found.object;
        let all = session.clusters.iter().flat_map(|cluster| session.findings(found, cluster, engine::judge));
        let (undecided, findings): (Vec<_>, _) =
            all.partition(|finding| finding.is_doubtful() || finding.check == MALFORMED);
        let namespace = match object.place {
            _ if !found.places.is_empty() => Some("*".to_owned()),
            Place::Namespace(namespace) => Some(literal(namespace)),
            Place::Unstated => Some("*".to_owned()),
            Place::Cluster => None,
        };
        let generated = if object.metadata.get("name").is_written() { "" } else { "*" };
        Outlier {
            namespace,
            name: literal(object.shown_name()) + generated,
            kind: session.reading.covers.iter().next().map(|_| object.kind.to_full()),
            findings,
            is_undecided: !undecided.is_empty(),
        }
    });
    Ok(visited.results)
}

/// `None` if some finding has no value to name.
fn values(findings: &[&Finding]) -> Option<Value> {
    let (mut addresses, mut ports, mut hosts, mut strings) =
        (Addresses::default(), Ports::default(), BTreeSet::new(), BTreeSet::new());
    for Finding { scope, .. } in findings {
        if let Some(text) = scope.name.as_ref().and_then(Name::text) {
            strings.insert(literal(text));
        } else if let Some(host) = scope.host() {
            let pattern =
                host.name().strip_prefix('*').map_or_else(|| host.name().to_owned(), |rest| format!("**{rest}"));
            hosts.insert(HostPattern::parse(&pattern).ok().map(|_| pattern)?);
        } else if scope.has(Dimension::Cidrs)
            && scope.areas.iter().flat_map(|area| &area.peers).all(|peers| peers.pods.is_none())
        {
            addresses = addresses.union(&scope.addresses());
            ports = ports.union(&scope.ports());
        } else {
            return None;
        }
    }
    // Spelled as what is left out, the internet would take a hundred lines.
    let addresses = if addresses.blocks().count() > 16 {
        addresses.iter().map(|(low, _)| ipnet::IpNet::new(low, 0).unwrap_or_default()).collect()
    } else {
        addresses
    };
    // A named port is any of its protocol, and only the whole range covers that. DNS may have been taken out.
    let ports = if ports == ports.numbered() { ports } else { ports.union(&super::observe::dns_ports()) };
    // No list of ports holds a protocol that has none.
    let is_every_port = ports == Ports::all() || ports.contains(&Ports::portless());
    let lists = [
        ("cidrs", addresses.blocks().map(|block| block.to_string()).collect::<Vec<_>>()),
        ("ports", if is_every_port { Vec::new() } else { ports.spelled().collect() }),
        ("hosts", hosts.into_iter().collect()),
        ("strings", strings.into_iter().collect()),
    ];
    Some(lists.into_iter().filter(|(_, list)| !list.is_empty()).collect())
}

/// The text, with the `others` at its end, and how many exceptions it has.
pub(super) fn as_exceptions(outliers: &[Outlier], others: impl Iterator<Item = Value>) -> (String, usize) {
    let mut grouped = BTreeMap::<_, Vec<_>>::new();
    for outlier in outliers {
        for finding in &outlier.findings {
            grouped
                .entry((&finding.rule, (&outlier.namespace, &outlier.kind), &finding.check, &outlier.name))
                .or_default()
                .push(finding);
        }
    }
    // Objects of one namespace that need the same thing share an exception.
    let mut shared = BTreeMap::<_, (Option<Value>, Vec<_>)>::new();
    for ((rule, place, check, name), findings) in grouped {
        let values = values(&findings);
        shared.entry((rule, place, check, json!(values).to_string())).or_insert((values, Vec::new())).1.push(name);
    }
    let mut exceptions = Vec::new();
    for (((rule, (namespace, kind), check, _), (values, names)), number) in shared.iter().zip(1..) {
        let mut exception = json!({
            "name": format!("{}-{number}", check.replace('/', "-")),
            "reason": "TODO: say why this is needed, or correct the objects and remove it.",
            "rules": [&***rule],
            "checks": [check],
            "match": {"kinds": kind.as_ref().map(|kind| [kind]), "namespaces": namespace.as_ref().map(|namespace| [namespace]), "names": names},
            "values": values,
        });
        prune(&mut exception);
        exceptions.push(exception);
    }
    exceptions.extend(others);
    let lines = exceptions.iter().flat_map(|exception| Layout::COMPACT.item(exception));
    let text = String::from_iter(lines.map(|line| format!("  {line}\n")));
    let heading = "\n# Objects that do not fit the rules above. Each entry allows what they do today;\n\
# where that is most of the internet, it names all of it.\nexceptions:\n";
    (if text.is_empty() { text } else { heading.to_owned() + &text }, exceptions.len())
}
