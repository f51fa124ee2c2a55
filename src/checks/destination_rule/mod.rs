//! The `destinationRule` block.

mod export_to;
mod hosts;
mod skip_verify;
mod tls_missing;
mod tls_mode;

use super::{Block, read_each};
use crate::document::{Node, Read};
use crate::model::{Manual, Violation, Violations};
use crate::objects::{Object, Shape, destination_rule};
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
    setting: Setting::new("destinationRule", Form::Block(SETTINGS), "Checks on Istio DestinationRules."),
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

/// Ties a violation to its host, for exceptions, and to its host and place, for updates.
fn placed(mut violation: Violation, object: &Object, place: &str) -> Violation {
    violation.key = format!("{} {place} {}", destination_rule::host_key(object), violation.key);
    if let Ok(host) = destination_rule::host(object) {
        violation.named.host = Some(host.to_static());
    }
    violation
}

/// Judges the `tls` blocks at all four levels.
fn each_tls(
    manual: &Manual,
    object: &Object,
    out: &mut Violations,
    judge: impl Fn(Node) -> Read<Option<Violation>>,
) -> Read<()> {
    let judge_level = |out: &mut Violations, level: destination_rule::Level| {
        let judge_one = |out: &mut Violations, settings: Node| {
            if let Some(violation) = destination_rule::tls(settings)?.map(&judge).transpose()?.flatten() {
                let port = settings.at(&["port", "number"]).to_value();
                out.add(placed(violation, object, &format!("{:?} {port}", level.subset)));
            }
            Ok(())
        };
        out.each(manual, level.policy.map()?, judge_one);
        out.each(manual, level.port_entries()?, judge_one);
        Ok(())
    };
    out.each(manual, [destination_rule::top_level(object)], judge_level);
    out.each(manual, destination_rule::subsets(object)?, judge_level);
    Ok(())
}
