//! Which pods, and which sets of addresses, each selection picks.

use std::collections::HashMap;
use std::sync::Arc;

use super::Doubt;
use super::pod::{Labels, Pod, Value};
use super::snapshot::AddressSet;
use crate::views::{Answer, Formula, Label, LabelValue, Selection, Test};

/// How many pods all selectors may pick between them.
pub(super) const MAX_MATCHES: usize = 50_000_000;

/// Whether a selection picks a pod for certain, and else what that depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Pick {
    Certain,
    /// The formula says what.
    Formula,
    NamespaceName,
    NamespaceLabels,
    OwnLabel,
    Account,
    Cluster,
}

impl Pick {
    fn of(answer: Answer) -> Option<Self> {
        Some(match answer {
            Answer::No => return None,
            Answer::Yes => Self::Certain,
            Answer::Unknown(Formula::Test(label, test)) if !matches!(test, Test::Placeholder(_)) => match label {
                Label::NamespaceName => Self::NamespaceName,
                Label::OfNamespace(_) => Self::NamespaceLabels,
                Label::Own(_) | Label::Orchestrator => Self::OwnLabel,
                Label::AccountName | Label::OfAccount(_) => Self::Account,
                Label::Cluster => Self::Cluster,
            },
            Answer::Unknown(_) | Answer::Varies => Self::Formula,
        })
    }

    /// `None` where it is certain.
    pub(super) fn doubt(self, formula: &Formula) -> Option<Doubt> {
        let cause = match self {
            Self::Certain => return None,
            Self::Formula => return Some(formula.first_doubt().unwrap_or_default().into()),
            Self::NamespaceName => "an object states no namespace (pass --namespace)",
            Self::NamespaceLabels => "the input does not hold a namespace's labels (pass its Namespace object)",
            Self::OwnLabel => "a selector reads a label that is a placeholder, or that differs from pod to pod",
            Self::Account => "a selector reads a service account's labels, or a name that is a placeholder",
            Self::Cluster => "a selector reads the name of the cluster",
        };
        Some(cause.into())
    }
}

/// A namespace, with the places of its pods. Its name is `None` for all that state none.
pub(super) struct Namespace {
    pub(super) name: Option<Arc<str>>,
    pub(super) labels: Labels,
    pub(super) pods: Vec<u32>,
}

impl Namespace {
    fn value_of(&self, label: &Label) -> LabelValue<'_> {
        match label {
            Label::OfNamespace(key) => self.labels.get(key),
            _ => self.name.as_deref().map_or(LabelValue::Unknown { is_present: true }, LabelValue::Is),
        }
    }
}

/// A selection in a policy's namespace, if it is local.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Selector<'s> {
    pub(super) home: Option<Option<&'s str>>,
    pub(super) formula: &'s Formula,
}

impl<'s> Selector<'s> {
    pub(super) fn new(selection: &'s Selection, home: Option<&'s str>) -> Self {
        Self { home: selection.is_local.then_some(home), formula: &selection.formula }
    }

    /// Objects that state no namespace are taken to share one, which may be any other too.
    fn pick_in<'v>(&self, namespace: Option<&str>, value_of: &dyn Fn(&Label) -> LabelValue<'v>) -> Option<Pick> {
        let is_at_home = match (self.home, namespace) {
            (Some(Some(home)), Some(own)) if home != own => return None,
            (Some(home), own) => home == own,
            (None, _) => true,
        };
        Pick::of(self.formula.answer(value_of)).map(|pick| if is_at_home { pick } else { Pick::NamespaceName })
    }

    fn pick_pod(&self, pod: &Pod, namespace: &Namespace) -> Option<Pick> {
        self.pick_in(namespace.name.as_deref(), &|label| match label {
            Label::Own(key) => pod.labels.get(key),
            Label::NamespaceName | Label::OfNamespace(_) => namespace.value_of(label),
            Label::AccountName => pod.account.as_label(),
            Label::OfAccount(_) => LabelValue::Unknown { is_present: false },
            Label::Orchestrator => LabelValue::Is("k8s"),
            Label::Cluster => LabelValue::Unknown { is_present: true },
        })
    }

    /// `namespace` is `None` for a global set.
    pub(super) fn pick_set(&self, set: &AddressSet, namespace: Option<&Namespace>) -> Option<Pick> {
        if set.is_global && self.home.is_some() {
            return None;
        }
        self.pick_in(set.home.as_deref(), &|label| match (label, namespace) {
            (Label::Own(key), _) => set.labels.get(key),
            (Label::NamespaceName | Label::OfNamespace(_), Some(namespace)) => namespace.value_of(label),
            _ => LabelValue::Absent,
        })
    }
}

/// The places of things by the values of their labels.
#[derive(Default)]
struct ByLabel<'p> {
    with_value: HashMap<(&'p str, &'p str), Vec<u32>>,
    with_unknown_value: HashMap<&'p str, Vec<u32>>,
    with_any_label: Vec<u32>,
}

impl<'p> ByLabel<'p> {
    fn add(&mut self, labels: &'p Labels, places: &[u32]) {
        if labels.is_open {
            return self.with_any_label.extend(places);
        }
        for (key, value) in &labels.known {
            match value {
                Value::Is(text) => self.with_value.entry((key, text)).or_default().extend(places),
                Value::Unknown => self.with_unknown_value.entry(key).or_default().extend(places),
                Value::Unlisted => {}
            }
        }
    }

    /// Those that may have one of the values. None is in two of the lists.
    fn lists<'l>(&'l self, key: &'l str, values: &'l [String]) -> Vec<&'l [u32]> {
        let known = values.iter().filter_map(|value| self.with_value.get(&(key, value.as_str())));
        known.chain(self.with_unknown_value.get(key)).chain([&self.with_any_label]).map(Vec::as_slice).collect()
    }
}

/// Finds the pods of a selector without trying them all.
pub(super) struct PodIndex<'p> {
    pods: &'p [Pod],
    /// The namespace of each pod.
    homes: Vec<&'p Namespace>,
    by_namespace: HashMap<Option<&'p str>, &'p Namespace>,
    by_own_label: ByLabel<'p>,
    by_namespace_label: ByLabel<'p>,
    every_place: Vec<u32>,
}

impl<'p> PodIndex<'p> {
    /// The pods are sorted by namespace, in the order of `namespaces`.
    pub(super) fn new(pods: &'p [Pod], namespaces: &'p [Namespace]) -> Self {
        let (mut by_own_label, mut by_namespace_label) = (ByLabel::default(), ByLabel::default());
        pods.iter().zip(0..).for_each(|(pod, place)| by_own_label.add(&pod.labels, &[place]));
        namespaces.iter().for_each(|namespace| by_namespace_label.add(&namespace.labels, &namespace.pods));
        Self {
            pods,
            homes: namespaces.iter().flat_map(|namespace| namespace.pods.iter().map(move |_| namespace)).collect(),
            by_namespace: namespaces.iter().map(|namespace| (namespace.name.as_deref(), namespace)).collect(),
            by_own_label,
            by_namespace_label,
            every_place: (0..).take(pods.len()).collect(),
        }
    }

    fn in_namespaces<'n>(&self, names: impl Iterator<Item = &'n str>) -> Vec<&'p [u32]> {
        let named = names.map(Some).chain([None]).filter_map(|name| self.by_namespace.get(&name).copied());
        named.map(|namespace| &namespace.pods[..]).collect()
    }

    /// The place of each pod that it may pick.
    pub(super) fn picked_by(&self, selector: Selector) -> Vec<(u32, Pick)> {
        let of_home = selector.home.flatten().map(|home| self.in_namespaces([home].into_iter()));
        let of_conditions = selector.formula.conjuncts().iter().filter_map(|part| match part {
            Formula::Test(Label::Own(key), Test::In(values)) => Some(self.by_own_label.lists(key, values)),
            Formula::Test(Label::OfNamespace(key), Test::In(values)) => {
                Some(self.by_namespace_label.lists(key, values))
            }
            Formula::Test(Label::NamespaceName, Test::In(names)) => {
                Some(self.in_namespaces(names.iter().map(String::as_str)))
            }
            _ => None,
        });
        let fewest = of_home
            .into_iter()
            .chain(of_conditions)
            .min_by_key(|lists| lists.iter().map(|list| list.len()).sum::<usize>());
        let candidates = fewest.unwrap_or_else(|| vec![&self.every_place]).into_iter().flatten();
        let pick =
            |place: &u32| Some((*place, selector.pick_pod(&self.pods[*place as usize], self.homes[*place as usize])?));
        candidates.filter_map(pick).collect()
    }
}
