//! Pods that neither the question nor any version's policies can tell apart.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::Question;
use super::decision::{Case, Other, Verdict};
use super::pod::PodName;
use super::version::{Link, Profile, Version};
use crate::values::Ports;
use crate::views::Direction;

/// The present version comes first, and then the baseline, if there is one.
pub(super) type InVersions<T> = [Option<T>; 2];

/// A class in one version.
pub(super) struct State<'v> {
    pub(super) profile: &'v Profile,
    /// By `Direction`.
    chains: [Vec<Link<'v>>; 2],
}

impl<'v> State<'v> {
    pub(super) fn chain(&self, direction: Direction) -> &[Link<'v>] {
        &self.chains[direction as usize]
    }

    pub(super) fn decide(&self, direction: Direction, other: Other, ports: &Ports) -> Verdict<'v> {
        Case { pod: self.profile, direction, other }.decide(self.chain(direction), ports)
    }
}

pub(super) struct Class<'v> {
    /// Places among all pods.
    pub(super) members: Vec<u32>,
    /// It is `None` in a version that lacks these pods.
    pub(super) states: InVersions<State<'v>>,
    is_source: bool,
    is_destination: bool,
}

impl<'v> Class<'v> {
    /// Whether the question asks about its connections in this direction.
    pub(super) fn is_asked(&self, direction: Direction) -> bool {
        if direction == Direction::Egress { self.is_source } else { self.is_destination }
    }

    /// The policies of every version.
    pub(super) fn links(&self, direction: Direction) -> impl Iterator<Item = &Link<'v>> {
        self.states.iter().flatten().flat_map(move |state| state.chain(direction))
    }
}

/// The pods of all versions, sorted, and the classes of those that the question asks about.
pub(super) fn of<'v>(versions: &'v [Version], question: &Question) -> (Vec<PodName>, Vec<Class<'v>>) {
    let of_version = |(version, place): (&'v Version, usize)| {
        version.pods.iter().map(move |(name, profile)| (name, place, *profile))
    };
    let mut all = Vec::from_iter(versions.iter().zip(0..).flat_map(of_version));
    all.sort_by_key(|(name, ..)| *name);
    let (mut names, mut members) = (Vec::new(), IndexMap::<_, Vec<u32>>::new());
    for (same, place) in all.chunk_by(|a, b| a.0 == b.0).zip(0..) {
        let (name, mut profiles) = (same[0].0, InVersions::default());
        same.iter().for_each(|(_, version, profile)| profiles[*version] = Some(*profile));
        let (is_source, is_destination) = (question.from.holds(name), question.to.holds(name));
        if is_source || is_destination {
            members.entry((profiles, is_source, is_destination)).or_default().push(place);
        }
        names.push(name.clone());
    }
    let class = |((profiles, is_source, is_destination), members): ((InVersions<usize>, bool, bool), Vec<u32>)| {
        let state = |place: usize| {
            let version = versions.get(place)?;
            let profile = &version.profiles[profiles[place]?];
            let chain = |direction, is_asked| if is_asked { version.chain(profile, direction) } else { Vec::new() };
            Some(State {
                profile,
                chains: [chain(Direction::Ingress, is_destination), chain(Direction::Egress, is_source)],
            })
        };
        Class { members, states: [0, 1].map(state), is_source, is_destination }
    };
    (names, Vec::from_iter(members).into_par_iter().map(class).collect())
}
