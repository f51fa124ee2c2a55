//! Reading the ports that an object listens on.

use crate::document::Node;
use crate::values::{Ports, Protocol};

/// The port in a field. One that is absent or cannot be read may be any.
pub(super) fn port_in(field: Node, protocol: Protocol) -> Ports {
    let number = field.integer().ok().flatten().and_then(|number| u16::try_from(number).ok());
    number.filter(|number| *number > 0).map_or_else(|| protocol.every_port(), |number| protocol.range(number, number))
}

/// The ports of all the items of a list. With no item, it may be any.
pub(super) fn ports_of(list: Node, port: impl Fn(Node) -> Ports) -> Ports {
    let ports: Ports = list.children().flat_map(|item| Vec::from_iter(port(item).iter())).collect();
    if ports.is_empty() { Ports::all() } else { ports }
}
