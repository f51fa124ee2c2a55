//! From an entry point to its units: the kustomizations, charts and plain files that it holds.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::checkout::Checkout;
use super::field::Field;
use super::file::File;
use super::folder::{Entry, PathError};
use super::helm::{self, Chart, Release};
use super::manifest::Manifest;
use super::problem::Problem;
use super::step::Step;
use super::tree::Tree;
use super::{Options, kustomize};
use crate::manifests::{
    Diagnostic, Inputs, KUSTOMIZATION_NAMES, Origin, ReadError, SourceFile, decoded, manifest_paths,
};

/// A path that was asked for.
pub(super) struct EntryPoint {
    pub(super) checkout: Arc<Checkout>,
    /// From the top of the checkout. Standard input has none.
    pub(super) path: Option<PathBuf>,
}

/// What is rendered by itself, unless Flux or Argo CD turns out to deploy it.
pub(super) struct Unit {
    /// The file, the kustomization or the `Chart.yaml`. A step that takes it for more than data deploys the unit.
    pub(super) file: Arc<File>,
    pub(super) content: Content,
    pub(super) checkout: Arc<Checkout>,
    /// Units of one scope are taken for one cluster's when a name is looked up.
    pub(super) scope: usize,
}

pub(super) enum Content {
    Kustomization(PathBuf),
    Chart(PathBuf),
    /// It is judged as it is without `--render`.
    Plain(SourceFile),
}

/// The units of some entry points, with what went wrong on the way.
#[derive(Default)]
pub(super) struct Units {
    pub(super) all: Vec<Unit>,
    pub(super) problems: Vec<Problem>,
    seen: HashSet<PathBuf>,
    scopes: indexmap::IndexSet<PathBuf>,
}

/// The file that makes a folder a kustomization or a chart.
fn head_of(tree: &Tree, folder: &Path) -> Option<PathBuf> {
    tree.kustomizations_in(folder)
        .into_iter()
        .next()
        .or_else(|| Some(folder.join("Chart.yaml")).filter(|path| tree.has_file(path)))
}

impl Units {
    pub(super) fn add(&mut self, entry: &EntryPoint, options: &Options) {
        let (tree, Some(path)) = (entry.checkout.tree(), &entry.path) else { return self.add_standard_input(entry) };
        if !tree.has_file(path) {
            return self.add_folder(entry, path, options);
        }
        let is_head = KUSTOMIZATION_NAMES.iter().chain(&["Chart.yaml"]).any(|name| path.ends_with(name));
        // A tool names the files that changed, and a patch or a template means nothing without its folder.
        let mut folders =
            path.ancestors().skip(1).take(if options.as_walked { usize::MAX } else { usize::from(is_head) });
        match folders.find_map(|folder| head_of(&tree, folder)) {
            Some(head) => self.add_built(entry, &head, !options.as_walked),
            None => self.add_plain(entry, path, !options.as_walked),
        }
    }

    fn add_folder(&mut self, entry: &EntryPoint, folder: &Path, options: &Options) {
        let (tree, root) = (entry.checkout.tree(), &entry.checkout.folder.root);
        if let Some(head) = head_of(&tree, folder) {
            return self.add_built(entry, &head, entry.path.as_deref() == Some(folder));
        }
        if !self.seen.insert(root.join(folder)) {
            return;
        }
        let (paths, errors, notices) = manifest_paths(&entry.checkout.folder.on_disk(folder), &options.excludes);
        self.problems.extend(errors.into_iter().map(Problem::Error).chain(notices.into_iter().map(Problem::Notice)));
        let mut heads = BTreeSet::new();
        for below in &paths {
            let path = folder.join(below);
            let parents = Vec::from_iter(path.ancestors().skip(1).take_while(|parent| *parent != folder));
            match (parents.iter().rev().find_map(|parent| head_of(&tree, parent)), tree.entry(&path)) {
                (Some(head), _) if heads.insert(head.clone()) => self.add_built(entry, &head, false),
                (Some(_), _) => {}
                (None, Ok(Entry::Folder(linked))) => self.add_folder(entry, &linked, options),
                (None, _) => self.add_plain(entry, &path, false),
            }
        }
    }

    fn read(&mut self, entry: &EntryPoint, path: &Path) -> Option<Arc<File>> {
        let folder = &entry.checkout.folder;
        let refused = |error: PathError| Problem::Error(Diagnostic::new(&folder.shown(path), error));
        let file = folder.read(path).map_err(|error| self.problems.push(refused(error))).ok()?;
        self.seen.insert(file.real.clone()).then_some(file)
    }

    /// `is_named` says that the user asked for this very folder.
    fn add_built(&mut self, entry: &EntryPoint, head: &Path, is_named: bool) {
        let Some(file) = self.read(entry, head) else { return };
        let folder = head.parent().unwrap_or(head).to_owned();
        // A component or a library is only ever a part of something else.
        let is_part = file
            .document()
            .is_ok_and(|root| root.get("kind").text() == "Component" || root.get("type").text() == "library");
        if is_named || !is_part {
            let content =
                if head.ends_with("Chart.yaml") { Content::Chart(folder) } else { Content::Kustomization(folder) };
            self.push(entry, head, file, content);
        }
    }

    fn add_plain(&mut self, entry: &EntryPoint, path: &Path, is_named: bool) {
        let Some(file) = self.read(entry, path) else { return };
        let origin =
            Origin::File { absolute: entry.checkout.folder.in_checkout(path), relative: path.to_owned(), is_named };
        match decoded(&file.bytes) {
            Ok(text) => self.push(entry, path, file.clone(), Content::Plain(SourceFile::new(&file.name, origin, text))),
            Err(ReadError::Encrypted) if !is_named => {}
            Err(error) => self.problems.push(Problem::Error(Diagnostic::new(&file.name, error))),
        }
    }

    fn add_standard_input(&mut self, entry: &EntryPoint) {
        let inputs = Inputs::read(&["-".into()]);
        self.problems.extend(inputs.errors.into_iter().map(Problem::Error));
        for source in inputs.files {
            let file = Arc::new(File::new(&source.name, "-".into(), source.text.clone().into_bytes(), None));
            self.push(entry, Path::new(""), file, Content::Plain(source));
        }
    }

    /// Bootstrapping puts a folder `flux-system` into each cluster's own, so that tells the clusters of a walk apart.
    fn push(&mut self, entry: &EntryPoint, path: &Path, file: Arc<File>, content: Content) {
        let (tree, top) = (entry.checkout.tree(), entry.path.clone().unwrap_or_default());
        let is_cluster = |folder: &&Path| folder.starts_with(&top) && tree.folder(&folder.join("flux-system")).is_ok();
        let cluster = path.ancestors().skip(1).find(is_cluster).unwrap_or(&top);
        let (scope, _) = self.scopes.insert_full(entry.checkout.folder.root.join(cluster));
        self.all.push(Unit { file, content, checkout: entry.checkout.clone(), scope });
    }
}

impl Unit {
    /// As the first link of a chain.
    pub(super) fn shown(&self) -> String {
        match &self.content {
            Content::Kustomization(folder) | Content::Chart(folder) => self.checkout.folder.shown(folder),
            Content::Plain(_) => self.file.name.to_string(),
        }
    }

    /// Of a plain file, only the objects that may be followed or looked up are needed.
    pub(super) fn render(&self, step: &mut Step) -> Result<Vec<Manifest>, Problem> {
        let (tree, at) = (self.checkout.tree(), self.file.whole());
        match &self.content {
            Content::Kustomization(folder) => kustomize::build_folder(step, &tree, folder, &at),
            Content::Chart(folder) => helm::template(
                step,
                &Chart::in_folder(&tree, folder, &at)?,
                Release::new(&at, String::new(), String::new()),
            ),
            Content::Plain(source) => {
                let may_matter = ["fluxcd", "argoproj", "helm.", "ConfigMap", "Secret"]
                    .iter()
                    .any(|word| source.text.contains(word));
                // What cannot be read gets its error when the file is judged.
                let documents =
                    if may_matter { self.file.documents().unwrap_or_default() } else { Vec::<Field>::new() };
                Ok(documents
                    .iter()
                    .flat_map(|document| Manifest::all_at(document, &self.file.name, &self.file.name))
                    .collect())
            }
        }
    }
}
