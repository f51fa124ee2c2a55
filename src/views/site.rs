//! Hosts with their paths.

use std::collections::BTreeMap;

use crate::budget;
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

/// A host, or the catch-all, with the paths that are in question there.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Site {
    /// `None` is the catch-all, which takes the requests that no host does.
    pub(crate) host: Option<Host<'static>>,
    /// The names that a wildcard leaves out.
    pub(crate) holes: Option<Shared<Vec<Host<'static>>>>,
    /// `None` where paths play no part.
    pub(crate) paths: Option<Shared<BTreeMap<String, PathMatch>>>,
}

impl Site {
    pub(crate) fn of(host: Option<&Host>) -> Self {
        Self { host: host.map(Host::to_static), ..Self::default() }
    }

    /// A set of paths for sites to share. It keeps the widest way in which each text is matched.
    pub(crate) fn paths<'p>(paths: impl IntoIterator<Item = Path<'p>>) -> Option<Shared<BTreeMap<String, PathMatch>>> {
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

    /// Whether every name that may reach the site matches some pattern.
    pub(crate) fn is_within(&self, patterns: &[HostPattern]) -> bool {
        self.host.as_ref().unwrap_or(&Host::new("*", Depth::Any)).is_within(patterns)
    }

    /// Whether it certainly takes every request for the other site's host, on `path` if there is one.
    pub(crate) fn contains(&self, other: &Self, path: Option<Path>) -> bool {
        let has_host = match (&self.host, &other.host) {
            (Some(own), Some(host)) => own.contains(host) && !self.leaves_out_part_of(host, &other.holes),
            (own, host) => own.is_none() && host.is_none(),
        };
        budget::spend(path.map_or(0, |(text, _)| 4 + text.len() / 32));
        let own_matching = |text| self.paths.as_ref().and_then(|paths| paths.get(text));
        has_host && path.is_none_or(|(text, matching)| own_matching(text).is_some_and(|own| matching <= *own))
    }

    fn leaves_out_part_of(&self, host: &Host, its_holes: &Option<Shared<Vec<Host<'static>>>>) -> bool {
        let is_left_out_too = |hole: &Host| {
            budget::spend(30 + hole.name().len() / 8);
            its_holes.as_ref().is_some_and(|holes| {
                let lists = |name: &str| holes.binary_search_by(|other| other.name().cmp(name)).is_ok();
                lists(hole.name()) || hole.covering_wildcard().is_some_and(|wildcard| lists(&wildcard))
            })
        };
        if self.holes == *its_holes && self.host.as_ref() == Some(host) {
            return false;
        }
        let mut holes = self.holes.iter().flat_map(|holes| holes.iter());
        holes.any(|hole| (hole.contains(host) || host.contains(hole)) && !is_left_out_too(hole))
    }

    /// The memory that a copy takes.
    pub(crate) fn bytes(&self) -> usize {
        size_of::<Self>() + self.host.as_ref().map_or(0, |host| 16 + 2 * host.written().len())
    }
}
