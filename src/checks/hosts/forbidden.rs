//! Reserved hosts.

use super::{failing, forbidden_wording};
use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::model::{CheckId, Dimension, Scope, Violations};
use crate::settings::{Field, Form, List, Setting};
use crate::values::HostPattern;

pub(super) const SETTING: Setting =
    Setting::new("forbidden", Form::ONE_OR_MORE, "Host patterns that no host may match.");
pub(super) static ID: CheckId = CheckId::new("host/forbidden", &[Dimension::Hosts]);

pub(super) struct ForbiddenHosts(List<HostPattern>);

impl ForbiddenHosts {
    pub(super) fn read(block: Field) -> Option<Self> {
        Some(Self(block.get(&SETTING)?.list()))
    }
}

impl Check for ForbiddenHosts {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        out.each(subject.exposure.hosts(), |out, mention| {
            let mention = mention?;
            if let Some(host) =
                failing(mention, |host| self.0.any_or_absent(subject, |pattern| host.overlaps(pattern)))?
            {
                out.add(mention.node, Scope::of_host(Some(host)), move |_| forbidden_wording(host, &self.0, subject));
            }
            Ok(())
        })
    }
}
