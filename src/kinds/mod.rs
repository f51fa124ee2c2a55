//! Borrowed views of each kind. They apply the API server's defaults, and read only what is asked.

mod defaults;
pub(crate) mod destination_rule;
pub(crate) mod hosts;
pub(crate) mod ingress;
mod kind;
pub(crate) mod network_policy;
pub(crate) mod node_pool;
mod object;

pub(crate) use kind::{Kind, Shape};
pub(crate) use object::{Object, Place, comma_list, entry_text, is_true};
