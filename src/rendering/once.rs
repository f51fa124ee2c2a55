//! Doing each piece of work once, whichever thread asks first.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Results by key. A thread that asks for one that is being made waits for it.
pub(super) struct Once<K, V>(Mutex<HashMap<Arc<K>, Arc<OnceLock<V>>>>);

impl<K, V> Default for Once<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Once<K, V> {
    /// `make` must not use rayon, which could hand its thread a task that waits for this very result.
    pub(super) fn get(&self, key: K, make: impl FnOnce(&K) -> V) -> V {
        let key = Arc::new(key);
        let cell = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key.clone()).or_default().clone();
        cell.get_or_init(|| make(&key)).clone()
    }
}
