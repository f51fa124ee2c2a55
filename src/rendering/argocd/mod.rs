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
    if super::url::is_pinned(&revision.text()) {
        step.report_pin(at, revision);
    }
    Ok(step.checkout.tree())
}
