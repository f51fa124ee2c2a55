//! TLS with no issuer.

use std::sync::Arc;

use super::allowed::Issuers;
use super::naming::{name_fields, switch_to};
use crate::checks::Check;
use crate::document::{Node, Read};
use crate::kinds::{Object, Shape, ingress, is_true};
use crate::model::{Manual, Violation};
use crate::settings::{Field, Form, Setting};

pub(super) const SETTING: Setting =
    Setting::new("requireIssuer", Form::Flag, "An object with TLS must name an issuer.");

pub(super) const MANUAL: Manual = Manual {
    id: "issuer/missing",
    summary: "An object has TLS and names no issuer.",
    detail: "`kubernetes.io/tls-acme` alone is reported even without `requireIssuer`: it uses the controller's \
        default issuer, which no rule can judge.",
    repair: "`add` names the first allowed issuer.",
};

pub(super) fn check(block: Field, issuers: Arc<Issuers>) -> Check {
    let is_required = block.is_on(&SETTING);
    Check::new(&MANUAL, move |subject, out| {
        let object = subject.object;
        if name_fields(object)?.next().is_some() {
            return Ok(());
        }
        let acme = object.annotations().get("kubernetes.io/tls-acme");
        let (field, message) = match is_required.then(|| tls_in_use(object)).transpose()?.flatten() {
            Some(tls) => (tls, "uses TLS and names no issuer"),
            None if object.shape == Shape::Ingress && is_true(acme)? => {
                (acme, "asks for a certificate and names no issuer")
            }
            None => return Ok(()),
        };
        let repair = issuers.first(object).map(|issuer| switch_to(object, &issuer));
        out.add(Violation::new(&MANUAL, field, message, issuers.help(object)).repaired_by(repair));
        Ok(())
    })
}

fn tls_in_use<'a>(object: &Object<'a>) -> Read<Option<Node<'a>>> {
    match object.shape {
        Shape::Ingress => Ok((!ingress::tls_entries(object)?.is_empty()).then(|| object.spec.get("tls"))),
        Shape::Gateway => {
            for listener in object.spec.get("listeners").items()? {
                if let Some(tls) = listener.get("tls").map()?
                    && tls.get("mode").text_or_empty()? != "Passthrough"
                {
                    return Ok(Some(tls));
                }
            }
            Ok(None)
        }
        _ => Ok(Some(object.spec.get("issuerRef"))),
    }
}
