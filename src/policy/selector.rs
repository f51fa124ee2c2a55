//! Which objects a rule or an exception is about.

use std::collections::BTreeMap;

use crate::checks::Cluster;
use crate::kinds::{Kind, View, node_pool};
use crate::settings::{Field, Form, List, Setting};
use crate::values::text::{quoted, suggestion};
use crate::values::{Glob, Operator, Requirement, Term};
use crate::views::Families;

const KEY: Setting = Setting::new("key", Form::Scalar, "A label's key.").required();
const OPERATOR: Setting =
    Setting::new("operator", Form::Choice(&["In", "NotIn", "Exists", "DoesNotExist"]), "As in Kubernetes.").required();
const VALUES: Setting = Setting::new("values", Form::ONE_OR_MORE, "For `In` and `NotIn`.");
const MATCH_LABELS: Setting =
    Setting::new("matchLabels", Form::MapOf(&Form::Scalar), "Labels that must have these values.");
const MATCH_EXPRESSIONS: Setting = Setting::new(
    "matchExpressions",
    Form::ListOf(&Form::Fields(&[KEY, OPERATOR, VALUES])),
    "Conditions that must all hold.",
);
const LABELS: Form = Form::Fields(&[MATCH_LABELS, MATCH_EXPRESSIONS]);

pub(super) const KINDS: Setting =
    Setting::new("kinds", Form::ONE_OR_MORE, "The four primary kinds by short name, and any other as `Kind.group`.");
const NAMESPACES: Setting = Setting::new("namespaces", Form::ONE_OR_MORE, "Name patterns for the object's namespace.");
const NAMES: Setting =
    Setting::new("names", Form::ONE_OR_MORE, "Name patterns for its name, or else its `generateName`.");
const CLUSTERS: Setting = Setting::new("clusters", Form::ONE_OR_MORE, "Name patterns for the cluster.");
const USERS: Setting = Setting::new("users", Form::ONE_OR_MORE, "Name patterns for the user who sends it.");
const GROUPS: Setting = Setting::new("groups", Form::ONE_OR_MORE, "Name patterns for any of that user's groups.");
const INGRESS_CLASSES: Setting = Setting::new(
    "ingressClasses",
    Form::ONE_OR_MORE,
    "Name patterns for the class of an Ingress, or of a covered kind that has one: its field or its annotation in a rule's `match`, both in `exclude` and exceptions.",
);
const OBJECT: Setting = Setting::new("objectSelector", LABELS, "A label selector on the object.");
const NAMESPACE: Setting = Setting::new("namespaceSelector", LABELS, "A label selector on its namespace.");
const CLUSTER: Setting = Setting::new("clusterSelector", LABELS, "A label selector on the cluster.");
const NODE: Setting = Setting::new(
    "nodeSelector",
    LABELS,
    "A label selector on a NodePool's nodes: some node in a rule's `match`, every node in `exclude` and exceptions.",
);
pub(super) const FORM: Form = Form::Fields(&[
    KINDS,
    NAMESPACES,
    NAMES,
    CLUSTERS,
    USERS,
    GROUPS,
    INGRESS_CLASSES,
    OBJECT,
    NAMESPACE,
    CLUSTER,
    NODE,
]);

/// One of the conditions that a selector sets on an object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Condition {
    Kinds,
    Namespaces,
    Names,
    Users,
    Groups,
    Classes,
    ObjectLabels,
    NodeLabels,
    NamespaceLabels,
}

impl Condition {
    pub(crate) fn key(self) -> &'static str {
        match self {
            Self::Kinds => KINDS.key,
            Self::Namespaces => NAMESPACES.key,
            Self::Names => NAMES.key,
            Self::Users => USERS.key,
            Self::Groups => GROUPS.key,
            Self::Classes => INGRESS_CLASSES.key,
            Self::ObjectLabels => OBJECT.key,
            Self::NodeLabels => NODE.key,
            Self::NamespaceLabels => NAMESPACE.key,
        }
    }
}

/// A selector picks objects. Its conditions on the cluster are settled at load, so they are not here.
#[derive(Default)]
pub(crate) struct Selector {
    pub(crate) kinds: Option<Vec<Kind<'static>>>,
    pub(crate) namespaces: Option<List<Glob>>,
    pub(crate) names: Option<List<Glob>>,
    pub(crate) users: Option<List<Glob>>,
    pub(crate) groups: Option<List<Glob>>,
    pub(crate) classes: Option<List<Glob>>,
    pub(crate) object_labels: Option<Vec<Term>>,
    pub(crate) namespace_labels: Option<Vec<Term>>,
    /// For each node label, the values that all its terms accept.
    pub(crate) node_labels: Option<Vec<(String, Requirement)>>,
}

impl Selector {
    pub(super) fn read(block: Field) -> Self {
        for list in block.children().filter(|list| list.node.is_list() && list.node.children().is_empty()) {
            list.mistake(
                format!("an empty `{}` selects nothing", list.node.key()),
                "list what it is about, or remove it",
            );
        }
        for list in [NAMESPACES, NAMES, INGRESS_CLASSES].iter().filter_map(|setting| block.get(setting)) {
            // No Kubernetes name looks so, and a rule that matches nothing would pass everything.
            let is_foreign = |text: &str| text.starts_with(['!', '^']) || (text.contains(',') && !text.contains('{'));
            for (item, pattern) in list.templates().filter(|(_, pattern)| is_foreign(&pattern.to_string())) {
                item.mistake(
                    format!("{} matches no name", quoted(&pattern.to_string())),
                    "list each pattern apart, with `*` as the only wildcard; `exclude` negates",
                );
            }
        }
        let patterns = |setting| block.get(setting).map(Field::list);
        let labels = |setting| block.get(setting).map(terms);
        Self {
            kinds: block.get(&KINDS).map(kinds),
            namespaces: patterns(&NAMESPACES),
            names: patterns(&NAMES),
            users: patterns(&USERS),
            groups: patterns(&GROUPS),
            classes: patterns(&INGRESS_CLASSES),
            object_labels: labels(&OBJECT),
            namespace_labels: labels(&NAMESPACE),
            node_labels: labels(&NODE).map(by_node_label),
        }
    }

    pub(super) fn has_namespace_condition(&self) -> bool {
        self.namespaces.is_some() || self.namespace_labels.is_some()
    }

    /// Whether an object of this kind could ever match.
    pub(super) fn can_match(&self, kind: &Kind, covers: Families) -> bool {
        self.kinds.as_ref().is_none_or(|kinds| kinds.contains(kind))
            && !(self.has_namespace_condition() && kind.is_cluster_scoped())
            && (self.classes.is_none() || kind.offers_under(covers, View::Class))
            && (self.node_labels.is_none() || kind.offers(View::Nodes))
    }

    /// Whether it needs more of a pool than its name.
    pub(crate) fn reads_content(&self) -> bool {
        self.object_labels.is_some() || self.node_labels.is_some()
    }
}

fn kinds(list: Field) -> Vec<Kind<'static>> {
    let parse = |(item, text): (Field, String)| {
        let kind = Kind::parse(&text).map(|kind| kind.to_static());
        // An `apiVersion` where the group belongs.
        let is_version = |kind: &Kind| {
            kind.group
                .strip_prefix('v')
                .is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()) && !rest.contains('.'))
        };
        if kind.as_ref().is_none_or(|kind| is_version(kind) || kind.misspells(Families::default()).next().is_some()) {
            let known: Vec<_> = Kind::with_views().map(|known| known.to_string()).collect();
            let help = match known.iter().find(|known| known.split('.').next() == Some(&text)) {
                Some(full) => format!("did you mean {}?", quoted(full)),
                None => format!(
                    "write any kind as Kind.group, such as Secret.core; {}",
                    suggestion(&text, known.iter().map(String::as_str))
                ),
            };
            item.mistake(format!("unknown kind {}", quoted(&text)), help);
        } else if let Some(meant) = kind.as_ref().and_then(Kind::resembles) {
            let message = format!("no cluster is likely to serve {}, so this selects nothing", quoted(&text));
            item.notice(message, format!("did you mean {}?", quoted(&meant.to_string())));
        }
        kind
    };
    list.texts().filter_map(parse).collect()
}

fn by_node_label(terms: Vec<Term>) -> Vec<(String, Requirement)> {
    let mut by_key = BTreeMap::<String, Vec<Requirement>>::new();
    for term in &terms {
        by_key.entry(node_pool::canonical_key(&term.key).to_owned()).or_default().push(term.requirement());
    }
    by_key.into_iter().map(|(key, parts)| (key, Requirement::all_of(&parts))).collect()
}

fn terms(selector: Field) -> Vec<Term> {
    let labels = selector.get(&MATCH_LABELS).into_iter().flat_map(Field::children);
    let labels = labels.filter_map(|label| {
        Some(Term { key: label.key()?, operator: Operator::In, values: vec![label.text()?], placeholder: None })
    });
    let expressions = selector.get(&MATCH_EXPRESSIONS).into_iter().flat_map(Field::children).filter_map(|expression| {
        let operator = Operator::parse(&expression.get(&OPERATOR)?.literal())?;
        let values = expression.get(&VALUES).filter(|values| values.items().next().is_some());
        if values.is_some() != matches!(operator, Operator::In | Operator::NotIn) {
            expression.mistake(
                "the values do not fit the operator",
                "In and NotIn need values; Exists and DoesNotExist take none",
            );
        }
        Some(Term {
            key: expression.get(&KEY)?.text()?,
            operator,
            values: values.map(Field::strings).unwrap_or_default(),
            placeholder: None,
        })
    });
    labels.chain(expressions).collect()
}

/// A selector's conditions on the cluster.
#[derive(Default)]
pub(super) struct ClusterCondition {
    names: Option<Vec<Glob>>,
    labels: Vec<Term>,
    /// The selector has no other conditions.
    pub(super) stands_alone: bool,
}

impl ClusterCondition {
    pub(super) fn read(block: Option<Field>, fleet: &[&str]) -> Self {
        let Some(block) = block else { return Self::default() };
        if let Some(condition) = block.get(&CLUSTERS).or(block.get(&CLUSTER)).filter(|_| fleet.is_empty()) {
            condition.mistake(
                "this selects clusters, and the policy declares none",
                "add `clusters`, or remove the condition",
            );
        }
        let pattern = |(item, text): (Field, String)| {
            let pattern = Glob::new(&text);
            if pattern.literal().is_some_and(|name| !fleet.is_empty() && fleet.binary_search(&name).is_err()) {
                item.mistake(format!("unknown cluster {}", quoted(&text)), suggestion(&text, fleet.iter().copied()));
            }
            pattern
        };
        Self {
            names: block.get(&CLUSTERS).map(|list| list.texts().map(pattern).collect()),
            labels: block.get(&CLUSTER).map(terms).unwrap_or_default(),
            stands_alone: block.children().all(|condition| [CLUSTERS.key, CLUSTER.key].contains(&condition.node.key())),
        }
    }

    pub(super) fn holds(&self, cluster: &Cluster) -> bool {
        let name = cluster.name.as_deref().unwrap_or_default();
        self.names.as_ref().is_none_or(|names| names.iter().any(|pattern| pattern.matches(name)))
            && self.labels.iter().all(|term| term.accepts(cluster.labels.get(&term.key).map(String::as_str)))
    }
}
