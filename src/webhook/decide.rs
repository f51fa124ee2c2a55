//! One round of a review: the engine's verdict, or what must be asked of the cluster first.

use smallvec::SmallVec;

use super::Server;
use super::intake::RequestError;
use super::isolation::{self, Change};
use super::metrics::{KindLabel, Metrics};
use super::reload::Loaded;
use super::reply::Reply;
use super::review::{Admission, Review};
use super::summary::{Logged, Summary};
use crate::budget::{Allowance, Overrun, Usage};
use crate::cluster::{Answers, Claimant, Inquiry, LiveFacts, Questions};
use crate::document::Node;
use crate::engine::{self, Request};
use crate::kinds::{Kind, Object, Place, View, node_pool};
use crate::loading::today;
use crate::model::{Contender, MALFORMED, Outcome, Stored, User};
use crate::policy::ClusterPolicy;
use crate::values::text::{cut, printable};
use crate::views::Controllers;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Route {
    Validate,
    Mutate,
    Policy,
}

impl Route {
    pub(super) const ALL: [Self; 3] = [Self::Validate, Self::Mutate, Self::Policy];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Validate => "validate",
            Self::Mutate => "mutate",
            Self::Policy => "validate-policy",
        }
    }
}

/// How a round ends.
pub(super) enum Step {
    Reply {
        body: Vec<u8>,
        is_allowed: bool,
        #[cfg_attr(not(any(test, fuzzing)), expect(dead_code, reason = "only the growth search reads it"))]
        steps: usize,
    },
    /// It needs more than its lane allows.
    Outgrown {
        namespace: String,
    },
    Fetch(Questions),
    /// It is admitted, as this says, unless another write wins one of its hosts.
    Reserve(Questions, Claimant, Box<Judged>),
}

/// What the engine made of an object.
pub(super) type Judged = (Summary, Usage);

/// What one round may do.
pub(super) struct Round {
    pub(super) route: Route,
    pub(super) allowance: Allowance,
    /// Whether a larger allowance follows if this one runs out.
    pub(super) may_grow: bool,
    pub(super) may_ask: bool,
    /// An earlier round's result that still stands, so that only the reply is left to write.
    pub(super) settled: Option<Box<Judged>>,
}

pub(super) struct Decider<'a> {
    policy: &'a ClusterPolicy,
    kind_labels: &'a [KindLabel],
    live: &'a LiveFacts,
    metrics: &'a Metrics,
    answers: &'a Answers,
}

impl<'a> Decider<'a> {
    pub(super) fn of(server: &'a Server, loaded: &'a Loaded, answers: &'a Answers) -> Self {
        let (policy, kind_labels) = (&*loaded.policy, &loaded.kind_labels);
        Self { policy, kind_labels, live: &server.facts, metrics: &server.metrics, answers }
    }

    pub(super) fn decide(&self, round: Round, body: &[u8]) -> Result<Step, RequestError> {
        let review = Review::parse(body)?;
        let (admission, route) = (&review.request, round.route);
        let is_scale = route == Route::Validate && admission.is_pool_scale();
        let kind = match &admission.kind {
            _ if is_scale => node_pool::kind(),
            named if !named.name.is_empty() => Kind::new(&named.group, &named.name),
            _ => return Err(RequestError::Invalid("its request names no kind".to_owned())),
        };
        // The label is the policy's text, never the request's.
        let label = self.kind_labels.iter().find(|label| label.kind == kind);
        let is_judged =
            admission.sub_resource.is_empty() || is_scale || (route == Route::Validate && admission.changes_metadata());
        let is_guarded = route == Route::Validate
            && admission.sub_resource.is_empty()
            && self.policy.requires_isolation()
            && kind.offers_under(self.policy.covers(), View::Isolation);
        let is_deletion = is_guarded && admission.is_deletion();
        let Some(label) = label.filter(|_| (admission.is_write() && is_judged) || is_deletion) else {
            self.metrics.review(route, "other".into(), "ignored");
            return Ok(Step::Reply { body: Reply::to(&review).into_bytes(), is_allowed: true, steps: 0 });
        };

        let inquiry = Inquiry::new(self.live, self.answers, self.policy.covers());
        let stored = admission.stored();
        let root =
            stored.as_ref().filter(|_| is_deletion).map_or_else(|| admission.object(), |stored| Ok(stored.root()))?;
        let groups: SmallVec<[&str; 8]> = admission.groups.iter().map(|group| &**group).collect();
        let request = Request {
            stored: stored.as_ref().map(|stored| stored as &dyn Stored),
            user: Some(User { name: &admission.user, groups: &groups }),
            review: Some(&review),
            is_scale,
            allowance: round.allowance,
            ..Request::new(self.policy, today(), &inquiry)
        };
        let mut object = Object::stored(root, kind, root.get("apiVersion").written().unwrap_or_default());
        if !admission.namespace.is_empty() && !object.kind.is_cluster_scoped() {
            object.place = Place::Namespace(&admission.namespace);
        }
        let mut summary = Summary::new();
        let is_guarded = is_guarded && round.settled.is_none();
        let mut usage = match route {
            _ if let Some(settled) = round.settled => {
                summary = settled.0;
                settled.1
            }
            Route::Mutate => repair(&object, &request, &mut summary),
            _ if is_deletion => Usage::default(),
            _ if is_scale => {
                super::scale::judge(&admission.name, root, request, &inquiry, &mut |ruling| summary.add_ruling(&ruling))
            }
            _ => engine::judge_each(&object, &request, &mut |ruling| summary.add_ruling(&ruling)),
        };
        if let Some(stored) = stored.as_ref().filter(|_| is_guarded) {
            let change = Change { stored: &object.revised(stored.root()), new: Some(&object).filter(|_| !is_deletion) };
            let overrun = isolation::judge(change, request, &inquiry, &mut |ruling| summary.add_ruling(&ruling)).err();
            usage.overrun = usage.overrun.or(overrun);
        }
        match usage.overrun {
            Some(Overrun::Cancelled) => return Err(RequestError::Late),
            Some(_) if round.may_grow => {
                return Ok(Step::Outgrown { namespace: cut(&admission.namespace, 64).into() });
            }
            _ => {}
        }
        let (outcome, questions) = (summary.outcome(), inquiry.into_questions());
        let is_allowed = !outcome.is_some_and(Outcome::blocks);
        if round.may_ask && questions.wants_objects() {
            return Ok(Step::Fetch(questions));
        }
        if is_allowed && route == Route::Validate && !admission.is_dry_run && questions.has_claims() {
            return Ok(Step::Reserve(
                questions,
                claimant(&object, stored.as_ref().map(Stored::root), &self.policy.environment.controllers),
                Box::new((summary, usage)),
            ));
        }

        self.metrics.judged(route, label, outcome);
        summary.tallies.iter().for_each(|tally| self.metrics.findings(tally));
        usage.overrun.inspect(|cause| self.metrics.over_budget(route, *cause));
        log(admission, &object, &summary, usage);
        Ok(Step::Reply { body: Reply::to(&review).with(&object, summary).into_bytes(), is_allowed, steps: usage.steps })
    }
}

fn repair(object: &Object, request: &Request, summary: &mut Summary) -> Usage {
    let (made, usage) = engine::patch(object, request);
    made.into_iter().for_each(|made| summary.add_repair(made));
    if usage.overrun.is_some() {
        summary.warnings.add(&MALFORMED, || {
            format!("[{MALFORMED}] the object is not repaired: its repairs cost too much to work out. Make them in its source")
        });
    }
    usage
}

fn claimant(object: &Object, stored: Option<Node>, controllers: &Controllers) -> Claimant {
    let field = |root: Node, key| root.at(&["metadata", key]).written().unwrap_or_default().to_owned();
    let base_version = stored.and_then(|stored| field(stored, "resourceVersion").parse().ok()).unwrap_or(0);
    let contender = Contender::of(object, &object.exposure(controllers));
    Claimant::new(&contender, field(stored.unwrap_or(object.root), "uid"), base_version)
}

fn log(admission: &Admission, object: &Object, summary: &Summary, usage: Usage) {
    if summary.logged.is_empty() && !tracing::enabled!(tracing::Level::DEBUG) && usage.overrun.is_none() {
        return;
    }
    let texts = [&admission.user, object.shown_namespace().unwrap_or_default(), object.shown_name(), &admission.uid];
    let texts = texts.map(|text| cut(text, 512));
    let [user, namespace, name, uid] = texts.each_ref().map(|text| printable(text));
    let (user, namespace, name, uid, kind) = (&*user, &*namespace, &*name, &*uid, &*object.kind.name);
    let (operation, dry_run) = (&*admission.operation, admission.is_dry_run);
    tracing::Span::current().record("uid", uid);
    for Logged { tally, field, detail } in &summary.logged {
        let tally = &summary.tallies[*tally];
        let (outcome, check, rule, field) = (tally.outcome.name(), &*tally.check, &*tally.rule, field.as_str());
        let value = detail.as_ref().and_then(|detail| detail.1.as_deref());
        let detail = detail.as_ref().map(|detail| detail.0.as_str());
        tracing::info!(
            message = "finding",
            outcome,
            check,
            rule,
            user,
            operation,
            kind,
            namespace,
            name,
            field,
            value,
            detail,
            dry_run,
            uid
        );
    }
    if summary.unlogged > 0 {
        tracing::info!(uid, unlogged = summary.unlogged, "more findings than are logged");
    }
    if let Some(cause) = usage.overrun {
        let resource = cause.resource();
        tracing::warn!(resource, user, kind, namespace, name, uid, "a review ran out of its budget");
    }
    let outcome = summary.outcome().map_or("none", Outcome::name);
    tracing::debug!(outcome, steps = usage.steps, user, operation, kind, namespace, name, dry_run, uid, "judged");
}

/// A route's answer with no server and no cluster, for tests and fuzzing.
#[cfg(any(test, fuzzing))]
pub(crate) fn decide_offline(policy: &ClusterPolicy, is_mutation: bool, body: &[u8]) -> Option<serde_json::Value> {
    serde_json::from_str(&decide_counting(policy, is_mutation, body, Allowance::FULL)?.0).ok()
}

/// As `decide_offline`, with the answer as text, and the steps that it took.
#[cfg(any(test, fuzzing))]
pub(crate) fn decide_counting(
    policy: &ClusterPolicy,
    is_mutation: bool,
    body: &[u8],
    allowance: Allowance,
) -> Option<(String, usize)> {
    let live = LiveFacts::new(Default::default(), None, Default::default());
    let kind_labels = &super::reload::kind_labels(policy);
    let decider = Decider { policy, kind_labels, live: &live, metrics: &Metrics::new(), answers: &Answers::default() };
    let route = if is_mutation { Route::Mutate } else { Route::Validate };
    match decider.decide(Round { route, allowance, may_grow: false, may_ask: false, settled: None }, body) {
        Ok(Step::Reply { body, steps, .. }) => Some((String::from_utf8(body).ok()?, steps)),
        _ => None,
    }
}
