//! A violation with its verdict.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;

use super::{Basis, CheckId, Repair, Scope};
use crate::document::pointer::field_path;
use crate::values::text::{cut, printable};

/// What becomes of a violation. The gravest outcome comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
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

/// Another field that has a part in a finding.
#[derive(Clone, Debug)]
pub(crate) struct Related {
    pub(crate) pointer: String,
    pub(crate) note: &'static str,
}

/// Why a rule exists, and where to read more. A rule that has one has at least one of the two.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Purpose {
    /// It is on one line.
    pub(crate) description: Option<String>,
    pub(crate) link: Option<String>,
}

impl Purpose {
    /// As sentences, with the description cut to a length. No full stop follows the link, so that it can be clicked.
    pub(crate) fn within(&self, longest_description: usize) -> String {
        let description =
            self.description.as_deref().map(|text| cut(&printable(text), longest_description).into_owned());
        match (description, &self.link) {
            (Some(text), Some(link)) if text.ends_with(['.', '!', '?']) => format!("{text} See {link}"),
            (Some(text), Some(link)) => format!("{text}. See {link}"),
            (Some(text), None) => text,
            (None, link) => format!("See {}", link.as_deref().unwrap_or_default()),
        }
    }
}

impl fmt::Display for Purpose {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.within(4096))
    }
}

/// A finding is a violation under one rule, with its outcome and its text. It borrows nothing from the object.
#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub(crate) check: CheckId,
    pub(crate) rule: Arc<str>,
    pub(crate) purpose: Option<Arc<Purpose>>,
    pub(crate) outcome: Outcome,
    /// The exceptions that excuse it, or a part of it.
    pub(crate) exceptions: Vec<Arc<str>>,
    pub(crate) pointer: String,
    pub(crate) related: Option<Box<Related>>,
    /// What exceptions leave of the violation, or all of it if they leave nothing.
    /// In a report that is not for SARIF, it is a shared placeholder.
    pub(crate) scope: Arc<Scope>,
    pub(crate) basis: Basis,
    /// The missing facts that could clear the object.
    pub(crate) doubts: Vec<String>,
    /// Whether it only warns because the stored object had it too.
    pub(crate) is_stored: bool,
    /// Whether its text was replaced, because it would have shown a sensitive value.
    pub(crate) is_withheld: bool,
    /// Whether a running pool gets new nodes when it complies.
    pub(crate) replaces_nodes: bool,
    pub(crate) message: String,
    pub(crate) help: String,
    /// The repair that was made, if the outcome is `Mutated`, or else the one that the rule could make.
    pub(crate) repair: Option<Box<Repair>>,
    pub(crate) patch: Option<json_patch::Patch>,
}

impl Finding {
    pub(crate) fn is_doubtful(&self) -> bool {
        self.basis == Basis::Undecided || !self.doubts.is_empty()
    }

    pub(crate) fn field(&self) -> String {
        field_path(&self.pointer)
    }
}
