//! The `networkPolicy` block, which judges the `Traffic` view.

mod all_namespaces;
mod ambiguous_cidr;
mod cidrs;
mod ports;

use std::cell::OnceCell;
use std::sync::Arc;

use super::{Block, Check, Subject, turned_on};
use crate::document::{Gap, Read};
use crate::kinds::View;
use crate::model::{Area, Dimension, Scope, Violations};
use crate::settings::{Field, Form, Setting};
use crate::values::text::hex;
use crate::values::{OpenPorts, Ports};
use crate::views::{Direction, TrafficRule};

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

const CIDRS_OR_PORTS: &[Dimension] = &[Dimension::Cidrs, Dimension::Ports];

pub(super) const BLOCK: Block = Block {
    setting: Setting::new("networkPolicy", Form::Fields(&[EGRESS, INGRESS]), "These checks judge NetworkPolicies."),
    view: Some(View::Traffic),
    ids: &[
        &cidrs::NOT_ALLOWED_ID,
        &cidrs::FORBIDDEN_ID,
        &ambiguous_cidr::ID,
        &ports::NOT_ALLOWED_ID,
        &ports::FORBIDDEN_ID,
        &all_namespaces::ID,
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

impl Side {
    fn scope(&self, subject: &Subject, areas: Vec<Area>) -> Scope {
        Scope { selected: subject.traffic.selected_pods().map(|pods| (self.direction, pods)), ..Scope::over(areas) }
    }

    /// Judges each rule that lets traffic through.
    fn each_rule<'a>(
        &'a self,
        subject: &'a Subject,
        out: &mut Violations<'a>,
        judge: impl Fn(&mut Violations<'a>, &'a TrafficRule<'a>, &RulePorts) -> Read<()>,
    ) -> Read<()> {
        out.each(subject.traffic.allowing(self.direction)?, |out, rule| {
            judge(out, rule, &RulePorts { rule, side: self, read: OnceCell::new(), opaque: OnceCell::new() })
        })
    }
}

/// The ports of a rule, which are joined only once one of its peers is in question.
struct RulePorts<'a> {
    rule: &'a TrafficRule<'a>,
    side: &'a Side,
    read: OnceCell<Read<OpenPorts>>,
    opaque: OnceCell<OpenPorts>,
}

impl RulePorts<'_> {
    fn read(&self) -> &Read<OpenPorts> {
        self.read.get_or_init(|| self.rule.all_ports(&self.side.trusted_names))
    }

    fn gap(&self) -> Option<&Gap> {
        self.read().as_ref().err().map(|gap| &**gap)
    }

    /// Ports that cannot be read may be any.
    fn widest(&self) -> OpenPorts {
        self.read().clone().unwrap_or_else(|_| self.opaque())
    }

    /// As `widest`, for a check that gives each peer its own violation even in a huge rule.
    fn for_one_peer(&self) -> OpenPorts {
        if is_judged_whole(self.rule) { self.opaque() } else { self.widest() }
    }

    fn opaque(&self) -> OpenPorts {
        self.opaque.get_or_init(|| OpenPorts::guessed(&hex(&self.rule.ports.node.fingerprint()), Ports::all())).clone()
    }
}

/// Each peer's violation holds the rule's ports, and each port's its peers. Past this many pairs a rule
/// gets one violation for them all, so that cost stays in line with the object's size.
fn is_judged_whole(rule: &TrafficRule) -> bool {
    rule.peers.len() * rule.ports.len() > 65_536
}
