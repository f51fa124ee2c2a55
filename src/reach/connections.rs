//! From snapshots and a question to the connections that answer it.

use indexmap::{IndexMap, IndexSet};
use rayon::prelude::*;

use super::classes::{self, Class, InVersions};
use super::decision::{Other, Verdict};
use super::policy::Peer;
use super::version::Version;
use super::{Answer, Change, Connection, Doubt, End, Permit, Question, Snapshot, Sought, TooLarge, pairs, stand_ins};
use crate::values::{Addresses, Ports};
use crate::views::{Action, Direction};

/// With a `baseline`, the answer holds only what differs from it.
pub(crate) fn answer(snapshot: Snapshot, baseline: Option<Snapshot>, question: &Question) -> Result<Answer, TooLarge> {
    let mut snapshots = Vec::from_iter([snapshot].into_iter().chain(baseline));
    snapshots.iter_mut().for_each(Snapshot::drop_owned_pods);
    stand_ins::add_to(&mut snapshots);
    let versions = snapshots.into_par_iter().map(Version::new).collect::<Result<Vec<_>, _>>()?;
    let (pods, classes) = classes::of(&versions, question);
    let asking = Asking { question, ports: question.ports.numbered(), has_baseline: versions.len() > 1 };

    let mut groups = Vec::from_iter(classes.iter().map(|class| class.members.clone()));
    let mut connections: Vec<_> =
        classes.par_iter().enumerate().flat_map_iter(|(place, class)| asking.outside(place, class)).collect();
    if Direction::BOTH.iter().all(|direction| classes.iter().any(|class| class.is_asked(*direction))) {
        let pairs = pairs::find(&classes, &versions, &asking.ports)?;
        let mut ends = Vec::from_iter(pairs.bound.into_iter().map(|(from, to)| [(from, from), (to, to)]));
        let [sources, destinations] =
            pairs.free.map(|lists| Vec::from_iter(lists.iter().map(|list| join(list, &mut groups))));
        ends.extend(sources.iter().flat_map(|from| destinations.iter().map(move |to| [*from, *to])));
        let is_one_pod = |[from, to]: &[Sample; 2]| groups[from.0].len() == 1 && groups[from.0] == groups[to.0];
        connections.par_extend(ends.into_par_iter().filter(|ends| !is_one_pod(ends)).flat_map_iter(|[from, to]| {
            let permits = asking.between(&classes[from.1], &classes[to.1]);
            permits.into_iter().map(move |permit| Connection { from: End::Pods(from.0), to: End::Pods(to.0), permit })
        }));
    }
    let first_pod = |end: &End| if let End::Pods(group) = end { groups[*group].first().copied() } else { None };
    connections.par_sort_by_key(|Connection { from, to, permit }| {
        (
            permit.change,
            !permit.doubts.is_empty(),
            permit.because.is_empty(),
            first_pod(from),
            first_pod(to).is_none(),
            first_pod(to),
        )
    });
    Ok(Answer { pods, groups, connections })
}

/// A group, and a class that stands for all of it.
type Sample = (usize, usize);

/// Adds a group with the members of these classes.
fn join(classes: &[usize], groups: &mut Vec<Vec<u32>>) -> Sample {
    if let [only] = classes {
        return (*only, *only);
    }
    let mut members = Vec::from_iter(classes.iter().flat_map(|class| &groups[*class]).copied());
    members.sort_unstable();
    groups.push(members);
    (groups.len() - 1, classes.first().copied().unwrap_or_default())
}

struct Asking<'q> {
    question: &'q Question,
    ports: Ports,
    has_baseline: bool,
}

impl Asking<'_> {
    fn between(&self, from: &Class, to: &Class) -> Vec<Permit> {
        self.permits([0, 1].map(|version| {
            let (from, to) = from.states[version].as_ref().zip(to.states[version].as_ref())?;
            let leaving = from.decide(Direction::Egress, Other::Pod(to.profile), &self.ports);
            let arriving = (!leaving.possible.is_empty())
                .then(|| to.decide(Direction::Ingress, Other::Pod(from.profile), &leaving.possible))?;
            Some(leaving.then(arriving))
        }))
    }

    fn with(&self, class: &Class, direction: Direction, other: Other) -> Vec<Permit> {
        self.permits(class.states.each_ref().map(|state| Some(state.as_ref()?.decide(direction, other, &self.ports))))
    }

    /// The connections of one class with addresses and names.
    fn outside(&self, place: usize, class: &Class) -> Vec<Connection> {
        let mut all = Vec::new();
        if class.is_asked(Direction::Ingress) {
            let sources = self.addresses(class, Direction::Ingress, &self.question.from);
            all.extend(sources.into_iter().map(|(from, permit)| Connection { from, to: End::Pods(place), permit }));
        }
        if class.is_asked(Direction::Egress) {
            let destinations =
                self.addresses(class, Direction::Egress, &self.question.to).into_iter().chain(self.domains(class));
            all.extend(destinations.map(|(to, permit)| Connection { from: End::Pods(place), to, permit }));
        }
        all
    }

    fn addresses(&self, class: &Class, direction: Direction, sought: &Sought) -> Vec<(End, Permit)> {
        let may_be_named = matches!(sought, Sought::Addresses(_));
        let mut by_permit = IndexMap::<Permit, Vec<_>>::new();
        for region in regions(class, direction, sought.addresses()) {
            let Some((address, _)) = region.iter().next() else { continue };
            for permit in self.with(class, direction, Other::Address { address, may_be_named }) {
                by_permit.entry(permit).or_default().extend(region.iter());
            }
        }
        let mut all = Vec::from_iter(
            by_permit.into_iter().map(|(permit, ranges)| (End::Addresses(ranges.into_iter().collect()), permit)),
        );
        all.sort_by(|a, b| a.0.cmp(&b.0));
        all
    }

    /// Names are ends of their own only where no destination is asked for.
    fn domains(&self, class: &Class) -> Vec<(End, Permit)> {
        let links = class.links(Direction::Egress).filter(|_| matches!(self.question.to, Sought::Anything));
        let peers = links
            .flat_map(|link| &link.side.rules)
            .filter(|rule| rule.action == Action::Allow)
            .flat_map(|rule| &rule.peers);
        let hosts: IndexSet<_> =
            peers.filter_map(|peer| if let Peer::Domain(host) = peer { Some(host) } else { None }).collect();
        let mut by_permit = IndexMap::<Permit, Vec<_>>::new();
        for host in hosts {
            // As in a fleet policy, `*` is one label, and `**` is one or more.
            let is_deep = host.spans_dots() && host.written().starts_with('*');
            let name = format!("{}{}", if is_deep { "*" } else { "" }, host.written());
            for permit in self.with(class, Direction::Egress, Other::Domain(host)) {
                by_permit.entry(permit).or_default().push(name.clone());
            }
        }
        by_permit.into_iter().map(|(permit, names)| (End::Domains(names), permit)).collect()
    }

    fn permits(&self, verdicts: InVersions<Verdict>) -> Vec<Permit> {
        let [now, before] = verdicts.map(Option::unwrap_or_default);
        if !self.has_baseline {
            return beyond(&now, &before, None).collect();
        }
        beyond(&now, &before, Some(Change::Added)).chain(beyond(&before, &now, Some(Change::Removed))).collect()
    }
}

/// Splits addresses into parts, each of which every rule of the class matches whole or not at all.
fn regions(class: &Class, direction: Direction, all: Addresses) -> Vec<Addresses> {
    let mut regions = Vec::from_iter((!all.is_empty()).then_some(all));
    for peer in class.links(direction).flat_map(|link| &link.side.rules).flat_map(|rule| &rule.peers) {
        let Peer::Addresses(own) = peer else { continue };
        for place in 0..regions.len() {
            if regions[place].overlaps(&own.0) && !own.0.contains(&regions[place]) {
                regions.push(regions[place].intersection(&own.0));
                regions[place] = regions[place].without(&own.0);
            }
        }
    }
    regions
}

/// What one verdict allows that the other does not: first for certain, and then perhaps.
fn beyond(own: &Verdict, other: &Verdict, change: Option<Change>) -> impl Iterator<Item = Permit> + use<> {
    let certain = own.certain().without(&other.possible);
    // A port that was in doubt on both sides differs if it is so for another cause, or by a rule for other ends.
    let new_doubts = own.doubts.iter().filter(|(doubt, _)| other.doubts.iter().all(|(known, _)| known != doubt));
    let by_new_rules = own.reasons.iter().map(|(rule, ports)| {
        let same = other.reasons.iter().filter(|(known, _)| known.ends == rule.ends);
        same.fold(ports.clone(), |left, (_, known)| left.without(known))
    });
    let differing = new_doubts
        .map(|(_, ports)| ports.clone())
        .chain(by_new_rules)
        .fold(own.certain(), |all, more| all.union(&more));
    let unsettled = other.possible.without(&other.certain()).intersection(&differing);
    let uncertain = own.possible.without(&other.possible.without(&unsettled)).without(&certain);

    let permit = |ports: Ports, is_certain: bool| {
        let all = own.doubts.iter().chain(&other.doubts).filter(|(_, its)| !is_certain && its.overlaps(&ports));
        let doubts: IndexSet<Doubt> = all.map(|(doubt, _)| doubt.clone()).collect();
        let because: IndexSet<_> =
            own.reasons.iter().filter(|(_, its)| its.overlaps(&ports)).map(|(rule, _)| &rule.reason).collect();
        Permit { change, doubts: doubts.into_iter().collect(), because: because.into_iter().cloned().collect(), ports }
    };
    let parts = [(certain, true), (uncertain, false)]
        .map(|(ports, is_certain)| (!ports.is_empty()).then(|| permit(ports, is_certain)));
    parts.into_iter().flatten()
}
