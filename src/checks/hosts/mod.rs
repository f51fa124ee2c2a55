//! The `hosts` block, which judges the hosts of the `Exposure` view.

mod allowed;
mod forbidden;
mod unique;
mod wildcard;

use super::{Block, Subject, turned_on};
use crate::document::Read;
use crate::kinds::View;
use crate::model::Wording;
use crate::settings::{Form, List, Setting};
use crate::values::text::quoted;
use crate::values::{Depth, Host, HostPattern};
use crate::views::Mention;

pub(super) const BLOCK: Block = Block {
    setting: Setting::new(
        "hosts",
        Form::Fields(&[allowed::SETTING, allowed::CATCH_ALL, forbidden::SETTING, wildcard::SETTING, unique::SETTING]),
        "These checks judge the host names of Ingresses, and of the other kinds that `covers` or `kinds` shows them.",
    ),
    view: Some(View::Hosts),
    ids: &[&allowed::ID, &allowed::CATCH_ALL_ID, &forbidden::ID, &wildcard::ID, &unique::ID],
    read: |block| {
        turned_on![
            allowed::AllowedHosts::read(block),
            forbidden::ForbiddenHosts::read(block),
            wildcard::NoWildcards::read(block),
            unique::UniqueHosts::read(block),
        ]
    },
};

/// The mention's host, if it fails. Where only a deeper reading of its wildcard would, the answer is not known.
fn failing<'m>(mention: &'m Mention, fails: impl Fn(&Host) -> Read<bool>) -> Read<Option<&'m Host<'m>>> {
    let Some(host) = &mention.host else { return Ok(None) };
    if fails(host)? {
        return Ok(Some(host));
    }
    match &mention.depth_gap {
        Some(gap) if fails(&Host::new(host.name(), Depth::Any))? => Err(gap.clone()),
        _ => Ok(None),
    }
}

/// Ends the help for a wildcard that spans dots.
pub(super) const DEEP_WILDCARD_ADVICE: &str =
    "; here * also matches names with more dots, which only a pattern with ** allows, so name each in full";

pub(super) fn forbidden_wording(host: &Host, patterns: &List<HostPattern>, subject: &Subject) -> Wording {
    let verdict = if host.is_wildcard() { "covers a forbidden name" } else { "is forbidden" };
    Wording::new(
        format!("the host {} {verdict}", quoted(host.written())),
        format!("choose another host; these are reserved: {}", patterns.shown(subject)),
    )
}
