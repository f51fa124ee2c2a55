//! The earlier versions of objects, so that each is judged as an update.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Diagnostic, Found, Inputs, Origin, ReadOptions, SourceFile, git};
use crate::document::Document;
use crate::kinds::{Kind, Object};

type ObjectKey = (Kind<'static>, Option<String>, String);

#[derive(Default)]
struct Copies {
    all: Vec<Document<'static>>,
    /// Places in `all`.
    by_path: HashMap<PathBuf, usize>,
    /// Whether one of them is still rendered where it was. Any other copy is then new, and has not moved.
    has_stayed: bool,
}

/// The objects that `--baseline` gives.
#[derive(Default)]
pub(crate) struct Baseline(HashMap<ObjectKey, Copies>);

/// An object with only a `generateName` is always new.
fn identity(object: &Object) -> Option<ObjectKey> {
    let name = object.metadata.get("name").written().filter(|name| !name.is_empty())?;
    Some((object.kind.to_static(), object.shown_namespace().map(str::to_owned), name.to_owned()))
}

/// The files that `--baseline` names.
pub(crate) struct EarlierFiles {
    inputs: Inputs,
    /// Whether they are all of a repository, at a revision.
    is_revision: bool,
    is_one_file: bool,
}

impl EarlierFiles {
    pub(crate) fn revision_in(place: &Path) -> Option<&str> {
        place.to_str()?.strip_prefix("git:")
    }

    /// What the same entry points deployed before. What did not build then is judged as new.
    pub(crate) fn rendered(mut inputs: Inputs) -> Self {
        inputs.errors.clear();
        Self { inputs, is_revision: false, is_one_file: false }
    }

    /// `place` is a path, or `git:REVISION` in the repository that holds `near`.
    pub(crate) fn read(place: &Path, near: &Path) -> Result<Self, Diagnostic> {
        let revision = Self::revision_in(place);
        let inputs = match revision {
            Some(revision) => {
                let folder = near.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new("."));
                let files = git::manifests_at(revision, folder);
                Inputs::of(files.map_err(|error| Diagnostic::new(&place.display().to_string(), error))?)
            }
            None if place.read_dir().is_ok_and(|mut entries| entries.next().is_none()) => Inputs::default(),
            None => Inputs::read(&[place.to_owned()]),
        };
        Ok(Self { inputs, is_revision: revision.is_some(), is_one_file: place.is_file() })
    }

    /// The errors of a visit that fail the run. In a tree, a broken old file must not fail the change that mends it.
    pub(crate) fn fatal(&self, errors: Vec<Diagnostic>) -> Result<(), Vec<Diagnostic>> {
        if !self.inputs.errors.is_empty() || (self.is_one_file && !errors.is_empty()) { Err(errors) } else { Ok(()) }
    }

    /// As `narrow_to`, for one of many clusters. What it takes over from another is new to it.
    pub(crate) fn part_for(&self, now: &Inputs) -> Self {
        let is_own =
            |file: &&SourceFile| !self.is_revision || file.path().is_some_and(|path| now.selection.holds(path));
        let mut inputs = Inputs::of(self.inputs.files.iter().filter(is_own).cloned().collect());
        (inputs.errors, inputs.kustomizations) = (self.inputs.errors.clone(), self.inputs.kustomizations.clone());
        Self { inputs, ..*self }
    }

    /// The earlier state of just these inputs. The rest of a repository may be for other clusters.
    pub(crate) fn narrow_to(&mut self, now: &Inputs) -> &Inputs {
        if self.is_revision {
            self.inputs.files.retain(|file| file.path().is_some_and(|path| now.selection.holds(path)));
        }
        &self.inputs
    }
}

impl Baseline {
    /// `now` are the inputs that it is the baseline of.
    pub(crate) fn read(files: &EarlierFiles, now: &Inputs, reading: &ReadOptions) -> Result<Self, Vec<Diagnostic>> {
        let inputs = &files.inputs;
        let visited = inputs.visit(reading, &|_| {}, |found| {
            let path = match &found.file.origin {
                Origin::File { absolute, relative, .. } => if files.is_revision { absolute } else { relative }.clone(),
                Origin::Built(built) => PathBuf::from(&built.chain),
                _ => PathBuf::new(),
            };
            Some((identity(&found.object)?, path, found.object.root.to_document()))
        });
        files.fatal(visited.errors)?;
        let mut baseline = Self::default();
        for (identity, path, document) in visited.results.into_iter().flatten() {
            let copies = baseline.0.entry(identity).or_default();
            copies.by_path.insert(path, copies.all.len());
            copies.all.push(document);
        }
        if now.is_rendered() {
            let has_stayed = |found: &Found| {
                identity(&found.object)
                    .filter(|key| baseline.0.get(key).is_some_and(|copies| copies.at_place_of(found).is_some()))
            };
            for key in now.collect(reading, has_stayed) {
                baseline.0.entry(key).or_default().has_stayed = true;
            }
        }
        Ok(baseline)
    }

    /// The copy at the same path, or that the same chain of builds made, else the only copy.
    pub(crate) fn of(&self, found: &Found) -> Option<&Document<'static>> {
        if self.0.is_empty() {
            return None;
        }
        let copies = self.0.get(&identity(&found.object)?)?;
        copies.all.get(copies.at_place_of(found).or((copies.all.len() == 1 && !copies.has_stayed).then_some(0))?)
    }
}

impl Copies {
    fn at_place_of(&self, found: &Found) -> Option<usize> {
        let paths = match &found.file.origin {
            // A baseline folder may mirror any folder above the file, down to the one that was walked.
            Origin::File { absolute, relative, .. } => {
                let tails = absolute.ancestors().filter_map(|folder| absolute.strip_prefix(folder).ok());
                let mut paths: Vec<_> = tails.filter(|tail| tail.ends_with(relative)).collect();
                paths.push(absolute);
                paths.reverse();
                paths
            }
            Origin::Built(built) => vec![Path::new(&built.chain)],
            _ => Vec::new(),
        };
        paths.into_iter().find_map(|path| self.by_path.get(path).copied())
    }
}
