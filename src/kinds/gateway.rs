//! The Gateway of Gateway API, whose wildcards span dots.

use super::controllers::cert_manager;
use super::mentions::{Mentions, host_in};
use crate::document::{Node, Read};
use crate::values::Depth;
use crate::views::{Body, ExposureReader, Issuance, Mention};

pub(super) struct Gateway;

impl ExposureReader for Gateway {
    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        let mut all = Mentions::default();
        all.each(body.spec.get("listeners").items(), |all, listener| {
            let field = listener.get("hostname");
            if !matches!(listener.get("protocol").written(), Some("TCP" | "UDP")) {
                all.add_named(field, host_in(field, Depth::Any)?);
            }
            Ok(())
        });
        all.with_annotations(body, Depth::Any)
    }

    fn issuance<'a>(&self, body: Body<'a>) -> Option<Issuance<'a>> {
        Some(cert_manager::annotated(body.annotations, terminated_tls(body.spec)))
    }
}

/// The first `tls` block for which the Gateway itself needs a certificate.
fn terminated_tls(spec: Node<'_>) -> Read<Option<Node<'_>>> {
    for listener in spec.get("listeners").items()? {
        if let Some(tls) = listener.get("tls").map()?
            && tls.get("mode").text_or_empty()? != "Passthrough"
        {
            return Ok(Some(tls));
        }
    }
    Ok(None)
}
