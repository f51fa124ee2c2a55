//! Building a kustomization with the real kustomize, and tracing what it made.

mod base;
mod charts;
mod kustomization;
mod markers;
mod patches;
mod plan;
mod plugins;
mod references;
mod replacements;
mod secrets;
mod sought;
mod trace;
mod writers;

use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(super) use self::kustomization::{Builder, Kustomization};
use self::plan::{Place, Plan};
use self::trace::Build;
use super::field::Field;
use super::folder::{self, PathError};
use super::manifest::Manifest;
use super::problem::Problem;
use super::process::ToolError;
use super::step::{Step, path_problem};
use super::tree::Tree;

/// An object that kustomize made, with its text if Flux might substitute something in that.
pub(super) struct Built {
    pub(super) manifest: Manifest,
    pub(super) yaml: Option<String>,
}

/// The kustomization of a folder, if it has one. `at` is the field that names the folder.
pub(super) fn read(step: &mut Step, tree: &Tree, folder: &Path, at: &Field) -> Result<Option<Kustomization>, Problem> {
    match &tree.kustomizations_in(folder)[..] {
        [] => Ok(None),
        [path] => {
            let file = step.read(tree, path, at)?;
            step.note_deployed(&file);
            Kustomization::of(&file.document()?).map(Some)
        }
        _ => Err(Problem::error(at, format!("{} has several kustomization files; keep one", tree.shown(folder)))),
    }
}

/// `components` of Flux and Argo CD, without the missing ones if `ignoreMissingComponents` says so.
pub(super) fn components(options: &Field, tree: &Tree, base: &Path) -> Vec<Field> {
    let is_missing = |entry: &Field| {
        matches!(folder::join(base, &entry.text()).and_then(|path| tree.entry(&path)), Err(PathError::Missing))
    };
    let ignores_missing = options.get("ignoreMissingComponents").is_true();
    options.get("components").items().filter(|entry| !(ignores_missing && is_missing(entry))).collect()
}

/// Builds a folder as if `kustomization` were its file.
pub(super) fn build(
    step: &mut Step,
    tree: &Tree,
    folder: &Path,
    kustomization: &Kustomization,
) -> Result<Vec<Built>, Problem> {
    let place = Place { tree: tree.clone(), mount: plan::TOP.into(), folder: folder.to_owned() };
    run(step, &place, kustomization, &[], &tree.shown(folder).into())
}

/// The objects of a folder that has a kustomization.
pub(super) fn build_folder(step: &mut Step, tree: &Tree, folder: &Path, at: &Field) -> Result<Vec<Manifest>, Problem> {
    let missing = || path_problem(at, &tree.shown(&folder.join("kustomization.yaml")), &PathError::Missing);
    let kustomization = read(step, tree, folder, at)?.ok_or_else(missing)?;
    Ok(manifests(build(step, tree, folder, &kustomization)?))
}

/// Runs a kustomization that names no file on objects, as a post-renderer does.
pub(super) fn transform(
    step: &mut Step,
    inputs: &[Manifest],
    kustomization: &Kustomization,
) -> Result<Vec<Manifest>, Problem> {
    let Some(first) = inputs.first() else { return Ok(Vec::new()) };
    let place = Place { tree: Tree::Artifact(Arc::default()), mount: plan::TOP.into(), folder: PathBuf::new() };
    Ok(manifests(run(step, &place, kustomization, inputs, &first.via)?))
}

pub(super) fn manifests(built: Vec<Built>) -> Vec<Manifest> {
    built.into_iter().map(|built| built.manifest).collect()
}

fn run(
    step: &mut Step,
    place: &Place,
    kustomization: &Kustomization,
    inputs: &[Manifest],
    via: &Arc<str>,
) -> Result<Vec<Built>, Problem> {
    let tools = step.renderer.tools.clone();
    let mut plan = Plan::new(step, kustomization.builder);
    plan.add_top(place, kustomization, inputs)?;
    let printed = match tools.kustomize(plan.job.clone()) {
        Ok(printed) => printed,
        // A patch may well fail for want of what was left out, and that has its notice.
        Err(ToolError::Failed(..)) if plan.is_partial && plan.first_missing.is_none() => return Ok(Vec::new()),
        Err(error) => {
            let at = plan.first_mistake().unwrap_or(kustomization.root.clone());
            return Err(error.at(&at, |said| secrets::redact(&plan, place.reword(&said))));
        }
    };
    let Plan { job, bases, writers, has_opaque_writer, unhonoured, .. } = plan;
    unhonoured.into_iter().for_each(|problem| step.report(problem));
    let (root, top, marked) = (kustomization.root.clone(), place.staged(), Default::default());
    Ok(Build { printed, root, top, bases, writers, has_opaque_writer, job, tools, marked }.into_objects(via))
}
