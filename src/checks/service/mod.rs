//! The `service` block, which judges what only a Service has.

mod external_ips;
mod internal;
mod types;

use super::{Block, turned_on};
use crate::kinds::View;
use crate::settings::{Form, Setting};

pub(super) const BLOCK: Block = Block {
    setting: Setting::new(
        "service",
        Form::Fields(&[types::SETTING, external_ips::SETTING, internal::SETTING]),
        "These checks judge Services, with no need of `covers`.",
    ),
    view: Some(View::Service),
    ids: &[&types::ID, &external_ips::ID, &internal::ID],
    read: |block| {
        turned_on![
            types::AllowedTypes::read(block),
            external_ips::AllowedExternalIps::read(block),
            internal::RequiredInternal::read(block),
        ]
    },
};
