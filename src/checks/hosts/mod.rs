//! The `hosts` block.

mod allowed;
mod forbidden;
mod unique;
mod wildcard;

use super::{Block, read_each};
use crate::kinds::hosts::SHAPES;
use crate::settings::{Form, Setting};

pub(super) const BLOCK: Block = Block {
    setting: Setting::new(
        "hosts",
        Form::Fields(&[allowed::SETTING, allowed::CATCH_ALL, forbidden::SETTING, wildcard::SETTING, unique::SETTING]),
        "Checks on host names, of Ingresses and of the other kinds with hosts that `kinds` names.",
    ),
    shapes: SHAPES,
    manuals: &[&allowed::MANUAL, &allowed::CATCH_ALL_MANUAL, &forbidden::MANUAL, &wildcard::MANUAL, &unique::MANUAL],
    read: |block| read_each(block, &[allowed::read, forbidden::read, wildcard::read, unique::read]),
};
