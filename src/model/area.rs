//! A piece of traffic, and how to take another piece out of it.

use std::fmt;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::budget;
use crate::values::{Addresses, HostPattern, OpenPorts, Ports, Shared};
use crate::views::{Peers, Site};

/// Sites that many areas may share. Most lists have one.
pub(crate) type Sites = Shared<SmallVec<[Site; 1]>>;

/// An area is each of its sites, with each of its peers, on each of its ports.
/// A part is `None` where it has no meaning: a NetworkPolicy, say, has no sites.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Area {
    pub(crate) sites: Option<Sites>,
    /// The named group of the site's endpoints. `None` is the site itself.
    pub(crate) subset: Option<Arc<str>>,
    pub(crate) peers: Option<Peers>,
    pub(crate) ports: Option<OpenPorts>,
}

/// What to take out of an area: these hosts, with these addresses, on these ports. `None` sets no limit.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cut<'a> {
    pub(crate) hosts: Option<&'a [HostPattern]>,
    /// No pod that a selector picks is inside them.
    pub(crate) cidrs: Option<&'a Addresses>,
    pub(crate) ports: Option<&'a Ports>,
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
    fn without(&self, cut: Cut) -> Option<Vec<Self>> {
        budget::spend(40);
        let (mut left, mut inside) = (Vec::new(), self.clone());
        if let Some((sites, patterns)) = self.sites.as_ref().zip(cut.hosts) {
            budget::hold(sites.iter().map(Site::bytes).sum());
            let (within, outside): (SmallVec<_>, SmallVec<_>) =
                sites.iter().cloned().partition(|site| site.is_within(patterns));
            left.push(Self { sites: Some(outside.into()), ..inside.clone() });
            inside.sites = Some(within.into());
        }
        if let Some((peers, cidrs)) = self.peers.as_ref().zip(cut.cidrs) {
            let outside = Peers { addresses: peers.addresses.without(cidrs), ..peers.clone() };
            left.push(Self { peers: Some(outside), ..inside.clone() });
            inside.peers = Some(peers.addresses.intersection(cidrs).into());
        }
        if let Some((own, ports)) = self.ports.as_ref().zip(cut.ports) {
            left.push(Self { ports: Some(own.without(ports)), ..inside.clone() });
            inside.ports = Some(own.within(ports));
        }
        left.retain(|area| !area.is_empty());
        (!inside.is_empty()).then_some(left)
    }

    /// Takes the cut out of each area, and tells whether it met any.
    pub(crate) fn subtract(areas: &mut Vec<Self>, cut: Cut) -> bool {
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

/// Shows its peers and ports, such as `10.0.0.0/8 on 443/TCP`.
impl fmt::Display for Area {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Some((Peers { addresses, pods, .. }, ports)) = self.peers.as_ref().zip(self.ports.as_ref()) else {
            return Ok(());
        };
        let peers = if addresses.is_empty() {
            "selected pods".to_owned()
        } else if *addresses == Addresses::all() {
            "every address".to_owned()
        } else if pods.is_some() {
            format!("selected pods and {addresses}")
        } else {
            addresses.to_string()
        };
        write!(formatter, "{peers} on {}", ports.possible)
    }
}
