//! Applying repairs in rule order, until nothing changes.
//!
//! A repair is tried on a copy of the object, which is then judged again. It is kept unless a rule objects to it.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::Arc;

use serde_json::Value;

use super::assess::{Assessment, assess};
use super::verdict::{conclude, judge};
use super::{Request, writes};
use crate::checks::{Subject, Write};
use crate::document::{Content, Document, pointer};
use crate::kinds::Object;
use crate::model::{CheckId, Edit, Finding, Impact, MALFORMED, Outcome, Repair, Scope};
use crate::policy::{Mode, Mutate, Rule};

/// Rules that undo each other would never settle. The object then gets no patch.
const MAX_PASSES: usize = 16;

/// When a repair that would replace a running pool's nodes is made. One that restores a stored value replaces none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum NodeRepairs {
    /// On a creation, when there are no nodes yet.
    AsAdmitted,
    /// A file does not say whether its pool runs.
    Never,
    Always,
}

/// An object after its repairs.
pub(crate) struct Repaired {
    pub(crate) value: Value,
    /// There is one for each repair, in the order that they were made.
    pub(crate) findings: Vec<Finding>,
}

/// Repairs and then judges, as a cluster does through its two webhooks.
pub(crate) fn admit(object: &Object, request: &Request) -> Vec<Finding> {
    admit_with(object, request, NodeRepairs::AsAdmitted)
}

/// The repairs come first among the findings.
pub(crate) fn admit_with(object: &Object, request: &Request, nodes: NodeRepairs) -> Vec<Finding> {
    let subject = request.subject(object);
    let (mut assessments, mut repairer) = (assess(&subject, request), Repairer::new(object, request, nodes));
    let mut findings = match repairer.run(&subject, &mut assessments) {
        None => conclude(assessments, &subject, request),
        Some(Repaired { value, mut findings }) => {
            findings.extend(judge(&object.revised(Document::revised(object.root, &value).root()), request));
            findings
        }
    };
    if !repairer.objections.is_empty() {
        for finding in findings.iter_mut().filter(|finding| finding.outcome != Outcome::Mutated) {
            if let Some((rule, check)) = repairer.objections.get(&identity(finding)) {
                finding.help.push_str(&format!(
                    " (its repair is held back, because it would break {check} of the rule {rule})"
                ));
            }
        }
    }
    findings
}

/// `None` if there is nothing to change.
pub(crate) fn repair(object: &Object, request: &Request, nodes: NodeRepairs) -> Option<Repaired> {
    if request.policy.rules.candidates(object).all(|in_cluster| in_cluster.rule.mutate == Mutate::None) {
        return None;
    }
    let subject = request.subject(object);
    Repairer::new(object, request, nodes).run(&subject, &mut assess(&subject, request))
}

/// A check under a rule, with the rule's name first.
type RuleCheck = (Arc<str>, CheckId);

fn identity(finding: &Finding) -> (RuleCheck, String) {
    ((finding.rule.clone(), finding.check.clone()), finding.pointer.clone())
}

/// What one rule says of a draft. Unlike an assessment, it outlives the draft's document.
struct Opinion<'p> {
    rule: &'p Rule,
    standing: Vec<Standing>,
    /// The findings whose repairs may be made.
    proposals: Vec<Finding>,
}

/// A violation in a draft.
struct Standing {
    check: CheckId,
    pointer: String,
    scope: Scope,
    is_doubtful: bool,
}

impl Standing {
    /// A scope's text changes with any value that an expression reads. That matters only against a stored object.
    fn topic(&self, is_update: bool) -> impl Eq + Hash {
        (&self.check, self.scope.topic(), is_update.then_some(&self.scope.text))
    }
}

/// The object with the repairs so far.
struct Draft<'p> {
    repaired: Repaired,
    opinions: Vec<Opinion<'p>>,
}

struct Repairer<'a, 'p> {
    original: &'a Object<'a>,
    request: &'a Request<'p>,
    nodes: NodeRepairs,
    /// For each finding whose repair was held back, the check that objected.
    objections: HashMap<(RuleCheck, String), RuleCheck>,
}

impl<'a, 'p> Repairer<'a, 'p> {
    fn new(original: &'a Object<'a>, request: &'a Request<'p>, nodes: NodeRepairs) -> Self {
        Self { original, request, nodes, objections: HashMap::new() }
    }

    fn permits(&self, rule: &Rule, repair: &Repair) -> bool {
        let is_safe = match (repair.impact, self.request.stored) {
            (Impact::Nodes, _) if self.nodes == NodeRepairs::Always => true,
            (Impact::Nodes, None) => self.nodes == NodeRepairs::AsAdmitted,
            (Impact::Harmless, _) | (_, None) => true,
            (Impact::Live, _) if rule.mutate == Mutate::Overwrite => true,
            (_, Some(stored)) => repair.restores(stored.root()),
        };
        is_safe && !repair.edits.iter().any(|edit| self.original.root.follow(edit.pointer()).is_unknown())
    }

    fn opinion(&self, assessment: &mut Assessment<'_, 'p>) -> Opinion<'p> {
        let mut opinion = Opinion { rule: assessment.rule(), standing: Vec::new(), proposals: Vec::new() };
        for assessed in &mut assessment.standing {
            if let Some(repair) = assessed.repair(opinion.rule).filter(|repair| self.permits(opinion.rule, repair)) {
                opinion.proposals.push(assessed.to_finding(opinion.rule, Outcome::Mutated, Some(repair)));
            }
            let violation = &assessed.violation;
            opinion.standing.push(Standing {
                check: violation.check.clone(),
                pointer: violation.field.pointer(),
                scope: violation.scope.clone(),
                is_doubtful: violation.is_doubtful(),
            });
        }
        opinion
    }

    fn run(&mut self, subject: &Subject, assessments: &mut [Assessment<'_, 'p>]) -> Option<Repaired> {
        if assessments
            .iter()
            .all(|assessment| assessment.rule().mutate == Mutate::None || assessment.standing.is_empty())
        {
            return None;
        }
        let opinions: Vec<_> = assessments.iter_mut().map(|assessment| self.opinion(assessment)).collect();
        let object = self.original;
        if opinions.iter().all(|opinion| opinion.proposals.is_empty())
            || opinions.iter().flat_map(|opinion| &opinion.standing).any(|standing| standing.check == MALFORMED)
            || object.is_terminating()
            || object.root.descendants().any(|node| matches!(node.content(), Some(Content::Oversized)))
            || writes::is_housekeeping(subject)
            || writes::classify(subject, self.request) == Write::Solver
        {
            return None;
        }
        let original = object.root.to_value();
        let mut draft = Draft { repaired: Repaired { value: original.clone(), findings: Vec::new() }, opinions };
        for _ in 0..MAX_PASSES {
            let count_before = draft.repaired.findings.len();
            for in_cluster in self.request.policy.rules.candidates(object) {
                let opinion = draft.opinions.iter().find(|opinion| opinion.rule.name == in_cluster.rule.name);
                let proposals = opinion.map(|opinion| opinion.proposals.clone()).unwrap_or_default();
                self.try_batch(&mut draft, &in_cluster.rule, &proposals);
            }
            if draft.repaired.findings.len() == count_before {
                return (draft.repaired.value != original).then_some(draft.repaired);
            }
        }
        None
    }

    /// Makes the repairs all at once where no rule objects, and else by halves, so that many cost few evaluations.
    fn try_batch(&mut self, draft: &mut Draft<'p>, rule: &Rule, batch: &[Finding]) {
        if batch.is_empty() {
            return;
        }
        if let Some((value, supplied)) = edited(&draft.repaired.value, batch) {
            let opinions = self.opinions_on(&value);
            match (self.objector(&draft.opinions, &opinions, rule, &supplied), batch) {
                (Some(objector), [only]) => {
                    self.objections.insert(identity(only), objector);
                }
                (Some(_), _) => {}
                (None, _) => {
                    let mut patched = std::mem::replace(&mut draft.repaired.value, value);
                    draft
                        .repaired
                        .findings
                        .extend(batch.iter().map(|finding| with_patch(finding.clone(), &mut patched)));
                    draft.opinions = opinions;
                    return;
                }
            }
        }
        if batch.len() > 1 {
            let (first, second) = batch.split_at(batch.len() / 2);
            self.try_batch(draft, rule, first);
            self.try_batch(draft, rule, second);
        }
    }

    fn opinions_on(&self, value: &Value) -> Vec<Opinion<'p>> {
        let document = Document::revised(self.original.root, value);
        let object = self.original.revised(document.root());
        let subject = self.request.subject(&object);
        assess(&subject, self.request).iter_mut().map(|assessment| self.opinion(assessment)).collect()
    }

    /// The check of a rule that matched already, and that would deny what the edits of `proposer` supply.
    fn objector(
        &self,
        before: &[Opinion],
        after: &[Opinion],
        proposer: &Rule,
        supplied: &HashSet<String>,
    ) -> Option<RuleCheck> {
        let is_update = self.request.stored.is_some();
        for Opinion { rule, standing, .. } in after {
            // A warning rule that would put its own value back objects too, or the two would never settle.
            let has_a_say =
                rule.mode == Mode::Deny || (rule.mutate == Mutate::Overwrite && proposer.mode != Mode::Deny);
            let Some(earlier) = before.iter().find(|earlier| has_a_say && earlier.rule.name == rule.name) else {
                continue;
            };
            let known: HashSet<_> = earlier.standing.iter().map(|standing| standing.topic(is_update)).collect();
            for now in standing.iter().filter(|now| !now.is_doubtful) {
                let is_about_edit = pointer::with_ancestors(&now.pointer).any(|place| supplied.contains(place));
                if is_about_edit || !known.contains(&now.topic(is_update)) {
                    return Some((rule.name.clone(), now.check.clone()));
                }
            }
        }
        None
    }
}

/// The object after these findings' repairs, and the pointers of the values that they supply.
/// `None` if they do not fit it, or change nothing.
fn edited(object: &Value, findings: &[Finding]) -> Option<(Value, HashSet<String>)> {
    let (mut value, mut supplied, mut seen) = (object.clone(), HashSet::new(), HashSet::<&Edit>::new());
    let edits = findings.iter().filter_map(|finding| finding.repair.as_ref()).flat_map(|repair| &repair.edits);
    // Two findings may ask for the same edit.
    for edit in edits.filter(|edit| seen.insert(edit)) {
        supplied.extend(edit.destination(&value));
        edit.apply(&mut value)?;
    }
    (value != *object).then_some((value, supplied))
}

/// Makes the finding's repair in `object`, and records the patch that it takes.
fn with_patch(mut finding: Finding, object: &mut Value) -> Finding {
    if let Some(repair) = &finding.repair {
        finding.help = repair.described();
        finding.patch =
            Some(json_patch::Patch(repair.edits.iter().filter_map(|edit| edit.apply(object)).flatten().collect()));
    }
    finding
}
