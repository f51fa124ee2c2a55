//! What a run found, and one file for each way to write it.

mod fingerprint;
mod github;
mod grouping;
mod json;
mod junit;
pub(crate) mod list;
pub(crate) mod manual;
pub(crate) mod policy_report;
pub(crate) mod reach;
mod sarif;
pub(crate) mod table;
pub(crate) mod text;

use std::io::{self, Write};
use std::sync::{Arc, LazyLock};

use indexmap::IndexSet;
pub(crate) use json::diagnostics as diagnostics_as_json;

use crate::manifests::{Counts, Diagnostic, Found, Unrendered, Visited};
use crate::model::{Basis, Finding, Outcome, Purpose, Scope, UNKNOWN_OBJECT};
use crate::values::text::printable;
use crate::yaml::Position;

/// A way to write a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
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
    /// The Helm template, the chain of builds or the Terraform address.
    pub(crate) source: Option<String>,
}

impl Identity {
    pub(crate) fn of(found: &Found) -> Self {
        let shown = |text: &str| found.shown(text).to_owned();
        Self {
            api_version: found.object.api_version.to_owned(),
            kind: found.object.kind.name.to_string(),
            namespace: found.object.shown_namespace().map(shown),
            name: shown(found.object.shown_name()),
            file: found.file.name.clone(),
            source: found.provenance.source().map(str::to_owned),
        }
    }

    pub(crate) fn described(&self) -> String {
        let namespace = self.namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        let source = self.source.as_ref().map(|source| format!(" ({source})")).unwrap_or_default();
        printable(format!("{} {namespace}{}{source}", self.kind, self.name).trim()).into_owned()
    }
}

/// A finding with its cluster and its place in a file.
pub(crate) struct Entry {
    pub(crate) finding: Finding,
    pub(crate) cluster: Option<Arc<str>>,
    pub(crate) position: Option<Position>,
    /// The position of the finding's related field.
    pub(crate) related_position: Option<Position>,
    pub(crate) excerpt: Option<Box<text::Excerpt>>,
    /// For a rendered object, the files of those two positions. Otherwise both are in the object's own.
    files: Option<Box<[Arc<str>; 2]>>,
}

/// An object with more findings has the others at its first line, since each trace may read all of it.
const MOST_TRACED_FINDINGS: usize = 1000;

/// What a reported finding holds in place of its scope, to save memory. Only SARIF's fingerprints read the real one.
static NO_SCOPE: LazyLock<Arc<Scope>> = LazyLock::new(Arc::default);

/// One object and its findings.
pub(crate) struct Judged {
    pub(crate) identity: Identity,
    pub(crate) entries: Vec<Entry>,
}

impl Judged {
    /// `findings` come with their clusters. They end up in the order of their fields.
    /// A report holds every finding of a run, so each keeps only what `format` needs.
    pub(crate) fn new(found: &Found, findings: Vec<(Option<Arc<str>>, Finding)>, format: Format) -> Self {
        let entry = |(number, (cluster, mut finding)): (usize, (_, Finding))| {
            let planned = found.provenance.planned();
            if let Some(planned) = planned {
                let summary = manual::summary(&finding.check);
                planned.sensitive.redact(&mut finding, &summary);
            }
            if format != Format::Sarif {
                finding.scope = NO_SCOPE.clone();
            }
            // A line of a Secret or of a plan may hold more than the field.
            let may_quote = format == Format::Text && planned.is_none() && !found.object.is_secret();
            let is_traced = number < MOST_TRACED_FINDINGS;
            let spot = if is_traced {
                found.cause(&finding.pointer, &finding.message, &finding.help)
            } else {
                found.provenance.spot("")
            };
            let place = match &spot {
                Some(spot) => spot.text.as_ref().map(|(lines, span)| (&**lines, *span)),
                None => found.provenance.locate(&finding.pointer).map(|span| (found.lines, span)),
            };
            let related = finding.related.as_ref().filter(|_| is_traced || spot.is_none());
            let (related_file, related_position) = related.map(|related| found.location(&related.pointer)).unzip();
            Entry {
                cluster,
                position: place.map(|(lines, span)| lines.position(span.start)),
                related_position: related_position.flatten(),
                excerpt: place.filter(|_| may_quote).map(|(lines, span)| Box::new(text::Excerpt::new(lines, span))),
                files: spot.map(|spot| Box::new([spot.file.clone(), related_file.unwrap_or(spot.file)])),
                finding,
            }
        };
        let mut entries: Vec<_> = findings.into_iter().enumerate().map(entry).collect();
        entries.shrink_to_fit();
        entries.sort_by(|a, b| {
            (a.files.as_ref().map(|files| &files[0]), a.position)
                .cmp(&(b.files.as_ref().map(|files| &files[0]), b.position))
        });
        Self { identity: Identity::of(found), entries }
    }
}

/// Everything that a run found.
#[derive(Default)]
pub(crate) struct Report {
    pub(crate) objects: Vec<Judged>,
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) notices: Vec<Diagnostic>,
    pub(crate) counts: Counts,
    /// The outcomes that fail the run.
    pub(crate) fail_on: Vec<Outcome>,
    /// Whether one file may have been judged many times, for overlays or for clusters.
    pub(crate) shares_files: bool,
    /// What needs `--render`, if the hint about that is still to be given.
    pub(crate) unrendered: Unrendered,
}

impl Report {
    pub(crate) fn of(visited: Visited<Judged>, fail_on: &[Outcome]) -> Self {
        let mut objects = visited.results;
        objects.extend(visited.unknown.into_iter().map(unknown_object));
        Self {
            objects,
            errors: visited.errors,
            notices: visited.notices,
            counts: visited.counts,
            fail_on: fail_on.to_vec(),
            shares_files: visited.counts.was_rendered,
            unrendered: visited.unrendered,
        }
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.objects.extend(other.objects);
        self.errors.extend(other.errors);
        self.notices.extend(other.notices);
        self.counts.add(other.counts);
        self.unrendered.add(other.unrendered);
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

fn unknown_object((diagnostic, address): (Diagnostic, String)) -> Judged {
    let finding = Finding {
        check: UNKNOWN_OBJECT.clone(),
        rule: "".into(),
        purpose: None,
        outcome: Outcome::Unknown,
        exceptions: Vec::new(),
        pointer: String::new(),
        related: None,
        scope: NO_SCOPE.clone(),
        basis: Basis::Undecided,
        doubts: Vec::new(),
        is_stored: false,
        is_withheld: false,
        replaces_nodes: false,
        message: diagnostic.message,
        help: "apply what it depends on first, with -target, and plan again".to_owned(),
        repair: None,
        patch: None,
    };
    let identity = Identity { file: diagnostic.file, source: Some(address), ..Identity::default() };
    Judged {
        identity,
        entries: vec![Entry {
            finding,
            cluster: None,
            position: diagnostic.position,
            related_position: None,
            excerpt: None,
            files: None,
        }],
    }
}

impl Entry {
    /// The file that `position` is in.
    pub(crate) fn file<'e>(&'e self, identity: &'e Identity) -> &'e str {
        self.files.as_ref().map_or(&identity.file, |files| &files[0])
    }

    fn related_file<'e>(&'e self, identity: &'e Identity) -> &'e str {
        self.files.as_ref().map_or(&identity.file, |files| &files[1])
    }

    /// Everything about it on one line, for formats that have no fields for the parts.
    fn sentence(&self, identity: &Identity, told: &mut ToldRules) -> String {
        let finding = &self.finding;
        let cluster = self.cluster.as_ref().map(|cluster| format!(", cluster {cluster}")).unwrap_or_default();
        let purpose = told.tell(finding).map(|purpose| format!(". About the rule: {purpose}")).unwrap_or_default();
        let text = format!(
            "{}: {}: {} (rule {}{cluster}). Help: {}{purpose}",
            identity.described(),
            finding.field(),
            finding.message,
            finding.rule,
            finding.help
        );
        printable(&text).into_owned()
    }
}

/// The rules whose purpose a report has given, so that it gives each once. A link may differ between clusters.
#[derive(Default)]
struct ToldRules(IndexSet<(Arc<str>, Arc<Purpose>)>);

impl ToldRules {
    /// The purpose of the finding's rule, the first time that it is asked for. An excepted finding needs none.
    fn tell<'f>(&mut self, finding: &'f Finding) -> Option<&'f Purpose> {
        let purpose = finding.purpose.as_ref().filter(|_| finding.outcome != Outcome::Excepted)?;
        self.0.insert((finding.rule.clone(), purpose.clone())).then_some(purpose)
    }

    /// Those of a whole report, in the order of their first findings.
    fn of(report: &Report) -> Self {
        let mut told = Self::default();
        for (_, entry) in report.entries() {
            told.tell(&entry.finding);
        }
        told
    }
}

/// Text that no Markdown renderer reads as markup, a mention or a link, even in a table.
pub(crate) fn markdown_code(text: &str) -> String {
    let text = printable(text).replace('|', "\\|");
    let fence = "`".repeat(text.split(|c| c != '`').map(str::len).max().unwrap_or(0) + 1);
    let pad = if text.is_empty() || text.contains('`') { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}
