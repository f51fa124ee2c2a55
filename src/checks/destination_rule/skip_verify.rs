//! TLS that trusts any certificate.

use super::tls_blocks;
use crate::checks::Check;
use crate::model::{Manual, Violation};
use crate::settings::{Field, Form, Setting};

pub(super) const SETTING: Setting =
    Setting::new("forbidInsecureSkipVerify", Form::Flag, "No `tls` block may skip verification.");

pub(super) const MANUAL: Manual = Manual {
    id: "destinationrule/insecure-skip-verify",
    summary: "A `tls` block sets `insecureSkipVerify`.",
    detail: "All four levels are judged.",
    repair: "",
};

pub(super) fn read(block: Field) -> Option<Check> {
    block.is_on(&SETTING).then(|| {
        Check::new(&MANUAL, |subject, out| {
            tls_blocks::judge_each(&MANUAL, subject.object, out, |tls| {
                let field = tls.get("insecureSkipVerify");
                let help = "remove it, and trust a private CA through caCertificates or credentialName";
                Ok((field.flag()? == Some(true)).then(|| {
                    Violation::new(&MANUAL, field, "the server's certificate is not verified", help).about(field.key())
                }))
            })
        })
    })
}
