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
use super::review::Review;
use crate::cluster::Shares;

/// Up to this size a body needs no share of a pool, because the limit on connections bounds them all.
pub(super) const SMALL_BYTES: usize = 32 << 10;
pub(super) const MEDIUM_BYTES: usize = 512 << 10;
/// An API server names the namespace well within this much of a body.
const HEAD_BYTES: usize = 4 << 10;
/// How long a review waits in each line.
pub(super) const QUEUE_TIME: Duration = Duration::from_secs(3);

#[derive(Debug, thiserror::Error)]
pub(super) enum RequestError {
    #[error("the body is larger than {0} bytes; --max-body sets that limit")]
    TooLarge(usize),
    #[error("too many costly reviews are in progress; try again")]
    Busy,
    #[error("the review was not judged within the request's timeout; try again, or send a smaller object")]
    Late,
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
            Self::Late => (StatusCode::SERVICE_UNAVAILABLE, "deadline"),
            Self::Slow => (StatusCode::REQUEST_TIMEOUT, "slow_body"),
            Self::Invalid(_) => (StatusCode::BAD_REQUEST, "invalid"),
            Self::Fault => (StatusCode::INTERNAL_SERVER_ERROR, "fault"),
        }
    }
}

/// Bodies of like size share a pool of memory, so that larger ones cannot starve smaller ones.
pub(super) struct Intake {
    largest: usize,
    medium: Arc<Semaphore>,
    large: Arc<Semaphore>,
    /// One namespace gets only a part of the pools.
    tenants: Shares,
}

#[derive(Clone)]
pub(super) struct Received {
    bytes: Bytes,
    /// It is empty for a small body, whose namespace is found when it is first judged.
    pub(super) namespace: String,
    /// Its share of its namespace's part and of a pool, if it is not small.
    _share: Option<Arc<[OwnedSemaphorePermit; 2]>>,
}

impl Received {
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }
}

async fn queue(pool: &Arc<Semaphore>, bytes: usize) -> Result<OwnedSemaphorePermit, RequestError> {
    let permits = pool.clone().acquire_many_owned(u32::try_from(bytes).map_err(|_| RequestError::Busy)?);
    timeout(QUEUE_TIME, permits).await.ok().and_then(Result::ok).ok_or(RequestError::Busy)
}

impl Intake {
    pub(super) fn new(largest: usize) -> Self {
        Self {
            largest,
            medium: Semaphore::new(64 * MEDIUM_BYTES).into(),
            large: Semaphore::new(4 * largest).into(),
            tenants: Shares::of_size(largest),
        }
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
        let (mut bytes, mut share, mut namespace) = (Vec::new(), None, String::new());
        loop {
            let size = declared.unwrap_or(bytes.len());
            if size > self.largest {
                return Err(RequestError::TooLarge(self.largest));
            }
            if size > SMALL_BYTES && share.is_none() && bytes.len() >= HEAD_BYTES {
                namespace = Review::namespace_in(&bytes[..HEAD_BYTES]);
                let size = declared.unwrap_or(self.largest);
                let pool = if size <= MEDIUM_BYTES { &self.medium } else { &self.large };
                share = Some(Arc::new([queue(self.tenants.of(&namespace), size).await?, queue(pool, size).await?]));
            }
            let Some(frame) = body.frame().await else {
                return Ok(Received { bytes: bytes.into(), namespace, _share: share });
            };
            let data = frame.map_err(|error| RequestError::Invalid(error.to_string()))?.into_data().unwrap_or_default();
            if Some(data.len()) == declared && size <= SMALL_BYTES {
                return Ok(Received { bytes: data, namespace, _share: share });
            }
            if share.is_some() || size <= SMALL_BYTES {
                bytes.reserve(size.saturating_sub(bytes.len()));
            }
            bytes.extend_from_slice(&data);
        }
    }
}
