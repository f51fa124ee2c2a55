//! The repository that is being judged, and the folders that stand for other ones.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use tempfile::TempDir;

use super::folder::{Folder, join};
use super::tree::Tree;
use super::url;
use crate::manifests::git::{self, top_of};

/// A checkout, or an earlier revision of it.
pub(super) struct Checkout {
    pub(super) folder: Arc<Folder>,
    /// Where Git knows the remotes. That is not in the copy of a revision.
    repository: PathBuf,
    remotes: OnceLock<Vec<String>>,
    /// The folders of `--source` by normalized URL, the longest URL first.
    sources: Vec<(String, Arc<Folder>)>,
    /// The copy of a revision lives as long as this does.
    _copy: Option<TempDir>,
}

impl Checkout {
    /// The checkout at `top`, with its files taken from `files`. A `--source` folder inside it is taken from there too.
    pub(super) fn new(top: &Path, files: &Path, copy: Option<TempDir>, sources: &[(String, PathBuf)]) -> Self {
        let folder = Arc::new(Folder::new(files).shown_as(top));
        let open = |path: &PathBuf| match path.strip_prefix(top) {
            Ok(inside) if inside.as_os_str().is_empty() => folder.clone(),
            Ok(inside) if top_of(path) == top_of(top) => Arc::new(Folder::new(&files.join(inside)).shown_as(path)),
            _ => Arc::new(Folder::new(path)),
        };
        let mut sources = Vec::from_iter(sources.iter().map(|(url, path)| (url::normalized(url), open(path))));
        sources.sort_by_key(|(url, _)| std::cmp::Reverse(url.len()));
        Self { folder, repository: top.to_owned(), remotes: OnceLock::new(), sources, _copy: copy }
    }

    pub(super) fn tree(&self) -> Tree {
        Tree::Folder(self.folder.clone())
    }

    fn remotes(&self) -> &[String] {
        self.remotes
            .get_or_init(|| git::remotes(&self.repository).iter().map(|remote| url::normalized(remote)).collect())
    }

    pub(super) fn has_remote(&self, url: &str) -> bool {
        self.remotes().contains(&url::normalized(url))
    }

    pub(super) fn has_only_other_remotes(&self, url: &str) -> bool {
        !self.remotes().is_empty() && !self.has_remote(url)
    }

    /// The folder that `--source` gives for exactly this URL.
    pub(super) fn mapped(&self, url: &str) -> Option<Tree> {
        self.mapped_above(url).filter(|(_, rest)| rest.is_empty()).map(|(tree, _)| tree)
    }

    /// The folder that `--source` gives for the start of a URL, and the path that follows that start.
    pub(super) fn mapped_above(&self, url: &str) -> Option<(Tree, String)> {
        self.sources.iter().find_map(|(start, folder)| Some((Tree::Folder(folder.clone()), path_after(start, url)?)))
    }

    /// As `mapped_above`, for a remote base. That may also be a folder on a branch of this very repository.
    pub(super) fn holding_base(&self, url: &str) -> Option<(Tree, String)> {
        self.mapped_above(url).or_else(|| {
            let mut parameters = url.split(['?', '&']).skip(1).filter_map(|parameter| parameter.split_once('='));
            let is_pinned = parameters.any(|(key, value)| ["ref", "version"].contains(&key) && url::is_pinned(value));
            let path = self.remotes().iter().find_map(|remote| path_after(remote, url)).filter(|_| !is_pinned)?;
            self.tree().folder(&join(Path::new(""), &path).ok()?).ok().map(|_| (self.tree(), path))
        })
    }
}

/// The path in a URL after a normalized start. It keeps its capitals.
fn path_after(start: &str, url: &str) -> Option<String> {
    let whole = url::normalized(url);
    let rest = whole.strip_prefix(start)?;
    let rest = rest.strip_prefix(".git").unwrap_or(rest);
    let path = (rest.is_empty() || rest.starts_with('/')).then(|| rest.trim_start_matches('/'))?;
    let written = url.split('?').next()?.trim_end_matches('/');
    let end = written.get(written.len().checked_sub(path.len())?..).filter(|end| end.eq_ignore_ascii_case(path));
    Some(end.unwrap_or(path).to_owned())
}
