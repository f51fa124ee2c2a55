//! Giving each violation its outcome.
//!
//! Rules are judged one at a time, and each rule's violations are handed over and dropped before the next runs.

use std::cell::LazyCell;

use super::assess::{Matched, matching_rules, permitted_repair, repair_of, run_checks, to_finding};
use super::coverage::Coverage;
use super::exceptions::excuse_if_exempt;
use super::matching::{Match, rule_matches};
use super::piece_index::each_or_none;
use super::{Request, writes};
use crate::budget::{self, Allowance, Overrun, Usage};
use crate::checks::{Subject, Write};
use crate::kinds::{Object, Place};
use crate::model::{CheckId, Finding, Isolation, Isolators, Outcome, Violation, Violations, Wording};
use crate::policy::{Mode, Rule};

/// A ruling is a violation with its outcome. Unlike a finding, it borrows from the object and has no text yet.
pub(crate) struct Ruling<'r> {
    pub(crate) rule: &'r Rule,
    pub(crate) violation: &'r Violation<'r>,
    pub(crate) outcome: Outcome,
    /// Whether it only warns because the stored object had it too.
    is_stored: bool,
    /// The place of its rule among those that match.
    place: usize,
}

impl Ruling<'_> {
    pub(crate) fn wording(&self) -> Wording {
        let mut wording = self.violation.wording();
        wording.message.push_str(self.note());
        wording
    }

    fn note(&self) -> &'static str {
        if self.is_stored { " (already stored)" } else { "" }
    }

    fn to_finding(&self) -> Finding {
        let repair = permitted_repair(self.violation, self.rule).unwrap_or_default();
        let mut finding = to_finding(self.violation, self.rule, self.outcome, repair);
        finding.is_stored = self.is_stored;
        finding.message.push_str(self.note());
        finding
    }
}

/// The findings on an object as it stands, with no repair, in the order of their rules.
pub(crate) fn judge(object: &Object, request: &Request) -> Vec<Finding> {
    let mut findings = Vec::new();
    judge_each(object, request, &mut |ruling| findings.push((ruling.place, ruling.to_finding())));
    findings.sort_by_key(|(place, finding)| (*place, finding.outcome == Outcome::Excepted));
    findings.into_iter().map(|(_, finding)| finding).collect()
}

/// As `judge`, for a caller that wants the text of only some findings.
pub(crate) fn judge_each(object: &Object, request: &Request, take: &mut dyn FnMut(Ruling)) -> Usage {
    let judge_rules = || {
        let subject = request.subject(object);
        let stored_object = LazyCell::new(|| subject.stored_object());
        let stored_subject = LazyCell::new(|| stored_object.as_ref().map(|stored| request.subject(stored)));
        let is_housekeeping = LazyCell::new(|| writes::is_housekeeping(&subject));
        let judge = Judge {
            subject: &subject,
            request,
            write: writes::classify(&subject, request),
            stored: &|| stored_subject.as_ref(),
            is_housekeeping: &|| *is_housekeeping,
        };
        let rules = matching_rules(&subject, request);
        // Rules that deny go first, so that the cost of a rule which only warns can never deny an object.
        for denies in [true, false] {
            for (place, matched) in rules.iter().enumerate() {
                if (matched.rule().mode == Mode::Deny) == denies {
                    budget::releasing(|| judge.under(matched, place, take));
                }
            }
        }
    };
    let usage = request.metered(object, judge_rules).1;
    if request.isolation.is_some() && object.is_namespace() {
        judge_isolation(object, request, take);
    }
    usage
}

/// Judges what a change of policies takes from a Namespace that stays as it is.
pub(crate) fn judge_loss(
    namespace: &Object,
    [before, now]: [&Isolators; 2],
    request: &Request,
    take: &mut dyn FnMut(Ruling),
) {
    let isolation = Isolation { now, before, is_of_losses: true, renamed: &[] };
    let request =
        Request { stored: Some(&namespace.root), isolation: Some(&isolation), allowance: Allowance::FULL, ..*request };
    judge_isolation(namespace, &request, take);
}

/// Judges a Namespace by the policies that isolate it, which the request tells of.
fn judge_isolation(namespace: &Object, request: &Request, take: &mut dyn FnMut(Ruling)) {
    let Some(isolation) = request.isolation.filter(|_| !namespace.is_terminating()) else { return };
    let earlier = Isolation { now: isolation.before, ..*isolation };
    for name in each_or_none(isolation.renamed.iter()) {
        let object =
            name.copied().flatten().map_or(namespace.inside_itself(), |name| namespace.at(Place::Namespace(name)));
        let subject = request.subject(&object);
        let stored_object = subject.stored_object();
        let stored =
            stored_object.as_ref().map(|stored| Subject { isolation: Some(&earlier), ..request.subject(stored) });
        let judge = Judge {
            subject: &subject,
            request,
            write: Write::Isolation,
            stored: &|| stored.as_ref(),
            is_housekeeping: &|| false,
        };
        request.metered(&object, || {
            for (place, matched) in matching_rules(&subject, request).iter().enumerate() {
                judge.under(matched, place, take);
            }
        });
    }
}

/// The checks that grow as one, and under which the update certainly adds something.
fn grown_checks<'a>(violations: &[Violation<'a>], are_stored: &[bool]) -> Vec<&'a CheckId> {
    let mut grown = Vec::new();
    for (violation, is_stored) in violations.iter().zip(are_stored) {
        let is_added = !is_stored && !violation.is_excused() && !violation.is_doubtful();
        if is_added && violation.check.grows_as_one && !grown.contains(&violation.check) {
            grown.push(violation.check);
        }
    }
    grown
}

/// What the rules of one review share.
struct Judge<'j, 'o, 's> {
    subject: &'j Subject<'o>,
    request: &'j Request<'j>,
    write: Write,
    /// Most updates never need the stored object, so it is read on demand.
    stored: &'j dyn Fn() -> Option<&'j Subject<'s>>,
    is_housekeeping: &'j dyn Fn() -> bool,
}

impl Judge<'_, '_, '_> {
    fn under(&self, matched: &Matched, place: usize, take: &mut dyn FnMut(Ruling)) {
        let rule = matched.rule();
        let mut violations = matched.assess(self.subject, self.request, self.write);
        let mut are_stored = self.are_stored(matched, &violations);
        for violation in violations.iter_mut().take_while(|_| !budget::is_spent()) {
            // Only whether it can be worked out matters here.
            budget::releasing(|| drop(repair_of(violation, rule)));
        }
        if let Some(cause) = budget::overrun() {
            violations = self.unjudged(matched, cause);
            are_stored = vec![rule.mode == Mode::Deny && (self.is_housekeeping)()];
        }
        if violations.is_empty() {
            return;
        }
        budget::unmetered(|| {
            // A primary kind's violations of one check are each about another controller, so none is part of another.
            let is_primary = self.subject.object.is_primary();
            let grown = if is_primary { Default::default() } else { grown_checks(&violations, &are_stored) };
            for (violation, is_stored) in violations.iter().zip(are_stored) {
                if is_stored && !violation.is_excused() && grown.contains(&violation.check) {
                    continue;
                }
                let outcome = match rule.mode {
                    _ if violation.is_excused() => Outcome::Excepted,
                    Mode::Deny if is_stored => Outcome::Warn,
                    Mode::Deny if violation.is_doubtful() => Outcome::Unknown,
                    mode => mode.outcome(),
                };
                take(Ruling { rule, violation, outcome, is_stored: is_stored && !violation.is_excused(), place });
            }
        });
    }

    /// The one violation of a rule that the budget did not last for.
    fn unjudged(&self, matched: &Matched, cause: Overrun) -> Vec<Violation<'_>> {
        let mut violations = Violations::too_costly(self.subject.object.root, cause);
        for violation in &mut violations {
            excuse_if_exempt(matched.in_cluster, violation, self.subject, self.request);
        }
        violations
    }

    /// The rule for updates, applied to each violation. One that counts as stored warns, and does not deny.
    fn are_stored(&self, matched: &Matched, violations: &[Violation]) -> Vec<bool> {
        let (rule, all) = (matched.rule(), |is_stored| vec![is_stored; violations.len()]);
        // Only a denial can become a warning, and only on an update.
        if rule.mode != Mode::Deny || violations.iter().all(Violation::is_excused) || budget::is_spent() {
            return all(false);
        }
        let Some(stored) = (self.stored)() else { return all(false) };
        // An update that changes only finalizers is never denied, whatever `existing` says.
        if (self.is_housekeeping)() {
            return all(true);
        }
        // What was dropped for its size may differ from what is stored.
        if rule.denies_existing || self.subject.object.root.has_oversized_part() {
            return all(false);
        }
        // A stored object that the rule did not match had no violation.
        if matches!(rule_matches(matched.in_cluster, stored, self.request), Match::No(_) | Match::Excluded) {
            return all(false);
        }
        // It is judged as an update of itself, so that a rule about changes finds none, and it claims nothing anew.
        // Exceptions are left out, so that one which has expired still leaves its objects updatable.
        let had = run_checks(rule, stored, if self.write == Write::Solver { Write::Whole } else { self.write });
        let coverage = Coverage::new(&had);
        violations.iter().map(|violation| !violation.is_excused() && coverage.covers(violation)).collect()
    }
}
