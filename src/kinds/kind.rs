//! The name of a kind.

use std::borrow::Cow;
use std::fmt;

use super::{KINDS, KnownKind, View, cluster_scoped};
use crate::views::{Families, Family};

/// A kind, in every version of its API group.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Kind<'a> {
    /// It is empty for the core group.
    pub(crate) group: Cow<'a, str>,
    pub(crate) name: Cow<'a, str>,
}

impl<'a> Kind<'a> {
    pub(crate) fn new(group: &'a str, name: &'a str) -> Self {
        Self { group: if group == "extensions" { "networking.k8s.io" } else { group }.into(), name: name.into() }
    }

    pub(crate) fn of(api_version: &'a str, name: &'a str) -> Self {
        Self::new(api_version.split_once('/').map_or("", |(group, _)| group), name)
    }

    /// Reads a kind as a policy writes it: a primary kind's short name, or `Kind.group`.
    pub(crate) fn parse(text: &'a str) -> Option<Self> {
        let Some((name, group)) = text.split_once('.') else { return Self::primary().find(|kind| kind.name == text) };
        let is_name =
            name.starts_with(|c: char| c.is_ascii_uppercase()) && name.chars().all(|c| c.is_ascii_alphanumeric());
        let is_label =
            |label: &str| !label.is_empty() && label.chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '-'));
        (is_name && group.split('.').all(is_label)).then(|| Self::new(if group == "core" { "" } else { group }, name))
    }

    pub(crate) fn namespace() -> Kind<'static> {
        Kind::new("", "Namespace")
    }

    pub(crate) fn primary() -> impl Iterator<Item = Kind<'static>> {
        KINDS.iter().filter(|known| known.is_primary).map(KnownKind::kind)
    }

    pub(crate) fn in_families(families: Families) -> impl Iterator<Item = Kind<'static>> {
        KINDS.iter().filter(move |known| known.is_in(families)).map(KnownKind::kind)
    }

    /// The kinds outside the core group that some block judges with no `covers`. A slip of one is an error in a policy.
    pub(crate) fn with_views() -> impl Iterator<Item = Kind<'static>> {
        KINDS.iter().filter(|known| !known.views.is_empty() && !known.group.is_empty()).map(KnownKind::kind)
    }

    /// The kinds that this may be a slip of, among those with views and those of the families.
    /// It would pass for some other kind in their place.
    pub(crate) fn misspells(&self, covers: Families) -> impl Iterator<Item = Kind<'static>> {
        let (name, group) = (self.name.trim(), self.group.trim());
        let is_near = move |known: &Kind| {
            if name.eq_ignore_ascii_case(&known.name) {
                return group.is_empty() || strsim::damerau_levenshtein(group, &known.group) <= 1;
            }
            group == known.group && (!name.is_ascii() || strsim::damerau_levenshtein(name, &known.name) <= 1)
        };
        let judged = move || Self::with_views().chain(Self::in_families(covers));
        self.known().is_none().then(judged).into_iter().flatten().filter(is_near)
    }

    /// The known kind that this probably means, where it has that kind's plural, or its name in another group or case.
    pub(crate) fn resembles(&self) -> Option<Kind<'static>> {
        let is_meant = |known: &&KnownKind| {
            let kind = known.kind();
            let is_plural = self.name.eq_ignore_ascii_case(known.resource);
            let has_name = is_plural || self.name.eq_ignore_ascii_case(&kind.name);
            // Other projects reuse names such as `Service`, but their groups have dots.
            has_name && (kind.group.ends_with(&*self.group) || !self.group.contains('.'))
        };
        if self.known().is_some() { None } else { KINDS.iter().find(is_meant).map(KnownKind::kind) }
    }

    pub(crate) fn to_static(&self) -> Kind<'static> {
        Kind { group: self.group.to_string().into(), name: self.name.to_string().into() }
    }

    pub(crate) fn known(&self) -> Option<&'static KnownKind> {
        KnownKind::of(self)
    }

    pub(crate) fn is_in_table(&self) -> bool {
        self.known().is_some()
    }

    /// Whether it offers the view to any policy.
    pub(crate) fn offers(&self, view: View) -> bool {
        self.offers_under(Families::default(), view)
    }

    pub(crate) fn offers_under(&self, covers: Families, view: View) -> bool {
        self.known().is_some_and(|known| known.offers(view, covers))
    }

    /// Whether it holds hosts under some policy.
    pub(crate) fn may_hold_hosts(&self) -> bool {
        self.offers_under(Families::all(), View::Claims)
    }

    pub(crate) fn family(&self) -> Option<Family> {
        self.known()?.family
    }

    /// Its name, if it is in the table.
    pub(crate) fn known_name(&self) -> Option<&'static str> {
        self.known().map(|known| known.name)
    }

    /// Its plural in the API's paths, for a kind in the table.
    pub(crate) fn resource(&self) -> Option<&'static str> {
        self.known().map(|known| known.resource)
    }

    pub(crate) fn is_primary(&self) -> bool {
        self.known().is_some_and(|known| known.is_primary)
    }

    pub(crate) fn is_cluster_scoped(&self) -> bool {
        self.known().map_or_else(|| cluster_scoped::lists(self), |known| known.is_cluster_scoped)
    }

    /// `Kind.group`, even for a primary kind.
    pub(crate) fn to_full(&self) -> String {
        format!("{}.{}", self.name, if self.group.is_empty() { "core" } else { &self.group })
    }

    pub(crate) fn is_core(&self, name: &str) -> bool {
        self.group.is_empty() && self.name == name
    }
}

impl fmt::Display for Kind<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.is_primary() { formatter.write_str(&self.name) } else { formatter.write_str(&self.to_full()) }
    }
}
