//! external-dns, which publishes DNS records. Its prefix lost the `alpha` in v0.22, so both are read.

use crate::document::{Node, Read};
use crate::kinds::annotations::comma_list;
use crate::kinds::mentions::Mentions;
use crate::values::{Depth, Host};
use crate::views::Mention;

pub(crate) const HOSTNAMES: [&str; 2] =
    ["external-dns.alpha.kubernetes.io/hostname", "external-dns.kubernetes.io/hostname"];
/// Only a Service has these. They publish its cluster IP.
pub(crate) const INTERNAL_HOSTNAMES: [&str; 2] =
    ["external-dns.alpha.kubernetes.io/internal-hostname", "external-dns.kubernetes.io/internal-hostname"];
pub(crate) const TARGETS: [&str; 2] = ["external-dns.alpha.kubernetes.io/target", "external-dns.kubernetes.io/target"];

/// external-dns removes every space, even inside a name.
pub(crate) fn add_names<'a>(annotation: Node<'a>, depth: Depth, all: &mut Mentions<'a>) {
    all.each(comma_list(annotation), |all, name| {
        let host = match name? {
            spaced if spaced.contains(' ') => Host::new(&spaced.replace(' ', ""), depth).to_static(),
            name => Host::new(name, depth),
        };
        all.add_named(annotation, Some(host));
        Ok(())
    });
}

pub(crate) fn targets(annotations: Node<'_>) -> Vec<Read<Mention<'_>>> {
    let mut all = Mentions::default();
    for key in TARGETS {
        add_names(annotations.get(key), Depth::OneLabel, &mut all);
    }
    all.0
}
