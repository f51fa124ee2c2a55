//! The addresses that an object opens.

use std::cell::{LazyCell, OnceCell};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use ipnet::IpNet;

use super::{CIDRS_OR_PORTS, RulePorts, Side, is_judged_whole};
use crate::budget;
use crate::checks::{Check, Subject};
use crate::document::{Cause, Node, Read, pointer};
use crate::model::{Area, Basis, CheckId, Cut, Edit, Impact, Repair, Scope, Violation, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::values::text::listing;
use crate::values::{Addresses, Ports};
use crate::views::{IpBlock, Peer};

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
struct CidrList {
    side: Side,
    on_any_port: Addresses,
    on_some_ports: Vec<(Addresses, Ports)>,
    shown: String,
}

/// Addresses that a rule opens, and where it says so.
struct Opening<'a, 'r> {
    field: Node<'a>,
    addresses: &'r Addresses,
    block: Option<&'a IpBlock<'a>>,
    has_no_peers: bool,
    ports: &'r RulePorts<'r>,
}

impl CidrList {
    fn read(list: Field, side: &Side) -> Self {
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
        Self { side: side.clone(), on_any_port, on_some_ports, shown }
    }

    fn each_opening<'a>(
        &'a self,
        subject: &'a Subject,
        out: &mut Violations<'a>,
        judge: impl Fn(&mut Violations<'a>, Opening<'a, '_>) -> Read<()>,
    ) -> Read<()> {
        self.side.each_rule(subject, out, |out, rule, ports| {
            let (has_no_peers, is_whole) = (rule.peers.means_all(), is_judged_whole(rule));
            out.each(rule.peers.items()?, |out, (_, peer)| {
                let Peer::Addresses(block) = peer? else { return Ok(()) };
                let block = block.as_ref().map_err(Clone::clone)?;
                let (field, addresses) = (block.cidr_field, &block.addresses);
                if is_whole {
                    return Ok(());
                }
                judge(out, Opening { field, addresses, block: Some(block), has_no_peers, ports })
            })?;
            if !has_no_peers && !is_whole {
                return Ok(());
            }
            let addresses = &rule.all_peers().addresses;
            judge(out, Opening { field: rule.peers.node, addresses, block: None, has_no_peers, ports })
        })
    }
}

impl<'a> Opening<'a, '_> {
    /// `depends_on_ports` says that some choice of ports would pass. `verdict` ends the message.
    fn report<'v>(
        &self,
        out: &'v mut Violations<'a>,
        scope: Scope,
        depends_on_ports: bool,
        verdict: &'static str,
        help: &'a str,
    ) -> Read<&'v mut Violation<'a>> {
        if let Some(gap) = self.ports.gap().filter(|gap| gap.cause == Cause::Malformed) {
            return Err(gap.clone().into());
        }
        let reason = if self.has_no_peers { " (a rule with no peers reaches everything)" } else { "" };
        let violation = out.add(self.field, scope, move |scope| {
            Wording::new(format!("opens {}, which is {verdict}{reason}", listing(&scope.areas)), help)
        });
        if self.has_no_peers {
            violation.because(Basis::Omitted);
        }
        violation.doubts.extend(self.ports.gap().filter(|_| depends_on_ports).cloned());
        Ok(violation)
    }
}

pub(super) struct AllowedCidrs {
    list: CidrList,
    help: String,
}

impl AllowedCidrs {
    pub(super) fn read(block: Field, side: &Side) -> Option<Self> {
        let list = CidrList::read(block.get(&ALLOWED)?, side);
        Some(Self { help: format!("open only: {}", list.shown), list })
    }
}

impl Check for AllowedCidrs {
    fn id(&self) -> &CheckId {
        &NOT_ALLOWED_ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let entries = self.list.on_some_ports.iter();
        let cuts =
            LazyCell::new(|| Vec::from_iter(entries.map(|(cidrs, ports)| Cut::new(None, Some(cidrs), Some(ports)))));
        self.list.each_opening(subject, out, |out, opening| {
            let mut unlisted = opening.addresses.without(&self.list.on_any_port);
            if unlisted.is_empty() {
                return Ok(());
            }
            let mut areas = vec![Area::to(unlisted.clone(), opening.ports.widest())];
            for ((cidrs, _), cut) in self.list.on_some_ports.iter().zip(&*cuts) {
                Area::subtract(&mut areas, cut);
                unlisted = unlisted.without(cidrs);
            }
            if !areas.is_empty() {
                let scope = self.list.side.scope(subject, areas);
                opening.report(out, scope, unlisted.is_empty(), "not allowed", &self.help)?;
            }
            Ok(())
        })
    }
}

pub(super) struct ForbiddenCidrs {
    list: CidrList,
    help: String,
}

impl ForbiddenCidrs {
    pub(super) fn read(block: Field, side: &Side) -> Option<Self> {
        let list = CidrList::read(block.get(&FORBIDDEN)?, side);
        Some(Self { help: format!("leave out, with a narrower cidr or an except: {}", list.shown), list })
    }

    /// What every stored peer with a given CIDR leaves out.
    fn stored_holes(&self, subject: &Subject) -> HashMap<IpNet, Addresses> {
        let mut all = HashMap::<IpNet, Addresses>::new();
        let Some(traffic) = subject.stored_object().map(|stored| stored.traffic()) else { return all };
        let rules = traffic.allowing(self.list.side.direction).into_iter().flatten();
        for (_, peer) in rules.filter_map(|rule| rule.peers.items().ok()).flatten() {
            if let Ok(Peer::Addresses(Ok(block))) = peer {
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
        let list = pointer::join(&block.cidr_field.parent().pointer(), block.holes_key);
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

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        // The repairs share one reading of the stored object, and a clean object allocates nothing.
        let stored_holes = OnceCell::<Rc<OnceCell<_>>>::new();
        self.list.each_opening(subject, out, |out, opening| {
            let inside = opening.addresses.intersection(&self.list.on_any_port);
            let mut areas = Vec::new();
            if !inside.is_empty() {
                areas.push(Area::to(inside.clone(), opening.ports.widest()));
            }
            for (cidrs, ports) in &self.list.on_some_ports {
                let addresses = opening.addresses.intersection(cidrs).without(&inside);
                if !addresses.is_empty() {
                    areas.push(Area::to(addresses, opening.ports.widest().within(ports)));
                }
            }
            areas.retain(|area| !area.is_empty());
            if areas.is_empty() {
                return Ok(());
            }
            let scope = self.list.side.scope(subject, areas);
            let violation = opening.report(out, scope, inside.is_empty(), "forbidden", &self.help)?;
            if let Some(block) = opening.block {
                let (ports, stored) = (opening.ports.widest().possible, stored_holes.get_or_init(Rc::default).clone());
                violation.repaired_by(move |left| {
                    Ok(self.carve(block, &ports, left, stored.get_or_init(|| self.stored_holes(subject))))
                });
            }
            Ok(())
        })
    }
}
