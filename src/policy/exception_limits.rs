//! `exceptionLimits`: what every exception must have.

use jiff::civil::Date;
use jiff::{Span, ToSpan};

use super::Exception;
use super::exception::{EXPIRES, OWNER};
use crate::settings::{Field, Form, Resolver, Setting};
use crate::values::text::counted;

const REQUIRE_OWNER: Setting = Setting::new("requireOwner", Form::Flag, "Every exception must have an `owner`.");
const MAX_DAYS: Setting =
    Setting::new("maxDays", Form::Scalar, "Every exception must expire within this many days of the day of the load.");
pub(super) const SETTING: Setting = Setting::new(
    "exceptionLimits",
    Form::Fields(&[REQUIRE_OWNER, MAX_DAYS]),
    "What every exception must have. One that lacks it keeps the policy from loading.",
);

#[derive(Default)]
pub(super) struct ExceptionLimits {
    requires_owner: bool,
    max_days: Option<i64>,
}

impl ExceptionLimits {
    pub(super) fn read<'p>(resolver: &'p Resolver<'p>) -> Self {
        let Some(block) = resolver.top_level().get(&SETTING) else { return Self::default() };
        Self { requires_owner: block.is_on(&REQUIRE_OWNER), max_days: block.get(&MAX_DAYS).and_then(Field::count) }
    }

    /// An exception that passes today passes on every later day, so a policy that has loaded never stops loading.
    pub(super) fn verify(&self, exception: &Exception, entry: Field, today: Date) {
        let name = &exception.name;
        if self.requires_owner && exception.owner.is_none() {
            entry.get(&OWNER).unwrap_or(entry).mistake(
                format!("the exception {name} has no owner, which exceptionLimits.requireOwner asks for"),
                "add `owner`, with the team or the person who answers for it",
            );
        }
        let Some(max_days) = self.max_days else { return };
        let latest = today.saturating_add(Span::new().try_days(max_days).unwrap_or(19_998.years()));
        let limit = format!("exceptionLimits.maxDays allows {}", counted(max_days as usize, "day"));
        let help = format!("set `expires` to {latest} or earlier");
        match (entry.get(&EXPIRES), exception.expires) {
            (None, _) => entry.mistake(format!("the exception {name} never expires, and {limit}"), help),
            (Some(field), Some(last)) if last > latest => {
                field.mistake(format!("the exception {name} lasts until {last}, and {limit}"), help);
            }
            _ => {}
        }
    }
}
