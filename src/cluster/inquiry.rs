//! One review's view of the facts. What memory lacks is noted, fetched, and the review is judged again.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use serde_json::Value;
use tokio::time::{Instant, timeout_at};

use super::reservations::{ReserveError, TRY_AGAIN, Ticket};
use super::{ApiError, Claimant, LiveFacts, Surroundings, unpoisoned};
use crate::budget::{self, Allowance};
use crate::document::{Document, Gap, Read};
use crate::kinds::{Kind, Object, node_pool};
use crate::model::{Claim, Contender, Fact, Facts, Holder, NamespaceFact};
use crate::values::text::quoted;
use crate::views::{Families, IssuerKey};

/// Looking for rivals again runs on a thread that serves connections. With more than this, the review is judged again.
const RIVALS_ALLOWANCE: Allowance = Allowance { steps: 500_000, bytes: 1 << 20 };

/// A kind, a namespace and a name.
type Wanted = (Kind<'static>, String, String);

#[derive(Default)]
pub(crate) struct Questions {
    objects: BTreeSet<Wanted>,
    /// The namespace of a policy whose surroundings are wanted, which is `None` for a cluster-wide one.
    surroundings: Option<Option<String>>,
    /// Hosts that the object is about to take.
    claims: BTreeSet<Claim>,
    /// The families whose objects may hold them.
    covers: Families,
}

impl Questions {
    pub(crate) fn wants_objects(&self) -> bool {
        !self.objects.is_empty() || self.surroundings.is_some()
    }

    pub(crate) fn has_claims(&self) -> bool {
        !self.claims.is_empty()
    }
}

#[derive(Default)]
pub(crate) struct Answers {
    objects: BTreeMap<Wanted, Result<Option<Value>, ApiError>>,
    surroundings: Option<Box<Surroundings>>,
    reservation: Option<Result<Ticket, ReserveError>>,
}

pub(super) fn too_late<T, E: From<ApiError>>(_: tokio::time::error::Elapsed) -> Result<T, E> {
    Err(ApiError::Unreachable("it did not answer within the request's deadline".to_owned()).into())
}

/// A tenant chooses an issuer's name, and need not choose one that fits into a URL.
fn could_be_name(text: &str) -> bool {
    text.len() <= 253 && !matches!(text, "" | "." | "..") && !text.contains(['/', '%'])
}

impl Answers {
    pub(crate) async fn fetch(&mut self, live: &LiveFacts, questions: Questions, deadline: Instant) {
        if let Some(namespace) = questions.surroundings {
            let found = Surroundings::fetch(live.api(), namespace.as_deref(), questions.covers, deadline).await;
            self.surroundings = Some(Box::new(found));
        }
        for wanted in questions.objects {
            let (kind, namespace, name) = &wanted;
            let fetch = async {
                let api = live.api()?;
                match api.discover(kind).await {
                    Err(ApiError::NotServed(_)) if kind.group != IssuerKey::GROUP => Ok(None),
                    Ok(_) if !could_be_name(name) => Ok(None),
                    resource => {
                        let found = api.objects(&resource?, namespace).get_opt(name).await?;
                        Ok(found.and_then(|object| serde_json::to_value(object).ok()))
                    }
                }
            };
            let answer = timeout_at(deadline, fetch).await.unwrap_or_else(too_late);
            self.objects.insert(wanted, answer);
        }
    }

    /// Tells whether the reservation stands with no rival, so that the verdict from before it does too.
    pub(crate) async fn reserve(
        &mut self,
        live: &LiveFacts,
        questions: Questions,
        claimant: Claimant,
        deadline: Instant,
    ) -> bool {
        let own = claimant.contender();
        let reserved = timeout_at(deadline, live.reserve(claimant, &questions.claims)).await.unwrap_or_else(too_late);
        self.reservation = Some(reserved);
        let inquiry = Inquiry::new(live, self, questions.covers);
        let is_free = |claim| matches!(inquiry.host_owner(claim, &own, true), Ok(None));
        let (are_free, usage) = budget::metered(RIVALS_ALLOWANCE, || questions.claims.iter().all(is_free));
        are_free && usage.overrun.is_none()
    }

    /// Leaves the reservation standing, because the request is admitted.
    pub(crate) fn keep_reservation(&mut self) {
        if let Some(Ok(ticket)) = &mut self.reservation {
            ticket.withdrawal = None;
        }
    }
}

pub(crate) struct Inquiry<'a> {
    live: &'a LiveFacts,
    answers: &'a Answers,
    questions: RefCell<Questions>,
}

fn undecided(cause: String) -> Box<Gap> {
    Gap::unknown(cause, TRY_AGAIN)
}

impl<'a> Inquiry<'a> {
    pub(crate) fn new(live: &'a LiveFacts, answers: &'a Answers, covers: Families) -> Self {
        Self { live, answers, questions: RefCell::new(Questions { covers, ..Questions::default() }) }
    }

    pub(crate) fn into_questions(self) -> Questions {
        self.questions.into_inner()
    }

    fn ask(&self, kind: Kind<'static>, namespace: &str, name: &str) -> Read<Option<&'a Value>> {
        let wanted = (kind, namespace.to_owned(), name.to_owned());
        let unread = |cause: &dyn std::fmt::Display| {
            undecided(format!("the {} {} cannot be read: {cause}", wanted.0.name, quoted(name)))
        };
        match self.answers.objects.get(&wanted) {
            Some(answer) => answer.as_ref().map(Option::as_ref).map_err(|error| unread(error)),
            None => {
                self.questions.borrow_mut().objects.insert(wanted.clone());
                Err(unread(&"there was no time to ask for it"))
            }
        }
    }

    fn ask_for_namespace(&self, name: &str) -> Read<Arc<NamespaceFact>> {
        let kind = Kind::namespace();
        let document = self.ask(kind.clone(), "", name)?.map(Document::from_value);
        match document.and_then(|document| Fact::of(&Object::stored(document.root(), kind, ""))) {
            Some(Fact::Namespace(_, Some(fact))) => Ok(fact),
            _ => Err(Gap::unknown(format!("the namespace {} does not exist", quoted(name)), "create it first")),
        }
    }

    /// `None` until they have been asked for.
    pub(crate) fn surroundings(&self) -> Option<&'a Surroundings> {
        self.answers.surroundings.as_deref()
    }

    pub(crate) fn ask_for_surroundings(&self, policy: &Object) {
        self.questions.borrow_mut().surroundings = Some(policy.shown_namespace().map(str::to_owned));
    }

    /// The pool behind a `kubectl scale`.
    pub(crate) fn node_pool(&self, name: &str) -> Read<Option<&'a Value>> {
        self.ask(node_pool::kind(), "", name)
    }
}

impl Facts for Inquiry<'_> {
    fn namespace(&self, name: &str) -> Read<Arc<NamespaceFact>> {
        self.live.cached(&Kind::namespace(), "", name).map_or_else(|| self.ask_for_namespace(name), Ok)
    }

    fn namespace_json(&self, name: &str) -> Read<Arc<str>> {
        match &self.namespace(name)?.json {
            Some(json) => Ok(json.clone()),
            None => Ok(self.ask_for_namespace(name)?.json.clone().unwrap_or_default()),
        }
    }

    fn issuer_exists(&self, issuer: &IssuerKey, namespace: &str) -> Read<bool> {
        let kind = Kind::new(&issuer.group, &issuer.kind).to_static();
        Ok(self.live.cached(&kind, namespace, &issuer.name).is_some()
            || self.ask(kind, namespace, &issuer.name)?.is_some())
    }

    fn host_owner(&self, claim: &Claim, own: &Contender, is_new: bool) -> Read<Option<Holder>> {
        let rank = match &self.answers.reservation {
            _ if !is_new => 0,
            None => u64::MAX,
            Some(Ok(ticket)) => ticket.rank,
            Some(Err(error)) => return Err(Gap::unknown(format!("it cannot be reserved: {error}"), error.remedy())),
        };
        if is_new {
            self.live.require_current_hosts(self.questions.borrow().covers).map_err(undecided)?;
        }
        if rank == u64::MAX {
            self.questions.borrow_mut().claims.insert(claim.clone());
        }
        let ledger = unpoisoned(self.live.hosts.ledger.read());
        let stored = ledger.stored_rival(claim, own).map(Holder::Stored);
        Ok(stored.or_else(|| ledger.pending_rival(claim, own, rank).map(Holder::Reserved)))
    }
}
