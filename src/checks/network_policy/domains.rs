//! The names that an object opens.

use super::cidr_list::CidrList;
use super::{Side, cidrs};
use crate::checks::hosts::DEEP_WILDCARD_ADVICE;
use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::model::{Area, CheckId, Dimension, Scope, Violations, Wording};
use crate::settings::{Field, Form, List, Setting};
use crate::values::text::quoted;
use crate::values::{Addresses, HostPattern, Ports};
use crate::views::{Direction, Peer, Site};

pub(super) const SETTING: Setting =
    Setting::new("allowedDomains", Form::ONE_OR_MORE, "Host patterns for the only names that may be opened.");
pub(super) static ID: CheckId =
    CheckId::new("networkpolicy/domain-not-allowed", &[Dimension::Hosts]).also_named_by(Dimension::Ports);

/// DNS decides which addresses a name has, so `allowedCIDRs` turns this check on too.
pub(super) struct AllowedDomains {
    side: Side,
    patterns: Option<List<HostPattern>>,
    /// The ports on which `allowedCIDRs` allows every address, and so every name.
    open_ports: Ports,
}

impl AllowedDomains {
    pub(super) fn read(block: Field, side: &Side) -> Option<Self> {
        // No name says where a connection comes from.
        if side.direction == Direction::Ingress {
            return None;
        }
        let patterns = block.get(&SETTING).map(Field::list);
        let cidrs = block.get(&cidrs::ALLOWED).map(CidrList::read);
        let open_ports = cidrs.as_ref().map(|list| list.ports_with(&Addresses::all()));
        (patterns.is_some() || cidrs.is_some()).then(|| Self {
            side: side.clone(),
            patterns,
            open_ports: open_ports.unwrap_or_default(),
        })
    }
}

impl Check for AllowedDomains {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let object = subject.object;
        // A NetworkPolicy has no names.
        if object.is_primary() {
            return Ok(());
        }
        let help = move || match &self.patterns {
            Some(patterns) => format!("open only names that match one of: {}", patterns.shown(subject)),
            None => "replace the name with CIDRs, or ask for the name in the rule's `allowedDomains`".to_owned(),
        };
        self.side.each_rule(subject, out, |out, open| {
            out.each(open.rule.peers.items()?, |out, (field, peer)| {
                let Peer::Domain(host) = peer? else { return Ok(()) };
                let ports = Some(open.ports_for_one_peer().without(&self.open_ports));
                let area = Area { ports, ..Area::at(Site::of(Some(host))) };
                let is_listed = |patterns: &List<HostPattern>| patterns.suffices(subject, |all| host.is_within(all));
                if area.is_empty() || self.patterns.as_ref().map_or(Ok(false), is_listed)? {
                    return Ok(());
                }
                let areas = open.undenied(vec![area]);
                if !areas.is_empty() {
                    let wording = move |scope: &Scope| {
                        let depth = if host.spans_dots() { DEEP_WILDCARD_ADVICE } else { "" };
                        let (name, ports) = (quoted(field.written().unwrap_or_default()), scope.ports());
                        Wording::new(format!("opens {name} on {ports}, which is not allowed"), help() + depth)
                    };
                    let violation = open.report(out, field, open.scope(areas), wording);
                    violation.doubts.extend(open.ports_doubt().filter(|_| !self.open_ports.is_empty()));
                }
                Ok(())
            })
        })
    }
}
