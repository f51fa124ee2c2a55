//! Host names, which may be wildcards, and the patterns that judge them.

use std::borrow::Cow;
use std::fmt;

use smallvec::SmallVec;

/// How many labels a leading `*` in an object's host stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Depth {
    OneLabel,
    Any,
}

/// A host from an object, in lower case and without a final dot.
#[derive(Clone, Debug)]
pub(crate) struct Host<'a> {
    name: Cow<'a, str>,
    depth: Depth,
}

type Labels<'a> = SmallVec<[&'a str; 8]>;

impl<'a> Host<'a> {
    pub(crate) fn new(name: &'a str, depth: Depth) -> Self {
        let name = name.strip_suffix('.').unwrap_or(name);
        let has_capitals = name.bytes().any(|byte| byte.is_ascii_uppercase());
        Self { name: if has_capitals { name.to_ascii_lowercase().into() } else { name.into() }, depth }
    }

    pub(crate) fn to_static(&self) -> Host<'static> {
        Host { name: self.name.to_string().into(), depth: self.depth }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn is_wildcard(&self) -> bool {
        self.name.contains('*')
    }

    /// The wildcard that covers this name in a certificate or an Ingress.
    pub(crate) fn covering_wildcard(&self) -> Option<String> {
        self.name.split_once('.').map(|(_, parent)| format!("*.{parent}"))
    }

    /// The host at each depth that a pattern of `longest` labels can tell apart.
    fn spellings(&self, longest: usize) -> impl Iterator<Item = Labels<'_>> {
        let deepest = if self.depth == Depth::Any && self.name.starts_with('*') { longest } else { 0 };
        (0..=deepest).map(|extra| std::iter::repeat_n("*", extra).chain(self.name.split('.')).collect())
    }

    /// Whether every name that this host covers matches some pattern.
    pub(crate) fn is_within(&self, patterns: &[HostPattern]) -> bool {
        let longest = if self.is_wildcard() { patterns.iter().map(|pattern| pattern.0.len()).max() } else { None };
        let mut spellings = self.spellings(longest.unwrap_or(0));
        spellings
            .all(|labels| patterns.iter().any(|pattern| pattern.matches(&labels, |label, literal| label == literal)))
    }

    /// Whether any name that this host covers matches the pattern.
    pub(crate) fn overlaps(&self, pattern: &HostPattern) -> bool {
        let could_be = |label: &str, literal: &str| match label.rsplit_once('*') {
            Some((_, suffix)) => literal.ends_with(suffix),
            None => label == literal,
        };
        self.spellings(pattern.0.len()).any(|labels| pattern.matches(&labels, could_be))
    }
}

/// `*` is one label and `**` one or more.
#[derive(Clone, Debug)]
pub(crate) struct HostPattern(Vec<String>);

impl HostPattern {
    pub(crate) fn parse(text: &str) -> Result<Self, &'static str> {
        let text = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        let labels: Vec<String> = text.split('.').map(str::to_owned).collect();
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_*:\0".contains(c);
        for label in &labels {
            if label.contains('*') && label != "*" && label != "**" {
                return Err("a star stands for whole labels: write `*` for one and `**` for one or more");
            }
            if label.is_empty() || !label.chars().all(is_allowed) || text.contains(':') && text.contains('.') {
                return Err("write a DNS name such as *.example.com, with no scheme, port or path");
            }
        }
        Ok(Self(labels))
    }

    /// Greedy matching that returns only to the latest `**`, so it is never exponential.
    fn matches(&self, labels: &[&str], fits: impl Fn(&str, &str) -> bool) -> bool {
        let (mut step, mut at, mut resume) = (0, 0, None);
        while let Some(label) = labels.get(at) {
            match self.0.get(step).map(String::as_str) {
                Some("**") => resume = Some((step, at)),
                Some(part) if part == "*" || fits(label, part) => {}
                _ => {
                    let Some((star, taken)) = resume else { return false };
                    (step, at) = (star, taken + 1);
                    resume = Some((step, at));
                }
            }
            (step, at) = (step + 1, at + 1);
        }
        step == self.0.len()
    }
}

impl fmt::Display for HostPattern {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0.join("."))
    }
}
