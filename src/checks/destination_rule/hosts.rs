//! The host that a DestinationRule steers.

use crate::checks::Check;
use crate::kinds::destination_rule;
use crate::model::{Manual, Violation};
use crate::settings::{Field, Form, List, Setting};
use crate::values::HostPattern;
use crate::values::text::quoted;

pub(super) const ALLOWED: Setting =
    Setting::new("allowedHosts", Form::ONE_OR_MORE, "Host patterns that `spec.host` must match.");
pub(super) const FORBIDDEN: Setting =
    Setting::new("forbiddenHosts", Form::ONE_OR_MORE, "Host patterns that `spec.host` must not match.");

pub(super) const NOT_ALLOWED_MANUAL: Manual = Manual {
    id: "destinationrule/host-not-allowed",
    summary: "A DestinationRule's host is outside `allowedHosts`.",
    detail: "A name with no dot, here or in the list, is `NAME.NAMESPACE.svc.cluster.local`; any other is literal. \
        A wildcard covers any depth, and is allowed only if every name that it covers is.",
    repair: "",
};
pub(super) const FORBIDDEN_MANUAL: Manual = Manual {
    id: "destinationrule/host-forbidden",
    summary: "A DestinationRule's host is in `forbiddenHosts`.",
    detail: "A short name is expanded first. A wildcard is forbidden if any name that it covers is.",
    repair: "",
};

/// A short name is expanded as an object's is, or it could never match.
fn patterns(list: Field) -> List<HostPattern> {
    let patterns = list.templates().filter_map(|(item, template)| {
        let text = template.to_string();
        let is_short = destination_rule::is_short(&text) && !text.contains('*');
        item.compile(if is_short { template.in_namespace(destination_rule::CLUSTER_SUFFIX) } else { template })
    });
    patterns.collect()
}

pub(super) fn read_allowed(block: Field) -> Option<Check> {
    let allowed = patterns(block.get(&ALLOWED)?);
    Some(Check::new(&NOT_ALLOWED_MANUAL, move |subject, out| {
        let object = subject.object;
        let host = destination_rule::host(object)?;
        if !allowed.suffices(object, |patterns| host.is_within(patterns))? {
            let message = format!("the host {} is not allowed", quoted(host.name()));
            let help = format!("use a host that matches one of: {}", allowed.shown(object));
            out.add(Violation::new(&NOT_ALLOWED_MANUAL, object.spec.get("host"), message, help).about_name(&host));
        }
        Ok(())
    }))
}

pub(super) fn read_forbidden(block: Field) -> Option<Check> {
    let forbidden = patterns(block.get(&FORBIDDEN)?);
    Some(Check::new(&FORBIDDEN_MANUAL, move |subject, out| {
        let object = subject.object;
        let host = match destination_rule::host(object) {
            // Whatever its namespace, a Service is no outside host.
            Err(gap) => {
                let anywhere = destination_rule::in_any_namespace(object).ok_or_else(|| gap.clone())?;
                return if forbidden.any(object, |pattern| anywhere.overlaps(pattern))? { Err(gap) } else { Ok(()) };
            }
            Ok(host) => host,
        };
        if forbidden.any(object, |pattern| host.overlaps(pattern))? {
            let verdict = if host.is_wildcard() { "covers a forbidden name" } else { "is forbidden" };
            let message = format!("the host {} {verdict}", quoted(host.name()));
            let help = format!("use a host outside: {}", forbidden.shown(object));
            out.add(Violation::new(&FORBIDDEN_MANUAL, object.spec.get("host"), message, help).about_name(&host));
        }
        Ok(())
    }))
}
