//! From the tree as written to the values that it means.

use std::borrow::Cow;
use std::collections::HashSet;

use super::{Style, Syntax, SyntaxError, SyntaxKind, scalar};
use crate::document::{Content, Document, Slot, Span};

/// The rules by which a file is read: a manifest as kubectl reads it, and our own files more strictly.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    /// YAML 1.1 scalars. The last of two equal keys wins, and a merge overwrites the keys above it.
    Kubectl,
    /// Scalars as written. A repeated key is an error, and so is a merge over a key above it.
    Settings,
}

pub(super) fn lower<'t>(syntax: &Syntax<'t>, dialect: Dialect) -> Result<Document<'t>, SyntaxError> {
    let mut document = Document::default();
    fill(&mut document, syntax, Slot::ROOT, syntax.span, dialect)?;
    Ok(document)
}

fn fill<'t>(
    document: &mut Document<'t>,
    syntax: &Syntax<'t>,
    slot: Slot<'t>,
    span: Span,
    dialect: Dialect,
) -> Result<(), SyntaxError> {
    match &syntax.kind {
        SyntaxKind::Anchor(target) | SyntaxKind::Alias(target) => fill(document, target, slot, span, dialect)?,
        SyntaxKind::Scalar { text, is_typed, .. } => {
            let content = resolve(text, *is_typed, dialect).unwrap_or_else(|| Content::Text(text.clone()));
            if matches!(content, Content::Float(value) if !value.is_finite()) {
                return Err(SyntaxError::refused(
                    span.start,
                    format!("kubectl cannot send {text}"),
                    "put it in quotes",
                ));
            }
            document.push_at(slot, content, span);
        }
        SyntaxKind::List { items, is_flow } => {
            if let Some(item) =
                items.iter().find(|item| *is_flow && dialect == Dialect::Kubectl && after_key_mark(item).is_some())
            {
                return Err(misread_key_mark(item));
            }
            let parent = document.push_at(slot, Content::List, span);
            for (item, ordinal) in items.iter().zip(0..) {
                fill(document, item, Slot { key: Cow::Borrowed(""), parent, ordinal }, item.span, dialect)?;
            }
            document.close(parent);
        }
        SyntaxKind::Map { .. } => {
            let parent = document.push_at(slot, Content::Map, span);
            for KeyedValue { key, span, value } in entries(syntax, dialect)? {
                fill(document, value, Slot { key, parent, ordinal: 0 }, span, dialect)?;
            }
            document.close(parent);
        }
    }
    Ok(())
}

fn resolve(text: &str, is_typed: bool, dialect: Dialect) -> Option<Content<'static>> {
    match dialect {
        _ if !is_typed => None,
        Dialect::Kubectl => scalar::as_kubectl(text),
        Dialect::Settings => scalar::as_setting(text),
    }
}

/// The rest of an unquoted scalar that starts with `?`. Inside `[ ]` or `{ }`, kubectl takes that for the mark of a key.
fn after_key_mark<'s>(syntax: &'s Syntax) -> Option<&'s str> {
    match &syntax.kind {
        SyntaxKind::Scalar { text, style: Style::Plain, .. } => text.strip_prefix('?'),
        SyntaxKind::Anchor(target) => after_key_mark(target),
        _ => None,
    }
}

fn misread_key_mark(syntax: &Syntax) -> SyntaxError {
    let message = "kubectl takes this `?` for the start of a key";
    SyntaxError::refused(syntax.span.start, message, "remove it, or put the text in quotes")
}

/// The key that kubectl reads inside `{ }`, where that is not the one that YAML 1.2 reads.
fn key_in_flow<'t>(key: &Syntax<'t>) -> Result<Option<Syntax<'t>>, SyntaxError> {
    let Some(rest) = after_key_mark(key) else { return Ok(None) };
    if rest != "<<" && (!rest.starts_with(char::is_alphanumeric) || rest.contains('?')) {
        return Err(misread_key_mark(key));
    }
    let kind = SyntaxKind::Scalar { text: rest.to_owned().into(), style: Style::Plain, is_typed: true };
    Ok(Some(Syntax { kind, span: key.span }))
}

/// An anchor on the key changes nothing, and an alias of it is plain text.
fn is_merge_key(key: &Syntax) -> bool {
    match &key.kind {
        SyntaxKind::Scalar { text, is_typed, .. } => *is_typed && text == "<<",
        SyntaxKind::Anchor(target) => is_merge_key(target),
        _ => false,
    }
}

/// The string that a key becomes.
pub(crate) fn key_text<'t>(key: &Syntax<'t>, dialect: Dialect) -> Result<Cow<'t, str>, SyntaxError> {
    let SyntaxKind::Scalar { text, is_typed, .. } = &key.target().kind else {
        return Err(SyntaxError::refused(
            key.span.start,
            "a key must be a string",
            "quote it if it starts with { or [",
        ));
    };
    Ok(match resolve(text, *is_typed && dialect == Dialect::Kubectl, dialect) {
        Some(Content::Null) => return Err(SyntaxError::refused(key.span.start, "a key must not be null", "quote it")),
        Some(Content::Bool(flag)) => flag.to_string().into(),
        Some(Content::Integer(value)) => value.to_string().into(),
        Some(Content::Float(value)) => (value as f32).to_string().into(),
        _ => text.clone(),
    })
}

struct KeyedValue<'s, 't> {
    key: Cow<'t, str>,
    span: Span,
    value: &'s Syntax<'t>,
}

/// A map's entries after merges, with one for each key.
fn entries<'s, 't>(map: &'s Syntax<'t>, dialect: Dialect) -> Result<Vec<KeyedValue<'s, 't>>, SyntaxError> {
    let SyntaxKind::Map { entries: written, is_flow } = &map.target().kind else {
        return Err(SyntaxError::refused(
            map.span.start,
            "`<<` has nothing to merge",
            "give it a map or a list of maps",
        ));
    };
    let mut all = Vec::with_capacity(written.len());
    let (mut merged, mut has_merged) = (Vec::<KeyedValue>::new(), false);
    for (key, value) in written {
        let reread = if *is_flow && dialect == Dialect::Kubectl { key_in_flow(key)? } else { None };
        let key = reread.as_ref().unwrap_or(key);
        if is_merge_key(key) {
            if dialect == Dialect::Settings && std::mem::replace(&mut has_merged, true) {
                return Err(SyntaxError::refused(key.span.start, "`<<` is written twice", "merge a list of maps"));
            }
            let list = if let SyntaxKind::Anchor(target) = &value.kind { &target.kind } else { &value.kind };
            let sources = if let SyntaxKind::List { items, .. } = list { items } else { std::slice::from_ref(value) };
            for source in sources.iter().rev() {
                let into = if dialect == Dialect::Kubectl { &mut all } else { &mut merged };
                into.extend(entries(source, dialect)?);
            }
            // Helm reads a policy too, and would take the merged value where YAML takes the written one.
            let merged_keys: HashSet<_> = merged.iter().map(|entry| &entry.key).collect();
            if let Some(clash) = all.iter().find(|entry: &&KeyedValue| merged_keys.contains(&entry.key)) {
                let message = format!("this merge also sets {:?}, and tools differ on which wins", clash.key);
                return Err(SyntaxError::refused(key.span.start, message, "move `<<` to the top of its map"));
            }
        } else {
            let end = if matches!(value.kind, SyntaxKind::Scalar { .. }) { value.span.end } else { 0 };
            let span = Span { start: key.span.start, end: key.span.end.max(end) };
            all.push(KeyedValue { key: key_text(key, dialect)?, span, value });
        }
    }
    if dialect == Dialect::Settings {
        let mut seen = HashSet::new();
        if let Some(again) = all.iter().find(|entry| !seen.insert(&entry.key)) {
            let message = format!("the key {:?} is written twice", again.key);
            return Err(SyntaxError::refused(again.span.start, message, "remove one, or join their values"));
        }
        all.splice(..0, merged);
    }
    Ok(last_of_each_key(all))
}

fn last_of_each_key<'s, 't>(mut all: Vec<KeyedValue<'s, 't>>) -> Vec<KeyedValue<'s, 't>> {
    // Nearly every map is short and has no repeats: hashing its keys would cost more than reading it.
    if all.len() <= 16 && all.iter().enumerate().all(|(at, entry)| all[..at].iter().all(|other| other.key != entry.key))
    {
        return all;
    }
    let mut seen = HashSet::new();
    all.reverse();
    all.retain(|entry| seen.insert(entry.key.clone()));
    all.reverse();
    all
}
