//! Issuers outside the allowed lists.

use std::sync::Arc;

use super::{Issuers, scope_of};
use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::model::{CheckId, Dimension, Violations, Wording};

pub(super) static ID: CheckId = CheckId::new("issuer/not-allowed", &[Dimension::Strings]);

pub(super) struct AllowedIssuers(pub(super) Arc<Issuers>);

impl Check for AllowedIssuers {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let Some(issuance) = subject.exposure.issuance() else { return Ok(()) };
        out.each(issuance.issuers.clone()?, |out, issuer| {
            if !self.0.allow(subject, &issuer)? {
                let wording =
                    move |_: &_| Wording::new(format!("the {} is not allowed", issuer.key()), self.0.help(subject));
                out.add(issuer.node, scope_of(&issuer), wording)
                    .repaired_by(move |_| Ok(self.0.settle(subject, issuance)));
            }
            Ok(())
        })
    }
}
