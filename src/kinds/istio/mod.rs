//! Istio's kinds that name hosts. Their wildcards span dots.

mod gateway;
mod virtual_service;

pub(super) use gateway::Gateway;
pub(super) use virtual_service::VirtualService;

use super::mentions::Mentions;
use crate::document::Read;
use crate::values::{Depth, Host};
use crate::views::{Body, ExposureReader, Mention};

/// It serves no host. Only a rule that names it in `kinds` judges the hosts that it lists.
pub(super) struct ServiceEntry;

impl ExposureReader for ServiceEntry {
    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        let mut all = Mentions::default();
        all.each(body.spec.get("hosts").items(), |all, field| {
            all.add_named(field, Some(Host::new(field.text_or_empty()?, Depth::Any)));
            Ok(())
        });
        all.with_annotations(body, Depth::Any)
    }
}

/// A lone `*` is the catch-all. To a rule that sees the kind through `kinds` alone, it is a wildcard like any other.
fn host<'a>(name: &'a str, body: Body) -> Option<Host<'a>> {
    (name != "*" || !body.is_covered).then(|| Host::new(name, Depth::Any))
}
