//! CIDRs that programs read differently.

use super::{Side, cidrs};
use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::model::{Area, Basis, CheckId, Dimension, Violations, Wording};
use crate::settings::Field;
use crate::values::text::quoted;
use crate::views::{Peer, PodSet};

pub(super) static ID: CheckId = CheckId::new("networkpolicy/ambiguous-cidr", &[Dimension::Ports]);

const HELP: &str = "write it in plain decimal IPv4, such as 10.0.0.0/16, or in IPv6";

pub(super) struct AmbiguousCidr(Side);

impl AmbiguousCidr {
    pub(super) fn read(block: Field, side: &Side) -> Option<Self> {
        block.get(&cidrs::ALLOWED).or(block.get(&cidrs::FORBIDDEN)).map(|_| Self(side.clone()))
    }
}

impl Check for AmbiguousCidr {
    fn id(&self) -> &CheckId {
        &ID
    }

    /// The CIDR checks report what cannot be read, so this one passes over it.
    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        if subject.traffic.sections().iter().any(|section| section.rules(self.0.direction).is_err()) {
            return Ok(());
        }
        self.0.each_rule(subject, out, |out, open| {
            out.each(open.rule.peers.items().into_iter().flatten(), |out, (node, peer)| {
                if let Ok(Peer::Ambiguous(field, why)) = peer {
                    let text = field.written().unwrap_or_default();
                    let area = Area::to(PodSet::Opaque(node.fingerprint()), open.ports_for_one_peer());
                    let wording = move |_: &_| Wording::new(format!("{} {why}", quoted(text)), HELP);
                    out.add(*field, open.scope(vec![area]), wording).because(Basis::Text(text.to_owned()));
                }
                Ok(())
            })
        })
    }
}
