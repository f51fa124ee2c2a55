//! `--format text`, in the manner of rustc.

use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use indexmap::IndexSet;

use super::grouping::{self, Cause};
use super::{Report, ToldRules};
use crate::document::Span;
use crate::document::pointer::field_path;
use crate::manifests::Diagnostic;
use crate::model::{Outcome, Related};
use crate::policy::PolicyError;
use crate::values::text::{counted, is_disruptive, printable};
use crate::yaml::{Lines, Position};

/// Of a longer line, only this many bytes around the field are shown.
const WIDEST_EXCERPT: usize = 160;
/// The objects, and the different helps, that are shown for one cause.
const MOST_LISTED: usize = 10;

/// A source line, and the field on it.
pub(crate) struct Excerpt {
    line: String,
    field: Range<usize>,
    is_whole: bool,
}

impl Excerpt {
    pub(super) fn new(lines: &Lines, span: Span) -> Self {
        let text = lines.text();
        let start = text.floor_char_boundary(span.start);
        let (_, line) = lines.line_of(start);
        let is_whole = start - line.start <= WIDEST_EXCERPT;
        let from = if is_whole { line.start } else { text.floor_char_boundary(start - WIDEST_EXCERPT / 4) };
        let to = text.floor_char_boundary(line.end.min(start + WIDEST_EXCERPT));
        let end = text.floor_char_boundary(span.end.clamp(start, to));
        let shown = |part: &str| part.trim_end_matches('\r').replace(|c| is_disruptive(c) && c != '\t', "\u{fffd}");
        let (before, field, after) = (shown(&text[from..start]), shown(&text[start..end]), shown(&text[end..to]));
        Self { field: before.len()..before.len() + field.trim_end().len(), line: before + &field + &after, is_whole }
    }
}

fn located<'a>(
    group: Group<'a>,
    file: &'a str,
    position: Option<Position>,
    excerpt: Option<&'a Excerpt>,
    label: &'a str,
) -> Group<'a> {
    let origin = Origin::path(printable(file));
    let Some(position) = position else { return if file.is_empty() { group } else { group.element(origin) } };
    let origin = origin.line(position.line).char_column(position.column);
    let Some(excerpt) = excerpt else { return group.element(origin) };
    let caret = AnnotationKind::Primary.span(excerpt.field.clone()).label((!label.is_empty()).then_some(label));
    let snippet = Snippet::source(&excerpt.line).line_start(position.line).annotation(caret);
    if excerpt.is_whole { group.element(snippet.path(printable(file))) } else { group.element(origin).element(snippet) }
}

fn in_clusters<'c>(clusters: impl IntoIterator<Item = &'c &'c str>) -> String {
    let names = Vec::from_iter(clusters.into_iter().copied()).join(", ");
    if names.is_empty() { names } else { format!(", in {names}") }
}

/// A note for each further object that a cause reaches. Past a few, one note has the rest.
fn also_reached(cause: &Cause) -> Vec<String> {
    let listed = cause.reached.iter().take(MOST_LISTED).skip(1);
    let mut notes = Vec::from_iter(listed.map(|(object, clusters)| format!("also {object}{}", in_clusters(clusters))));
    if cause.reached.len() > MOST_LISTED {
        let clusters = IndexSet::<_>::from_iter(cause.reached.values().skip(MOST_LISTED).flatten());
        let more = counted(cause.reached.len() - MOST_LISTED, "more object");
        notes.push(format!("also {more}{}; --format json lists each", in_clusters(clusters)));
    }
    notes
}

pub(crate) struct Printer<'w> {
    out: &'w mut dyn Write,
    renderer: Renderer,
}

impl<'w> Printer<'w> {
    pub(crate) fn new(out: &'w mut dyn Write, uses_colour: bool) -> Self {
        Self { out, renderer: if uses_colour { Renderer::styled() } else { Renderer::plain() } }
    }

    fn render(&mut self, group: Group) -> io::Result<()> {
        writeln!(self.out, "{}\n", self.renderer.render(&[group]))
    }

    pub(crate) fn diagnostics(&mut self, errors: &[Diagnostic], notices: &[Diagnostic]) -> io::Result<()> {
        notices.iter().try_for_each(|notice| self.diagnostic(notice, false))?;
        errors.iter().try_for_each(|error| self.diagnostic(error, true))
    }

    fn diagnostic(&mut self, diagnostic: &Diagnostic, is_error: bool) -> io::Result<()> {
        let message = match diagnostic.position {
            None if !diagnostic.file.is_empty() => format!("{}: {}", diagnostic.file, diagnostic.message),
            _ => diagnostic.message.clone(),
        };
        let title = if is_error { Level::ERROR } else { Level::NOTE }.primary_title(printable(&message));
        self.render(located(
            Group::with_title(title),
            if diagnostic.position.is_some() { &diagnostic.file } else { "" },
            diagnostic.position,
            None,
            "",
        ))
    }

    pub(crate) fn mistakes(&mut self, error: &PolicyError) -> io::Result<()> {
        let lines = Lines::new(&error.text);
        for found in &error.mistakes {
            let excerpt = Excerpt::new(&lines, found.mistake.span);
            let group = Group::with_title(Level::ERROR.primary_title(printable(&found.mistake.message)));
            let group = located(group, &error.file, Some(found.position), Some(&excerpt), "");
            self.render(group.element(Level::HELP.message(printable(&found.mistake.help))))?;
        }
        Ok(())
    }

    fn entry(&mut self, cause: &Cause) -> io::Result<()> {
        let (identity, entry, finding) = (cause.identity, cause.entry, &cause.entry.finding);
        let level = match finding.outcome {
            Outcome::Deny | Outcome::Unknown => Level::ERROR,
            Outcome::Warn => Level::WARNING,
            Outcome::Audit | Outcome::Mutated | Outcome::Excepted => Level::NOTE,
        };
        let title =
            level.with_name(finding.outcome.name()).primary_title(printable(&finding.message)).id(&*finding.check);
        let field = printable(&finding.field()).into_owned();
        let mut context = identity.described();
        if entry.excerpt.is_none() {
            context.push_str(&format!(", field {field}"));
        }
        if !finding.rule.is_empty() {
            context.push_str(&format!(", rule {}", finding.rule));
        }
        context.push_str(&in_clusters(cause.reached.values().take(1).flatten()));
        let helps = cause.helps.iter().take(MOST_LISTED).map(|help| (*help).to_owned()).collect();
        let (name, advice) = match finding.outcome {
            Outcome::Mutated => ("repair", helps),
            Outcome::Excepted => ("exception", vec![finding.exceptions.join(", ")]),
            _ => ("help", helps),
        };
        let mut group =
            located(Group::with_title(title), entry.file(identity), entry.position, entry.excerpt.as_deref(), &field)
                .element(Level::NOTE.message(printable(&context)));
        group =
            group.elements(also_reached(cause).iter().map(|note| Level::NOTE.message(printable(note).into_owned())));
        if let Some(Related { pointer, note }) = finding.related.as_deref() {
            let file = Some(entry.related_file(identity)).filter(|file| *file != entry.file(identity));
            let line =
                entry.related_position.map(|position| format!(", on line {}", position.line)).unwrap_or_default()
                    + &file.map(|file| format!(" in {file}")).unwrap_or_default();
            let text = printable(&format!("{}{line}: {note}", field_path(pointer))).into_owned();
            group = group.element(Level::NOTE.message(text));
        }
        self.render(group.elements(advice.iter().map(|advice| Level::HELP.with_name(name).message(printable(advice)))))
    }

    pub(crate) fn report(&mut self, report: &Report) -> io::Result<()> {
        let mut totals = HashMap::<Outcome, usize>::new();
        for cause in grouping::causes(report) {
            *totals.entry(cause.entry.finding.outcome).or_default() += 1;
            if cause.entry.finding.outcome != Outcome::Excepted || report.fails(cause.entry) {
                self.entry(&cause)?;
            }
        }
        let ToldRules(told) = ToldRules::of(report);
        for (rule, purpose) in &told {
            writeln!(self.out, "rule {rule}: {purpose}")?;
        }
        if !told.is_empty() {
            writeln!(self.out)?;
        }
        self.diagnostics(&report.errors, &report.notices)?;

        let counts = report.counts;
        let mut found: Vec<_> = Outcome::ALL
            .iter()
            .filter_map(|outcome| Some(format!("{} {}", totals.get(outcome)?, outcome.name())))
            .collect();
        if !report.errors.is_empty() {
            found.push(counted(report.errors.len(), "error"));
        }
        let rest = [
            (counts.objects - counts.judged, "of other kinds"),
            (counts.skipped, "skipped"),
            (counts.not_rendered, if counts.was_rendered { "not rendered" } else { "HelmRelease not rendered" }),
        ];
        let rest: Vec<_> =
            rest.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}")).collect();
        let place = if counts.files > 0 { format!(" in {}", counted(counts.files, "file")) } else { String::new() };
        let rest = if rest.is_empty() { String::new() } else { format!(" ({})", rest.join(", ")) };
        let found = if found.is_empty() { "no findings".to_owned() } else { found.join(", ") };
        writeln!(self.out, "{} checked{place}{rest}: {found}", counted(counts.judged, "object"))
    }
}
