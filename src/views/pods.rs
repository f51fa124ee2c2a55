//! Label selectors, and the sets of pods that they pick.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{Hash, Hasher};
use std::sync::OnceLock;

use super::{Answer, Formula, Label, Selection, Test};
use crate::budget;
use crate::document::{Fingerprint, Gap, Node, Read};
use crate::settings::scalar_text;
use crate::values::{Operator, Requirement, Term, digest_of};

/// A Kubernetes label selector in an object. An absent or empty one selects everything.
#[derive(Clone, Copy)]
pub(crate) struct LabelSelector<'a>(pub(crate) Node<'a>);

/// For each label, the values that a selector accepts. Two selectors that mean the same have equal maps.
/// They are sorted by label.
type AcceptedValues = Vec<(String, Requirement)>;

impl LabelSelector<'_> {
    /// Whether it selects something with these labels. A placeholder among its values counts as its text.
    pub(crate) fn matches<'l>(self, label: impl Fn(&str) -> Option<&'l str>) -> Read<bool> {
        Ok(self.terms()?.iter().all(|term| term.accepts(label(&term.key))))
    }

    /// `label` says what each key stands for.
    pub(crate) fn formula(self, label: impl Fn(String) -> Label) -> Read<Formula> {
        let parts =
            self.terms()?.into_iter().map(|mut term| Formula::of_term(label(std::mem::take(&mut term.key)), term));
        Ok(Formula::all(parts))
    }

    pub(crate) fn terms(self) -> Read<Vec<Term>> {
        let text = |value: Node| {
            let text = value.content().map(|_| scalar_text(value).into_owned()).unwrap_or_default();
            budget::hold(48 + value.key().len() + text.len());
            text
        };
        let placeholder = |value: Node| value.written().filter(|_| value.is_unknown()).map(str::to_owned);
        let mut terms = Vec::new();
        for label in self.0.get("matchLabels").entries()?.take_while(|_| !budget::is_spent()) {
            budget::hold(2 * size_of::<Term>());
            let (key, values) = (label.key().to_owned(), vec![text(label)]);
            terms.push(Term { key, operator: Operator::In, values, placeholder: placeholder(label) });
        }
        for expression in self.0.get("matchExpressions").items()?.take_while(|_| !budget::is_spent()) {
            let field = expression.get("operator");
            let operator = Operator::parse(field.text_or_empty()?)
                .ok_or_else(|| field.malformed("is no selector operator", "write In, NotIn, Exists or DoesNotExist"))?;
            let key = expression.get("key").text_or_empty()?.to_owned();
            budget::hold(2 * size_of::<Term>() + key.len());
            let list = expression.get("values");
            let placeholder = std::iter::once(list).chain(list.children()).find_map(placeholder);
            terms.push(Term { key, operator, values: list.children().map(text).collect(), placeholder });
        }
        Ok(terms)
    }

    /// `None` if its meaning is not known.
    fn accepted_values(self) -> Option<AcceptedValues> {
        if self.0.has_placeholders() && self.0.descendants().any(Node::is_unknown) {
            return None;
        }
        Some(by_label(self.terms().ok()?.into_iter().map(|term| (term.key.clone(), term.requirement()))))
    }
}

fn by_label(conditions: impl Iterator<Item = (String, Requirement)>) -> AcceptedValues {
    let mut by_key = BTreeMap::<String, Vec<Requirement>>::new();
    for (key, requirement) in conditions.take_while(|_| !budget::is_spent()) {
        // A new list has room for four, and the key is in the map and then in the result.
        budget::hold(4 * size_of::<Requirement>() + 2 * size_of::<(String, Requirement)>() + key.len());
        by_key.entry(key).or_default().push(requirement);
    }
    by_key.into_iter().map(|(key, parts)| (key, Requirement::all_of(&parts))).collect()
}

/// A part of a formula as a condition that Kubernetes could write, with whether it is about the namespace.
fn as_condition(part: &Formula) -> Option<(bool, (String, Requirement))> {
    let (test, is_negated) = if let Formula::Not(inner) = part { (&**inner, true) } else { (part, false) };
    let (label, accepted) = match test {
        Formula::Test(label, Test::Exists) => (label, Requirement::of(Operator::Exists, [])),
        Formula::Test(label, Test::In(values)) => (label, Requirement::one_of(values.iter().map(String::as_str))),
        _ => return None,
    };
    let (is_of_namespace, key) = match label {
        Label::NamespaceName => (true, Label::NAMESPACE_NAME.to_owned()),
        Label::OfNamespace(key) => (true, key.clone()),
        Label::Own(key) => (false, key.clone()),
        // No label's key has a space.
        other => (false, format!(" {other:?}")),
    };
    Some((is_of_namespace, (key, if is_negated { accepted.complement() } else { accepted })))
}

/// Pods that an object picks by their labels.
#[derive(Clone)]
pub(crate) enum PodPeer<'a> {
    /// Kubernetes's own selectors, which are read only when they are in question.
    Labels {
        pods: LabelSelector<'a>,
        /// `None` is the object's own namespace.
        namespaces: Option<LabelSelector<'a>>,
    },
    Selected(Selection),
}

impl<'a> PodPeer<'a> {
    pub(crate) fn selection(&self) -> Read<Selection> {
        match self {
            Self::Selected(selection) => Ok(selection.clone()),
            Self::Labels { pods, namespaces } => {
                let of_namespaces = namespaces.map(|selector| selector.formula(Label::of_namespace)).transpose()?;
                let formula = Formula::all(of_namespaces.into_iter().chain([pods.formula(Label::Own)?]));
                Ok(Selection { is_local: namespaces.is_none(), formula })
            }
        }
    }

    /// The field that takes in a new namespace which nobody has labelled, if one does. `written` holds the peer.
    pub(crate) fn spanning_field(&self, written: Node<'a>) -> Read<Option<Node<'a>>> {
        match self {
            Self::Labels { namespaces: None, .. } => Ok(None),
            Self::Labels { namespaces: Some(selector), .. } => {
                // No selector lists this name, since it is no valid one.
                let spans = selector.matches(|key| (key == Label::NAMESPACE_NAME).then_some("a new namespace"))?;
                Ok(spans.then_some(selector.0))
            }
            Self::Selected(selection) => match selection.in_a_new_namespace() {
                Answer::No => Ok(None),
                Answer::Unknown(part)
                    if let Some(cause) = part.first_doubt().filter(|_| written.has_placeholders()) =>
                {
                    Err(Gap::unknown(cause, "settle it with --var NAME=VALUE").at(written.pointer()))
                }
                _ => Ok(Some(written)),
            },
        }
    }
}

/// A set of pods, in a form that can be compared with another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum PodSet {
    /// `namespaces` is `None` for the object's own.
    Labelled { namespaces: Option<AcceptedValues>, pods: AcceptedValues },
    /// Its meaning is not known, so it is comparable only to the same text.
    Opaque(Fingerprint),
    /// They are no pods, but nodes or peers that are named. Only the same text holds them.
    Other(Fingerprint),
}

impl PodSet {
    pub(crate) const EVERYWHERE: Self =
        Self::Labelled { namespaces: Some(AcceptedValues::new()), pods: AcceptedValues::new() };

    /// `written` is the field that holds the peer.
    pub(crate) fn of(peer: &PodPeer, written: Node) -> Self {
        let (pods, namespaces) = match peer {
            PodPeer::Labels { pods, namespaces } => (pods, namespaces),
            PodPeer::Selected(selection) => return Self::of_selection(selection, written),
        };
        match (namespaces.map(LabelSelector::accepted_values), pods.accepted_values()) {
            (Some(None), _) | (_, None) => Self::Opaque(written.fingerprint()),
            (namespaces, Some(pods)) => Self::Labelled { namespaces: namespaces.flatten(), pods },
        }
    }

    fn of_selection(selection: &Selection, written: Node) -> Self {
        if selection.formula.first_doubt().is_some() {
            return Self::Opaque(written.fingerprint());
        }
        let (mut of_namespaces, mut of_pods) = (Vec::new(), Vec::new());
        for part in selection.formula.conjuncts().iter().take_while(|_| !budget::is_spent()) {
            match as_condition(part) {
                Some((false, condition)) => of_pods.push(condition),
                Some((true, condition)) if !selection.is_local => of_namespaces.push(condition),
                _ => return Self::Opaque(digest_of(selection)),
            }
        }
        let namespaces = (!selection.is_local).then(|| by_label(of_namespaces.into_iter()));
        Self::Labelled { namespaces, pods: by_label(of_pods.into_iter()) }
    }

    /// Whether its selector contradicts itself.
    fn is_empty(&self) -> bool {
        let Self::Labelled { namespaces, pods } = self else { return false };
        namespaces.iter().flatten().chain(pods).any(|(_, accepted)| accepted.is_empty())
    }

    /// For each label that it limits to a few values, those values.
    fn listed_labels(&self) -> Vec<Vec<ListedValue>> {
        let Self::Labelled { namespaces, pods } = self else { return Vec::new() };
        let of_namespaces = namespaces.iter().flatten().map(|entry| (true, entry));
        let listed = of_namespaces.chain(pods.iter().map(|entry| (false, entry))).filter_map(
            |(is_namespace, (key, accepted))| {
                let values = accepted.listed().filter(|values| !values.is_empty() && !accepted.may_be_absent)?;
                budget::hold(values.len() * (2 * size_of::<ListedValue>() + key.len()));
                Some(values.into_iter().map(|value| (is_namespace, key.clone(), value)).collect())
            },
        );
        listed.take_while(|_| !budget::is_spent()).collect()
    }

    fn contains(&self, other: &Self) -> bool {
        budget::spend(1);
        let (Self::Labelled { namespaces, pods }, Self::Labelled { namespaces: other_namespaces, pods: other_pods }) =
            (self, other)
        else {
            return self == other;
        };
        let has_namespaces = match (namespaces, other_namespaces) {
            (Some(wide), Some(narrow)) => is_wider(wide, narrow),
            (Some(wide), None) => wide.is_empty(),
            (None, narrow) => narrow.is_none(),
        };
        has_namespaces && is_wider(pods, other_pods)
    }
}

fn is_wider(wide: &AcceptedValues, narrow: &AcceptedValues) -> bool {
    wide.iter().all(|(key, accepted)| {
        budget::spend(2 + key.len() / 32);
        narrow.binary_search_by(|(own, _)| own.cmp(key)).is_ok_and(|at| accepted.contains(&narrow[at].1))
    })
}

/// Whether a label is a namespace's, its key, and one of its values.
type ListedValue = (bool, String, String);

/// Several sets of pods, which can be searched for one that holds another.
#[derive(Debug)]
pub(crate) struct PodSets {
    /// They are sorted, and none is repeated.
    all: Vec<PodSet>,
    /// The places of the sets that ask for each value. A set is filed under the one label whose values are rarest, or
    /// under `None` if it lists the values of no label.
    index: OnceLock<HashMap<Option<ListedValue>, Vec<usize>>>,
}

impl FromIterator<PodSet> for PodSets {
    fn from_iter<I: IntoIterator<Item = PodSet>>(sets: I) -> Self {
        let all = Vec::from_iter(BTreeSet::from_iter(sets));
        budget::hold(3 * all.len() * size_of::<PodSet>());
        budget::spend(all.len() * 4 * all.len().max(1).ilog2() as usize);
        Self { all, index: OnceLock::new() }
    }
}

impl Hash for PodSets {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.all.hash(hasher);
    }
}

impl PodSets {
    /// Up to this many are simply tried in turn.
    const FEW: usize = 8;

    pub(crate) fn iter(&self) -> impl Iterator<Item = &PodSet> {
        self.all.iter()
    }

    /// Whether one of them holds all these pods.
    pub(crate) fn hold(&self, sought: &PodSet) -> bool {
        if self.all.len() <= Self::FEW {
            return self.iter().any(|wider| wider.contains(sought));
        }
        budget::spend(20);
        if self.all.binary_search(sought).is_ok() {
            return true;
        }
        let index = self.index.get_or_init(|| budget::keeping(|| self.build_index()));
        // A wider set that lists a label's values lists all of the sought one's, so any one of those finds it.
        let keys = sought.listed_labels().into_iter().map(|values| values.into_iter().next()).chain([None]);
        let mut places = keys.filter_map(|key| index.get(&key)).flatten();
        places.any(|place| self.all[*place].contains(sought))
            || (sought.is_empty() && self.iter().any(|wider| wider.contains(sought)))
    }

    fn build_index(&self) -> HashMap<Option<ListedValue>, Vec<usize>> {
        let labels: Vec<_> = self.iter().map(PodSet::listed_labels).collect();
        let mut counts = HashMap::<&ListedValue, usize>::new();
        for value in labels.iter().flatten().flatten() {
            budget::spend(20);
            *counts.entry(value).or_default() += 1;
        }
        let mut index = HashMap::<_, Vec<_>>::new();
        for (place, own) in labels.iter().enumerate() {
            match own.iter().min_by_key(|values| values.iter().map(|value| counts[value]).max()) {
                Some(rarest) => {
                    rarest.iter().for_each(|value| index.entry(Some(value.clone())).or_default().push(place))
                }
                None => index.entry(None).or_default().push(place),
            }
        }
        index
    }
}
