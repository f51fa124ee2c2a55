//! What a review keeps of its findings: a count of each sort, and the text of only as many as will be shown.

use std::collections::BTreeSet;
use std::sync::Arc;

use json_patch::PatchOperation;

use crate::document::pointer::field_path;
use crate::engine::{Proposal, Ruling};
use crate::model::{CheckId, Impact, Outcome, Purpose, Wording};
use crate::policy::Rule;
use crate::values::text::{counted, cut, printable};

/// In bytes, before JSON's escapes, which can double them.
const DENIAL_BYTES: usize = 16 << 10;
/// Past 4096 characters the API server cuts warnings, and drops the later ones.
const WARNING_BYTES: usize = 3000;
const LONGEST_LINE: usize = 1000;
const LONGEST_FIELD: usize = 512;
/// More rules than this would not fit into a reply with their purposes.
const MAX_PURPOSES: usize = 64;
/// One review cannot flood the log.
const MAX_LOG_LINES: usize = 100;

/// The findings that share a rule, a check, an outcome and their exceptions.
pub(super) struct Tally {
    pub(super) rule: Arc<str>,
    pub(super) check: CheckId,
    pub(super) outcome: Outcome,
    pub(super) exceptions: Vec<Arc<str>>,
    pub(super) count: u64,
}

/// A finding for the log.
pub(super) struct Logged {
    /// The place of its tally.
    pub(super) tally: usize,
    pub(super) field: String,
    /// In `audit` mode, where no client is told: what is wrong, and the value that a list would need to hold.
    pub(super) detail: Option<Box<(String, Option<String>)>>,
}

pub(super) struct Summary {
    pub(super) tallies: Vec<Tally>,
    pub(super) denials: Lines,
    pub(super) warnings: Lines,
    pub(super) patch: Vec<PatchOperation>,
    pub(super) logged: Vec<Logged>,
    pub(super) unlogged: usize,
}

impl Summary {
    pub(super) fn new() -> Self {
        let (denials, warnings) = (Lines::within(DENIAL_BYTES), Lines::within(WARNING_BYTES));
        Self { tallies: Vec::new(), denials, warnings, patch: Vec::new(), logged: Vec::new(), unlogged: 0 }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.tallies.is_empty() && self.warnings.checks.is_empty()
    }

    /// The gravest outcome.
    pub(super) fn outcome(&self) -> Option<Outcome> {
        self.tallies.iter().map(|tally| tally.outcome).min()
    }

    pub(super) fn add_ruling(&mut self, ruling: &Ruling) {
        let (rule, check, outcome) = (&ruling.rule.name, ruling.violation.check, ruling.outcome);
        let field = std::cell::LazyCell::new(|| shown_field(&ruling.violation.field.pointer()));
        let tally = self.count(rule, check, outcome, ruling.violation.exceptions());
        if !matches!(outcome, Outcome::Warn | Outcome::Excepted) {
            let detail = || {
                let value = ruling.violation.scope.offending_value(check).map(|value| within(value, LONGEST_LINE));
                Box::new((within(ruling.wording().message, LONGEST_LINE), value))
            };
            self.log(|| Logged { tally, field: field.clone(), detail: (outcome == Outcome::Audit).then(detail) });
        }
        let line = || {
            let Wording { message, help } = ruling.wording();
            ["[", check, "] ", &cut(&field, 256), ": ", &message, " (rule ", rule, "). To pass, ", &help].concat()
        };
        if outcome.blocks() {
            self.denials.add(check, line);
            self.denials.explain(ruling.rule, check);
        } else if outcome == Outcome::Warn {
            self.warnings.add(check, line);
            self.warnings.explain(ruling.rule, check);
        }
    }

    pub(super) fn add_repair(&mut self, made: Proposal) {
        let tally = self.count(&made.rule, &made.check, Outcome::Mutated, &[]);
        self.log(|| Logged { tally, field: shown_field(&made.pointer), detail: None });
        if made.repair.impact == Impact::Nodes {
            self.warnings.add(&made.check, || {
                let (check, edits) = (&made.check, made.repair.described());
                format!(
                    "[{check}] repaired: {edits}. Write that into the pool's source: losing it would replace the nodes"
                )
            });
        }
        self.patch.extend(made.operations);
    }

    /// Gives the place of the tally. A rule's findings come together, so only its own few tallies are searched.
    fn count(&mut self, rule: &Arc<str>, check: &CheckId, outcome: Outcome, exceptions: &[Arc<str>]) -> usize {
        // Only whole excuses are named in a reply.
        let exceptions = if outcome == Outcome::Excepted { exceptions } else { &[] };
        let of_rule = self.tallies.iter_mut().enumerate().rev().take_while(|(_, tally)| tally.rule == *rule);
        for (place, tally) in of_rule.take(64) {
            if tally.outcome == outcome && *tally.check == **check && tally.exceptions == exceptions {
                tally.count += 1;
                return place;
            }
        }
        self.tallies.push(Tally {
            rule: rule.clone(),
            check: check.clone(),
            outcome,
            exceptions: exceptions.to_vec(),
            count: 1,
        });
        self.tallies.len() - 1
    }

    fn log(&mut self, entry: impl FnOnce() -> Logged) {
        if self.logged.len() < MAX_LOG_LINES {
            self.logged.push(entry());
        } else {
            self.unlogged += 1;
        }
    }
}

fn shown_field(pointer: &str) -> String {
    within(field_path(&cut(pointer, 2 * LONGEST_FIELD)), LONGEST_FIELD)
}

/// The text on one line, and no longer than the limit.
fn within(text: String, limit: usize) -> String {
    let start = cut(&text, limit);
    let shown = printable(&start);
    if *shown == text { text } else { cut(&shown, limit).into_owned() }
}

/// The lines of a denial, or the warnings. The first finding of each check goes before the others.
pub(super) struct Lines {
    limit: usize,
    /// Each check, with the number of its findings and the line of its first.
    checks: Vec<(CheckId, usize, Option<String>)>,
    /// The lines of later findings, each with the place of its check.
    others: Vec<(usize, String)>,
    /// The rules that have a purpose, each with the check of its first finding.
    purposes: Vec<(Arc<str>, CheckId, Arc<Purpose>)>,
    first_bytes: usize,
    other_bytes: usize,
}

impl Lines {
    fn within(limit: usize) -> Self {
        Self { limit, checks: Vec::new(), others: Vec::new(), purposes: Vec::new(), first_bytes: 0, other_bytes: 0 }
    }

    /// The line is written only if there may be room for it.
    pub(super) fn add(&mut self, check: &CheckId, line: impl FnOnce() -> String) {
        let write = |bytes: &mut usize| {
            let line = within(line(), LONGEST_LINE);
            *bytes += line.len();
            line
        };
        let Some(place) = self.checks.iter().rposition(|(known, ..)| **known == **check) else {
            let first = (self.first_bytes <= self.limit).then(|| write(&mut self.first_bytes));
            return self.checks.push((check.clone(), 1, first));
        };
        self.checks[place].1 += 1;
        if self.first_bytes + self.other_bytes <= self.limit {
            self.others.push((place, write(&mut self.other_bytes)));
        }
    }

    /// Notes a rule's purpose, once.
    fn explain(&mut self, rule: &Rule, check: &CheckId) {
        let is_new =
            || self.purposes.len() < MAX_PURPOSES && !self.purposes.iter().any(|(name, ..)| *name == rule.name);
        if let Some(purpose) = rule.purpose.as_ref().filter(|_| is_new()) {
            self.purposes.push((rule.name.clone(), check.clone(), purpose.clone()));
        }
    }

    /// One line names the checks of the findings that do not fit. The rules' purposes follow, in room of their own.
    pub(super) fn finish(mut self) -> Vec<String> {
        let firsts = self.checks.iter_mut().enumerate().filter_map(|(place, (.., first))| Some((place, first.take()?)));
        let (candidates, mut lines, mut used) = (Vec::from_iter(firsts.chain(self.others)), Vec::new(), 0);
        for (place, line) in candidates {
            used += line.len();
            if used > self.limit {
                break;
            }
            self.checks[place].1 -= 1;
            lines.push(line);
        }
        let left: usize = self.checks.iter().map(|(_, count, _)| count).sum();
        if left > 0 {
            let checks: BTreeSet<_> =
                self.checks.iter().filter(|(_, count, _)| *count > 0).map(|(check, ..)| &**check).collect();
            let (left, checks) = (counted(left, "more finding"), Vec::from_iter(checks).join(", "));
            lines.push(format!("{left} of {checks}; `fleetgate check` lists them all"));
        }
        // With the warnings' own limit, that stays under the API server's.
        let mut room = self.limit / 3;
        for (rule, check, purpose) in &self.purposes {
            let line = format!("[{check}] About the rule {rule}: {}", purpose.within(self.limit / 10));
            if let Some(left) = room.checked_sub(line.len()) {
                room = left;
                lines.push(line);
            }
        }
        lines
    }
}
