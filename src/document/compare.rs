//! Comparing values by meaning.

use ring::digest::{Context, SHA256};

use super::{Content, Node};

/// Stands for a value. Collision-resistant, because equal fingerprints excuse a violation.
pub(crate) type Fingerprint = [u8; 32];

impl Node<'_> {
    /// Equal for values that differ only in the order of keys or items, or in null against absent.
    pub(crate) fn fingerprint(self) -> Fingerprint {
        self.digest(false, &|_| false)
    }

    /// As `fingerprint`, but the order of items counts, and the values that `skip` picks do not.
    pub(crate) fn ordered_fingerprint_without(self, skip: &dyn Fn(Node) -> bool) -> Fingerprint {
        self.digest(true, skip)
    }

    fn digest(self, ordered: bool, skip: &dyn Fn(Node) -> bool) -> Fingerprint {
        let mut hash = Context::new(&SHA256);
        let kept = self.children().filter(|child| !skip(*child));
        match self.content() {
            Some(Content::List) => {
                let mut items: Vec<_> = kept.map(|item| item.digest(ordered, skip)).collect();
                if !ordered {
                    items.sort_unstable();
                }
                hash.update(b"[");
                hash.update(items.as_flattened());
            }
            Some(Content::Map) => {
                let mut entries: Vec<_> = kept.filter(|child| child.content().is_some()).collect();
                entries.sort_unstable_by_key(|entry| entry.key());
                hash.update(b"{");
                for entry in entries {
                    hash.update(&entry.key().len().to_le_bytes());
                    hash.update(entry.key().as_bytes());
                    hash.update(&entry.digest(ordered, skip));
                }
            }
            Some(Content::Text(text) | Content::Unknown(text)) => {
                hash.update(b"\"");
                hash.update(text.as_bytes());
            }
            other => hash.update(format!("{other:?}").as_bytes()),
        }
        hash.finish().as_ref().try_into().unwrap_or_default()
    }
}
