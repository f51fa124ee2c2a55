//! CIDRs that programs read differently.

use super::{Side, cidrs, is_judged_whole};
use crate::checks::Check;
use crate::kinds::network_policy::{self, Peer};
use crate::model::{Manual, Violation};
use crate::settings::Field;
use crate::values::text::quoted;
use crate::values::{Flow, Ports};

pub(super) const MANUAL: Manual = Manual {
    id: "networkpolicy/ambiguous-cidr",
    summary: "A CIDR has leading zeros or is IPv4-mapped.",
    detail: "The API server stores such text unchanged, and network plugins disagree on what it means. \
        Either CIDR list turns this check on. The peer gets no other address finding.",
    repair: "",
};

pub(super) fn read(block: Field, side: Side) -> Option<Check> {
    block.get(&cidrs::ALLOWED).or(block.get(&cidrs::FORBIDDEN))?;
    Some(Check::new(&MANUAL, move |subject, out| {
        // The CIDR checks report what cannot be read.
        for rule in network_policy::rules(subject.object, side.direction).into_iter().flatten() {
            let mut ports = None;
            for peer in rule.peer_list.children() {
                let Ok(Peer::Ambiguous(field, why)) = network_policy::peer(peer) else { continue };
                let exact_ports = || rule.ports(&side.named_ports).ok().filter(|_| !is_judged_whole(rule));
                let ports = ports.get_or_insert_with(|| exact_ports().unwrap_or_else(Ports::all)).clone();
                let flow = Flow { pods: Some([network_policy::opaque(peer)].into()), ports, ..Flow::default() };
                let text = field.written().unwrap_or_default();
                let help = "write it in plain decimal IPv4, such as 10.0.0.0/16, or in IPv6";
                out.add(
                    Violation::new(&MANUAL, field, format!("{} {why}", quoted(text)), help)
                        .extending(side.traffic(vec![flow])),
                );
            }
        }
        Ok(())
    }))
}
