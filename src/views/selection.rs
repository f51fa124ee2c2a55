//! The selectors of every network plugin, as one kind of formula over labels.

use crate::budget;
use crate::values::{Operator, Term};

/// Something that a pod, or a set of addresses, has a value for.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Label {
    Own(String),
    NamespaceName,
    OfNamespace(String),
    AccountName,
    /// A label of its service account.
    OfAccount(String),
    /// `k8s` for a pod. Calico also has endpoints that are no pods.
    Orchestrator,
    /// The name of its cluster in Cilium's cluster mesh.
    Cluster,
}

impl Label {
    /// The label that Kubernetes gives each namespace.
    pub(crate) const NAMESPACE_NAME: &str = "kubernetes.io/metadata.name";

    pub(crate) fn of_namespace(key: String) -> Self {
        if key == Self::NAMESPACE_NAME { Self::NamespaceName } else { Self::OfNamespace(key) }
    }

    /// Its value on a pod of which only the namespace is known. `of_namespace` answers for that.
    pub(crate) fn on_any_pod<'v>(&self, of_namespace: impl Fn(&Self) -> LabelValue<'v>) -> LabelValue<'v> {
        match self {
            Self::NamespaceName | Self::OfNamespace(_) => of_namespace(self),
            Self::Own(_) | Self::OfAccount(_) => LabelValue::Varies { is_present: false },
            Self::AccountName | Self::Cluster => LabelValue::Varies { is_present: true },
            Self::Orchestrator => LabelValue::Is("k8s"),
        }
    }
}

/// What is known of one label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LabelValue<'v> {
    Absent,
    Is(&'v str),
    /// It has a value that no selector names.
    Unlisted,
    /// Each of the pods in question may have another.
    Varies {
        is_present: bool,
    },
    /// The input does not hold it.
    Unknown {
        is_present: bool,
    },
}

/// A condition on a label's value. None holds where the label is absent.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Test {
    Exists,
    /// The values are sorted.
    In(Vec<String>),
    Contains(String),
    StartsWith(String),
    EndsWith(String),
    /// It is one of a list that has this placeholder.
    Placeholder(String),
}

impl Test {
    pub(crate) fn one_of(mut values: Vec<String>) -> Self {
        budget::spend(4 * values.len() * values.len().max(1).ilog2() as usize);
        values.sort_unstable();
        values.dedup();
        Self::In(values)
    }
}

/// A condition on labels.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Formula {
    Test(Label, Test),
    Not(Box<Self>),
    All(Vec<Self>),
    Any(Vec<Self>),
    /// It may or may not hold, for the cause given.
    Unknown(String),
}

/// Whether a formula holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Answer<'f> {
    No,
    /// It holds for some of the pods in question.
    Varies,
    /// The input does not settle this part of the formula.
    Unknown(&'f Formula),
    Yes,
}

impl Answer<'_> {
    /// A conjunction gives its weakest answer, and a disjunction its strongest.
    fn strength(self) -> u8 {
        match self {
            Self::No => 0,
            Self::Varies => 1,
            Self::Unknown(_) => 2,
            Self::Yes => 3,
        }
    }
}

impl Formula {
    pub(crate) const TRUE: Self = Self::All(Vec::new());
    pub(crate) const FALSE: Self = Self::Any(Vec::new());

    /// Nested conjunctions become one.
    pub(crate) fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Vec::new();
        for part in parts {
            match part {
                Self::All(inner) => all.extend(inner),
                other => all.push(other),
            }
        }
        budget::hold(all.capacity() * size_of::<Self>());
        match <[Self; 1]>::try_from(all) {
            Ok([only]) => only,
            Err(all) => Self::All(all),
        }
    }

    pub(crate) fn negated(self) -> Self {
        budget::hold(size_of::<Self>());
        if let Self::Not(inner) = self { *inner } else { Self::Not(Box::new(self)) }
    }

    /// One condition of a Kubernetes label selector, whose key stands for `label`.
    pub(crate) fn of_term(label: Label, term: Term) -> Self {
        let test = match (term.operator, term.placeholder) {
            (Operator::Exists | Operator::DoesNotExist, _) => Test::Exists,
            (_, Some(placeholder)) => Test::Placeholder(placeholder),
            (_, None) => Test::one_of(term.values),
        };
        let formula = Self::Test(label, test);
        if matches!(term.operator, Operator::In | Operator::Exists) { formula } else { formula.negated() }
    }

    /// The parts that must all hold.
    pub(crate) fn conjuncts(&self) -> &[Self] {
        if let Self::All(parts) = self { parts } else { std::slice::from_ref(self) }
    }

    pub(crate) fn answer<'v>(&self, value_of: &dyn Fn(&Label) -> LabelValue<'v>) -> Answer<'_> {
        self.answer_for(true, value_of)
    }

    /// Whether it comes out as `wanted`.
    fn answer_for<'v>(&self, wanted: bool, value_of: &dyn Fn(&Label) -> LabelValue<'v>) -> Answer<'_> {
        budget::spend(2);
        let (parts, needs_all) = match self {
            Self::Unknown(_) => return Answer::Unknown(self),
            Self::Not(inner) => return inner.answer_for(!wanted, value_of),
            Self::Test(label, test) => return self.answer_of_test(test, value_of(label), wanted),
            Self::All(parts) => (parts, wanted),
            Self::Any(parts) => (parts, !wanted),
        };
        let answers = parts.iter().map(|part| part.answer_for(wanted, value_of));
        if needs_all {
            answers.min_by_key(|answer| answer.strength()).unwrap_or(Answer::Yes)
        } else {
            answers.max_by_key(|answer| answer.strength()).unwrap_or(Answer::No)
        }
    }

    fn answer_of_test(&self, test: &Test, value: LabelValue, wanted: bool) -> Answer<'_> {
        let holds = match (value, test) {
            (LabelValue::Absent, _) => false,
            (LabelValue::Varies { is_present: true } | LabelValue::Unknown { is_present: true }, Test::Exists) => true,
            (LabelValue::Varies { .. }, _) => return Answer::Varies,
            (LabelValue::Unknown { .. }, _) | (LabelValue::Is(_), Test::Placeholder(_)) => {
                return Answer::Unknown(self);
            }
            (_, Test::Exists) => true,
            (LabelValue::Unlisted, Test::Contains(part) | Test::StartsWith(part) | Test::EndsWith(part)) => {
                part.is_empty()
            }
            (LabelValue::Unlisted, _) => false,
            (LabelValue::Is(text), Test::In(values)) => {
                values.binary_search_by(|value| value.as_str().cmp(text)).is_ok()
            }
            (LabelValue::Is(text), Test::Contains(part)) => text.contains(part),
            (LabelValue::Is(text), Test::StartsWith(part)) => text.starts_with(part),
            (LabelValue::Is(text), Test::EndsWith(part)) => text.ends_with(part),
        };
        if holds == wanted { Answer::Yes } else { Answer::No }
    }

    /// Why its first unknown part is so, whatever the labels are.
    pub(crate) fn first_doubt(&self) -> Option<String> {
        budget::spend(1);
        match self {
            Self::Not(inner) => inner.first_doubt(),
            Self::All(parts) | Self::Any(parts) => parts.iter().find_map(Self::first_doubt),
            Self::Unknown(cause) => Some(cause.clone()),
            Self::Test(_, Test::Placeholder(text)) => Some(format!("it depends on the placeholder {text}")),
            Self::Test(..) => None,
        }
    }
}

/// The pods that a selector picks.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Selection {
    /// Whether it picks only in the namespace of the object that holds it.
    pub(crate) is_local: bool,
    pub(crate) formula: Formula,
}

impl Selection {
    pub(crate) const EVERYWHERE: Self = Self { is_local: false, formula: Formula::TRUE };

    pub(crate) fn and(self, other: Self) -> Self {
        Self { is_local: self.is_local || other.is_local, formula: Formula::all([self.formula, other.formula]) }
    }

    /// Whether it picks pods in a new namespace that nobody has labelled.
    pub(crate) fn in_a_new_namespace(&self) -> Answer<'_> {
        let of_namespace =
            |label: &Label| if *label == Label::NamespaceName { LabelValue::Unlisted } else { LabelValue::Absent };
        if self.is_local { Answer::No } else { self.formula.answer(&|label| label.on_any_pod(of_namespace)) }
    }
}
