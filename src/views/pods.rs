//! Label selectors, and the sets of pods that they pick.

use std::collections::BTreeMap;

use crate::budget;
use crate::document::{Fingerprint, Node, Read};
use crate::settings::scalar_text;
use crate::values::{Operator, Requirement, Term};

const NAMESPACE_NAME_LABEL: &str = "kubernetes.io/metadata.name";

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

    fn terms(self) -> Read<Vec<Term>> {
        let text = |value: Node| {
            let text = value.content().map(|_| scalar_text(value).into_owned()).unwrap_or_default();
            budget::hold(48 + value.key().len() + text.len());
            text
        };
        let mut terms = Vec::new();
        for label in self.0.get("matchLabels").entries()?.take_while(|_| !budget::is_spent()) {
            terms.push(Term { key: label.key().to_owned(), operator: Operator::In, values: vec![text(label)] });
        }
        for expression in self.0.get("matchExpressions").items()?.take_while(|_| !budget::is_spent()) {
            let field = expression.get("operator");
            let operator = Operator::parse(field.text_or_empty()?)
                .ok_or_else(|| field.malformed("is no selector operator", "write In, NotIn, Exists or DoesNotExist"))?;
            let key = expression.get("key").text_or_empty()?.to_owned();
            budget::hold(size_of::<Term>() + key.len());
            terms.push(Term { key, operator, values: expression.get("values").children().map(text).collect() });
        }
        Ok(terms)
    }

    /// `None` if its meaning is not known.
    fn accepted_values(self) -> Option<AcceptedValues> {
        if self.0.has_placeholders() && self.0.descendants().any(Node::is_unknown) {
            return None;
        }
        let mut by_key = BTreeMap::<String, Vec<Requirement>>::new();
        for term in self.terms().ok()?.into_iter().take_while(|_| !budget::is_spent()) {
            budget::hold(4 * size_of::<Requirement>());
            by_key.entry(term.key.clone()).or_default().push(term.requirement());
        }
        Some(by_key.into_iter().map(|(key, parts)| (key, Requirement::all_of(&parts))).collect())
    }
}

/// Pods that an object picks by their labels.
#[derive(Clone, Copy)]
pub(crate) struct PodPeer<'a> {
    pub(crate) pods: LabelSelector<'a>,
    /// `None` is the object's own namespace.
    pub(crate) namespaces: Option<LabelSelector<'a>>,
}

impl PodPeer<'_> {
    /// Whether it takes in a new namespace that nobody has labelled.
    pub(crate) fn spans_all_namespaces(self) -> Read<bool> {
        let Some(selector) = self.namespaces else { return Ok(false) };
        // No selector lists this name, since it is no valid one.
        selector.matches(|key| (key == NAMESPACE_NAME_LABEL).then_some("a new namespace"))
    }
}

/// A set of pods, in a form that can be compared with another.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum PodSet {
    /// `namespaces` is `None` for the object's own.
    Labelled { namespaces: Option<AcceptedValues>, pods: AcceptedValues },
    /// Its meaning is not known, so it is comparable only to the same text.
    Opaque(Fingerprint),
}

impl PodSet {
    pub(crate) const EVERYWHERE: Self =
        Self::Labelled { namespaces: Some(AcceptedValues::new()), pods: AcceptedValues::new() };

    /// `written` is the field that holds the peer.
    pub(crate) fn of(peer: PodPeer, written: Node) -> Self {
        match (peer.namespaces.map(LabelSelector::accepted_values), peer.pods.accepted_values()) {
            (Some(None), _) | (_, None) => Self::Opaque(written.fingerprint()),
            (namespaces, Some(pods)) => Self::Labelled { namespaces: namespaces.flatten(), pods },
        }
    }

    pub(crate) fn contains(&self, other: &Self) -> bool {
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
