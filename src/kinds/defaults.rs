//! What the API server does to an object before a webhook sees it.

use serde_json::Value;

/// The changes to one map of an object.
#[derive(Default)]
pub(crate) struct Defaults<'a> {
    /// Each key gets its value, unless it has one.
    pub(crate) supplied: Vec<(&'static str, Value)>,
    /// This key gets this text, whatever it has.
    pub(crate) replaced: Option<(&'static str, &'a str)>,
    pub(crate) drops_empty_lists: bool,
}

impl Defaults<'_> {
    pub(super) fn supplying(supplied: impl Into<Vec<(&'static str, Value)>>) -> Self {
        Self { supplied: supplied.into(), ..Self::default() }
    }
}
