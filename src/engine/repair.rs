//! Applying repairs in rule order, until nothing changes.

use std::collections::HashSet;

use serde_json::Value;

use super::judge::{Assessment, assess, conclude, finding};
use super::{Request, sender};
use crate::document::{Content, Document, Node, pointer};
use crate::kinds::Object;
use crate::model::{Edit, Finding, Impact, MALFORMED, Outcome, Repair, Violation};
use crate::policy::{ClusterRule, Mode, Mutate};

/// Rules that undo each other would never settle; the object then gets no patch.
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

pub(crate) struct Repaired {
    /// The object after its repairs.
    pub(crate) value: Value,
    /// One for each repair, in the order that they were made.
    pub(crate) made: Vec<Finding>,
}

/// Repairs and then judges, as a cluster does through its two webhooks.
pub(crate) fn admit(object: &Object, request: &Request) -> Vec<Finding> {
    admit_with(object, request, NodeRepairs::AsAdmitted)
}

/// The repairs come first among the findings.
pub(crate) fn admit_with(object: &Object, request: &Request, nodes: NodeRepairs) -> Vec<Finding> {
    let assessments = assess(object, request);
    let repairer = Repairer::new(object, request, nodes);
    match repairer.run(&assessments) {
        None => conclude(assessments, object, request),
        Some(Repaired { value, mut made }) => {
            made.extend(repairer.on(&value, |object| super::judge(object, request)));
            made
        }
    }
}

/// `None` if there is nothing to change.
pub(crate) fn repair(object: &Object, request: &Request, nodes: NodeRepairs) -> Option<Repaired> {
    if request.policy.rules.candidates(object).all(|applied| applied.rule.mutate == Mutate::None) {
        return None;
    }
    Repairer::new(object, request, nodes).run(&assess(object, request))
}

struct Repairer<'a> {
    original: &'a Object<'a>,
    request: &'a Request<'a>,
    nodes: NodeRepairs,
}

struct State<'a> {
    value: Value,
    assessments: Vec<Assessment<'a>>,
    made: Vec<Finding>,
}

impl<'a> Repairer<'a> {
    fn new(original: &'a Object<'a>, request: &'a Request<'a>, nodes: NodeRepairs) -> Self {
        Self { original, request, nodes }
    }

    /// Reads a changed object as the original was read, placeholders too.
    fn on<T>(&self, value: &Value, read: impl FnOnce(&Object) -> T) -> T {
        let placeholders: HashSet<_> =
            self.original.root.descendants().filter(|node| node.is_unknown()).filter_map(Node::written).collect();
        let mut document = Document::from_value(value);
        if !placeholders.is_empty() {
            document
                .rewrite_texts(|_, text| placeholders.contains(text).then(|| Content::Unknown(text.to_owned().into())));
        }
        read(&self.original.revised(document.root()))
    }

    fn permits(&self, applied: &ClusterRule, repair: &Repair) -> bool {
        let is_safe = match (repair.impact, self.request.stored) {
            (Impact::Nodes, _) if self.nodes == NodeRepairs::Always => true,
            (Impact::Nodes, None) => self.nodes == NodeRepairs::AsAdmitted,
            (Impact::Harmless, _) | (_, None) => true,
            (Impact::Live, _) if applied.rule.mutate == Mutate::Overwrite => true,
            (_, Some(stored)) => repair.restores(stored.root()),
        };
        let hits_placeholder = |edit: &Edit| self.original.root.follow(edit.pointer()).is_unknown();
        applied.rule.may_make(repair) && is_safe && !repair.edits.iter().any(hits_placeholder)
    }

    fn wanted(&self, assessment: &Assessment) -> Vec<Violation> {
        let is_wanted = |violation: &&Violation| {
            violation.repair.as_ref().is_some_and(|repair| self.permits(assessment.applied, repair))
        };
        assessment.standing.iter().map(|(violation, _)| violation).filter(is_wanted).cloned().collect()
    }

    fn run(&self, assessments: &[Assessment]) -> Option<Repaired> {
        let (object, request) = (self.original, self.request);
        let is_malformed =
            || assessments.iter().flat_map(|rule| &rule.standing).any(|(violation, _)| violation.check == MALFORMED.id);
        if assessments.iter().all(|assessment| self.wanted(assessment).is_empty())
            || object.is_terminating()
            || is_malformed()
            || object.root.descendants().any(|node| matches!(node.content(), Some(Content::Oversized)))
            || sender::is_housekeeping(object, request)
            || sender::is_solver(object, request)
        {
            return None;
        }
        let original = object.root.to_value();
        let mut state = State { value: original.clone(), assessments: assess(object, request), made: Vec::new() };
        for _ in 0..MAX_PASSES {
            let made_before = state.made.len();
            for applied in request.policy.rules.candidates(object) {
                let assessment = state.assessments.iter().find(|assessment| std::ptr::eq(assessment.applied, applied));
                let wanted = assessment.map(|assessment| self.wanted(assessment)).unwrap_or_default();
                self.try_batch(&mut state, applied, &wanted);
            }
            if state.made.len() == made_before {
                return (state.value != original).then_some(Repaired { value: state.value, made: state.made });
            }
        }
        None
    }

    /// All at once where no rule objects, else by halves: many repairs cost few evaluations.
    fn try_batch(&self, state: &mut State<'a>, applied: &'a ClusterRule, batch: &[Violation]) {
        if batch.is_empty() {
            return;
        }
        let mut value = state.value.clone();
        let mut seen = HashSet::new();
        let edits = batch.iter().filter_map(|violation| violation.repair.as_ref()).flat_map(|repair| &repair.edits);
        // Two findings may ask for the same edit.
        let edits: Vec<_> = edits.filter(|edit| seen.insert(*edit)).collect();
        let mut supplied = HashSet::new();
        let fits = edits.iter().all(|edit| {
            supplied.extend(edit.destination(&value));
            edit.apply(&mut value).is_some()
        });
        if fits && value != state.value {
            let after = self.on(&value, |object| assess(object, self.request));
            if !objects(&state.assessments, &after, applied, &supplied, self.request.stored.is_none()) {
                let mut running = std::mem::replace(&mut state.value, value);
                state.made.extend(batch.iter().map(|violation| made(applied, violation, &mut running)));
                state.assessments = after;
                return;
            }
        }
        if batch.len() > 1 {
            let (first, second) = batch.split_at(batch.len() / 2);
            self.try_batch(state, applied, first);
            self.try_batch(state, applied, second);
        }
    }
}

fn made(applied: &ClusterRule, violation: &Violation, object: &mut Value) -> Finding {
    let mut found = finding(applied, violation.clone(), Outcome::Mutated, Vec::new());
    if let Some(repair) = &found.repair {
        found.help = repair.described();
        found.patch =
            Some(json_patch::Patch(repair.edits.iter().filter_map(|edit| edit.apply(object)).flatten().collect()));
    }
    found
}

/// Whether a rule that already matched would deny what the edits supply.
fn objects(
    before: &[Assessment],
    after: &[Assessment],
    repairer: &ClusterRule,
    supplied: &HashSet<String>,
    is_creation: bool,
) -> bool {
    after.iter().any(|now| {
        let rule = &now.applied.rule;
        // A warning rule that would put its own value back objects too, or the two would never settle.
        let has_a_say =
            rule.mode == Mode::Deny || (rule.mutate == Mutate::Overwrite && repairer.rule.mode != Mode::Deny);
        let Some(earlier) = before.iter().find(|earlier| has_a_say && std::ptr::eq(earlier.applied, now.applied))
        else {
            return false;
        };
        // An expression's key changes with any value that it reads. That matters only against a stored object.
        let identity = |violation: &Violation| {
            let is_keyless = is_creation && violation.check.starts_with("expression/");
            (violation.check.clone(), if is_keyless { String::new() } else { violation.key.clone() })
        };
        let known: HashSet<_> = earlier.standing.iter().map(|(violation, _)| identity(violation)).collect();
        now.standing.iter().map(|(violation, _)| violation).filter(|violation| !violation.is_doubt).any(|violation| {
            let is_about_edit = pointer::with_ancestors(&violation.pointer).any(|place| supplied.contains(place));
            is_about_edit || !known.contains(&identity(violation))
        })
    })
}
