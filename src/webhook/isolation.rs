//! Guarding the policy that is a namespace's last isolation, against its deletion and against an update that guts it.

use crate::budget::{Allowance, Overrun};
use crate::cluster::{Inquiry, Surroundings};
use crate::document::Gap;
use crate::engine::{self, Request, Ruling};
use crate::kinds::{Kind, Object, Place};
use crate::model::{Isolator, Isolators, namespace_outline};

/// A stored policy, and what a request makes of it.
pub(super) struct Change<'a> {
    pub(super) stored: &'a Object<'a>,
    /// `None` for a deletion.
    pub(super) new: Option<&'a Object<'a>>,
}

/// Rules on each namespace that the change leaves open. It fails if a larger allowance could tell more.
pub(super) fn judge(
    change: Change,
    request: Request,
    inquiry: &Inquiry,
    take: &mut dyn FnMut(Ruling),
) -> Result<(), Overrun> {
    let stored = read(change.stored, request.allowance)?;
    let new = change.new.map(|new| read(new, request.allowance)).transpose()?;
    if !stored.is_weakened_by(new.as_ref()) {
        return Ok(());
    }
    let unasked = Surroundings::default();
    let surroundings = inquiry.surroundings().unwrap_or(&unasked);
    let others = || surroundings.policies.iter().filter(|other| other.id != stored.id);
    let (before, mut now): (Isolators, Isolators) =
        (others().chain([&stored]).collect(), others().chain(&new).collect());
    let cause = match &surroundings.error {
        Some(error) => Some(error.to_string()),
        None => inquiry.surroundings().is_none().then(|| "there was no time to ask for them".to_owned()),
    };
    now.gap = cause.map(|cause| *Gap::unknown(format!("its other policies cannot be read: {cause}"), "try again"));

    let fetched =
        surroundings.namespaces.iter().flatten().map(|(name, labels)| namespace_outline(Some(name), Some(labels)));
    let unread = surroundings.namespaces.is_none().then(|| namespace_outline(change.stored.shown_namespace(), None));
    let mut has_ruling = false;
    for outline in fetched.chain(unread) {
        let namespace = Object::new(outline.root(), Kind::namespace(), Place::Cluster);
        engine::judge_loss(&namespace, [&before, &now], &request, &mut |ruling| {
            has_ruling = true;
            take(ruling);
        });
    }
    // The cluster is asked only if some rule could object. An admin policy's `Pass` can undo any other's isolation.
    if (has_ruling || change.stored.place == Place::Cluster) && inquiry.surroundings().is_none() {
        inquiry.ask_for_surroundings(change.stored);
    }
    Ok(())
}

/// A policy that costs more than `Isolator::ALLOWANCE` isolates nothing, in the webhook as in the audit.
fn read(policy: &Object, lane: Allowance) -> Result<Isolator, Overrun> {
    let own = Isolator::ALLOWANCE;
    // The documents are still in memory, so it gets the same share of a small lane's bytes as of the largest's.
    let bytes = lane.bytes / (Allowance::FULL.bytes / own.bytes);
    let allowance = Allowance { steps: lane.steps.min(own.steps), bytes: bytes.min(own.bytes) };
    let (isolator, usage) = Isolator::within(allowance, policy);
    usage.overrun.filter(|cause| allowance != own || *cause == Overrun::Cancelled).map_or(Ok(isolator), Err)
}
