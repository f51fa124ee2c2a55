//! What a cluster's network policies allow when taken together. Like the engine, it does no I/O.
//!
//! A `Snapshot` owns what the objects say. Pods that no policy can tell apart form a class, and each decision is made
//! once for a pair of classes. Only the pairs that some rule could connect are tried.

mod address_sets;
mod classes;
mod connections;
mod decision;
mod matching;
mod pairs;
mod pod;
mod policy;
mod snapshot;
mod stand_ins;
mod tiers;
mod version;

use std::sync::Arc;

pub(crate) use connections::answer;
pub(crate) use pod::PodName;
pub(crate) use policy::{Origin, Reason, RulePlace};
pub(crate) use snapshot::{Item, Snapshot, kinds, mesh_kinds};

use crate::values::{Addresses, Glob, Ports};

/// Why the input does not settle something.
pub(crate) type Doubt = Arc<str>;

/// What a question asks of one end.
#[derive(Clone)]
pub(crate) enum Sought {
    Anything,
    Addresses(Addresses),
    Pods { namespace: Glob, name: Glob },
}

impl Sought {
    /// Only a lone `*` stands for a namespace or a name that is not known.
    pub(crate) fn holds(&self, pod: &PodName) -> bool {
        let matches = |pattern: &Glob, text: Option<&str>| {
            text.map_or(pattern.matches_everything(), |text| pattern.matches(text))
        };
        match self {
            Self::Anything => true,
            Self::Addresses(_) => false,
            Self::Pods { namespace, name } => {
                matches(namespace, pod.namespace()) && matches(name, pod.workload().map(|(_, name)| name))
            }
        }
    }

    fn addresses(&self) -> Addresses {
        match self {
            Self::Anything => Addresses::all(),
            Self::Addresses(addresses) => addresses.clone(),
            Self::Pods { .. } => Addresses::default(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Question {
    pub(crate) from: Sought,
    pub(crate) to: Sought,
    pub(crate) ports: Ports,
}

/// One end of a connection.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum End {
    /// Each pod of the answer's group at this place.
    Pods(usize),
    Addresses(Addresses),
    Domains(Vec<String>),
}

/// How a connection differs from the baseline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Change {
    Added,
    Removed,
}

/// What two ends may do, and why.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Permit {
    pub(crate) change: Option<Change>,
    pub(crate) ports: Ports,
    /// It is certain if there are none.
    pub(crate) doubts: Vec<Doubt>,
    /// The rules that let it through, those of the source first.
    pub(crate) because: Vec<Reason>,
}

/// Each of one end may connect to each of the other, but for a pod to itself.
pub(crate) struct Connection {
    pub(crate) from: End,
    pub(crate) to: End,
    pub(crate) permit: Permit,
}

#[derive(Default)]
pub(crate) struct Answer {
    /// Every pod, sorted.
    pub(crate) pods: Vec<PodName>,
    /// Places in `pods`, sorted. Groups may overlap.
    pub(crate) groups: Vec<Vec<u32>>,
    pub(crate) connections: Vec<Connection>,
}

impl Answer {
    pub(crate) fn members(&self, group: usize) -> impl ExactSizeIterator<Item = &PodName> + Clone {
        self.groups[group].iter().map(|place| &self.pods[*place as usize])
    }

    /// The number of single pods in an end. Any other end counts as one.
    pub(crate) fn size(&self, end: &End) -> usize {
        if let End::Pods(group) = end { self.groups[*group].len() } else { 1 }
    }
}

/// A question that would take more work or memory than its answer could be worth.
#[derive(Debug, thiserror::Error)]
pub(crate) enum TooLarge {
    #[error(
        "its selectors pick more than {} pods between them; ask about fewer files at a time",
        matching::MAX_MATCHES
    )]
    Matches,
    #[error(
        "it has more than {} pairs of unlike workloads to try; narrow the question with --from or --to",
        pairs::MAX_PAIRS
    )]
    Pairs,
}
