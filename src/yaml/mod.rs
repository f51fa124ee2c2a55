//! YAML and JSON as kubectl reads them, with positions.

pub(crate) mod emit;
mod json;
mod lines;
mod lower;
mod remarks;
mod scalar;
mod split;
mod syntax;

pub(crate) use lines::{Lines, Position};
pub(crate) use lower::{Dialect, key_text};
pub(crate) use split::{Chunk, split};
pub(crate) use syntax::{Style, Syntax, SyntaxKind};

use std::fmt;

use crate::document::Document;

/// Why some text cannot be read as kubectl would read it.
#[derive(Clone, Debug, thiserror::Error)]
pub(crate) struct SyntaxError {
    /// The byte in the file.
    pub(crate) offset: usize,
    pub(crate) message: String,
    pub(crate) remedy: Option<&'static str>,
    /// Whether it is no YAML or JSON at all. Text that only kubectl refuses may be another tool's.
    pub(crate) is_invalid: bool,
}

impl SyntaxError {
    fn invalid(offset: usize, message: impl Into<String>) -> Self {
        Self { offset, message: message.into(), remedy: None, is_invalid: true }
    }

    fn refused(offset: usize, message: impl Into<String>, remedy: &'static str) -> Self {
        Self { offset, message: message.into(), remedy: Some(remedy), is_invalid: false }
    }
}

impl fmt::Display for SyntaxError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)?;
        self.remedy.map_or(Ok(()), |remedy| write!(formatter, "; {remedy}"))
    }
}

impl<'t> Chunk<'t> {
    /// `None` for a document that holds only comments.
    pub(crate) fn syntax(&self) -> Result<Option<Syntax<'t>>, SyntaxError> {
        if self.is_json { json::parse(self.text, self.offset).map(Some) } else { syntax::parse(self.text, self.offset) }
    }

    pub(crate) fn read(&self, dialect: Dialect) -> Result<Option<Document<'t>>, SyntaxError> {
        let Some(syntax) = self.syntax()? else { return Ok(None) };
        if dialect == Dialect::Kubectl
            && let Some(error) = self.misreading(&syntax)
        {
            return Err(error);
        }
        lower::lower(&syntax, dialect).map(Some)
    }
}

/// Reads a file that must hold one document. An empty file reads as null.
pub(crate) fn read_one(text: &str, dialect: Dialect) -> Result<Document<'_>, SyntaxError> {
    let mut found = None;
    for chunk in split(text) {
        let chunk = chunk?;
        if let Some(document) = chunk.read(dialect)?.filter(|document| document.root().content().is_some())
            && found.replace(document).is_some()
        {
            return Err(SyntaxError::refused(chunk.offset, "a second document starts here", "this file must hold one"));
        }
    }
    Ok(found.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(text: &str, dialect: Dialect) -> Result<Value, String> {
        read_one(text, dialect).map(|document| document.root().to_value()).map_err(|error| error.to_string())
    }

    #[test]
    fn a_merge_overwrites_keys_above_it_only_for_kubectl() {
        let text = "a: &a {x: 1}\nb: {x: 2, <<: *a}";
        assert_eq!(read(text, Dialect::Kubectl).unwrap()["b"], json!({"x": 1}));
        assert!(read(text, Dialect::Settings).unwrap_err().contains("move `<<`"));
        assert_eq!(read("a: &a {x: 1}\nb: {<<: *a, x: 2}", Dialect::Settings).unwrap()["b"], json!({"x": 2}));
    }

    #[test]
    fn settings_keep_scalars_as_written() {
        let read = read("[no, 010, 1.10, 60, true, 1e3]", Dialect::Settings).unwrap();
        assert_eq!(read, json!(["no", "010", "1.10", 60, true, "1e3"]));
    }

    #[test]
    fn an_alias_bomb_is_refused() {
        let levels = (1..40).map(|level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1));
        let text = format!("a0: &a0 x\n{}", levels.collect::<String>());
        assert!(read(&text, Dialect::Kubectl).unwrap_err().contains("aliases"));
    }

    #[test]
    fn deep_nesting_is_refused_in_every_notation() {
        let chain: String = (1..5000).map(|level| format!("a{level}: &a{level} [*a{}]\n", level - 1)).collect();
        let json = format!("{}1{}", "{\"a\":".repeat(5000), "}".repeat(5000));
        for text in ["[".repeat(5000), "- ".repeat(5000), format!("a0: &a0 x\n{chain}"), json] {
            let error = read(&text, Dialect::Kubectl).unwrap_err();
            assert!(error.contains("100 levels"), "{error}");
        }
    }
}
