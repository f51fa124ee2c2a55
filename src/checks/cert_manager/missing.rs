//! TLS with no issuer.

use std::sync::Arc;

use super::Issuers;
use super::issuers::switch_to;
use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::model::{Basis, CheckId, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting};

pub(super) const SETTING: Setting =
    Setting::new("requireIssuer", Form::Flag, "An object with TLS must name an issuer.");
pub(super) static ID: CheckId = CheckId::new("issuer/missing", &[]);

pub(super) struct RequiredIssuer {
    issuers: Arc<Issuers>,
    /// Without it, only a request for the controller's default issuer is a violation.
    is_required: bool,
}

impl RequiredIssuer {
    pub(super) fn read(block: Field, issuers: Arc<Issuers>) -> Self {
        Self { issuers, is_required: block.is_on(&SETTING) }
    }
}

impl Check for RequiredIssuer {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let (object, Some(issuance)) = (subject.object, subject.exposure.issuance()) else { return Ok(()) };
        if issuance.has_issuer_field.clone()? {
            return Ok(());
        }
        let (field, basis, message) = if self.is_required
            && let Some(tls) = issuance.tls.clone()?
        {
            (tls, Basis::Omitted, "uses TLS and names no issuer")
        } else if let Some(request) = issuance.default_request.clone()? {
            (request, Basis::Stated, "asks for a certificate and names no issuer")
        } else {
            return Ok(());
        };
        out.add(field, Scope::default(), move |_| Wording::new(message, self.issuers.help(subject)))
            .because(basis)
            .repaired_by(move |_| {
                Ok(self.issuers.first(subject).and_then(|issuer| switch_to(object, issuance, &issuer)))
            });
        Ok(())
    }
}
