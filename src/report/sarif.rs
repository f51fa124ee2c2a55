//! `--format sarif`, version 2.1.0.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Entry, Identity, Report, ToldRules, fingerprint, manual};
use crate::manifests::Diagnostic;
use crate::model::{CheckId, Outcome};
use crate::values::text::printable;
use crate::yaml::Position;

const ESCAPED_IN_URIS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// Relative to the current folder, which code scanning takes as the repository's root.
pub(super) fn relative_path(file: &str) -> String {
    let (path, here) = (std::path::Path::new(file), std::env::current_dir().unwrap_or_default());
    let Some((ups, rest)) =
        here.ancestors().enumerate().find_map(|(ups, folder)| Some((ups, path.strip_prefix(folder).ok()?)))
    else {
        return if file == "<stdin>" { "stdin" } else { file }.to_owned();
    };
    format!("{}{}", "../".repeat(ups), rest.display())
}

fn location(file: &str, position: Option<Position>) -> Value {
    let mut place =
        json!({"artifactLocation": {"uri": utf8_percent_encode(&relative_path(file), ESCAPED_IN_URIS).to_string()}});
    if let Some(position) = position {
        place["region"] = json!({"startLine": position.line, "startColumn": position.column});
    }
    json!([{"physicalLocation": place}])
}

/// In a message, `[a](b)` is a link and `{0}` a placeholder.
fn message(text: &str) -> Value {
    json!({"text": printable(text).replace("](", "\\](").replace('{', "{{").replace('}', "}}")})
}

fn rule(id: &CheckId) -> Value {
    json!({
        "id": id,
        "shortDescription": {"text": manual::summary(id)},
        "fullDescription": {"text": manual::prose(id)},
        "help": {"text": manual::prose(id), "markdown": manual::entry(id)},
    })
}

/// An excepted finding is no result, because GitHub ignores `suppressions` and would open an alert for it.
pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let shown =
        report.entries().map(|(_, entry)| &entry.finding).filter(|finding| finding.outcome != Outcome::Excepted);
    let ids = Vec::from_iter(shown.map(|finding| &finding.check).collect::<BTreeSet<_>>());
    let mut repeats = HashMap::<String, usize>::new();
    let mut told = ToldRules::default();
    let result = |(identity, entry): (&Identity, &Entry)| {
        let (finding, fingerprint) = (&entry.finding, fingerprint::of(identity, entry));
        // Excepted findings count too, so that adding an exception renumbers no other.
        let repeat = *repeats.entry(fingerprint.clone()).and_modify(|count| *count += 1).or_insert(1);
        let level = match finding.outcome {
            Outcome::Deny | Outcome::Unknown => "error",
            Outcome::Warn => "warning",
            Outcome::Audit | Outcome::Mutated => "note",
            Outcome::Excepted => return None,
        };
        let mut result = json!({
            "ruleId": finding.check,
            "ruleIndex": ids.binary_search(&&finding.check).unwrap_or_default(),
            "level": level,
            "message": message(&entry.sentence(identity, &mut told)),
            "locations": location(entry.file(identity), entry.position),
            "partialFingerprints": {"fleetgate/v1": format!("{fingerprint}:{repeat}")},
            "properties": {"outcome": finding.outcome, "rule": &*finding.rule},
        });
        if let Some(related) = &finding.related {
            result["relatedLocations"] = location(entry.related_file(identity), entry.related_position);
            result["relatedLocations"][0]["message"] = message(related.note);
        }
        Some(result)
    };
    let notification = |level, diagnostic: &Diagnostic| match &*diagnostic.file {
        "" => json!({"level": level, "message": message(&diagnostic.message)}),
        file => {
            json!({"level": level, "message": message(&diagnostic.message), "locations": location(file, diagnostic.position)})
        }
    };
    let notifications = report
        .errors
        .iter()
        .map(|error| notification("error", error))
        .chain(report.notices.iter().map(|notice| notification("note", notice)));
    let run = json!({
        "tool": {"driver": {"name": "fleetgate", "version": env!("CARGO_PKG_VERSION"), "rules": ids.iter().map(|id| rule(id)).collect::<Value>()}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": report.errors.is_empty(), "toolExecutionNotifications": notifications.collect::<Value>()}],
        "results": report.entries().filter_map(result).collect::<Value>(),
    });
    writeln!(
        out,
        "{:#}",
        json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
    )
}
