//! The checks. Each block of a rule has a folder, and each check is a struct that holds its settings.
//!
//! A check reads a view of the object, and adds a violation with its scope for each thing that is wrong. It knows
//! nothing of modes, exceptions or updates. Its entry in the manual is in `report/manual`.

mod cert_manager;
mod covers;
mod destination_rule;
mod expressions;
mod hosts;
mod ingress;
mod metadata;
mod network_policy;
mod node_pool;
mod required;
mod service;
mod subject;

pub(crate) use covers::{COVERS, covers};
pub(crate) use destination_rule::{CLUSTER_DOMAIN, cluster_domain};
pub(crate) use expressions::{AdmissionBindings, FleetBindings, ID as EXPRESSION, VARIABLES};
pub(crate) use network_policy::NOT_ISOLATED;
pub(crate) use subject::{Cluster, Environment, Subject};

use crate::document::Read;
use crate::kinds::{Kind, View};
use crate::model::{CheckId, FactKind, MALFORMED, UNKNOWN_OBJECT, Violations};
use crate::settings::{Field, Setting};
use crate::views::Direction;

/// A block is a key of a rule that holds checks, such as `hosts`.
pub(crate) struct Block {
    pub(crate) setting: Setting,
    /// What it needs of a kind. With `None` it judges any.
    pub(crate) view: Option<View>,
    pub(crate) ids: &'static [&'static CheckId],
    pub(crate) read: fn(Field) -> Vec<Box<dyn Check>>,
}

pub(crate) const BLOCKS: [&Block; 10] = [
    &network_policy::BLOCK,
    &ingress::BLOCK,
    &hosts::BLOCK,
    &cert_manager::BLOCK,
    &service::BLOCK,
    &node_pool::BLOCK,
    &destination_rule::BLOCK,
    &metadata::ANNOTATIONS,
    &metadata::LABELS,
    &expressions::BLOCK,
];

/// The ids that no setting turns on.
pub(crate) const ALWAYS: [&CheckId; 2] = [&MALFORMED, &UNKNOWN_OBJECT];

pub(crate) fn ids() -> impl Iterator<Item = &'static CheckId> {
    BLOCKS.iter().flat_map(|block| block.ids).copied().chain(ALWAYS)
}

/// What a request writes. Most checks judge only a whole object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Write {
    Whole,
    /// cert-manager's HTTP-01 solver, or its edit of an object in place.
    Solver,
    /// Only the number of replicas, through the `scale` subresource.
    Scale,
    /// Nothing of the Namespace that is judged, but the policies that isolate it.
    Isolation,
}

/// What a check has to do with isolation.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reliance {
    Assumes,
    Requires,
}

/// A check with its settings.
pub(crate) trait Check: Send + Sync {
    fn id(&self) -> &CheckId;

    /// An id that it reports some of its violations under, in place of the first.
    fn second_id(&self) -> Option<&CheckId> {
        None
    }

    /// The gap of a field that it cannot read becomes a violation too.
    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()>;

    /// What it needs of a kind, where that is more than its block does.
    fn view(&self) -> Option<View> {
        None
    }

    /// The views through which its setting has any effect, where that is not every kind of its block.
    fn effective_in(&self) -> Option<&'static [View]> {
        None
    }

    /// The facts that it asks for, and the kinds of object that they come from.
    fn needs(&self) -> Option<(FactKind, Vec<Kind<'static>>)> {
        None
    }

    /// The direction in which it holds only for pods that some policy isolates, or in which it asks for that.
    fn isolation(&self) -> Option<(Direction, Reliance)> {
        None
    }

    fn binds(&self, write: Write) -> bool {
        write == Write::Whole
    }
}

/// Lists the checks that a block's settings turn on. Each argument is an `Option` of a check.
macro_rules! turned_on {
    ($($check:expr),+ $(,)?) => {
        [$($check.map(|check| Box::new(check) as Box<dyn $crate::checks::Check>)),+].into_iter().flatten().collect::<Vec<_>>()
    };
}
use turned_on;
