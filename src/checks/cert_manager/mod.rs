//! The `certManager` block, which judges the issuers of the `Exposure` view.

mod allowed;
mod conflict;
mod exists;
mod issuers;
mod missing;

use std::sync::Arc;

use self::issuers::Issuers;
use super::{Block, turned_on};
use crate::kinds::View;
use crate::model::{Name, Scope};
use crate::settings::{Form, Setting};
use crate::views::IssuerUse;

pub(super) const BLOCK: Block = Block {
    setting: Setting::new(
        "certManager",
        Form::Fields(&[
            issuers::CLUSTER_ISSUERS,
            issuers::ISSUERS,
            issuers::EXTERNAL_ISSUERS,
            missing::SETTING,
            exists::SETTING,
        ]),
        "These checks judge the issuers of Ingresses, and of Certificates, Gateways and ListenerSets under `covers`.",
    ),
    view: Some(View::Issuance),
    ids: &[&allowed::ID, &missing::ID, &conflict::ID, &exists::ID],
    read: |block| {
        let issuers = Arc::new(Issuers::read(block));
        turned_on![
            issuers.is_restricted().then(|| allowed::AllowedIssuers(issuers.clone())),
            Some(missing::RequiredIssuer::read(block, issuers.clone())),
            Some(conflict::NoConflicts(issuers.clone())),
            exists::ExistingIssuers::read(block, &issuers),
        ]
    },
};

fn scope_of(issuer: &IssuerUse) -> Scope {
    Scope::named(Name::Issuer(issuer.key()))
}
