//! The addresses that a NetworkPolicy opens.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap};

use ipnet::IpNet;

use super::{Side, is_judged_whole};
use crate::checks::Check;
use crate::document::{Cause, Node, Read};
use crate::kinds::network_policy::{self, Block, Peer};
use crate::model::{Edit, Impact, Manual, Repair, Subject, Violation, Violations};
use crate::settings::{Field, Form, Setting};
use crate::values::text::listing;
use crate::values::{Addresses, Flow, Ports};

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

pub(super) const NOT_ALLOWED_MANUAL: Manual = Manual {
    id: "networkpolicy/cidr-not-allowed",
    summary: "A NetworkPolicy opens an address outside `allowedCIDRs`.",
    detail: "A block is judged as a set, after its `except`, so two adjacent networks cover one wider block. \
        A rule with no peers opens every IPv4 and IPv6 address. Selector peers are no addresses. \
        Rules of a direction that `policyTypes` leaves out do nothing, and are not judged.",
    repair: "",
};
pub(super) const FORBIDDEN_MANUAL: Manual = Manual {
    id: "networkpolicy/cidr-forbidden",
    summary: "A NetworkPolicy opens an address in `forbiddenCIDRs`.",
    detail: "Any overlap counts. A rule with no peers opens every address.",
    repair: "`add` writes an `except`, where a range with no ports lies strictly inside the block.",
};

struct Entries {
    on_any_port: Addresses,
    on_some_ports: Vec<Flow>,
    shown: String,
}

impl Entries {
    fn read(list: Field) -> Self {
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
            by_ports.into_iter().map(|(ports, ranges)| Flow::to(ranges.into_iter().collect(), ports)).collect();
        let shown = listing(
            on_any_port.blocks().map(|block| block.to_string()).chain(on_some_ports.iter().map(Flow::to_string)),
        );
        Self { on_any_port, on_some_ports, shown }
    }

    fn depend_on_ports(&self, addresses: &Addresses) -> bool {
        self.on_some_ports.iter().any(|entry| !entry.addresses.intersection(addresses).is_empty())
    }
}

/// Addresses that a rule opens, and where it says so.
struct Opening<'a, 'r> {
    node: Node<'a>,
    addresses: Addresses,
    block: Option<Block<'a>>,
    has_no_peers: bool,
    rule: network_policy::Rule<'a>,
    ports: &'r OnceCell<Read<Ports>>,
}

impl Opening<'_, '_> {
    /// Read only once an address is in question.
    fn ports(&self, side: &Side) -> &Read<Ports> {
        self.ports.get_or_init(|| self.rule.ports(&side.named_ports))
    }

    fn report(&self, violation: Violation, depends_on_ports: bool, side: &Side, out: &mut Violations) -> Read<()> {
        match self.ports(side) {
            Err(gap) if gap.cause == Cause::Malformed => return Err(gap.clone()),
            Err(gap) if depends_on_ports => out.add(violation.doubted(gap)),
            _ => out.add(violation),
        }
        Ok(())
    }

    fn reason(&self) -> &'static str {
        if self.has_no_peers { " (a rule with no peers reaches everything)" } else { "" }
    }
}

fn each_opening(
    manual: &Manual,
    side: &Side,
    subject: &Subject,
    out: &mut Violations,
    judge: impl Fn(Opening, &mut Violations) -> Read<()>,
) -> Read<()> {
    out.each(manual, network_policy::rules(subject.object, side.direction)?, |out, rule| {
        let (peers, ports) = (rule.peers()?, &OnceCell::new());
        let (has_no_peers, is_whole) = (peers.is_empty(), is_judged_whole(rule));
        out.each(manual, peers, |out, node| match network_policy::peer(node)? {
            Peer::Block(block) if !is_whole => {
                let (node, addresses) = (block.node.get("cidr"), block.addresses.clone());
                judge(Opening { node, addresses, block: Some(block), has_no_peers, rule, ports }, out)
            }
            _ => Ok(()),
        });
        if has_no_peers || is_whole {
            judge(
                Opening {
                    node: rule.peer_list,
                    addresses: rule.reach().addresses,
                    block: None,
                    has_no_peers,
                    rule,
                    ports,
                },
                out,
            )?;
        }
        Ok(())
    });
    Ok(())
}

pub(super) fn read_allowed(block: Field, side: Side) -> Option<Check> {
    let allowed = Entries::read(block.get(&ALLOWED)?);
    Some(Check::new(&NOT_ALLOWED_MANUAL, move |subject, out| {
        each_opening(&NOT_ALLOWED_MANUAL, &side, subject, out, |opening, out| {
            let outside = opening.addresses.without(&allowed.on_any_port);
            if outside.is_empty() {
                return Ok(());
            }
            let is_settled =
                allowed.on_some_ports.iter().fold(outside.clone(), |left, entry| left.without(&entry.addresses));
            let ports = opening.ports(&side).clone().unwrap_or_else(|_| Ports::all());
            let subtract = |flows, entry: &Flow| Flow::subtract(flows, Some(&entry.addresses), &entry.ports);
            let flows = allowed.on_some_ports.iter().fold(vec![Flow::to(outside, ports)], subtract);
            if flows.is_empty() {
                return Ok(());
            }
            let message = format!(", which is not allowed{}", opening.reason());
            let violation =
                Violation::new(&NOT_ALLOWED_MANUAL, opening.node, message, format!("open only: {}", allowed.shown));
            opening.report(violation.opening(side.traffic(flows)), is_settled.is_empty(), &side, out)
        })
    }))
}

pub(super) fn read_forbidden(block: Field, side: Side) -> Option<Check> {
    let forbidden = Entries::read(block.get(&FORBIDDEN)?);
    Some(Check::new(&FORBIDDEN_MANUAL, move |subject, out| {
        let stored_excepts = OnceCell::new();
        each_opening(&FORBIDDEN_MANUAL, &side, subject, out, |opening, out| {
            let inside = opening.addresses.intersection(&forbidden.on_any_port);
            if inside.is_empty() && !forbidden.depend_on_ports(&opening.addresses) {
                return Ok(());
            }
            let ports = opening.ports(&side).clone().unwrap_or_else(|_| Ports::all());
            let paired = forbidden.on_some_ports.iter().map(|entry| {
                Flow::to(
                    opening.addresses.intersection(&entry.addresses).without(&inside),
                    ports.intersection(&entry.ports),
                )
            });
            let flows: Vec<_> = std::iter::once(Flow::to(inside.clone(), ports.clone()))
                .chain(paired)
                .filter(|flow| !flow.is_empty())
                .collect();
            if flows.is_empty() {
                return Ok(());
            }
            let can_carve = |block: &&Block| !inside.is_empty() && !forbidden.on_any_port.contains(&block.cidr.into());
            let repair = opening.block.as_ref().filter(can_carve).map(|block| {
                let except = format!("{}/except", block.node.pointer());
                let edits = inside.blocks().map(|hole| Edit::Append(except.clone(), hole.to_string().into())).collect();
                let stored = stored_excepts.get_or_init(|| excepts_by_block(subject, &side));
                let restores = stored.get(&block.cidr).is_some_and(|holes| holes.contains(&inside));
                Repair { edits, impact: Impact::Live, overwrites: false, restores: Some(restores) }
            });
            let message = format!(", which is forbidden{}", opening.reason());
            let help = format!("leave out, with a narrower cidr or an except: {}", forbidden.shown);
            let violation = Violation::new(&FORBIDDEN_MANUAL, opening.node, message, help).repaired_by(repair);
            opening.report(violation.opening(side.traffic(flows)), inside.is_empty(), &side, out)
        })
    }))
}

/// What every stored peer with a given `cidr` leaves out.
fn excepts_by_block(subject: &Subject, side: &Side) -> HashMap<IpNet, Addresses> {
    let mut excepts = HashMap::<IpNet, Addresses>::new();
    let rules = subject.stored_object().and_then(|stored| network_policy::rules(&stored, side.direction).ok());
    for node in rules.into_iter().flatten().flat_map(|rule| rule.peer_list.children()) {
        if let Ok(Peer::Block(block)) = network_policy::peer(node) {
            let holes = excepts.entry(block.cidr).or_insert_with(|| block.cidr.into());
            *holes = holes.without(&block.addresses);
        }
    }
    excepts
}
