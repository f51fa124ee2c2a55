//! Where external-dns points an object's names.

use std::net::IpAddr;

use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::model::{Area, Basis, CheckId, Dimension, Scope, Violations, Wording};
use crate::settings::{Field, Form, List, NamedAddresses, Setting, words_of};
use crate::values::text::{listing, quoted};
use crate::values::{Addresses, Cidr, HostPattern, Ports};

pub(super) const SETTING: Setting = Setting::new(
    "allowedDNSTargets",
    Form::ONE_OR_MORE,
    "Addresses and host patterns that external-dns's `target` may name.",
);
pub(super) static ID: CheckId = CheckId::new("ingress/dns-target-not-allowed", &[Dimension::Cidrs, Dimension::Hosts]);

pub(super) struct AllowedTargets {
    addresses: NamedAddresses,
    patterns: List<HostPattern>,
}

impl AllowedTargets {
    pub(super) fn read(block: Field) -> Option<Self> {
        let (mut addresses, mut patterns) = (Vec::new(), Vec::new());
        for (item, template) in block.get(&SETTING)?.templates() {
            if template.is_open() {
                patterns.extend(item.compile(template));
                continue;
            }
            for word in words_of(&template.to_string()) {
                if is_address(item, word) {
                    addresses.push((item, word.to_owned()));
                } else {
                    patterns.extend(item.compile(word.into()));
                }
            }
        }
        Some(Self { addresses: NamedAddresses::of_words(addresses), patterns: patterns.into_iter().collect() })
    }
}

fn is_address(item: Field, word: &str) -> bool {
    let is_dotted_name = word.contains('.') && word.contains(|c: char| c.is_ascii_alphabetic() || c == '*');
    item.resolver.has_network(word)
        || Cidr::parse_or_address(word) != Cidr::Invalid
        || !(is_dotted_name || word.contains('*'))
}

impl Check for AllowedTargets {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        out.each(subject.exposure.dns_targets(), |out, target| {
            let target = target?;
            let Some(host) = target.host else { return Ok(()) };
            let scope = match host.name().parse::<IpAddr>() {
                Ok(address) if self.addresses.all.holds(address) => return Ok(()),
                Ok(address) => Scope::over(vec![Area::to(Addresses::between(address, address), Ports::all())]),
                Err(_) if self.patterns.suffices(subject, |patterns| host.is_within(patterns))? => return Ok(()),
                Err(_) => Scope::of_host(Some(&host)),
            };
            let basis = Basis::Text(host.name().to_owned());
            let wording = move |_: &_| {
                let blocks = self.addresses.words().iter().map(ToString::to_string);
                Wording::new(
                    format!("the DNS target {} is not allowed", quoted(host.name())),
                    format!("point it at one of: {}", listing(blocks.chain(self.patterns.each_shown(subject)))),
                )
            };
            out.add(target.node, scope, wording).because(basis);
            Ok(())
        })
    }
}
