//! Following the entry points through Flux and Argo CD, until all that they deploy is rendered.
//!
//! Any step may bring the ConfigMap or the source that another needs. So, as in a cluster, steps are taken again until
//! nothing changes. That costs little, since a build whose files are the same does not run twice.

use std::collections::{HashMap, HashSet, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use super::catalog::Catalog;
use super::entry::Unit;
use super::manifest::Manifest;
use super::problem::Problem;
use super::step::{Outcome, Step};
use super::{Audience, Renderer, deployer, flux, roots};
use crate::kinds::Kind;
use crate::manifests::Deployer;

const DEEPEST: usize = 10;
const MOST_STEPS: usize = 20_000;
const MOST_ROUNDS: usize = 100;

/// What makes two steps the same. A deployer that deploys itself is met again, and is not followed again.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Unit(usize),
    /// It has the scope, the kind, the name and the `spec`.
    Deployer(usize, Kind<'static>, String, Arc<str>),
}

/// A step, as it is reached from an entry point.
#[derive(Clone)]
pub(super) struct Node {
    key: Key,
    /// The unit that it is, or that it comes from.
    unit: usize,
    deployer: Option<(Deployer, Manifest)>,
    /// What leads to it, and then itself.
    chain: String,
    depth: usize,
}

/// A step that has been taken.
struct Taken {
    outcome: Outcome,
    /// The deployers among its objects, each with its key.
    deployers: Vec<(Key, Deployer, Manifest)>,
}

/// What one cluster gets.
pub(super) struct Follower<'r> {
    renderer: &'r Renderer,
    audience: &'r Audience,
    units: &'r [Unit],
    /// From the top of their checkouts.
    entry_points: Vec<PathBuf>,
    taken: HashMap<Key, Taken>,
}

impl Node {
    /// The chain of one of its objects.
    pub(super) fn chain_of(&self, manifest: &Manifest) -> String {
        if self.deployer.is_none() && manifest.via.starts_with(&self.chain) {
            manifest.via.to_string()
        } else if manifest.via.is_empty() {
            self.chain.clone()
        } else {
            format!("{} > {}", self.chain, manifest.via)
        }
    }

    /// The unit's place, if it is one.
    pub(super) fn unit(&self) -> Option<usize> {
        self.deployer.is_none().then_some(self.unit)
    }
}

impl<'r> Follower<'r> {
    pub(super) fn new(
        renderer: &'r Renderer,
        audience: &'r Audience,
        units: &'r [Unit],
        entry_points: Vec<PathBuf>,
    ) -> Self {
        Self { renderer, audience, units, entry_points, taken: HashMap::new() }
    }

    /// Each step that counts, with its outcome, and the problem that ended the search early, if one did.
    pub(super) fn run(mut self) -> (Vec<(Node, Outcome)>, Option<Problem>) {
        let node = |(unit, own): (usize, &Unit)| Node {
            key: Key::Unit(unit),
            unit,
            deployer: None,
            chain: own.shown(),
            depth: 0,
        };
        let mut roots = Vec::from_iter(self.units.iter().enumerate().map(node));
        let unit_count = |roots: &[Node]| roots.iter().filter_map(Node::unit).count();
        let problem = loop {
            if let Err(problem) = self.settle(&roots) {
                break Some(problem);
            }
            let fewer = roots::without_deployed_units(&self, self.units, &roots);
            if unit_count(&fewer) == unit_count(&roots) {
                break None;
            }
            roots = fewer;
        };
        let nodes = self.reached(&roots);
        (
            nodes
                .into_iter()
                .filter_map(|node| self.taken.remove(&node.key).map(|taken| (node, taken.outcome)))
                .collect(),
            problem,
        )
    }

    /// The steps that these lead to, as far as they have been taken, each by its shortest way.
    pub(super) fn reached(&self, roots: &[Node]) -> Vec<Node> {
        let (mut nodes, mut pending) = (Vec::new(), VecDeque::from_iter(roots.iter().cloned()));
        let mut seen = HashSet::<_>::from_iter(roots.iter().map(|root| &root.key));
        while let Some(node) = pending.pop_front() {
            pending.extend(self.deployers_of(&node).filter(|(key, _)| seen.insert(key)).map(|(_, child)| child));
            nodes.push(node);
        }
        nodes
    }

    /// The steps that one leads to directly.
    pub(super) fn children(&self, parent: &Node) -> Vec<Node> {
        self.deployers_of(parent).map(|(_, node)| node).collect()
    }

    fn deployers_of<'f>(&'f self, parent: &Node) -> impl Iterator<Item = (&'f Key, Node)> {
        self.taken.get(&parent.key).into_iter().flat_map(|taken| &taken.deployers).map(move |(key, sort, manifest)| {
            let chain = format!("{} > {}", parent.chain_of(manifest), manifest.object.described());
            let deployer = Some((*sort, manifest.clone()));
            (key, Node { key: key.clone(), unit: parent.unit, deployer, chain, depth: parent.depth + 1 })
        })
    }

    /// Takes steps until each has been taken with the answers that the catalog now gives.
    fn settle(&mut self, roots: &[Node]) -> Result<(), Problem> {
        let mut round = 0;
        loop {
            let nodes = self.reached(roots);
            let catalog = self.catalog(&nodes);
            let is_stale =
                |taken: &Taken| taken.outcome.queries.iter().any(|(query, answer)| catalog.answer(query) != *answer);
            let mut due = Vec::from_iter(nodes.iter().filter(|node| self.taken.get(&node.key).is_none_or(is_stale)));
            let Some(last) = due.last() else { return Ok(()) };
            round += 1;
            if let Some((_, manifest)) = last
                .deployer
                .as_ref()
                .filter(|_| last.depth > DEEPEST || nodes.len() > MOST_STEPS || round > MOST_ROUNDS)
            {
                let message = format!(
                    "deployments go on without end, so the rest is not judged; look for a cycle (the limits are {DEEPEST} levels and {MOST_STEPS} steps)"
                );
                return Err(Problem::error(&manifest.root(), message).of(&manifest.object.described(), false));
            }
            // Charts come last, since they are slow, may be fetched, and seldom bring what others need.
            let is_release = |node: &&Node| matches!(node.deployer, Some((Deployer::HelmRelease, _)));
            if !due.iter().all(is_release) {
                due.retain(|node| !is_release(node));
            }
            let taken: Vec<_> =
                due.par_iter().with_max_len(1).map(|node| (node.key.clone(), self.take(node, &catalog))).collect();
            self.taken.extend(taken);
        }
    }

    fn catalog(&self, nodes: &[Node]) -> Catalog {
        let mut catalog = Catalog::default();
        for node in nodes {
            let unit = &self.units[node.unit];
            if let Some((Deployer::FluxKustomization, manifest)) = &node.deployer {
                flux::note_own_source(&mut catalog, unit.scope, manifest, &unit.checkout, &self.entry_points);
            }
            for manifest in self.taken.get(&node.key).into_iter().flat_map(|taken| &taken.outcome.manifests) {
                flux::note(&mut catalog, unit.scope, manifest);
            }
        }
        catalog
    }

    fn take(&self, node: &Node, catalog: &Catalog) -> Taken {
        let unit = &self.units[node.unit];
        let step = Step::new(self.renderer, &unit.checkout, self.audience, catalog, unit.scope);
        let outcome = match &node.deployer {
            Some((sort, manifest)) => {
                step.take(&manifest.object.described(), |step| deployer::render(step, *sort, manifest))
            }
            None => step.take(&node.chain, |step| unit.render(step)),
        };
        let as_deployer = |manifest: &Manifest| {
            let (object, sort) = (&manifest.object, Deployer::of(&manifest.object.kind)?);
            // kustomize sorts the keys of what it passes on.
            let mut spec = object.value()["spec"].clone();
            spec.sort_all_objects();
            let key = Key::Deployer(unit.scope, object.kind.clone(), object.described(), spec.to_string().into());
            Some((key, sort, manifest.clone()))
        };
        Taken { deployers: outcome.manifests.iter().filter_map(as_deployer).collect(), outcome }
    }

    /// The files that these steps deploy.
    pub(super) fn files_deployed_by<'n>(&self, nodes: impl IntoIterator<Item = &'n Node>) -> HashSet<&Path> {
        let taken = nodes.into_iter().filter_map(|node| self.taken.get(&node.key));
        taken.flat_map(|taken| &taken.outcome.deployed).map(PathBuf::as_path).collect()
    }
}
