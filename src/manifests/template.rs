//! Telling what text that is no plain manifest is, and whether it could hold a kind that matters.

use std::sync::LazyLock;

use regex::Regex;

use super::unrendered::Unrendered;
use super::{Diagnostic, ReadOptions, SourceFile};
use crate::kinds::Kind;

pub(super) const MESSAGE: &str = "this is an unrendered template, which cannot be judged before `helm template` or the \
    like has run on it; --exclude leaves its folder out of this run";

/// Kinds that hold other objects.
const CONTAINERS: [&str; 3] = ["List", "ResourceGraphDefinition", "Template"];

static HELM_ACTION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"\{\{[^}]*(\.(Values|Release|Chart|Capabilities)\.|(include|template|tpl) ["$(.])"#).ok()
});

/// Whether the text has an action that only Helm would run.
fn has_helm_action(text: &str) -> bool {
    text.contains("{{") && HELM_ACTION.as_ref().is_some_and(|action| action.is_match(text))
}

/// For text that does not parse: whether a template's action is the likely cause.
pub(super) fn is_template(text: &str, failure: usize) -> bool {
    let has_action = |line: &str| line.replace("${{", "").contains("{{") || line.contains("{%");
    let failing_line = text[..text.floor_char_boundary(failure)].matches('\n').count();
    let starts_with_action = |line: &str| line.trim_start().starts_with("{{") || line.trim_start().starts_with("{%");
    has_helm_action(text)
        || text.lines().nth(failing_line).is_some_and(has_action)
        || text.lines().any(starts_with_action)
}

/// The values of a key on every line that sets it, and whether that line is indented.
fn values_of<'t>(text: &'t str, key: &'t str) -> impl Iterator<Item = (&'t str, bool)> {
    text.lines().filter_map(move |line| {
        let (name, value) = line.trim_start_matches([' ', '\t', '-', '{']).split_once(':')?;
        let value = value.split(" #").next()?.trim().trim_matches(['"', '\'', ',']);
        (name.trim_matches(['"', '\'', ' ']) == key).then(|| (value, line.starts_with([' ', '\t', '-'])))
    })
}

/// False only if the text plainly holds no such kind.
pub(super) fn may_hold_checked_kind(text: &str, reading: &ReadOptions) -> bool {
    let is_templated = |value: &str| value.contains("{{") || value.contains("${");
    let versions: Vec<_> = values_of(text, "apiVersion").map(|(version, _)| version).collect();
    let has_top_level_kind = values_of(text, "kind")
        .any(|(kind, is_indented)| !is_indented && !CONTAINERS.contains(&kind) && !kind.ends_with("List"));
    values_of(text, "kind").filter(|(_, is_indented)| !is_indented || !has_top_level_kind).any(|(name, is_indented)| {
        let fits = |kind: &Kind| {
            versions.is_empty()
                || versions.iter().any(|version| is_templated(version) || Kind::of(version, name) == *kind)
        };
        (is_templated(name) && (!is_indented || !versions.is_empty()))
            || reading.kinds.iter().any(|kind| kind.name == name && fits(kind))
    })
}

/// The chart that a file shows to be there: as its `Chart.yaml`, or as a template that could not be read.
pub(super) fn chart_of(file: &SourceFile, has_errors: bool) -> Option<Unrendered> {
    let path = file.path()?;
    let head = path.ends_with("Chart.yaml").then_some(path);
    let templates = if has_errors { path.ancestors().find(|folder| folder.ends_with("templates")) } else { None };
    Some(Unrendered::chart(head.or(templates)?.parent()?.to_owned(), Diagnostic::new(&file.name, "")))
}
