//! Running the rules that match an object, and applying their exceptions.

use std::sync::Arc;

use super::exceptions::InForce;
use super::matching::{Match, rule_matches};
use super::{Request, writes};
use crate::checks::{Subject, Write};
use crate::document::Cause;
use crate::model::{Finding, Outcome, Related, Repair, Violation, Violations};
use crate::policy::{ClusterRule, Exception, Mutate, Rule};

/// What one rule finds in an object that it matches, or may match.
pub(super) struct Assessment<'a, 'p> {
    pub(super) in_cluster: &'p ClusterRule,
    /// The violations that exceptions leave, in whole or in part.
    pub(super) standing: Vec<Assessed<'a>>,
    pub(super) excused: Vec<Assessed<'a>>,
}

impl<'p> Assessment<'_, 'p> {
    pub(super) fn rule(&self) -> &'p Rule {
        &self.in_cluster.rule
    }
}

/// A violation after exceptions.
pub(super) struct Assessed<'a> {
    pub(super) violation: Violation<'a>,
    /// The exceptions that took all or a part of it.
    pub(super) exceptions: Vec<Arc<str>>,
    /// An exception that would have, had it not expired.
    pub(super) lapsed: Option<&'a Exception>,
}

pub(super) fn run_checks<'a>(rule: &'a Rule, subject: &'a Subject, write: Write) -> Vec<Violation<'a>> {
    let mut out = Violations::new(subject.object.root);
    for check in rule.checks_for(subject.object).filter(|check| check.binds(write)) {
        out.under(check.id(), |out| check.judge(subject, out));
    }
    out.into_vec()
}

pub(super) fn assess<'a, 'p: 'a>(subject: &'a Subject, request: &Request<'p>) -> Vec<Assessment<'a, 'p>> {
    let write = writes::classify(subject, request);
    let candidates = request.policy.rules.candidates(subject.object);
    candidates.filter_map(|in_cluster| assess_rule(in_cluster, subject, request, write)).collect()
}

fn assess_rule<'a, 'p: 'a>(
    in_cluster: &'p ClusterRule,
    subject: &'a Subject,
    request: &Request,
    write: Write,
) -> Option<Assessment<'a, 'p>> {
    let mut doubt = match rule_matches(in_cluster, subject, request) {
        Match::Yes => None,
        Match::Maybe(gap) => Some(gap),
        Match::No(_) | Match::Excluded => return None,
    };
    let mut assessment = Assessment { in_cluster, standing: Vec::new(), excused: Vec::new() };
    let mut violations = run_checks(&in_cluster.rule, subject, write);
    if violations.is_empty() {
        return Some(assessment);
    }
    // A field that the selector cannot read is the object's fault, and is reported in place of the rest.
    if let Some(gap) = doubt.take_if(|gap| gap.cause == Cause::Malformed) {
        let mut out = Violations::new(subject.object.root);
        out.add_gap(*gap);
        violations = out.into_vec();
    }
    let exceptions = InForce::new(in_cluster, subject, request);
    assessment.standing.reserve_exact(violations.len());
    for violation in violations {
        let mut assessed = Assessed { violation, exceptions: Vec::new(), lapsed: None };
        if exceptions.excuse(&mut assessed, subject) {
            assessment.excused.push(assessed);
            continue;
        }
        if let Some(gap) = doubt.as_ref().filter(|_| !assessed.violation.is_doubtful()) {
            assessed.violation.doubts.push(gap.explaining("the rule may not apply"));
        }
        assessment.standing.push(assessed);
    }
    Some(assessment)
}

impl Assessed<'_> {
    /// The repair that the rule may make. One that depends on a missing fact puts the violation in doubt.
    pub(super) fn repair(&mut self, rule: &Rule) -> Option<Repair> {
        if rule.mutate == Mutate::None {
            return None;
        }
        match self.violation.repair() {
            Ok(repair) => repair.filter(|repair| rule.may_make(repair)),
            Err(gap) => {
                self.violation.doubts.push(gap.explaining("a repair may supply it"));
                None
            }
        }
    }

    /// This is where the violation's text is made.
    pub(super) fn to_finding(&self, rule: &Rule, outcome: Outcome, repair: Option<Repair>) -> Finding {
        let violation = &self.violation;
        let mut wording = violation.wording();
        if let Some(Exception { name, expires: Some(last), .. }) = self.lapsed {
            wording.help = format!("{} (the exception {name} ended on {last})", wording.help);
        }
        Finding {
            check: violation.check.clone(),
            rule: rule.name.clone(),
            outcome,
            exceptions: self.exceptions.clone(),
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
}
