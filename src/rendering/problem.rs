//! Why something was not rendered.

use super::field::Field;
use crate::manifests::Diagnostic;

/// A problem stops one build, or casts doubt on it. The other builds go on.
#[derive(Clone)]
pub(super) enum Problem {
    /// The input is wrong, or is refused. The status is 2.
    Error(Diagnostic),
    /// The input may be right, and cannot be rendered here. It counts in `summary.notRendered`.
    Unrendered(Diagnostic),
    /// It was rendered, and there is something to know.
    Notice(Diagnostic),
}

impl Problem {
    pub(super) fn error(at: &Field, message: impl ToString) -> Self {
        Self::Error(at.spot().diagnostic(message))
    }

    pub(super) fn unrendered(at: &Field, message: impl ToString) -> Self {
        Self::Unrendered(at.spot().diagnostic(message))
    }

    /// A field of Flux, Argo CD or kustomize that could change the result.
    pub(super) fn unhonoured(at: &Field, name: &str) -> Self {
        Self::unrendered(at, format!("fleetgate does not honour `{name}`, which could change the result"))
    }

    /// `what` names a text that a build needs, and that holds a placeholder.
    pub(super) fn unsettled(at: &Field, what: &str) -> Self {
        Self::unrendered(at, format!("{what} depends on a placeholder; settle it with --var"))
    }

    /// `at` names a folder whose own build has led to it.
    pub(super) fn cycle(at: &Field, folder: &str) -> Self {
        Self::error(at, format!("this leads back to {folder}, which is a cycle; take one reference out"))
    }

    /// Says what the problem is a problem of, such as `HelmRelease shop/web`, and whether some of that was rendered.
    pub(super) fn of(mut self, subject: &str, is_partly_rendered: bool) -> Self {
        let (diagnostic, verb) = match &mut self {
            Self::Error(diagnostic) => (diagnostic, " cannot be rendered"),
            Self::Unrendered(diagnostic) if is_partly_rendered => (diagnostic, " is not rendered in full"),
            Self::Unrendered(diagnostic) => (diagnostic, " is not rendered"),
            Self::Notice(diagnostic) => (diagnostic, ""),
        };
        // What has no file, such as a missing tool, is the same problem for many builds. So it is reported once.
        if !diagnostic.file.is_empty() {
            diagnostic.message = format!("{subject}{verb}: {}", diagnostic.message);
        }
        self
    }
}

/// Fails on the first field of a map that is set, and is not among the `known` ones.
pub(super) fn only_known(map: &Field, known: &[&str]) -> Result<(), Problem> {
    match map.entries().find(|(key, field)| !known.contains(&key.as_str()) && field.is_set()) {
        Some((_, field)) => Err(Problem::unhonoured(&field.object(), &field.path())),
        None => Ok(()),
    }
}
