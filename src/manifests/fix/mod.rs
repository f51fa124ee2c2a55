//! Writing repairs into a file, and changing no other byte.

mod block;
mod flow;
mod reconcile;

use std::ops::Range;

use serde_json::Value;

use self::reconcile::{Editor, Strategy};
use crate::model::Edit;
use crate::yaml::{Chunk, Dialect};

#[derive(Debug, thiserror::Error)]
pub(crate) enum FixError {
    #[error("it would overwrite a placeholder")]
    Placeholder,
    #[error("an anchor or alias shares that text with another place")]
    Shared,
    #[error("the edited text would not read back as the repaired object")]
    Layout,
}

/// New text for a range of a file.
pub(crate) struct Splice {
    pub(crate) range: Range<usize>,
    pub(crate) text: String,
}

/// The ranges must not overlap. Insertions at one place keep their order.
pub(crate) fn spliced(text: &str, offset: usize, mut splices: Vec<Splice>) -> Option<String> {
    splices.sort_by_key(|splice| (splice.range.start, splice.range.end));
    let (mut result, mut from) = (String::with_capacity(text.len()), 0);
    for Splice { range, text: new } in splices {
        result.extend([text.get(from..range.start.checked_sub(offset)?)?, &new]);
        from = range.end.checked_sub(offset)?;
    }
    Some(result + text.get(from..)?)
}

/// A document's new text, which is known to read back as the old one with these edits.
/// Each edit comes with the pointer of its object in the document.
pub(crate) fn rewrite(file_text: &str, chunk: Chunk, edits: &[(&str, &Edit)]) -> Result<Splice, FixError> {
    let read = |chunk: Chunk| Some(chunk.read(Dialect::Kubectl).ok()??.root().to_value());
    let (syntax, old) = chunk.syntax().ok().flatten().zip(read(chunk)).ok_or(FixError::Layout)?;
    let mut new = old.clone();
    for of_one in edits.chunk_by(|(a, _), (b, _)| a == b) {
        let object = of_one.first().and_then(|(object, _)| new.pointer_mut(object)).ok_or(FixError::Layout)?;
        for (_, edit) in of_one {
            let key = crate::document::pointer::steps(edit.pointer()).next_back().unwrap_or_default();
            let text = object.pointer(edit.pointer()).and_then(Value::as_str);
            if text.is_some_and(|text| super::placeholders::is_in(&key, text)) {
                return Err(FixError::Placeholder);
            }
        }
        Edit::apply_all(of_one.iter().map(|(_, edit)| *edit), object).ok_or(FixError::Layout)?;
    }
    let mut is_shared = false;
    for strategy in Strategy::ALL {
        let mut editor = Editor::new(file_text, chunk, &syntax, strategy);
        let text = editor
            .reconcile(&syntax, None, &old, &new)
            .and_then(|()| spliced(chunk.text, chunk.offset, std::mem::take(&mut editor.splices)));
        is_shared |= editor.met_anchor;
        if let Some(text) = text.filter(|text| read(Chunk { text, ..chunk }).is_some_and(|back| back == new)) {
            return Ok(Splice { range: chunk.offset..chunk.offset + chunk.text.len(), text });
        }
    }
    Err(if is_shared { FixError::Shared } else { FixError::Layout })
}
