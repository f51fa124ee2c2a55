//! Peers whose addresses are set elsewhere.

use super::cidr_list::CidrList;
use super::{Side, cidrs};
use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::model::{Area, CheckId, Dimension, Name, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting};

pub(super) const SETTING: Setting = Setting::new(
    "allowIndirectPeers",
    Form::Flag,
    "Lets an object open peers whose addresses are set elsewhere, which `allowedCIDRs` otherwise forbids.",
);
pub(super) static ID: CheckId =
    CheckId::new("networkpolicy/indirect-peer", &[Dimension::Strings]).also_named_by(Dimension::Ports);

const HELP: &str = "replace this peer with CIDRs or a pod selector, or ask for `allowIndirectPeers` in the rule";

pub(super) struct IndirectPeers {
    side: Side,
    allowed: CidrList,
}

impl IndirectPeers {
    pub(super) fn read(block: Field, side: &Side) -> Option<Self> {
        let list = block.get(&cidrs::ALLOWED).filter(|_| !block.is_on(&SETTING))?;
        Some(Self { side: side.clone(), allowed: CidrList::read(list) })
    }
}

impl Check for IndirectPeers {
    fn id(&self) -> &CheckId {
        &ID
    }

    /// The CIDR check reports the peers that cannot be read.
    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        // A NetworkPolicy has no such peers.
        if subject.object.is_primary() {
            return Ok(());
        }
        self.side.each_rule(subject, out, |out, open| {
            let peers = open.rule.peers.readable().filter_map(|(field, peer)| Some((field, peer.indirect()?)));
            out.each(peers, |out, (field, peer)| {
                let open_ports = self.allowed.ports_with(&peer.within);
                let area = Area { ports: Some(open.ports_for_one_peer().without(&open_ports)), ..Area::default() };
                let areas = open.undenied(Vec::from_iter((!area.is_empty()).then_some(area)));
                if areas.is_empty() {
                    return Ok(());
                }
                let (name, text) = (peer.name.clone().map(Name::Key), vec![field.fingerprint()]);
                let wording = move |scope: &Scope| {
                    let ports = scope.ports();
                    Wording::new(
                        format!("opens {}, whose addresses are set elsewhere, on {ports}", peer.described()),
                        HELP,
                    )
                };
                let violation = open.report(out, field, Scope { name, text, ..open.scope(areas) }, wording);
                violation.doubts.extend(open.ports_doubt().filter(|_| !open_ports.is_empty()));
                Ok(())
            })
        })
    }
}
