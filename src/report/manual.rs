//! The manual of checks, from the same tables that the policy is read with.

use crate::checks::{self, BLOCKS};
use crate::model::Manual;
use crate::settings::{Form, Setting};

pub(crate) fn entry(manual: &Manual) -> String {
    let repair = if manual.repair.is_empty() { String::new() } else { format!("\nRepair: {}\n", manual.repair) };
    format!("### `{}`\n\n{} {}\n{repair}", manual.id, manual.summary, manual.detail)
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
        Each block of a rule, its settings, and the check ids that they report. \
        [The policy file](policy.md) has the forms of values.\n"
        .to_owned();
    for block in BLOCKS {
        page.push_str(&format!(
            "\n## `{}`\n\n{}\n\n| Setting | Meaning |\n| --- | --- |\n",
            block.setting.key, block.setting.doc
        ));
        rows("", settings_in(&block.setting.form), &mut page);
        page.extend(block.manuals.iter().map(|manual| format!("\n{}", entry(manual))));
    }
    page.push_str("\n## Always on\n");
    page.extend(checks::ALWAYS.iter().map(|manual| format!("\n{}", entry(manual))));
    page
}
