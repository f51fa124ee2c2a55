//! A rule that lets traffic through, as the checks of one direction see it.

use std::cell::OnceCell;

use super::Side;
use crate::budget;
use crate::checks::Subject;
use crate::document::{Cause, Gap, Node, Read};
use crate::model::{Area, Cut, Scope, Violation, Violations, Wording};
use crate::values::text::hex;
use crate::values::{Addresses, OpenPorts, Ports, Requirement};
use crate::views::{Opening, PodSet, PodSets, TrafficRule};

pub(super) struct OpenRule<'a, 'o> {
    pub(super) rule: &'a TrafficRule<'a>,
    opening: Opening<'a, 'o>,
    side: &'a Side,
    /// Only the other kinds can deny, or narrow a rule.
    is_primary: bool,
    /// Its ports are joined only once one of its peers is in question.
    ports: OnceCell<Read<OpenPorts>>,
    opaque_ports: OnceCell<OpenPorts>,
    narrowing: OnceCell<Option<Box<Requirement>>>,
}

impl Side {
    /// Judges each rule that lets traffic through.
    pub(super) fn each_rule<'a, 'o>(
        &'a self,
        subject: &'a Subject<'o>,
        out: &mut Violations<'a>,
        judge: impl Fn(&mut Violations<'a>, &OpenRule<'a, 'o>) -> Read<()>,
    ) -> Read<()> {
        let is_primary = subject.object.is_primary();
        out.each(subject.traffic.sections(), |out, section| {
            out.each(section.openings(self.direction)?, |out, opening| {
                let (ports, opaque_ports, narrowing) = Default::default();
                judge(
                    out,
                    &OpenRule { rule: opening.rule, opening, side: self, is_primary, ports, opaque_ports, narrowing },
                )
            })
        })
    }
}

impl<'a> OpenRule<'a, '_> {
    pub(super) fn ports(&self) -> &Read<OpenPorts> {
        self.ports.get_or_init(|| self.rule.all_ports(&self.side.trusted_names))
    }

    fn ports_gap(&self, cause: Cause) -> Option<Gap> {
        self.ports().as_ref().err().filter(|gap| gap.cause == cause).map(|gap| (**gap).clone())
    }

    /// The placeholder that keeps its ports from being read.
    pub(super) fn ports_doubt(&self) -> Option<Gap> {
        self.ports_gap(Cause::Unknown)
    }

    /// Ports that cannot be read may be any.
    pub(super) fn widest_ports(&self) -> OpenPorts {
        self.ports().clone().unwrap_or_else(|_| self.opaque_ports())
    }

    /// As `widest_ports`, for a check that gives each peer its own violation even in a huge rule.
    pub(super) fn ports_for_one_peer(&self) -> OpenPorts {
        if self.is_judged_whole() { self.opaque_ports() } else { self.widest_ports() }
    }

    fn opaque_ports(&self) -> OpenPorts {
        let guess = || OpenPorts::guessed(&hex(&self.rule.ports.node.fingerprint()), Ports::all());
        self.opaque_ports.get_or_init(guess).clone()
    }

    /// Each peer's violation holds the rule's ports, and each port's its peers. Past this many pairs a rule
    /// gets one violation for them all, so that cost stays in line with the object's size.
    pub(super) fn is_judged_whole(&self) -> bool {
        self.rule.peers.len() * self.rule.ports.len() > 65_536
    }

    /// Takes out of the areas what the same object certainly denies first.
    pub(super) fn undenied(&self, mut areas: Vec<Area>) -> Vec<Area> {
        let denials = if self.is_primary || areas.is_empty() { &[] } else { self.opening.denied_first() };
        for peers in areas.iter_mut().filter_map(|area| area.peers.as_mut()) {
            // Its pods stay open once its addresses are denied.
            if peers.is_unlimited && !denials.is_empty() {
                peers.pods = Some(PodSets::from_iter([PodSet::EVERYWHERE]).into());
            }
        }
        for denial in denials.iter().take_while(|_| !budget::is_spent()) {
            let of_addresses = Cut::new(None, Some(&denial.peers.addresses), Some(&denial.ports));
            let of_ports = Cut::new(None, None, Some(&denial.ports));
            let has_every_address = denial.peers.addresses == Addresses::all();
            let is_denied_whole = |area: &Area| match &area.peers {
                // A name, or a peer that is set elsewhere, may stand for any address.
                None => has_every_address,
                Some(_) if area.sites.is_some() => has_every_address,
                Some(peers) => denial.peers.contains(peers),
            };
            let (mut with_peers, mut left): (Vec<_>, Vec<_>) = areas.into_iter().partition(|area| area.peers.is_some());
            Area::subtract(&mut with_peers, &of_addresses);
            left.append(&mut with_peers);
            let (mut whole, mut left): (Vec<_>, Vec<_>) = left.into_iter().partition(is_denied_whole);
            Area::subtract(&mut whole, &of_ports);
            left.append(&mut whole);
            areas = left;
            if areas.is_empty() {
                break;
            }
        }
        areas
    }

    pub(super) fn scope(&self, areas: Vec<Area>) -> Scope {
        let selected = Some((self.opening.direction, self.opening.section.selected_pods()));
        Scope { selected, values: self.narrowing_as_values(), ..Scope::over(areas) }
    }

    /// An update may narrow a rule to some of its pods. It may not change or drop that limit and keep the violation.
    fn narrowing_as_values(&self) -> Option<Box<Requirement>> {
        let read = || match &self.rule.narrowing {
            _ if self.is_primary => None,
            None => Some(Box::new(Requirement::anything())),
            Some(narrowing) => {
                let texts =
                    narrowing.fields.iter().map(|field| format!("{} {}", field.key(), hex(&field.fingerprint())));
                Some(Box::new(Requirement::one_of([&*String::from_iter(texts)])))
            }
        };
        budget::hold(if self.is_primary { 0 } else { size_of::<Requirement>() });
        self.narrowing.get_or_init(read).clone()
    }

    /// Adds a violation, in doubt if a placeholder in a deny rule could clear it.
    pub(super) fn report<'v>(
        &self,
        out: &'v mut Violations<'a>,
        field: Node<'a>,
        scope: Scope,
        wording: impl Fn(&Scope) -> Wording + 'a,
    ) -> &'v mut Violation<'a> {
        let violation = out.add(field, scope, wording);
        if !self.is_primary {
            violation.doubts.extend(self.opening.denial_doubt().map(|gap| gap.explaining("a deny rule may close it")));
        }
        violation
    }

    /// For a check whose verdict on a peer needs the ports. Those that are malformed are reported in its place.
    pub(super) fn require_ports(&self) -> Read<()> {
        self.ports_gap(Cause::Malformed).map_or(Ok(()), |gap| Err(gap.into()))
    }
}
