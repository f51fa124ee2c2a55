//! The rendering of one entry point, or of one object that deploys others.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::catalog::{Answer, Catalog, Name, Query};
use super::checkout::Checkout;
use super::fetch::Fetcher;
use super::field::Field;
use super::file::File;
use super::folder::{Folder, PathError};
use super::manifest::Manifest;
use super::problem::Problem;
use super::tree::Tree;
use super::{Audience, Renderer, url};
use crate::values::text::quoted;

/// What one step gave, and what that depends on.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) manifests: Vec<Manifest>,
    pub(super) problems: Vec<Problem>,
    pub(super) files: Vec<Arc<File>>,
    /// Those of them that it took for objects, patches, a kustomization or a chart, and not for mere data.
    pub(super) deployed: Vec<PathBuf>,
    /// If one of these gets another answer, the step is taken again.
    pub(super) queries: Vec<(Query, Answer)>,
}

/// All that a step may use. It notes what is read and looked up.
pub(super) struct Step<'r> {
    pub(super) renderer: &'r Renderer,
    pub(super) checkout: &'r Checkout,
    pub(super) audience: &'r Audience,
    catalog: &'r Catalog,
    scope: usize,
    /// For each kustomization that configures plugins, what it gave, or nothing while it is being built.
    pub(super) plugin_builds: HashMap<String, Option<Vec<Field>>>,
    outcome: Outcome,
}

/// `at` is the field that holds the path.
pub(super) fn path_problem(at: &Field, path: &str, error: &PathError) -> Problem {
    if matches!(error, PathError::Missing) && has_placeholder(path) {
        return Problem::unsettled(at, &quoted(path));
    }
    let message = format!("{} {error}", quoted(path));
    if matches!(error, PathError::Submodule(_)) {
        Problem::unrendered(at, message)
    } else {
        Problem::error(at, message)
    }
}

pub(super) fn has_placeholder(text: &str) -> bool {
    text.contains("${") || text.contains("ENC[")
}

impl<'r> Step<'r> {
    pub(super) fn new(
        renderer: &'r Renderer,
        checkout: &'r Checkout,
        audience: &'r Audience,
        catalog: &'r Catalog,
        scope: usize,
    ) -> Self {
        Self {
            renderer,
            checkout,
            audience,
            catalog,
            scope,
            plugin_builds: HashMap::new(),
            outcome: Outcome::default(),
        }
    }

    /// Takes the step. `subject` names what is rendered, in messages.
    pub(super) fn take(
        mut self,
        subject: &str,
        render: impl FnOnce(&mut Self) -> Result<Vec<Manifest>, Problem>,
    ) -> Outcome {
        match render(&mut self) {
            Ok(manifests) => self.outcome.manifests = manifests,
            Err(problem) => self.report(problem),
        }
        let has_objects = !self.outcome.manifests.is_empty();
        self.outcome.problems =
            self.outcome.problems.into_iter().map(|problem| problem.of(subject, has_objects)).collect();
        self.outcome
    }

    /// For a problem that leaves something to render.
    pub(super) fn report(&mut self, problem: Problem) {
        self.outcome.problems.push(problem);
    }

    /// `at` is the field that leads to the file.
    pub(super) fn read(&mut self, tree: &Tree, path: &Path, at: &Field) -> Result<Arc<File>, Problem> {
        let file = tree.read(path).map_err(|error| path_problem(at, &tree.shown(path), &error))?;
        self.outcome.files.push(file.clone());
        Ok(file)
    }

    pub(super) fn note_deployed(&mut self, file: &File) {
        self.outcome.deployed.push(file.real.clone());
    }

    pub(super) fn look_up(&mut self, kind: &str, namespace: &str, name: &str) -> Answer {
        let name = Name { kind: kind.to_owned(), name: name.to_owned() };
        let query = Query { name, namespace: namespace.to_owned(), scope: self.scope };
        let answer = self.catalog.answer(&query);
        self.outcome.queries.push((query, answer.clone()));
        answer
    }

    /// The means to fetch a URL, or why it is not fetched. `what` is such as `the chart web of`.
    pub(super) fn fetcher(&self, what: &str, url: &str, at: &Field) -> Result<&'r Fetcher, Problem> {
        let shown = url::shown(url);
        if has_placeholder(url) {
            return Err(Problem::unsettled(at, &quoted(&shown)));
        }
        if !url::is_fetchable(url) {
            let message = format!("{what} {} is at no URL that can be fetched; map it with --source", quoted(&shown));
            return Err(Problem::unrendered(at, message));
        }
        self.renderer.fetcher.as_ref().ok_or_else(|| {
            Problem::unrendered(
                at,
                format!("{what} {shown} is not in the checkout; pass --online, or --source URL=FOLDER"),
            )
        })
    }

    /// The files of another Git repository.
    pub(super) fn fetch_repository(&self, url: &str, revision: &str, at: &Field) -> Result<Tree, Problem> {
        if url.starts_with("oci://") {
            return Err(Problem::unrendered(
                at,
                format!("the artifact {} is not in the checkout; pass --source URL=FOLDER", url::shown(url)),
            ));
        }
        let fetcher = self.fetcher("the repository", url, at)?;
        if revision.contains(['*', '<', '>', '~', '^', ' ', '$', ':']) || revision.ends_with(".x") {
            let message =
                format!("the revision {} names no one commit; map the repository with --source", quoted(revision));
            return Err(Problem::unrendered(at, message));
        }
        let download = fetcher
            .repository(url, revision)
            .map_err(|error| error.at(at, |said| said.replace(url, &url::shown(url))))?;
        Ok(Tree::Folder(Arc::new(Folder::fetched(&download.path, &url::normalized(url), at))))
    }

    /// For a source on this disk that is pinned to another revision than may be there.
    pub(super) fn report_pin(&mut self, at: &Field, pin: &Field) {
        let (field, revision) = (pin.path(), quoted(&pin.text()));
        self.report(Problem::unrendered(
            at,
            format!("`{field}` pins {revision}; the checkout's own files were judged in its place"),
        ));
    }
}
