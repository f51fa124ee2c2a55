//! An object with some edits made.

use std::borrow::Cow;

use indexmap::IndexMap;
use json_patch::jsonptr::PointerBuf;
use json_patch::{AddOperation, PatchOperation, RemoveOperation, ReplaceOperation};
use serde_json::Value;

use super::Edit;
use crate::budget;
use crate::document::{Content, Document, Node, Slot, pointer};

/// A draft copies only the maps and lists on the way to an edit, and borrows the rest from the original.
#[derive(Clone)]
pub(crate) enum Draft<'a> {
    Original(Node<'a>),
    Scalar(Content<'static>),
    Map(IndexMap<Cow<'a, str>, Draft<'a>>),
    List(Vec<Draft<'a>>),
    /// An entry that was taken out of a map. It keeps its place, so that the later ones need not move.
    Removed,
}

/// An edit does not fit, because something on its way is no map or list.
pub(crate) struct Misfit;

/// What an edit did.
pub(crate) struct Change {
    /// `None` if there was nothing to do.
    pub(crate) operation: Option<PatchOperation>,
    /// The pointer of the value that it supplies.
    pub(crate) destination: Option<String>,
}

impl<'a> Draft<'a> {
    fn of_value(value: &Value) -> Self {
        match value {
            Value::Array(items) => Self::List(items.iter().map(Self::of_value).collect()),
            Value::Object(entries) => {
                Self::Map(entries.iter().map(|(key, value)| (key.clone().into(), Self::of_value(value))).collect())
            }
            Value::String(text) => Self::Scalar(Content::Text(text.clone().into())),
            Value::Bool(flag) => Self::Scalar(Content::Bool(*flag)),
            Value::Null => Self::Scalar(Content::Null),
            Value::Number(number) => Self::Scalar(Content::of_number(number)),
        }
    }

    /// Copies one level of the original, so that it can be changed.
    fn open(&mut self) -> &mut Self {
        if let Self::Original(node) = *self {
            let count = node.children().count();
            budget::spend(4 * count);
            // Twice, because the draft from before a trial is kept until that has passed.
            budget::hold(2 * count * (size_of::<Self>() + 40));
            if node.is_list() {
                *self = Self::List(node.children().map(Self::Original).collect());
            } else if node.is_map() {
                let mut entries = IndexMap::with_capacity(count + 1);
                entries.extend(node.children().map(|child| (child.key().into(), Self::Original(child))));
                *self = Self::Map(entries);
            }
        }
        self
    }

    fn is_null(&self) -> bool {
        match self {
            Self::Original(node) => node.content().is_none(),
            other => matches!(other, Self::Removed | Self::Scalar(Content::Null)),
        }
    }

    fn child(&mut self, step: &str) -> Option<&mut Self> {
        match self.open() {
            Self::Map(entries) => entries.get_mut(step).filter(|entry| !matches!(entry, Self::Removed)),
            Self::List(items) => items.get_mut(step.parse::<usize>().ok()?),
            _ => None,
        }
    }

    /// Makes an edit, and gives the one patch operation that does the same.
    pub(crate) fn apply(&mut self, edit: &Edit) -> Result<Change, Misfit> {
        budget::spend(60 + edit.pointer().len());
        let steps: Vec<_> = pointer::steps(edit.pointer()).collect();
        let destination = match edit {
            Edit::Set(at, _) => Some(at.clone()),
            Edit::Append(list, _) => Some(format!("{list}/{}", self.length_at(&steps))),
            Edit::Remove(_) => None,
        };
        let operation = match edit {
            Edit::Remove(at) => self.remove(&steps, at)?,
            Edit::Set(..) | Edit::Append(..) => self.supply(&steps, edit)?,
        };
        Ok(Change { operation, destination })
    }

    fn find(&mut self, steps: &[Cow<str>]) -> Option<&mut Self> {
        steps.iter().try_fold(self, |draft, step| draft.child(step))
    }

    fn length_at(&mut self, steps: &[Cow<str>]) -> usize {
        if let Some(Self::List(items)) = self.find(steps).map(Self::open) { items.len() } else { 0 }
    }

    fn remove(&mut self, steps: &[Cow<str>], at: &str) -> Result<Option<PatchOperation>, Misfit> {
        let (last, parents) = steps.split_last().ok_or(Misfit)?;
        let Some(parent) = self.find(parents) else { return Ok(None) };
        let Some(entry) = parent.child(last) else { return Ok(None) };
        *entry = Self::Removed;
        if let Self::List(items) = parent {
            budget::spend(items.len());
            items.retain(|item| !matches!(item, Self::Removed));
        }
        Ok(Some(PatchOperation::Remove(RemoveOperation { path: path(at)? })))
    }

    fn supply(&mut self, steps: &[Cow<str>], edit: &Edit) -> Result<Option<PatchOperation>, Misfit> {
        let mut place = self;
        for (depth, step) in steps.iter().enumerate() {
            if place.child(step).is_none_or(|child| child.is_null()) {
                return place.create(steps, depth, edit).map(Some);
            }
            place = place.child(step).ok_or(Misfit)?;
        }
        match (edit, place.open()) {
            (Edit::Append(at, item), Self::List(items)) => {
                items.push(Self::of_value(item));
                Ok(Some(PatchOperation::Add(AddOperation { path: path(&format!("{at}/-"))?, value: item.clone() })))
            }
            (Edit::Set(at, value), place) => {
                let supplied = Self::of_value(value);
                if place.to_document().root().is_same_as(supplied.to_document().root(), &|_| false) {
                    return Ok(None);
                }
                *place = supplied;
                Ok(Some(PatchOperation::Replace(ReplaceOperation { path: path(at)?, value: value.clone() })))
            }
            _ => Err(Misfit),
        }
    }

    /// Gives this map the entry `steps[depth]`, with the edit's value at the end of the steps that follow it.
    fn create(&mut self, steps: &[Cow<str>], depth: usize, edit: &Edit) -> Result<PatchOperation, Misfit> {
        let (Self::Map(entries), Some(key), Some(value)) = (self, steps.get(depth), edit.value()) else {
            return Err(Misfit);
        };
        let mut value = if matches!(edit, Edit::Append(..)) { vec![value.clone()].into() } else { value.clone() };
        for inner in steps[depth + 1..].iter().rev() {
            value = [(inner.as_ref(), value)].into_iter().collect();
        }
        entries.insert(key.to_string().into(), Self::of_value(&value));
        let at = pointer::with_ancestors(edit.pointer()).nth(steps.len() - 1 - depth).ok_or(Misfit)?;
        Ok(PatchOperation::Add(AddOperation { path: path(at)?, value }))
    }

    pub(crate) fn to_document(&self) -> Document<'_> {
        let mut document = Document::with_capacity(self.value_count());
        self.fill(&mut document, Slot::ROOT);
        document
    }

    fn value_count(&self) -> usize {
        match self {
            Self::Original(node) => node.value_count(),
            Self::Map(entries) => 1 + entries.values().map(Self::value_count).sum::<usize>(),
            Self::List(items) => 1 + items.iter().map(Self::value_count).sum::<usize>(),
            Self::Scalar(_) | Self::Removed => 1,
        }
    }

    fn fill<'d>(&'d self, document: &mut Document<'d>, slot: Slot<'d>) {
        match self {
            Self::Removed => {}
            Self::Original(node) => node.lend_to(document, slot),
            Self::Scalar(content) => drop(document.push(slot, content.lent())),
            Self::Map(entries) => {
                let parent = document.push(slot, Content::Map);
                for (key, entry) in entries {
                    entry.fill(document, Slot { key: Cow::Borrowed(key), parent, ordinal: 0 });
                }
                document.close(parent);
            }
            Self::List(items) => {
                let parent = document.push(slot, Content::List);
                for (item, ordinal) in items.iter().zip(0..) {
                    item.fill(document, Slot { key: Cow::Borrowed(""), parent, ordinal });
                }
                document.close(parent);
            }
        }
    }
}

fn path(pointer: &str) -> Result<PointerBuf, Misfit> {
    PointerBuf::parse(pointer).map_err(|_| Misfit)
}
