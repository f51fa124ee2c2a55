//! The ports that a NetworkPolicy opens.

use super::{Side, is_judged_whole};
use crate::checks::Check;
use crate::document::Node;
use crate::kinds::network_policy;
use crate::model::{Manual, Violation, Violations};
use crate::settings::{Field, Form, Setting};
use crate::values::text::quoted;
use crate::values::{Flow, Ports};

pub(super) const ALLOWED: Setting =
    Setting::new("allowedPorts", Form::ONE_OR_MORE, "The only ports that may be opened, to any peer.");
pub(super) const FORBIDDEN: Setting =
    Setting::new("forbiddenPorts", Form::ONE_OR_MORE, "Ports that must not be opened, to any peer.");

pub(super) const NOT_ALLOWED_MANUAL: Manual = Manual {
    id: "networkpolicy/port-not-allowed",
    summary: "A NetworkPolicy opens a port outside `allowedPorts`.",
    detail: "It holds for every peer, pods too. A rule with no ports opens all of TCP, UDP and SCTP. An entry with \
        no `port` opens its whole protocol, and so does a named port that `allowedPortNames` does not list.",
    repair: "",
};
pub(super) const FORBIDDEN_MANUAL: Manual = Manual {
    id: "networkpolicy/port-forbidden",
    summary: "A NetworkPolicy opens a port in `forbiddenPorts`.",
    detail: "Ports are read as for `networkpolicy/port-not-allowed`: no ports means all, and a range counts whole.",
    repair: "",
};

pub(super) fn read_allowed(block: Field, side: Side) -> Option<Check> {
    let allowed = block.get(&ALLOWED)?.ports();
    Some(check(
        &NOT_ALLOWED_MANUAL,
        side,
        Ports::all().without(&allowed),
        "not allowed",
        format!("list only these ports: {allowed}"),
    ))
}

pub(super) fn read_forbidden(block: Field, side: Side) -> Option<Check> {
    let forbidden = block.get(&FORBIDDEN)?.ports();
    let help = format!("list numbered ports that leave out: {forbidden}");
    Some(check(&FORBIDDEN_MANUAL, side, forbidden, "forbidden", help))
}

fn check(manual: &'static Manual, side: Side, closed: Ports, verdict: &'static str, help: String) -> Check {
    let closed = closed.without_listed_names();
    Check::new(manual, move |subject, out| {
        out.each(manual, network_policy::rules(subject.object, side.direction)?, |out, rule| {
            let mut reach = None;
            let mut judge = |out: &mut Violations, node: Node, opened: Ports, reason: &dyn Fn() -> String| {
                let ports = opened.intersection(&closed);
                if !ports.is_empty() {
                    let flow = Flow { ports, ..reach.get_or_insert_with(|| rule.reach()).clone() };
                    let message = format!(", which is {verdict}{}", reason());
                    out.add(Violation::new(manual, node, message, help.clone()).opening(side.traffic(vec![flow])));
                }
            };
            let entries = rule.port_entries()?;
            if entries.is_empty() {
                judge(out, rule.node.get("ports"), Ports::all(), &|| " (a rule with no ports opens all)".to_owned());
            } else if is_judged_whole(rule) {
                judge(out, rule.node.get("ports"), rule.ports(&side.named_ports)?, &String::new);
            } else {
                out.each(manual, entries, |out, entry| {
                    let port = entry.get("port");
                    let reason = || {
                        port.written()
                            .map(|name| format!(" (the name {} may be any port)", quoted(name)))
                            .unwrap_or_default()
                    };
                    judge(out, port, network_policy::port_entry(entry, &side.named_ports)?, &reason);
                    Ok(())
                });
            }
            Ok(())
        });
        Ok(())
    })
}
