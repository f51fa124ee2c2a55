//! Where a review is judged.
//!
//! A review starts in the first lane that its size allows, under that lane's small allowance. If it needs more, it
//! starts again in the next. So no review waits behind a much costlier one, and only one at a time may take the
//! full allowance of memory.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::sync::{Semaphore, oneshot};
use tokio::time::{Instant, timeout_at};

use super::allocator::PurgingAtOnce;
use super::intake::{MEDIUM_BYTES, QUEUE_TIME, RequestError, SMALL_BYTES};
use crate::budget::{self, Allowance, STACK_BYTES};
use crate::cluster::Shares;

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

/// A lane's thread. Each namespace has one review in line for it at a time, so namespaces take turns.
struct Worker {
    /// Always the same thread. Tokio's blocking pool would start more under load, each with a stack and a heap of its own.
    thread: ThreadPool,
    is_free: Arc<Semaphore>,
    places: Shares,
}

impl Worker {
    fn start(lane: Lane) -> io::Result<Self> {
        let thread = ThreadPoolBuilder::new()
            .num_threads(1)
            .thread_name(move |_| format!("{}-lane", lane.name()))
            .stack_size(STACK_BYTES)
            // Without a handler, a panic would end the process. With one, only its own review fails.
            .panic_handler(drop)
            .build()
            .map_err(io::Error::other)?;
        Ok(Self { thread, is_free: Arc::new(Semaphore::new(1)), places: Shares::of_size(1) })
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
    pub(super) fn start() -> io::Result<Self> {
        Ok(Self { quick: Worker::start(Lane::Quick)?, full: Worker::start(Lane::Full)? })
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
            worker.is_free.clone().acquire_owned().await
        };
        let permit =
            timeout_at(deadline.min(Instant::now() + QUEUE_TIME), turn).await.map_err(|_| RequestError::Busy)?;
        let (waiting, span) = (Waiting(Arc::default()), tracing::Span::current());
        let is_cancelled = waiting.0.clone();
        let (sender, result) = oneshot::channel();
        worker.thread.spawn(move || {
            // The work holds the permit, because it takes a moment to stop.
            let _permit = permit;
            let _purging = (lane == Lane::Full).then(PurgingAtOnce::start);
            // Sending fails if the client has left, and then nobody needs the result.
            let _ = sender.send(span.in_scope(|| budget::until_cancelled(is_cancelled, work)));
        });
        timeout_at(deadline, result).await.map_err(|_| RequestError::Late)?.map_err(|_| RequestError::Fault)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_lane_keeps_its_thread_even_after_a_panic() {
        let (workers, deadline) = (Workers::start().unwrap(), Instant::now() + QUEUE_TIME * 100);
        let thread_of = |lane| workers.run(lane, "shop", deadline, || std::thread::current().id());
        let before = thread_of(Lane::Full).await.unwrap();

        let failed = workers.run::<()>(Lane::Full, "shop", deadline, || panic!("a bug")).await;

        assert!(matches!(failed, Err(RequestError::Fault)));
        assert_eq!(thread_of(Lane::Full).await.unwrap(), before);
        assert_ne!(thread_of(Lane::Quick).await.unwrap(), before);
    }
}
