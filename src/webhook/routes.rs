//! The routes, and the rounds of a review that needs the cluster.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{Method, Request, Response, StatusCode, Uri};
use tokio::time::Instant;
use tracing::Instrument;

use super::decide::{Decider, Round, Route, Step};
use super::intake::RequestError;
use super::lanes::Lane;
use super::{Server, guard};
use crate::cluster::Answers;
use crate::values::text::{cut, printable};

/// Each round can only reveal a need for a namespace, an issuer or a reservation.
const MAX_ROUNDS: usize = 5;
/// No namespace has this name, so no tenant can keep a change of the policy waiting.
const POLICY_TURN: &str = "the policy";

type Answer = Response<Full<Bytes>>;

/// Three fixed paths need no router. With axum's `Router` here, a release build answered 0.91 times as many allowed
/// reviews for each second of CPU (quartiles 0.90 and 0.92, by the method of `benches/baseline.py`).
pub(super) async fn answer(server: &Arc<Server>, request: Request<Incoming>) -> Answer {
    let started = Instant::now();
    let route = Route::ALL.into_iter().find(|route| request.uri().path().strip_prefix('/') == Some(route.name()));
    let mut answer = match route {
        None => in_text(StatusCode::NOT_FOUND, "the routes are /validate, /mutate and /validate-policy"),
        Some(_) if request.method() != Method::POST => {
            with_header(in_text(StatusCode::METHOD_NOT_ALLOWED, "POST an AdmissionReview"), header::ALLOW, "POST")
        }
        Some(route) => {
            let span = tracing::debug_span!("review", route = route.name(), uid = tracing::field::Empty);
            let reply = review(server, route, request, started).instrument(span.clone()).await;
            let (_inside, time) = (span.enter(), started.elapsed());
            let answer = match reply {
                Ok(reply) => with_header(Response::new(reply.into()), header::CONTENT_TYPE, "application/json"),
                Err(refusal) => refuse(server, route, &refusal),
            };
            server.metrics.latency(route, time);
            tracing::debug!(status = answer.status().as_u16(), seconds = time.as_secs_f64(), "answered");
            answer
        }
    };
    if server.is_draining() {
        answer = with_header(answer, header::CONNECTION, "close");
    }
    answer
}

#[inline]
fn with_header(mut answer: Answer, name: HeaderName, value: &'static str) -> Answer {
    answer.headers_mut().insert(name, HeaderValue::from_static(value));
    answer
}

fn in_text(status: StatusCode, line: &str) -> Answer {
    let mut answer = Response::new(format!("{line}\n").into());
    *answer.status_mut() = status;
    with_header(answer, header::CONTENT_TYPE, "text/plain; charset=utf-8")
}

fn refuse(server: &Server, route: Route, refusal: &RequestError) -> Answer {
    let (status, reason) = refusal.status();
    server.metrics.shed(reason);
    server.metrics.review(route, "other".into(), "error");
    let cause = printable(&cut(&refusal.to_string(), 512)).into_owned();
    tracing::warn!(route = route.name(), status = status.as_u16(), cause, "refused a request");
    match refusal {
        RequestError::Busy | RequestError::Late => with_header(in_text(status, &cause), header::RETRY_AFTER, "1"),
        _ => in_text(status, &cause),
    }
}

/// The `?timeout=` that the API server sends, after which it no longer waits.
fn client_timeout(uri: &Uri) -> Duration {
    let seconds = uri
        .query()
        .unwrap_or_default()
        .split('&')
        .find_map(|pair| pair.strip_prefix("timeout=")?.strip_suffix('s')?.parse().ok());
    Duration::from_secs(seconds.unwrap_or(10u64).min(30))
}

/// Goes to the back of the tasks that are ready. A busy server then reads several reviews, judges them all, and writes
/// all the replies, so each stage's code stays in the processor's caches. That gave half as many denials again for
/// each second. Tokio's `yield_now` would also poll the sockets, which an idle server would pay for.
async fn let_others_catch_up() {
    let mut has_waited = false;
    poll_fn(|context| {
        if std::mem::replace(&mut has_waited, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}

async fn review(
    server: &Arc<Server>,
    route: Route,
    request: Request<Incoming>,
    started: Instant,
) -> Result<Vec<u8>, RequestError> {
    let (head, body) = request.into_parts();
    let received = server.intake.receive(body).await?;
    let_others_catch_up().await;
    let deadline = || started + client_timeout(&head.uri);
    // Lookups end sooner, which leaves time to say what could not be decided.
    let lookup_deadline = || started + client_timeout(&head.uri).mul_f64(0.7);
    if route == Route::Policy {
        let own = server.clone();
        let work = move || guard::decide(&own, received.bytes());
        return Box::pin(server.workers.run(Lane::Full, POLICY_TURN, deadline(), work)).await?;
    }
    let (policy, mut answers) = (server.policy(), Answers::default());
    let (mut lane, mut namespace) = (Lane::for_size(received.bytes().len()), received.namespace.clone());
    let (mut rounds, mut settled) = (1, None);
    loop {
        let (allowance, may_grow, may_ask) = (lane.allowance(), lane != Lane::Full, rounds < MAX_ROUNDS);
        let round = Round { route, allowance, may_grow, may_ask, settled: settled.take() };
        let step = if lane == Lane::Inline {
            Decider::of(server, &policy, &answers).decide(round, received.bytes())
        } else {
            server.metrics.moved(lane);
            let (own, policy, received, lent) = (server.clone(), policy.clone(), received.clone(), answers);
            let work = move || (Decider::of(&own, &policy, &lent).decide(round, received.bytes()), lent);
            let step;
            // Boxed, as the futures below are, so that the common request does not carry them.
            (step, answers) = Box::pin(server.workers.run(lane, &namespace, deadline(), work)).await?;
            step
        };
        match step? {
            Step::Reply { body, is_allowed, .. } => {
                if is_allowed {
                    answers.keep_reservation();
                }
                let_others_catch_up().await;
                return Ok(body);
            }
            Step::Outgrown { namespace: own } => {
                (lane, namespace) = (lane.next(), own);
                continue;
            }
            Step::Fetch(questions) => Box::pin(answers.fetch(&server.facts, questions, lookup_deadline())).await,
            Step::Reserve(questions, claimant, judged) => {
                let is_uncontested =
                    Box::pin(answers.reserve(&server.facts, questions, claimant, lookup_deadline())).await;
                settled = is_uncontested.then_some(judged);
            }
        }
        rounds += 1;
    }
}
