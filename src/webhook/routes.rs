//! The routes, and the rounds of a review that needs the cluster.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::Full;
use hyper::body::Incoming;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::{Method, Request, Response, StatusCode, Uri};
use tokio::time::Instant;

use super::decide::{Decider, Route, Step};
use super::intake::RequestError;
use super::{Server, guard};
use crate::cluster::Answers;
use crate::values::text::{cut, printable};

/// Each round can only reveal a need for a namespace, an issuer or a reservation.
const MAX_ROUNDS: usize = 5;

type Answer = Response<Full<Bytes>>;

/// Three fixed paths need no router, which would box and copy each request several times.
pub(super) async fn answer(server: &Arc<Server>, request: Request<Incoming>) -> Answer {
    let started = Instant::now();
    let route = Route::ALL.into_iter().find(|route| request.uri().path().strip_prefix('/') == Some(route.name()));
    let mut answer = match route {
        None => in_text(StatusCode::NOT_FOUND, "the routes are /validate, /mutate and /validate-policy"),
        Some(_) if request.method() != Method::POST => {
            with_header(in_text(StatusCode::METHOD_NOT_ALLOWED, "POST an AdmissionReview"), header::ALLOW, "POST")
        }
        Some(route) => {
            let answer = match review(server, route, request, started).await {
                Ok(reply) => with_header(Response::new(reply.into()), header::CONTENT_TYPE, "application/json"),
                Err(refusal) => refuse(server, route, &refusal),
            };
            server.metrics.latency(route, started.elapsed());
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
        RequestError::Busy => with_header(in_text(status, &cause), header::RETRY_AFTER, "1"),
        _ => in_text(status, &cause),
    }
}

/// Most of the `?timeout=` that the API server sends, which leaves time to say what could not be decided.
fn time_for_lookups(uri: &Uri) -> Duration {
    let seconds = uri
        .query()
        .unwrap_or_default()
        .split('&')
        .find_map(|pair| pair.strip_prefix("timeout=")?.strip_suffix('s')?.parse().ok());
    Duration::from_secs(seconds.unwrap_or(5u64).min(30)).mul_f64(0.7)
}

async fn review(
    server: &Arc<Server>,
    route: Route,
    request: Request<Incoming>,
    started: Instant,
) -> Result<Vec<u8>, RequestError> {
    let (head, body) = request.into_parts();
    let received = server.intake.receive(body).await?;
    if route == Route::Policy {
        let (received, server) = (server.intake.as_large(received).await?, server.clone());
        return Box::pin(received.work(move |body| guard::decide(&server, body))).await?;
    }
    let (policy, mut answers) = (server.policy(), Answers::default());
    for round in 1.. {
        let may_ask = round < MAX_ROUNDS;
        let step = if received.is_small() {
            Decider::of(server, &policy, &answers, may_ask).decide(route, &received.bytes)
        } else {
            let (server, policy, lent) = (server.clone(), policy.clone(), answers);
            let work = move |body: &[u8]| (Decider::of(&server, &policy, &lent, may_ask).decide(route, body), lent);
            let step;
            (step, answers) = Box::pin(received.work(work)).await?;
            step
        };
        let deadline = || started + time_for_lookups(&head.uri);
        match step? {
            Step::Reply { body, is_allowed } => {
                if is_allowed {
                    answers.keep_reservation();
                }
                return Ok(body);
            }
            // Boxed, so that the common request does not carry these large futures.
            Step::Fetch(questions) => Box::pin(answers.fetch(&server.facts, questions, deadline())).await,
            Step::Reserve(questions, claimant) => {
                Box::pin(answers.reserve(&server.facts, questions, claimant, deadline())).await
            }
        }
    }
    Err(RequestError::Busy)
}
