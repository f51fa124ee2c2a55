//! Reading the values of annotations as controllers do.

use crate::budget;
use crate::document::{Node, Read};

/// A label's or an annotation's value. The API server stores a null one as empty.
pub(crate) fn entry_text(entry: Node<'_>) -> Read<Option<&str>> {
    Ok(entry.text()?.or(entry.is_written().then_some("")))
}

/// The text as it is written, with any placeholder in it. It is empty if the field is absent.
pub(super) fn written_text(field: Node<'_>) -> Read<&str> {
    field.written().map_or_else(|| field.text_or_empty(), Ok)
}

/// Whether it holds more than spaces. A placeholder is taken to.
pub(super) fn is_filled(annotation: Node) -> bool {
    annotation.written().inspect(|text| budget::spend_on_text(text)).is_some_and(|text| !text.trim().is_empty())
}

/// Reads a flag as Go's `ParseBool` does. Controllers use their default for any other text.
pub(super) fn flag(annotation: Node) -> Read<Option<bool>> {
    Ok(match annotation.text_or_empty()? {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Some(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Some(false),
        _ => None,
    })
}

pub(super) fn is_true(annotation: Node) -> Read<bool> {
    Ok(flag(annotation)? == Some(true))
}

/// The trimmed items of a comma-separated annotation, the empty ones too.
/// A placeholder leaves only its own item unknown.
pub(super) fn comma_items(annotation: Node<'_>) -> Read<impl Iterator<Item = Read<&str>>> {
    let has_placeholders = annotation.is_unknown();
    budget::spend(annotation.written().map_or(0, str::len) / 2);
    let mut depth = 0;
    let items = written_text(annotation)?.split(move |character| {
        depth += i32::from(matches!(character, '{' | '(' | '<')) - i32::from(matches!(character, '}' | ')' | '>'));
        character == ',' && (depth <= 0 || !has_placeholders)
    });
    Ok(items.map(str::trim).map(move |item| {
        let is_unknown = has_placeholders && item.contains(['$', '{', '(', '<', '[']);
        if is_unknown { Err(annotation.mismatch("a string")) } else { Ok(item) }
    }))
}

/// As `comma_items`, without the empty ones.
pub(super) fn comma_list(annotation: Node<'_>) -> Read<impl Iterator<Item = Read<&str>>> {
    Ok(comma_items(annotation)?.filter(|item| !matches!(item, Ok(""))))
}
