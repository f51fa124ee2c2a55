//! Sets of IPv4 and IPv6 addresses.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, IpSubnets, Ipv4Subnets, Ipv6Subnets};

use super::text::listing;
use super::{Point, Ranges};

/// A set of addresses. No range spans the two families, because neither has a neighbour in the other.
pub(crate) type Addresses = Ranges<IpAddr>;

impl Point for IpAddr {
    fn next(self) -> Option<Self> {
        match self {
            Self::V4(address) => address.to_bits().checked_add(1).map(|bits| Ipv4Addr::from_bits(bits).into()),
            Self::V6(address) => address.to_bits().checked_add(1).map(|bits| Ipv6Addr::from_bits(bits).into()),
        }
    }

    fn previous(self) -> Option<Self> {
        match self {
            Self::V4(address) => address.to_bits().checked_sub(1).map(|bits| Ipv4Addr::from_bits(bits).into()),
            Self::V6(address) => address.to_bits().checked_sub(1).map(|bits| Ipv6Addr::from_bits(bits).into()),
        }
    }
}

impl Addresses {
    pub(crate) fn all() -> Self {
        [IpNet::V4(Default::default()), IpNet::V6(Default::default())].into_iter().collect()
    }

    pub(crate) fn ipv4() -> Self {
        IpNet::V4(Default::default()).into()
    }

    pub(crate) fn ipv6() -> Self {
        IpNet::V6(Default::default()).into()
    }

    /// The smallest block that holds the set. There is none for a set with both families, or with no address.
    pub(crate) fn enclosing_block(&self) -> Option<IpNet> {
        let (first, last) = (self.as_slice().first()?.0, self.as_slice().last()?.1);
        std::iter::successors(Some(IpNet::from(first)), IpNet::supernet).find(|block| block.contains(&last))
    }

    /// The fewest blocks that make up the set.
    pub(crate) fn blocks(&self) -> impl Iterator<Item = IpNet> + '_ {
        let subnets = self.iter().filter_map(|range| match range {
            (IpAddr::V4(low), IpAddr::V4(high)) => Some(IpSubnets::from(Ipv4Subnets::new(low, high, 0))),
            (IpAddr::V6(low), IpAddr::V6(high)) => Some(IpSubnets::from(Ipv6Subnets::new(low, high, 0))),
            _ => None,
        });
        subnets.flatten()
    }
}

impl FromIterator<IpNet> for Addresses {
    fn from_iter<I: IntoIterator<Item = IpNet>>(blocks: I) -> Self {
        blocks.into_iter().map(|block| (block.network(), block.broadcast())).collect()
    }
}

impl From<IpNet> for Addresses {
    fn from(block: IpNet) -> Self {
        Self::between(block.network(), block.broadcast())
    }
}

impl fmt::Display for Addresses {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&listing(self.blocks()))
    }
}

/// What a piece of text is, as an address block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cidr {
    /// It is a block, whose host bits are kept.
    Valid(IpNet),
    /// Kubernetes accepts it, and programs disagree on its meaning. Holds the reason.
    Ambiguous(&'static str),
    Invalid,
}

impl Cidr {
    pub(crate) fn parse(text: &str) -> Self {
        crate::budget::spend(8 + text.len() / 2);
        let Some((address, length)) = text.split_once('/') else { return Self::Invalid };
        let is_number = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
        let Some(prefix) = length.parse::<u8>().ok().filter(|_| is_number(length)) else { return Self::Invalid };
        let (parsed, is_padded) = match address.parse::<IpAddr>() {
            Ok(parsed) => (Some(parsed), length.len() > 1 && length.starts_with('0')),
            Err(_) => (without_leading_zeros(address).parse().ok(), true),
        };
        match parsed.and_then(|address| IpNet::new(address, prefix).ok()) {
            None => Self::Invalid,
            Some(_) if is_padded => Self::Ambiguous("has leading zeros, which some programs read as octal"),
            Some(IpNet::V6(block)) if block.addr().to_ipv4_mapped().is_some() => {
                Self::Ambiguous("is IPv4-mapped, which some programs read as IPv4 and others as IPv6")
            }
            Some(block) => Self::Valid(block),
        }
    }

    /// Also takes a bare address.
    pub(crate) fn parse_or_address(text: &str) -> Self {
        match (text.contains('/'), text.contains(':')) {
            (true, _) => Self::parse(text),
            (false, true) => Self::parse(&format!("{text}/128")),
            (false, false) => Self::parse(&format!("{text}/32")),
        }
    }
}

fn without_leading_zeros(address: &str) -> String {
    let trim = |part: &str| {
        let zeros = part.bytes().take_while(|byte| *byte == b'0').count();
        let digits = part.trim_end_matches(['.', ':']).len();
        part[zeros.min(digits.saturating_sub(1))..].to_owned()
    };
    address.split_inclusive(['.', ':']).map(trim).collect()
}
