//! The ports that an object opens.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::{CIDRS_OR_PORTS, Side, described};
use crate::budget;
use crate::checks::{Check, Subject};
use crate::document::{Node, Read};
use crate::model::{Area, Basis, CheckId, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::values::text::quoted;
use crate::values::{OpenPorts, Ports};
use crate::views::{Peer, PodSet, Site, TrafficRule};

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
        let closed = Ports::all().without(&allowed).numbered();
        let help = format!("list only these ports: {allowed}");
        Some(Self { id: &NOT_ALLOWED_ID, side: side.clone(), closed, verdict: "not allowed", help })
    }

    pub(super) fn read_forbidden(block: Field, side: &Side) -> Option<Self> {
        let forbidden = block.get(&FORBIDDEN)?.ports();
        let (closed, help) = (forbidden.numbered(), format!("list ports by number, and leave out: {forbidden}"));
        Some(Self { id: &FORBIDDEN_ID, side: side.clone(), closed, verdict: "forbidden", help })
    }

    fn wording(&self, scope: &Scope, basis: &Basis) -> Wording {
        let reason = match basis {
            Basis::Omitted => " (a rule with no ports opens all)".to_owned(),
            Basis::Text(name) => format!(" (the name {} may be any port)", quoted(name)),
            _ => String::new(),
        };
        Wording::new(
            format!("opens {}, which is {}{reason}", described(scope, "many addresses"), self.verdict),
            &self.help,
        )
    }
}

impl Check for ClosedPorts {
    fn id(&self) -> &CheckId {
        self.id
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        // The policies that select a set choose its ports.
        if subject.traffic.is_address_set() {
            return Ok(());
        }
        self.side.each_rule(subject, out, |out, open| {
            let (rule, ends) = (open.rule, OnceCell::new());
            let judge = |out: &mut Violations<'a>, field: Node<'a>, opened: OpenPorts, basis: Basis| {
                let ports = opened.within(&self.closed);
                if ports.possible.is_empty() {
                    return Ok(());
                }
                // The denials are subtracted once, for all the rule's entries.
                let on_any_port = |end: Area| open.undenied(vec![Area { ports: Some(Ports::all().into()), ..end }]);
                for undenied in ends.get_or_init(|| ends_of(rule).map(|end| end.map(on_any_port))).iter().flatten() {
                    let areas = Vec::from_iter(undenied.iter().filter_map(|area| {
                        budget::spend(4);
                        let own = ports.within(&area.ports.as_ref()?.possible);
                        (!own.possible.is_empty()).then(|| Area { ports: Some(own), ..area.clone() })
                    }));
                    if !areas.is_empty() {
                        let reason = basis.clone();
                        let wording = move |scope: &Scope| self.wording(scope, &reason);
                        open.report(out, field, open.scope(areas), wording).because(basis.clone());
                    }
                }
                Ok(())
            };
            if rule.ports.means_all() {
                return judge(out, rule.ports.node, Ports::all().into(), Basis::Omitted);
            }
            if open.is_judged_whole() {
                return judge(out, rule.ports.node, open.ports().clone()?, Basis::Stated);
            }
            out.each(rule.ports.items()?, |out, (_, entry)| {
                let entry = entry?;
                match entry.opened(&self.side.trusted_names) {
                    (None, ports) if entry.is_omitted => judge(out, entry.field, ports.into(), Basis::Omitted),
                    (None, ports) => judge(out, entry.field, ports.into(), Basis::Stated),
                    (Some(name), ports) => {
                        judge(out, entry.field, OpenPorts::guessed(name, ports), Basis::Text(name.to_owned()))
                    }
                }
            })
        })
    }
}

/// A rule's names, and its other peers. They are kept apart, so that an exception for a name excuses no address.
fn ends_of(rule: &TrafficRule) -> [Option<Area>; 2] {
    let name = |(_, peer): (_, &Peer)| if let Peer::Domain(host) = peer { Some(Site::of(Some(host))) } else { None };
    let sites: SmallVec<_> = rule.peers.readable().filter_map(name).collect();
    budget::hold(2 * sites.len() * size_of::<Site>());
    let has_only_names = !sites.is_empty() && sites.len() == rule.peers.len();
    // No exception's `cidrs` hold a name, as none hold a pod.
    let names = (!sites.is_empty()).then(|| Area {
        sites: Some(sites.into()),
        peers: Some(PodSet::Other(Default::default()).into()),
        ..Area::default()
    });
    [(!has_only_names).then(|| Area { peers: Some(rule.all_peers()), ..Area::default() }), names]
}
