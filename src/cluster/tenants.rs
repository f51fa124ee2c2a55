//! Giving each namespace its own share of something.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use tokio::sync::Semaphore;

const SHARES: usize = 256;

/// Namespaces are spread over a fixed number of shares, by a hash that a tenant cannot predict.
pub(crate) struct Shares {
    all: Vec<Arc<Semaphore>>,
    hasher: RandomState,
}

impl Shares {
    pub(crate) fn of_size(permits: usize) -> Self {
        Self { all: (0..SHARES).map(|_| Semaphore::new(permits).into()).collect(), hasher: RandomState::new() }
    }

    pub(crate) fn of(&self, namespace: &str) -> &Arc<Semaphore> {
        &self.all[self.hasher.hash_one(namespace) as usize % SHARES]
    }
}
