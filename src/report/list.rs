//! The rows of `fleetgate list`, in each format.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::json;

use super::table::Table;
use super::{Identity, diagnostics_as_json};
use crate::manifests::{Diagnostic, Found};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Text,
    Json,
    Csv,
}

/// An object in a cluster.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ObjectRow {
    /// The policy's name for it, or else the context from which the object was read.
    cluster: Option<String>,
    api_version: String,
    kind: String,
    namespace: Option<String>,
    name: String,
    /// `None` for an object that was read from a cluster.
    file: Option<String>,
    line: Option<usize>,
}

impl ObjectRow {
    /// `namespace` is where one of the object's builds puts it.
    pub(crate) fn new(found: &Found, cluster: Option<&str>, namespace: Option<&str>) -> Self {
        let Identity { api_version, kind, name, file: origin, .. } = Identity::of(found);
        let is_stored = found.provenance.is_stored();
        let (file, position) = found.location("");
        Self {
            cluster: cluster.or(is_stored.then_some(&*origin)).map(str::to_owned),
            api_version,
            kind,
            namespace: namespace.map(|namespace| found.shown(namespace).to_owned()),
            name,
            file: (!is_stored).then(|| file.to_string()),
            line: position.map(|position| position.line),
        }
    }

    fn described(&self) -> String {
        let namespace = self.namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        let cluster = self.cluster.as_ref().map(|cluster| format!(" in {cluster}")).unwrap_or_default();
        format!("{} {namespace}{}{cluster}", self.kind, self.name)
    }
}

/// A list's row, which is a JSON object and a line of a table.
pub(crate) trait Row: Serialize {
    /// The key of the list in JSON.
    const KEY: &str;
    const TITLES: &[&str];

    /// One for each title. A cell that is `None` in every row has no column in the text.
    fn cells(&self) -> Vec<Option<String>>;
}

/// One host of one object. A field is `None` where the object does not decide it, or it cannot be read.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct HostRow {
    pub(crate) host: String,
    #[serde(flatten)]
    pub(crate) object: ObjectRow,
    pub(crate) class: Option<String>,
    pub(crate) gateways: Vec<String>,
    /// Whether it is served over TLS.
    pub(crate) tls: Option<bool>,
    /// Whether it is served over plain HTTP, alone or beside TLS.
    #[serde(rename = "plainHTTP")]
    pub(crate) plain_http: Option<bool>,
    pub(crate) issuer: Option<String>,
    pub(crate) source_ranges: Option<Vec<String>>,
}

impl Row for HostRow {
    const KEY: &str = "hosts";
    const TITLES: &[&str] =
        &["host", "cluster", "kind", "namespace", "name", "class", "gateways", "tls", "issuer", "sources", "file"];

    fn cells(&self) -> Vec<Option<String>> {
        let tls = match (self.tls, self.plain_http) {
            (Some(true), Some(true)) => "optional",
            (Some(true), _) => "yes",
            (Some(false), _) => "no",
            (None, _) => "",
        };
        let object = &self.object;
        vec![
            Some(self.host.clone()),
            object.cluster.clone(),
            Some(object.kind.clone()),
            Some(object.namespace.clone().unwrap_or_default()),
            Some(object.name.clone()),
            Some(self.class.clone().unwrap_or_default()),
            (!self.gateways.is_empty()).then(|| self.gateways.join(" ")),
            Some(tls.to_owned()),
            Some(self.issuer.clone().unwrap_or_default()),
            Some(self.source_ranges.as_deref().unwrap_or_default().join(" ")),
            object.file.as_ref().map(|file| object.line.map_or_else(|| file.clone(), |line| format!("{file}:{line}"))),
        ]
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ExceptionRow {
    pub(crate) name: String,
    pub(crate) owner: Option<String>,
    pub(crate) reason: String,
    pub(crate) link: Option<String>,
    pub(crate) rules: Vec<String>,
    pub(crate) expires: Option<String>,
    /// It is negative once the exception has expired.
    pub(crate) days_left: Option<i32>,
    /// `None` if no input was read.
    pub(crate) used_by: Option<Vec<ObjectRow>>,
}

impl Row for ExceptionRow {
    const KEY: &str = "exceptions";
    const TITLES: &[&str] = &["name", "owner", "rules", "expires", "state", "reason", "link", "used by"];

    fn cells(&self) -> Vec<Option<String>> {
        let state = if self.days_left.is_some_and(i32::is_negative) { "expired" } else { "valid" };
        let users = |users: &Vec<ObjectRow>| match &users[..] {
            [] => "nothing".to_owned(),
            users => Vec::from_iter(users.iter().map(ObjectRow::described)).join(", "),
        };
        vec![
            Some(self.name.clone()),
            Some(self.owner.clone().unwrap_or_default()),
            Some(self.rules.join(" ")),
            Some(self.expires.clone().unwrap_or_else(|| "never".to_owned())),
            Some(state.to_owned()),
            Some(self.reason.clone()),
            self.link.clone(),
            self.used_by.as_ref().map(users),
        ]
    }
}

/// Only JSON holds the errors and the notices.
pub(crate) fn write<R: Row>(
    format: Format,
    rows: &[R],
    [errors, notices]: [&[Diagnostic]; 2],
    out: &mut dyn Write,
) -> io::Result<()> {
    match format {
        Format::Json => {
            let (errors, notices) = (diagnostics_as_json(errors), diagnostics_as_json(notices));
            writeln!(out, "{:#}", json!({"version": 1, R::KEY: rows, "errors": errors, "notices": notices}))
        }
        Format::Csv => table(rows, true).write_csv(out),
        Format::Text if rows.is_empty() => writeln!(out, "no {}", R::KEY),
        Format::Text => table(rows, false).write_text(out),
    }
}

fn table<R: Row>(rows: &[R], has_every_column: bool) -> Table {
    let cells = Vec::from_iter(rows.iter().map(Row::cells));
    let is_shown = |column: &usize| has_every_column || cells.iter().any(|row| row[*column].is_some());
    let columns = Vec::from_iter((0..R::TITLES.len()).filter(is_shown));
    let shown =
        |row: &Vec<Option<String>>| columns.iter().map(|column| row[*column].clone().unwrap_or_default()).collect();
    Table { titles: columns.iter().map(|column| R::TITLES[*column]).collect(), rows: cells.iter().map(shown).collect() }
}
