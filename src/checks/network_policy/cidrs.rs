//! The addresses that an object opens.

use std::cell::{LazyCell, OnceCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use ipnet::IpNet;

use super::{CIDRS_OR_PORTS, OpenRule, Side};
use crate::budget;
use crate::checks::{Check, Reliance, Subject};
use crate::document::{Node, Read, pointer};
use crate::model::{Area, Basis, CheckId, Cut, Edit, Impact, Repair, Scope, Violation, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::values::text::listing;
use crate::values::{Addresses, Ports};
use crate::views::{Direction, IpBlock, Peer};

const CIDRS: Setting = Setting::new("cidrs", Form::ONE_OR_MORE, "Addresses.").required();
const PORTS: Setting = Setting::new("ports", Form::ONE_OR_MORE, "The only ports that this entry is about.");
const ENTRIES: Form =
    Form::Either(&[Form::ListOf(&Form::Either(&[Form::Scalar, Form::Fields(&[CIDRS, PORTS])])), Form::Scalar]);
pub(super) const ALLOWED: Setting = Setting::new(
    "allowedCIDRs",
    ENTRIES,
    "The only addresses that may be opened. `{cidrs, ports}` allows them on those ports.",
);
pub(super) const FORBIDDEN: Setting = Setting::new(
    "forbiddenCIDRs",
    ENTRIES,
    "Addresses that must not be opened. `{cidrs, ports}` forbids them on those ports.",
);
pub(super) static NOT_ALLOWED_ID: CheckId = CheckId::new("networkpolicy/cidr-not-allowed", CIDRS_OR_PORTS);
pub(super) static FORBIDDEN_ID: CheckId = CheckId::new("networkpolicy/cidr-forbidden", CIDRS_OR_PORTS);

/// A policy's list of addresses, some of which count only on certain ports.
pub(super) struct CidrList {
    on_any_port: Addresses,
    on_some_ports: Vec<(Addresses, Ports)>,
    shown: String,
}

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

impl CidrList {
    pub(super) fn read(list: Field) -> Self {
        let mut by_ports = BTreeMap::<Ports, Vec<_>>::new();
        for entry in list.items() {
            let (addresses, ports) = match entry.get(&CIDRS) {
                Some(cidrs) => (cidrs.addresses(), entry.get(&PORTS).map(Field::ports)),
                None => (entry.addresses(), None),
            };
            by_ports.entry(ports.unwrap_or_else(Ports::all)).or_default().extend(addresses.iter());
        }
        let on_any_port: Addresses = by_ports.remove(&Ports::all()).into_iter().flatten().collect();
        let on_some_ports: Vec<_> =
            by_ports.into_iter().map(|(ports, ranges)| (Addresses::from_iter(ranges), ports)).collect();
        let pairs =
            on_some_ports.iter().map(|(addresses, ports)| Area::to(addresses.clone(), ports.clone()).to_string());
        let shown = listing(on_any_port.blocks().map(|block| block.to_string()).chain(pairs));
        Self { on_any_port, on_some_ports, shown }
    }

    /// The ports on which it has every one of these addresses.
    pub(super) fn ports_with(&self, addresses: &Addresses) -> Ports {
        let unlisted = Area::to(addresses.without(&self.on_any_port), Ports::of_any_protocol());
        let mut areas = Vec::from_iter((!unlisted.is_empty()).then_some(unlisted));
        for (cidrs, ports) in &self.on_some_ports {
            Area::subtract(&mut areas, &Cut::new(None, Some(cidrs), Some(ports)));
        }
        let lacking = areas.iter().flat_map(|area| &area.ports).flat_map(|ports| ports.possible.iter());
        Ports::of_any_protocol().without(&lacking.collect())
    }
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

impl<'a> Opened<'a, '_, '_> {
    /// `depends_on_ports` says that some choice of ports would pass. `verdict` ends the message.
    fn report<'v>(
        &self,
        out: &'v mut Violations<'a>,
        areas: Vec<Area>,
        depends_on_ports: bool,
        verdict: &'static str,
        help: &'a str,
    ) -> Read<&'v mut Violation<'a>> {
        self.rule.require_ports()?;
        let (reason, advice) = match self.block {
            _ if self.has_no_peers => (Some("a rule with no peers reaches everything"), ""),
            _ if self.is_set => {
                (Some("any policy can select this set"), "; a set that only Deny rules select needs an exception")
            }
            block => (block.and_then(|block| block.reason), ""),
        };
        let violation = self.rule.report(out, self.field, self.rule.scope(areas), move |scope| {
            let reason = reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
            Wording::new(
                format!("opens {}, which is {verdict}{reason}", listing(&scope.areas)),
                [help, advice].concat(),
            )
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
        Some(Self { side: side.clone(), help: format!("open only: {}", list.shown), list })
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
        let cuts =
            LazyCell::new(|| Vec::from_iter(entries.map(|(cidrs, ports)| Cut::new(None, Some(cidrs), Some(ports)))));
        self.side.each_block(subject, out, |out, opening| {
            let mut unlisted = opening.addresses.without(&self.list.on_any_port);
            if unlisted.is_empty() {
                return Ok(());
            }
            let mut areas = vec![Area::to(unlisted.clone(), opening.rule.widest_ports())];
            for ((cidrs, _), cut) in self.list.on_some_ports.iter().zip(&*cuts) {
                Area::subtract(&mut areas, cut);
                unlisted = unlisted.without(cidrs);
            }
            let areas = opening.rule.undenied(areas);
            if !areas.is_empty() {
                opening.report(out, areas, unlisted.is_empty(), "not allowed", &self.help)?;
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
            help: format!("leave out, with a narrower cidr or an except: {}", list.shown),
            list,
        })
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
        let holes = closed.intersection(&self.list.on_any_port);
        if holes.is_empty() || self.list.on_any_port.contains(&block.cidr.into()) {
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
            let inside = opening.addresses.intersection(&self.list.on_any_port);
            let mut areas = Vec::new();
            if !inside.is_empty() {
                areas.push(Area::to(inside.clone(), opening.rule.widest_ports()));
            }
            for (cidrs, ports) in &self.list.on_some_ports {
                let addresses = opening.addresses.intersection(cidrs).without(&inside);
                if !addresses.is_empty() {
                    areas.push(Area::to(addresses, opening.rule.widest_ports().within(ports)));
                }
            }
            areas.retain(|area| !area.is_empty());
            let areas = opening.rule.undenied(areas);
            if areas.is_empty() {
                return Ok(());
            }
            let violation = opening.report(out, areas, inside.is_empty(), "forbidden", &self.help)?;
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
