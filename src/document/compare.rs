//! Comparing values by meaning.

use ring::digest::{Context, SHA256};

use super::{Content, Node};

/// A hash that stands for a value. It is collision-resistant, because equal fingerprints excuse a violation.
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
            // Published fingerprints hash these bytes, so their spelling is fixed.
            Some(Content::Bool(flag)) => hash.update(format!("Some(Bool({flag}))").as_bytes()),
            Some(Content::Integer(number)) => hash.update(format!("Some(Integer({number}))").as_bytes()),
            Some(Content::Float(number)) => hash.update(format!("Some(Float({number:?}))").as_bytes()),
            Some(Content::Oversized) => hash.update(b"Some(Oversized)"),
            Some(Content::Null) | None => hash.update(b"None"),
        }
        hash.finish().as_ref().try_into().unwrap_or_default()
    }
}
