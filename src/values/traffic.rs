//! Who may talk on which ports.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use super::{Addresses, Ports};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Ingress,
    Egress,
}

/// The pods that a selector peer picks, as its conditions. More conditions pick fewer pods.
pub(crate) type PodSet = BTreeSet<String>;

/// Every one of these peers on every one of these ports.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flow {
    pub(crate) addresses: Addresses,
    pub(crate) pods: Option<Arc<[PodSet]>>,
    pub(crate) ports: Ports,
}

impl Flow {
    pub(crate) fn to(addresses: Addresses, ports: Ports) -> Self {
        Self { addresses, pods: None, ports }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.ports.is_empty() || (self.addresses.is_empty() && self.pods.is_none())
    }

    /// Takes those addresses on those ports out of each flow. `None` is every peer, pods too.
    pub(crate) fn subtract(flows: Vec<Self>, addresses: Option<&Addresses>, ports: &Ports) -> Vec<Self> {
        let mut left = Vec::new();
        for flow in flows {
            let other_ports = flow.ports.without(ports);
            match addresses {
                None => left.push(Self { ports: other_ports, ..flow }),
                Some(_) if other_ports == flow.ports => left.push(flow),
                Some(addresses) => {
                    let inside = Self::to(flow.addresses.intersection(addresses), other_ports);
                    left.extend([Self { addresses: flow.addresses.without(addresses), ..flow }, inside]);
                }
            }
        }
        left.retain(|flow| !flow.is_empty());
        left
    }
}

impl fmt::Display for Flow {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match (self.addresses.is_empty(), self.pods.is_some()) {
            (true, _) => formatter.write_str("selected pods")?,
            _ if self.addresses == Addresses::all() => formatter.write_str("every address")?,
            (false, true) => write!(formatter, "selected pods and {}", self.addresses)?,
            (false, false) => write!(formatter, "{}", self.addresses)?,
        }
        write!(formatter, " on {}", self.ports)
    }
}
