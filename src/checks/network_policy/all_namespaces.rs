//! Peers that take in every namespace.

use super::Side;
use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::model::{Area, Basis, CheckId, Dimension, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::views::{Peer, Peers, PodSet};

pub(super) const SETTING: Setting =
    Setting::new("forbidAllNamespaces", Form::Flag, "No peer may select every namespace.");
pub(super) static ID: CheckId = CheckId::new("networkpolicy/all-namespaces", &[Dimension::Ports]);

const HELP: &str = "select namespaces by a label, such as kubernetes.io/metadata.name";

pub(super) struct AllNamespaces(Side);

impl AllNamespaces {
    pub(super) fn read(block: Field, side: &Side) -> Option<Self> {
        block.is_on(&SETTING).then(|| Self(side.clone()))
    }
}

impl Check for AllNamespaces {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        self.0.each_rule(subject, out, |out, rule, ports| {
            let scope = |peers: Peers| self.0.scope(subject, vec![Area::to(peers, ports.for_one_peer())]);
            if rule.peers.means_all() {
                let scope = scope(Peers { is_unlimited: true, ..PodSet::EVERYWHERE.into() });
                out.add(rule.peers.node, scope, |_| Wording::new("a rule with no peers opens every namespace", HELP))
                    .because(Basis::Omitted);
            }
            out.each(rule.peers.items()?, |out, (node, peer)| {
                if let Peer::Pods(pods) = peer?
                    && let Some(selector) = pods.namespaces
                    && pods.spans_all_namespaces()?
                {
                    let wording = |_: &_| Wording::new("selects every namespace, or nearly every one", HELP);
                    out.add(selector.0, scope(PodSet::of(*pods, node).into()), wording);
                }
                Ok(())
            })
        })
    }
}
