//! The public name of a check.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use serde::{Serialize, Serializer};

/// One of the lists in an exception's `values`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Dimension {
    Cidrs,
    Ports,
    Hosts,
    Strings,
}

impl Dimension {
    pub(crate) const ALL: [Self; 4] = [Self::Cidrs, Self::Ports, Self::Hosts, Self::Strings];
}

/// A check id, such as `host/taken`. It reads as that text.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct CheckId {
    text: Cow<'static, str>,
    /// The heading of its entry in the manual. All expressions share one.
    pub(crate) entry: &'static str,
    /// An exception that has `values` excuses this check only if it has one of these lists.
    pub(crate) named_by: &'static [Dimension],
    /// This list will do too, unless another list of the exception shows that it was written for some other check.
    pub(crate) also_named_by: Option<Dimension>,
    /// An object's violations of it are one matter. An update that adds to them is not warned of those that it had.
    pub(crate) grows_as_one: bool,
}

pub(crate) static MALFORMED: CheckId = CheckId::new("object/malformed", &[]);
pub(crate) static UNKNOWN_OBJECT: CheckId = CheckId::new("object/unknown", &[]);

impl CheckId {
    pub(crate) const fn new(text: &'static str, named_by: &'static [Dimension]) -> Self {
        Self { text: Cow::Borrowed(text), entry: text, named_by, also_named_by: None, grows_as_one: false }
    }

    pub(crate) const fn also_named_by(mut self, list: Dimension) -> Self {
        self.also_named_by = Some(list);
        self
    }

    pub(crate) const fn growing_as_one(mut self) -> Self {
        self.grows_as_one = true;
        self
    }

    /// Every list that can name it.
    pub(crate) fn lists(&self) -> impl Iterator<Item = Dimension> {
        self.named_by.iter().copied().chain(self.also_named_by)
    }

    pub(crate) fn text(&self) -> &Cow<'static, str> {
        &self.text
    }

    /// An id that a policy makes up, and that shares this one's entry.
    pub(crate) fn renamed(&self, text: String) -> Self {
        Self { text: text.into(), ..*self }
    }
}

impl Deref for CheckId {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for CheckId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self)
    }
}

impl Serialize for CheckId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self)
    }
}
