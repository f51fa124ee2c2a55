//! From paths to files.

use std::collections::{BTreeSet, HashSet};
use std::path::{Component, Path, PathBuf};

use ignore::WalkBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::kustomize::FILE_NAMES;
use super::{Diagnostic, Origin, ReadError, SourceFile};

/// A file to read, or `-`.
#[derive(Clone)]
pub(super) struct InputPath {
    path: PathBuf,
    relative: PathBuf,
    pub(super) is_named: bool,
}

/// The path from the root, without `.` and `..`. It need not exist, and only a link before `..` is followed.
pub(crate) fn normalized(path: &Path) -> PathBuf {
    let mut parts = PathBuf::new();
    for part in std::path::absolute(path).as_deref().unwrap_or(path).components() {
        match part {
            Component::ParentDir => {
                if parts.is_symlink() {
                    parts = parts.canonicalize().unwrap_or(parts);
                }
                parts.pop();
            }
            part => parts.push(part),
        }
    }
    parts
}

impl InputPath {
    fn is_stdin(&self) -> bool {
        self.path == Path::new("-")
    }

    pub(super) fn name(&self) -> String {
        if self.is_stdin() {
            "<stdin>".to_owned()
        } else {
            self.path.strip_prefix(".").unwrap_or(&self.path).display().to_string()
        }
    }

    pub(super) fn read(self) -> Result<SourceFile, ReadError> {
        if self.is_stdin() {
            return SourceFile::decode(&self.name(), Origin::Stream, std::io::stdin(), 0);
        }
        let origin =
            Origin::File { absolute: normalized(&self.path), relative: self.relative.clone(), is_named: self.is_named };
        SourceFile::open(&self.name(), origin, &self.path)
    }
}

pub(super) fn is_manifest_name(path: &Path) -> bool {
    // A file that is called just `.yaml` is applied too.
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let has_extension =
        |wanted: &&str| name.rsplit_once('.').is_some_and(|(_, extension)| extension.eq_ignore_ascii_case(wanted));
    ["yaml", "yml", "json"].iter().any(has_extension) || path.ends_with("Kustomization")
}

fn exclusions(patterns: &[String], errors: &mut Vec<Diagnostic>) -> Gitignore {
    let mut builder = GitignoreBuilder::new("");
    for pattern in patterns {
        if let Err(error) = builder.add_line(None, pattern.strip_prefix("./").unwrap_or(pattern)) {
            errors.push(Diagnostic::new("--exclude", error));
        }
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

pub(super) fn find(
    paths: &[PathBuf],
    excludes: &[String],
    errors: &mut Vec<Diagnostic>,
    notices: &mut Vec<Diagnostic>,
) -> Vec<InputPath> {
    let excluded = exclusions(excludes, errors);
    let mut found = Vec::new();
    for path in paths {
        if path.is_dir() {
            for file in deployable_files(path, &excluded, Links::Followed, errors, notices) {
                found.push(InputPath {
                    relative: file.strip_prefix(path).unwrap_or(&file).to_owned(),
                    path: file,
                    is_named: false,
                });
            }
        } else if !path.ancestors().any(|part| excluded.matched(part, part != path).is_ignore()) {
            found.push(InputPath {
                path: path.clone(),
                relative: path.file_name().unwrap_or_default().into(),
                is_named: true,
            });
        }
    }
    if paths.len() > 1 {
        let mut seen = HashSet::new();
        found.retain(|entry| seen.insert(normalized(&entry.path)));
    }
    found
}

/// The manifests below a folder, and the links there that lead to folders, with the errors and the notices of the walk.
/// Paths start at that folder. No link is followed.
pub(crate) fn manifest_paths(folder: &Path, excludes: &[String]) -> (Vec<PathBuf>, Vec<Diagnostic>, Vec<Diagnostic>) {
    let (mut errors, mut notices) = (Vec::new(), Vec::new());
    let excluded = exclusions(excludes, &mut errors);
    let files = deployable_files(folder, &excluded, Links::Listed, &mut errors, &mut notices);
    (files.iter().filter_map(|file| file.strip_prefix(folder).ok()).map(Path::to_owned).collect(), errors, notices)
}

/// The paths that a run was given, and the patterns that it leaves out.
#[derive(Default)]
pub(super) struct Selection {
    /// Each as it was given, and from the root.
    paths: Vec<(PathBuf, PathBuf)>,
    excluded: Option<Gitignore>,
}

impl Selection {
    pub(super) fn new(paths: &[PathBuf], excludes: &[String]) -> Self {
        let paths = paths.iter().map(|path| (path.clone(), normalized(path))).collect();
        Self { paths, excluded: Some(exclusions(excludes, &mut Vec::new())) }
    }

    /// Whether the run would read a file at this absolute path, which need not exist.
    pub(super) fn holds(&self, file: &Path) -> bool {
        self.paths.iter().any(|(given, absolute)| {
            let is_kept = |below: &Path| {
                !self.excluded.as_ref().is_some_and(|excluded| is_left_out(excluded, given, &given.join(below)))
            };
            file.strip_prefix(absolute).is_ok_and(is_kept)
        })
    }
}

/// Whether a file, or a folder between it and the walked one, is excluded.
fn is_left_out(excluded: &Gitignore, root: &Path, file: &Path) -> bool {
    file.ancestors().take_while(|part| *part != root).any(|part| is_excluded(excluded, root, part, part != file))
}

/// A pattern may start at the walked folder or at the current one.
fn is_excluded(excluded: &Gitignore, root: &Path, path: &Path, is_folder: bool) -> bool {
    [path, path.strip_prefix(root).unwrap_or(path)].iter().any(|path| excluded.matched(path, is_folder).is_ignore())
}

/// The manifests below a folder. What is committed is deployed, so `.gitignore` hides only what is not.
fn deployable_files(
    root: &Path,
    excluded: &Gitignore,
    links: Links,
    errors: &mut Vec<Diagnostic>,
    notices: &mut Vec<Diagnostic>,
) -> BTreeSet<PathBuf> {
    let errors_before = errors.len();
    let is_in_repository = super::git::top_of(&normalized(root)).is_some();
    let ignoring = if is_in_repository { Ignoring::AsGit } else { Ignoring::Below };
    let Walked { mut files, nested_repositories, has_ignore_file } = walk(root, excluded, ignoring, links, errors);
    let mut asked = Vec::new();
    for folder in is_in_repository.then_some(root).into_iter().chain(nested_repositories.iter().map(PathBuf::as_path)) {
        let committed = match super::git::tracked_though_ignored(folder) {
            Ok(committed) => committed.into_iter().map(|relative| folder.join(relative)).collect(),
            // Git cannot tell what is committed, so nothing is ignored.
            Err(_) => walk(folder, excluded, Ignoring::Nothing, links, &mut Vec::new()).files,
        };
        files.extend(
            committed
                .into_iter()
                .filter(|path| is_manifest_name(path) && path.is_file() && !is_left_out(excluded, root, path)),
        );
        asked.push(folder);
    }
    if has_ignore_file && !is_in_repository {
        let all = walk(root, excluded, Ignoring::Nothing, links, &mut Vec::new()).files;
        if let Some(first) = all.difference(&files).find(|path| !asked.iter().any(|folder| path.starts_with(folder))) {
            let message = "a .gitignore leaves out this file, and perhaps others, and there is no repository to say \
                whether they are committed; name them to judge them, or pass --exclude";
            notices.push(Diagnostic::new(&first.display().to_string(), message));
        }
    }
    if files.is_empty() && errors.len() == errors_before {
        let message = "holds no .yaml, .yml or .json file that is not ignored or excluded";
        errors.push(Diagnostic::new(&root.display().to_string(), message));
    }
    files
}

/// What one pass over a folder met.
#[derive(Default)]
struct Walked {
    files: BTreeSet<PathBuf>,
    /// The clones and submodules below the folder.
    nested_repositories: Vec<PathBuf>,
    has_ignore_file: bool,
}

/// Whether a walk honours `.gitignore`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Ignoring {
    Nothing,
    /// The folder is in no repository, so only the ignore files below it count.
    Below,
    AsGit,
}

/// What a walk does with a link.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Links {
    Followed,
    /// One to a folder, or with a manifest's name, is given among the files.
    Listed,
}

fn walk(root: &Path, excluded: &Gitignore, ignoring: Ignoring, links: Links, errors: &mut Vec<Diagnostic>) -> Walked {
    let (ignores, is_in_repository) = (ignoring != Ignoring::Nothing, ignoring == Ignoring::AsGit);
    let mut builder = WalkBuilder::new(root);
    builder.hidden(false).ignore(false).git_global(false).require_git(is_in_repository).parents(is_in_repository);
    builder.git_ignore(ignores).git_exclude(ignores).follow_links(links == Links::Followed);
    let (start, patterns) = (root.to_owned(), excluded.clone());
    builder.filter_entry(move |entry| {
        let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
        entry.file_name() != ".git" && !is_excluded(&patterns, &start, entry.path(), is_folder)
    });
    let mut walked = Walked::default();
    for entry in builder.build() {
        match entry {
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                walked.has_ignore_file |= entry.file_name() == ".gitignore";
                if is_manifest_name(entry.path()) {
                    walked.files.insert(entry.into_path());
                }
            }
            Ok(entry) if is_listed_link(&entry) => {
                walked.files.insert(entry.into_path());
            }
            Ok(entry) if entry.depth() > 0 && entry.path().join(".git").exists() => {
                walked.nested_repositories.push(entry.into_path());
            }
            Err(error) if matters(&error) => {
                errors.push(Diagnostic::new(&root.display().to_string(), format!("cannot be read: {error}")))
            }
            _ => {}
        }
    }
    walked
}

fn is_listed_link(entry: &ignore::DirEntry) -> bool {
    let is_link = entry.depth() > 0 && entry.file_type().is_some_and(|kind| kind.is_symlink());
    is_link && (entry.path().is_dir() || is_manifest_name(entry.path()))
}

/// A link back to a parent, or a broken link to no manifest, hides nothing.
fn matters(error: &ignore::Error) -> bool {
    match error {
        ignore::Error::Loop { .. } => false,
        ignore::Error::WithDepth { err, .. } => matters(err),
        ignore::Error::WithPath { path, .. } => is_manifest_name(path) || path.exists(),
        _ => true,
    }
}

/// A file may be a patch, or take its namespace, from a kustomization that was not named:
/// one in a folder above it, or any that its repository tracks.
pub(super) fn kustomizations_around(paths: &[PathBuf], read: &[SourceFile]) -> Vec<SourceFile> {
    let (mut folders, mut candidates) = (HashSet::new(), BTreeSet::new());
    for path in paths.iter().filter(|path| *path != Path::new("-") && !path.join(".git").exists()) {
        for folder in normalized(path).ancestors().skip(1).take_while(|folder| folders.insert(folder.to_path_buf())) {
            candidates.extend(FILE_NAMES.map(|name| folder.join(name)));
            if folder.join(".git").exists() {
                candidates.extend(super::git::tracked(folder, &FILE_NAMES));
                break;
            }
        }
    }
    for path in read.iter().filter_map(SourceFile::path) {
        candidates.remove(path);
    }
    let open = |path| InputPath { path, relative: PathBuf::new(), is_named: false }.read().ok();
    candidates.into_iter().filter_map(open).collect()
}

/// The text of a file, or of each manifest in a folder.
pub(crate) fn manifests_in(path: &Path) -> Result<Vec<String>, String> {
    let mut errors = Vec::new();
    let entries = find(&[normalized(path)], &[], &mut errors, &mut Vec::new());
    if let Some(error) = errors.first() {
        return Err(format!("{} {}", path.display(), error.message));
    }
    let read =
        |entry: InputPath| entry.read().map(|file| file.text).map_err(|error| format!("{} {error}", path.display()));
    entries.into_iter().map(read).collect()
}
