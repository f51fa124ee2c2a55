//! The chart of a HelmRelease.

use std::path::Path;

use super::source::{self, Reference};
use crate::rendering::fetch::RemoteChart;
use crate::rendering::field::Field;
use crate::rendering::folder;
use crate::rendering::helm::{Chart, Release};
use crate::rendering::manifest::Manifest;
use crate::rendering::problem::{Problem, only_known};
use crate::rendering::step::{Step, path_problem};

/// The fields of a HelmChart that are honoured, or that cannot change the chart.
const KNOWN: [&str; 11] = [
    "accessFrom",
    "chart",
    "ignoreMissingValuesFiles",
    "interval",
    "reconcileStrategy",
    "sourceRef",
    "suspend",
    "valuesFile",
    "valuesFiles",
    "verify",
    "version",
];

/// The chart that `chart` or `chartRef` names. Its `valuesFiles` go into the release.
pub(super) fn chart_of(step: &mut Step, deployer: &Manifest, release: &mut Release) -> Result<Chart, Problem> {
    let (root, namespace) = (deployer.root(), &deployer.object.namespace);
    if !root.follow("/spec/chartRef").is_set() {
        return templated_chart(step, &root.follow("/spec/chart/spec"), namespace, &root, release);
    }
    let reference = Reference::new(&root.follow("/spec/chartRef"), namespace);
    match &*reference.kind {
        "HelmChart" => {
            let spec = reference.need(step, &root)?.root().get("spec");
            templated_chart(step, &spec, &reference.namespace, &root, release)
        }
        "OCIRepository" => {
            let spec = reference.need(step, &root)?.root().get("spec");
            let (url, mut versions) =
                (spec.get("url").text(), ["digest", "semver", "tag"].map(|key| spec.get("ref").get(key)).into_iter());
            if spec.follow("/ref/semverFilter").is_set() {
                return Err(Problem::unhonoured(&spec.object(), "spec.ref.semverFilter"));
            }
            let (repository, name) = url.trim_end_matches('/').rsplit_once('/').unwrap_or_default();
            // A tag cannot hold the plus sign of a version.
            let version =
                versions.find(Field::is_set).map(|version| version.text().replace('_', "+")).unwrap_or_default();
            Chart::in_repository(
                step,
                &RemoteChart { repository: repository.to_owned(), name: name.to_owned(), version },
                &root,
            )
        }
        _ => Chart::in_folder(&source::tree_of(step, &reference, &root)?, Path::new(""), &root),
    }
}

/// The chart of a HelmChart's `spec`. `at` is the HelmRelease.
fn templated_chart(
    step: &mut Step,
    spec: &Field,
    namespace: &str,
    at: &Field,
    release: &mut Release,
) -> Result<Chart, Problem> {
    only_known(spec, &KNOWN)?;
    let (reference, name) = (Reference::new(&spec.get("sourceRef"), namespace), spec.get("chart").text());
    if name.is_empty() {
        return Err(Problem::unrendered(
            at,
            "it names no chart; if it is a patch, check the kustomization that uses it",
        ));
    }
    let is_packaged = reference.kind == "HelmRepository";
    let chart = if is_packaged {
        let repository = reference.need(step, at)?.root().follow("/spec/url").text();
        Chart::in_repository(step, &RemoteChart { repository, name, version: spec.get("version").text() }, at)?
    } else {
        let tree = source::tree_of(step, &reference, at)?;
        let path = folder::join_rooted(Path::new(""), &name)
            .map_err(|error| path_problem(&spec.get("chart"), &name, &error))?;
        Chart::in_folder(&tree, &path, &spec.get("chart"))?
    };
    let base = if is_packaged { &chart.path } else { Path::new("") };
    for entry in [spec.get("valuesFile")].into_iter().chain(spec.get("valuesFiles").items()).filter(Field::is_set) {
        let path =
            folder::join_rooted(base, &entry.text()).map_err(|error| path_problem(&entry, &entry.text(), &error))?;
        if chart.tree.has_file(&path) || !spec.get("ignoreMissingValuesFiles").is_true() {
            release.add_file(&*step.read(&chart.tree, &path, &entry)?)?;
            release.drops_defaults = true;
        }
    }
    Ok(chart)
}
