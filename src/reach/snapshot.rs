//! All that the objects of one cluster say of its network.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;

use super::pod::{Labels, Pod, PodName, namespace_of};
use super::policy::{Origin, Policy, Reader};
use super::tiers::Tier;
use crate::kinds::network::calico;
use crate::kinds::{Kind, Object, ObjectId, Place, View, workload};
use crate::values::Addresses;
use crate::views::{Direction, Families, Family, Formula, LabelValue, Peer};

const TIER: &str = "Tier";
/// A namespace with one of these labels is in a mesh.
const MESH_LABELS: [&str; 3] = ["istio-injection", "istio.io/rev", "istio.io/dataplane-mode"];

/// The kinds that a snapshot is made of.
pub(crate) fn kinds() -> Vec<Kind<'static>> {
    let network = View::Traffic.kinds(Families::all()).filter(|kind| kind.family() != Some(Family::Istio));
    let tiers = [calico::GROUP, calico::STORAGE_GROUP].map(|group| Kind::new(group, TIER));
    [Kind::namespace()].into_iter().chain(network).chain(tiers).chain(workload::kinds()).collect()
}

/// The kinds that show that there is a mesh.
pub(crate) fn mesh_kinds() -> Vec<Kind<'static>> {
    let of_istio = ["ServiceEntry", "Sidecar", "VirtualService", "DestinationRule"]
        .map(|name| Kind::new("networking.istio.io", name));
    let others = [
        ("security.istio.io", "AuthorizationPolicy"),
        ("security.istio.io", "PeerAuthentication"),
        ("policy.linkerd.io", "Server"),
    ];
    of_istio.into_iter().chain(others.map(|(group, name)| Kind::new(group, name))).collect()
}

/// A NetworkSet, or a GlobalNetworkSet.
pub(super) struct AddressSet {
    pub(super) is_global: bool,
    pub(super) home: Option<Arc<str>>,
    pub(super) labels: Labels,
    /// `None` if they cannot be read.
    pub(super) addresses: Option<Addresses>,
}

impl AddressSet {
    fn of(object: &Object) -> Self {
        let (traffic, mut ranges, mut is_whole) = (object.traffic(), Vec::new(), true);
        for rule in traffic.openings(Direction::Egress).map(|opening| opening.rule) {
            is_whole &= rule.gaps().next().is_none();
            for (_, peer) in rule.peers.readable() {
                match peer {
                    Peer::Addresses(Ok(block)) => ranges.extend(block.addresses.iter()),
                    _ => is_whole = false,
                }
            }
        }
        Self {
            is_global: object.place == Place::Cluster,
            home: namespace_of(object),
            labels: Labels::of(object.labels()),
            addresses: is_whole.then(|| ranges.into_iter().collect()),
        }
    }
}

enum Content {
    Namespace(Option<Arc<str>>, Labels),
    Pod(Pod),
    Policies(ObjectId, Vec<Policy>),
    Set(ObjectId, AddressSet),
    Tier(String, Tier),
    Mesh,
}

/// What one object adds to a snapshot.
pub(crate) struct Item {
    content: Content,
    /// Calico's API shows what its storage group holds, so two such objects are no duplicates.
    is_of_calico_storage: bool,
}

impl Item {
    /// `origin` names the object, and `place_of` finds where a pointer is written. A Namespace is inside itself.
    /// Where the object `is_withheld`, nothing that it says may be shown.
    pub(crate) fn of(
        object: &Object,
        origin: Origin,
        is_withheld: bool,
        place_of: &dyn Fn(&str) -> super::RulePlace,
    ) -> Option<Self> {
        let content = if object.is_namespace() {
            Content::Namespace(namespace_of(object), Labels::of(object.labels()))
        } else if let Some(pod) = Pod::of(object, &origin.name) {
            Content::Pod(pod)
        } else if object.kind.name == TIER {
            Content::Tier(origin.name, Tier::of(object.spec)?)
        } else if object.traffic().is_address_set() {
            let set = AddressSet::of(object);
            Content::Set(object.id(), AddressSet { addresses: set.addresses.clone().filter(|_| !is_withheld), ..set })
        } else if object.is_mirror() {
            return None;
        } else if object.kind.offers_under(Families::all(), View::Isolation) {
            let reader = Reader { object, origin: Arc::new(origin), place_of };
            let policies =
                if is_withheld { vec![reader.unreadable("has a sensitive value")] } else { reader.policies() };
            Content::Policies(object.id(), policies)
        } else {
            Content::Mesh
        };
        Some(Self { content, is_of_calico_storage: object.kind.group == calico::STORAGE_GROUP })
    }
}

/// The objects of one cluster. Of two with the same name, the later one counts, as it does for kubectl.
#[derive(Default)]
pub(crate) struct Snapshot {
    /// Those that have a Namespace object, or hold another. `None` is the one of all that state no namespace.
    pub(super) namespaces: BTreeMap<Option<Arc<str>>, Option<Labels>>,
    /// The labels of namespaces that are no part of the question.
    known_labels: HashMap<Option<Arc<str>>, Labels>,
    pub(super) pods: IndexMap<PodName, Pod>,
    /// Each object's, with whether that is of Calico's storage group.
    pub(super) policies: IndexMap<ObjectId, (bool, Vec<Policy>)>,
    pub(super) sets: IndexMap<ObjectId, AddressSet>,
    pub(super) tiers: HashMap<String, Tier>,
    pub(crate) has_mesh: bool,
    /// The objects that a later one replaced.
    pub(crate) replaced: usize,
}

impl Snapshot {
    pub(crate) fn add(&mut self, item: Item) {
        match item.content {
            Content::Namespace(name, labels) => {
                self.has_mesh |= MESH_LABELS.iter().any(|key| is_on(&labels, key));
                self.replaced += usize::from(self.namespaces.insert(name, Some(labels)).flatten().is_some());
            }
            Content::Pod(pod) => {
                self.meet(pod.name.namespace());
                self.replaced += usize::from(self.pods.insert(pod.name.clone(), pod).is_some());
            }
            Content::Policies(id, policies) => {
                if let Some(policy) = policies.first().filter(|policy| !policy.is_cluster_wide) {
                    self.meet(policy.home.as_deref());
                }
                let is_raw = item.is_of_calico_storage;
                let replaced = self.policies.insert(id, (is_raw, policies));
                self.replaced += usize::from(replaced.is_some_and(|(was_raw, _)| was_raw == is_raw));
            }
            Content::Set(id, set) => {
                if !set.is_global {
                    self.meet(set.home.as_deref());
                }
                self.sets.insert(id, set);
            }
            Content::Tier(name, tier) => drop(self.tiers.insert(name, tier)),
            Content::Mesh => self.has_mesh = true,
        }
    }

    /// Takes only the labels of a namespace, or a tier. It adds no end to any connection.
    pub(crate) fn add_fact(&mut self, item: Item) {
        match item.content {
            Content::Namespace(name, labels) => drop(self.known_labels.insert(name, labels)),
            Content::Tier(name, tier) => drop(self.tiers.entry(name).or_insert(tier)),
            _ => {}
        }
    }

    /// Those that have neither a Namespace object nor a workload.
    pub(super) fn implied_namespaces(&self) -> Vec<Option<Arc<str>>> {
        let inhabited: HashSet<_> = self.pods.keys().map(PodName::namespace).collect();
        let implied =
            self.namespaces.iter().filter(|(name, labels)| labels.is_none() && !inhabited.contains(&name.as_deref()));
        implied.map(|(name, _)| name.clone()).collect()
    }

    pub(super) fn meet(&mut self, namespace: Option<&str>) {
        self.namespaces.entry(namespace.map(Arc::from)).or_default();
    }

    pub(crate) fn has_unplaced_objects(&self) -> bool {
        self.namespaces.contains_key(&None)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.namespaces.is_empty()
    }

    pub(super) fn labels_of(&self, namespace: &Option<Arc<str>>) -> Labels {
        let own = self.namespaces.get(namespace).and_then(Option::as_ref).filter(|_| namespace.is_some());
        own.or(self.known_labels.get(namespace)).cloned().unwrap_or(Labels::UNKNOWN)
    }

    /// Leaves out each workload that another one stands for.
    pub(super) fn drop_owned_pods(&mut self) {
        let is_owned = |pod: &&Pod| pod.owners.iter().any(|owner| *owner != pod.name && self.pods.contains_key(owner));
        let owned: HashSet<_> = self.pods.values().filter(is_owned).map(|pod| pod.name.clone()).collect();
        if !owned.is_empty() {
            self.pods.retain(|name, _| !owned.contains(name));
        }
    }

    /// The formulas with which policies pick pods in their own namespace, each with that.
    pub(super) fn local_formulas(&self) -> impl Iterator<Item = (&Option<Arc<str>>, &Formula)> {
        self.policies.values().flat_map(|(_, policies)| policies).flat_map(|policy| {
            policy
                .pickers()
                .filter(|picker| picker.selection.is_local)
                .map(|picker| (&policy.home, &picker.selection.formula))
        })
    }
}

fn is_on(labels: &Labels, key: &str) -> bool {
    matches!(labels.get(key), LabelValue::Is(value) if !matches!(value, "disabled" | "none"))
}
