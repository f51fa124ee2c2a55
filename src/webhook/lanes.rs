//! Where a review is judged.
//!
//! A review starts in the first lane that its size allows, under that lane's small allowance. If it needs more, it
//! starts again in the next. So no review waits behind a much costlier one, and only one at a time may take the
//! full allowance of memory.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::intake::{MEDIUM_BYTES, QUEUE_TIME, RequestError, SMALL_BYTES};
use super::tenants::Shares;
use crate::budget::{self, Allowance};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lane {
    /// On the thread that serves the connection. Nearly all reviews end here.
    Inline,
    Quick,
    Full,
}

impl Lane {
    pub(super) fn for_size(bytes: usize) -> Self {
        match bytes {
            ..=SMALL_BYTES => Self::Inline,
            _ if bytes <= MEDIUM_BYTES => Self::Quick,
            _ => Self::Full,
        }
    }

    pub(super) fn allowance(self) -> Allowance {
        match self {
            Self::Inline => Allowance { steps: 50_000, bytes: 1 << 20 },
            Self::Quick => Allowance { steps: 2_000_000, bytes: 16 << 20 },
            Self::Full => Allowance::FULL,
        }
    }

    pub(super) fn next(self) -> Self {
        if self == Self::Inline { Self::Quick } else { Self::Full }
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Inline => "inline",
            Self::Quick => "quick",
            Self::Full => "full",
        }
    }
}

/// One thread's worth of work. Each namespace has one review in line for it at a time, so namespaces take turns.
struct Worker {
    thread: Arc<Semaphore>,
    places: Shares,
}

impl Worker {
    fn new() -> Self {
        Self { thread: Arc::new(Semaphore::new(1)), places: Shares::of_size(1) }
    }
}

pub(super) struct Workers {
    quick: Worker,
    full: Worker,
}

/// Tells the work to stop when it is dropped, as it is when the client leaves or the deadline passes.
struct Waiting(Arc<AtomicBool>);

impl Drop for Waiting {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl Workers {
    pub(super) fn new() -> Self {
        Self { quick: Worker::new(), full: Worker::new() }
    }

    /// Runs work off the threads that serve connections, when it is the namespace's turn.
    pub(super) async fn run<T: Send + 'static>(
        &self,
        lane: Lane,
        namespace: &str,
        deadline: Instant,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, RequestError> {
        if deadline <= Instant::now() {
            return Err(RequestError::Late);
        }
        let worker = if lane == Lane::Full { &self.full } else { &self.quick };
        let turn = async {
            let _place = worker.places.of(namespace).acquire().await;
            worker.thread.clone().acquire_owned().await
        };
        let thread =
            timeout_at(deadline.min(Instant::now() + QUEUE_TIME), turn).await.map_err(|_| RequestError::Busy)?;
        let (waiting, span) = (Waiting(Arc::default()), tracing::Span::current());
        let is_cancelled = waiting.0.clone();
        let task = tokio::task::spawn_blocking(move || {
            // The task holds the permit, because it takes a moment to stop.
            let _thread = thread;
            span.in_scope(|| budget::until_cancelled(is_cancelled, work))
        });
        timeout_at(deadline, task).await.map_err(|_| RequestError::Late)?.map_err(|_| RequestError::Fault)
    }
}
