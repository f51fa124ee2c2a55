//! What every door does before it can judge: reading the policy from disk, and reading the date.

use std::path::{Path, PathBuf};

use crate::manifests::{Diagnostic, ReadError, manifests_in, read_text};
use crate::policy::{ClusterError, ClusterSet, Exception, LocatedMistake, Policy, PolicyError, STARTER};
use crate::values::text::counted;

/// Why no policy could be loaded.
#[derive(Debug, thiserror::Error)]
pub(crate) enum LoadError {
    #[error("the policy {} {}", .0.display(), .1)]
    Read(PathBuf, ReadError),
    #[error(transparent)]
    Mistakes(#[from] PolicyError),
    #[error(transparent)]
    Cluster(#[from] ClusterError),
}

/// Where a policy is, and which of its clusters is meant.
#[derive(Clone)]
pub(crate) struct PolicySource {
    /// `None` is the starter policy.
    pub(crate) path: Option<PathBuf>,
    pub(crate) cluster: Option<String>,
}

impl PolicySource {
    pub(crate) fn text(&self) -> Result<String, LoadError> {
        let Some(path) = &self.path else { return Ok(STARTER.to_owned()) };
        read_text(path).map_err(|error| LoadError::Read(path.clone(), error))
    }

    /// `on_source` is told of each file or folder that `sources` names, with its texts.
    pub(crate) fn compile(
        &self,
        kept: ClusterSet,
        text: &str,
        on_source: &dyn Fn(PathBuf, &[String]),
    ) -> Result<Policy, LoadError> {
        let path = self.path.as_deref().unwrap_or(Path::new("starter.yaml"));
        let read_source = |relative: &str| {
            let source = path.with_file_name("").join(relative);
            manifests_in(&source).inspect(|texts| on_source(source, texts))
        };
        Ok(Policy::load_for(kept, today(), &path.display().to_string(), text, &read_source)?)
    }

    pub(crate) fn load_for(&self, kept: ClusterSet) -> Result<Policy, LoadError> {
        self.compile(kept, &self.text()?, &|_, _| {})
    }
}

/// The date in UTC, as exceptions count days.
pub(crate) fn today() -> jiff::civil::Date {
    jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date()
}

pub(crate) fn as_diagnostics(file: &str, mistakes: &[LocatedMistake]) -> Vec<Diagnostic> {
    let convert = |found: &LocatedMistake| Diagnostic::at(file, found.position, found.sentence());
    mistakes.iter().map(convert).collect()
}

pub(crate) fn notices(policy: &Policy) -> Vec<Diagnostic> {
    as_diagnostics(&policy.file, &policy.notices)
}

/// One line for each exception that is about to end.
pub(crate) fn expiry_warnings(policy: &Policy) -> impl Iterator<Item = String> {
    policy.exceptions.iter().filter_map(|exception| {
        let (days, last) = exception.days_left(today()).zip(exception.expires)?;
        let left = match days {
            0 => "today".to_owned(),
            1..=Exception::NOTICE_DAYS => format!("in {}", counted(days as usize, "day")),
            _ => return None,
        };
        Some(format!("the exception {} expires {left}: its last valid day is {last}", exception.name))
    })
}
