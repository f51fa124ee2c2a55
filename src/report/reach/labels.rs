//! Short names for sets of pods, addresses, ports and rules.

use std::collections::HashMap;

use indexmap::IndexMap;

use crate::document::pointer::field_path;
use crate::reach::{Answer, PodName, Reason};
use crate::values::text::counted;
use crate::values::{Addresses, Ports};

/// How many of something a label lists, before it only counts the rest.
const LISTED: usize = 6;

/// `a, b and 3 more NOUNs`.
pub(super) fn some_of(items: impl ExactSizeIterator<Item = String>, noun: &str) -> String {
    let count = items.len();
    let shown = Vec::from_iter(items.take(if count <= LISTED { count } else { LISTED - 2 }));
    match count - shown.len() {
        0 => shown.join(", "),
        more => format!("{} and {more} more {noun}", shown.join(", ")),
    }
}

/// Lines with as many of the parts as fit.
pub(super) fn filled<'p>(parts: impl Iterator<Item = &'p str>, width: usize) -> Vec<String> {
    let mut lines = Vec::<String>::new();
    for part in parts {
        match lines.last_mut() {
            Some(line) if line.len() + part.len() < width => line.extend([" ", part]),
            _ => lines.push(part.to_owned()),
        }
    }
    lines
}

pub(super) fn addresses(addresses: &Addresses) -> String {
    let blocks = |set: &Addresses| some_of(Vec::from_iter(set.blocks()).iter().map(ToString::to_string), "blocks");
    let is_shorter = |whole: &Addresses| {
        whole.contains(addresses) && whole.without(addresses).blocks().count() < addresses.blocks().count()
    };
    let wholes = [
        (Addresses::ipv4(), "every IPv4 address"),
        (Addresses::ipv6(), "every IPv6 address"),
        (Addresses::all(), "every address"),
    ];
    // The one block that holds them all, from which a policy's `except` has cut holes.
    let around = addresses.enclosing_block().map(|block| (block.into(), block.to_string()));
    let mut wholes = wholes.into_iter().map(|(whole, name)| (whole, name.to_owned())).chain(around);
    match wholes.find(|(whole, _)| is_shorter(whole)) {
        Some((whole, name)) if whole == *addresses => name,
        Some((whole, name)) => format!("{name} except {}", blocks(&whole.without(addresses))),
        None => blocks(addresses),
    }
}

pub(super) fn ports(ports: &Ports) -> String {
    let spelled = |ports: &Ports| some_of(Vec::from_iter(ports.spelled()).into_iter(), "ranges");
    let closed = Ports::all().numbered().without(ports);
    match closed.range_count() {
        0 => "all ports".to_owned(),
        count if count < ports.range_count() => format!("all ports except {}", spelled(&closed)),
        _ => spelled(ports),
    }
}

/// Rules that differ only in their namespace have the same shape.
pub(super) type Shape<'a> = (&'a str, &'a str, &'a str);

pub(super) fn shape(reason: &Reason) -> Shape<'_> {
    (&reason.policy().kind, &reason.policy().name, reason.pointer())
}

pub(super) fn reasons(reasons: &[&Reason]) -> String {
    let mut by_shape = IndexMap::new();
    for reason in reasons {
        let own = reason.policy().namespace.as_deref();
        by_shape
            .entry(shape(reason))
            .and_modify(|known| *known = if *known == own { own } else { Some("*") })
            .or_insert(own);
    }
    let each = by_shape.iter().map(|((kind, name, pointer), namespace)| {
        let namespace = namespace.map(|namespace| format!("{namespace}/")).unwrap_or_default();
        format!("{kind} {namespace}{name}, {}", field_path(pointer).trim_start_matches("spec."))
    });
    match by_shape.len() {
        0 => "no policy isolates them".to_owned(),
        1..=3 => Vec::from_iter(each).join("; "),
        count => counted(count, "rule"),
    }
}

/// Names the sets of one answer's pods.
pub(super) struct Namer<'a> {
    pub(super) answer: &'a Answer,
    /// The number of pods in each namespace.
    pub(super) sizes: HashMap<Option<&'a str>, usize>,
}

fn prefix(pod: &PodName) -> String {
    pod.namespace().map(|namespace| format!("{namespace}/")).unwrap_or_default()
}

fn own_name(pod: &PodName) -> String {
    match (pod.workload(), pod.selector()) {
        (Some((_, name)), _) => name.to_owned(),
        (_, Some("") | None) => "[no labels]".to_owned(),
        (_, Some(labels)) => format!("[{labels}]"),
    }
}

impl<'a> Namer<'a> {
    pub(super) fn new(answer: &'a Answer) -> Self {
        let namespaces = answer.pods.chunk_by(|a, b| a.namespace() == b.namespace());
        Self { answer, sizes: namespaces.map(|pods| (pods[0].namespace(), pods.len())).collect() }
    }

    pub(super) fn places_in(&self, namespace: Option<&str>) -> Vec<u32> {
        let first = self.answer.pods.partition_point(|pod| pod.namespace() < namespace) as u32;
        (first..).take(self.sizes.get(&namespace).copied().unwrap_or(0)).collect()
    }

    /// `places` are sorted, and none is repeated.
    pub(super) fn pods(&self, places: &[u32]) -> String {
        let pods = Vec::from_iter(places.iter().map(|place| &self.answer.pods[*place as usize]));
        let namespaces = Vec::from_iter(pods.chunk_by(|a, b| a.namespace() == b.namespace()));
        let is_whole = |own: &[&PodName]| self.sizes[&own[0].namespace()] == own.len();
        let workloads = pods.iter().filter(|pod| pod.workload().is_some()).count();
        let count = match (workloads, pods.len() - workloads) {
            (_, 0) => counted(workloads, "workload"),
            (0, stand_ins) => counted(stand_ins, "stand-in"),
            (_, stand_ins) => format!("{}, {}", counted(workloads, "workload"), counted(stand_ins, "stand-in")),
        };
        let part = |own: &&[&PodName]| match own {
            _ if is_whole(own) && (own.len() > 1 || own[0].workload().is_none()) => format!("{}*", prefix(own[0])),
            [only] => prefix(only) + &own_name(only),
            _ => format!("{}{{{}}}", prefix(own[0]), some_of(own.iter().map(|pod| own_name(pod)), "workloads")),
        };
        let is_one_name = pods.iter().all(|pod| own_name(pod) == own_name(pods[0]));
        match &pods[..] {
            [only] if let Some((kind, name)) = only.workload() => format!("{}{name} ({kind})", prefix(only)),
            [_] => format!("{} (stand-in)", part(&namespaces[0])),
            _ if namespaces.len() > 1 && pods.len() == self.answer.pods.len() => format!("*/* ({count})"),
            _ if namespaces.len() <= LISTED => format!("{} ({count})", some_of(namespaces.iter().map(part), "")),
            _ if namespaces.iter().all(|own| is_whole(own)) => {
                format!("{} ({count})", some_of(namespaces.iter().map(part), "namespaces"))
            }
            _ if is_one_name => format!("{} in {} namespaces ({count})", own_name(pods[0]), namespaces.len()),
            _ => {
                format!("{count} in {} namespaces, such as {}", namespaces.len(), prefix(pods[0]) + &own_name(pods[0]))
            }
        }
    }
}
