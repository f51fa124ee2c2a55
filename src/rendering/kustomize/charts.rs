//! `helmCharts`. They are templated as any other chart is, and go into the build as resources.

use serde_json::Value;

use super::kustomization::{Builder, Kustomization};
use super::plan::{Place, Plan};
use crate::rendering::fetch::RemoteChart;
use crate::rendering::field::Field;
use crate::rendering::folder;
use crate::rendering::helm::{self, Chart, Release};
use crate::rendering::manifest::{HELM_GENERATED, Manifest};
use crate::rendering::problem::Problem;
use crate::rendering::step::path_problem;
use crate::rendering::url;

const KNOWN: [&str; 15] = [
    "additionalValuesFiles",
    "apiVersions",
    "debug",
    "includeCRDs",
    "kubeVersion",
    "name",
    "namespace",
    "releaseName",
    "repo",
    "skipHooks",
    "skipTests",
    "valuesFile",
    "valuesInline",
    "valuesMerge",
    "version",
];

impl Plan<'_, '_> {
    /// Gives the references to their objects.
    pub(super) fn add_charts(&mut self, place: &Place, kustomization: &Kustomization) -> Result<Vec<Value>, Problem> {
        let home = kustomization.setting("helmGlobals").get("chartHome").text_or("charts");
        let mut references = Vec::new();
        for entry in kustomization.list("helmCharts") {
            if self.builder == Builder::Flux {
                return Err(Problem::error(entry, "Flux refuses `helmCharts`; use a HelmRelease"));
            }
            let manifests = match self.inflate(place, &home, entry) {
                Err(problem @ Problem::Unrendered(_)) => {
                    self.leave_out(problem);
                    continue;
                }
                manifests => manifests?,
            };
            for manifest in manifests {
                let mut value = manifest.object.to_value();
                json_patch::merge(
                    &mut value,
                    &serde_json::json!({"metadata": {"annotations": {HELM_GENERATED: "true"}}}),
                );
                references.push(self.add_manifest(place, manifest, &value));
            }
        }
        Ok(references)
    }

    fn inflate(&mut self, place: &Place, home: &str, entry: &Field) -> Result<Vec<Manifest>, Problem> {
        let is_unhonoured = |(key, field): &(String, Field)| {
            field.is_set() && (!KNOWN.contains(&&**key) || (key == "valuesMerge" && field.text() != "override"))
        };
        if let Some((_, field)) = entry.entries().find(is_unhonoured) {
            return Err(Problem::unhonoured(entry, &field.path()));
        }
        let [name, version, repository] = ["name", "version", "repo"].map(|key| entry.get(key).text());
        let versioned =
            if version.is_empty() || repository.is_empty() { String::new() } else { format!("{name}-{version}/") };
        let path = format!("{home}/{versioned}{name}");
        let folder = folder::join(&place.folder, &path).map_err(|error| path_problem(entry, &path, &error))?;
        let chart = if repository.is_empty() || place.tree.has_file(&folder.join("Chart.yaml")) {
            Chart::in_folder(&place.tree, &folder, entry)?
        } else {
            Chart::in_repository(self.step, &RemoteChart { repository, name, version }, entry)?
        };

        let inherited = self.trail.last().map(|(_, namespace)| namespace.text()).unwrap_or_default();
        let mut release =
            Release::new(entry, entry.get("releaseName").text(), entry.get("namespace").text_or(&inherited));
        let sources = [entry.get("valuesFile"), entry.get("valuesInline")];
        for source in sources.into_iter().chain(entry.get("additionalValuesFiles").items()).filter(Field::is_set) {
            let Some(reference) = source.value().as_str() else {
                release.add_values(source);
                continue;
            };
            if url::is_remote(reference) {
                return Err(Problem::unrendered(&source, "a values file at a URL is not fetched; commit it"));
            }
            let path =
                folder::join(&place.folder, reference).map_err(|error| path_problem(&source, reference, &error))?;
            release.add_file(&*self.step.read(&place.tree, &path, &source)?)?;
        }
        release.add_capabilities(entry);
        for (key, flag) in
            [("includeCRDs", "--include-crds"), ("skipHooks", "--no-hooks"), ("skipTests", "--skip-tests")]
        {
            release.add_flag(flag, entry.get(key).is_true());
        }
        helm::template(self.step, &chart, release)
    }
}
