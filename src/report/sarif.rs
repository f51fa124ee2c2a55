//! `--format sarif`, version 2.1.0.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Write};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{Entry, Identity, Report};
use crate::checks;
use crate::manifests::Diagnostic;
use crate::model::Outcome;
use crate::values::text::{digest, printable};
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

fn rule(id: &str) -> Value {
    let (summary, detail, repair) =
        checks::manual(id).map_or(("", "", ""), |manual| (manual.summary, manual.detail, manual.repair));
    let help = format!("{summary} {detail} {repair}");
    json!({"id": id, "shortDescription": {"text": summary}, "fullDescription": {"text": detail}, "help": {"text": help.trim(), "markdown": help.trim()}})
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let ids: Vec<_> =
        report.entries().map(|(_, entry)| &*entry.finding.check).collect::<BTreeSet<_>>().into_iter().collect();
    let mut repeats = HashMap::<String, usize>::new();
    let mut result = |(identity, entry): (&Identity, &Entry)| {
        let finding = &entry.finding;
        // No line or list index goes in, so it holds while the file around it changes.
        let identifying = if finding.key.is_empty() { &finding.message } else { &finding.key };
        let parts = json!([
            relative_path(&identity.file),
            identity.described(),
            entry.cluster.as_deref(),
            &*finding.rule,
            finding.check,
            identifying
        ]);
        let fingerprint = digest(&parts.to_string());
        let repeat = *repeats.entry(fingerprint.clone()).and_modify(|count| *count += 1).or_insert(1);
        let level = match finding.outcome {
            Outcome::Deny | Outcome::Unknown => "error",
            Outcome::Warn => "warning",
            Outcome::Audit | Outcome::Mutated | Outcome::Excepted => "note",
        };
        let mut result = json!({
            "ruleId": finding.check,
            "ruleIndex": ids.binary_search(&&*finding.check).unwrap_or_default(),
            "level": level,
            "message": message(&entry.sentence(identity)),
            "locations": location(&identity.file, entry.position),
            "partialFingerprints": {"fleetgate/v1": format!("{fingerprint}:{repeat}")},
            "properties": {"outcome": finding.outcome, "rule": &*finding.rule},
        });
        if finding.outcome == Outcome::Excepted {
            result["suppressions"] = json!([{"kind": "external", "justification": finding.exceptions.join(", ")}]);
        }
        result
    };
    let notification = |level, problem: &Diagnostic| match &*problem.file {
        "" => json!({"level": level, "message": message(&problem.message)}),
        file => {
            json!({"level": level, "message": message(&problem.message), "locations": location(file, problem.position)})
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
        "results": report.entries().map(&mut result).collect::<Value>(),
    });
    writeln!(
        out,
        "{:#}",
        json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})
    )
}
