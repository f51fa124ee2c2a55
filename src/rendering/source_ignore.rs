//! The files that Flux's source-controller leaves out of a Git repository's artifact.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::folder::Folder;
use super::glob::with_literal_braces;
use super::once::Once;

/// What is left out of a repository that has no patterns of its own.
const DEFAULT_PATTERNS: &str = "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml \
    .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml .goreleaser.yml \
    .sops.yaml .flux.yaml";

/// Patterns in order. Unlike in Git, the last one that matches a file or any folder above it decides.
#[derive(Default)]
struct Patterns(Vec<(Gitignore, bool)>);

impl Patterns {
    fn new(text: &str) -> Self {
        let lines = Vec::from_iter(text.lines().filter(|line| !line.trim().is_empty() && !line.starts_with('#')));
        let group = |lines: &[&str]| {
            let mut builder = GitignoreBuilder::new("");
            for line in lines {
                // A pattern that is not valid matches nothing.
                let _ = builder.add_line(None, &with_literal_braces(line.strip_prefix('!').unwrap_or(line)));
            }
            Some((builder.build().ok()?, !lines.first()?.starts_with('!')))
        };
        Self(lines.chunk_by(|a, b| a.starts_with('!') == b.starts_with('!')).filter_map(group).collect())
    }

    fn ignores(&self, file: &Path) -> Option<bool> {
        let matches = |group: &Gitignore| group.matched_path_or_any_parents(file, false).is_ignore();
        self.0.iter().rev().find(|(group, _)| matches(group)).map(|(_, ignores)| *ignores)
    }
}

/// A GitRepository's `spec.ignore`, with the `.sourceignore` files of its folder.
pub(super) struct SourceIgnore {
    stated: Patterns,
    defaults: Patterns,
    by_folder: Once<PathBuf, Arc<Patterns>>,
    has_patterns: OnceLock<bool>,
}

impl SourceIgnore {
    pub(super) fn new(stated: &str) -> Self {
        let defaults = Patterns::new(&DEFAULT_PATTERNS.replace(' ', "\n"));
        Self { stated: Patterns::new(stated), defaults, by_folder: Once::default(), has_patterns: OnceLock::new() }
    }

    fn patterns_in(&self, folder: &Folder, parent: &Path) -> Arc<Patterns> {
        self.by_folder.get(parent.to_owned(), |parent| {
            let content = folder.read(&parent.join(".sourceignore")).ok().and_then(|file| file.content().ok());
            Arc::new(content.map(|content| Patterns::new(&content.text())).unwrap_or_default())
        })
    }

    /// A pattern anywhere in the repository switches the defaults off.
    fn has_patterns(&self, folder: &Folder) -> bool {
        let search = || {
            let mut pending = vec![PathBuf::new()];
            while let Some(parent) = pending.pop() {
                let children = folder.list(&parent).unwrap_or_default();
                let has_file = children.iter().any(|child| child.path.ends_with(".sourceignore"));
                if has_file && !self.patterns_in(folder, &parent).0.is_empty() {
                    return true;
                }
                pending.extend(children.iter().filter(|child| child.is_folder).map(|child| child.path.clone()));
            }
            false
        };
        !self.stated.0.is_empty() || *self.has_patterns.get_or_init(search)
    }

    pub(super) fn hides(&self, folder: &Folder, file: &Path) -> bool {
        let by_file = |parent: &Path| self.patterns_in(folder, parent).ignores(file.strip_prefix(parent).ok()?);
        let verdict = self.stated.ignores(file).or_else(|| file.ancestors().skip(1).find_map(by_file));
        verdict.unwrap_or_else(|| self.defaults.ignores(file).is_some() && !self.has_patterns(folder))
    }
}
