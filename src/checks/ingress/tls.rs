//! Hosts that are served without TLS.

use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::kinds::View;
use crate::model::{Area, CheckId, Dimension, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::values::OpenPorts;
use crate::values::text::quoted;
use crate::views::Plaintext;

pub(super) const SETTING: Setting = Setting::new("requireTLS", Form::Flag, "No host may be served over plain HTTP.");
pub(super) static ID: CheckId = CheckId::new("ingress/tls-missing", &[Dimension::Hosts]);

pub(super) struct RequiredTls;

impl RequiredTls {
    pub(super) fn read(block: Field) -> Option<Self> {
        block.is_on(&SETTING).then_some(Self)
    }
}

impl Check for RequiredTls {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn effective_in(&self) -> Option<&'static [View]> {
        Some(&[View::Tls])
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        out.each(subject.exposure.plaintext()?, |out, plaintext| {
            let Plaintext { node, without_https, without_redirect, ports, reason, setting, remedy } = plaintext?;
            // A missing redirect is the lesser fault, so a stored one must not cover the loss of a certificate.
            let unredirected = without_redirect.map(|site| (site, OpenPorts::guessed("no redirect", ports.clone())));
            let parts = unredirected.into_iter().chain(without_https.map(|site| (site, ports.into())));
            let areas = parts.map(|(site, ports)| Area { ports: Some(ports), ..Area::at(site) });
            let violation = out.add(node, Scope::over(areas.collect()), move |scope| {
                let mut message = match scope.host() {
                    Some(host) => format!("{} is served without TLS", quoted(host.written())),
                    None => "takes every host, with no TLS".to_owned(),
                };
                if let Some(reason) = reason {
                    message = format!("{message} ({reason})");
                }
                Wording::new(message, &remedy)
            });
            violation.related = setting.map(|setting| (setting, "this setting leaves plain HTTP open"));
            Ok(())
        })
    }
}
