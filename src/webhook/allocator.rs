//! How soon the allocator gives freed memory back to the system.

use std::ffi::c_long;

use mimalloc::sys::mi_option_purge_delay;

/// While it lives, freed memory goes back at once. It holds the usual delay.
///
/// That delay is a second, in which the stages of one costly review would add up past the promise. Ordinary reviews
/// are about 5% slower without it, so only the one thread of the full lane turns it off.
pub(super) struct PurgingAtOnce(c_long);

impl PurgingAtOnce {
    pub(super) fn start() -> Self {
        let usual_delay = mimalloc::option_get(mi_option_purge_delay);
        mimalloc::option_set(mi_option_purge_delay, 0);
        Self(usual_delay)
    }
}

impl Drop for PurgingAtOnce {
    fn drop(&mut self) {
        mimalloc::option_set(mi_option_purge_delay, self.0);
    }
}
