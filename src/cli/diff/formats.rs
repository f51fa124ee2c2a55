//! A policy's changes as text, JSON and Markdown.

use std::io::{self, Write};

use serde_json::{Value, json};

use crate::manifests::Diagnostic;
use crate::model::Outcome;
use crate::offline::diff::{Change, Effect};
use crate::report::{Entry, diagnostics_as_json, markdown_code};
use crate::values::text::{counted, printable};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub(super) enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

impl Effect {
    fn title(self) -> &'static str {
        match self {
            Self::Denied => "newly denied",
            Self::DeniedForMore => "denied for more",
            Self::DeniedOnUpdate => "denied on its next update",
            Self::NodesReplaced => "nodes replaced",
            Self::Repaired => "newly repaired",
            Self::NoLongerRepaired => "no longer repaired",
            Self::Warned => "newly warned",
            Self::Admitted => "newly admitted",
            Self::AdmittedOnUpdate => "can be updated again",
        }
    }
}

fn detail(entry: &Entry) -> &str {
    if entry.finding.outcome == Outcome::Mutated { &entry.finding.help } else { &entry.finding.message }
}

pub(super) fn write(format: Format, changes: &[Change], errors: &[Diagnostic], out: &mut dyn Write) -> io::Result<()> {
    let clusters = changes.chunk_by(|a, b| a.cluster == b.cluster);
    match format {
        Format::Json => {
            let changes: Value = changes.iter().map(as_json).collect();
            return writeln!(
                out,
                "{:#}",
                json!({"version": 1, "changes": changes, "errors": diagnostics_as_json(errors)})
            );
        }
        Format::Text => clusters.into_iter().try_for_each(|changes| text(changes, out))?,
        Format::Markdown => clusters.into_iter().try_for_each(|changes| markdown(changes, out))?,
    }
    let unread = if errors.is_empty() {
        String::new()
    } else {
        format!(", but {} could not be read", counted(errors.len(), "input"))
    };
    match changes.len() {
        0 => writeln!(out, "No object is treated differently{unread}."),
        count => writeln!(out, "{}{unread}.", counted(count, "change")),
    }
}

fn as_json(change: &Change) -> Value {
    let finding = |entry: &Entry| {
        let finding = &entry.finding;
        let line = entry.position.map(|position| position.line);
        json!({"check": finding.check, "rule": &*finding.rule, "outcome": finding.outcome, "pointer": finding.pointer, "file": entry.file(&change.judged.identity), "line": line, "message": detail(entry)})
    };
    let object = &change.judged.identity;
    json!({
        "cluster": change.cluster.as_deref(),
        "change": change.effect,
        "apiVersion": object.api_version,
        "kind": object.kind,
        "namespace": object.namespace,
        "name": object.name,
        "file": &*object.file,
        "findings": change.judged.entries.iter().map(finding).collect::<Value>(),
    })
}

fn text(changes: &[Change], out: &mut dyn Write) -> io::Result<()> {
    if let Some(cluster) = changes.first().and_then(|change| change.cluster.as_ref()) {
        writeln!(out, "cluster {}", printable(cluster))?;
    }
    for change in changes {
        writeln!(
            out,
            "  {}: {} ({})",
            change.effect.title(),
            change.judged.identity.described(),
            printable(&change.judged.identity.file)
        )?;
        for entry in &change.judged.entries {
            writeln!(out, "    [{}] {} (rule {})", entry.finding.check, printable(detail(entry)), entry.finding.rule)?;
        }
    }
    writeln!(out)
}

fn markdown(changes: &[Change], out: &mut dyn Write) -> io::Result<()> {
    if let Some(cluster) = changes.first().and_then(|change| change.cluster.as_ref()) {
        writeln!(out, "### Cluster {}\n", markdown_code(cluster))?;
    }
    writeln!(out, "| Change | Object | File | Rule | Check | Detail |\n| --- | --- | --- | --- | --- | --- |")?;
    for change in changes {
        for entry in &change.judged.entries {
            let cells = [
                &change.judged.identity.described(),
                entry.file(&change.judged.identity),
                &entry.finding.rule,
                &*entry.finding.check,
                detail(entry),
            ];
            writeln!(out, "| {} | {} |", change.effect.title(), cells.map(markdown_code).join(" | "))?;
        }
    }
    writeln!(out)
}
