//! Reserved hosts.

use crate::checks::Check;
use crate::kinds::hosts;
use crate::model::{Manual, Violation};
use crate::settings::{Field, Form, Setting};
use crate::values::HostPattern;
use crate::values::text::quoted;

pub(super) const SETTING: Setting =
    Setting::new("forbidden", Form::ONE_OR_MORE, "Host patterns that no host may match.");

pub(super) const MANUAL: Manual = Manual {
    id: "host/forbidden",
    summary: "A host matches a pattern in `hosts.forbidden`.",
    detail: "A wildcard is forbidden if any name that it covers is. Hosts are found as for `host/not-allowed`.",
    repair: "",
};

pub(super) fn read(block: Field) -> Option<Check> {
    let forbidden = block.get(&SETTING)?.list::<HostPattern>();
    Some(Check::new(&MANUAL, move |subject, out| {
        let object = subject.object;
        out.each(&MANUAL, hosts::mentions(object), |out, mention| {
            let mention = mention?;
            if let Some(host) = mention.host
                && forbidden.any(object, |pattern| host.overlaps(pattern))?
            {
                let verdict = if host.is_wildcard() { "covers a forbidden name" } else { "is forbidden" };
                let message = format!("the host {} {verdict}", quoted(host.name()));
                let help = format!("use a host outside: {}", forbidden.shown(object));
                out.add(Violation::new(&MANUAL, mention.node, message, help).about_name(&host));
            }
            Ok(())
        });
        Ok(())
    }))
}
