//! The checks: one folder for each block of a rule, one file for each check.

mod cert_manager;
mod destination_rule;
mod expressions;
mod hosts;
mod ingress;
mod metadata;
mod network_policy;
mod node_pool;
mod required;

use std::borrow::Cow;

pub(crate) use cert_manager::issuers_named;

use crate::document::Read;
use crate::kinds::{Kind, Shape};
use crate::model::{FactKind, MALFORMED, Manual, Subject, UNKNOWN_OBJECT, Violations};
use crate::settings::{Field, Setting};

/// A key of a rule that holds checks.
pub(crate) struct Block {
    pub(crate) setting: Setting,
    /// The kinds that it can judge; empty for any. A rule with no `kinds` sees the first.
    pub(crate) shapes: &'static [Shape],
    pub(crate) manuals: &'static [&'static Manual],
    pub(crate) read: fn(Field) -> Vec<Check>,
}

pub(crate) const BLOCKS: [&Block; 9] = [
    &network_policy::BLOCK,
    &ingress::BLOCK,
    &hosts::BLOCK,
    &cert_manager::BLOCK,
    &node_pool::BLOCK,
    &destination_rule::BLOCK,
    &metadata::ANNOTATIONS,
    &metadata::LABELS,
    &expressions::BLOCK,
];

pub(crate) const ALWAYS: [&Manual; 2] = [&MALFORMED, &UNKNOWN_OBJECT];

pub(crate) fn manuals() -> impl Iterator<Item = &'static Manual> {
    BLOCKS.iter().flat_map(|block| block.manuals).copied().chain(ALWAYS)
}

/// All expressions share one entry.
pub(crate) fn manual(id: &str) -> Option<&'static Manual> {
    if id.starts_with("expression/") { Some(&expressions::MANUAL) } else { manuals().find(|manual| manual.id == id) }
}

type Judge = dyn Fn(&Subject, &mut Violations) -> Read<()> + Send + Sync;

/// A check with its settings.
pub(crate) struct Check {
    manual: &'static Manual,
    judge: Box<Judge>,
    /// The id that it mainly reports.
    pub(crate) id: Cow<'static, str>,
    pub(crate) needs: Option<FactKind>,
    /// The kinds of object that its facts come from.
    pub(crate) fact_kinds: Vec<Kind<'static>>,
    /// Whether cert-manager's HTTP-01 solver is held to it.
    pub(crate) binds_solver: bool,
    /// Whether `kubectl scale` is held to it.
    pub(crate) binds_scale: bool,
}

impl Check {
    fn new(
        manual: &'static Manual,
        judge: impl Fn(&Subject, &mut Violations) -> Read<()> + Send + Sync + 'static,
    ) -> Self {
        Self {
            manual,
            judge: Box::new(judge),
            id: manual.id.into(),
            needs: None,
            fact_kinds: Vec::new(),
            binds_solver: false,
            binds_scale: false,
        }
    }

    pub(crate) fn run(&self, subject: &Subject, out: &mut Violations) {
        out.attempt(self.manual, |out| (self.judge)(subject, out));
    }
}

/// Reads the checks that a block's settings turn on.
fn read_each(block: Field, readers: &[fn(Field) -> Option<Check>]) -> Vec<Check> {
    readers.iter().filter_map(|read| read(block)).collect()
}
