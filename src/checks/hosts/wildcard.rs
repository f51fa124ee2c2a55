//! Wildcard hosts.

use crate::checks::Check;
use crate::kinds::hosts;
use crate::model::{Manual, Violation};
use crate::settings::{Field, Form, Setting};
use crate::values::Host;
use crate::values::text::quoted;

pub(super) const SETTING: Setting = Setting::new("forbidWildcards", Form::Flag, "No host may be a wildcard.");

pub(super) const MANUAL: Manual = Manual {
    id: "host/wildcard",
    summary: "A host is a wildcard, under `hosts.forbidWildcards`.",
    detail: "Hosts are found as for `host/not-allowed`, so a wildcard in a TLS entry counts too.",
    repair: "",
};

pub(super) fn read(block: Field) -> Option<Check> {
    block.is_on(&SETTING).then(|| {
        Check::new(&MANUAL, |subject, out| {
            out.each(&MANUAL, hosts::mentions(subject.object), |out, mention| {
                let mention = mention?;
                if let Some(host) = mention.host.filter(Host::is_wildcard) {
                    let message = format!("the host {} is a wildcard", quoted(host.name()));
                    out.add(Violation::new(&MANUAL, mention.node, message, "name each host in full").about_host(&host));
                }
                Ok(())
            });
            Ok(())
        })
    })
}
