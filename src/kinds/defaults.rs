//! Filling in a JSON value as the API server does.

use serde_json::Value;

/// Sets a key of a map, unless it has a value.
pub(super) fn supply(parent: Option<&mut Value>, key: &str, default: Value) {
    if let Some(Value::Object(parent)) = parent
        && parent.get(key).is_none_or(Value::is_null)
    {
        parent.insert(key.to_owned(), default);
    }
}

pub(super) fn items<'v>(parent: &'v mut Value, key: &str) -> impl Iterator<Item = &'v mut Value> {
    parent.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten()
}

pub(super) fn drop_empty_lists(parent: &mut Value) {
    if let Value::Object(parent) = parent {
        parent.retain(|_, value| value.as_array().is_none_or(|list| !list.is_empty()));
    }
}
