//! How long a pool's nodes live and idle.

use crate::checks::Check;
use crate::document::Node;
use crate::kinds::{Object, node_pool};
use crate::model::{Extent, Manual, Violation};
use crate::settings::{Field, Form, Setting};
use crate::values::Duration;
use crate::values::text::quoted;

const MIN: Setting = Setting::new("min", Form::Scalar, "The shortest, inclusive.");
const MAX: Setting = Setting::new("max", Form::Scalar, "The longest, inclusive.");
pub(super) const CONSOLIDATE_AFTER: Setting =
    Setting::new("consolidateAfter", Form::Fields(&[MIN, MAX]), "Bounds on how long a node may idle.");
pub(super) const EXPIRE_AFTER: Setting =
    Setting::new("expireAfter", Form::Fields(&[MIN, MAX]), "Bounds on how long a node may live.");

pub(super) const MANUAL: Manual = Manual {
    id: "nodepool/duration-out-of-range",
    summary: "`consolidateAfter` or `expireAfter` is outside its bounds.",
    detail: "`Never` is infinite. An absent value is judged as its default: `0s` for `consolidateAfter`, \
        and `720h` for `expireAfter` (`336h` in EKS Auto Mode).",
    repair: "",
};

/// The field, and its default.
type Locate = for<'a> fn(&Object<'a>) -> (Node<'a>, &'static str);

pub(super) fn read_consolidation(block: Field) -> Option<Check> {
    read(block, CONSOLIDATE_AFTER, |object| (object.spec.at(&["disruption", "consolidateAfter"]), "0s"))
}

pub(super) fn read_expiry(block: Field) -> Option<Check> {
    read(block, EXPIRE_AFTER, |object| {
        let parent =
            if node_pool::is_v1beta1(object) { object.spec.get("disruption") } else { node_pool::node_spec(object) };
        (parent.get("expireAfter"), node_pool::default_expiry(object))
    })
}

fn read(block: Field, setting: Setting, locate: Locate) -> Option<Check> {
    let range = block.get(&setting)?;
    let bound = |bound: Setting| {
        let field = range.get(&bound)?;
        Some((field.parsed("a duration", Duration::FORMS, Duration::parse)?, field.text()?))
    };
    let (min, max) = (bound(MIN), bound(MAX));
    if range.node.children().is_empty() || min.as_ref().zip(max.as_ref()).is_some_and(|(min, max)| min.0 > max.0) {
        range.mistake("this range is empty or has no bound", "give `min`, `max` or both, with min no higher than max");
    }
    let name = setting.key;
    Some(Check::new(&MANUAL, move |subject, out| {
        let (field, default) = locate(subject.object);
        let written = field.text()?;
        let text = written.unwrap_or(default);
        let unreadable = || field.malformed(format!("{} is not a duration", quoted(text)), Duration::FORMS);
        let duration = Duration::parse(text).ok_or_else(unreadable)?;
        let (verdict, side, (bound, bound_text)) = match (&min, &max) {
            (Some(min), _) if duration < min.0 => ("short", "least", min),
            (_, Some(max)) if duration > max.0 => ("long", "most", max),
            _ => return Ok(()),
        };
        let message = format!(
            "{name} {} {}, which is too {verdict}",
            if written.is_some() { "is" } else { "defaults to" },
            quoted(text)
        );
        let violation = Violation::new(&MANUAL, field, message, format!("set {name} to at {side} {bound_text}"));
        out.add(
            violation
                .about(name)
                .keyed(format!("{name} {verdict}"))
                .extending(Extent::Excess(duration.0.abs_diff(bound.0).into())),
        );
        Ok(())
    }))
}
