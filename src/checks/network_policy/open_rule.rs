//! A rule that lets traffic through, as the checks of one direction see it.

use std::cell::OnceCell;

use super::Side;
use crate::budget;
use crate::checks::Subject;
use crate::document::{Cause, Gap, Node, Read};
use crate::model::{Area, Cut, Scope, Violation, Violations, Wording};
use crate::values::text::hex;
use crate::values::{Addresses, OpenPorts, Ports, Requirement};
use crate::views::{Denial, Opening, PodSet, PodSets, TrafficRule};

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
    cuts: OnceCell<Vec<DenialCut<'a>>>,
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
                let (ports, opaque_ports, narrowing, cuts) = Default::default();
                judge(
                    out,
                    &OpenRule {
                        rule: opening.rule,
                        opening,
                        side: self,
                        is_primary,
                        ports,
                        opaque_ports,
                        narrowing,
                        cuts,
                    },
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
        if self.is_primary || areas.is_empty() || self.opening.denied_first().is_empty() {
            return areas;
        }
        for peers in areas.iter_mut().filter_map(|area| area.peers.as_mut()).filter(|peers| peers.is_unlimited) {
            // Its pods stay open once its addresses are denied.
            peers.pods = Some(PodSets::from_iter([PodSet::EVERYWHERE]).into());
        }
        let cuts = self.cuts.get_or_init(|| self.opening.denied_first().iter().map(DenialCut::new).collect());
        for cut in cuts.iter().take_while(|_| !budget::is_spent()) {
            areas = cut.subtract_from(areas);
        }
        for ports in areas.iter_mut().filter_map(|area| area.ports.as_mut()) {
            *ports = ports.without(&ports.possible.stray_names());
        }
        // Subtracting leaves room for several areas, and each violation keeps its list.
        areas.shrink_to_fit();
        budget::hold(2 * size_of_val(&areas[..]));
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

/// A denial, as what it takes out of areas. One rule's areas share their long lists, and a cut splits each only once.
struct DenialCut<'a> {
    denial: &'a Denial,
    has_every_address: bool,
    of_addresses: Cut<'a>,
    of_ports: Cut<'a>,
}

impl<'a> DenialCut<'a> {
    fn new(denial: &'a Denial) -> Self {
        budget::spend(size_of::<Self>() / 16);
        Self {
            denial,
            has_every_address: denial.peers.addresses == Addresses::all(),
            of_addresses: Cut::new(None, Some(&denial.peers.addresses), Some(&denial.ports)),
            of_ports: Cut::new(None, None, Some(&denial.ports)),
        }
    }

    fn subtract_from(&self, areas: Vec<Area>) -> Vec<Area> {
        let has_whole = |area: &Area| match &area.peers {
            Some(peers) if area.sites.is_none() => self.denial.peers.contains(peers),
            // A name, or a peer that is set elsewhere, may stand for any address.
            _ => self.has_every_address,
        };
        let (mut left, without_peers): (Vec<_>, Vec<_>) = areas.into_iter().partition(|area| area.peers.is_some());
        Area::subtract(&mut left, &self.of_addresses);
        let (mut whole, mut left): (Vec<_>, Vec<_>) = left.into_iter().chain(without_peers).partition(has_whole);
        Area::subtract(&mut whole, &self.of_ports);
        left.append(&mut whole);
        left
    }
}
