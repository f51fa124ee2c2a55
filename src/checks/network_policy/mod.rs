//! The `networkPolicy` block.

mod all_namespaces;
mod ambiguous_cidr;
mod cidrs;
mod ports;

use std::sync::Arc;

use super::{Block, Check};
use crate::kinds::Shape;
use crate::kinds::network_policy::Rule;
use crate::model::Extent;
use crate::settings::{Field, Form, Setting};
use crate::values::{Direction, Flow};

const PORT_NAMES: Setting = Setting::new(
    "allowedPortNames",
    Form::ONE_OR_MORE,
    "Port names that pass the port checks. Any other name may be any port of its protocol.",
);
const SIDE: Form = Form::Fields(&[
    cidrs::ALLOWED,
    cidrs::FORBIDDEN,
    ports::ALLOWED,
    ports::FORBIDDEN,
    PORT_NAMES,
    all_namespaces::SETTING,
]);
const EGRESS: Setting = Setting::new("egress", SIDE, "Limits on where pods may connect to.");
const INGRESS: Setting = Setting::new("ingress", SIDE, "Limits on who may connect to pods.");

pub(super) const BLOCK: Block = Block {
    setting: Setting::new("networkPolicy", Form::Fields(&[EGRESS, INGRESS]), "Checks on NetworkPolicies."),
    shapes: &[Shape::NetworkPolicy],
    manuals: &[
        &cidrs::NOT_ALLOWED_MANUAL,
        &cidrs::FORBIDDEN_MANUAL,
        &ambiguous_cidr::MANUAL,
        &ports::NOT_ALLOWED_MANUAL,
        &ports::FORBIDDEN_MANUAL,
        &all_namespaces::MANUAL,
    ],
    read,
};

fn read(block: Field) -> Vec<Check> {
    let mut checks = Vec::new();
    for (setting, direction) in [(EGRESS, Direction::Egress), (INGRESS, Direction::Ingress)] {
        let Some(field) = block.get(&setting) else { continue };
        let side =
            Side { direction, named_ports: field.get(&PORT_NAMES).map(Field::strings).unwrap_or_default().into() };
        let readers = [
            cidrs::read_allowed,
            cidrs::read_forbidden,
            ambiguous_cidr::read,
            ports::read_allowed,
            ports::read_forbidden,
            all_namespaces::read,
        ];
        let before = checks.len();
        checks.extend(readers.iter().filter_map(|read| read(field, side.clone())));
        if checks.len() == before {
            field
                .mistake(format!("`{}` checks nothing", setting.key), "give it a list of CIDRs or ports, or remove it");
        }
    }
    checks
}

/// What the checks of one direction share.
#[derive(Clone)]
struct Side {
    direction: Direction,
    named_ports: Arc<[String]>,
}

impl Side {
    fn traffic(&self, flows: Vec<Flow>) -> Extent {
        Extent::Traffic { direction: self.direction, flows, named_ports: self.named_ports.clone() }
    }
}

/// Each peer's finding holds the rule's ports, and each port's its peers. Past this many pairs a rule
/// gets one finding for them all, so that cost stays in line with the object's size.
fn is_judged_whole(rule: Rule) -> bool {
    rule.peer_list.children().count() * rule.node.get("ports").children().count() > 65_536
}
