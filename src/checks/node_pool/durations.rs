//! How long a pool's nodes live and idle.

use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::kinds::node_pool;
use crate::model::{Amount, CheckId, Dimension, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::values::Duration;
use crate::values::text::quoted;

const MIN: Setting = Setting::new("min", Form::Scalar, "The shortest, inclusive.");
const MAX: Setting = Setting::new("max", Form::Scalar, "The longest, inclusive.");
pub(super) const CONSOLIDATE_AFTER: Setting =
    Setting::new("consolidateAfter", Form::Fields(&[MIN, MAX]), "Bounds on how long a node may idle.");
pub(super) const EXPIRE_AFTER: Setting =
    Setting::new("expireAfter", Form::Fields(&[MIN, MAX]), "Bounds on how long a node may live.");
pub(super) static ID: CheckId = CheckId::new("nodepool/duration-out-of-range", &[Dimension::Strings]);

/// Which of a pool's two durations is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Timer {
    Consolidation,
    Expiry,
}

impl Timer {
    fn setting(self) -> Setting {
        match self {
            Self::Consolidation => CONSOLIDATE_AFTER,
            Self::Expiry => EXPIRE_AFTER,
        }
    }
}

/// Each bound comes with its text in the policy.
pub(super) struct DurationRange {
    timer: Timer,
    min: Option<(Duration, String)>,
    max: Option<(Duration, String)>,
}

impl DurationRange {
    pub(super) fn read(block: Field, timer: Timer) -> Option<Self> {
        let range = block.get(&timer.setting())?;
        let bound = |bound: Setting| {
            let field = range.get(&bound)?;
            Some((field.parsed("a duration", Duration::FORMS, Duration::parse)?, field.text()?))
        };
        let (min, max) = (bound(MIN), bound(MAX));
        if range.node.children().is_empty() || min.as_ref().zip(max.as_ref()).is_some_and(|(min, max)| min.0 > max.0) {
            range.mistake(
                "this range is empty or has no bound",
                "give `min`, `max` or both, with min no higher than max",
            );
        }
        Some(Self { timer, min, max })
    }
}

impl Check for DurationRange {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let (object, name) = (subject.object, self.timer.setting().key);
        let (parent, default) = match self.timer {
            // Karpenter never consolidates a static pool.
            Timer::Consolidation if node_pool::is_static(object) => return Ok(()),
            Timer::Consolidation => (object.spec.get("disruption"), "0s"),
            Timer::Expiry if node_pool::is_v1beta1(object) => {
                (object.spec.get("disruption"), node_pool::default_expiry(object))
            }
            Timer::Expiry => (node_pool::node_spec(object), node_pool::default_expiry(object)),
        };
        let field = parent.get(name);
        let (verb, text) = field.text()?.map_or(("defaults to", default), |text| ("is", text));
        let unreadable = || field.malformed(format!("{} is not a duration", quoted(text)), Duration::FORMS);
        let duration = Duration::parse(text).ok_or_else(unreadable)?;
        let (amount, verdict, side, bound) = match (&self.min, &self.max) {
            (Some((min, bound)), _) if duration < *min => (Amount::Below(duration.0.into()), "short", "least", bound),
            (_, Some((max, bound))) if duration > *max => (Amount::Above(duration.0.into()), "long", "most", bound),
            _ => return Ok(()),
        };
        let violation = out.add(field, Scope { amount: Some(amount), ..Scope::key(name) }, move |_| {
            let message = format!("{name} {verb} {}, which is too {verdict}", quoted(text));
            Wording::new(message, format!("set {name} to at {side} {bound}"))
        });
        violation.replaces_nodes = self.timer == Timer::Expiry;
        Ok(())
    }
}
