//! A large value that many violations hold.

use std::hash::{Hash, Hasher};
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use sha2::{Digest, Sha256};

use crate::budget;

/// It is cloned, hashed and compared in constant time, because its SHA-256 stands for it.
/// That is worked out once, when it is first needed.
#[derive(Debug)]
pub(crate) struct Shared<T>(Arc<(T, OnceLock<[u8; 32]>)>);

impl<T> From<T> for Shared<T> {
    fn from(value: T) -> Self {
        budget::hold(size_of::<T>() + 64);
        Self(Arc::new((value, OnceLock::new())))
    }
}

impl<T: Hash> Shared<T> {
    fn digest(&self) -> &[u8; 32] {
        self.0.1.get_or_init(|| digest_of(&self.0.0))
    }
}

/// The SHA-256 of a value. It may differ between builds, so it is never stored or shown.
pub(crate) fn digest_of(value: &impl Hash) -> [u8; 32] {
    let mut hasher = DigestHasher(Sha256::new());
    value.hash(&mut hasher);
    budget::spend(10);
    hasher.0.finalize().into()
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

impl<T: Hash> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0) || self.digest() == other.digest()
    }
}

impl<T: Hash> Eq for Shared<T> {}

impl<T: Hash> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        hasher.write(self.digest());
    }
}

/// Feeds the bytes of a `Hash` into a digest. Values that differ write different bytes.
struct DigestHasher(Sha256);

impl Hasher for DigestHasher {
    fn write(&mut self, bytes: &[u8]) {
        budget::spend(1 + bytes.len() / 8);
        self.0.update(bytes);
    }

    fn finish(&self) -> u64 {
        self.0.clone().finalize().first_chunk().copied().map_or(0, u64::from_le_bytes)
    }
}
