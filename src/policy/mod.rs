//! The policy file, and its compiled, immutable form.

mod clusters;
mod compile;
mod entries;
mod error;
mod exception;
mod exception_limits;
mod file;
mod index;
mod rule;
mod seen_kinds;
mod selector;
mod sources;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

pub(crate) use error::{LocatedMistake, PolicyError};
pub(crate) use exception::Exception;
pub(crate) use file::FORM;
pub(crate) use index::{ClusterRule, RuleIndex};
pub(crate) use rule::{Mode, Mutate, Rule};
pub(crate) use selector::{Condition, Selector};
pub(crate) use sources::ReadSource;

use crate::checks::Environment;
use crate::kinds::{Kind, View};
use crate::model::FactKind;
use crate::values::Glob;
use crate::values::text::{quoted, suggestion};
use crate::views::Families;

pub(crate) const STARTER: &str = include_str!("../../policies/starter.yaml");

/// A policy file, compiled for its clusters.
pub(crate) struct Policy {
    pub(crate) file: Arc<str>,
    /// The probable mistakes that do not keep it from loading.
    pub(crate) notices: Vec<LocatedMistake>,
    /// One for each cluster that is held, or a single one with no name.
    pub(crate) clusters: Vec<Arc<ClusterPolicy>>,
    /// Every cluster by its name, held or not, with the paths that it deploys.
    pub(crate) manifests: BTreeMap<String, Vec<String>>,
    /// In file order, whether or not a cluster uses them.
    pub(crate) rule_names: Vec<Arc<str>>,
    pub(crate) exceptions: Vec<Arc<Exception>>,
    pub(crate) check_ids: BTreeSet<String>,
    /// The same policy with no `sources`, if it has some.
    pub(crate) rendered: Option<serde_json::Value>,
}

/// Which clusters stay in memory. All are compiled, so that every door finds the same mistakes.
#[derive(Clone, Copy)]
pub(crate) enum ClusterSet<'a> {
    All,
    Only(Option<&'a str>),
}

impl ClusterSet<'_> {
    fn holds(self, name: Option<&str>) -> bool {
        match self {
            Self::All => true,
            Self::Only(only) => only == name,
        }
    }
}

/// The policy as one cluster sees it.
pub(crate) struct ClusterPolicy {
    pub(crate) environment: Environment,
    pub(crate) rules: RuleIndex,
    pub(crate) exceptions: Vec<Arc<Exception>>,
    /// The names of the rules that are for other clusters.
    pub(crate) other_rules: Vec<Arc<str>>,
    pub(crate) solver_users: Vec<Glob>,
    pub(crate) needs: BTreeSet<FactKind>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum ClusterError {
    #[error("the policy declares clusters, so name one with --cluster; {0}")]
    Unnamed(String),
    #[error("the policy has no cluster {0}; {1}")]
    Unknown(String, String),
    #[error("the policy declares no clusters, so --cluster {0} names none; remove the flag, or add `clusters`")]
    NoneDeclared(String),
}

impl Policy {
    pub(crate) fn cluster(&self, name: Option<&str>) -> Result<&Arc<ClusterPolicy>, ClusterError> {
        let names = || self.manifests.keys().map(String::as_str);
        self.clusters.iter().find(|cluster| cluster.name() == name).ok_or_else(|| match name {
            None => ClusterError::Unnamed(suggestion("", names())),
            Some(name) if names().next().is_none() => ClusterError::NoneDeclared(quoted(name)),
            Some(name) => ClusterError::Unknown(quoted(name), suggestion(name, names())),
        })
    }
}

impl ClusterPolicy {
    pub(crate) fn name(&self) -> Option<&str> {
        self.environment.cluster.name.as_deref()
    }

    pub(crate) fn kinds(&self) -> impl Iterator<Item = &Kind<'static>> {
        self.rules.kinds()
    }

    /// Whether some rule has `requireIsolation`.
    pub(crate) fn requires_isolation(&self) -> bool {
        self.needs.contains(&FactKind::Isolation)
    }

    /// The kinds that can isolate a namespace, if some rule requires that.
    pub(crate) fn isolating_kinds(&self) -> impl Iterator<Item = Kind<'static>> {
        View::Isolation.kinds(self.covers()).filter(|_| self.requires_isolation())
    }

    pub(crate) fn covers(&self) -> Families {
        self.environment.controllers.covers
    }

    /// Whether a rule would judge a kind, or judge more of it, if its family were covered.
    pub(crate) fn would_judge(&self, rule: &Rule, kind: &Kind) -> bool {
        kind.known().is_some_and(|known| !known.is_in(self.covers()) && seen_kinds::would_judge(rule, known))
    }

    /// The kinds of which that is so for some rule.
    pub(crate) fn uncovered_kinds(&self) -> impl Iterator<Item = Kind<'static>> {
        let is_missed = |kind: &Kind| self.rules.all().iter().any(|own| self.would_judge(&own.rule, kind));
        Kind::in_families(Families::all()).filter(is_missed)
    }

    /// The kinds of object that its facts come from.
    pub(crate) fn fact_kinds(&self) -> BTreeSet<Kind<'static>> {
        let checks = self.rules.all().iter().flat_map(|in_cluster| in_cluster.rule.checks());
        let mut kinds: BTreeSet<_> = checks.filter_map(|check| check.needs()).flat_map(|(_, kinds)| kinds).collect();
        if self.needs.contains(&FactKind::Namespaces) {
            kinds.insert(Kind::namespace());
        }
        kinds
    }
}
