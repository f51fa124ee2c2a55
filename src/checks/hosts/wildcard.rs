//! Wildcard hosts.

use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::model::{CheckId, Dimension, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::values::text::quoted;

pub(super) const SETTING: Setting = Setting::new("forbidWildcards", Form::Flag, "No host may be a wildcard.");
pub(super) static ID: CheckId = CheckId::new("host/wildcard", &[Dimension::Hosts]);

pub(super) struct NoWildcards;

impl NoWildcards {
    pub(super) fn read(block: Field) -> Option<Self> {
        block.is_on(&SETTING).then_some(Self)
    }
}

impl Check for NoWildcards {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        out.each(subject.exposure.hosts(), |out, mention| {
            let mention = mention?;
            if let Some(host) = mention.host.as_ref().filter(|host| host.is_wildcard()) {
                out.add(mention.node, Scope::of_host(Some(host)), move |_| {
                    Wording::new(format!("the host {} is a wildcard", quoted(host.written())), "name each host in full")
                });
            }
            Ok(())
        })
    }
}
