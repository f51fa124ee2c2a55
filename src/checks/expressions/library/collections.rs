//! CEL's `sets`, and Kubernetes' functions on lists.

use std::cmp::Ordering;
use std::collections::HashSet;

use cel::Value;
use cel::objects::OptionalValue;

use super::{Functions, both, only, opaque, optional, text};
use crate::checks::expressions::cost;

fn list(value: &Value) -> Option<&[Value]> {
    if let Value::List(items) = value { Some(items) } else { None }
}

/// The work of comparing a value with another, at most.
fn weight(value: &Value) -> usize {
    2 + match value {
        Value::String(text) => text.len() / 64,
        Value::Bytes(bytes) => bytes.len() / 64,
        Value::List(items) => items.iter().map(weight).sum(),
        Value::Map(map) => map.map.iter().map(|(key, value)| 8 + 8 * weight(&key.into()) + weight(value)).sum(),
        Value::Opaque(_) => Box::<dyn cel::common::value::Val>::try_from(value.clone())
            .map_or(0, |own| cost::Size::of(&*own).to_compare()),
        _ => 0,
    }
}

/// For each of the `wanted`, whether the list holds it. Texts are looked up, and other values compared in turn.
fn held_in(items: &[Value], wanted: &[Value]) -> Option<Vec<bool>> {
    let texts: HashSet<_> = items.iter().filter_map(text).collect();
    let others = Vec::from_iter(items.iter().filter(|item| text(item).is_none()));
    let of_others: usize = others.iter().copied().map(weight).sum();
    let price = |value| others.len().saturating_mul(weight(value)).saturating_add(of_others);
    let is_held = |value| match text(value) {
        Some(text) => Some(texts.contains(text)),
        None => cost::pay(price(value)).ok().map(|()| others.contains(&value)),
    };
    wanted.iter().map(is_held).collect()
}

fn contains(items: &[Value], wanted: &[Value]) -> Option<bool> {
    Some(!held_in(items, wanted)?.contains(&false))
}

/// The items, if each is of a type that has an order.
fn ordered(arguments: &[Value]) -> Option<&[Value]> {
    let has_order = |item: &Value| !matches!(item, Value::List(_) | Value::Map(_) | Value::Null | Value::Opaque(_));
    list(only(arguments)?).filter(|items| items.iter().all(has_order))
}

/// `None` for two that cannot be compared, which Kubernetes passes over.
fn compare(a: &Value, b: &Value) -> Option<Ordering> {
    if let (Value::Bytes(a), Value::Bytes(b)) = (a, b) { Some(a.cmp(b)) } else { a.partial_cmp(b) }
}

fn extreme(arguments: &[Value], wanted: Ordering) -> Option<Value> {
    ordered(arguments)?
        .iter()
        .reduce(|best, item| if compare(item, best) == Some(wanted) { item } else { best })
        .cloned()
}

fn sum(items: &[Value]) -> Option<Value> {
    if !items.iter().all(|item| matches!(item, Value::Int(_) | Value::UInt(_) | Value::Float(_) | Value::Duration(_))) {
        return None;
    }
    let Some((first, rest)) = items.split_first() else { return Some(Value::Int(0)) };
    rest.iter().try_fold(first.clone(), |sum, item| (sum + item.clone()).ok())
}

fn present_values(arguments: &[Value]) -> Option<Value> {
    let optionals: Vec<&OptionalValue> = list(only(arguments)?)?.iter().map(opaque).collect::<Option<_>>()?;
    Some(Vec::from_iter(optionals.into_iter().filter_map(OptionalValue::value).cloned()).into())
}

fn index(place: Option<usize>) -> Value {
    Value::Int(place.map_or(-1, |place| place as i64))
}

pub(super) const FUNCTIONS: Functions = &[
    ("sets.contains", |all| both(all, list).and_then(|(a, b)| contains(a, b)).map(Value::Bool)),
    ("sets.equivalent", |all| both(all, list).and_then(|(a, b)| Some((contains(a, b)? && contains(b, a)?).into()))),
    ("sets.intersects", |all| both(all, list).and_then(|(a, b)| Some(held_in(a, b)?.contains(&true).into()))),
    ("isSorted", |all| Some(ordered(all)?.is_sorted_by(|a, b| compare(a, b) != Some(Ordering::Greater)).into())),
    ("min", |all| extreme(all, Ordering::Less)),
    ("max", |all| extreme(all, Ordering::Greater)),
    ("first", |all| Some(optional(list(only(all)?)?.first().cloned()))),
    ("last", |all| Some(optional(list(only(all)?)?.last().cloned()))),
    ("unwrapOpt", present_values),
    ("optional.unwrap", present_values),
    ("sum", |all| sum(list(only(all)?)?)),
];

pub(super) const OVERRIDES: Functions = &[
    ("indexOf", |all| {
        if let [items, wanted] = all { Some(index(list(items)?.iter().position(|item| item == wanted))) } else { None }
    }),
    ("lastIndexOf", |all| {
        if let [items, wanted] = all { Some(index(list(items)?.iter().rposition(|item| item == wanted))) } else { None }
    }),
];
