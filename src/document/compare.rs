//! Comparing values by meaning.

use sha2::{Digest, Sha256};
use smallvec::SmallVec;

use super::{Content, Node};
use crate::budget;

/// A hash that stands for a value. It is collision-resistant, because equal fingerprints excuse a violation.
pub(crate) type Fingerprint = [u8; 32];

impl Node<'_> {
    /// Equal for values that differ only in the order of keys or items, or in null against absent.
    pub(crate) fn fingerprint(self) -> Fingerprint {
        self.digest(false)
    }

    /// As `fingerprint`, but the order of items counts.
    pub(crate) fn ordered_fingerprint(self) -> Fingerprint {
        self.digest(true)
    }

    /// Whether the two differ only in the order of keys, in null against absent, or in values that `skip` picks.
    /// A value that was dropped for its size is the same as no other.
    pub(crate) fn is_same_as(self, other: Node, skip: &dyn Fn(Node) -> bool) -> bool {
        budget::spend(2);
        match (self.content(), other.content()) {
            (Some(Content::List), Some(Content::List)) => {
                let mut others = other.children().filter(|item| !skip(*item));
                let mut own = self.children().filter(|item| !skip(*item));
                own.all(|item| others.next().is_some_and(|its| item.is_same_as(its, skip))) && others.next().is_none()
            }
            (Some(Content::Map), Some(Content::Map)) => {
                let (own, others) = (self.sorted_entries(skip), other.sorted_entries(skip));
                let pairs = || own.iter().zip(&others);
                own.len() == others.len()
                    && pairs().all(|(a, b)| a.key() == b.key())
                    && pairs().all(|(a, b)| a.is_same_as(*b, skip))
            }
            (Some(Content::Text(own) | Content::Unknown(own)), Some(Content::Text(text) | Content::Unknown(text))) => {
                budget::spend(own.len() / 64);
                own == text
            }
            (Some(Content::Oversized), _) => false,
            (own, content) => own == content,
        }
    }

    fn sorted_entries(self, skip: &dyn Fn(Node) -> bool) -> SmallVec<[Self; 8]> {
        let mut entries: SmallVec<[_; 8]> =
            self.children().filter(|entry| entry.content().is_some() && !skip(*entry)).collect();
        budget::spend(entries.len() * (1 + entries.len().max(1).ilog2() as usize));
        entries.sort_unstable_by_key(|entry| entry.key());
        entries
    }

    fn digest(self, ordered: bool) -> Fingerprint {
        budget::spend(22 + (self.key().len() + self.written().map_or(0, str::len)) / 8);
        if budget::is_spent() {
            return Fingerprint::default();
        }
        let mut hash = Sha256::new();
        match self.content() {
            Some(Content::List) => {
                let mut items: Vec<_> =
                    self.children().take_while(|_| !budget::is_spent()).map(|item| item.digest(ordered)).collect();
                budget::releasing(|| budget::hold(2 * size_of_val(&items[..])));
                if !ordered {
                    items.sort_unstable();
                }
                hash.update(b"[");
                hash.update(items.as_flattened());
            }
            Some(Content::Map) => {
                hash.update(b"{");
                for entry in self.sorted_entries(&|_| false) {
                    hash.update(entry.key().len().to_le_bytes());
                    hash.update(entry.key().as_bytes());
                    hash.update(entry.digest(ordered));
                }
            }
            Some(Content::Text(text) | Content::Unknown(text)) => {
                hash.update(b"\"");
                hash.update(text.as_bytes());
            }
            // Published fingerprints hash these bytes, so their spelling is fixed.
            Some(Content::Bool(flag)) => hash.update(format!("Some(Bool({flag}))").as_bytes()),
            Some(Content::Integer(number)) => hash.update(format!("Some(Integer({number}))").as_bytes()),
            Some(Content::Float(number)) => hash.update(format!("Some(Float({number:?}))").as_bytes()),
            Some(Content::Oversized) => hash.update(b"Some(Oversized)"),
            Some(Content::Null) | None => hash.update(b"None"),
        }
        hash.finalize().into()
    }
}
