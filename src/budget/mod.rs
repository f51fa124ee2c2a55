//! One budget of work and memory for a whole review.
//!
//! Code that does work in proportion to an object calls [`spend`], and code that holds memory in proportion to it calls
//! [`hold`]. Neither fails. Each loop over an object's parts asks [`is_spent`] and stops early, and the engine then
//! throws the partial result away. Both numbers are counted and not measured, so every machine and every command
//! reaches the same verdict.
//!
//! The count belongs to the thread, so that a lookup or a set operation can add to it without a parameter.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// How many steps pass between two looks at the flag that cancels a review.
const STEPS_BETWEEN_LOOKS: usize = 50_000;

/// About what one-time work takes, such as compiling a regular expression of the policy.
pub(crate) const SET_UP_STEPS: usize = 500_000;

/// The stack of each thread that judges. Evaluating CEL recurses, and unoptimised frames are large. Untouched stack
/// costs no memory.
pub(crate) const STACK_BYTES: usize = 16 << 20;

/// What one review may use. A step is about ten nanoseconds of work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Allowance {
    pub(crate) steps: usize,
    pub(crate) bytes: usize,
}

impl Allowance {
    /// With the server's own memory, the body and its parsing, this keeps a review within one second and 128 MiB.
    pub(crate) const FULL: Self = Self { steps: 40_000_000, bytes: 72 << 20 };
    const UNLIMITED: Self = Self { steps: usize::MAX, bytes: usize::MAX };
}

/// Why some work was stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Overrun {
    Steps,
    Memory,
    /// Nobody waits for the answer any more.
    Cancelled,
}

impl Overrun {
    /// What ran out, as metrics and the log name it.
    pub(crate) fn resource(self) -> &'static str {
        match self {
            Self::Steps => "work",
            Self::Memory => "memory",
            Self::Cancelled => "time",
        }
    }
}

/// What some work took.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub(crate) steps: usize,
    pub(crate) overrun: Option<Overrun>,
}

struct Meter {
    allowance: Cell<Allowance>,
    steps: Cell<usize>,
    /// The count of steps at which the allowance and the flag are next looked at.
    next_look: Cell<usize>,
    /// All the bytes that are in use.
    held: Cell<usize>,
    /// The part of `held` that outlives the running rule.
    kept: Cell<usize>,
    overrun: Cell<Option<Overrun>>,
}

thread_local! {
    static METER: Meter = const { Meter::new(Allowance::UNLIMITED) };
    static CANCELLED: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

impl Meter {
    const fn new(allowance: Allowance) -> Self {
        Self {
            allowance: Cell::new(allowance),
            steps: Cell::new(0),
            next_look: Cell::new(if allowance.steps < STEPS_BETWEEN_LOOKS { 0 } else { STEPS_BETWEEN_LOOKS }),
            held: Cell::new(0),
            kept: Cell::new(0),
            overrun: Cell::new(None),
        }
    }

    fn swap(&self, other: &Self) {
        self.allowance.swap(&other.allowance);
        self.steps.swap(&other.steps);
        self.next_look.swap(&other.next_look);
        self.held.swap(&other.held);
        self.kept.swap(&other.kept);
        self.overrun.swap(&other.overrun);
    }

    /// The first cause stands.
    fn stop(&self, cause: Overrun) {
        if self.allowance.get() != Allowance::UNLIMITED && self.overrun.get().is_none() {
            self.overrun.set(Some(cause));
        }
    }

    #[cold]
    fn look(&self) {
        let (steps, limit) = (self.steps.get(), self.allowance.get().steps);
        if steps > limit {
            self.stop(Overrun::Steps);
        }
        if CANCELLED.with_borrow(|flag| flag.as_ref().is_some_and(|flag| flag.load(Ordering::Relaxed))) {
            self.stop(Overrun::Cancelled);
        }
        self.next_look.set(steps.saturating_add(STEPS_BETWEEN_LOOKS).min(limit));
    }
}

#[inline]
pub(crate) fn spend(steps: usize) {
    METER.with(|meter| {
        meter.steps.set(meter.steps.get().saturating_add(steps));
        if meter.steps.get() > meter.next_look.get() {
            meter.look();
        }
    });
}

/// Comes before work that is done once for all reviews, and so is not counted.
/// A review under a smaller allowance than that work takes ends here, and starts again under a larger one.
pub(crate) fn require_allowance(steps: usize) {
    METER.with(|meter| {
        if meter.allowance.get().steps < steps {
            meter.stop(Overrun::Steps);
        }
    });
}

/// Pays for reading or comparing some text.
#[inline]
pub(crate) fn spend_on_text(text: &str) {
    spend(1 + text.len() / 8);
}

/// Counts memory until the enclosing [`releasing`] ends, and pays for filling it.
#[inline]
pub(crate) fn hold(bytes: usize) {
    spend(bytes / 16);
    METER.with(|meter| {
        meter.held.set(meter.held.get().saturating_add(bytes));
        if meter.held.get() > meter.allowance.get().bytes {
            meter.stop(Overrun::Memory);
        }
    });
}

#[inline]
pub(crate) fn overrun() -> Option<Overrun> {
    METER.with(|meter| meter.overrun.get())
}

/// Once it is true it stays so, and whatever has been worked out since may be incomplete.
#[inline]
pub(crate) fn is_spent() -> bool {
    overrun().is_some()
}

/// Runs work with a count of its own.
pub(crate) fn metered<T>(allowance: Allowance, work: impl FnOnce() -> T) -> (T, Usage) {
    let own = Meter::new(allowance);
    METER.with(|meter| meter.swap(&own));
    let result = {
        let _restore = OnExit(|| METER.with(|meter| meter.swap(&own)));
        work()
    };
    (result, Usage { steps: own.steps.get(), overrun: own.overrun.get() })
}

/// It runs even after a panic, so that a spent budget can never stay on a thread that goes on to other work.
struct OnExit<F: FnMut()>(F);

impl<F: FnMut()> Drop for OnExit<F> {
    fn drop(&mut self) {
        self.0();
    }
}

/// Runs work that differs between commands, such as writing messages, and so must not change the verdict.
pub(crate) fn unmetered<T>(work: impl FnOnce() -> T) -> T {
    metered(Allowance::UNLIMITED, work).0
}

/// Runs work whose memory is free when it ends, but for what it was [`keeping`].
#[inline]
pub(crate) fn releasing<T>(work: impl FnOnce() -> T) -> T {
    let before = METER.with(|meter| meter.held.get() - meter.kept.get());
    let result = work();
    METER.with(|meter| meter.held.set(meter.kept.get().saturating_add(before)));
    result
}

/// Runs work whose memory outlives the running rule, as a view of the object does.
#[inline]
pub(crate) fn keeping<T>(work: impl FnOnce() -> T) -> T {
    let before = METER.with(|meter| meter.held.get() - meter.kept.get());
    let result = work();
    METER.with(|meter| meter.kept.set(meter.held.get().saturating_sub(before)));
    result
}

/// Runs work on another version of the object. All its memory is free when it ends, even what it was [`keeping`].
pub(crate) fn releasing_all<T>(work: impl FnOnce() -> T) -> T {
    let before = METER.with(|meter| (meter.held.get(), meter.kept.get()));
    let result = work();
    METER.with(|meter| (meter.held.set(before.0), meter.kept.set(before.1)));
    result
}

/// Runs work in which every budget counts as spent soon after another thread sets the flag.
pub(crate) fn until_cancelled<T>(flag: Arc<AtomicBool>, work: impl FnOnce() -> T) -> T {
    let mut outer = CANCELLED.replace(Some(flag));
    let _restore = OnExit(|| CANCELLED.set(outer.take()));
    work()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SMALL: Allowance = Allowance { steps: 1000, bytes: 1000 };

    fn overrun_of(work: impl FnOnce()) -> Option<Overrun> {
        metered(SMALL, work).1.overrun
    }

    #[test]
    fn the_allowance_itself_may_be_used() {
        assert_eq!(overrun_of(|| spend(1000)), None);
        assert_eq!(overrun_of(|| (0..1001).for_each(|_| spend(1))), Some(Overrun::Steps));
        assert_eq!(overrun_of(|| hold(1001)), Some(Overrun::Memory));
        assert_eq!(overrun_of(|| unmetered(|| spend(2000))), None);
    }

    #[test]
    fn only_kept_memory_outlives_a_rule() {
        let twice = |work: fn()| overrun_of(|| (0..2).for_each(|_| work()));
        assert_eq!(twice(|| releasing(|| hold(600))), None);
        assert_eq!(twice(|| releasing(|| keeping(|| hold(600)))), Some(Overrun::Memory));
        assert_eq!(twice(|| releasing_all(|| keeping(|| hold(600)))), None);
    }

    #[test]
    fn cancelled_work_stops_early() {
        let endless = || {
            while !is_spent() {
                spend(1);
            }
        };
        let ((), usage) = until_cancelled(Arc::new(true.into()), || metered(Allowance::FULL, endless));
        assert_eq!((usage.overrun, usage.steps), (Some(Overrun::Cancelled), STEPS_BETWEEN_LOOKS + 1));
    }
}
