//! Hosts outside the allowed patterns.

use crate::checks::Check;
use crate::kinds::hosts;
use crate::model::{Manual, Violation};
use crate::settings::{Field, Form, Setting};
use crate::values::HostPattern;
use crate::values::text::quoted;

pub(super) const SETTING: Setting =
    Setting::new("allowed", Form::ONE_OR_MORE, "Host patterns that every host must match.");
pub(super) const CATCH_ALL: Setting =
    Setting::new("allowCatchAll", Form::Flag, "Lets an object take every host, which `allowed` otherwise forbids.");

pub(super) const MANUAL: Manual = Manual {
    id: "host/not-allowed",
    summary: "A host matches no pattern in `hosts.allowed`.",
    detail: "An Ingress's hosts are those of its rules and TLS entries, nginx's `server-alias` and \
        `from-to-www-redirect`, external-dns's `hostname`, and cert-manager's `common-name` and `alt-names`. \
        A wildcard is allowed only if every name that it covers is: one label in an Ingress or Certificate, \
        any depth in Istio, Gateway API and `server-alias`. An alias that is a regular expression counts as `*`.",
    repair: "",
};
pub(super) const CATCH_ALL_MANUAL: Manual = Manual {
    id: "host/catch-all",
    summary: "An object takes every host, under `hosts.allowed` without `allowCatchAll`.",
    detail: "That is an Ingress rule with no host, a `defaultBackend`, a Gateway listener with no `hostname`, \
        or an HTTPRoute with no `hostnames`.",
    repair: "",
};

pub(super) fn read(block: Field) -> Option<Check> {
    let allowed = block.get(&SETTING)?.list::<HostPattern>();
    let allows_catch_all = block.is_on(&CATCH_ALL);
    let check = Check::new(&MANUAL, move |subject, out| {
        let object = subject.object;
        let help = || format!("use a host that matches one of: {}", allowed.shown(object));
        out.each(&MANUAL, hosts::mentions(object), |out, mention| {
            let mention = mention?;
            match mention.host {
                None if allows_catch_all => {}
                None => {
                    out.add(Violation::new(&CATCH_ALL_MANUAL, mention.node, "takes traffic for every host", help()))
                }
                Some(host) if allowed.suffices(object, |patterns| host.is_within(patterns))? => {}
                Some(host) => {
                    let verdict =
                        if host.is_wildcard() { "covers names that are not allowed" } else { "is not allowed" };
                    let message = format!("the host {} {verdict}", quoted(host.name()));
                    out.add(Violation::new(&MANUAL, mention.node, message, help()).about_name(&host));
                }
            }
            Ok(())
        });
        Ok(())
    });
    Some(Check { binds_solver: true, ..check })
}
