//! What a run found, and one file for each way to write it.

mod github;
mod json;
mod junit;
pub(crate) mod manual;
pub(crate) mod policy_report;
mod sarif;
pub(crate) mod text;

use std::io::{self, Write};
use std::sync::Arc;

pub(crate) use json::problems as problems_as_json;

use crate::document::Span;
use crate::manifests::{Counts, Diagnostic, Found, Visited};
use crate::model::{Finding, Outcome, UNKNOWN_OBJECT};
use crate::values::text::printable;
use crate::yaml::Position;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Junit,
    Github,
}

/// An object as reports name it.
#[derive(Default, PartialEq, Eq)]
pub(crate) struct Identity {
    pub(crate) api_version: String,
    pub(crate) kind: String,
    pub(crate) namespace: Option<String>,
    pub(crate) name: String,
    /// Or the kubeconfig context, for a stored object.
    pub(crate) file: Arc<str>,
    /// The Helm template or Terraform address.
    pub(crate) source: Option<String>,
}

impl Identity {
    pub(crate) fn of(found: &Found) -> Self {
        let shown =
            |text: &str| found.planned.as_ref().map_or(text, |planned| planned.sensitive.shown(text)).to_owned();
        Self {
            api_version: found.object.api_version.to_owned(),
            kind: found.object.kind.name.to_string(),
            namespace: found.object.shown_namespace().map(shown),
            name: shown(found.object.shown_name()),
            file: found.file.name.clone(),
            source: found.source.map(str::to_owned),
        }
    }

    pub(crate) fn described(&self) -> String {
        let namespace = self.namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        let source = self.source.as_ref().map(|source| format!(" ({source})")).unwrap_or_default();
        printable(format!("{} {namespace}{}{source}", self.kind, self.name).trim()).into_owned()
    }
}

pub(crate) struct Entry {
    pub(crate) finding: Finding,
    pub(crate) cluster: Option<Arc<str>>,
    pub(crate) position: Option<Position>,
    pub(crate) excerpt: Option<Box<text::Excerpt>>,
}

/// One object and its findings.
pub(crate) struct Judged {
    pub(crate) identity: Identity,
    pub(crate) entries: Vec<Entry>,
}

impl Judged {
    /// `findings` come with their clusters. They end up in the order of their fields.
    pub(crate) fn new(found: &Found, findings: Vec<(Option<Arc<str>>, Finding)>, format: Format) -> Self {
        let entry = |(cluster, mut finding): (_, Finding)| {
            let span: Option<Span> = match &found.planned {
                Some(planned) => {
                    let summary = crate::checks::manual(&finding.check).map_or("", |manual| manual.summary);
                    planned.sensitive.redact(&mut finding, summary);
                    Some(planned.span)
                }
                None => found.home.map(|_| found.object.root.follow(&finding.pointer).span()),
            };
            // A line of a Secret or of a plan may hold more than the field.
            let may_quote = format == Format::Text && found.planned.is_none() && !found.object.is_secret();
            let excerpt = span
                .filter(|_| may_quote)
                .map(|span| Box::new(text::Excerpt::new(&found.file.text, found.lines, span)));
            Entry { finding, cluster, position: span.map(|span| found.lines.position(span.start)), excerpt }
        };
        let mut entries: Vec<_> = findings.into_iter().map(entry).collect();
        entries.sort_by_key(|entry| entry.position);
        Self { identity: Identity::of(found), entries }
    }
}

#[derive(Default)]
pub(crate) struct Report {
    pub(crate) objects: Vec<Judged>,
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) notices: Vec<Diagnostic>,
    pub(crate) counts: Counts,
    /// The outcomes that fail the run.
    pub(crate) fail_on: Vec<Outcome>,
}

impl Report {
    pub(crate) fn new(fail_on: &[Outcome]) -> Self {
        Self { fail_on: fail_on.to_vec(), ..Self::default() }
    }

    pub(crate) fn add(&mut self, visited: Visited<Judged>) {
        self.objects.extend(visited.results);
        self.objects.extend(visited.unknown.into_iter().map(unknown_object));
        self.errors.extend(visited.errors);
        self.notices.extend(visited.notices);
        self.counts.add(visited.counts);
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = (&Identity, &Entry)> {
        self.objects.iter().flat_map(|object| object.entries.iter().map(move |entry| (&object.identity, entry)))
    }

    fn fails(&self, entry: &Entry) -> bool {
        self.fail_on.contains(&entry.finding.outcome)
    }

    pub(crate) fn exit_status(&self) -> u8 {
        if self.errors.is_empty() { self.entries().any(|(_, entry)| self.fails(entry)).into() } else { 2 }
    }

    pub(crate) fn write(&self, format: Format, uses_colour: bool, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Text => text::Printer::new(out, uses_colour).report(self),
            Format::Json => json::write(self, out),
            Format::Sarif => sarif::write(self, out),
            Format::Junit => junit::write(self, out),
            Format::Github => github::write(self, out),
        }
    }
}

fn unknown_object((problem, address): (Diagnostic, String)) -> Judged {
    let finding = Finding {
        check: UNKNOWN_OBJECT.id.into(),
        rule: "".into(),
        outcome: Outcome::Unknown,
        exceptions: Vec::new(),
        pointer: String::new(),
        key: String::new(),
        message: problem.message,
        help: "apply what it depends on first, with -target, and plan again".to_owned(),
        repair: None,
        patch: None,
    };
    let identity = Identity { file: problem.file, source: Some(address), ..Identity::default() };
    Judged { identity, entries: vec![Entry { finding, cluster: None, position: problem.position, excerpt: None }] }
}

impl Entry {
    /// Everything about it on one line, for formats that have no fields for the parts.
    fn sentence(&self, identity: &Identity) -> String {
        let finding = &self.finding;
        let cluster = self.cluster.as_ref().map(|cluster| format!(", cluster {cluster}")).unwrap_or_default();
        let text = format!(
            "{}: {}: {} (rule {}{cluster}). Help: {}",
            identity.described(),
            finding.field(),
            finding.message,
            finding.rule,
            finding.help
        );
        printable(&text).into_owned()
    }
}

/// Text that no Markdown renderer reads as markup, a mention or a link, even in a table.
pub(crate) fn markdown_code(text: &str) -> String {
    let text = printable(text).replace('|', "\\|");
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let pad = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}
