//! A piece of traffic, and how to take another piece out of it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::hash::Hash;

use smallvec::SmallVec;

use crate::budget;
use crate::values::text::{listing, quoted};
use crate::values::{Addresses, HostPattern, OpenPorts, Ports, Shared};
use crate::views::{Peers, PodSet, Site};

/// Sites that many areas may share. Most lists have one.
pub(crate) type Sites = Shared<SmallVec<[Site; 1]>>;

/// An area is each of its sites, with each of its peers, on each of its ports.
/// A part is `None` where it has no meaning: a NetworkPolicy, say, has no sites.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Area {
    pub(crate) sites: Option<Sites>,
    /// The named group of the site's endpoints. `None` is the site itself.
    pub(crate) subset: Option<Shared<String>>,
    pub(crate) peers: Option<Peers>,
    pub(crate) ports: Option<OpenPorts>,
}

/// What to take out of areas: these hosts, with these addresses, on these ports. `None` sets no limit.
#[derive(Default)]
pub(crate) struct Cut<'a> {
    hosts: Option<Cow<'a, [HostPattern]>>,
    /// No pod that a selector picks is inside them.
    cidrs: Option<&'a Addresses>,
    ports: Option<&'a Ports>,
    split_sites: Splits<Sites>,
    split_addresses: Splits<Addresses>,
    split_ports: Splits<OpenPorts>,
}

impl<'a> Cut<'a> {
    pub(crate) fn new(
        hosts: Option<Cow<'a, [HostPattern]>>,
        cidrs: Option<&'a Addresses>,
        ports: Option<&'a Ports>,
    ) -> Self {
        Self { hosts, cidrs, ports, ..Self::default() }
    }
}

/// What lies inside a cut and outside it, for each long list so far. Many areas share one list, and then its parts too.
struct Splits<T>(RefCell<Option<HashMap<T, [T; 2]>>>);

impl<T> Default for Splits<T> {
    fn default() -> Self {
        Self(RefCell::new(None))
    }
}

impl<T: Clone + Eq + Hash> Splits<T> {
    fn of(&self, list: &T, is_long: bool, split: impl FnOnce() -> [T; 2]) -> [T; 2] {
        if !is_long {
            return split();
        }
        budget::spend(10);
        let mut known = self.0.borrow_mut();
        let parts = known.get_or_insert_default().entry(list.clone()).or_insert_with(|| {
            budget::hold(6 * size_of::<T>());
            split()
        });
        parts.clone()
    }
}

impl Area {
    pub(crate) fn at(site: Site) -> Self {
        Self { sites: Some(SmallVec::from_buf([site]).into()), ..Self::default() }
    }

    pub(crate) fn to(peers: impl Into<Peers>, ports: impl Into<OpenPorts>) -> Self {
        Self { peers: Some(peers.into()), ports: Some(ports.into()), ..Self::default() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.sites.as_ref().is_some_and(|sites| sites.is_empty())
            || self.peers.as_ref().is_some_and(|peers| peers.addresses.is_empty() && peers.pods.is_none())
            || self.ports.as_ref().is_some_and(|ports| ports.possible.is_empty())
    }

    /// The areas that are left, or `None` if the cut misses this one.
    /// Each step keeps what lies outside one list of the cut, and goes on with what lies inside.
    fn without(&self, cut: &Cut) -> Option<Vec<Self>> {
        budget::spend(40);
        let (mut left, mut inside) = (Vec::new(), self.clone());
        if let Some((sites, patterns)) = self.sites.as_ref().zip(cut.hosts.as_ref()) {
            let is_long = sites.len() > 1 || sites.iter().any(|site| site.bytes() > 1024);
            let [within, outside] = cut.split_sites.of(sites, is_long, || split_sites(sites, patterns));
            left.push(Self { sites: Some(outside), ..inside.clone() });
            inside.sites = Some(within);
        }
        if let Some((peers, cidrs)) = self.peers.as_ref().zip(cut.cidrs) {
            let own = &peers.addresses;
            let [within, outside] =
                cut.split_addresses.of(own, own.is_long(), || [own.intersection(cidrs), own.without(cidrs)]);
            left.push(Self { peers: Some(Peers { addresses: outside, ..peers.clone() }), ..inside.clone() });
            inside.peers = Some(within.into());
        }
        if let Some((own, ports)) = self.ports.as_ref().zip(cut.ports) {
            let [within, outside] =
                cut.split_ports.of(own, own.possible.is_long(), || [own.within(ports), own.without(ports)]);
            left.push(Self { ports: Some(outside), ..inside.clone() });
            inside.ports = Some(within);
        }
        left.retain(|area| !area.is_empty());
        (!inside.is_empty()).then_some(left)
    }

    /// Takes the cut out of each area, and tells whether it met any.
    pub(crate) fn subtract(areas: &mut Vec<Self>, cut: &Cut) -> bool {
        let mut has_met = false;
        for area in std::mem::take(areas) {
            match area.without(cut) {
                Some(left) => {
                    has_met = true;
                    budget::hold(2 * left.len().saturating_sub(1) * size_of::<Self>());
                    areas.extend(left);
                }
                None => areas.push(area),
            }
        }
        has_met
    }
}

/// The sites within the patterns, and the others. Where one side has them all, it shares their list.
fn split_sites(sites: &Sites, patterns: &[HostPattern]) -> [Sites; 2] {
    let are_within: SmallVec<[bool; 8]> =
        sites.iter().map(|site| !budget::is_spent() && site.is_within(patterns)).collect();
    [true, false].map(|side| {
        if are_within.iter().all(|is_within| *is_within == side) {
            return sites.clone();
        }
        let own = sites.iter().zip(&are_within).filter(|(_, is_within)| **is_within == side).map(|(site, _)| site);
        own.inspect(|site| budget::hold(2 * site.bytes())).cloned().collect::<SmallVec<_>>().into()
    })
}

/// Shows its peers or its names, and its ports, such as `10.0.0.0/8 on 443/TCP`.
impl fmt::Display for Area {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Some(ports) = &self.ports else { return Ok(()) };
        if let Some(sites) = &self.sites {
            let names = sites.iter().flat_map(|site| &site.host).map(|host| quoted(host.written()));
            return write!(formatter, "{} on {}", listing(names), ports.possible);
        }
        let Some(Peers { addresses, pods, .. }) = &self.peers else { return Ok(()) };
        let are_pods = pods.iter().flat_map(|all| all.iter()).all(|set| !matches!(set, PodSet::Other(_)));
        let selected = if are_pods { "selected pods" } else { "selected peers" };
        let peers = if addresses.is_empty() {
            selected.to_owned()
        } else if *addresses == Addresses::all() {
            "every address".to_owned()
        } else if pods.is_some() {
            format!("{selected} and {addresses}")
        } else {
            addresses.to_string()
        };
        write!(formatter, "{peers} on {}", ports.possible)
    }
}
