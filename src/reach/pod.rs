//! A workload's pods, as policies see them.

use std::sync::Arc;

use crate::document::Node;
use crate::kinds::workload::{self, Template};
use crate::kinds::{Object, entry_text};
use crate::values::{Ports, Protocol};
use crate::views::LabelValue;

/// What a pod is known by. Its namespace is `None` where the input does not state one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PodName {
    namespace: Option<Arc<str>>,
    identity: Identity,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Identity {
    Workload {
        name: String,
        kind: &'static str,
    },
    /// A pod that is made up, with the labels that it has.
    StandIn(String),
}

impl PodName {
    pub(super) fn of_workload(namespace: Option<Arc<str>>, kind: &'static str, name: &str) -> Self {
        Self { namespace, identity: Identity::Workload { name: name.to_owned(), kind } }
    }

    pub(super) fn of_stand_in(namespace: Option<Arc<str>>, labels: String) -> Self {
        Self { namespace, identity: Identity::StandIn(labels) }
    }

    pub(crate) fn namespace(&self) -> Option<&str> {
        self.namespace.as_deref()
    }

    /// Its workload's kind and name.
    pub(crate) fn workload(&self) -> Option<(&'static str, &str)> {
        if let Identity::Workload { name, kind } = &self.identity { Some((kind, name)) } else { None }
    }

    /// The labels of a stand-in.
    pub(crate) fn selector(&self) -> Option<&str> {
        if let Identity::StandIn(labels) = &self.identity { Some(labels) } else { None }
    }
}

/// The value of a label that is present.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Value {
    Is(String),
    /// No selector names it.
    Unlisted,
    Unknown,
}

impl Value {
    fn of(field: Node) -> Self {
        entry_text(field).map_or(Self::Unknown, |text| Self::Is(text.unwrap_or_default().to_owned()))
    }

    pub(super) fn as_label(&self) -> LabelValue<'_> {
        match self {
            Self::Is(text) => LabelValue::Is(text),
            Self::Unlisted => LabelValue::Unlisted,
            Self::Unknown => LabelValue::Unknown { is_present: true },
        }
    }
}

/// The labels of a pod, a namespace or a set of addresses.
#[derive(Clone, Debug, Default)]
pub(super) struct Labels {
    /// They are sorted by key.
    pub(super) known: Vec<(String, Value)>,
    /// Whether it may have any other.
    pub(super) is_open: bool,
}

impl Labels {
    pub(super) const UNKNOWN: Self = Self { known: Vec::new(), is_open: true };

    pub(super) fn of(map: Node) -> Self {
        let Ok(entries) = map.entries() else { return Self::UNKNOWN };
        let mut known = Vec::from_iter(entries.map(|label| (label.key().to_owned(), Value::of(label))));
        known.sort_by(|a, b| a.0.cmp(&b.0));
        Self { known, is_open: false }
    }

    /// It leaves a label that is there as it is.
    pub(super) fn add(&mut self, key: &str, value: Value) {
        if let Err(place) = self.known.binary_search_by(|(own, _)| own.as_str().cmp(key)) {
            self.known.insert(place, (key.to_owned(), value));
        }
    }

    pub(super) fn get(&self, key: &str) -> LabelValue<'_> {
        match self.known.binary_search_by(|(own, _)| own.as_str().cmp(key)) {
            Ok(place) => self.known[place].1.as_label(),
            Err(_) if self.is_open => LabelValue::Unknown { is_present: false },
            Err(_) => LabelValue::Absent,
        }
    }
}

/// The ports that a pod has names for.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct PortNames {
    pub(super) known: Vec<(String, Ports)>,
    /// Whether any name may be any other port too.
    pub(super) is_open: bool,
}

impl PortNames {
    pub(super) const UNKNOWN: Self = Self { known: Vec::new(), is_open: true };

    fn of(template: &Template) -> Self {
        let mut names = Self::default();
        for port in template.ports() {
            let Ok(Some(name)) = port.get("name").text().inspect_err(|_| names.is_open = true) else { continue };
            let protocol = port.get("protocol").text().ok().and_then(|text| Protocol::parse(text.unwrap_or("TCP")));
            let number =
                port.get("containerPort").integer().map(|number| number.and_then(|own| u16::try_from(own).ok()));
            match (protocol, number) {
                (Some(protocol), Ok(Some(number @ 1..))) => {
                    names.known.push((name.to_owned(), protocol.range(number, number)))
                }
                (Some(_), Ok(_)) => {}
                _ => names.is_open = true,
            }
        }
        names
    }
}

/// All the pods of one workload, or one stand-in.
#[derive(Clone)]
pub(super) struct Pod {
    pub(super) name: PodName,
    pub(super) labels: Labels,
    pub(super) account: Value,
    pub(super) ports: PortNames,
    /// No policy binds it.
    pub(super) is_on_host_network: bool,
    /// The workloads that stand for it, if the input holds one of them.
    pub(super) owners: Vec<PodName>,
}

pub(super) fn namespace_of(object: &Object) -> Option<Arc<str>> {
    object.place.namespace().map(Arc::from)
}

impl Pod {
    /// `None` for an object that is no workload.
    pub(super) fn of(object: &Object, name: &str) -> Option<Self> {
        let (template, namespace) = (Template::of(object)?, namespace_of(object));
        let mut labels = Labels::of(template.labels());
        for (key, value) in template.added_labels() {
            labels.add(key, value.map_or(Value::Unknown, |text| Value::Is(text.to_owned())));
        }
        let owner = |(kind, name)| PodName::of_workload(namespace.clone(), kind, name);
        Some(Self {
            labels,
            account: template.account().map_or(Value::Unknown, |name| Value::Is(name.to_owned())),
            ports: PortNames::of(&template),
            is_on_host_network: template.is_on_host_network(),
            owners: workload::owners(object).map(owner).collect(),
            name: PodName::of_workload(namespace, template.kind, name),
        })
    }
}
