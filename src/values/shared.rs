//! A large value that many violations hold.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

use ring::digest::{Context, SHA256};

/// It is cloned, hashed and compared in constant time, because its SHA-256 stands for it.
#[derive(Debug)]
pub(crate) struct Shared<T>(Arc<(T, [u8; 32])>);

impl<T: Hash> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        let mut hasher = Sha256(Context::new(&SHA256));
        value.hash(&mut hasher);
        let mut digest = [0; 32];
        digest.copy_from_slice(hasher.0.finish().as_ref());
        Self(Arc::new((value, digest)))
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.0
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0.1 == other.0.1
    }
}

impl<T> Eq for Shared<T> {}

impl<T> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.0.1.hash(hasher);
    }
}

/// Feeds the bytes of a `Hash` into a digest. Values that differ write different bytes.
struct Sha256(Context);

impl Hasher for Sha256 {
    fn write(&mut self, bytes: &[u8]) {
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finish().as_ref().first_chunk().copied().map_or(0, u64::from_le_bytes)
    }
}
