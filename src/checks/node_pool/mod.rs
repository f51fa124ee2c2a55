//! The `nodePool` block.

mod durations;
mod labels;
mod limits;
mod node_class;
mod requirements;
mod taints;

use super::{Block, Subject, turned_on};
use crate::kinds::{View, node_pool};
use crate::model::Repair;
use crate::settings::{Form, Setting};

const SETTINGS: &[Setting] = &[
    taints::SETTING,
    labels::SETTING,
    requirements::SETTING,
    limits::MAX_LIMITS,
    limits::MAX_REPLICAS,
    durations::CONSOLIDATE_AFTER,
    durations::EXPIRE_AFTER,
    node_class::SETTING,
];

pub(super) const BLOCK: Block = Block {
    setting: Setting::new("nodePool", Form::Fields(SETTINGS), "These checks judge Karpenter's NodePools."),
    view: Some(View::Nodes),
    ids: &[&taints::ID, &labels::ID, &requirements::ID, &limits::ID, &durations::ID, &node_class::ID],
    read: |block| {
        turned_on![
            taints::RequiredTaints::read(block),
            labels::RequiredLabels::read(block),
            requirements::AllowedRequirements::read(block),
            limits::MaxSize::read(block),
            durations::DurationRange::read(block, durations::Timer::Consolidation),
            durations::DurationRange::read(block, durations::Timer::Expiry),
            node_class::AllowedNodeClasses::read(block),
        ]
    },
};

/// Whether a repair that constrains `key` could leave the pool with nothing to launch. fleetgate does not know the
/// properties of the instance types that a pool pins. A value that the stored pool has is known to work.
fn could_strand(subject: &Subject, key: &str, repair: &Repair) -> bool {
    node_pool::follows_from_instance_type(key)
        && node_pool::pins_instance_types(subject.object)
        && !subject.stored.is_some_and(|stored| repair.restores(stored.root()))
}
