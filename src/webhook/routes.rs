//! The routes, and the rounds of a review that needs the cluster.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use tokio::time::Instant;

use super::decide::{Decider, Route, Step};
use super::intake::Refusal;
use super::{Server, guard};
use crate::cluster::Answers;
use crate::values::text::{cut, printable};

/// Each round can only reveal a need for a namespace, an issuer or a reservation.
const MOST_ROUNDS: usize = 5;

pub(super) fn routes(server: Arc<Server>) -> Router {
    let route = |route| post(move |State(server): State<Arc<Server>>, request: Request| answer(server, route, request));
    Router::new()
        .route("/validate", route(Route::Validate))
        .route("/mutate", route(Route::Mutate))
        .route("/validate-policy", route(Route::Policy))
        .with_state(server)
}

async fn answer(server: Arc<Server>, route: Route, request: Request) -> Response {
    let started = Instant::now();
    let mut response = match review(&server, route, request, started).await {
        Ok(reply) => ([(header::CONTENT_TYPE, HeaderValue::from_static("application/json"))], reply).into_response(),
        Err(refusal) => {
            let (status, reason) = refusal.status();
            server.metrics.shed(reason);
            server.metrics.review(route, "other".into(), "error");
            let cause = printable(&cut(&refusal.to_string(), 512)).into_owned();
            tracing::warn!(route = route.name(), status = status.as_u16(), cause, "refused a request");
            let mut response = (status, cause + "\n").into_response();
            response.headers_mut().extend(
                (status == StatusCode::SERVICE_UNAVAILABLE).then_some((header::RETRY_AFTER, HeaderValue::from(1))),
            );
            response
        }
    };
    if server.is_draining() {
        response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
    }
    server.metrics.latency(route, started.elapsed());
    response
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

async fn review(server: &Arc<Server>, route: Route, request: Request, started: Instant) -> Result<Vec<u8>, Refusal> {
    let (head, body) = request.into_parts();
    let received = server.intake.receive(body).await?;
    if route == Route::Policy {
        let (received, server) = (server.intake.as_large(received).await?, server.clone());
        return received.work(move |body| guard::decide(&server, body)).await?;
    }
    let (policy, mut answers) = (server.policy(), Answers::default());
    for round in 1.. {
        let may_ask = round < MOST_ROUNDS;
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
    Err(Refusal::Busy)
}
