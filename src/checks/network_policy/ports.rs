//! The ports that an object opens.

use std::cell::OnceCell;

use super::{CIDRS_OR_PORTS, Side, is_judged_whole};
use crate::checks::{Check, Subject};
use crate::document::{Node, Read};
use crate::model::{Area, Basis, CheckId, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::values::text::{listing, quoted};
use crate::values::{OpenPorts, Ports};

pub(super) const ALLOWED: Setting =
    Setting::new("allowedPorts", Form::ONE_OR_MORE, "The only ports that may be opened, to any peer.");
pub(super) const FORBIDDEN: Setting =
    Setting::new("forbiddenPorts", Form::ONE_OR_MORE, "Ports that must not be opened, to any peer.");
pub(super) static NOT_ALLOWED_ID: CheckId = CheckId::new("networkpolicy/port-not-allowed", CIDRS_OR_PORTS);
pub(super) static FORBIDDEN_ID: CheckId = CheckId::new("networkpolicy/port-forbidden", CIDRS_OR_PORTS);

/// The check behind both lists, since allowing some ports closes all the others.
pub(super) struct ClosedPorts {
    id: &'static CheckId,
    side: Side,
    closed: Ports,
    /// The words that end the message.
    verdict: &'static str,
    help: String,
}

impl ClosedPorts {
    pub(super) fn read_allowed(block: Field, side: &Side) -> Option<Self> {
        let allowed = block.get(&ALLOWED)?.ports();
        let closed = Ports::all().without(&allowed).without_listed_names();
        let help = format!("list only these ports: {allowed}");
        Some(Self { id: &NOT_ALLOWED_ID, side: side.clone(), closed, verdict: "not allowed", help })
    }

    pub(super) fn read_forbidden(block: Field, side: &Side) -> Option<Self> {
        let forbidden = block.get(&FORBIDDEN)?.ports();
        let (closed, help) =
            (forbidden.without_listed_names(), format!("list numbered ports that leave out: {forbidden}"));
        Some(Self { id: &FORBIDDEN_ID, side: side.clone(), closed, verdict: "forbidden", help })
    }

    fn wording(&self, scope: &Scope, basis: &Basis) -> Wording {
        let reason = match basis {
            Basis::Omitted => " (a rule with no ports opens all)".to_owned(),
            Basis::Text(name) => format!(" (the name {} may be any port)", quoted(name)),
            _ => String::new(),
        };
        Wording::new(format!("opens {}, which is {}{reason}", listing(&scope.areas), self.verdict), &self.help)
    }
}

impl Check for ClosedPorts {
    fn id(&self) -> &CheckId {
        self.id
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        self.side.each_rule(subject, out, |out, rule, ports| {
            let peers = OnceCell::new();
            let judge = |out: &mut Violations<'a>, field: Node<'a>, opened: OpenPorts, basis: Basis| {
                let ports = opened.within(&self.closed);
                if !ports.possible.is_empty() {
                    let area = Area::to(peers.get_or_init(|| rule.all_peers()).clone(), ports);
                    let (scope, reason) = (self.side.scope(subject, vec![area]), basis.clone());
                    out.add(field, scope, move |scope| self.wording(scope, &reason)).because(basis);
                }
                Ok(())
            };
            if rule.ports.means_all() {
                return judge(out, rule.ports.node, Ports::all().into(), Basis::Omitted);
            }
            if is_judged_whole(rule) {
                return judge(out, rule.ports.node, ports.read().clone()?, Basis::Stated);
            }
            out.each(rule.ports.items()?, |out, (_, entry)| {
                let entry = entry?;
                match entry.opened(&self.side.trusted_names) {
                    (None, ports) => judge(out, entry.field, ports.into(), Basis::Stated),
                    (Some(name), ports) => {
                        judge(out, entry.field, OpenPorts::guessed(name, ports), Basis::Text(name.to_owned()))
                    }
                }
            })
        })
    }
}
