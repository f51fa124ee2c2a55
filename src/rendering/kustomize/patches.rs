//! Undoing a patch for one value: did it write the value, or move it?

use serde_json::Value;

use super::sought::{Effect, Sought, is_index, only, starts_like};
use crate::rendering::field::{self, Field};

fn may_reach(patch: &Field, target: &Value, sought: &Sought) -> bool {
    match target {
        Value::Object(_) => sought.may_match(&target["kind"], &target["name"]),
        _ => sought.may_match(&patch.value()["kind"], &patch.value()["metadata"]["name"]),
    }
}

/// These say which object a merge patch is for. They set nothing.
fn is_address(path: &[String]) -> bool {
    matches!(
        &*field::pointer_of(path),
        "/apiVersion" | "/kind" | "/metadata" | "/metadata/name" | "/metadata/namespace"
    )
}

/// Each place where a patch has the value, in any item of a list.
pub(super) fn likenesses(patch: &Field, target: &Value, sought: &Sought) -> Vec<Field> {
    let in_operation = |operation: Field| {
        let path = field::steps(&operation.get("path").text());
        match &*operation.get("op").text() {
            _ if !starts_like(&sought.path, &path) => Vec::new(),
            "add" | "replace" => sought.likenesses(&operation.get("value"), path.len()),
            "remove" if path.len() == sought.path.len() && sought.value.is_null() => vec![operation],
            _ => Vec::new(),
        }
    };
    match patch.value() {
        _ if !may_reach(patch, target, sought) => Vec::new(),
        Value::Array(_) => patch.items().flat_map(in_operation).collect(),
        _ if is_address(&sought.path) => Vec::new(),
        _ => sought.likenesses(patch, 0),
    }
}

/// Nothing, if the patch has no bearing on the value.
pub(super) fn undo<'a>(patch: &Field, target: &Value, sought: &Sought<'a>) -> Option<Effect<'a>> {
    if !may_reach(patch, target, sought) {
        return None;
    }
    if !patch.value().is_array() {
        return undo_merge(patch, sought);
    }
    let mut earlier = None;
    for operation in patch.items().rev() {
        match undo_operation(&operation, earlier.as_ref().unwrap_or(sought)) {
            Some(Effect::Moved(moved)) => earlier = Some(moved),
            None => {}
            final_effect => return final_effect,
        }
    }
    earlier.map(Effect::Moved)
}

/// A merge replaces a list, or puts its own items first. Either way they keep their numbers.
fn undo_merge<'a>(patch: &Field, sought: &Sought<'a>) -> Option<Effect<'a>> {
    let first_list = sought.path.iter().position(|step| is_index(step));
    // A map or a list may be merged into, and so is the patch's only if the patch has all of it.
    let written = match first_list {
        _ if is_address(&sought.path) => None,
        None if sought.is_container() => only(sought.likenesses(patch, 0)),
        _ => sought.within(patch, 0),
    };
    let has_list = first_list.is_some_and(|depth| field::value_at(patch.value(), &sought.path[..depth]).is_some());
    written
        .map(Effect::Wrote)
        .or_else(|| has_list.then(|| Effect::Moved(Sought { is_in_place: false, ..sought.clone() })))
}

fn undo_operation<'a>(operation: &Field, sought: &Sought<'a>) -> Option<Effect<'a>> {
    let (verb, mut path) = (operation.get("op").text(), field::steps(&operation.get("path").text()));
    let from = field::steps(&operation.get("from").text());
    if verb == "test" {
        return None;
    }
    if !sought.is_in_place && path.iter().any(|step| is_index(step)) {
        let written = only(sought.likenesses(&operation.get("value"), path.len()));
        return written.filter(|_| starts_like(&sought.path, &path)).map(|_| Effect::Hid);
    }
    if let Some(depth) = list_depth(&path, sought).filter(|depth| path[*depth] == "-") {
        let Some(length) = sought.lengths[depth] else { return Some(Effect::Hid) };
        path[depth] = length.saturating_sub(1).to_string();
    }
    let is_on_path = sought.path.starts_with(&path);
    match &*verb {
        "add" | "replace" if is_on_path => {
            Some(sought.within(&operation.get("value"), path.len()).map_or(Effect::Hid, Effect::Wrote))
        }
        "copy" | "move" if is_on_path => {
            // Of the lists around the source, only those that are around the target too have a known length.
            let length = |depth: usize| {
                let length =
                    sought.lengths.get(depth).filter(|_| depth < path.len() && path.starts_with(&from[..depth]))?;
                let (was_added, was_taken) = (depth + 1 == path.len(), verb == "move" && depth + 1 == from.len());
                ((*length)? + usize::from(was_taken)).checked_sub(usize::from(was_added))
            };
            let lengths = (0..from.len()).map(length).chain(sought.lengths[path.len()..].iter().copied()).collect();
            Some(Effect::Moved(Sought {
                path: [&from, &sought.path[path.len()..]].concat(),
                lengths,
                ..sought.clone()
            }))
        }
        "remove" if path == sought.path && sought.value.is_null() => Some(Effect::Wrote(operation.clone())),
        "add" | "copy" => shifted(sought, &path, -1).map(Effect::Moved),
        "remove" => shifted(sought, &path, 1).map(Effect::Moved),
        "move" => {
            let before_insertion = shifted(sought, &path, -1);
            shifted(before_insertion.as_ref().unwrap_or(sought), &from, 1).or(before_insertion).map(Effect::Moved)
        }
        _ => None,
    }
}

/// The depth of a path's last step, if that is an item of a list which the value is in too.
fn list_depth(path: &[String], sought: &Sought) -> Option<usize> {
    let (last, list) = path.split_last()?;
    (is_index(last) && sought.path.starts_with(list) && sought.path.get(list.len()).is_some_and(|own| is_index(own)))
        .then_some(list.len())
}

/// Where the value is once the item at `path` is put back (a `change` of 1) or taken out again (-1).
fn shifted<'a>(sought: &Sought<'a>, path: &[String], change: isize) -> Option<Sought<'a>> {
    let depth = list_depth(path, sought)?;
    let (item, own): (usize, usize) = (path[depth].parse().ok()?, sought.path[depth].parse().ok()?);
    let mut earlier = sought.clone();
    if item <= own {
        earlier.path[depth] = own.saturating_add_signed(change).to_string();
    }
    earlier.lengths[depth] = sought.lengths[depth].map(|length| length.saturating_add_signed(change));
    Some(earlier)
}
