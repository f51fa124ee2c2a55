//! Giving each violation its outcome.

use std::cell::LazyCell;

use super::assess::{Assessment, assess, run_checks};
use super::coverage::{Coverage, Novelty};
use super::matching::{Match, rule_matches};
use super::{Request, writes};
use crate::checks::{Subject, Write};
use crate::kinds::Object;
use crate::model::{Finding, Outcome};
use crate::policy::Mode;

/// The findings on an object as it stands, with no repair.
pub(crate) fn judge(object: &Object, request: &Request) -> Vec<Finding> {
    let subject = request.subject(object);
    conclude(assess(&subject, request), &subject, request)
}

pub(super) fn conclude(assessments: Vec<Assessment>, subject: &Subject, request: &Request) -> Vec<Finding> {
    let is_housekeeping = LazyCell::new(|| writes::is_housekeeping(subject));
    let mut findings = Vec::with_capacity(assessments.iter().map(|one| one.standing.len() + one.excused.len()).sum());
    for assessment in assessments {
        let (rule, novelties) = (assessment.rule(), novelties(&assessment, subject, request, &is_housekeeping));
        for (mut assessed, novelty) in assessment.standing.into_iter().zip(novelties) {
            let repair = assessed.repair(rule);
            let outcome = match rule.mode {
                Mode::Deny if novelty == Novelty::Stored => Outcome::Warn,
                Mode::Deny if assessed.violation.is_doubtful() => Outcome::Unknown,
                mode => mode.outcome(),
            };
            let mut finding = assessed.to_finding(rule, outcome, repair);
            match novelty {
                Novelty::New => {}
                Novelty::Stored => {
                    finding.is_stored = true;
                    finding.message.push_str(" (already stored)");
                }
                Novelty::TooCostly => {
                    finding
                        .help
                        .push_str(" (the change is too large to compare with the stored object: make it in parts)");
                }
            }
            findings.push(finding);
        }
        findings.extend(assessment.excused.iter().map(|assessed| assessed.to_finding(rule, Outcome::Excepted, None)));
    }
    findings
}

/// The rule for updates, applied to each standing violation. One that counts as stored warns, and does not deny.
fn novelties(
    assessment: &Assessment,
    subject: &Subject,
    request: &Request,
    is_housekeeping: &LazyCell<bool, impl FnOnce() -> bool>,
) -> Vec<Novelty> {
    let (rule, all) = (assessment.rule(), |novelty| vec![novelty; assessment.standing.len()]);
    // Only a denial can become a warning, and only on an update.
    if assessment.standing.is_empty() || rule.mode != Mode::Deny {
        return all(Novelty::New);
    }
    let Some(stored) = subject.stored_object() else { return all(Novelty::New) };
    // An update that changes only finalizers is never denied, whatever `existing` says.
    if **is_housekeeping {
        return all(Novelty::Stored);
    }
    if rule.denies_existing {
        return all(Novelty::New);
    }
    // A stored object that the rule did not match had no violation.
    let stored = request.subject(&stored);
    if matches!(rule_matches(assessment.in_cluster, &stored, request), Match::No(_) | Match::Excluded) {
        return all(Novelty::New);
    }
    // It is judged as an update of itself, so that a rule about changes finds none, and it claims nothing anew.
    // Exceptions are left out, so that one which has expired still leaves its objects updatable.
    let had = run_checks(rule, &stored, if request.is_scale { Write::Scale } else { Write::Whole });
    let coverage = Coverage::new(&had);
    assessment.standing.iter().map(|assessed| coverage.novelty(&assessed.violation)).collect()
}
