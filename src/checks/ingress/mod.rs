//! The `ingress` block, which judges how the `Exposure` view's hosts are served.

mod class;
mod dns_target;
mod source;
mod tls;

use super::{Block, turned_on};
use crate::kinds::View;
use crate::settings::{Form, Setting};

pub(super) const BLOCK: Block = Block {
    setting: Setting::new(
        "ingress",
        Form::Fields(&[class::SETTING, tls::SETTING, source::SETTING, dns_target::SETTING]),
        "These checks judge how an Ingress is served.",
    ),
    view: Some(View::Serving),
    ids: &[&class::ID, &tls::ID, &source::ID, &dns_target::ID],
    read: |block| {
        turned_on![
            class::AllowedClasses::read(block),
            tls::RequiredTls::read(block),
            source::AllowedSources::read(block),
            dns_target::AllowedTargets::read(block),
        ]
    },
};
