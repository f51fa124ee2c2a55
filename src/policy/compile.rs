//! From a policy's text to its form for each cluster.

use std::sync::Arc;

use jiff::civil::Date;

use super::clusters::{self, Declared};
use super::entries::Entries;
use super::error::locate;
use super::{ClusterSet, Policy, PolicyError, ReadSource, file, sources};
use crate::checks::FleetBindings;
use crate::document::{Document, Node};
use crate::settings::{Definitions, Fleet, Mistake, Mistakes, Resolver};
use crate::yaml::{self, Dialect};

impl Policy {
    /// For a policy that holds no `exceptionLimits`, which alone need the date.
    pub(crate) fn load(file: &str, text: &str, read_source: ReadSource) -> Result<Self, PolicyError> {
        Self::load_for(ClusterSet::All, Date::MAX, file, text, read_source)
    }

    /// It has the default controllers, for a command that reads objects and judges none.
    pub(crate) fn with_no_rules() -> Result<Self, PolicyError> {
        Self::load("", "{version: 1, rules: []}", &|_| Ok(Vec::new()))
    }

    pub(crate) fn load_for(
        kept: ClusterSet,
        today: Date,
        file: &str,
        text: &str,
        read_source: ReadSource,
    ) -> Result<Self, PolicyError> {
        let document =
            yaml::read_one(text, Dialect::Settings).map_err(|error| PolicyError::of_syntax(file, text, error))?;
        let mistakes = Mistakes::default();
        for Mistake { span, message, help } in
            yaml::split(text).iter().flatten().filter_map(|chunk| chunk.refusal()).map(Into::into)
        {
            mistakes.notice(span, message, help);
        }
        let policy = compile(document.root(), read_source, kept, today, &mistakes)
            .map_err(|found| PolicyError::new(file, text, found))?;
        Ok(Self { file: file.into(), notices: locate(text, mistakes.take_notices()), ..policy })
    }
}

/// Verifies the file's form, and gives what its sources supply.
fn read_sources(
    root: Node,
    read_source: ReadSource,
    mistakes: &Mistakes,
) -> Result<Option<serde_json::Value>, Vec<Mistake>> {
    if !root.is_map() || root.get("apiVersion").is_written() {
        let help = "a policy starts with `version: 1` and lists `rules`; `fleetgate init` writes one";
        mistakes.add(root, "this is no policy file", help);
        mistakes.check()?;
    }
    file::FORM.verify(root, mistakes);
    mistakes.check()?;
    let sourced = sources::read(root, read_source, mistakes);
    if sourced.is_none() {
        mistakes.check()?;
    }
    Ok(sourced)
}

fn compile(
    root: Node,
    read_source: ReadSource,
    kept: ClusterSet,
    today: Date,
    mistakes: &Mistakes,
) -> Result<Policy, Vec<Mistake>> {
    let sourced = read_sources(root, read_source, mistakes)?;
    let supplement = sourced.as_ref().map(Document::from_value).unwrap_or_default();
    let (top, named) = clusters::declared([supplement.root(), root], mistakes);
    let fleet = Fleet::new(root, top.definitions, named.values().map(|cluster| &cluster.definitions), mistakes);

    // A policy that declares no clusters has one, with no name.
    let unnamed = Declared::default();
    let mut declared: Vec<_> = named.iter().map(|(name, cluster)| (Some(*name), cluster)).collect();
    if declared.is_empty() {
        declared.push((None, &unnamed));
    }
    let resolvers: Vec<_> =
        declared.iter().map(|(name, cluster)| Resolver::new(&fleet, *name, &cluster.definitions)).collect();
    let described =
        declared.iter().zip(&resolvers).map(|((name, own), resolver)| clusters::describe(*name, own, resolver));
    let described: Vec<_> = described.collect();
    let manifests =
        named.iter().zip(&resolvers).map(|((name, own), resolver)| ((*name).to_owned(), own.manifests(resolver)));
    let manifests = manifests.collect();
    let bindings = Arc::new(FleetBindings::new(described.clone()));

    let (mut entries, mut compiled) =
        (Entries::new(root, named.keys().copied().collect(), today, mistakes), Vec::new());
    for (resolver, cluster) in resolvers.iter().zip(&described) {
        let policy = entries.for_cluster(resolver, clusters::environment(resolver, cluster, &bindings));
        if kept.holds(policy.name()) {
            compiled.push(Arc::new(policy));
        }
    }

    // What no cluster selects today is read with any cluster's names.
    let mut any = Definitions::default();
    for cluster in named.values() {
        any.vars.extend(&cluster.definitions.vars);
        any.networks.extend(&cluster.definitions.networks);
    }
    let (rules, exceptions) = entries.into_all(&Resolver::new(&fleet, named.keys().next().copied(), &any));
    mistakes.check()?;
    Ok(Policy {
        file: Arc::default(),
        notices: Vec::new(),
        clusters: compiled,
        manifests,
        exceptions,
        rule_names: rules.iter().map(|rule| rule.name.clone()).collect(),
        check_ids: rules.iter().flat_map(|rule| rule.check_ids()).map(str::to_owned).collect(),
        rendered: sourced.as_ref().map(|sourced| sources::render(root, sourced)),
    })
}
