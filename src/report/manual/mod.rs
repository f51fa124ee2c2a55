//! The manual of checks. Settings come from the tables that the policy is read with, and entries from the files here.
//!
//! An entry is a heading, a summary, some prose, a policy, and a diff from a failing object to its passing form.
//! A test runs each of those examples.

use std::collections::BTreeSet;

use crate::checks::{self, BLOCKS};
use crate::model::CheckId;
use crate::settings::{Form, Setting};
use crate::values::text::{listing, on_one_line, suggestion};

const ENTRIES: &[&str] = &[
    include_str!("network_policy.md"),
    include_str!("ingress.md"),
    include_str!("service.md"),
    include_str!("hosts.md"),
    include_str!("cert_manager.md"),
    include_str!("node_pool.md"),
    include_str!("destination_rule.md"),
    include_str!("any_kind.md"),
];

/// The check that a user means by an id. All expressions are one check here.
pub(crate) fn find(id: &str) -> Option<&'static CheckId> {
    let is_expression = matches!(id.split_once('/'), Some(("expression", _)));
    checks::ids().find(|known| known.text() == id || (is_expression && **known == checks::EXPRESSION))
}

/// What to write in place of an unknown id. A block's name, or the start of some ids, narrows the choice to those.
pub(crate) fn hint(written: &str) -> String {
    let of_block = BLOCKS.iter().filter(|block| block.setting.key == written).flat_map(|block| block.ids).copied();
    let near: BTreeSet<&str> =
        of_block.chain(checks::ids().filter(|id| id.starts_with(written))).map(|id| &**id).collect();
    if near.is_empty() {
        suggestion(written, checks::ids().map(|id| &**id))
    } else {
        format!("use one of: {}", listing(near))
    }
}

/// The Markdown below a check's heading.
pub(crate) fn entry(id: &CheckId) -> &'static str {
    let mut entries = ENTRIES.iter().flat_map(|file| file.split("### `"));
    entries.find_map(|entry| entry.strip_prefix(id.entry)?.strip_prefix("`\n")).unwrap_or_default().trim()
}

pub(crate) fn with_heading(id: &CheckId) -> String {
    format!("### `{}`\n\n{}\n", id.entry, entry(id))
}

/// The first paragraph, on one line.
pub(super) fn summary(id: &CheckId) -> String {
    entry(id).split("\n\n").next().unwrap_or_default().replace('\n', " ")
}

/// All that comes before the examples, on one line.
pub(super) fn prose(id: &CheckId) -> String {
    on_one_line(entry(id).split("```").next().unwrap_or_default())
}

/// The settings of a block, through any lists and maps on the way.
fn settings_in(form: &Form) -> &'static [Setting] {
    match form {
        Form::Fields(settings) => settings,
        Form::ListOf(inner) => settings_in(inner),
        _ => &[],
    }
}

fn rows(prefix: &str, settings: &[Setting], page: &mut String) {
    for (at, setting) in settings.iter().enumerate() {
        page.push_str(&format!("| `{prefix}{}` | {} |\n", setting.key, setting.doc));
        // Two keys of one form, such as `egress` and `ingress`, list its settings once.
        let keys = |setting: &Setting| settings_in(&setting.form).iter().map(|inner| inner.key).collect::<Vec<_>>();
        let twins: Vec<_> =
            settings.iter().filter(|other| keys(other) == keys(setting)).map(|other| other.key).collect();
        if settings[at + 1..].iter().all(|later| keys(later) != keys(setting)) {
            let path = if twins.len() > 1 { format!("{{{}}}", twins.join(",")) } else { setting.key.to_owned() };
            rows(&format!("{prefix}{path}."), settings_in(&setting.form), page);
        }
    }
}

/// The text of `docs/checks.md`.
pub(crate) fn page() -> String {
    let mut page = "# Checks\n\n<!-- Written by `fleetgate explain`. Run `make generate` to renew it. -->\n\n\
        A rule holds its checks in blocks, such as `hosts`. This page lists each block's settings, and the check ids \
        that they report.\n`fleetgate explain CHECK-ID` prints one entry, and [the policy file](policy.md) says how \
        values are written.\n\nEach entry ends with a policy and an object. The object fails with the lines marked `-`, \
        and passes with those marked `+`.\n"
        .to_owned();
    for block in BLOCKS {
        page.push_str(&format!(
            "\n## `{}`\n\n{}\n\n| Setting | Meaning |\n| --- | --- |\n",
            block.setting.key, block.setting.doc
        ));
        rows("", settings_in(&block.setting.form), &mut page);
        page.extend(block.ids.iter().map(|id| format!("\n{}", with_heading(id))));
    }
    page.push_str("\n## Always on\n");
    page.extend(checks::ALWAYS.iter().map(|id| format!("\n{}", with_heading(id))));
    page
}
