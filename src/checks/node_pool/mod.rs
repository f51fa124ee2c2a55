//! The `nodePool` block.

mod durations;
mod labels;
mod limits;
mod node_class;
mod requirements;
mod taints;

use super::{Block, read_each};
use crate::kinds::Shape;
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
    setting: Setting::new("nodePool", Form::Fields(SETTINGS), "Checks on Karpenter NodePools."),
    shapes: &[Shape::NodePool],
    manuals: &[
        &taints::MANUAL,
        &labels::MANUAL,
        &requirements::MANUAL,
        &limits::MANUAL,
        &durations::MANUAL,
        &node_class::MANUAL,
    ],
    read: |block| {
        let readers = [
            taints::read,
            labels::read,
            requirements::read,
            limits::read,
            durations::read_consolidation,
            durations::read_expiry,
            node_class::read,
        ];
        read_each(block, &readers)
    },
};
