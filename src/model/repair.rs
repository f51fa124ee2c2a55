//! A change that would make an object pass.

use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::Value;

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

    /// The pointer that the supplied value will have in `object`.
    pub(crate) fn destination(&self, object: &Value) -> Option<String> {
        match self {
            Self::Set(at, _) => Some(at.clone()),
            Self::Append(list, _) => {
                Some(format!("{list}/{}", object.pointer(list).and_then(Value::as_array).map_or(0, Vec::len)))
            }
            Self::Remove(_) => None,
        }
    }

    /// The one patch operation that makes this edit in `object`: none if there is nothing to do.
    /// The outer `None` means that something on the way is no map or list.
    pub(crate) fn operation(&self, object: &Value) -> Option<Option<PatchOperation>> {
        let present = |place: &&str| object.pointer(place).is_some_and(|value| !value.is_null());
        let base = pointer::with_ancestors(self.pointer()).find(present)?;
        let path = |text: &str| PointerBuf::parse(text).ok();
        let value = match (self, base == self.pointer()) {
            (Self::Remove(at), _) if object.pointer(at).is_none() => return Some(None),
            (Self::Remove(at), _) => return Some(Some(PatchOperation::Remove(RemoveOperation { path: path(at)? }))),
            (Self::Set(at, value), true) => {
                let replace = ReplaceOperation { path: path(at)?, value: value.clone() };
                return Some((object.pointer(at) != Some(value)).then_some(PatchOperation::Replace(replace)));
            }
            (Self::Append(at, item), true) => {
                object.pointer(at)?.as_array()?;
                return Some(Some(PatchOperation::Add(AddOperation {
                    path: path(&format!("{at}/-"))?,
                    value: item.clone(),
                })));
            }
            (Self::Set(_, value), false) => value.clone(),
            (Self::Append(_, item), false) => Value::Array(vec![item.clone()]),
        };
        object.pointer(base)?.as_object()?;
        let missing: Vec<_> = pointer::steps(&self.pointer()[base.len()..]).collect();
        let (first, inner) = missing.split_first()?;
        let value = inner.iter().rev().fold(value, |value, key| [(key.as_ref(), value)].into_iter().collect());
        Some(Some(PatchOperation::Add(AddOperation { path: path(&pointer::join(base, first))?, value })))
    }

    /// As `operation`, and makes the change.
    pub(crate) fn apply(&self, object: &mut Value) -> Option<Option<PatchOperation>> {
        let operation = self.operation(object)?;
        json_patch::patch(object, operation.as_slice()).ok().map(|()| operation)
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
