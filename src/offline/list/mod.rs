//! An auditor's questions: which hosts a fleet serves, and which exceptions its policy makes.

pub(crate) mod exceptions;
pub(crate) mod hosts;

use crate::manifests::{Diagnostic, Visited};

/// Joins the rows, and the notices, that each object gave.
fn flattened<T>(mut visited: Visited<(Vec<T>, Vec<Diagnostic>)>) -> Visited<T> {
    let (rows, notices): (Vec<_>, Vec<_>) = std::mem::take(&mut visited.results).into_iter().unzip();
    visited.notices.extend(notices.into_iter().flatten());
    visited.with_results(rows.into_iter().flatten().collect())
}
