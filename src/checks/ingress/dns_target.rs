//! Where external-dns points an Ingress's names.

use std::net::IpAddr;

use crate::checks::Check;
use crate::kinds::comma_list;
use crate::model::{Manual, Named, Violation};
use crate::settings::{Field, Form, List, Setting, words_of};
use crate::values::text::{listing, quoted};
use crate::values::{Addresses, Cidr, Depth, Host, HostPattern};

pub(super) const SETTING: Setting = Setting::new(
    "allowedDNSTargets",
    Form::ONE_OR_MORE,
    "Addresses and host patterns that external-dns's `target` may name.",
);

pub(super) const MANUAL: Manual = Manual {
    id: "ingress/dns-target-not-allowed",
    summary: "An external-dns `target` is outside `allowedDNSTargets`.",
    detail: "Both `external-dns.alpha.kubernetes.io/` and `external-dns.kubernetes.io/` are read. \
        With no `target` the class decides the address, so pair this with `allowedClasses`.",
    repair: "",
};

const ANNOTATIONS: [&str; 2] = ["external-dns.alpha.kubernetes.io/target", "external-dns.kubernetes.io/target"];

fn read_targets(list: Field) -> (Addresses, List<HostPattern>) {
    let (mut ranges, mut patterns) = (Vec::new(), Vec::new());
    for (item, template) in list.templates() {
        if template.is_open() {
            patterns.extend(item.compile(template));
            continue;
        }
        for word in words_of(&template.to_string()) {
            match is_address(item, word) {
                true => ranges.extend(item.address(word).iter()),
                false => patterns.extend(item.compile(word.into())),
            }
        }
    }
    (ranges.into_iter().collect(), patterns.into_iter().collect())
}

fn is_address(item: Field, word: &str) -> bool {
    let is_dotted_name = word.contains('.') && word.contains(|c: char| c.is_ascii_alphabetic() || c == '*');
    item.resolver.has_network(word)
        || Cidr::parse_or_address(word) != Cidr::Invalid
        || !(is_dotted_name || word.contains('*'))
}

pub(super) fn read(block: Field) -> Option<Check> {
    let (addresses, patterns) = read_targets(block.get(&SETTING)?);
    Some(Check::new(&MANUAL, move |subject, out| {
        let object = subject.object;
        for field in ANNOTATIONS.map(|key| object.annotations().get(key)) {
            out.each(&MANUAL, comma_list(field)?, |out, target| {
                let host = Host::new(target?, Depth::OneLabel);
                let address = host.name().parse::<IpAddr>().ok();
                let is_allowed = match address {
                    Some(address) => addresses.holds(address),
                    None => patterns.suffices(object, |patterns| host.is_within(patterns))?,
                };
                if !is_allowed {
                    let allowed =
                        listing(addresses.blocks().map(|block| block.to_string()).chain(patterns.each_shown(object)));
                    let message = format!("the DNS target {} is not allowed", quoted(host.name()));
                    let violation = Violation::new(&MANUAL, field, message, format!("point it at one of: {allowed}"));
                    let named = Named { address, host: address.is_none().then(|| host.to_static()), text: None };
                    out.add(Violation { named, ..violation.keyed(host.name()) });
                }
                Ok(())
            });
        }
        Ok(())
    }))
}
