//! A HelmRelease: find the chart, gather the values, template it, and run the post-renderers.

use std::sync::Arc;

use super::kustomization::add_patches;
use super::release_chart::chart_of;
use super::release_values::add_values;
use crate::rendering::field::Field;
use crate::rendering::helm::{self, Release};
use crate::rendering::kustomize::{self, Kustomization};
use crate::rendering::manifest::Manifest;
use crate::rendering::problem::{Problem, only_known};
use crate::rendering::step::Step;
use crate::values::text::digest;

/// The fields that are honoured, or that cannot change what is applied.
const KNOWN: [&str; 26] = [
    "chart",
    "chartRef",
    "commonMetadata",
    "dependsOn",
    "driftDetection",
    "healthCheckExprs",
    "install",
    "interval",
    "kubeConfig",
    "maxHistory",
    "persistentClient",
    "postRenderStrategy",
    "postRenderers",
    "releaseName",
    "rollback",
    "serviceAccountName",
    "storageNamespace",
    "suspend",
    "targetNamespace",
    "test",
    "timeout",
    "uninstall",
    "upgrade",
    "values",
    "valuesFrom",
    "waitStrategy",
];
const LONGEST_NAME: usize = 53;

pub(in crate::rendering) fn render(step: &mut Step, deployer: &Manifest) -> Result<Vec<Manifest>, Problem> {
    let root = deployer.root();
    let spec = root.get("spec");
    only_known(&spec, &KNOWN)?;
    if spec.follow("/upgrade/preserveValues").is_true() {
        return Err(Problem::unhonoured(&root, "spec.upgrade.preserveValues"));
    }
    let (name, namespace) = (release_name(deployer), spec.get("targetNamespace").text_or(&deployer.object.namespace));
    let mut release = Release::new(&root, name.clone(), namespace.clone());
    let chart = chart_of(step, deployer, &mut release)?;
    release.open_variables.clone_from(&deployer.open_variables);
    add_values(step, deployer, &mut release)?;
    release.add_flag("--skip-tests", !spec.follow("/test/enable").is_true());
    release.add_flag(
        "--no-hooks",
        ["/install/disableHooks", "/upgrade/disableHooks"].iter().all(|at| spec.follow(at).is_true()),
    );
    release.add_flag(
        "--include-crds",
        spec.follow("/install/crds").text() != "Skip" && !spec.follow("/install/skipCRDs").is_true(),
    );

    let open_variables = release.open_variables.clone();
    let mut manifests = helm::template(step, &chart, release)?;
    for renderer in spec.get("postRenderers").items() {
        only_known(&renderer, &["kustomize"])?;
        only_known(&renderer.get("kustomize"), &["images", "patches", "patchesJson6902", "patchesStrategicMerge"])?;
        let mut kustomization = Kustomization::empty(&root);
        add_patches(&mut kustomization, &renderer.get("kustomize"));
        manifests = post_render(step, &spec, manifests, &kustomization)?;
    }

    super::report_other_cluster(step, &spec);
    let mut stamps = super::stamps_of(deployer);
    stamps.add("labels", "app.kubernetes.io/managed-by", root.standing_for("Helm"));
    stamps.add("annotations", "meta.helm.sh/release-name", root.standing_for(name));
    stamps.add("annotations", "meta.helm.sh/release-namespace", root.standing_for(namespace));
    stamps.namespace =
        [spec.get("targetNamespace"), root.follow("/metadata/namespace")].into_iter().find(Field::is_set);
    let stamps = Arc::new(stamps);
    Ok(manifests
        .into_iter()
        .map(|manifest| Manifest { open_variables: open_variables.clone(), ..manifest.stamped(&stamps) })
        .collect())
}

fn post_render(
    step: &mut Step,
    spec: &Field,
    manifests: Vec<Manifest>,
    kustomization: &Kustomization,
) -> Result<Vec<Manifest>, Problem> {
    let skips_hooks = spec.get("postRenderStrategy").text() == "nohooks";
    let is_skipped = |manifest: &Manifest| {
        skips_hooks && manifest.object.value()["metadata"]["annotations"].get("helm.sh/hook").is_some()
    };
    let (hooks, others): (Vec<_>, Vec<_>) = manifests.into_iter().partition(is_skipped);
    Ok([kustomize::transform(step, &others, kustomization)?, hooks].concat())
}

fn release_name(deployer: &Manifest) -> String {
    let (spec, own) = (deployer.root().get("spec"), &deployer.object.name);
    let target = spec.get("targetNamespace").text();
    let name =
        spec.get("releaseName").text_or(&if target.is_empty() { own.clone() } else { format!("{target}-{own}") });
    if name.len() <= LONGEST_NAME {
        return name;
    }
    format!("{}-{}", &name[..name.floor_char_boundary(LONGEST_NAME - 13)], &digest(&name)[..12])
}
