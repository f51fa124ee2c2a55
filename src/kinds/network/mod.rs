//! The kinds that open or close pods' traffic. Each is one reader of the `Traffic` view.

mod admin;
pub(crate) mod calico;
mod cilium;
mod fields;
mod network_policy;
mod service_entry;

pub(super) use admin::AdminPolicy;
pub(super) use cilium::CiliumPolicy;
pub(super) use network_policy::{ApplicationNetworkPolicy, NetworkPolicy, defaults};
pub(super) use service_entry::ServiceEntry;
