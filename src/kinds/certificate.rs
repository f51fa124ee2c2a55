//! cert-manager's Certificate.

use super::controllers::cert_manager;
use super::mentions::Mentions;
use crate::document::Read;
use crate::values::{Depth, Host};
use crate::views::{Body, ExposureReader, Issuance, Mention};

pub(super) struct Certificate;

impl ExposureReader for Certificate {
    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        let mut all = Mentions::default();
        all.add_list(body.spec.get("dnsNames"), Depth::OneLabel);
        all.attempt(|all| all.add_field(body.spec.get("commonName"), Depth::OneLabel));
        let subject = body.spec.get("literalSubject");
        all.each(subject.text_or_empty().map(common_names), |all, name| {
            let unreadable = || subject.malformed("has a CN that cannot be read", "write the CN as plain text");
            all.add_named(subject, Some(Host::new(&name.ok_or_else(unreadable)?, Depth::OneLabel).to_static()));
            Ok(())
        });
        all.0
    }

    fn issuance<'a>(&self, body: Body<'a>) -> Option<Issuance<'a>> {
        Some(cert_manager::referenced(body.spec.get("issuerRef")))
    }
}

/// The common names of a distinguished name (RFC 4514), as cert-manager's LDAP library reads them.
/// One is `None` if it is in hexadecimal BER, or has a broken escape.
fn common_names(subject: &str) -> impl Iterator<Item = Option<String>> {
    let attributes = split_unescaped(subject, &[',', '+', ';']);
    attributes.filter_map(|attribute| {
        let key = split_unescaped(attribute, &['=']).next()?;
        let value = attribute.get(key.len() + 1..)?.trim();
        is_common_name(&unescaped(key.trim())?).then(|| unescaped(value).filter(|_| !value.starts_with('#')))
    })
}

fn is_common_name(key: &str) -> bool {
    key.eq_ignore_ascii_case("CN") || key.split('.').map(|number| number.parse().ok()).eq([2, 5, 4, 3].map(Some))
}

fn split_unescaped<'t>(text: &'t str, separators: &'static [char]) -> impl Iterator<Item = &'t str> {
    let mut is_escaped = false;
    text.split(move |character| {
        let was_escaped = is_escaped;
        is_escaped = character == '\\' && !was_escaped;
        !was_escaped && separators.contains(&character)
    })
}

/// A backslash comes before two hexadecimal digits, or before a character that stands for itself.
fn unescaped(text: &str) -> Option<String> {
    let (mut bytes, mut rest) = (Vec::new(), text.bytes());
    while let Some(byte) = rest.next() {
        if byte != b'\\' {
            bytes.push(byte);
            continue;
        }
        let escaped = rest.next()?;
        bytes.push(match char::from(escaped).to_digit(16) {
            Some(high) => u8::try_from(high * 16 + char::from(rest.next()?).to_digit(16)?).ok()?,
            None => escaped,
        });
    }
    String::from_utf8(bytes).ok()
}
