//! The files that a source offers to a build.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::file::File;
use super::folder::{Child, Entry, Folder, PathError};
use super::glob::Glob;
use super::source_ignore::SourceIgnore;
use crate::manifests::KUSTOMIZATION_NAMES;

const MOST_FILES: usize = 100_000;

/// A repository, a chart or an artifact. Paths start at its top.
#[derive(Clone)]
pub(super) enum Tree {
    Folder(Arc<Folder>),
    /// A Git repository as Flux packs it.
    Filtered(Arc<Folder>, Arc<SourceIgnore>),
    /// What an ArtifactGenerator has copied: each file, with the place that it came from.
    Artifact(Arc<BTreeMap<PathBuf, (Tree, PathBuf)>>),
}

/// Whether a listing enters links to folders.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Links {
    Followed,
    Skipped,
}

fn files_from<'f, T>(files: &'f BTreeMap<PathBuf, T>, folder: &'f Path) -> impl Iterator<Item = (&'f PathBuf, &'f T)> {
    let after = files.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
    after.take_while(move |(path, _)| path.starts_with(folder))
}

impl Tree {
    /// Without what `.sourceignore` files and these patterns name.
    pub(super) fn packed_by_flux(self, patterns: String) -> Self {
        let Self::Folder(folder) = self else { return self };
        let ignore = folder.ignores.get(patterns, |patterns| Arc::new(SourceIgnore::new(patterns)));
        Self::Filtered(folder, ignore)
    }

    pub(super) fn entry(&self, path: &Path) -> Result<Entry, PathError> {
        match self {
            Self::Folder(folder) => folder.entry(path),
            Self::Filtered(folder, ignore) => match folder.entry(path)? {
                Entry::File if ignore.hides(folder, path) => Err(PathError::Missing),
                entry => Ok(entry),
            },
            Self::Artifact(files) if files.contains_key(path) => Ok(Entry::File),
            Self::Artifact(files) => {
                files_from(files, path).next().map(|_| Entry::Folder(path.to_owned())).ok_or(PathError::Missing)
            }
        }
    }

    /// The folder's own path, if that is one.
    pub(super) fn folder(&self, path: &Path) -> Result<PathBuf, PathError> {
        if let Entry::Folder(real) = self.entry(path)? { Ok(real) } else { Err(PathError::Io("it is a file".into())) }
    }

    /// Whether something other than a folder has this name, readable or not.
    pub(super) fn has_file(&self, path: &Path) -> bool {
        !matches!(self.entry(path), Ok(Entry::Folder(_)) | Err(PathError::Missing | PathError::Submodule(_)))
    }

    pub(super) fn kustomizations_in(&self, folder: &Path) -> Vec<PathBuf> {
        // Flux packs no link, and then makes up a kustomization of all the folder's files.
        let is_packed =
            |path: &PathBuf| !matches!(self, Self::Filtered(folder, _) if folder.root.join(path).is_symlink());
        KUSTOMIZATION_NAMES
            .iter()
            .map(|name| folder.join(name))
            .filter(|path| self.has_file(path))
            .filter(is_packed)
            .collect()
    }

    pub(super) fn read(&self, path: &Path) -> Result<Arc<File>, PathError> {
        match self {
            Self::Folder(folder) | Self::Filtered(folder, _) => self.entry(path).and_then(|_| folder.read(path)),
            Self::Artifact(files) => files.get(path).ok_or(PathError::Missing).and_then(|(tree, path)| tree.read(path)),
        }
    }

    pub(super) fn list(&self, path: &Path) -> Result<Vec<Child>, PathError> {
        match self {
            Self::Folder(folder) => Ok(folder.list(path)?.to_vec()),
            Self::Filtered(folder, ignore) => {
                let is_kept = |child: &&Child| child.is_folder || !ignore.hides(folder, &child.path);
                Ok(folder.list(path)?.iter().filter(is_kept).cloned().collect())
            }
            Self::Artifact(files) => {
                let child = |file: &PathBuf| {
                    let path = path.join(file.strip_prefix(path).ok()?.iter().next()?);
                    Some(Child { is_folder: path != *file, path })
                };
                let mut children = Vec::from_iter(files_from(files, path).filter_map(|(file, _)| child(file)));
                children.dedup_by(|a, b| a.path == b.path);
                Ok(children)
            }
        }
    }

    /// The files below a folder, in name order. One may still turn out to be a link that cannot be read.
    pub(super) fn files_below(&self, folder: &Path, links: Links) -> Result<Vec<PathBuf>, PathError> {
        let (mut files, mut pending, mut met) = (Vec::new(), vec![folder.to_owned()], 0);
        while let Some(folder) = pending.pop() {
            for child in self.list(&folder)? {
                met += 1;
                if met > MOST_FILES {
                    return Err(PathError::TooMany);
                }
                if child.is_folder {
                    pending.push(child.path);
                    continue;
                }
                match self.entry(&child.path) {
                    Ok(Entry::Folder(_)) if links == Links::Followed => pending.push(child.path),
                    Ok(Entry::Folder(_)) | Err(PathError::Missing) => {}
                    _ => files.push(child.path),
                }
            }
        }
        files.sort();
        Ok(files)
    }

    /// What a pattern matches, name by name, as Go's `Glob` does. No link to a folder is entered.
    pub(super) fn matching(&self, pattern: &Path) -> Vec<Child> {
        let mut found = vec![Child { path: PathBuf::new(), is_folder: true }];
        for name in pattern {
            let glob = Glob::go(&name.to_string_lossy());
            let children = found
                .iter()
                .filter(|parent| parent.is_folder)
                .flat_map(|parent| self.list(&parent.path).unwrap_or_default());
            found = children.filter(|child| child.path.file_name().is_some_and(|name| glob.matches(name))).collect();
        }
        found
    }

    /// The name that reports give a path. In an artifact, that is where it was copied from.
    pub(super) fn shown(&self, path: &Path) -> String {
        let files = match self {
            Self::Folder(folder) | Self::Filtered(folder, _) => return folder.shown(path),
            Self::Artifact(files) => files,
        };
        let origin = |(copy, (tree, source)): (&PathBuf, &(Tree, PathBuf))| {
            let depth = copy.strip_prefix(path).ok()?.iter().count();
            Some(tree.shown(source.ancestors().nth(depth)?))
        };
        let first = files.get_key_value(path).or_else(|| files_from(files, path).next());
        first.and_then(origin).unwrap_or_else(|| path.display().to_string())
    }
}
