//! One round of a review: the engine's verdict, or what must be asked of the cluster first.

use smallvec::SmallVec;

use super::Server;
use super::intake::RequestError;
use super::metrics::{KindLabel, Metrics};
use super::reload::Loaded;
use super::reply::Reply;
use super::review::{Admission, Review};
use crate::cluster::{Answers, Claimant, Inquiry, LiveFacts, Questions};
use crate::document::Node;
use crate::engine::{self, NodeRepairs, Request, User};
use crate::kinds::{Kind, Object, Place, node_pool};
use crate::loading::today;
use crate::model::{Finding, Outcome, Stored};
use crate::policy::ClusterPolicy;
use crate::values::text::{cut, printable};

/// One review cannot flood the log.
const MAX_LOG_LINES: usize = 100;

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

pub(super) enum Step {
    Reply { body: Vec<u8>, is_allowed: bool },
    Fetch(Questions),
    Reserve(Questions, Claimant),
}

pub(super) struct Decider<'a> {
    policy: &'a ClusterPolicy,
    kind_labels: &'a [KindLabel],
    live: &'a LiveFacts,
    metrics: &'a Metrics,
    answers: &'a Answers,
    may_ask: bool,
}

impl<'a> Decider<'a> {
    pub(super) fn of(server: &'a Server, loaded: &'a Loaded, answers: &'a Answers, may_ask: bool) -> Self {
        Self {
            policy: &loaded.policy,
            kind_labels: &loaded.kind_labels,
            live: &server.facts,
            metrics: &server.metrics,
            answers,
            may_ask,
        }
    }

    pub(super) fn decide(&self, route: Route, body: &[u8]) -> Result<Step, RequestError> {
        let review = Review::parse(body)?;
        let admission = &review.request;
        let is_scale = route == Route::Validate && admission.is_pool_scale();
        let kind = match &admission.kind {
            _ if is_scale => node_pool::kind(),
            Some(named) if !named.kind.is_empty() => Kind::new(&named.group, &named.kind),
            _ => return Err(RequestError::Invalid("its request names no kind".to_owned())),
        };
        // The label is the policy's text, never the request's.
        let label = self.kind_labels.iter().find(|label| label.kind == kind);
        let is_judged =
            admission.sub_resource.is_empty() || is_scale || (route == Route::Validate && admission.changes_metadata());
        let Some(label) = label.filter(|_| admission.is_write() && is_judged) else {
            self.metrics.review(route, "other".into(), "ignored");
            return Ok(Step::Reply { body: Reply::to(&review).into_bytes(), is_allowed: true });
        };

        let inquiry = Inquiry::new(self.live, self.answers);
        let (root, stored) = (admission.object()?, admission.stored());
        let groups: SmallVec<[&str; 8]> =
            admission.user_info.iter().flat_map(|user| user.groups.iter().flatten()).map(|group| &**group).collect();
        let request = Request {
            stored: stored.as_ref().map(|stored| stored as &dyn Stored),
            user: Some(User { name: admission.user(), groups: &groups }),
            is_scale,
            ..Request::new(self.policy, today(), &inquiry)
        };
        let mut object = Object::stored(root, kind, root.get("apiVersion").written().unwrap_or_default());
        if !admission.namespace.is_empty() && !object.kind.is_cluster_scoped() {
            object.place = Place::Namespace(&admission.namespace);
        }
        let findings = match route {
            Route::Mutate => engine::repair(&object, &request, NodeRepairs::AsAdmitted)
                .map(|repaired| repaired.findings)
                .unwrap_or_default(),
            _ if is_scale => super::scale::judge(&admission.name, root, request, &inquiry),
            _ => engine::judge(&object, &request),
        };
        let is_allowed = !findings.iter().any(|finding| finding.outcome.blocks());
        let questions = inquiry.into_questions();
        if self.may_ask && questions.wants_objects() {
            return Ok(Step::Fetch(questions));
        }
        if is_allowed && route == Route::Validate && admission.dry_run != Some(true) && questions.has_claims() {
            return Ok(Step::Reserve(questions, claimant(&object, stored.as_ref().map(Stored::root))));
        }

        let count = |result| self.metrics.review(route, label.text.clone(), result);
        match findings.iter().map(|finding| finding.outcome).min() {
            Some(Outcome::Deny | Outcome::Unknown) => count("denied"),
            Some(Outcome::Warn) => count("warned"),
            Some(Outcome::Mutated) => count("patched"),
            Some(Outcome::Audit | Outcome::Excepted) | None => self.metrics.allowed(route, label),
        }
        findings.iter().for_each(|finding| self.metrics.finding(finding));
        log(admission, &object, &findings);
        Ok(Step::Reply { body: Reply::to(&review).with(&object, &findings).into_bytes(), is_allowed })
    }
}

fn claimant(object: &Object, stored: Option<Node>) -> Claimant {
    let field = |root: Node, key| root.at(&["metadata", key]).written().unwrap_or_default().to_owned();
    Claimant {
        namespace: object.shown_namespace().unwrap_or_default().to_owned(),
        name: object.shown_name().to_owned(),
        uid: field(stored.unwrap_or(object.root), "uid"),
        base_version: stored.and_then(|stored| field(stored, "resourceVersion").parse().ok()).unwrap_or(0),
    }
}

fn log(admission: &Admission, object: &Object, findings: &[Finding]) {
    let shown = |text: &str| printable(&cut(text, 512)).into_owned();
    let mut logged = findings.iter().filter(|finding| !matches!(finding.outcome, Outcome::Warn | Outcome::Excepted));
    for finding in logged.by_ref().take(MAX_LOG_LINES) {
        tracing::info!(
            outcome = finding.outcome.name(),
            check = &*finding.check,
            rule = &*finding.rule,
            user = shown(admission.user()),
            operation = &*admission.operation,
            kind = &*object.kind.name,
            namespace = shown(object.shown_namespace().unwrap_or_default()),
            name = shown(object.shown_name()),
            field = shown(&finding.field()),
            dry_run = admission.dry_run == Some(true),
            uid = shown(&admission.uid),
            "finding"
        );
    }
    let unlogged = logged.count();
    if unlogged > 0 {
        tracing::info!(uid = shown(&admission.uid), unlogged, "more findings than are logged");
    }
}

/// A route's answer with no server and no cluster, for tests and fuzzing.
#[cfg(any(test, fuzzing))]
pub(crate) fn decide_offline(policy: &ClusterPolicy, is_mutation: bool, body: &[u8]) -> Option<serde_json::Value> {
    let live = LiveFacts::new(Default::default(), None, Default::default());
    let kind_labels = &super::reload::kind_labels(policy);
    let decider = Decider {
        policy,
        kind_labels,
        live: &live,
        metrics: &Metrics::new(),
        answers: &Answers::default(),
        may_ask: false,
    };
    match decider.decide(if is_mutation { Route::Mutate } else { Route::Validate }, body) {
        Ok(Step::Reply { body, .. }) => serde_json::from_slice(&body).ok(),
        _ => None,
    }
}
