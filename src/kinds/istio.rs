//! Istio's kinds that name hosts. Their wildcards span dots.

use super::mentions::Mentions;
use crate::document::Read;
use crate::values::{Depth, Host};
use crate::views::{Body, ExposureReader, Mention};

pub(super) struct Gateway;

impl ExposureReader for Gateway {
    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        let mut all = Mentions::default();
        all.each(body.spec.get("servers").items(), |all, server| {
            all.each(server.get("hosts").items(), |all, field| {
                // A host may follow a namespace and a slash.
                let name = field.text_or_empty()?.rsplit('/').next().unwrap_or_default();
                all.add_named(field, Some(Host::new(name, Depth::Any)));
                Ok(())
            });
            Ok(())
        });
        all.with_annotations(body, Depth::Any)
    }
}

/// The reader of VirtualServices and ServiceEntries, which list their hosts in `spec.hosts`.
pub(super) struct HostList;

impl ExposureReader for HostList {
    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        let mut all = Mentions::default();
        all.each(body.spec.get("hosts").items(), |all, field| {
            all.add_named(field, Some(Host::new(field.text_or_empty()?, Depth::Any)));
            Ok(())
        });
        all.with_annotations(body, Depth::Any)
    }
}
