//! Running the rules that match an object, and applying their exceptions.

use std::sync::Arc;

use smallvec::SmallVec;

use super::Request;
use super::exceptions::InForce;
use super::matching::{Match, rule_matches};
use crate::budget;
use crate::checks::{Subject, Write};
use crate::document::{Cause, Gap};
use crate::model::{Finding, Outcome, Related, Repair, Violation, Violations};
use crate::policy::{ClusterRule, Mutate, Rule};

/// A rule that matches an object, or may match it.
pub(super) struct Matched<'p> {
    pub(super) in_cluster: &'p ClusterRule,
    /// The missing fact that decides whether it matches.
    doubt: Option<Box<Gap>>,
    /// The label that its selectors needed, and that the namespace lacks.
    absent_label: Option<Box<Gap>>,
}

/// The rules in file order. Once the budget is spent, each that is left counts as matching.
pub(super) fn matching_rules<'p>(subject: &Subject, request: &Request<'p>) -> SmallVec<[Matched<'p>; 8]> {
    let matched = |in_cluster| {
        let answer = (!budget::is_spent()).then(|| rule_matches(in_cluster, subject, request));
        let absent_label = subject.absent_label.take();
        // An answer from a view that stopped early may be wrong.
        match answer.filter(|_| !budget::is_spent()) {
            None | Some(Match::Yes) => Some(Matched { in_cluster, doubt: None, absent_label }),
            Some(Match::Maybe(gap)) => Some(Matched { in_cluster, doubt: Some(gap), absent_label }),
            Some(Match::No(_) | Match::Excluded) => None,
        }
    };
    let rules = &request.policy.rules;
    if subject.object.is_inside_itself() {
        return rules.all().iter().filter(|own| own.rule.requires_isolation()).filter_map(matched).collect();
    }
    rules.candidates(subject.object).filter_map(matched).collect()
}

pub(super) fn run_checks<'a>(rule: &'a Rule, subject: &'a Subject, write: Write) -> Vec<Violation<'a>> {
    let mut out = Violations::new(subject.object.root);
    for check in rule.checks_for(subject.object, &subject.exposure).filter(|check| check.binds(write)) {
        // The text of an earlier finding may have set it.
        subject.absent_label.take();
        let earlier = out.count();
        out.under(check.id(), |out| check.judge(subject, out));
        if let Some(gap) = subject.absent_label.take() {
            out.since(earlier).for_each(|violation| violation.absent_label = Some(gap.clone()));
        }
    }
    out.into_vec()
}

impl<'p> Matched<'p> {
    pub(super) fn rule(&self) -> &'p Rule {
        &self.in_cluster.rule
    }

    /// The rule's violations, each with what its exceptions made of it.
    pub(super) fn assess<'a>(&self, subject: &'a Subject, request: &Request, write: Write) -> Vec<Violation<'a>>
    where
        'p: 'a,
    {
        let mut violations = run_checks(self.rule(), subject, write);
        if violations.is_empty() {
            return violations;
        }
        let mut doubt = self.doubt.as_deref();
        // A field that the selector cannot read is the object's fault, and is reported in place of the rest.
        if let Some(gap) = doubt.take_if(|gap| gap.cause == Cause::Malformed) {
            let mut out = Violations::new(subject.object.root);
            out.add_gap(gap.clone());
            violations = out.into_vec();
        }
        let exceptions = InForce::new(self.in_cluster, subject, request);
        let of_selectors = subject.absent_label.take().or_else(|| self.absent_label.clone());
        for violation in violations.iter_mut().take_while(|_| !budget::is_spent()) {
            exceptions.excuse(violation, subject);
            if violation.absent_label.is_none() {
                violation.absent_label = subject.absent_label.take().or_else(|| of_selectors.clone());
            }
            if let Some(gap) = doubt.filter(|_| !violation.is_excused() && !violation.is_doubtful()) {
                violation.doubts.push(gap.explaining("the rule may not apply"));
            }
        }
        violations
    }
}

/// The repair that the rule may make. One that depends on a missing fact puts the violation in doubt.
pub(super) fn repair_of(violation: &mut Violation, rule: &Rule) -> Option<Repair> {
    permitted_repair(violation, rule).unwrap_or_else(|gap| {
        violation.doubts.push(gap.explaining("a repair may supply it"));
        None
    })
}

pub(super) fn permitted_repair(violation: &Violation, rule: &Rule) -> Result<Option<Repair>, Box<Gap>> {
    if rule.mutate == Mutate::None || violation.is_excused() {
        return Ok(None);
    }
    Ok(violation.repair()?.filter(|repair| rule.may_make(repair)))
}

/// This is where a violation's text is made.
pub(super) fn to_finding(violation: &Violation, rule: &Rule, outcome: Outcome, repair: Option<Repair>) -> Finding {
    let wording = violation.wording();
    Finding {
        check: violation.check.clone(),
        rule: rule.name.clone(),
        purpose: rule.purpose.clone(),
        outcome,
        exceptions: violation.exceptions().to_vec(),
        pointer: violation.field.pointer(),
        related: violation.related.map(|(field, note)| Box::new(Related { pointer: field.pointer(), note })),
        scope: Arc::new(violation.scope.clone()),
        basis: violation.basis.clone(),
        doubts: violation.doubts.iter().map(|doubt| doubt.message.clone()).collect(),
        is_stored: false,
        is_withheld: false,
        replaces_nodes: violation.replaces_nodes,
        message: wording.message,
        help: wording.help,
        repair: repair.map(Box::new),
        patch: None,
    }
}
