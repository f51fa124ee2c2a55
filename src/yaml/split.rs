//! Cutting a file into documents, so that each can be read alone.

use serde_json::value::RawValue;

use super::SyntaxError;

pub(super) fn lone_cr(offset: usize) -> SyntaxError {
    SyntaxError::refused(offset, "lines end with CR alone", "save the file with LF or CRLF")
}

/// The text of one document.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chunk<'t> {
    pub(crate) text: &'t str,
    /// Where it starts in its file.
    pub(crate) offset: usize,
    pub(crate) is_json: bool,
}

/// Like kubectl, this splits at every line that starts with `---`, whatever surrounds it.
pub(crate) fn split(text: &str) -> Vec<Result<Chunk<'_>, SyntaxError>> {
    if let Some(values) = json_values(text) {
        return values;
    }
    let chunk = |start: usize, end: usize| Ok(Chunk { text: &text[start..end], offset: start, is_json: false });
    let first = text.starts_with("---").then_some(0);
    let later = memchr::memmem::find_iter(text.as_bytes(), "\n---").map(|newline| newline + 1);
    let mut chunks = Vec::new();
    let mut start = 0;
    for marker in first.into_iter().chain(later) {
        let line_end = text[marker..].find('\n').map_or(text.len(), |length| marker + length + 1);
        chunks.push(chunk(start, marker));
        let rest = text[marker + 3..line_end].trim();
        if rest.contains('\r') {
            chunks.push(Err(lone_cr(marker)));
        } else if !rest.is_empty() && !rest.starts_with('#') {
            let message = "kubectl allows only a comment after `---`";
            chunks.push(Err(SyntaxError::refused(marker, message, "move the rest to the next line")));
        }
        start = line_end;
    }
    chunks.push(chunk(start, text.len()));
    chunks
}

/// `None` when the text is YAML, which may start with a brace too.
fn json_values(text: &str) -> Option<Vec<Result<Chunk<'_>, SyntaxError>>> {
    if !text.trim_start().starts_with('{') {
        return None;
    }
    let mut chunks = Vec::new();
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<&RawValue>();
    while let Some(value) = values.next() {
        let end = values.byte_offset();
        match value {
            Ok(value) => chunks.push(Ok(Chunk { text: value.get(), offset: end - value.get().len(), is_json: true })),
            Err(_) if chunks.len() < 2 => return None,
            Err(error) => {
                return Some(
                    [chunks, vec![Err(SyntaxError::invalid(end, format!("not valid JSON: {error}")))]].concat(),
                );
            }
        }
    }
    Some(chunks)
}
