//! What Argo CD does before and after kustomize and Helm.

mod application;
mod application_set;
mod directory;
mod environment;
mod generators;
mod helm_source;
mod kustomize_source;
mod template;

pub(super) use self::application::render as render_application;
pub(super) use self::application_set::render as render_application_set;
use super::field::Field;
use super::problem::Problem;
use super::step::Step;
use super::tree::Tree;

/// The files of the repository that a source or a Git generator names. `at` is the object that needs them.
fn repository(step: &mut Step, url: &Field, revision: &Field, at: &Field) -> Result<Tree, Problem> {
    let url = url.text();
    if let Some(tree) = step.checkout.mapped(&url) {
        return Ok(tree);
    }
    if !step.checkout.has_remote(&url) {
        return step.fetch_repository(&url, &revision.text_or("HEAD"), at);
    }
    if is_pinned(&revision.text()) {
        step.report_pin(at, revision);
    }
    Ok(step.checkout.tree())
}

/// Whether a revision looks like a commit, a version or a range of versions, and not like a branch.
fn is_pinned(revision: &str) -> bool {
    let is_commit = revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit());
    let is_version = revision.contains('.')
        && revision.trim_start_matches(['v', '>', '<', '=', '~', '^']).starts_with(|c: char| c.is_ascii_digit());
    is_commit || is_version || revision.starts_with("refs/tags/")
}
