//! A change that would make an object pass.

use serde_json::Value;

use super::Draft;
use crate::document::{Document, Node, pointer};
use crate::values::text::{cut, printable};

/// An edit changes the value at a JSON pointer, and creates any missing parents.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Edit {
    Set(String, Value),
    Append(String, Value),
    Remove(String),
}

/// What changing a field does to an object that is already running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Impact {
    Harmless,
    /// It changes live traffic.
    Live,
    /// Karpenter replaces the pool's nodes.
    Nodes,
}

/// A repair is the edits that remove one violation.
#[derive(Clone, Debug)]
pub(crate) struct Repair {
    pub(crate) edits: Vec<Edit>,
    pub(crate) impact: Impact,
    /// It replaces or removes something that was submitted.
    pub(crate) overwrites: bool,
    /// Whether the stored object has this same value, for a value whose pointer does not find it there.
    pub(crate) restores: Option<bool>,
}

impl Repair {
    pub(crate) fn adding(impact: Impact, edit: Edit) -> Self {
        Self { edits: vec![edit], impact, overwrites: false, restores: None }
    }

    pub(crate) fn overwriting(impact: Impact, edits: Vec<Edit>) -> Self {
        Self { edits, impact, overwrites: true, restores: None }
    }

    pub(crate) fn restores(&self, stored: Node) -> bool {
        self.restores.unwrap_or_else(|| self.edits.iter().all(|edit| edit.is_done_in(stored)))
    }

    /// About how much memory it takes, with the patch operations that it becomes.
    pub(crate) fn bytes(&self) -> usize {
        self.edits.iter().map(|edit| 2 * (size_of::<Edit>() + edit.pointer().len() + 32)).sum()
    }

    pub(crate) fn described(&self) -> String {
        self.edits.iter().map(Edit::described).collect::<Vec<_>>().join(", ")
    }
}

impl Edit {
    pub(crate) fn pointer(&self) -> &str {
        let (Self::Set(pointer, _) | Self::Append(pointer, _) | Self::Remove(pointer)) = self;
        pointer
    }

    pub(crate) fn is_done_in(&self, root: Node) -> bool {
        let node = root.follow(self.pointer());
        let fingerprint = |value| Document::from_value(value).root().fingerprint();
        match self {
            Self::Set(_, value) => node.fingerprint() == fingerprint(value),
            Self::Append(_, item) => node.children().any(|child| child.fingerprint() == fingerprint(item)),
            Self::Remove(_) => !node.is_written(),
        }
    }

    pub(crate) fn value(&self) -> Option<&Value> {
        if let Self::Set(_, value) | Self::Append(_, value) = self { Some(value) } else { None }
    }

    /// Makes the edits in a JSON value. `None` if one does not fit it.
    pub(crate) fn apply_all<'e>(edits: impl IntoIterator<Item = &'e Self>, object: &mut Value) -> Option<()> {
        let (document, mut operations) = (Document::from_value(object), Vec::new());
        let mut draft = Draft::Original(document.root());
        for edit in edits {
            operations.extend(draft.apply(edit).ok()?.operation);
        }
        json_patch::patch(object, &operations).ok()
    }

    fn described(&self) -> String {
        let field = pointer::field_path(self.pointer());
        let shown = |value: &Value| printable(&cut(&value.to_string(), 256)).into_owned();
        match self {
            Self::Set(_, value) => format!("set {field} to {}", shown(value)),
            Self::Append(_, item) => format!("add {} to {field}", shown(item)),
            Self::Remove(_) => format!("remove {field}"),
        }
    }
}
