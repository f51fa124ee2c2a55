//! The kinds whose objects make a controller deploy other objects.

use super::manifest::Manifest;
use super::problem::Problem;
use super::step::Step;
use super::{argocd, flux};
use crate::manifests::Deployer;

/// What a deployer makes its controller apply.
pub(super) fn render(step: &mut Step, sort: Deployer, manifest: &Manifest) -> Result<Vec<Manifest>, Problem> {
    match sort {
        Deployer::FluxKustomization => flux::render_kustomization(step, manifest),
        Deployer::HelmRelease => flux::render_release(step, manifest),
        Deployer::Application => argocd::render_application(step, manifest),
        Deployer::ApplicationSet => argocd::render_application_set(step, manifest),
        Deployer::Other => Err(Problem::unrendered(&manifest.root(), "fleetgate does not follow this kind")),
    }
}
