//! TLS that trusts any certificate.

use std::sync::Arc;

use super::{tls_blocks, tls_check};
use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::model::{CheckId, Violations, Wording};
use crate::settings::{Field, Form, Setting};

pub(super) const SETTING: Setting =
    Setting::new("forbidInsecureSkipVerify", Form::Flag, "No `tls` block may skip verification.");
pub(super) static ID: CheckId = tls_check("destinationrule/insecure-skip-verify");

const HELP: &str = "remove it, and trust a private CA through caCertificates";

pub(super) struct VerifiedTls {
    domain: Arc<str>,
}

impl VerifiedTls {
    pub(super) fn read(block: Field, domain: &Arc<str>) -> Option<Self> {
        block.is_on(&SETTING).then(|| Self { domain: domain.clone() })
    }
}

impl Check for VerifiedTls {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        tls_blocks::judge_each(subject.object, &self.domain, out, |out, tls, scope_named| {
            let field = tls.get("insecureSkipVerify");
            if field.flag()? == Some(true) {
                out.add(field, scope_named(field.key()), |_| {
                    Wording::new("the server's certificate is not verified", HELP)
                });
            }
            Ok(())
        })
    }
}
