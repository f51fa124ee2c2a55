//! An Argo CD Application: render each source with its tool, and give the objects the destination's namespace.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::environment::Environment;
use super::{directory, helm_source, kustomize_source};
use crate::manifests::Diagnostic;
use crate::rendering::fetch::RemoteChart;
use crate::rendering::field::Field;
use crate::rendering::folder;
use crate::rendering::helm::Chart;
use crate::rendering::manifest::{Manifest, Stamps};
use crate::rendering::problem::{Problem, only_known};
use crate::rendering::step::{Step, path_problem};
use crate::rendering::tree::Tree;
use crate::values::text::quoted;

/// The fields that are honoured, or that cannot change what is applied.
const KNOWN: [&str; 8] =
    ["destination", "ignoreDifferences", "info", "project", "revisionHistoryLimit", "source", "sources", "syncPolicy"];
const KNOWN_OF_A_SOURCE: [&str; 10] =
    ["chart", "directory", "helm", "kustomize", "name", "path", "ref", "repoURL", "tagPrefix", "targetRevision"];

pub(in crate::rendering) fn render(step: &mut Step, deployer: &Manifest) -> Result<Vec<Manifest>, Problem> {
    let root = deployer.root();
    let spec = root.get("spec");
    only_known(&spec, &KNOWN)?;
    let cluster = spec.follow("/destination/name").text();
    match step.audience.other_clusters.get(&cluster) {
        Some(true) => return Ok(Vec::new()),
        Some(false) => {
            let message = format!(
                "`spec.destination.name` is the cluster {}; add these files to that cluster's `manifests`",
                quoted(&cluster)
            );
            return Err(Problem::unrendered(&root, message));
        }
        None => report_destination(step, &spec.get("destination")),
    }
    for key in ["manifests", "source", "sources"] {
        let field = root.follow("/operation/sync").get(key);
        if field.is_set() {
            step.report(Problem::unhonoured(&root, &field.path()));
        }
    }

    let is_multiple = spec.get("sources").is_set();
    let mut manifests = Vec::new();
    for source in if is_multiple { spec.get("sources").items().collect() } else { vec![spec.get("source")] } {
        // One that has only a `ref` offers files to the others.
        if is_multiple && !source.get("path").is_set() && !source.get("chart").is_set() {
            continue;
        }
        match render_source(step, &root, source) {
            Ok(more) => manifests.extend(more),
            Err(problem) => step.report(problem),
        }
    }
    let mut stamps = Stamps::default();
    stamps.namespace = Some(spec.follow("/destination/namespace"));
    let stamps = Arc::new(stamps);
    // Of objects with one name, the last is applied.
    let mut seen = HashSet::new();
    let stamped = manifests.into_iter().rev().map(|manifest| manifest.stamped(&stamps));
    let is_last = |manifest: &Manifest| {
        manifest.object.name.is_empty() || seen.insert((manifest.object.kind.clone(), manifest.object.described()))
    };
    Ok(Vec::from_iter(stamped.filter(is_last)).into_iter().rev().collect())
}

/// A policy does not know its clusters by Argo CD's names or URLs, so only the user can tell if another one is meant.
fn report_destination(step: &mut Step, destination: &Field) {
    let Some(own) = &step.audience.cluster else { return };
    let stated = destination.get("name").text_or(&destination.get("server").text());
    if !["", "in-cluster", own].contains(&&*stated) && !stated.starts_with("https://kubernetes.default.svc") {
        let (own, stated) = (quoted(own), quoted(&stated));
        let message =
            format!("Applications for {stated} were judged for the cluster {own}, since its `manifests` hold them");
        step.report(Problem::Notice(Diagnostic::new("", message)));
    }
}

fn render_source(step: &mut Step, application: &Field, source: Field) -> Result<Vec<Manifest>, Problem> {
    if !source.get("repoURL").is_set() {
        return Err(Problem::unrendered(application, format!("`{}` is not set", source.get("repoURL").path())));
    }
    check_fields(&source)?;
    if source.get("chart").is_set() {
        let url = source.get("repoURL").text();
        let repository = if url.contains("://") { url } else { format!("oci://{url}") };
        let remote =
            RemoteChart { repository, name: source.get("chart").text(), version: source.get("targetRevision").text() };
        let chart = Chart::in_repository(step, &remote, application)?;
        return helm_source::render(step, &chart, &Environment { application: application.clone(), source });
    }
    let tree = super::repository(step, &source.get("repoURL"), &source.get("targetRevision"), application)?;
    let at = source.get("path");
    let folder = folder::join(Path::new(""), &at.text()).and_then(|path| tree.folder(&path));
    let folder = folder.map_err(|error| path_problem(&at, &at.text(), &error))?;
    let source = with_overrides(step, application, source, &tree, &folder)?;
    check_fields(&source)?;

    let is_stated = |tool: &&str| source.get(tool).entries().any(|(_, option)| option.is_set());
    let tool = match Vec::from_iter(["directory", "helm", "kustomize"].into_iter().filter(is_stated))[..] {
        [stated] => stated,
        [] if !tree.kustomizations_in(&folder).is_empty() => "kustomize",
        [] if tree.has_file(&folder.join("Chart.yaml")) => "helm",
        [] => "directory",
        _ => return Err(Problem::error(&source, "a source may have only one of `directory`, `helm` and `kustomize`")),
    };
    let environment = Environment { application: application.clone(), source };
    match tool {
        "helm" => helm_source::render(step, &Chart::in_folder(&tree, &folder, &at)?, &environment),
        "kustomize" => kustomize_source::render(step, &tree, &folder, &environment),
        _ => directory::render(step, &tree, &folder, &environment.source),
    }
}

/// Even an empty `plugin` asks for one.
fn check_fields(source: &Field) -> Result<(), Problem> {
    if source.get("plugin").value().is_object() {
        let message = format!(
            "`{}` asks for a plugin, and fleetgate runs no program of a repository",
            source.get("plugin").path()
        );
        return Err(Problem::unrendered(&source.object(), message));
    }
    only_known(source, &KNOWN_OF_A_SOURCE)
}

/// The source with what `.argocd-source.yaml` and the Application's own such file merge into it.
fn with_overrides(
    step: &mut Step,
    application: &Field,
    source: Field,
    tree: &Tree,
    folder: &Path,
) -> Result<Field, Problem> {
    let own = format!(".argocd-source-{}.yaml", application.follow("/metadata/name").text().replace('/', "_"));
    let paths: [PathBuf; 2] = [folder.join(".argocd-source.yaml"), folder.join(own)];
    let mut merged = source.clone();
    for path in paths.iter().filter(|path| tree.has_file(path)) {
        merged = merged.merged_with(step.read(tree, path, &source)?.document()?);
    }
    Ok(merged)
}
