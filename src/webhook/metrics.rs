//! `/metrics`. Every label's value comes from the code or from the policy, never from a request.

use std::borrow::Cow;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use prometheus_client::encoding::{EncodeLabelValue, LabelValueEncoder};
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Metric, Registry};

use super::decide::Route;
use super::lanes::Lane;
use super::log::DROPPED_LINES;
use super::reload::Loaded;
use super::summary::Tally;
use crate::budget::Overrun;
use crate::cluster::{LiveFacts, unpoisoned};
use crate::kinds::Kind;
use crate::model::{CheckId, Outcome};
use crate::policy::Exception;

/// A label's value. The library writes text as it is, so this escapes it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Label {
    Fixed(&'static str),
    Shared(Arc<str>),
}

impl EncodeLabelValue for Label {
    fn encode(&self, encoder: &mut LabelValueEncoder) -> std::fmt::Result {
        match self {
            Self::Fixed(text) => text.encode(encoder),
            Self::Shared(text) => text.replace('\\', r"\\").replace('"', "\\\"").replace('\n', r"\n").encode(encoder),
        }
    }
}

pub(crate) type Labelled<const N: usize, M> = Family<[(&'static str, Label); N], M>;

pub(crate) fn finding_labels(rule: &Arc<str>, check: &CheckId, outcome: Outcome) -> [(&'static str, Label); 3] {
    let check = match check.text() {
        Cow::Borrowed(id) => Label::Fixed(id),
        Cow::Owned(id) => Label::Shared(id.as_str().into()),
    };
    [("rule", Label::Shared(rule.clone())), ("check", check), ("outcome", Label::Fixed(outcome.name()))]
}

pub(crate) fn register<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    let metric = M::default();
    registry.register(name, help, metric.clone());
    metric
}

pub(crate) fn register_dropped_lines(registry: &mut Registry) {
    registry.register(
        "log_dropped_lines",
        "Log lines that were lost, because nothing read them",
        DROPPED_LINES.clone(),
    );
}

pub(crate) fn encode(registry: &Registry) -> String {
    let mut text = String::new();
    // Writing into a string cannot fail.
    let _ = prometheus_client::encoding::text::encode(&mut text, registry);
    text
}

const RESULTS: [&str; 4] = ["denied", "warned", "patched", "allowed"];

/// A kind that the policy sees, as metrics name it.
pub(super) struct KindLabel {
    pub(super) kind: Kind<'static>,
    pub(super) text: Arc<str>,
    /// Its counters for each route and each of `RESULTS`, so that no review looks its series up.
    reviews: [[OnceLock<Counter>; 4]; 3],
}

impl KindLabel {
    pub(super) fn new(kind: &Kind<'static>) -> Self {
        Self { kind: kind.clone(), text: kind.to_string().into(), reviews: Default::default() }
    }
}

pub(super) struct Metrics {
    /// Locked for a scrape, which refills the gauges that follow the policy.
    registry: Mutex<Registry>,
    reviews: Labelled<3, Counter>,
    findings: Labelled<3, Counter>,
    /// In the order of `Route::ALL`, so that no request looks its series up.
    latency: [Histogram; 3],
    shed: Labelled<1, Counter>,
    over_budget: Labelled<2, Counter>,
    moved: Labelled<1, Counter>,
    reload_failures: Labelled<1, Counter>,
    reload_is_failing: Labelled<1, Gauge>,
    policy: Labelled<1, Gauge>,
    unregistered_kinds: Gauge,
    certificate_expiry: Gauge,
    exception_expiry: Labelled<1, Gauge>,
    exceptions_expiring: Gauge,
    staleness: Labelled<1, Gauge<f64, AtomicU64>>,
}

impl Metrics {
    pub(super) fn new() -> Self {
        let mut registry = Registry::with_prefix("fleetgate");
        let into = &mut registry;
        let latency =
            Labelled::<1, Histogram>::new_with_constructor(|| Histogram::new(exponential_buckets(0.000_025, 2.5, 14)));
        into.register("review_duration_seconds", "Time from a request's head to its answer", latency.clone());
        register_dropped_lines(into);
        let metrics = Self {
            latency: Route::ALL.map(|route| latency.get_or_create(&[("route", Label::Fixed(route.name()))]).clone()),
            reviews: register(into, "reviews", "Reviews, by route, kind and result"),
            findings: register(into, "findings", "Findings, by rule, check and outcome"),
            shed: register(into, "refused", "Requests and connections that got no verdict, by reason"),
            over_budget: register(into, "budget_exceeded", "Reviews that ran out of work or of memory"),
            moved: register(into, "offloaded", "Rounds of reviews that left their connection's thread, by lane"),
            reload_failures: register(
                into,
                "reload_failures",
                "Changes of the policy or the certificate that did not load",
            ),
            reload_is_failing: register(into, "reload_failing", "1 while the latest change has not loaded"),
            policy: register(into, "policy_info", "The policy in force, by its hash"),
            unregistered_kinds: register(
                into,
                "unregistered_kinds",
                "Kinds that the policy names and the webhook is not sent",
            ),
            certificate_expiry: register(
                into,
                "certificate_expiry_timestamp_seconds",
                "When the serving certificate expires",
            ),
            exception_expiry: register(
                into,
                "exception_expiry_timestamp_seconds",
                "When each exception with an end stops applying",
            ),
            exceptions_expiring: register(into, "exceptions_expiring", "Exceptions that end within 14 days"),
            staleness: register(
                into,
                "fact_staleness_seconds",
                "Time since each watched kind was last known to be current",
            ),
            registry: Mutex::new(registry),
        };
        // A counter that starts at zero lets an alert see its first step.
        for subject in ["policy", "certificate"] {
            metrics.reloaded(subject, true);
        }
        for route in [Route::Validate, Route::Mutate] {
            metrics.over_budget_of(route, Overrun::Steps);
            metrics.over_budget_of(route, Overrun::Memory);
        }
        metrics
    }

    pub(super) fn review(&self, route: Route, kind: Arc<str>, result: &'static str) {
        self.reviews_of(route, kind, result).inc();
    }

    /// Counts a review by its gravest outcome.
    pub(super) fn judged(&self, route: Route, kind: &KindLabel, outcome: Option<Outcome>) {
        let result = match outcome {
            Some(Outcome::Deny | Outcome::Unknown) => 0,
            Some(Outcome::Warn) => 1,
            Some(Outcome::Mutated) => 2,
            Some(Outcome::Audit | Outcome::Excepted) | None => 3,
        };
        kind.reviews[route as usize][result]
            .get_or_init(|| self.reviews_of(route, kind.text.clone(), RESULTS[result]))
            .inc();
    }

    fn reviews_of(&self, route: Route, kind: Arc<str>, result: &'static str) -> Counter {
        let labels =
            [("route", Label::Fixed(route.name())), ("kind", Label::Shared(kind)), ("result", Label::Fixed(result))];
        self.reviews.get_or_create(&labels).clone()
    }

    pub(super) fn findings(&self, tally: &Tally) {
        self.findings.get_or_create(&finding_labels(&tally.rule, &tally.check, tally.outcome)).inc_by(tally.count);
    }

    pub(super) fn over_budget(&self, route: Route, cause: Overrun) {
        self.over_budget_of(route, cause).inc();
    }

    fn over_budget_of(&self, route: Route, cause: Overrun) -> Counter {
        let resource = cause.resource();
        self.over_budget
            .get_or_create(&[("route", Label::Fixed(route.name())), ("resource", Label::Fixed(resource))])
            .clone()
    }

    pub(super) fn moved(&self, lane: Lane) {
        self.moved.get_or_create(&[("lane", Label::Fixed(lane.name()))]).inc();
    }

    pub(super) fn latency(&self, route: Route, time: Duration) {
        self.latency[route as usize].observe(time.as_secs_f64());
    }

    pub(super) fn shed(&self, reason: &'static str) {
        self.shed.get_or_create(&[("reason", Label::Fixed(reason))]).inc();
    }

    pub(super) fn reloaded(&self, subject: &'static str, is_loaded: bool) {
        let labels = [("subject", Label::Fixed(subject))];
        self.reload_failures.get_or_create(&labels).inc_by((!is_loaded).into());
        self.reload_is_failing.get_or_create(&labels).set((!is_loaded).into());
    }

    pub(super) fn unregistered_kinds(&self, count: usize) {
        self.unregistered_kinds.set(count as i64);
    }

    pub(super) fn certificate_expiry(&self, timestamp: i64) {
        self.certificate_expiry.set(timestamp);
    }

    pub(super) fn render(&self, loaded: &Loaded, facts: &LiveFacts) -> String {
        let registry = unpoisoned(self.registry.lock());
        self.policy.clear();
        self.policy.get_or_create(&[("hash", Label::Shared(loaded.hash.as_str().into()))]).set(1);
        self.staleness.clear();
        for (kind, staleness) in facts.staleness() {
            self.staleness.get_or_create(&[("kind", Label::Shared(kind.into()))]).set(staleness.as_secs_f64());
        }
        self.exception_expiry.clear();
        for exception in &loaded.policy.exceptions {
            let midnight = exception.expires.and_then(|last| jiff::tz::Offset::UTC.to_timestamp(last.into()).ok());
            let labels = [("exception", Label::Shared(exception.name.clone()))];
            if let Some(start) = midnight {
                self.exception_expiry.get_or_create(&labels).set(start.as_second() + 86_400);
            }
        }
        let days_left =
            loaded.policy.exceptions.iter().filter_map(|exception| exception.days_left(crate::loading::today()));
        self.exceptions_expiring
            .set(days_left.filter(|days| (0..=Exception::NOTICE_DAYS).contains(days)).count() as i64);
        encode(&registry)
    }
}
