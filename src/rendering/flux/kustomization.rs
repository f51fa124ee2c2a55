//! A Flux Kustomization: edit the folder's kustomization, build it, and substitute variables.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::json;

use super::source::{self, Reference};
use super::substitution;
use crate::manifests::KUSTOMIZATION_NAMES;
use crate::rendering::field::Field;
use crate::rendering::folder::{self, PathError};
use crate::rendering::kustomize::{self, Builder, Kustomization};
use crate::rendering::manifest::Manifest;
use crate::rendering::problem::{Problem, only_known};
use crate::rendering::step::{Step, path_problem};
use crate::rendering::tree::Tree;

/// The fields that are honoured, or that cannot change what is applied.
/// What `decryption` would decrypt stays a placeholder, and what is suspended is judged for the day it resumes.
const KNOWN: [&str; 30] = [
    "buildMetadata",
    "commonMetadata",
    "components",
    "decryption",
    "deletionPolicy",
    "dependsOn",
    "force",
    "healthCheckExprs",
    "healthChecks",
    "ignore",
    "ignoreMissingComponents",
    "images",
    "interval",
    "kubeConfig",
    "namePrefix",
    "nameSuffix",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "path",
    "postBuild",
    "prune",
    "retryInterval",
    "serviceAccountName",
    "sourceRef",
    "suspend",
    "targetNamespace",
    "timeout",
    "validation",
    "wait",
];

pub(in crate::rendering) fn render(step: &mut Step, deployer: &Manifest) -> Result<Vec<Manifest>, Problem> {
    let root = deployer.root();
    let spec = root.get("spec");
    only_known(&spec, &KNOWN)?;
    only_known(&spec.get("postBuild"), &["substitute", "substituteFrom", "substituteStrategy"])?;
    let tree = source::tree_of(step, &Reference::new(&spec.get("sourceRef"), &deployer.object.namespace), &root)?;
    let at = spec.get("path");
    let refused = |error| path_problem(&at, &at.text(), &error);
    let folder = folder::join_rooted(Path::new(""), &at.text()).and_then(|path| tree.folder(&path)).map_err(refused)?;

    let mut kustomization = match kustomize::read(step, &tree, &folder, &at)? {
        Some(kustomization) => kustomization,
        None => {
            let mut generated = Kustomization::empty(&root);
            let reference =
                |path: PathBuf| at.standing_for(format!("./{}", folder::relative(&folder, &path).display()));
            generated.append("resources", scan(&tree, &folder).map_err(refused)?.into_iter().map(reference));
            generated
        }
    };
    kustomization.builder = Builder::Flux;
    kustomization.set("namespace", spec.get("targetNamespace"));
    kustomization.set("namePrefix", spec.get("namePrefix"));
    kustomization.set("nameSuffix", spec.get("nameSuffix"));
    kustomization.append("components", kustomize::components(&spec, &tree, &folder));
    kustomization.append("buildMetadata", spec.get("buildMetadata").items());
    add_patches(&mut kustomization, &spec);

    let built = kustomize::build(step, &tree, &folder, &kustomization)?;
    let manifests = substitution::apply(step, deployer, built)?;
    super::report_other_cluster(step, &spec);
    let stamps = Arc::new(super::stamps_of(deployer));
    Ok(manifests.into_iter().map(|manifest| manifest.stamped(&stamps)).collect())
}

/// `patches` and `images`, which a HelmRelease's post-renderer has too.
pub(super) fn add_patches(kustomization: &mut Kustomization, spec: &Field) {
    kustomization.append("patches", spec.get("patches").items());
    kustomization.append("images", spec.get("images").items());
    // Before v1 these two held YAML, where kustomize wants it in a string.
    let as_text = |patch: Field| patch.rewritten_as(patch.value().to_string());
    kustomization.append("patchesStrategicMerge", spec.get("patchesStrategicMerge").items().map(as_text));
    let with_text = |entry: Field| {
        entry.rewritten_as(json!({"target": entry.value()["target"], "patch": entry.value()["patch"].to_string()}))
    };
    kustomization.append("patchesJson6902", spec.get("patchesJson6902").items().map(with_text));
}

/// The resources of a folder with no kustomization: its YAML files, and the folders below it that have one.
fn scan(tree: &Tree, top: &Path) -> Result<Vec<PathBuf>, PathError> {
    let mut found = Vec::new();
    let mut pending = Vec::from_iter(tree.list(top)?.into_iter().rev());
    while let Some(child) = pending.pop() {
        let is_kustomization = KUSTOMIZATION_NAMES.iter().any(|name| child.path.ends_with(name));
        let is_yaml =
            !is_kustomization && [".yaml", ".yml"].iter().any(|end| child.path.to_string_lossy().ends_with(end));
        if child.is_folder && tree.kustomizations_in(&child.path).is_empty() {
            pending.extend(tree.list(&child.path)?.into_iter().rev());
        } else if child.is_folder || is_yaml {
            found.push(child.path);
        }
    }
    Ok(found)
}
