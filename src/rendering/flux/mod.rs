//! What Flux's controllers do before and after kustomize and Helm.

mod artifact;
mod envsubst;
mod kustomization;
mod release;
mod release_chart;
mod release_values;
mod source;
mod substitution;
mod variables;

pub(super) use self::kustomization::render as render_kustomization;
pub(super) use self::release::render as render_release;
pub(super) use self::source::note_own_source;
use super::catalog::Catalog;
use super::field::Field;
use super::manifest::{Manifest, Stamps};
use super::problem::Problem;
use super::step::Step;

/// Adds an object to the catalog, if Flux could look it up.
pub(super) fn note(catalog: &mut Catalog, scope: usize, manifest: &Manifest) {
    let object = &manifest.object;
    match (&*object.kind.group, &*object.kind.name) {
        ("", kind @ ("ConfigMap" | "Secret")) | ("source.toolkit.fluxcd.io", kind) => {
            catalog.add(kind, &object.name, scope, manifest)
        }
        ("source.extensions.fluxcd.io", "ArtifactGenerator") => {
            for artifact in manifest.root().follow("/spec/artifacts").items() {
                catalog.add(artifact::GENERATED, &artifact.get("name").text(), scope, manifest);
            }
        }
        ("bitnami.com", "SealedSecret") => catalog.add("Secret", &object.name, scope, manifest),
        ("external-secrets.io", "ExternalSecret") => {
            catalog.add("Secret", &manifest.root().follow("/spec/target/name").text_or(&object.name), scope, manifest);
        }
        _ => {}
    }
}

/// `commonMetadata`, and the labels by which a controller knows its objects.
fn stamps_of(deployer: &Manifest) -> Stamps {
    let (root, object, mut stamps) = (deployer.root(), &deployer.object, Stamps::default());
    stamps.add_common(&root.follow("/spec/commonMetadata"));
    for (key, value) in [("name", &object.name), ("namespace", &object.namespace)] {
        stamps.add("labels", &format!("{}/{key}", object.kind.group), root.standing_for(&**value));
    }
    stamps
}

fn report_other_cluster(step: &mut Step, spec: &Field) {
    if spec.get("kubeConfig").is_set() {
        let message = "`spec.kubeConfig` sends its objects to another cluster; they were judged for this one";
        step.report(Problem::unrendered(&spec.object(), message));
    }
}
