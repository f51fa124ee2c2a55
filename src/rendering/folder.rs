//! A folder on the disk that rendering may read. This is the only way in: nothing outside it is ever opened.

use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::field::Field;
use super::file::File;
use super::once::Once;
use super::source_ignore::SourceIgnore;
use crate::manifests::read_text;

const LARGEST_FILE: u64 = 64 << 20;

/// Why a path cannot be used. Each message follows the path.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum PathError {
    #[error("leads out of the checkout, and nothing there is read; move it inside, or map its URL with --source")]
    Outside,
    #[error("is inside .git, which no cluster gets")]
    GitFolder,
    #[error("does not exist")]
    Missing,
    #[error("needs the submodule {0}, which is not checked out; run `git submodule update --init --recursive`")]
    Submodule(String),
    #[error("is no plain file")]
    Special,
    #[error("is larger than 64 MiB")]
    TooLarge,
    #[error("holds more than 100,000 files, or links that go in a circle")]
    TooMany,
    #[error("cannot be read: {0}")]
    Io(String),
}

impl From<io::Error> for PathError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename => Self::Missing,
            _ => Self::Io(error.to_string()),
        }
    }
}

/// What a path leads to.
#[derive(Clone, PartialEq, Eq)]
pub(super) enum Entry {
    File,
    /// It has the folder's own path, which differs if a link led there.
    Folder(PathBuf),
}

/// A name in a folder.
#[derive(Clone)]
pub(super) struct Child {
    pub(super) path: PathBuf,
    /// A link to a folder is none.
    pub(super) is_folder: bool,
}

/// `reference` from `base`, with no `.` or `..`. As in Go, `..` undoes the name before it, even a link's.
pub(super) fn join(base: &Path, reference: &str) -> Result<PathBuf, PathError> {
    let mut path = base.to_owned();
    for part in Path::new(reference).components() {
        match part {
            Component::CurDir => {}
            Component::Normal(name) => path.push(name),
            Component::ParentDir if path.pop() => {}
            _ => return Err(PathError::Outside),
        }
    }
    Ok(path)
}

/// As `join`, for the paths of Flux and Argo CD, in which `/` is the top of the repository.
pub(super) fn join_rooted(base: &Path, reference: &str) -> Result<PathBuf, PathError> {
    join(if reference.starts_with('/') { Path::new("") } else { base }, reference.trim_start_matches('/'))
}

/// The way from one folder to a path, where both start at the same place.
pub(super) fn relative(from: &Path, to: &Path) -> PathBuf {
    let shared = from.components().zip(to.components()).take_while(|(a, b)| a == b).count();
    from.components().skip(shared).map(|_| Component::ParentDir).chain(to.components().skip(shared)).collect()
}

/// Paths in it start at its root. What has been read is remembered.
pub(super) struct Folder {
    pub(super) root: PathBuf,
    /// Where reports say that it is. An earlier revision is shown as the checkout.
    shown_as: PathBuf,
    working_folder: PathBuf,
    stand_in: Option<Field>,
    absent_submodules: OnceLock<Vec<PathBuf>>,
    entries: Once<PathBuf, Result<(PathBuf, bool), PathError>>,
    files: Once<PathBuf, Result<Arc<File>, PathError>>,
    listings: Once<PathBuf, Result<Arc<[Child]>, PathError>>,
    pub(super) ignores: Once<String, Arc<SourceIgnore>>,
}

impl Folder {
    /// `root` has no link in it.
    pub(super) fn new(root: &Path) -> Self {
        Self {
            root: root.to_owned(),
            shown_as: root.to_owned(),
            working_folder: std::env::current_dir().unwrap_or_default(),
            stand_in: None,
            absent_submodules: OnceLock::new(),
            entries: Once::default(),
            files: Once::default(),
            listings: Once::default(),
            ignores: Once::default(),
        }
    }

    pub(super) fn shown_as(self, other: &Path) -> Self {
        Self { shown_as: other.to_owned(), ..self }
    }

    /// A download, for whose files reports point at `stand_in`.
    pub(super) fn fetched(root: &Path, name: &str, stand_in: &Field) -> Self {
        Self { shown_as: name.into(), stand_in: Some(stand_in.clone()), ..Self::new(root) }
    }

    /// From the working folder, unless that is somewhere else altogether.
    pub(super) fn shown(&self, path: &Path) -> String {
        let whole = PathBuf::from_iter(self.shown_as.join(path).components());
        let is_near = whole.starts_with(&self.working_folder) || self.working_folder.starts_with(&self.shown_as);
        let shown = if is_near { relative(&self.working_folder, &whole) } else { whole };
        if shown.as_os_str().is_empty() { ".".to_owned() } else { shown.display().to_string() }
    }

    /// A path as the checkout has it, even if this is the copy of a revision.
    pub(super) fn in_checkout(&self, path: &Path) -> PathBuf {
        self.shown_as.join(path)
    }

    /// A path by which a folder can be opened. It is the one that reports show, if that can be.
    pub(super) fn on_disk(&self, path: &Path) -> PathBuf {
        if self.root == self.shown_as { self.shown(path).into() } else { self.root.join(path) }
    }

    /// The submodules whose folders are empty, and so would pass for deploying nothing.
    fn absent_submodules(&self) -> &[PathBuf] {
        self.absent_submodules.get_or_init(|| {
            let settings = Some(self.root.join(".gitmodules")).filter(|path| path.is_file() && !path.is_symlink());
            let text = settings.and_then(|path| read_text(&path).ok()).unwrap_or_default();
            let paths = text.lines().filter_map(|line| line.split_once('=')).filter(|(key, _)| key.trim() == "path");
            let paths = paths.filter_map(|(_, path)| join(Path::new(""), path.trim().trim_matches('"')).ok());
            paths.filter(|path| self.root.join(path).read_dir().is_ok_and(|mut names| names.next().is_none())).collect()
        })
    }

    /// The path with its links followed, and whether it is a folder.
    fn resolve(&self, path: &Path) -> Result<(PathBuf, bool), PathError> {
        self.entries.get(path.to_owned(), |_| {
            if let Some(submodule) = self.absent_submodules().iter().find(|submodule| path.starts_with(submodule)) {
                return Err(PathError::Submodule(self.shown(submodule)));
            }
            let real = self.root.join(path).canonicalize()?;
            let inside = real.strip_prefix(&self.root).map_err(|_| PathError::Outside)?;
            if inside.iter().any(|name| name.eq_ignore_ascii_case(".git")) {
                return Err(PathError::GitFolder);
            }
            match real.metadata()? {
                metadata if metadata.is_dir() => Ok((inside.to_owned(), true)),
                metadata if !metadata.is_file() => Err(PathError::Special),
                metadata if metadata.len() > LARGEST_FILE => Err(PathError::TooLarge),
                _ => Ok((inside.to_owned(), false)),
            }
        })
    }

    pub(super) fn entry(&self, path: &Path) -> Result<Entry, PathError> {
        self.resolve(path).map(|(real, is_folder)| if is_folder { Entry::Folder(real) } else { Entry::File })
    }

    pub(super) fn read(&self, path: &Path) -> Result<Arc<File>, PathError> {
        let (inside, _) = self.resolve(path)?;
        self.files.get(inside, |inside| {
            let real = self.root.join(inside);
            let bytes = std::fs::read(&real)?;
            Ok(Arc::new(File::new(&self.shown(inside), real, bytes, self.stand_in.clone())))
        })
    }

    /// In name order.
    pub(super) fn list(&self, path: &Path) -> Result<Arc<[Child]>, PathError> {
        let (inside, _) = self.resolve(path)?;
        self.listings.get(path.to_owned(), |_| {
            let mut children = Vec::new();
            for entry in self.root.join(inside).read_dir()? {
                let entry = entry?;
                children.push(Child { path: path.join(entry.file_name()), is_folder: entry.file_type()?.is_dir() });
            }
            children.retain(|child| !child.path.ends_with(".git"));
            children.sort_by(|a, b| a.path.cmp(&b.path));
            Ok(children.into())
        })
    }
}
