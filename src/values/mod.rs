//! The values that rules talk about, and exact arithmetic on them.

mod addresses;
mod duration;
mod glob;
mod host;
mod host_pattern;
mod interval_tree;
mod labels;
mod ports;
mod quantity;
mod ranges;
pub(crate) mod re2;
mod regex;
mod requirement;
mod shared;
pub(crate) mod text;

pub(crate) use addresses::{Addresses, Cidr};
pub(crate) use duration::Duration;
pub(crate) use glob::Glob;
pub(crate) use host::{Depth, Host};
pub(crate) use host_pattern::HostPattern;
pub(crate) use interval_tree::IntervalTree;
pub(crate) use labels::{Operator, Term, is_label_key, is_label_value};
pub(crate) use ports::{OpenPorts, Ports, Protocol};
pub(crate) use quantity::Quantity;
pub(crate) use ranges::{Point, Ranges};
pub(crate) use regex::{Regex, Searches};
pub(crate) use requirement::Requirement;
pub(crate) use shared::{Shared, digest_of};
