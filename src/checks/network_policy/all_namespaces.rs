//! Peers that take in every namespace.

use super::{Side, is_judged_whole};
use crate::checks::Check;
use crate::kinds::network_policy;
use crate::model::{Manual, Violation};
use crate::settings::{Field, Form, Setting};
use crate::values::{Flow, PodSet, Ports};

pub(super) const SETTING: Setting =
    Setting::new("forbidAllNamespaces", Form::Flag, "No peer may select every namespace.");

pub(super) const MANUAL: Manual = Manual {
    id: "networkpolicy/all-namespaces",
    summary: "A NetworkPolicy opens every namespace.",
    detail: "That is a rule with no peers, or a `namespaceSelector` that a new, unlabelled namespace would satisfy: \
        an empty one, `Exists` on `kubernetes.io/metadata.name`, or only `NotIn` and `DoesNotExist`.",
    repair: "",
};

const HELP: &str = "select namespaces by a label, such as kubernetes.io/metadata.name";

pub(super) fn read(block: Field, side: Side) -> Option<Check> {
    block.is_on(&SETTING).then(|| {
        Check::new(&MANUAL, move |subject, out| {
            out.each(&MANUAL, network_policy::rules(subject.object, side.direction)?, |out, rule| {
                let mut ports = None;
                let mut traffic = |pods: PodSet| {
                    let exact_ports = || rule.ports(&side.named_ports).ok().filter(|_| !is_judged_whole(rule));
                    let ports = ports.get_or_insert_with(|| exact_ports().unwrap_or_else(Ports::all)).clone();
                    side.traffic(vec![Flow { pods: Some([pods].into()), ports, ..Flow::default() }])
                };
                let peers = rule.peers()?;
                if peers.is_empty() {
                    let violation =
                        Violation::new(&MANUAL, rule.peer_list, "a rule with no peers opens every namespace", HELP);
                    out.add(violation.extending(traffic(PodSet::new())));
                }
                out.each(&MANUAL, peers, |out, peer| {
                    if network_policy::selects_all_namespaces(peer)? {
                        let pods = network_policy::pods(peer).unwrap_or_else(|_| network_policy::opaque(peer));
                        let message = "selects every namespace, or nearly every one";
                        out.add(
                            Violation::new(&MANUAL, peer.get("namespaceSelector"), message, HELP)
                                .extending(traffic(pods)),
                        );
                    }
                    Ok(())
                });
                Ok(())
            });
            Ok(())
        })
    })
}
