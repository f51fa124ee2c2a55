//! The HTTPRoute of Gateway API, whose wildcards span dots.

use super::mentions::Mentions;
use crate::document::Read;
use crate::values::Depth;
use crate::views::{Body, ExposureReader, Mention};

pub(super) struct HttpRoute;

impl ExposureReader for HttpRoute {
    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        let (mut all, names) = (Mentions::default(), body.spec.get("hostnames"));
        all.add_list(names, Depth::Any);
        // With no names, it takes whatever its listener does.
        if names.items().is_ok_and(|names| names.is_empty()) {
            all.add_named(names, None);
        }
        all.with_annotations(body, Depth::Any)
    }
}
