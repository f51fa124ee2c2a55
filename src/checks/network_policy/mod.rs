//! The `networkPolicy` block, which judges the `Traffic` view.

mod all_namespaces;
mod ambiguous_cidr;
mod cidr_list;
mod cidrs;
mod domains;
mod indirect;
mod isolation;
mod open_rule;
mod ports;

use std::sync::Arc;

pub(crate) use self::isolation::ID as NOT_ISOLATED;
use self::open_rule::OpenRule;
use super::{Block, Check, turned_on};
use crate::kinds::View;
use crate::model::Dimension;
use crate::model::Scope;
use crate::settings::{Field, Form, NamedAddresses, Setting};
use crate::values::text::listing;
use crate::views::Direction;

const PORT_NAMES: Setting = Setting::new(
    "allowedPortNames",
    Form::ONE_OR_MORE,
    "Port names that pass the port checks. Any other name may be any port of its protocol.",
);
/// A name says where a connection goes, so the last of these is for egress alone.
const SIDE: [Setting; 9] = [
    cidrs::ALLOWED,
    cidrs::FORBIDDEN,
    ports::ALLOWED,
    ports::FORBIDDEN,
    PORT_NAMES,
    all_namespaces::SETTING,
    indirect::SETTING,
    isolation::SETTING,
    domains::SETTING,
];
const EGRESS: Setting = Setting::new("egress", Form::Fields(&SIDE), "Limits on where pods may connect to.");
const INGRESS: Setting =
    Setting::new("ingress", Form::Fields(SIDE.split_at(SIDE.len() - 1).0), "Limits on who may connect to pods.");

const CIDRS_OR_PORTS: &[Dimension] = &[Dimension::Cidrs, Dimension::Ports];

pub(super) const BLOCK: Block = Block {
    setting: Setting::new(
        "networkPolicy",
        Form::Fields(&[EGRESS, INGRESS]),
        "These checks judge NetworkPolicies, and the covered kinds that open traffic.",
    ),
    view: Some(View::Traffic),
    ids: &[
        &cidrs::NOT_ALLOWED_ID,
        &cidrs::FORBIDDEN_ID,
        &ambiguous_cidr::ID,
        &ports::NOT_ALLOWED_ID,
        &ports::FORBIDDEN_ID,
        &all_namespaces::ID,
        &domains::ID,
        &indirect::ID,
        &isolation::ID,
    ],
    read,
};

fn read(block: Field) -> Vec<Box<dyn Check>> {
    let mut checks = Vec::new();
    for (setting, direction) in [(EGRESS, Direction::Egress), (INGRESS, Direction::Ingress)] {
        let Some(field) = block.get(&setting) else { continue };
        let side =
            Side { direction, trusted_names: field.get(&PORT_NAMES).map(Field::strings).unwrap_or_default().into() };
        let own = turned_on![
            cidrs::AllowedCidrs::read(field, &side),
            cidrs::ForbiddenCidrs::read(field, &side),
            ambiguous_cidr::AmbiguousCidr::read(field, &side),
            ports::ClosedPorts::read_allowed(field, &side),
            ports::ClosedPorts::read_forbidden(field, &side),
            all_namespaces::AllNamespaces::read(field, &side),
            domains::AllowedDomains::read(field, &side),
            indirect::IndirectPeers::read(field, &side),
            isolation::RequireIsolation::read(field, &side),
        ];
        if own.is_empty() {
            field
                .mistake(format!("`{}` checks nothing", setting.key), "give it a list of CIDRs or ports, or remove it");
        }
        checks.extend(own);
    }
    checks
}

/// What the checks of one direction share.
#[derive(Clone)]
struct Side {
    direction: Direction,
    /// The port names that the policy lists.
    trusted_names: Arc<[String]>,
}

/// The areas of a scope. `many` stands for addresses that are too many blocks to list.
fn described(scope: &Scope, many: &str) -> String {
    listing(scope.areas.iter().map(|area| match (&area.peers, &area.ports) {
        (Some(peers), Some(ports)) if NamedAddresses::if_few(&peers.addresses).is_none() => {
            format!("{many} on {}", ports.possible)
        }
        _ => area.to_string(),
    }))
}
