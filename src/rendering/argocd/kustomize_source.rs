//! A source that kustomize builds, after the edits that its `kustomize` options ask for.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::environment::Environment;
use crate::rendering::field::Field;
use crate::rendering::kustomize::{self, Builder};
use crate::rendering::manifest::Manifest;
use crate::rendering::problem::{Problem, only_known};
use crate::rendering::step::Step;
use crate::rendering::tree::Tree;

/// The options that are honoured. `version` picks a binary of the server's, and here there is one.
const KNOWN: [&str; 16] = [
    "commonAnnotations",
    "commonAnnotationsEnvsubst",
    "commonLabels",
    "components",
    "forceCommonAnnotations",
    "forceCommonLabels",
    "ignoreMissingComponents",
    "images",
    "labelIncludeTemplates",
    "labelWithoutSelector",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "patches",
    "replicas",
    "version",
];

pub(super) fn render(
    step: &mut Step,
    tree: &Tree,
    folder: &Path,
    environment: &Environment,
) -> Result<Vec<Manifest>, Problem> {
    let (options, at) = (environment.source.get("kustomize"), environment.source.get("path"));
    only_known(&options, &KNOWN)?;
    let Some(mut kustomization) = kustomize::read(step, tree, folder, &at)? else {
        return Err(Problem::error(
            &at,
            format!("{} has no kustomization.yaml; add one, or remove `kustomize`", tree.shown(folder)),
        ));
    };
    kustomization.builder = Builder::ArgoCd;
    for key in ["namePrefix", "nameSuffix", "namespace"] {
        kustomization.set(key, options.get(key));
    }
    kustomization.append("patches", options.get("patches").items());
    kustomization.append("components", kustomize::components(&options, tree, folder));
    kustomization.append(
        "images",
        options.get("images").items().map(|entry| entry.standing_for(image(&environment.expand(&entry.text())))),
    );
    let replicas = |entry: Field| {
        entry.standing_for(
            json!({"name": entry.value()["name"], "count": entry.get("count").text().parse::<u64>().ok()}),
        )
    };
    kustomization.append("replicas", options.get("replicas").items().map(replicas));

    let expanded = |map: Field| {
        let entries = Map::from_iter(map.entries().map(|(key, value)| (key, environment.expand(&value.text()).into())));
        map.rewritten_as(entries)
    };
    let (labels, annotations) = (expanded(options.get("commonLabels")), options.get("commonAnnotations"));
    let annotations =
        if options.get("commonAnnotationsEnvsubst").is_true() { expanded(annotations) } else { annotations };
    kustomization.set("commonAnnotations", kustomization.setting("commonAnnotations").merged_with(annotations));
    if !options.get("labelWithoutSelector").is_true() {
        kustomization.set("commonLabels", kustomization.setting("commonLabels").merged_with(labels));
    } else if labels.is_set() {
        let entry =
            json!({"pairs": labels.value(), "includeTemplates": options.get("labelIncludeTemplates").is_true()});
        kustomization.append("labels", [labels.standing_for(entry)]);
    }
    Ok(kustomize::manifests(kustomize::build(step, tree, folder, &kustomization)?))
}

/// An entry of `images` for the text that `kustomize edit set image` takes: `[OLD=]NAME[:TAG][@DIGEST]`.
fn image(text: &str) -> Value {
    let (old, new) = text.split_once('=').map_or((None, text), |(old, new)| (Some(old), new));
    let (new, digest) = new.split_once('@').unwrap_or((new, ""));
    let (name, tag) = new.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).unwrap_or((new, ""));
    json!({"name": old.unwrap_or(name), "newName": old.map(|_| name), "newTag": tag, "digest": digest})
}
