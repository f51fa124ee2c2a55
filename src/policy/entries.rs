//! The lists of rules and exceptions, and the part of them that each cluster gets.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use jiff::civil::Date;

use super::exception_limits::ExceptionLimits;
use super::selector::ClusterCondition;
use super::{ClusterPolicy, ClusterRule, Exception, Rule, RuleIndex, exception, file, rule};
use crate::checks::{Environment, Write};
use crate::document::Node;
use crate::model::FactKind;
use crate::settings::{Field, Mistakes, Resolver, scalar_text};
use crate::values::Glob;
use crate::values::text::{quoted, suggestion};

const USUAL_SOLVER_USER: &str = "system:serviceaccount:cert-manager:cert-manager";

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

/// The rules and the exceptions of a policy, with what has been read of them so far.
pub(super) struct Entries<'p> {
    cluster_names: Vec<&'p str>,
    today: Date,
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

impl<'p> Entries<'p> {
    pub(super) fn new(root: Node<'p>, cluster_names: Vec<&'p str>, today: Date, mistakes: &Mistakes) -> Self {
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
            cluster_names,
            today,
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

    pub(super) fn for_cluster<'s>(&mut self, resolver: &'s Resolver<'s>, environment: Environment) -> ClusterPolicy
    where
        'p: 's,
    {
        let (names, cluster) = (&self.cluster_names, &environment.cluster);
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
                let exception = entry.exception.get(resolver, || Exception::read(field, self.today));
                for place in &entry.rules {
                    rules[*place].iter_mut().for_each(|in_cluster| in_cluster.exceptions.push(exception.clone()));
                }
                exceptions.push(exception);
            }
        }
        let other_rules = self
            .rules
            .iter()
            .zip(&rules)
            .filter(|(_, in_cluster)| in_cluster.is_none())
            .map(|(entry, _)| entry.name.clone())
            .collect();
        let rules: Vec<_> = rules.into_iter().flatten().collect();
        let solver_users = resolver.top_level().get(&file::SOLVER_USERS).map(Field::strings);
        let solver_users = solver_users.unwrap_or_else(|| vec![USUAL_SOLVER_USER.to_owned()]);
        ClusterPolicy {
            environment,
            needs: needs(&rules),
            rules: RuleIndex::new(rules),
            exceptions,
            other_rules,
            solver_users: solver_users.iter().map(|user| Glob::new(user)).collect(),
        }
    }

    /// Reads what no cluster has needed too, so that its mistakes are found now.
    pub(super) fn into_all<'s>(mut self, resolver: &'s Resolver<'s>) -> (Vec<Arc<Rule>>, Vec<Arc<Exception>>)
    where
        'p: 's,
    {
        let rules: Vec<_> =
            self.rules.iter_mut().map(|entry| entry.rule.any(|| Rule::read(resolver.field(entry.node)))).collect();
        // A policy with no exception yet may have a mistake in its limits.
        ExceptionLimits::read(resolver);
        let verify = |entry: &mut ExceptionEntry<'p>| {
            let field = resolver.field(entry.node);
            let exception = entry.exception.any(|| Exception::read(field, self.today));
            if !entry.rules.is_empty() {
                exception.verify_against(field, &entry.rules.iter().map(|place| &*rules[*place]).collect::<Vec<_>>());
            }
            exception
        };
        let exceptions = self.exceptions.iter_mut().map(verify).collect();
        (rules, exceptions)
    }
}

fn needs(rules: &[ClusterRule]) -> BTreeSet<FactKind> {
    let mut needs = BTreeSet::new();
    for in_cluster in rules {
        needs.extend(in_cluster.rule.checks().filter_map(|check| check.needs()).map(|(facts, _)| facts));
        if in_cluster.selectors().any(|selector| selector.namespace_labels.is_some())
            || in_cluster.rule.uses_namespace_labels
            || in_cluster.exceptions.iter().any(|exception| exception.uses_namespace_labels)
        {
            needs.insert(FactKind::Namespaces);
        }
        if in_cluster.rule.checks().any(|check| check.binds(Write::Scale))
            && in_cluster.selectors().any(|selector| selector.reads_content())
        {
            needs.insert(FactKind::NodePools);
        }
    }
    needs
}
