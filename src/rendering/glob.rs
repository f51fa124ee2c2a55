//! Patterns of paths. Flux and Argo CD use four libraries for them, and each reads a pattern in its own way.

use std::path::Path;

use globset::{GlobBuilder, GlobMatcher};

/// One that is not valid matches nothing.
pub(super) struct Glob(Option<GlobMatcher>);

/// For the libraries that have no `{a,b}`.
pub(super) fn with_literal_braces(pattern: &str) -> String {
    pattern.replace('{', "[{]").replace('}', "[}]")
}

fn with_single_stars(pattern: &str) -> String {
    let mut characters = Vec::from_iter(pattern.chars());
    characters.dedup_by(|a, b| *a == '*' && *b == '*');
    String::from_iter(characters)
}

impl Glob {
    fn new(pattern: &str, star_stops_at_slash: bool) -> Self {
        Self(
            GlobBuilder::new(pattern)
                .literal_separator(star_stops_at_slash)
                .build()
                .ok()
                .map(|glob| glob.compile_matcher()),
        )
    }

    /// Go's `path.Match`: `*` stays within a name, and `**` is no more.
    pub(super) fn go(pattern: &str) -> Self {
        Self::new(&with_literal_braces(&with_single_stars(pattern)), true)
    }

    /// `**` is any number of folders, and braces hold alternatives.
    pub(super) fn doublestar(pattern: &str) -> Self {
        Self::new(pattern, true)
    }

    /// `*` matches slashes too, and braces hold alternatives.
    pub(super) fn gobwas(pattern: &str) -> Self {
        Self::new(&with_single_stars(pattern), false)
    }

    /// Git's pathspecs, and Bash's patterns: `*` matches slashes too.
    pub(super) fn pathspec(pattern: &str) -> Self {
        Self::new(&with_literal_braces(&with_single_stars(pattern)), false)
    }

    pub(super) fn matches(&self, path: impl AsRef<Path>) -> bool {
        self.0.as_ref().is_some_and(|matcher| matcher.is_match(path))
    }
}
