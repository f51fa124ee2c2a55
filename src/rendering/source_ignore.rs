//! The files that Flux's source-controller leaves out of a Git repository's artifact.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::folder::Folder;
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
                let _ = builder.add_line(None, line.strip_prefix('!').unwrap_or(line));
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
}

impl SourceIgnore {
    pub(super) fn new(stated: &str) -> Self {
        let defaults = Patterns::new(&DEFAULT_PATTERNS.replace(' ', "\n"));
        Self { stated: Patterns::new(stated), defaults, by_folder: Once::default() }
    }

    pub(super) fn hides(&self, folder: &Folder, file: &Path) -> bool {
        let read = |parent: &PathBuf| {
            let content = folder.read(&parent.join(".sourceignore")).ok().and_then(|file| file.content().ok());
            Arc::new(content.map(|content| Patterns::new(&content.text())).unwrap_or_default())
        };
        let (mut verdict, mut has_patterns) = (self.stated.ignores(file), !self.stated.0.is_empty());
        for parent in file.ancestors().skip(1) {
            let patterns = self.by_folder.get(parent.to_owned(), read);
            has_patterns |= !patterns.0.is_empty();
            verdict = verdict.or_else(|| patterns.ignores(file.strip_prefix(parent).ok()?));
        }
        if has_patterns { verdict } else { self.defaults.ignores(file) }.unwrap_or(false)
    }
}
