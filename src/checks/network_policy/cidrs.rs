//! The addresses that an object opens.

use std::cell::{LazyCell, OnceCell};
use std::collections::HashMap;
use std::rc::Rc;

use ipnet::IpNet;

use super::cidr_list::{self, CidrList};
use super::{CIDRS_OR_PORTS, OpenRule, Side, described};
use crate::budget;
use crate::checks::{Check, Reliance, Subject};
use crate::document::{Node, Read, pointer};
use crate::model::{Area, Basis, CheckId, Cut, Edit, Impact, Repair, Scope, Violation, Violations, Wording};
use crate::settings::{Field, Setting};
use crate::values::text::{listing, quoted};
use crate::values::{Addresses, Ports};
use crate::views::{Direction, IpBlock, Peer};

pub(super) const ALLOWED: Setting = Setting::new(
    "allowedCIDRs",
    cidr_list::FORM,
    "The only addresses that may be opened. `{cidrs, ports}` allows them on those ports.",
);
pub(super) const FORBIDDEN: Setting = Setting::new(
    "forbiddenCIDRs",
    cidr_list::FORM,
    "Addresses that must not be opened. `{cidrs, ports}` forbids them on those ports.",
);
pub(super) static NOT_ALLOWED_ID: CheckId = CheckId::new("networkpolicy/cidr-not-allowed", CIDRS_OR_PORTS);
pub(super) static FORBIDDEN_ID: CheckId = CheckId::new("networkpolicy/cidr-forbidden", CIDRS_OR_PORTS);

/// Addresses that a rule opens, and where it says so.
struct Opened<'a, 'r, 'o> {
    field: Node<'a>,
    addresses: &'r Addresses,
    block: Option<&'a IpBlock<'a>>,
    has_no_peers: bool,
    /// Whether they are of a set, which opens nothing until a policy selects it.
    is_set: bool,
    rule: &'r OpenRule<'a, 'o>,
}

impl Side {
    /// Judges each block of addresses that a rule opens.
    fn each_block<'a>(
        &'a self,
        subject: &'a Subject,
        out: &mut Violations<'a>,
        judge: impl Fn(&mut Violations<'a>, Opened<'a, '_, '_>) -> Read<()>,
    ) -> Read<()> {
        let is_set = subject.traffic.is_address_set();
        self.each_rule(subject, out, |out, rule| {
            let peers = &rule.rule.peers;
            let (has_no_peers, is_whole) = (peers.means_all(), rule.is_judged_whole());
            out.each(peers.items()?, |out, (_, peer)| {
                let Peer::Addresses(block) = peer? else { return Ok(()) };
                let block = block.as_ref().map_err(Clone::clone)?;
                let (field, addresses) = (block.cidr_field, &block.addresses);
                if is_whole {
                    return Ok(());
                }
                judge(out, Opened { field, addresses, block: Some(block), has_no_peers, is_set, rule })
            })?;
            if !has_no_peers && !is_whole {
                return Ok(());
            }
            let addresses = &rule.rule.all_peers().addresses;
            judge(out, Opened { field: peers.node, addresses, block: None, has_no_peers, is_set, rule })
        })
    }
}

/// A peer as its author wrote it, for a message.
struct Written {
    /// The subject of a sentence, such as `0.0.0.0/0`.
    name: String,
    addresses: Addresses,
    /// How it comes to these addresses, in parentheses after a space. It is empty where that is plain.
    reason: String,
}

impl Written {
    /// What stands for the addresses of a scope, where they are too many blocks to list.
    fn whole_or_part(&self, left: &Scope) -> String {
        match self.addresses.enclosing_block() {
            Some(block) if left.addresses() != block.into() => format!("parts of {block}"),
            Some(block) => block.to_string(),
            None => "many addresses".to_owned(),
        }
    }
}

impl<'a> Opened<'a, '_, '_> {
    /// `depends_on_ports` says that some choice of ports would pass.
    fn report<'v>(
        &self,
        out: &'v mut Violations<'a>,
        areas: Vec<Area>,
        depends_on_ports: bool,
        help: &'a str,
        message: impl Fn(&Written, &Scope) -> String + 'a,
    ) -> Read<&'v mut Violation<'a>> {
        self.rule.require_ports()?;
        let (reason, advice) = match self.block {
            _ if self.has_no_peers => (Some("a rule with no peers reaches everything"), ""),
            _ if self.is_set => {
                (Some("any policy can select this set"), "; a set that only Deny rules select needs an exception")
            }
            block => (block.and_then(|block| block.reason), ""),
        };
        let (block, traffic_rule) = (self.block, self.rule.rule);
        let violation = self.rule.report(out, self.field, self.rule.scope(areas), move |scope| {
            let name = match block.map(|block| block.cidr_field.written()) {
                None => "this rule".to_owned(),
                Some(None) => "this peer".to_owned(),
                Some(Some(text)) if text.parse::<IpNet>().is_ok() => text.to_owned(),
                Some(Some(text)) => quoted(text),
            };
            let addresses = block.map_or_else(|| traffic_rule.all_peers().addresses, |block| block.addresses.clone());
            let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
            Wording::new(message(&Written { name, addresses, reason }, scope), [help, advice].concat())
        });
        if self.has_no_peers {
            violation.because(Basis::Omitted);
        }
        violation.doubts.extend(self.rule.ports_doubt().filter(|_| depends_on_ports));
        Ok(violation)
    }
}

pub(super) struct AllowedCidrs {
    side: Side,
    list: CidrList,
    help: String,
}

impl AllowedCidrs {
    pub(super) fn read(block: Field, side: &Side) -> Option<Self> {
        let list = CidrList::read(block.get(&ALLOWED)?);
        Some(Self { side: side.clone(), help: format!("open only: {}", list.shown()), list })
    }

    fn message(&self, written: &Written, left: &Scope) -> String {
        let Written { name, addresses, reason } = written;
        if let Some(allowed) = self.list.on_any_port.met_by(addresses) {
            let rest = described(left, "other addresses");
            return format!("{name} is wider than {allowed}: it also opens {rest}{reason}");
        }
        format!("opens {}, which is not allowed{reason}", described(left, &written.whole_or_part(left)))
    }
}

impl Check for AllowedCidrs {
    fn id(&self) -> &CheckId {
        &NOT_ALLOWED_ID
    }

    fn isolation(&self) -> Option<(Direction, Reliance)> {
        Some((self.side.direction, Reliance::Assumes))
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let entries = self.list.on_some_ports.iter();
        let cuts = LazyCell::new(|| {
            Vec::from_iter(entries.map(|(cidrs, ports)| Cut::new(None, Some(&cidrs.all), Some(ports))))
        });
        self.side.each_block(subject, out, |out, opening| {
            let mut unlisted = opening.addresses.without(&self.list.on_any_port.all);
            if unlisted.is_empty() {
                return Ok(());
            }
            let mut areas = vec![Area::to(unlisted.clone(), opening.rule.widest_ports())];
            for ((cidrs, _), cut) in self.list.on_some_ports.iter().zip(&*cuts) {
                Area::subtract(&mut areas, cut);
                unlisted = unlisted.without(&cidrs.all);
            }
            let areas = opening.rule.undenied(areas);
            if !areas.is_empty() {
                opening
                    .report(out, areas, unlisted.is_empty(), &self.help, |written, left| self.message(written, left))?;
            }
            Ok(())
        })
    }
}

pub(super) struct ForbiddenCidrs {
    side: Side,
    list: CidrList,
    help: String,
}

impl ForbiddenCidrs {
    pub(super) fn read(block: Field, side: &Side) -> Option<Self> {
        let list = CidrList::read(block.get(&FORBIDDEN)?);
        Some(Self {
            side: side.clone(),
            help: format!("narrow the cidr, or add an `except`, to leave out: {}", list.shown()),
            list,
        })
    }

    fn message(&self, written: &Written, left: &Scope) -> String {
        let opened = left.addresses();
        let networks = Vec::from_iter(self.list.networks_met_by(&opened).take(9));
        let under = if networks.is_empty() { String::new() } else { format!(" as part of {}", listing(networks)) };
        let by = if opened == written.addresses { String::new() } else { format!("{} ", written.name) };
        format!("{by}opens {}, which is forbidden{under}{}", described(left, "some addresses"), written.reason)
    }

    /// What every stored peer with a given CIDR leaves out.
    fn stored_holes(&self, subject: &Subject) -> HashMap<IpNet, Addresses> {
        let mut all = HashMap::<IpNet, Addresses>::new();
        let Some(traffic) = subject.stored_object().map(|stored| stored.traffic()) else { return all };
        for (_, peer) in traffic.openings(self.side.direction).flat_map(|opening| opening.rule.peers.readable()) {
            if let Peer::Addresses(Ok(block)) = peer {
                let holes = all.entry(block.cidr).or_insert_with(|| block.cidr.into());
                *holes = holes.without(&block.addresses);
            }
        }
        all
    }

    /// A hole closes every port, so it leaves out the addresses that an exception opens on any of the rule's `ports`.
    fn carve(
        &self,
        block: &IpBlock,
        ports: &Ports,
        left: &Scope,
        stored: &HashMap<IpNet, Addresses>,
    ) -> Option<Repair> {
        let has_every_port = |area: &&Area| area.ports.as_ref().is_some_and(|own| own.possible == *ports);
        let closed = Scope::over(left.areas.iter().filter(has_every_port).cloned().collect()).addresses();
        let holes = closed.intersection(&self.list.on_any_port.all);
        if holes.is_empty() || self.list.on_any_port.all.contains(&block.cidr.into()) {
            return None;
        }
        let list = pointer::join(&block.cidr_field.parent().pointer(), block.holes_key?);
        let affordable =
            holes.blocks().inspect(|_| budget::hold(3 * size_of::<Edit>())).take_while(|_| !budget::is_spent());
        let edits = affordable.map(|hole| Edit::Append(list.clone(), hole.to_string().into())).collect();
        let restores = stored.get(&block.cidr).is_some_and(|stored| stored.contains(&holes));
        Some(Repair { edits, impact: Impact::Live, overwrites: false, restores: Some(restores) })
    }
}

impl Check for ForbiddenCidrs {
    fn id(&self) -> &CheckId {
        &FORBIDDEN_ID
    }

    fn isolation(&self) -> Option<(Direction, Reliance)> {
        Some((self.side.direction, Reliance::Assumes))
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        // The repairs share one reading of the stored object, and a clean object allocates nothing.
        let stored_holes = OnceCell::<Rc<OnceCell<_>>>::new();
        self.side.each_block(subject, out, |out, opening| {
            let inside = opening.addresses.intersection(&self.list.on_any_port.all);
            let mut areas = Vec::new();
            if !inside.is_empty() {
                areas.push(Area::to(inside.clone(), opening.rule.widest_ports()));
            }
            for (cidrs, ports) in &self.list.on_some_ports {
                let addresses = opening.addresses.intersection(&cidrs.all).without(&inside);
                if !addresses.is_empty() {
                    areas.push(Area::to(addresses, opening.rule.widest_ports().within(ports)));
                }
            }
            areas.retain(|area| !area.is_empty());
            let areas = opening.rule.undenied(areas);
            if areas.is_empty() {
                return Ok(());
            }
            let violation = opening
                .report(out, areas, inside.is_empty(), &self.help, |written, left| self.message(written, left))?;
            if let Some(block) = opening.block {
                let (ports, stored) =
                    (opening.rule.widest_ports().possible, stored_holes.get_or_init(Rc::default).clone());
                violation.repaired_by(move |left| {
                    Ok(self.carve(block, &ports, left, stored.get_or_init(|| self.stored_holes(subject))))
                });
            }
            Ok(())
        })
    }
}
