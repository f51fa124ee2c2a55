//! The `ingress` block, which judges how the `Exposure` view's hosts are served.

mod class;
mod dns_target;
mod gateway;
mod source;
mod tls;

use smallvec::SmallVec;

use super::{Block, turned_on};
use crate::kinds::View;
use crate::model::Sites;
use crate::settings::{Form, Setting};
use crate::views::{Exposure, Paths, Site};

pub(super) const BLOCK: Block = Block {
    setting: Setting::new(
        "ingress",
        Form::Fields(&[class::SETTING, tls::SETTING, source::SETTING, gateway::SETTING, dns_target::SETTING]),
        "These checks judge how an Ingress, or a kind that `covers` adds, is served.",
    ),
    view: Some(View::Serving),
    ids: &[&class::ID, &tls::ID, &source::ID, &gateway::ID, &dns_target::ID],
    read: |block| {
        turned_on![
            class::AllowedClasses::read(block),
            tls::RequiredTls::read(block),
            source::AllowedSources::read(block),
            gateway::AllowedGateways::read(block),
            dns_target::AllowedTargets::read(block),
        ]
    },
};

/// All that an object serves, for a violation that affects all of it. Entrances take the place of its paths.
fn sites(exposure: &Exposure, entrances: Option<&Paths>) -> Sites {
    let mut sites = exposure.sites();
    // An object that serves nothing yet still has its settings, which no exception for a host is about.
    if sites.is_empty() {
        sites.push(Site::of(None));
    }
    if entrances.is_some() {
        sites.iter_mut().for_each(|site| site.paths = entrances.cloned());
    }
    SmallVec::from_vec(sites).into()
}
