//! The `destinationRule` block.

mod export_to;
mod hosts;
mod skip_verify;
mod tls_blocks;
mod tls_missing;
mod tls_mode;

use super::{Block, read_each};

use crate::kinds::{Object, Shape, destination_rule};
use crate::model::Violation;
use crate::settings::{Form, Setting};

const SETTINGS: &[Setting] = &[
    hosts::ALLOWED,
    hosts::FORBIDDEN,
    tls_mode::SETTING,
    tls_missing::SETTING,
    skip_verify::SETTING,
    export_to::SETTING,
];

pub(super) const BLOCK: Block = Block {
    setting: Setting::new("destinationRule", Form::Fields(SETTINGS), "Checks on Istio DestinationRules."),
    shapes: &[Shape::DestinationRule],
    manuals: &[
        &hosts::NOT_ALLOWED_MANUAL,
        &hosts::FORBIDDEN_MANUAL,
        &tls_mode::MANUAL,
        &tls_missing::MANUAL,
        &skip_verify::MANUAL,
        &export_to::MANUAL,
    ],
    read: |block| {
        let readers = [
            hosts::read_allowed,
            hosts::read_forbidden,
            tls_mode::read,
            tls_missing::read,
            skip_verify::read,
            export_to::read,
        ];
        read_each(block, &readers)
    },
};

/// Ties a violation to its host, for exceptions and updates.
fn placed(mut violation: Violation, object: &Object) -> Violation {
    violation.key = format!("{} {}", destination_rule::host_key(object), violation.key);
    if let Ok(host) = destination_rule::host(object) {
        violation.named.host = Some(host.to_static());
    }
    violation
}
