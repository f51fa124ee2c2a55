//! Host names, which may be wildcards.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::HostPattern;
use crate::budget;

/// How many labels a leading `*` in an object's host stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Depth {
    OneLabel,
    Any,
}

/// A host from an object, in lower case and without a final dot.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Host<'a> {
    name: Cow<'a, str>,
    depth: Depth,
    /// The text that the object has, where `name` is only a wildcard that holds whatever that text matches.
    inexact: Option<Box<Inexact>>,
    /// Whether it comes from a setting that the object's controller may ignore.
    is_unsure: bool,
}

/// A way to write hosts that no wildcard says exactly.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Inexact {
    /// `*` and `?` stand anywhere in it, and match dots too.
    Glob(String),
    /// It may match any name, as a regular expression may.
    Opaque(String),
}

type Labels<'a> = SmallVec<[&'a str; 8]>;

impl<'a> Host<'a> {
    /// DNS has no longer name, so a search for the zones around a host can stop there.
    pub(crate) const MAX_LENGTH: usize = 253;

    pub(crate) fn new(name: &'a str, depth: Depth) -> Self {
        budget::spend_on_text(name);
        let name = name.strip_suffix('.').unwrap_or(name);
        let has_capitals = name.bytes().any(|byte| byte.is_ascii_uppercase());
        Self {
            name: if has_capitals { name.to_ascii_lowercase().into() } else { name.into() },
            depth: if name.starts_with('*') { depth } else { Depth::OneLabel },
            inexact: None,
            is_unsure: false,
        }
    }

    /// A host whose `*` and `?` may stand anywhere, and match dots too.
    pub(crate) fn glob(text: &'a str) -> Self {
        let host = Self::new(text, Depth::Any);
        let Some(last) = host.name.rfind(['*', '?']) else { return host };
        if host.name == "*" || (last == 0 && host.name.starts_with("*.")) {
            return host;
        }
        let zone = host.name[last..].find('.').map_or("", |dot| &host.name[last + dot..]);
        let inexact = Some(Box::new(Inexact::Glob(host.name.to_string())));
        Self { name: format!("*{zone}").into(), depth: Depth::Any, inexact, is_unsure: false }
    }

    /// Text that may stand for any host.
    pub(crate) fn opaque(text: &str) -> Self {
        Self { inexact: Some(Box::new(Inexact::Opaque(text.to_owned()))), ..Self::new("*", Depth::Any) }
    }

    pub(crate) fn to_static(&self) -> Host<'static> {
        budget::hold(16 + self.name.len() + self.inexact.as_ref().map_or(0, |_| 48 + self.written().len()));
        Host { name: self.name.to_string().into(), inexact: self.inexact.clone(), ..*self }
    }

    pub(crate) fn mark_unsure(&mut self) {
        self.is_unsure = true;
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// The host as a message shows it.
    pub(crate) fn written(&self) -> &str {
        match self.inexact.as_deref() {
            Some(Inexact::Glob(text) | Inexact::Opaque(text)) => text,
            None => &self.name,
        }
    }

    pub(crate) fn is_wildcard(&self) -> bool {
        self.name.contains('*')
    }

    pub(crate) fn spans_dots(&self) -> bool {
        self.depth == Depth::Any
    }

    /// Whether it certainly covers every name that `other` may. An inexact host covers only the same text.
    pub(crate) fn contains(&self, other: &Host) -> bool {
        budget::spend(2 + other.written().len() / 32);
        if self.is_unsure && !other.is_unsure {
            return false;
        }
        if self.inexact.is_some() || !self.name.starts_with('*') {
            return self.name == other.name && self.inexact == other.inexact;
        }
        let Some(start) = other.name.strip_suffix(&self.name[1..]).filter(|start| !start.is_empty()) else {
            return false;
        };
        self.spans_dots() || !(other.spans_dots() || start.contains('.'))
    }

    /// The name that it is filed under in an index. Of one that is too long for DNS, that is only the end.
    pub(crate) fn filed_name(&self) -> &str {
        &self.name[self.name.floor_char_boundary(self.name.len().saturating_sub(Self::MAX_LENGTH + 1))..]
    }

    /// The filed names of the hosts that could contain this one: its own, and each wildcard above it.
    pub(crate) fn enclosing_names(&self) -> impl Iterator<Item = String> {
        let name = self.filed_name();
        let zones = name.match_indices('.').map(|(dot, _)| &name[dot..]).chain([""]);
        let wildcards = zones.map(|zone| ["*", zone].concat()).filter(move |wildcard| wildcard != name);
        std::iter::once(name.to_owned()).chain(wildcards)
    }

    /// The wildcard that covers this name in a certificate or an Ingress.
    pub(crate) fn covering_wildcard(&self) -> Option<String> {
        self.name.split_once('.').map(|(_, parent)| format!("*.{parent}"))
    }

    /// The host at each depth that a pattern of `longest` labels can tell apart. A `*` in a label is any text with no dot.
    fn spellings(&self, longest: usize) -> impl Iterator<Item = Labels<'_>> {
        // A `?` is read as a `*`, and a glob with several of either as the wildcard that holds it. No pattern matches a `?` as a letter.
        let text = match self.inexact.as_deref() {
            Some(Inexact::Glob(text)) if text.matches(['*', '?']).count() == 1 => text.as_str(),
            _ => &self.name,
        };
        let deepest = if self.spans_dots() { longest } else { 0 };
        (0..=deepest).map(move |dots| {
            budget::spend(4 + text.len() / 4);
            let Some(star) = text.find(['*', '?']).filter(|_| dots > 0) else { return text.split('.').collect() };
            let (start, end) = (&text[..=star], &text[star..]);
            start.split('.').chain(std::iter::repeat_n("*", dots - 1)).chain(end.split('.')).collect()
        })
    }

    /// Whether every name that this host covers matches some pattern.
    pub(crate) fn is_within(&self, patterns: &[HostPattern]) -> bool {
        let longest = if self.is_wildcard() { patterns.iter().map(HostPattern::label_count).max() } else { None };
        self.spellings(longest.unwrap_or(0)).all(|labels| patterns.iter().any(|pattern| pattern.covers(&labels)))
    }

    /// Whether any name that this host covers matches the pattern.
    pub(crate) fn overlaps(&self, pattern: &HostPattern) -> bool {
        match self.inexact.as_deref() {
            Some(Inexact::Glob(text)) => pattern.meets_glob(text),
            _ => self.spellings(pattern.label_count()).any(|labels| pattern.meets(&labels)),
        }
    }
}
