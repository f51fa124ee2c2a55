//! Match, check, except, and compare with the stored object.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::sync::Arc;

use super::exceptions::{Excused, InForce};
use super::matching::{Match, rule_matches};
use super::stored::Baseline;
use super::{Request, sender};
use crate::document::Cause;
use crate::kinds::Object;
use crate::model::{Finding, MALFORMED, Outcome, Violation, Violations};
use crate::policy::{ClusterRule, Mode};

/// The findings on an object as it stands, with no repair.
pub(crate) fn judge(object: &Object, request: &Request) -> Vec<Finding> {
    conclude(assess(object, request), object, request)
}

/// What stands after exceptions, each with its rule's name.
pub(crate) fn violations(object: &Object, request: &Request) -> Vec<(Arc<str>, Violation)> {
    let named = |rule: Assessment<'_>| {
        let name = rule.applied.rule.name.clone();
        rule.standing.into_iter().map(move |(violation, _)| (name.clone(), violation))
    };
    assess(object, request).into_iter().flat_map(named).collect()
}

/// A rule that matches, or may, with what it finds.
pub(super) struct Assessment<'p> {
    pub(super) applied: &'p ClusterRule,
    /// After exceptions, each with those that took a part of it.
    pub(super) standing: Vec<(Violation, Vec<Arc<str>>)>,
    excused: Vec<(Violation, Vec<Arc<str>>)>,
}

pub(super) fn run_checks(applied: &ClusterRule, object: &Object, request: &Request, is_solver: bool) -> Vec<Violation> {
    let (subject, mut out) = (request.subject(object), Violations::new(object.root));
    let binds =
        |check: &&crate::checks::Check| (!is_solver || check.binds_solver) && (!request.is_scale || check.binds_scale);
    applied.rule.checks_for(object.shape).filter(binds).for_each(|check| check.run(&subject, &mut out));
    let mut violations = out.into_vec();
    if violations.len() > 1 {
        // Several checks read the same fields.
        let mut seen = HashSet::new();
        violations.retain(|violation| {
            violation.check != MALFORMED.id || seen.insert((violation.pointer.clone(), violation.message.clone()))
        });
    }
    violations
}

pub(super) fn assess<'p>(object: &Object, request: &Request<'p>) -> Vec<Assessment<'p>> {
    let is_solver = sender::is_solver(object, request);
    let assess_rule = |applied: &'p ClusterRule| {
        let doubt = match rule_matches(applied, object, request) {
            Match::No(_) => return None,
            Match::Yes => None,
            Match::Maybe(gap) => Some(gap),
        };
        let mut assessment = Assessment { applied, standing: Vec::new(), excused: Vec::new() };
        let mut violations = run_checks(applied, object, request, is_solver);
        if violations.is_empty() {
            return Some(assessment);
        }
        if let Some(gap) = doubt.as_ref().filter(|gap| gap.cause == Cause::Malformed) {
            let mut out = Violations::new(object.root);
            out.add_gap(&MALFORMED, *gap.clone());
            violations = out.into_vec();
        }
        let exceptions = InForce::new(applied, object, request);
        for mut violation in violations {
            let excused = if exceptions.is_empty() {
                Excused::Partly(Vec::new())
            } else {
                exceptions.apply(&mut violation, object)
            };
            match (excused, doubt.as_ref().filter(|gap| gap.cause == Cause::Unknown && !violation.is_doubt)) {
                (Excused::Wholly(names), _) => assessment.excused.push((violation, names)),
                (Excused::Partly(names), None) => assessment.standing.push((violation, names)),
                (Excused::Partly(names), Some(gap)) => {
                    let gap = crate::document::Gap {
                        message: format!("the rule may not apply: {}", gap.message),
                        ..*gap.clone()
                    };
                    assessment.standing.push((violation.doubted(&gap), names));
                }
            }
        }
        Some(assessment)
    };
    request.policy.rules.candidates(object).filter_map(assess_rule).collect()
}

pub(super) fn finding(
    applied: &ClusterRule,
    violation: Violation,
    outcome: Outcome,
    exceptions: Vec<Arc<str>>,
) -> Finding {
    Finding {
        message: violation.full_message(),
        check: violation.check,
        rule: applied.rule.name.clone(),
        outcome,
        exceptions,
        pointer: violation.pointer,
        key: violation.key,
        help: violation.help,
        repair: violation.repair.filter(|repair| applied.rule.may_make(repair)),
        patch: None,
    }
}

pub(super) fn conclude(assessments: Vec<Assessment>, object: &Object, request: &Request) -> Vec<Finding> {
    let mut findings = Vec::new();
    let is_housekeeping = OnceCell::new();
    for Assessment { applied, standing, excused } in assessments {
        let (rule, baseline) = (&applied.rule, OnceCell::new());
        for (mut violation, exceptions) in standing {
            if let Some(gap) = violation.blocked_repair.take().filter(|_| rule.mutate != crate::policy::Mutate::None) {
                let gap = crate::document::Gap { message: format!("a repair may supply it: {}", gap.message), ..*gap };
                violation = violation.doubted(&gap);
            }
            let is_old = rule.mode == Mode::Deny
                && request.stored.is_some()
                && (!rule.denies_existing
                    && baseline
                        .get_or_init(|| Baseline::new(applied, object, request))
                        .as_ref()
                        .is_some_and(|b| b.had(&violation))
                    || *is_housekeeping.get_or_init(|| sender::is_housekeeping(object, request)));
            let outcome = match rule.mode {
                Mode::Deny if is_old => Outcome::Warn,
                Mode::Deny if violation.is_doubt => Outcome::Unknown,
                mode => mode.outcome(),
            };
            let mut found = finding(applied, violation, outcome, exceptions);
            if is_old {
                found.message.push_str(" (already stored)");
            }
            findings.push(found);
        }
        findings.extend(
            excused.into_iter().map(|(violation, names)| finding(applied, violation, Outcome::Excepted, names)),
        );
    }
    findings
}
