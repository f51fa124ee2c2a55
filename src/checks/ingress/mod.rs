//! The `ingress` block.

mod class;
mod dns_target;
mod source;
mod tls;

use super::{Block, read_each};
use crate::kinds::Shape;
use crate::settings::{Form, Setting};

pub(super) const BLOCK: Block = Block {
    setting: Setting::new(
        "ingress",
        Form::Fields(&[class::SETTING, tls::SETTING, source::SETTING, dns_target::SETTING]),
        "Checks on Ingresses.",
    ),
    shapes: &[Shape::Ingress],
    manuals: &[&class::MANUAL, &tls::MANUAL, &source::MANUAL, &dns_target::MANUAL],
    read: |block| read_each(block, &[class::read, tls::read, source::read, dns_target::read]),
};
