//! Gateway API, whose wildcards span dots.

mod listeners;
mod route;

pub(super) use listeners::{Gateway, ListenerSet};
pub(super) use route::Route;

use super::ports::port_in;
use crate::document::{Node, Read};
use crate::values::Protocol;
use crate::views::Parent;

pub(super) const GROUP: &str = "gateway.networking.k8s.io";

/// Reads a reference to a parent, with the API's defaults.
fn parent(reference: Node<'_>) -> Read<Parent<'_>> {
    let field = |key| reference.get(key);
    // Another group's kind may have the name of one of these, and is not that kind.
    let is_own_kind = field("group").text()?.is_none_or(|group| group == GROUP);
    let kind = if is_own_kind { field("kind").text()?.unwrap_or("Gateway") } else { "parent" };
    let mut parent = Parent::whole(reference, kind, field("namespace").text()?, field("name").text_or_empty()?);
    parent.listener = field("sectionName").text()?.filter(|name| !name.is_empty());
    if field("port").content().is_some() {
        parent.ports = port_in(field("port"), Protocol::Tcp).union(&port_in(field("port"), Protocol::Udp));
    }
    Ok(parent)
}
