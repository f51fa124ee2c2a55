//! Guarding the policy that is a namespace's last isolation, against its deletion and against an update that guts it.

use serde_json::{Value, json};

use crate::budget::{Allowance, Overrun};
use crate::cluster::{Inquiry, Surroundings};
use crate::document::{Content, Document, Gap};
use crate::engine::{self, Request, Ruling};
use crate::kinds::{Kind, Object, Place};
use crate::model::{Isolation, Isolator, Isolators};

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

    let isolation = Isolation { now: &now, before: &before, is_of_losses: true, renamed: &[] };
    let unread = [json!({"metadata": {"name": change.stored.shown_namespace().unwrap_or_default(), "labels": ""}})];
    let mut has_ruling = false;
    for outline in surroundings.namespaces.as_deref().unwrap_or(&unread) {
        let document = read_namespace(outline, surroundings.namespaces.is_some());
        let root = document.root();
        let request =
            Request { stored: Some(&root), isolation: Some(&isolation), allowance: Allowance::FULL, ..request };
        engine::judge_isolation(&Object::new(root, Kind::namespace(), Place::Cluster), &request, &mut |ruling| {
            has_ruling = true;
            take(ruling);
        });
    }
    // The cluster is asked only if some rule could object.
    if has_ruling && inquiry.surroundings().is_none() {
        inquiry.ask_for_surroundings(change.stored);
    }
    Ok(())
}

/// A policy that costs more than `Isolator::ALLOWANCE` isolates nothing, in the webhook as in the audit.
fn read(policy: &Object, lane: Allowance) -> Result<Isolator, Overrun> {
    let own = Isolator::ALLOWANCE;
    let allowance = Allowance { steps: lane.steps.min(own.steps), bytes: lane.bytes.min(own.bytes) };
    let (isolator, usage) = Isolator::within(allowance, policy);
    usage.overrun.filter(|cause| allowance != own || *cause == Overrun::Cancelled).map_or(Ok(isolator), Err)
}

/// Of a namespace that was not fetched, the empty fields are unknown.
fn read_namespace(outline: &Value, is_fetched: bool) -> Document<'_> {
    let mut document = Document::from_value(outline);
    if !is_fetched {
        let unknown = || Content::Unknown("(the stored namespace, which could not be read)".into());
        document.rewrite_texts(|_, text| text.is_empty().then(unknown));
    }
    document
}
