//! Finding the few rules that could match an object, among many.

use std::collections::HashMap;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Exception, Rule, Selector};
use crate::kinds::{Kind, Object};
use crate::settings::List;
use crate::values::Glob;

/// A rule in one cluster.
pub(crate) struct ClusterRule {
    pub(crate) rule: Arc<Rule>,
    /// False where `exclude` is about other clusters.
    pub(super) excludes: bool,
    pub(crate) exceptions: Vec<Arc<Exception>>,
}

impl ClusterRule {
    pub(crate) fn exclude(&self) -> Option<&Selector> {
        self.rule.exclude.as_ref().filter(|_| self.excludes)
    }

    pub(crate) fn selectors(&self) -> impl Iterator<Item = &Selector> {
        let of_exceptions = self.exceptions.iter().map(|exception| &exception.selector);
        std::iter::once(&self.rule.selector).chain(self.exclude()).chain(of_exceptions)
    }
}

/// Rules filed under the fixed text that their patterns start or end with.
#[derive(Default)]
struct Affixes {
    prefixes: HashMap<String, Vec<u32>>,
    suffixes: HashMap<String, Vec<u32>>,
    /// The lengths of those texts, so that a lookup tries only these.
    prefix_lengths: Vec<usize>,
    suffix_lengths: Vec<usize>,
}

impl Affixes {
    /// False if some pattern has neither, and the rule must be tried on every object.
    fn file(&mut self, patterns: Option<&List<Glob>>, rule: u32) -> bool {
        let has_affix = |pattern: &Glob| pattern.ends() != ("", "");
        let Some(patterns) = patterns.and_then(List::as_fixed).filter(|patterns| patterns.iter().all(has_affix)) else {
            return false;
        };
        for (prefix, suffix) in patterns.iter().map(Glob::ends) {
            let (table, lengths, text) = if prefix.len() >= suffix.len() {
                (&mut self.prefixes, &mut self.prefix_lengths, prefix)
            } else {
                (&mut self.suffixes, &mut self.suffix_lengths, suffix)
            };
            table.entry(text.to_owned()).or_default().push(rule);
            if !lengths.contains(&text.len()) {
                lengths.push(text.len());
            }
        }
        true
    }

    /// Every rule, if the text is not known.
    fn find(&self, text: Option<&str>, found: &mut SmallVec<[u32; 16]>) {
        let Some(text) = text else {
            return found.extend(self.prefixes.values().chain(self.suffixes.values()).flatten().copied());
        };
        let by_prefix = self.prefix_lengths.iter().filter_map(|length| self.prefixes.get(text.get(..*length)?));
        let by_suffix = self
            .suffix_lengths
            .iter()
            .filter_map(|length| self.suffixes.get(text.get(text.len().checked_sub(*length)?..)?));
        found.extend(by_prefix.chain(by_suffix).flatten().copied());
    }
}

/// The rules that see one kind, by their places in the file.
#[derive(Default)]
struct OfKind {
    by_namespace: Affixes,
    by_name: Affixes,
    others: Vec<u32>,
}

/// The rules of one cluster, filed by kind, namespace and name.
pub(crate) struct RuleIndex {
    rules: Vec<ClusterRule>,
    kinds: Vec<(Kind<'static>, OfKind)>,
}

impl RuleIndex {
    pub(super) fn new(rules: Vec<ClusterRule>) -> Self {
        let mut kinds = std::collections::BTreeMap::<&Kind, OfKind>::new();
        for (ClusterRule { rule, .. }, number) in rules.iter().zip(0..) {
            for kind in &rule.kinds {
                let table = kinds.entry(kind).or_default();
                let Selector { namespaces, names, .. } = &rule.selector;
                if !table.by_namespace.file(namespaces.as_ref(), number) && !table.by_name.file(names.as_ref(), number)
                {
                    table.others.push(number);
                }
            }
        }
        Self { kinds: kinds.into_iter().map(|(kind, table)| (kind.to_static(), table)).collect(), rules }
    }

    pub(crate) fn all(&self) -> &[ClusterRule] {
        &self.rules
    }

    pub(super) fn kinds(&self) -> impl Iterator<Item = &Kind<'static>> {
        self.kinds.iter().map(|(kind, _)| kind)
    }

    /// In file order. Their selectors are yet to be tried.
    pub(crate) fn candidates(&self, object: &Object) -> impl Iterator<Item = &ClusterRule> + use<'_> {
        let mut found = SmallVec::new();
        if let Some((_, table)) = self.kinds.iter().find(|(kind, _)| *kind == object.kind) {
            found.extend_from_slice(&table.others);
            table.by_namespace.find(object.place.namespace(), &mut found);
            table.by_name.find(object.name_field().text_or_empty().ok(), &mut found);
            found.sort_unstable();
            found.dedup();
        }
        found.into_iter().filter_map(|number| self.rules.get(number as usize))
    }
}
