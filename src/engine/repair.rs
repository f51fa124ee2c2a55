//! Applying repairs in rule order, until nothing changes.
//!
//! A repair is tried on a draft of the object, which is then judged again. It is kept unless a rule objects to it.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use json_patch::PatchOperation;
use serde_json::Value;

use super::assess::{Matched, matching_rules, repair_of, to_finding};
use super::verdict::judge;
use super::{Request, writes};
use crate::budget::{self, Allowance, Usage};
use crate::checks::{Subject, Write};
use crate::document::pointer;
use crate::kinds::Object;
use crate::model::{CheckId, Draft, Edit, Finding, Impact, MALFORMED, Outcome, Repair, Violation};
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

/// The repair of one violation. Unlike the violation, it outlives the draft that it was found in.
pub(crate) struct Proposal {
    pub(crate) rule: Arc<str>,
    pub(crate) check: CheckId,
    pub(crate) pointer: String,
    pub(crate) repair: Repair,
    /// What it took, once it is made.
    pub(crate) operations: Vec<PatchOperation>,
    /// `None` where nobody will read its text.
    finding: Option<Box<Finding>>,
}

impl Proposal {
    fn into_finding(self) -> Option<Finding> {
        let (help, patch) = (self.repair.described(), Some(json_patch::Patch(self.operations)));
        Some(Finding { help, patch, repair: Some(Box::new(self.repair)), ..*self.finding? })
    }

    fn bytes(&self) -> usize {
        2 * size_of::<Self>() + self.pointer.len() + self.repair.bytes()
    }
}

/// Repairs and then judges, as a cluster does through its two webhooks.
pub(crate) fn admit(object: &Object, request: &Request) -> Vec<Finding> {
    admit_with(object, request, NodeRepairs::AsAdmitted)
}

/// The repairs come first among the findings.
pub(crate) fn admit_with(object: &Object, request: &Request, nodes: NodeRepairs) -> Vec<Finding> {
    let mut repairer = Repairer::new(object, request, nodes);
    let (draft, usage) = repairer.run();
    let mut judged = match &draft {
        None => judge(object, request),
        Some(draft) => judge(&object.revised(draft.to_document().root()), request),
    };
    for finding in &mut judged {
        if usage.overrun.is_some() && finding.repair.is_some() {
            finding.help.push_str(" (it is not repaired, because the object's repairs cost too much to work out)");
        } else if let Some((rule, check)) = repairer.objection_to(finding) {
            finding
                .help
                .push_str(&format!(" (its repair is held back, because it would break {check} of the rule {rule})"));
        }
    }
    repairer.made.into_iter().filter_map(Proposal::into_finding).chain(judged).collect()
}

/// `None` if there is nothing to change.
pub(crate) fn repair(object: &Object, request: &Request, nodes: NodeRepairs) -> Option<Repaired> {
    let mut repairer = Repairer::new(object, request, nodes);
    let value = repairer.run().0?.to_document().root().to_value();
    Some(Repaired { value, findings: repairer.made.into_iter().filter_map(Proposal::into_finding).collect() })
}

/// As `repair`, for a caller that wants only the patch. There is none if the budget ran out.
pub(crate) fn patch(object: &Object, request: &Request) -> (Vec<Proposal>, Usage) {
    let mut repairer = Repairer { wants_text: false, ..Repairer::new(object, request, NodeRepairs::AsAdmitted) };
    let (_, usage) = repairer.run();
    (repairer.made, usage)
}

/// A check under a rule, with the rule's name first.
type RuleCheck = (Arc<str>, CheckId);

/// What one rule says of a draft.
struct Opinion<'p> {
    rule: &'p Rule,
    /// A hash of what each of its violations is about.
    topics: HashSet<u64>,
    /// The repairs that may be made.
    proposals: Vec<Proposal>,
}

/// A draft that no rule objects to, with what the rules say of it.
struct Accepted<'a, 'p> {
    draft: Draft<'a>,
    opinions: Vec<Opinion<'p>>,
}

struct Repairer<'a, 'p> {
    original: &'a Object<'a>,
    request: &'a Request<'p>,
    nodes: NodeRepairs,
    wants_text: bool,
    hasher: RandomState,
    /// The repairs so far, in order.
    made: Vec<Proposal>,
    /// For each repair that was held back, by its check and its pointer, the check that objected.
    objections: HashMap<(RuleCheck, String), RuleCheck>,
}

impl<'a, 'p> Repairer<'a, 'p> {
    fn new(original: &'a Object<'a>, request: &'a Request<'p>, nodes: NodeRepairs) -> Self {
        let (hasher, objections) = (RandomState::new(), HashMap::new());
        Self { original, request, nodes, wants_text: true, hasher, made: Vec::new(), objections }
    }

    fn objection_to(&self, finding: &Finding) -> Option<&RuleCheck> {
        if self.objections.is_empty() {
            return None;
        }
        self.objections.get(&((finding.rule.clone(), finding.check.clone()), finding.pointer.clone()))
    }

    /// The repaired object, whose repairs are then in `made`.
    fn run(&mut self) -> (Option<Draft<'a>>, Usage) {
        let (object, request) = (self.original, self.request);
        if request.policy.rules.candidates(object).all(|in_cluster| in_cluster.rule.mutate == Mutate::None) {
            return (None, Usage::default());
        }
        let (draft, usage) = request.metered(object, || self.settle());
        let draft = draft.filter(|_| usage.overrun.is_none());
        if draft.is_none() {
            self.made.clear();
        }
        (draft, usage)
    }

    fn settle(&mut self) -> Option<Draft<'a>> {
        let opinions = budget::releasing_all(|| self.first_opinions())?;
        keep_proposals(opinions.iter().flat_map(|opinion| &opinion.proposals));
        let mut current = Accepted { draft: Draft::Original(self.original.root), opinions };
        for _ in 0..MAX_PASSES {
            let count_before = self.made.len();
            for in_cluster in self.request.policy.rules.candidates(self.original) {
                let opinion = current.opinions.iter_mut().find(|opinion| opinion.rule.name == in_cluster.rule.name);
                let proposals = opinion.map(|opinion| std::mem::take(&mut opinion.proposals)).unwrap_or_default();
                self.try_batch(&mut current, &in_cluster.rule, proposals);
            }
            if self.made.len() == count_before {
                // One repair changes something, or it would not be made. Several may undo each other.
                let is_changed = match self.made.len() {
                    0 => false,
                    1 => true,
                    _ => !current.draft.to_document().root().is_same_as(self.original.root, &|_| false),
                };
                return is_changed.then_some(current.draft);
            }
        }
        None
    }

    /// `None` for an object that needs no repair, or may get none.
    fn first_opinions(&self) -> Option<Vec<Opinion<'p>>> {
        let (object, subject) = (self.original, self.request.subject(self.original));
        let write = writes::classify(&subject, self.request);
        if write == Write::Solver || object.is_terminating() || object.root.has_oversized_part() {
            return None;
        }
        let is_malformed = |violation: &Violation| *violation.check == MALFORMED;
        let opinions_of = |rules: &[Matched<'p>], is_chosen: fn(&Rule) -> bool| -> Option<Vec<_>> {
            let chosen = rules.iter().filter(|matched| is_chosen(matched.rule()));
            chosen.map(|matched| self.opinion(matched, &subject, write, is_malformed).ok()).collect()
        };
        let rules = matching_rules(&subject, self.request);
        let mut opinions = opinions_of(&rules, |rule| rule.mutate != Mutate::None)?;
        if opinions.iter().all(|opinion| opinion.proposals.is_empty()) || writes::is_housekeeping(&subject) {
            return None;
        }
        opinions.extend(opinions_of(&rules, |rule| rule.mutate == Mutate::None && rule.mode == Mode::Deny)?);

        // The other rules can only find the object malformed. They do so on a side budget, so that their cost takes away
        // no repair. They come last, because they may leave the subject's views half read.
        let Allowance { steps, bytes } = self.request.allowance;
        let side = Allowance { steps: steps / 8, bytes: bytes / 8 };
        let (others, usage) = budget::metered(side, || opinions_of(&rules, only_reports));
        if usage.overrun.is_some() {
            budget::require_allowance(Allowance::FULL.steps);
            return Some(opinions);
        }
        others.map(|_| opinions)
    }

    /// The error is the check of the first violation that `is_intolerable` picks.
    fn opinion(
        &self,
        matched: &Matched<'p>,
        subject: &Subject,
        write: Write,
        is_intolerable: impl Fn(&Violation) -> bool,
    ) -> Result<Opinion<'p>, RuleCheck> {
        let rule = matched.rule();
        budget::releasing(|| {
            let mut opinion = Opinion { rule, topics: HashSet::new(), proposals: Vec::new() };
            let standing = matched.assess(subject, self.request, write).into_iter().filter(|own| !own.is_excused());
            for mut violation in standing.take_while(|_| !budget::is_spent()) {
                let repair = budget::releasing(|| repair_of(&mut violation, rule));
                if is_intolerable(&violation) {
                    return Err((rule.name.clone(), violation.check.clone()));
                }
                opinion.topics.insert(self.topic(&violation));
                if let Some(repair) = repair.filter(|repair| self.permits(rule, repair)) {
                    let proposal = opinion.proposals.push_mut(self.proposal(&violation, rule, repair));
                    keep_proposals([&*proposal]);
                }
            }
            Ok(opinion)
        })
    }

    fn proposal(&self, violation: &Violation, rule: &Rule, repair: Repair) -> Proposal {
        let finding = || Box::new(budget::unmetered(|| to_finding(violation, rule, Outcome::Mutated, None)));
        Proposal {
            rule: rule.name.clone(),
            check: violation.check.clone(),
            pointer: violation.field.pointer(),
            repair,
            operations: Vec::new(),
            finding: self.wants_text.then(finding),
        }
    }

    /// A scope's text changes with any value that an expression reads. That matters only against a stored object.
    fn topic(&self, Violation { check, scope, .. }: &Violation) -> u64 {
        budget::spend(20);
        self.hasher.hash_one((check.text(), scope.topic(), self.request.stored.is_some().then_some(&scope.text)))
    }

    fn permits(&self, rule: &Rule, repair: &Repair) -> bool {
        let is_safe = match (repair.impact, self.request.stored) {
            (Impact::Nodes, _) if self.nodes == NodeRepairs::Always => true,
            (Impact::Nodes, None) => self.nodes == NodeRepairs::AsAdmitted,
            (Impact::Harmless, _) | (_, None) => true,
            (Impact::Live, _) if rule.mutate == Mutate::Overwrite => true,
            (_, Some(stored)) => repair.restores(stored.root()),
        };
        let root = self.original.root;
        is_safe
            && !(root.has_placeholders() && repair.edits.iter().any(|edit| root.follow(edit.pointer()).is_unknown()))
    }

    /// Makes the repairs all at once where no rule objects, and else by halves, so that many cost few trials.
    fn try_batch(&mut self, current: &mut Accepted<'a, 'p>, rule: &Rule, mut batch: Vec<Proposal>) {
        if batch.is_empty() || budget::is_spent() {
            return;
        }
        let objection = match budget::releasing_all(|| self.trial(current, rule, &mut batch)) {
            Ok(accepted) => {
                *current = accepted;
                self.made.append(&mut batch);
                return;
            }
            Err(objection) => objection,
        };
        if batch.len() > 1 {
            let second = batch.split_off(batch.len() / 2);
            self.try_batch(current, rule, batch);
            self.try_batch(current, rule, second);
        } else if let Some((only, objection)) = batch.pop().zip(objection) {
            self.objections.insert(((only.rule, only.check), only.pointer), objection);
        }
    }

    /// The error is the check of a rule that matched already, and that would deny what the batch supplies.
    /// It is `None` if the edits do not fit the draft, or change nothing.
    fn trial(
        &self,
        current: &Accepted<'a, 'p>,
        proposer: &Rule,
        batch: &mut [Proposal],
    ) -> Result<Accepted<'a, 'p>, Option<RuleCheck>> {
        let (draft, supplied) = edited(&current.draft, batch).ok_or(None)?;
        let document = draft.to_document();
        let object = self.original.revised(document.root());
        let subject = self.request.subject(&object);
        let (write, mut opinions) = (writes::classify(&subject, self.request), Vec::new());
        for matched in
            matching_rules(&subject, self.request).into_iter().filter(|matched| !only_reports(matched.rule()))
        {
            let rule = matched.rule();
            // A warning rule that would put its own value back objects too, or the two would never settle.
            let has_a_say =
                rule.mode == Mode::Deny || (rule.mutate == Mutate::Overwrite && proposer.mode != Mode::Deny);
            let earlier = current.opinions.iter().find(|earlier| has_a_say && earlier.rule.name == rule.name);
            let is_about_edit = |violation: &Violation| {
                !supplied.is_empty()
                    && pointer::with_ancestors(&violation.field.pointer()).any(|place| supplied.contains(place))
            };
            let objects = |violation: &Violation| {
                earlier.is_some_and(|earlier| {
                    !violation.is_doubtful()
                        && (!earlier.topics.contains(&self.topic(violation)) || is_about_edit(violation))
                })
            };
            opinions.push(self.opinion(&matched, &subject, write, objects)?);
        }
        drop(subject);
        Ok(Accepted { draft, opinions })
    }
}

/// Such a rule neither proposes a repair nor objects to one.
fn only_reports(rule: &Rule) -> bool {
    rule.mode != Mode::Deny && rule.mutate == Mutate::None
}

fn keep_proposals<'o>(proposals: impl IntoIterator<Item = &'o Proposal>) {
    budget::keeping(|| budget::hold(proposals.into_iter().map(Proposal::bytes).sum()));
}

/// The draft after these repairs, and the pointers of the values that they supply. Each records its operations.
/// `None` if they do not fit the draft, or change nothing.
fn edited<'a>(draft: &Draft<'a>, batch: &mut [Proposal]) -> Option<(Draft<'a>, HashSet<String>)> {
    let (mut draft, mut supplied, mut seen) = (draft.clone(), HashSet::new(), HashSet::<&Edit>::new());
    let mut is_changed = false;
    for Proposal { repair, operations, .. } in batch {
        *operations = Vec::with_capacity(repair.edits.len());
        // Two repairs may ask for the same edit.
        for edit in repair.edits.iter().filter(|edit| seen.insert(edit)) {
            let change = draft.apply(edit).ok().filter(|_| !budget::is_spent())?;
            supplied.extend(change.destination);
            operations.extend(change.operation);
        }
        is_changed |= !operations.is_empty();
    }
    is_changed.then_some((draft, supplied))
}
