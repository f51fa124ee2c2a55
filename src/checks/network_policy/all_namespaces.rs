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
        self.0.each_rule(subject, out, |out, open| {
            let report = |out: &mut Violations<'a>, field, peers: Peers, basis, message| {
                let areas = open.undenied(vec![Area::to(peers, open.ports_for_one_peer())]);
                if !areas.is_empty() {
                    open.report(out, field, open.scope(areas), move |_| Wording::new(message, HELP)).because(basis);
                }
            };
            let peers = &open.rule.peers;
            if peers.means_all() {
                let everywhere = Peers { is_unlimited: true, ..PodSet::EVERYWHERE.into() };
                report(out, peers.node, everywhere, Basis::Omitted, "a rule with no peers opens every namespace");
            }
            out.each(peers.items()?, |out, (node, peer)| {
                if let Peer::Pods(pods) = peer?
                    && let Some(field) = pods.spanning_field(node)?
                {
                    let message = "selects every namespace, or nearly every one";
                    report(out, field, PodSet::of(pods, node).into(), Basis::Stated, message);
                }
                Ok(())
            })
        })
    }
}
