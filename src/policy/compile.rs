//! From a policy's text to its form for each cluster.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use super::selector::ClusterCondition;
use super::{
    ClusterPolicy, ClusterRule, ClusterSet, Exception, Policy, PolicyError, ReadSource, Rule, RuleIndex, exception,
    file, rule, sources,
};
use crate::document::{Document, Node};
use crate::model::{Cluster, Environment, FactKind};
use crate::settings::{Definitions, Field, Fleet, Mistake, Mistakes, Resolver, Setting, scalar_text};
use crate::values::Glob;
use crate::values::text::{quoted, suggestion};
use crate::yaml::{self, Dialect};

impl Policy {
    pub(crate) fn load(file: &str, text: &str, read_source: ReadSource) -> Result<Self, PolicyError> {
        Self::load_for(ClusterSet::All, file, text, read_source)
    }

    pub(crate) fn load_for(
        kept: ClusterSet,
        file: &str,
        text: &str,
        read_source: ReadSource,
    ) -> Result<Self, PolicyError> {
        let document =
            yaml::read_one(text, Dialect::Settings).map_err(|error| PolicyError::of_syntax(file, text, error))?;
        compile(document.root(), read_source, kept).map_err(|mistakes| PolicyError::new(file, text, mistakes))
    }
}

/// One cluster's entries, in the file and from its sources.
#[derive(Default)]
struct Declared<'p> {
    definitions: Definitions<'p>,
    labels: Vec<Node<'p>>,
}

impl<'p> Declared<'p> {
    fn add(&mut self, parent: Node<'p>, mistakes: &Mistakes) {
        for var in parent.get(file::VARS.key).children() {
            if matches!(var.key(), "cluster" | "namespace" | "name") {
                mistakes.add(var, format!("${{{}}} is built in", var.key()), "give this var another name");
            }
            self.definitions.vars.insert(var.key(), var);
        }
        for network in parent.get(file::NETWORKS.key).children() {
            if !network.key().contains(char::is_alphabetic) || network.key().contains([':', '/', ',', ' ']) {
                mistakes.add(
                    network,
                    format!("{} cannot name a network", quoted(network.key())),
                    "give it at least one letter, and no space, comma, colon or slash",
                );
            }
            self.definitions.networks.insert(network.key(), network);
        }
        self.labels.extend(parent.get(file::LABELS.key).children());
    }
}

fn compile(root: Node, read_source: ReadSource, kept: ClusterSet) -> Result<Policy, Vec<Mistake>> {
    let mistakes = Mistakes::default();
    if !root.is_map() || root.get("apiVersion").is_written() {
        mistakes.add(
            root,
            "this is no policy file",
            "a policy starts with `version: 1` and lists `rules`; `fleetgate init` writes one",
        );
        mistakes.check()?;
    }
    let is_readable = file::FORM.verify(root, &mistakes);
    let sourced = if is_readable { sources::read(root, read_source, &mistakes) } else { None };
    if !is_readable || (sourced.is_none() && root.get(sources::SETTING.key).is_written()) {
        mistakes.check()?;
    }
    let supplement = sourced.as_ref().map(Document::from_value).unwrap_or_default();

    let (mut top, mut clusters) = (Declared::default(), BTreeMap::<&str, Declared>::new());
    for part in [supplement.root(), root] {
        top.add(part, &mistakes);
        part.get(file::CLUSTERS.key)
            .children()
            .for_each(|cluster| clusters.entry(cluster.key()).or_default().add(cluster, &mistakes));
    }
    let fleet = Fleet::new(top.definitions, clusters.values().map(|cluster| &cluster.definitions), &mistakes);
    let nothing = Declared::default();
    let declared: Vec<_> = match clusters.is_empty() {
        true => vec![(None, &nothing)],
        false => clusters.iter().map(|(name, cluster)| (Some(*name), cluster)).collect(),
    };
    let resolvers: Vec<_> =
        declared.iter().map(|(name, cluster)| Resolver::new(&fleet, *name, &cluster.definitions)).collect();
    let described: Arc<[_]> =
        declared.iter().zip(&resolvers).map(|((name, cluster), resolver)| describe(*name, cluster, resolver)).collect();

    let mut compiler = Compiler::new(root, clusters.keys().copied().collect(), &mistakes);
    let compiled = resolvers
        .iter()
        .zip(&*described)
        .map(|(resolver, cluster)| Arc::new(compiler.for_cluster(resolver, cluster, &described)));
    let is_kept = |cluster: &Arc<ClusterPolicy>| match kept {
        ClusterSet::All => true,
        ClusterSet::Only(name) => cluster.name() == name,
    };
    let compiled = compiled.filter(is_kept).collect();

    // What no cluster selects today is still read, with any cluster's names, to find its mistakes now.
    let mut any = Definitions::default();
    for cluster in clusters.values() {
        any.vars.extend(&cluster.definitions.vars);
        any.networks.extend(&cluster.definitions.networks);
    }
    let resolver = Resolver::new(&fleet, clusters.keys().next().copied(), &any);
    let policy = compiler.finish(&resolver, compiled);
    mistakes.check()?;
    Ok(Policy { rendered: sourced.as_ref().map(|sourced| sources::render(root, sourced)), ..policy })
}

fn describe<'p>(name: Option<&str>, declared: &Declared<'p>, resolver: &'p Resolver<'p>) -> Arc<Cluster> {
    let labels =
        declared.labels.iter().map(|label| (label.key().to_owned(), resolver.field(*label).text().unwrap_or_default()));
    Arc::new(Cluster {
        name: name.map(str::to_owned),
        labels: labels.collect(),
        vars: resolver.vars().map(|(name, node)| (name.to_owned(), resolver.field(node).value())).collect(),
        networks: resolver.networks().map(|(name, addresses)| (name.to_owned(), addresses)).collect(),
    })
}

/// A part of the file. It is read once if it uses nothing that a cluster defines, else once for each.
struct Part<T> {
    shared: Option<Arc<T>>,
    first: Option<Arc<T>>,
}

impl<T> Default for Part<T> {
    fn default() -> Self {
        Self { shared: None, first: None }
    }
}

impl<T> Part<T> {
    fn get(&mut self, resolver: &Resolver, read: impl FnOnce() -> T) -> Arc<T> {
        self.shared.clone().unwrap_or_else(|| {
            let (value, is_local) = resolver.tracking(|| Arc::new(read()));
            self.shared = (!is_local).then(|| value.clone());
            self.first.get_or_insert_with(|| value.clone());
            value
        })
    }

    fn any(&mut self, read: impl FnOnce() -> T) -> Arc<T> {
        self.first.get_or_insert_with(|| Arc::new(read())).clone()
    }
}

struct RuleEntry<'p> {
    name: Arc<str>,
    node: Node<'p>,
    conditions: Part<[ClusterCondition; 2]>,
    rule: Part<Rule>,
}

struct ExceptionEntry<'p> {
    node: Node<'p>,
    /// Places in the list of rules.
    rules: Vec<usize>,
    condition: Part<ClusterCondition>,
    exception: Part<Exception>,
}

struct Compiler<'p> {
    root: Node<'p>,
    cluster_names: Vec<&'p str>,
    rules: Vec<RuleEntry<'p>>,
    exceptions: Vec<ExceptionEntry<'p>>,
}

/// The place of each entry of a list, by its name.
fn by_name(list: Node, noun: &str, mistakes: &Mistakes) -> HashMap<String, usize> {
    let mut places = HashMap::new();
    for (place, field) in list.children().map(|entry| entry.get("name")).enumerate() {
        let name = scalar_text(field);
        if name.is_empty()
            || name.len() > 253
            || name.contains(crate::values::text::is_disruptive)
            || name.contains("${")
        {
            mistakes.add(
                field,
                format!("{} cannot name {noun}", quoted(&name)),
                "use a short name on one line, with no variables",
            );
        }
        if places.insert(name.to_string(), place).is_some() {
            mistakes.add(field, format!("{noun} named {} comes earlier", quoted(&name)), "give each its own name");
        }
    }
    places
}

impl<'p> Compiler<'p> {
    fn new(root: Node<'p>, cluster_names: Vec<&'p str>, mistakes: &Mistakes) -> Self {
        let (rules, exceptions) = (root.get(file::RULES.key), root.get(file::EXCEPTIONS.key));
        let places = by_name(rules, "a rule", mistakes);
        by_name(exceptions, "an exception", mistakes);
        let place = |item: Node| {
            let name = scalar_text(item);
            if !places.contains_key(&*name) {
                let known: BTreeSet<_> = places.keys().map(String::as_str).collect();
                mistakes.add(item, format!("unknown rule {}", quoted(&name)), suggestion(&name, known));
            }
            places.get(&*name).copied()
        };
        let exception = |node: Node<'p>| {
            let list = node.get(exception::RULES.key);
            let rules: BTreeSet<_> =
                list.children().chain((!list.is_list()).then_some(list)).filter_map(place).collect();
            ExceptionEntry {
                node,
                rules: rules.into_iter().collect(),
                condition: Part::default(),
                exception: Part::default(),
            }
        };
        Self {
            root,
            cluster_names,
            rules: rules
                .children()
                .map(|node| RuleEntry {
                    name: scalar_text(node.get(rule::NAME.key)).into(),
                    node,
                    conditions: Part::default(),
                    rule: Part::default(),
                })
                .collect(),
            exceptions: exceptions.children().map(exception).collect(),
        }
    }

    fn for_cluster<'s>(
        &mut self,
        resolver: &'s Resolver<'s>,
        cluster: &Arc<Cluster>,
        all: &Arc<[Arc<Cluster>]>,
    ) -> ClusterPolicy
    where
        'p: 's,
    {
        let names = &self.cluster_names;
        let apply = |entry: &mut RuleEntry<'p>| {
            let field = resolver.field(entry.node);
            let conditions = entry.conditions.get(resolver, || {
                [rule::MATCH, rule::EXCLUDE].map(|key| ClusterCondition::read(field.get(&key), names))
            });
            let [matched, excluded] = &*conditions;
            let excludes = excluded.holds(cluster);
            (matched.holds(cluster) && !(excludes && excluded.stands_alone)).then(|| ClusterRule {
                rule: entry.rule.get(resolver, || Rule::read(field)),
                excludes,
                exceptions: Vec::new(),
            })
        };
        let mut rules: Vec<_> = self.rules.iter_mut().map(apply).collect();
        let mut exceptions = Vec::new();
        for entry in &mut self.exceptions {
            let field = resolver.field(entry.node);
            let condition =
                entry.condition.get(resolver, || ClusterCondition::read(field.get(&exception::MATCH), names));
            if condition.holds(cluster) && entry.rules.iter().any(|place| rules[*place].is_some()) {
                let exception = entry.exception.get(resolver, || Exception::read(field));
                for place in &entry.rules {
                    rules[*place].iter_mut().for_each(|applied| applied.exceptions.push(exception.clone()));
                }
                exceptions.push(exception);
            }
        }
        let other_rules = self
            .rules
            .iter()
            .zip(&rules)
            .filter(|(_, applied)| applied.is_none())
            .map(|(entry, _)| entry.name.clone())
            .collect();
        let rules: Vec<_> = rules.into_iter().flatten().collect();
        let strings = |setting: Setting, default: &str| {
            resolver.field(self.root).get(&setting).map_or_else(|| vec![default.to_owned()], Field::strings)
        };
        let solver_users = strings(file::SOLVER_USERS, "system:serviceaccount:cert-manager:cert-manager");
        ClusterPolicy {
            environment: Environment {
                cluster: cluster.clone(),
                clusters: if cluster.name.is_some() { all.clone() } else { Arc::default() },
                alb_classes: strings(file::ALB_CLASSES, "alb"),
                nginx_classes: strings(file::NGINX_CLASSES, "nginx"),
                expressions: OnceLock::new(),
            },
            needs: needs(&rules),
            rules: RuleIndex::new(rules),
            exceptions,
            other_rules,
            solver_users: solver_users.iter().map(|user| Glob::new(user)).collect(),
        }
    }

    fn finish<'s>(mut self, resolver: &'s Resolver<'s>, clusters: Vec<Arc<ClusterPolicy>>) -> Policy
    where
        'p: 's,
    {
        let rules: Vec<_> =
            self.rules.iter_mut().map(|entry| entry.rule.any(|| Rule::read(resolver.field(entry.node)))).collect();
        let verify = |entry: &mut ExceptionEntry<'p>| {
            let field = resolver.field(entry.node);
            let exception = entry.exception.any(|| Exception::read(field));
            if !entry.rules.is_empty() {
                exception.verify_against(field, &entry.rules.iter().map(|place| &*rules[*place]).collect::<Vec<_>>());
            }
            exception
        };
        Policy {
            clusters,
            cluster_names: self.cluster_names.iter().map(|name| (*name).to_owned()).collect(),
            exceptions: self.exceptions.iter_mut().map(verify).collect(),
            rule_names: rules.iter().map(|rule| rule.name.clone()).collect(),
            check_ids: rules.iter().flat_map(|rule| rule.check_ids()).map(str::to_owned).collect(),
            rendered: None,
        }
    }
}

fn needs(rules: &[ClusterRule]) -> BTreeSet<FactKind> {
    let mut needs = BTreeSet::new();
    for applied in rules {
        needs.extend(applied.rule.checks().filter_map(|check| check.needs));
        needs.extend(
            applied.selectors().any(|selector| selector.namespace_labels.is_some()).then_some(FactKind::Namespaces),
        );
        let reads_pools = applied.rule.checks().any(|check| check.binds_scale)
            && applied.selectors().any(|selector| selector.reads_content());
        needs.extend(reads_pools.then_some(FactKind::NodePools));
    }
    needs
}
