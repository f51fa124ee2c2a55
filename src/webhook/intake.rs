//! Reading a request's body within a budget of memory and time.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::StatusCode;
use hyper::body::{Body, Incoming};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use super::connections::READ_TIME;

/// Up to this size a review is judged where it arrives. Nearly all are.
const SMALL_BYTES: usize = 32 << 10;
const MEDIUM_BYTES: usize = 512 << 10;
const QUEUE_TIME: Duration = Duration::from_secs(3);

#[derive(Debug, thiserror::Error)]
pub(super) enum RequestError {
    #[error("the body is larger than {0} bytes; --max-body sets that limit")]
    TooLarge(usize),
    #[error("too many large reviews are in progress; try again")]
    Busy,
    #[error("the body did not arrive whole within {} seconds", READ_TIME.as_secs())]
    Slow,
    #[error("the body is no AdmissionReview: {0}")]
    Invalid(String),
    #[error("fleetgate failed on this review, which is a bug; please report it with the object")]
    Fault,
}

impl RequestError {
    /// With its label in metrics.
    pub(super) fn status(&self) -> (StatusCode, &'static str) {
        match self {
            Self::TooLarge(_) => (StatusCode::PAYLOAD_TOO_LARGE, "too_large"),
            Self::Busy => (StatusCode::SERVICE_UNAVAILABLE, "busy"),
            Self::Slow => (StatusCode::REQUEST_TIMEOUT, "slow_body"),
            Self::Invalid(_) => (StatusCode::BAD_REQUEST, "invalid"),
            Self::Fault => (StatusCode::INTERNAL_SERVER_ERROR, "fault"),
        }
    }
}

/// Reviews of like size share a budget, so that larger ones cannot starve smaller ones.
struct Lane {
    bytes: Arc<Semaphore>,
    workers: Arc<Semaphore>,
}

impl Lane {
    fn new(bytes: usize, workers: usize) -> Self {
        Self { bytes: Arc::new(Semaphore::new(bytes)), workers: Arc::new(Semaphore::new(workers)) }
    }
}

pub(super) struct Intake {
    largest: usize,
    medium: Lane,
    large: Lane,
}

#[derive(Clone)]
pub(super) struct Received {
    pub(super) bytes: Bytes,
    /// For a review that is not small: its share of the budget, and its lane's workers.
    lane: Option<(Arc<OwnedSemaphorePermit>, Arc<Semaphore>)>,
}

async fn queue(semaphore: &Arc<Semaphore>, count: usize) -> Result<OwnedSemaphorePermit, RequestError> {
    let permits = semaphore.clone().acquire_many_owned(u32::try_from(count).map_err(|_| RequestError::Busy)?);
    timeout(QUEUE_TIME, permits).await.ok().and_then(Result::ok).ok_or(RequestError::Busy)
}

impl Intake {
    pub(super) fn new(largest: usize) -> Self {
        Self { largest, medium: Lane::new(16 * MEDIUM_BYTES, 2), large: Lane::new(4 * largest, 1) }
    }

    pub(super) async fn receive(&self, mut body: Incoming) -> Result<Received, RequestError> {
        let received = timeout(READ_TIME, self.read(&mut body)).await.unwrap_or(Err(RequestError::Slow));
        if matches!(received, Err(RequestError::TooLarge(_) | RequestError::Busy)) {
            // A client that is still sending would see a reset, not our answer. The bytes are dropped as they come.
            tokio::spawn(timeout(READ_TIME, async move { while let Some(Ok(_)) = body.frame().await {} }));
        }
        received
    }

    async fn read(&self, body: &mut Incoming) -> Result<Received, RequestError> {
        let declared = body.size_hint().exact().map(|size| usize::try_from(size).unwrap_or(usize::MAX));
        let (mut bytes, mut lane) = (Vec::new(), None);
        loop {
            let size = declared.unwrap_or(bytes.len());
            if size > self.largest {
                return Err(RequestError::TooLarge(self.largest));
            }
            if size > SMALL_BYTES && lane.is_none() {
                let size = declared.unwrap_or(self.largest);
                let chosen = if size <= MEDIUM_BYTES { &self.medium } else { &self.large };
                lane = Some((Arc::new(queue(&chosen.bytes, size).await?), chosen.workers.clone()));
            }
            let Some(frame) = body.frame().await else { return Ok(Received { bytes: bytes.into(), lane }) };
            let data = frame.map_err(|error| RequestError::Invalid(error.to_string()))?.into_data().unwrap_or_default();
            if Some(data.len()) == declared {
                return Ok(Received { bytes: data, lane });
            }
            bytes.reserve(size.saturating_sub(bytes.len()));
            bytes.extend_from_slice(&data);
        }
    }

    /// For work that is costly whatever the size of its body.
    pub(super) async fn as_large(&self, received: Received) -> Result<Received, RequestError> {
        let share = match received.lane {
            Some((share, _)) => share,
            None => Arc::new(queue(&self.large.bytes, 0).await?),
        };
        Ok(Received { bytes: received.bytes, lane: Some((share, self.large.workers.clone())) })
    }
}

impl Received {
    pub(super) fn is_small(&self) -> bool {
        self.lane.is_none()
    }

    /// Runs off the threads that serve connections, when one of its lane's workers is free.
    pub(super) async fn work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&[u8]) -> T + Send + 'static,
    ) -> Result<T, RequestError> {
        let Some((_, workers)) = &self.lane else { return Ok(work(&self.bytes)) };
        // The task holds both permits, because it goes on even if the client leaves.
        let (worker, received) = (queue(workers, 1).await?, self.clone());
        let task = tokio::task::spawn_blocking(move || {
            let held = (worker, received);
            work(&held.1.bytes)
        });
        task.await.map_err(|_| RequestError::Fault)
    }
}
