//! Everything that a check may read.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::{AdmissionBindings, FleetBindings};
use crate::document::{Gap, Read};
use crate::kinds::{Object, entry_text};
use crate::model::{Facts, Isolation, Labels, Review, Stored, User};
use crate::settings::ObjectNames;
use crate::values::Addresses;
use crate::values::text::quoted;
use crate::views::{Controllers, Exposure, Traffic};

/// A cluster as the policy declares it.
#[derive(Default)]
pub(crate) struct Cluster {
    /// `None` in a policy that declares no clusters.
    pub(crate) name: Option<String>,
    pub(crate) labels: Labels,
    pub(crate) vars: BTreeMap<String, Arc<serde_json::Value>>,
    pub(crate) networks: BTreeMap<String, Arc<Addresses>>,
}

/// The parts of a policy that are outside any rule, as one cluster sees them.
pub(crate) struct Environment {
    pub(crate) cluster: Arc<Cluster>,
    pub(super) fleet: Arc<FleetBindings>,
    pub(crate) controllers: Controllers,
    /// What all expressions see. It is made when the first one runs.
    pub(super) expressions: OnceLock<cel::Context<'static, 'static>>,
}

impl Environment {
    pub(crate) fn new(cluster: Arc<Cluster>, fleet: Arc<FleetBindings>, controllers: Controllers) -> Self {
        Self { cluster, fleet, controllers, expressions: OnceLock::new() }
    }
}

/// The object that is being judged, with its views and its surroundings. All rules share one.
pub(crate) struct Subject<'o> {
    pub(crate) object: &'o Object<'o>,
    pub(crate) traffic: Traffic<'o>,
    pub(crate) exposure: Exposure<'o>,
    pub(crate) stored: Option<&'o dyn Stored>,
    /// `None` for an object that is only read, from a file or from storage.
    pub(crate) user: Option<User<'o>>,
    pub(crate) review: Option<&'o dyn Review>,
    pub(crate) admission: AdmissionBindings,
    pub(crate) environment: &'o Environment,
    pub(crate) facts: &'o dyn Facts,
    pub(crate) isolation: Option<&'o Isolation<'o>>,
    /// The last label that a setting asked the namespace for in vain. The engine takes it, to say so in its findings.
    pub(crate) absent_label: Cell<Option<Box<Gap>>>,
}

impl<'o> Subject<'o> {
    pub(crate) fn stored_object(&self) -> Option<Object<'o>> {
        self.stored.map(|stored| self.object.revised(stored.root()))
    }

    /// A label of the object's namespace. A Namespace that is inside itself is asked directly.
    pub(crate) fn label_of_namespace(&self, key: &str) -> Read<Option<String>> {
        let namespace = self.object.namespace()?;
        Ok(match key {
            "kubernetes.io/metadata.name" => Some(namespace.to_owned()),
            _ if self.object.is_inside_itself() => entry_text(self.object.labels().get(key))?.map(str::to_owned),
            _ => self.facts.namespace(namespace)?.labels.get(key).cloned(),
        })
    }
}

impl ObjectNames for Subject<'_> {
    fn namespace(&self) -> Read<&str> {
        self.object.namespace()
    }

    fn name(&self) -> Read<&str> {
        self.object.name()
    }

    /// An empty value counts as none, or `${LABEL}*.example.com` would allow every host.
    fn namespace_label(&self, key: &str) -> Read<String> {
        if let Some(value) = self.label_of_namespace(key)?.filter(|value| !value.is_empty()) {
            return Ok(value);
        }
        let gap = Gap::absent(
            format!("the namespace {} has no label {}", quoted(self.object.namespace()?), quoted(key)),
            "ask the namespace's owner to set that label",
        );
        self.absent_label.set(Some(gap.clone()));
        Err(gap)
    }
}
