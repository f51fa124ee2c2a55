//! The `destinationRule` block.

mod export_to;
mod hosts;
mod skip_verify;
mod tls_blocks;
mod tls_missing;
mod tls_mode;

use std::sync::Arc;

use super::{Block, turned_on};
use crate::kinds::{Object, View, destination_rule};
use crate::model::{Area, CheckId, Dimension};
use crate::settings::{Field, Form, Resolver, Setting};
use crate::values::{Host, HostPattern};
use crate::views::Site;

const SETTINGS: &[Setting] = &[
    hosts::ALLOWED,
    hosts::FORBIDDEN,
    tls_mode::SETTING,
    tls_missing::SETTING,
    skip_verify::SETTING,
    export_to::SETTING,
];

/// The id of a check of TLS, with the lists by which an exception can name it.
const fn tls_check(text: &'static str) -> CheckId {
    CheckId::new(text, &[Dimension::Hosts, Dimension::Strings]).also_named_by(Dimension::Ports)
}

pub(super) const BLOCK: Block = Block {
    setting: Setting::new("destinationRule", Form::Fields(SETTINGS), "These checks judge Istio's DestinationRules."),
    view: Some(View::Destination),
    ids: &[
        &hosts::NOT_ALLOWED_ID,
        &hosts::FORBIDDEN_ID,
        &tls_mode::ID,
        &tls_missing::ID,
        &skip_verify::ID,
        &export_to::ID,
    ],
    read: |block| {
        let domain = cluster_domain(block.resolver);
        turned_on![
            hosts::AllowedHosts::read(block, &domain),
            hosts::ForbiddenHosts::read(block, &domain),
            tls_mode::AllowedModes::read(block, &domain),
            tls_missing::RequiredTls::read(block, &domain),
            skip_verify::VerifiedTls::read(block, &domain),
            export_to::AllowedExports::read(block, &domain),
        ]
    },
};

pub(crate) const CLUSTER_DOMAIN: Setting = Setting::new(
    "clusterDomain",
    Form::Scalar,
    "The DNS domain of the cluster's Services, as in `NAME.NAMESPACE.svc.DOMAIN`. Default: `cluster.local`.",
);

/// Reads the policy's `clusterDomain`, for the resolver's cluster.
pub(crate) fn cluster_domain<'p>(resolver: &'p Resolver<'p>) -> Arc<str> {
    let parse = |text: &str| HostPattern::parse(text).ok().filter(|_| !text.contains(['*', ':']));
    let read = |field: Field| field.parsed("a domain", "write a DNS name such as cluster.local", parse);
    let stated = resolver.top_level().get(&CLUSTER_DOMAIN).and_then(read);
    stated.map_or_else(|| destination_rule::DEFAULT_CLUSTER_DOMAIN.into(), |domain| domain.to_string().into())
}

/// The host that the object steers. One that cannot be read may be any, and is the same only as its own text.
fn steered(object: &Object, domain: &str) -> Area {
    let unreadable = |_| Host::opaque(&object.spec.get("host").to_value().to_string());
    Area::at(Site::of(Some(&destination_rule::host(object, domain).unwrap_or_else(unreadable))))
}
