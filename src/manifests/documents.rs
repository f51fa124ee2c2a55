//! From a file's text to its documents, and what sort each one is.

use rayon::prelude::*;

use super::kustomize::{self, Kustomizations};
use super::unrendered::{Deployer, Unrendered};
use super::{
    Counts, Diagnostic, Found, Origin, ReadOptions, SourceFile, Visited, placeholders, template, terraform, uncovered,
};
use crate::document::Node;
use crate::yaml::{self, Chunk, Dialect, Lines, SyntaxError};

/// Reads one file, and hands each object that matters to `visit`.
pub(super) struct FileReader<'a, T> {
    pub(super) file: &'a SourceFile,
    pub(super) lines: &'a Lines<'a>,
    pub(super) reading: &'a ReadOptions,
    /// For each kustomize build that holds the file, the namespace that it sets, if it sets one.
    pub(super) namespaces: Vec<Option<&'a str>>,
    visit: &'a (dyn Fn(&Found) -> T + Sync),
}

pub(super) fn visit_file<T: Send>(
    file: &SourceFile,
    reading: &ReadOptions,
    kustomizations: &Kustomizations,
    progress: &(dyn Fn(usize) + Sync),
    visit: &(dyn Fn(&Found) -> T + Sync),
) -> Visited<T> {
    if !reading.looks_in(&file.text) {
        return Visited::default();
    }
    if let Some(patch) = kustomizations.patch(file) {
        return Visited::skipped().having_met(patch.overlay(file, reading));
    }
    let namespaces = kustomizations.namespaces_of(file);
    let reader = FileReader { file, lines: &Lines::new(&file.text), reading, namespaces, visit };
    if matches!(file.origin, Origin::Cluster) {
        return reader.page();
    }
    let read = |chunk: Result<Chunk, SyntaxError>| match chunk {
        Ok(chunk) if !reading.looks_in(chunk.text) => Visited::default(),
        Ok(chunk) => {
            progress(chunk.text.len());
            reader.document(chunk)
        }
        Err(error) => reader.unreadable(&file.text, 0, &error),
    };
    let mut all = yaml::split(&file.text).into_par_iter().map(read).reduce(Visited::default, Visited::then);
    // A template breaks in many of its documents, for one reason.
    if let Some(offset) = all.sightings.template.take() {
        all.errors.push(reader.diagnostic(offset, template::MESSAGE));
    }
    let chart = template::chart_of(file, !all.errors.is_empty());
    all = all.having_met(chart);
    if all.counts.objects == 0 && !all.sightings.has_container && all.errors.is_empty() {
        let state = if all.counts.skipped == 0 { "is empty" } else { "holds no Kubernetes object" };
        match file.origin {
            Origin::Stream => {
                let message = format!("standard input {state}; did the command before the pipe fail?");
                all.errors.push(Diagnostic::new(&file.name, message));
            }
            Origin::File { is_named: true, .. } if all.notices.is_empty() => {
                all.notices.push(Diagnostic::new(&file.name, format!("the file {state}, so nothing in it is judged")));
            }
            _ => {}
        }
    }
    all
}

impl<T: Send> FileReader<'_, T> {
    pub(super) fn diagnostic(&self, offset: usize, message: impl ToString) -> Diagnostic {
        match self.file.built() {
            // The offset is in a text that nobody has.
            Some(built) => built.trace.spot("").diagnostic(message),
            None => Diagnostic::at(&self.file.name, self.lines.position(offset), message),
        }
    }

    pub(super) fn error(&self, offset: usize, message: impl ToString) -> Visited<T> {
        Visited { errors: vec![self.diagnostic(offset, message)], ..Visited::default() }
    }

    /// A walk passes over another tool's file, if that plainly holds no kind which matters.
    fn unreadable(&self, text: &str, start: usize, error: &SyntaxError) -> Visited<T> {
        let is_template = template::is_template(text, error.offset.saturating_sub(start));
        let is_json = self.file.path().and_then(|path| path.extension()).is_some_and(|extension| extension == "json");
        let is_foreign = is_template || (is_json && (text.contains("//") || text.contains("/*"))) || !error.is_invalid;
        // In flow style or JSON, `kind` need not start a line.
        let names_kind_inline = || {
            !is_template && text.contains("kind") && self.reading.kinds.iter().any(|kind| text.contains(&*kind.name))
        };
        if is_foreign
            && !self.file.is_named()
            && !template::may_hold_checked_kind(text, self.reading)
            && !names_kind_inline()
        {
            return Visited::skipped();
        }
        if is_template { Visited::template(error.offset) } else { self.error(error.offset, error) }
    }

    fn document(&self, chunk: Chunk) -> Visited<T> {
        let mut document = match chunk.read(Dialect::Kubectl) {
            Ok(Some(document)) if document.root().content().is_some() => document,
            Ok(_) => return Visited::default(),
            Err(error) => return self.unreadable(chunk.text, chunk.offset, &error),
        };
        if terraform::is_terraform(document.root()) {
            return terraform::visit(self, document.root()).in_container();
        }
        placeholders::mark(&mut document, chunk.text, &self.file.text, &self.reading.vars);
        let root = document.root();
        if self.is_kustomization(root) {
            return Visited::skipped().having_met(kustomize::overlay(self.file, root, self.lines, self.reading));
        }
        if root.is_list() && self.file.is_named() && root.children().any(|item| item.get("kind").is_written()) {
            let message = "kubectl reads no top-level list; put the objects under `items` in a `kind: List`";
            return self.error(root.span().start, message);
        }
        let mut visited = self.objects_in(chunk, root);
        let refusal = if visited.counts.judged > 0 { chunk.refusal() } else { None };
        for error in refusal.into_iter().chain(chunk.lost_separator()) {
            visited.notices.push(self.diagnostic(error.offset, &error));
        }
        visited
    }

    fn is_kustomization(&self, root: Node) -> bool {
        let has_its_group =
            root.get("apiVersion").written().is_some_and(|version| version.starts_with("kustomize.config.k8s.io/"));
        let has_its_name = kustomize::is_kustomization(self.file) && !root.at(&["metadata", "name"]).is_written();
        // kubectl sends the items of a list, whatever the list's own type is.
        (has_its_group || has_its_name) && !root.get("items").is_list()
    }

    /// Counts an object, and visits it if its kind matters.
    pub(super) fn offer(&self, found: &Found) -> Visited<T> {
        let mut visited = Visited { counts: Counts { objects: 1, ..Counts::default() }, ..Visited::default() };
        if self.reading.visits_all || self.reading.kinds.contains(&found.object.kind) {
            visited.results.push((self.visit)(found));
            visited.counts.judged = 1;
        }
        if let Some((topic, message)) = uncovered::notice(&found.object, self.reading) {
            visited.sightings.repeated.insert(topic, (found.diagnostic(message), 1));
        }
        if matches!(self.file.origin, Origin::Built(_) | Origin::Cluster) {
            return visited;
        }
        let deployer =
            Deployer::of(&found.object.kind).map(|deployer| Unrendered::deployer(deployer, found.diagnostic("")));
        let transformer = found.object.kind.is_core("NamespaceTransformer").then(|| kustomize::transformer(found));
        visited.having_met(deployer.or(transformer))
    }
}
