//! Everything that a check may read.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::{Facts, Labels};
use crate::document::Node;
use crate::kinds::Object;
use crate::values::Addresses;

#[derive(Default)]
pub(crate) struct Cluster {
    /// `None` in a policy that declares no clusters.
    pub(crate) name: Option<String>,
    pub(crate) labels: Labels,
    pub(crate) vars: serde_json::Map<String, serde_json::Value>,
    pub(crate) networks: BTreeMap<String, Arc<Addresses>>,
}

/// The parts of a policy that are outside any rule, as one cluster sees them.
pub(crate) struct Environment {
    pub(crate) cluster: Arc<Cluster>,
    pub(crate) clusters: Arc<[Arc<Cluster>]>,
    pub(crate) alb_classes: Vec<String>,
    pub(crate) nginx_classes: Vec<String>,
    /// What all expressions see, made when the first one runs.
    pub(crate) expressions: OnceLock<cel::Context<'static, 'static>>,
}

/// The object that an update replaces. Most reviews never need it, so it is read on demand.
pub(crate) trait Stored {
    fn root(&self) -> Node<'_>;
}

impl Stored for Node<'_> {
    fn root(&self) -> Node<'_> {
        *self
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub(crate) object: &'a Object<'a>,
    pub(crate) stored: Option<&'a dyn Stored>,
    /// False for an object that is only read, from a file or from storage.
    pub(crate) has_sender: bool,
    pub(crate) environment: &'a Environment,
    pub(crate) facts: &'a dyn Facts,
}

impl<'a> Subject<'a> {
    pub(crate) fn stored_object(&self) -> Option<Object<'a>> {
        self.stored.map(|stored| self.object.revised(stored.root()))
    }
}
