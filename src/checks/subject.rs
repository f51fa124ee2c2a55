//! Everything that a check may read.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::FleetBindings;
use crate::kinds::Object;
use crate::model::{Facts, Isolation, Labels, Stored};
use crate::values::Addresses;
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
    /// It is false for an object that is only read, from a file or from storage.
    pub(crate) has_user: bool,
    pub(crate) environment: &'o Environment,
    pub(crate) facts: &'o dyn Facts,
    pub(crate) isolation: Option<&'o Isolation<'o>>,
}

impl<'o> Subject<'o> {
    pub(crate) fn stored_object(&self) -> Option<Object<'o>> {
        self.stored.map(|stored| self.object.revised(stored.root()))
    }
}
