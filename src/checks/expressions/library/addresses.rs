//! Kubernetes' `ip` and `cidr` libraries, and `inNetwork`.

use std::net::{IpAddr, Ipv4Addr};

use cel::Value;
use cel::objects::Opaque;
use ipnet::IpNet;

use super::{Functions, only, opaque, text, wrap};
use crate::checks::Cluster;
use crate::values::Cidr;

#[derive(Debug, PartialEq, Eq)]
struct Ip(IpAddr);

#[derive(Debug, PartialEq, Eq)]
struct Block(IpNet);

impl Opaque for Ip {
    fn runtime_type_name(&self) -> &str {
        "net.IP"
    }
}

impl Opaque for Block {
    fn runtime_type_name(&self) -> &str {
        "net.CIDR"
    }
}

/// An address, or its text. One that is IPv4-mapped is none.
fn ip(value: &Value) -> Option<IpAddr> {
    match opaque(value) {
        Some(Ip(address)) => Some(*address),
        None => text(value)?.parse::<IpAddr>().ok().filter(|address| address.to_canonical() == *address),
    }
}

fn cidr(value: &Value) -> Option<IpNet> {
    match (opaque(value), text(value).map(Cidr::parse)) {
        (Some(&Block(block)), _) | (_, Some(Cidr::Valid(block))) => Some(block),
        _ => None,
    }
}

/// What `string` makes of an address or a block.
pub(super) fn shown(value: &Value) -> Option<String> {
    opaque(value).map(|Ip(address)| address.to_string()).or_else(|| opaque(value).map(|Block(block)| block.to_string()))
}

fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn is_link_local_multicast(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.octets().starts_with(&[224, 0, 0]),
        IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
    }
}

fn is_global_unicast(address: IpAddr) -> bool {
    let is_special =
        address.is_unspecified() || address.is_loopback() || address.is_multicast() || is_link_local(address);
    !is_special && address != Ipv4Addr::BROADCAST
}

pub(super) const FUNCTIONS: Functions = &[
    ("isIP", |all| Some(ip(only(all)?).is_some().into())),
    ("ip", |all| Some(wrap(Ip(ip(only(all)?)?)))),
    ("ip", |all| opaque(only(all)?).map(|Block(block)| wrap(Ip(block.addr())))),
    ("ip.isCanonical", |all| Some((ip(only(all)?)?.to_string() == text(only(all)?)?).into())),
    ("family", |all| Some(Value::Int(if ip(only(all)?)?.is_ipv4() { 4 } else { 6 }))),
    ("isUnspecified", |all| Some(ip(only(all)?)?.is_unspecified().into())),
    ("isLoopback", |all| Some(ip(only(all)?)?.is_loopback().into())),
    ("isLinkLocalUnicast", |all| Some(is_link_local(ip(only(all)?)?).into())),
    ("isLinkLocalMulticast", |all| Some(is_link_local_multicast(ip(only(all)?)?).into())),
    ("isGlobalUnicast", |all| Some(is_global_unicast(ip(only(all)?)?).into())),
    ("isCIDR", |all| Some(cidr(only(all)?).is_some().into())),
    ("cidr", |all| Some(wrap(Block(cidr(only(all)?)?)))),
    ("masked", |all| Some(wrap(Block(cidr(only(all)?)?.trunc())))),
    ("prefixLength", |all| Some(Value::Int(cidr(only(all)?)?.prefix_len().into()))),
    ("containsIP", |all| if let [block, other] = all { Some(cidr(block)?.contains(&ip(other)?).into()) } else { None }),
    ("containsCIDR", |all| super::both(all, cidr).map(|(block, other)| block.contains(&other).into())),
];

pub(super) fn in_network(cluster: &Cluster, arguments: &[Value]) -> Option<Value> {
    let [block, network] = arguments else { return None };
    let block = cidr(block).or_else(|| ip(block).map(IpNet::from))?;
    Some(cluster.networks.get(text(network)?)?.contains(&block.into()).into())
}
