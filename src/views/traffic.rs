//! The `Traffic` view: whom an object selects, and its rules of peers and ports for each direction.

use std::cell::OnceCell;

use smallvec::{SmallVec, smallvec};

use super::{Denial, Denials, PodPeer, PodSet, TrafficRule};
use crate::budget;
use crate::document::{Cause, Gap, Node, Read};
use crate::values::Shared;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Direction {
    Ingress,
    Egress,
}

impl Direction {
    pub(crate) const BOTH: [Self; 2] = [Self::Egress, Self::Ingress];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ingress => "ingress",
            Self::Egress => "egress",
        }
    }
}

/// Where a policy stands among the others that select a pod.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Rank {
    /// Such policies add up: any of them may allow, unless one of them denies.
    Additive,
    /// An admin policy. The lowest priority goes first.
    Priority { is_baseline: bool, priority: i64 },
    /// A Calico policy. The lowest order goes first, and one with none goes last.
    Order { tier: String, order: Option<f64> },
    /// It decides on no pod's packets.
    Unranked,
}

impl Rank {
    /// Calico's tier that NetworkPolicies are in.
    pub(crate) const DEFAULT_TIER: &str = "default";
}

/// The parts of an object that each select pods and have rules.
pub(crate) type Sections<'a> = SmallVec<[Node<'a>; 1]>;

/// What a kind implements to be judged by the `networkPolicy` block, and to be read by `reach`.
pub(crate) trait TrafficReader: Sync {
    fn sections<'a>(&self, root: Node<'a>) -> Sections<'a> {
        smallvec![root.get("spec")]
    }

    /// The pods that the rules apply to, and the field that says so.
    fn selected<'a>(&self, section: Node<'a>) -> (Node<'a>, Read<PodPeer<'a>>);

    /// The rules that are in force, in the order in which they decide.
    fn rules<'a>(&self, section: Node<'a>, direction: Direction) -> Read<Vec<TrafficRule<'a>>>;

    /// Whether the selected pods lose the traffic that no rule matches.
    fn denies_by_default(&self, _: Node, _: Direction) -> Read<bool> {
        Ok(false)
    }

    fn rank(&self, _: Node) -> Read<Rank> {
        Ok(Rank::Unranked)
    }

    /// Fails for what an API server stores, and for which the plugin then ignores the whole object.
    fn validate(&self, _: Node) -> Read<()> {
        Ok(())
    }

    /// Whether it only lists addresses, which any policy beside it can open.
    fn is_address_set(&self) -> bool {
        false
    }
}

/// The traffic of one object. Each part is read when it is first asked for.
pub(crate) struct Traffic<'a> {
    reader: Option<&'static dyn TrafficReader>,
    root: Node<'a>,
    sections: OnceCell<SmallVec<[Section<'a>; 1]>>,
}

/// Some pods, with their rules. Most objects have one section.
pub(crate) struct Section<'a> {
    reader: &'static dyn TrafficReader,
    pub(crate) node: Node<'a>,
    selected: OnceCell<Shared<PodSet>>,
    rules: [OnceCell<Read<Vec<TrafficRule<'a>>>>; 2],
    denials: [OnceCell<Box<Denials>>; 2],
}

/// A rule that lets traffic through.
#[derive(Clone, Copy)]
pub(crate) struct Opening<'s, 'a> {
    pub(crate) rule: &'s TrafficRule<'a>,
    pub(crate) section: &'s Section<'a>,
    pub(crate) direction: Direction,
    place: usize,
}

impl<'a> Traffic<'a> {
    pub(crate) fn new(reader: Option<&'static dyn TrafficReader>, root: Node<'a>) -> Self {
        Self { reader, root, sections: OnceCell::new() }
    }

    pub(crate) fn sections(&self) -> &[Section<'a>] {
        self.sections.get_or_init(|| {
            let Some(reader) = self.reader else { return SmallVec::new() };
            let nodes = reader.sections(self.root);
            budget::keeping(|| budget::hold(nodes.len().saturating_sub(1) * 2 * size_of::<Section>()));
            let section = |node| Section {
                reader,
                node,
                selected: OnceCell::new(),
                rules: Default::default(),
                denials: Default::default(),
            };
            nodes.into_iter().take_while(|_| !budget::is_spent()).map(section).collect()
        })
    }

    pub(crate) fn is_address_set(&self) -> bool {
        self.reader.is_some_and(TrafficReader::is_address_set)
    }

    /// The rules that let traffic through, of the sections that can be read.
    pub(crate) fn openings(&self, direction: Direction) -> impl Iterator<Item = Opening<'_, 'a>> {
        self.sections().iter().filter_map(move |section| section.openings(direction).ok()).flatten()
    }

    /// Why the plugin may ignore the whole object, its denials and its isolation too.
    pub(crate) fn flaw(&self) -> Option<Box<Gap>> {
        self.sections().iter().find_map(|section| section.require_sound().err())
    }
}

impl<'a> Section<'a> {
    pub(crate) fn selected(&self) -> Read<PodPeer<'a>> {
        self.reader.selected(self.node).1
    }

    pub(crate) fn selected_pods(&self) -> Shared<PodSet> {
        let read = || match self.reader.selected(self.node) {
            (field, Ok(peer)) => PodSet::of(&peer, field),
            (field, Err(_)) => PodSet::Opaque(field.fingerprint()),
        };
        self.selected.get_or_init(|| budget::keeping(|| read().into())).clone()
    }

    pub(crate) fn rules(&self, direction: Direction) -> Read<&[TrafficRule<'a>]> {
        let read = || budget::keeping(|| self.reader.rules(self.node, direction));
        self.rules[direction as usize].get_or_init(read).as_deref().map_err(Clone::clone)
    }

    pub(crate) fn openings(&self, direction: Direction) -> Read<impl Iterator<Item = Opening<'_, 'a>>> {
        let rules = self.rules(direction)?.iter().enumerate().filter(|(_, rule)| rule.action.opens());
        Ok(rules.map(move |(place, rule)| Opening { rule, section: self, direction, place }))
    }

    pub(crate) fn denials(&self, direction: Direction) -> &Denials {
        let read = || {
            budget::hold(size_of::<Denials>());
            Box::new(Denials::of(self.rules(direction).unwrap_or_default()))
        };
        self.denials[direction as usize].get_or_init(|| budget::keeping(read))
    }

    pub(crate) fn denies_by_default(&self, direction: Direction) -> Read<bool> {
        self.reader.denies_by_default(self.node, direction)
    }

    pub(crate) fn rank(&self) -> Read<Rank> {
        self.reader.rank(self.node)
    }

    fn require_sound(&self) -> Read<()> {
        let is_malformed = |gap: &Gap| gap.cause == Cause::Malformed;
        let mut gaps = Vec::from_iter([self.reader.validate(self.node).err(), self.rank().err()].into_iter().flatten());
        for direction in Direction::BOTH {
            match self.rules(direction) {
                Ok(rules) => {
                    gaps.extend(
                        rules.iter().flat_map(TrafficRule::gaps).find(|gap| is_malformed(gap)).cloned().map(Box::new),
                    );
                }
                Err(gap) => gaps.push(gap),
            }
        }
        gaps.into_iter().find(|gap| is_malformed(gap)).map_or(Ok(()), Err)
    }
}

impl<'s> Opening<'s, '_> {
    /// What the same object certainly denies first.
    pub(crate) fn denied_first(&self) -> &'s [Denial] {
        self.section.denials(self.direction).before(self.place)
    }

    /// The placeholder that may deny more.
    pub(crate) fn denial_doubt(&self) -> Option<&'s Gap> {
        self.section.denials(self.direction).doubt_before(self.place)
    }
}
