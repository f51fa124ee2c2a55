//! The `certManager` block.

mod allowed;
mod conflict;
mod exists;
mod missing;
mod naming;

use std::sync::Arc;

pub(crate) use naming::issuers_named;

use super::{Block, Check};
use crate::kinds::Shape;
use crate::settings::{Field, Form, Setting};

pub(super) const BLOCK: Block = Block {
    setting: Setting::new(
        "certManager",
        Form::Fields(&[
            allowed::CLUSTER_ISSUERS,
            allowed::ISSUERS,
            allowed::EXTERNAL_ISSUERS,
            missing::SETTING,
            exists::SETTING,
        ]),
        "Checks on the issuers of Ingresses, and of Certificates and Gateway API Gateways if `kinds` names them.",
    ),
    shapes: &[Shape::Ingress, Shape::Certificate, Shape::Gateway],
    manuals: &[&allowed::MANUAL, &missing::MANUAL, &conflict::MANUAL, &exists::MANUAL],
    read,
};

fn read(block: Field) -> Vec<Check> {
    let issuers = Arc::new(allowed::Issuers::read(block));
    let always =
        [allowed::check(issuers.clone()), missing::check(block, issuers.clone()), conflict::check(issuers.clone())];
    always.into_iter().chain(exists::read(block, &issuers)).collect()
}
