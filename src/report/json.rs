//! `--format json`.

use std::io::{self, Write};
use std::sync::Arc;

use rayon::prelude::*;
use serde::Serialize;
use serde_json::json;

use super::{Entry, Identity, Judged, Report, ToldRules};
use crate::manifests::Diagnostic;
use crate::model::{Outcome, Purpose, Related};

/// Objects that are written side by side before the output moves on. It bounds the memory.
const BATCH: usize = 1024;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    check: &'a str,
    rule: &'a str,
    outcome: Outcome,
    cluster: Option<&'a str>,
    exception: Option<&'a str>,
    patch: Option<&'a json_patch::Patch>,
    api_version: &'a str,
    kind: &'a str,
    namespace: Option<&'a str>,
    name: &'a str,
    pointer: &'a str,
    file: &'a str,
    line: Option<usize>,
    column: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<&'a str>,
    message: &'a str,
    help: &'a str,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related: Vec<serde_json::Value>,
}

fn row<'a>(identity: &'a Identity, entry: &'a Entry) -> Row<'a> {
    let finding = &entry.finding;
    let related = |Related { pointer, note }: &Related| {
        let (line, column) = entry.related_position.map(|position| (position.line, position.column)).unzip();
        json!({"pointer": pointer, "file": entry.related_file(identity), "line": line, "column": column, "message": note})
    };
    Row {
        check: &finding.check,
        rule: &finding.rule,
        outcome: finding.outcome,
        cluster: entry.cluster.as_deref(),
        exception: finding.exceptions.last().filter(|_| finding.outcome == Outcome::Excepted).map(|name| &**name),
        patch: finding.patch.as_ref(),
        api_version: &identity.api_version,
        kind: &identity.kind,
        namespace: identity.namespace.as_deref(),
        name: &identity.name,
        pointer: &finding.pointer,
        file: entry.file(identity),
        line: entry.position.map(|position| position.line),
        column: entry.position.map(|position| position.column),
        source: identity.source.as_deref(),
        message: &finding.message,
        help: &finding.help,
        related: finding.related.as_deref().into_iter().map(related).collect(),
    }
}

/// Each row starts with a comma and a line break.
fn rows(objects: &[Judged]) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for object in objects {
        for entry in &object.entries {
            bytes.extend(b",\n  ");
            serde_json::to_writer(&mut bytes, &row(&object.identity, entry))?;
        }
    }
    Ok(bytes)
}

pub(crate) fn diagnostics(diagnostics: &[Diagnostic]) -> serde_json::Value {
    let row = |diagnostic: &Diagnostic| {
        let (line, column) = diagnostic.position.map(|position| (position.line, position.column)).unzip();
        json!({"file": &*diagnostic.file, "line": line, "column": column, "message": diagnostic.message})
    };
    diagnostics.iter().map(row).collect()
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    out.write_all(b"{\"version\": 1,\n \"findings\": [")?;
    let mut is_first = true;
    for batch in report.objects.chunks(BATCH) {
        for bytes in batch
            .par_chunks(BATCH / 16)
            .map(rows)
            .collect::<io::Result<Vec<_>>>()?
            .iter()
            .filter(|bytes| !bytes.is_empty())
        {
            out.write_all(&bytes[usize::from(std::mem::take(&mut is_first))..])?;
        }
    }
    let (errors, notices) = (diagnostics(&report.errors), diagnostics(&report.notices));
    let rule = |(name, purpose): &(Arc<str>, Arc<Purpose>)| json!({"name": name, "description": purpose.description, "link": purpose.link});
    let rules: serde_json::Value = ToldRules::of(report).0.iter().map(rule).collect();
    writeln!(out, "],\n \"rules\": {rules},")?;
    writeln!(out, " \"errors\": {errors},\n \"notices\": {notices},\n \"summary\": {}}}", json!(report.counts))
}
