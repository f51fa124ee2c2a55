//! Objects that expose something, and that the rules pass over for want of `covers`.

use super::ReadOptions;
use crate::kinds::Object;
use crate::values::text::quoted;
use crate::views::Controllers;

/// The family's name, and what to say of the object.
pub(super) fn notice(object: &Object, reading: &ReadOptions) -> Option<(&'static str, String)> {
    if !reading.uncovered.contains(&object.kind) || !object.exposure(&Controllers::default()).is_exposed() {
        return None;
    }
    let (family, kind, name) = (object.kind.family()?.name(), &object.kind.name, quoted(object.shown_name()));
    Some((
        family,
        format!("the policy does not cover {family}; add it to `covers`, so that the rules judge the {kind} {name}"),
    ))
}
