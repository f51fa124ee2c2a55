//! A brute-force model of each kind, which uses nothing of the crate.
//!
//! It tries every packet, request and node of a small universe against an object, as the object's controller would,
//! and lists those that a fixed rule does not want. The universe has a member in every region that the generated
//! objects and rules can tell apart.

mod destination_rule;
mod ingress;
mod network_policy;
mod node_pool;
pub(super) mod packets;

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;
use std::sync::Mutex;

use serde_json::Value;

pub(super) const MODELS: [&Model; 4] =
    [&network_policy::MODEL, &ingress::MODEL, &node_pool::MODEL, &destination_rule::MODEL];

/// One thing that an object lets happen, and that a rule does not want.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Offence {
    host: Option<String>,
    /// An address, or the description of a pod.
    peer: Option<String>,
    port: Option<&'static str>,
    /// The key, class or mode that it is about.
    name: Option<String>,
    /// Whatever else tells it from another.
    rest: String,
}

pub(super) struct Model {
    pub(super) kind: &'static str,
    /// The flag says that it is the stored object, which may hold things that have no effect.
    pub(super) generate: fn(&mut Dice, bool) -> Value,
    /// Each check's id, with a block that turns it on.
    pub(super) checks: &'static [(&'static str, &'static str)],
    /// A list of the `values` of exceptions.
    pub(super) exceptions: &'static str,
    pub(super) offences: fn(&str, &Value) -> BTreeSet<Offence>,
}

/// A fixed row of random numbers. Each choice uses up one, so changing a number changes one part of an object.
pub(super) struct Dice<'a>(pub(super) std::slice::Iter<'a, u8>);

pub(super) fn parsed(text: &str) -> Value {
    serde_saphyr::from_str(text).unwrap()
}

impl Dice<'_> {
    fn roll(&mut self, sides: usize) -> usize {
        usize::from(*self.0.next().unwrap()) % sides
    }

    /// One item of a YAML list.
    fn one_of(&mut self, list: &str) -> Value {
        static LISTS: Mutex<BTreeMap<String, Value>> = Mutex::new(BTreeMap::new());
        let mut lists = LISTS.lock().unwrap();
        let choices = items(lists.entry(list.to_owned()).or_insert_with(|| parsed(list)));
        choices[self.roll(choices.len())].clone()
    }

    /// Up to `most` things. Each is made even if it is left out, so that later choices keep their numbers.
    fn some(&mut self, most: usize, mut make: impl FnMut(&mut Self) -> Value) -> Vec<Value> {
        (0..most).filter_map(|_| Some(make(self)).filter(|_| self.roll(3) > 0)).collect()
    }
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    items(list).iter().map(|item| item.as_str().unwrap())
}

const ADDRESSES: [&str; 6] = ["10.1.0.1", "10.200.0.1", "192.0.2.1", "192.0.2.200", "8.8.8.8", "2001:db8::1"];

fn is_in_block(peer: &str, cidr: &str) -> bool {
    let (network, length) = cidr.split_once('/').unwrap();
    let differing_bits = match (peer.parse(), network.parse()) {
        (Ok(IpAddr::V4(peer)), Ok(IpAddr::V4(network))) => u128::from(peer.to_bits() ^ network.to_bits()) << 96,
        (Ok(IpAddr::V6(peer)), Ok(IpAddr::V6(network))) => peer.to_bits() ^ network.to_bits(),
        _ => return false,
    };
    differing_bits.leading_zeros() >= length.parse().unwrap()
}

/// `*.` stands for one label, and `**.` for one or more.
fn matches(name: &str, pattern: &str) -> bool {
    match pattern.split_once('.') {
        Some(("*", zone)) => name.split_once('.').is_some_and(|(_, rest)| rest == zone),
        Some(("**", zone)) => name.ends_with(&format!(".{zone}")),
        _ => name == pattern,
    }
}

impl Offence {
    /// Whether each list of an exception's `values` holds it, where that list has a meaning for it.
    pub(super) fn is_within(&self, values: &Value) -> bool {
        let holds = |list: &str, own: Option<&str>, test: fn(&str, &str) -> bool| {
            values.get(list).zip(own).is_none_or(|(list, own)| texts(list).any(|item| test(own, item)))
        };
        holds("hosts", self.host.as_deref(), matches)
            && holds("cidrs", self.peer.as_deref(), is_in_block)
            && holds("ports", self.port, |own, item| own == item)
            && holds("strings", self.name.as_deref(), |own, item| own == item)
    }

    /// Whether every list of `values` has a meaning for it, and one of them is more than ports.
    pub(super) fn is_described_by(&self, values: &Value) -> bool {
        let has = |list: &String| match &**list {
            "hosts" => self.host.is_some(),
            "cidrs" => self.peer.is_some(),
            "ports" => self.port.is_some(),
            _ => self.name.is_some(),
        };
        let lists = values.as_object().unwrap();
        lists.keys().all(has)
            && (self.host.is_none() || self.name.is_some() || lists.keys().any(|list| list != "ports"))
    }
}
