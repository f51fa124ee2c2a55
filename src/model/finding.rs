//! A violation with its verdict.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Serialize;

use super::Repair;
use crate::document::pointer::field_path;

/// Ordered from the gravest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Outcome {
    Deny,
    Unknown,
    Warn,
    Audit,
    Mutated,
    Excepted,
}

impl Outcome {
    pub(crate) const ALL: [Self; 6] =
        [Self::Deny, Self::Unknown, Self::Warn, Self::Audit, Self::Mutated, Self::Excepted];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Deny => "deny",
            Self::Unknown => "unknown",
            Self::Warn => "warn",
            Self::Audit => "audit",
            Self::Mutated => "mutated",
            Self::Excepted => "excepted",
        }
    }

    /// The webhook treats what it cannot decide as a violation.
    pub(crate) fn blocks(self) -> bool {
        matches!(self, Self::Deny | Self::Unknown)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub(crate) check: Cow<'static, str>,
    pub(crate) rule: Arc<str>,
    pub(crate) outcome: Outcome,
    /// Those that excuse it.
    pub(crate) exceptions: Vec<Arc<str>>,
    pub(crate) pointer: String,
    /// Tells this violation from the object's others under the same check, wherever its field moves.
    pub(crate) key: String,
    pub(crate) message: String,
    pub(crate) help: String,
    /// The repair that was made, if the outcome is `Mutated`; else the one that would help.
    pub(crate) repair: Option<Box<Repair>>,
    pub(crate) patch: Option<json_patch::Patch>,
}

impl Finding {
    pub(crate) fn field(&self) -> String {
        field_path(&self.pointer)
    }
}
