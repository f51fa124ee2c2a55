//! Hosts outside the allowed patterns.

use super::{DEEP_WILDCARD_ADVICE, failing};
use crate::checks::{Check, Subject, Write};
use crate::document::Read;
use crate::model::{Area, CheckId, Dimension, Scope, Violations, Wording};
use crate::settings::{Field, Form, List, Setting};
use crate::values::HostPattern;
use crate::values::text::quoted;
use crate::views::Site;

pub(super) const SETTING: Setting =
    Setting::new("allowed", Form::ONE_OR_MORE, "Host patterns that every host must match.");
pub(super) const CATCH_ALL: Setting =
    Setting::new("allowCatchAll", Form::Flag, "Lets an object take every host, which `allowed` otherwise forbids.");
pub(super) static ID: CheckId = CheckId::new("host/not-allowed", &[Dimension::Hosts]);
pub(super) static CATCH_ALL_ID: CheckId = CheckId::new("host/catch-all", &[]);

pub(super) struct AllowedHosts {
    patterns: List<HostPattern>,
    allows_catch_all: bool,
}

impl AllowedHosts {
    pub(super) fn read(block: Field) -> Option<Self> {
        Some(Self { patterns: block.get(&SETTING)?.list(), allows_catch_all: block.is_on(&CATCH_ALL) })
    }
}

impl Check for AllowedHosts {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn second_id(&self) -> Option<&CheckId> {
        Some(&CATCH_ALL_ID)
    }

    fn binds(&self, write: Write) -> bool {
        matches!(write, Write::Whole | Write::Solver)
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let help = move || format!("use a host that matches one of: {}", self.patterns.shown(subject));
        out.each(subject.exposure.hosts(), |out, mention| {
            let mention = mention?;
            if mention.host.is_none() && !self.allows_catch_all {
                let wording = move |_: &_| Wording::new("takes traffic for every host", help());
                let condition = mention.is_conditional.then(|| Site::condition_in(mention.node));
                let scope = Scope::over(vec![Area::at(Site { condition, ..Site::of(None) })]);
                out.add(mention.node, scope, wording).check = &CATCH_ALL_ID;
            }
            if let Some(host) =
                failing(mention, |host| Ok(!self.patterns.suffices(subject, |all| host.is_within(all))?))?
            {
                let verdict = if host.is_wildcard() { "covers names that are not allowed" } else { "is not allowed" };
                out.add(mention.node, Scope::of_host(Some(host)), move |_| {
                    let is_deep = host.spans_dots() && host.written().starts_with("*.");
                    let depth = if is_deep { DEEP_WILDCARD_ADVICE } else { "" };
                    Wording::new(format!("the host {} {verdict}", quoted(host.written())), help() + depth)
                });
            }
            Ok(())
        })
    }
}
