//! Gateway API, whose wildcards span dots.

mod listeners;
mod route;

pub(super) use listeners::{Gateway, ListenerSet};
pub(super) use route::Route;

use super::ports::port_in;
use crate::document::{Node, Read};
use crate::values::Protocol;
use crate::views::Parent;

/// Reads a reference to a parent, with the API's defaults.
fn parent(reference: Node<'_>) -> Read<Parent<'_>> {
    let field = |key| reference.get(key);
    let kind = field("kind").text()?.unwrap_or("Gateway");
    let mut parent = Parent::whole(reference, kind, field("namespace").text()?, field("name").text_or_empty()?);
    parent.listener = field("sectionName").text()?.filter(|name| !name.is_empty());
    if field("port").content().is_some() {
        parent.ports = port_in(field("port"), Protocol::Tcp).union(&port_in(field("port"), Protocol::Udp));
    }
    Ok(parent)
}
