//! Hosts with their paths.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use crate::budget;
use crate::document::Node;
use crate::values::text::hex;
use crate::values::{Depth, Host, HostPattern, Shared};

/// How a path's text is matched. For one text, each way takes all that the ways before it take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum PathMatch {
    Exact,
    /// It takes the whole segments below the text too.
    Prefix,
    /// The controller decides, and may take whatever starts with the text.
    ControllerSpecific,
    Pattern,
}

/// A path's text, and how it is matched.
pub(crate) type Path<'a> = (&'a str, PathMatch);

/// Paths that several sites may share, each with the widest way in which its text is matched.
pub(crate) type Paths = Shared<BTreeMap<String, PathMatch>>;

/// A host, or the catch-all, with the paths that are in question there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    /// `None` is the catch-all, which takes the requests that no host does.
    pub(crate) host: Option<Host<'static>>,
    /// The names that a wildcard leaves out.
    pub(crate) holes: Option<Holes>,
    /// `None` where paths play no part. A kind that has other ways in, such as addresses, lists those here.
    pub(crate) paths: Option<Paths>,
    /// A text that limits the site in a way that is not read. It then holds only sites that have the same text.
    pub(crate) condition: Option<Shared<String>>,
    /// It is the bare address behind an object's names, which an exception for those names takes in too.
    pub(crate) is_behind_names: bool,
}

impl Site {
    pub(crate) fn of(host: Option<&Host>) -> Self {
        Self { host: host.map(Host::to_static), ..Self::default() }
    }

    /// The condition that a field's whole text stands for.
    pub(crate) fn condition_in(field: Node) -> Shared<String> {
        hex(&field.fingerprint()).into()
    }

    pub(crate) fn paths<'p>(paths: impl IntoIterator<Item = Path<'p>>) -> Option<Paths> {
        let mut widest = BTreeMap::<String, PathMatch>::new();
        for (text, matching) in paths {
            budget::hold(64 + text.len());
            let known = widest.entry(text.to_owned()).or_insert(matching);
            *known = matching.max(*known);
        }
        // The first node of a map has room for eleven entries.
        budget::hold(if widest.is_empty() { 0 } else { 288 });
        Some(widest.into())
    }

    /// Ways in that are no paths, such as addresses. Each holds only itself.
    pub(crate) fn entrances<'n>(names: impl IntoIterator<Item = &'n str>) -> Option<Paths> {
        Self::paths(names.into_iter().map(|name| (name, PathMatch::Exact)))
    }

    /// Whether every name that may reach the site matches some pattern.
    pub(crate) fn is_within(&self, patterns: &[HostPattern]) -> bool {
        self.is_behind_names || self.host.as_ref().unwrap_or(&Host::new("*", Depth::Any)).is_within(patterns)
    }

    /// Whether it certainly takes every request for the other site's host, on `path` if there is one.
    pub(crate) fn contains(&self, other: &Self, path: Option<Path>) -> bool {
        let has_host = match (&self.host, &other.host) {
            (Some(own), Some(host)) => own.contains(host) && !self.leaves_out_part_of(host, &other.holes),
            (own, host) => own.is_none() && host.is_none(),
        };
        budget::spend(path.map_or(0, |(text, _)| 4 + text.len() / 32));
        let own_matching = |text| self.paths.as_ref().and_then(|paths| paths.get(text));
        let has_condition = self.condition.is_none() || self.condition == other.condition;
        has_host
            && has_condition
            && path.is_none_or(|(text, matching)| own_matching(text).is_some_and(|own| matching <= *own))
    }

    fn leaves_out_part_of(&self, host: &Host, its_holes: &Option<Holes>) -> bool {
        let is_left_out_too = |hole: &Host| its_holes.as_ref().is_some_and(|holes| holes.around(hole).next().is_some());
        let Some(holes) = &self.holes else { return false };
        let mut near = holes.around(host).chain(holes.below(host));
        near.any(|hole| (hole.contains(host) || host.contains(hole)) && !is_left_out_too(hole))
    }

    /// The memory that a copy takes.
    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>() + self.host.as_ref().map_or(0, |host| 16 + 2 * host.written().len())
    }
}

/// Hosts that wildcards leave out. They are sorted from their ends, so that those of one zone are neighbours.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Holes(Shared<Vec<Host<'static>>>);

fn from_the_end(a: &str, b: &str) -> Ordering {
    budget::spend(1 + a.len().min(b.len()) / 8);
    a.bytes().rev().cmp(b.bytes().rev())
}

impl Holes {
    pub(crate) fn new(hosts: &[Host]) -> Self {
        budget::hold(size_of_val(hosts));
        let mut hosts = Vec::from_iter(hosts.iter().map(Host::to_static));
        hosts.sort_unstable_by(|a, b| from_the_end(a.name(), b.name()));
        Self(hosts.into())
    }

    fn starting_at(&self, name: &str) -> &[Host<'static>] {
        &self.0[self.0.partition_point(|hole| from_the_end(hole.name(), name).is_lt())..]
    }

    /// The one with the host's name, and the wildcard just above it.
    fn around(&self, host: &Host) -> impl Iterator<Item = &Host<'static>> {
        let named = |name: &str| self.starting_at(name).first().filter(|hole| hole.name() == name);
        named(host.name()).into_iter().chain(host.covering_wildcard().and_then(|wildcard| named(&wildcard)))
    }

    /// Those in a wildcard's zone.
    fn below<'h>(&'h self, host: &'h Host) -> impl Iterator<Item = &'h Host<'static>> {
        let in_zone = |zone: &'h str| self.starting_at(zone).iter().take_while(move |hole| hole.name().ends_with(zone));
        host.name().strip_prefix('*').into_iter().flat_map(in_zone)
    }
}
