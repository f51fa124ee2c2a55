//! A Service's `externalIPs`, with which it takes the cluster's traffic to any address.

use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::model::{Area, Basis, CheckId, Dimension, Scope, Violations, Wording};
use crate::settings::{Field, Form, NamedAddresses, Setting};
use crate::values::text::quoted;
use crate::values::{Addresses, Cidr, Ports};

pub(super) const SETTING: Setting =
    Setting::new("allowedExternalIPs", Form::ONE_OR_MORE, "The only addresses that `externalIPs` may hold.");
pub(super) static ID: CheckId = CheckId::new("service/external-ip-not-allowed", &[Dimension::Cidrs]);

pub(super) struct AllowedExternalIps(NamedAddresses);

impl AllowedExternalIps {
    pub(super) fn read(block: Field) -> Option<Self> {
        Some(Self(NamedAddresses::read([block.get(&SETTING)?])))
    }

    fn help(&self) -> String {
        if self.0.all.is_empty() { "remove it".to_owned() } else { format!("use an address within: {}", self.0) }
    }
}

impl Check for AllowedExternalIps {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        out.each(subject.object.spec.get("externalIPs").items()?, |out, field| {
            let text = field.text_or_empty()?;
            let malformed = |problem| field.malformed(format!("{} {problem}", quoted(text)), "write it like 192.0.2.1");
            let block = match Cidr::parse_or_address(text) {
                Cidr::Valid(block) if !text.contains('/') => block,
                Cidr::Ambiguous(why) => return Err(malformed(why)),
                _ => return Err(malformed("is not an address")),
            };
            if !self.0.all.holds(block.addr()) {
                let scope = Scope::over(vec![Area::to(Addresses::from(block), Ports::all())]);
                let wording =
                    move |_: &_| Wording::new(format!("the external IP {} is not allowed", quoted(text)), self.help());
                out.add(field, scope, wording).because(Basis::Text(text.to_owned()));
            }
            Ok(())
        })
    }
}
