//! A source of plain files.

use std::path::Path;

use crate::rendering::field::Field;
use crate::rendering::glob::Glob;
use crate::rendering::manifest::Manifest;
use crate::rendering::problem::{Problem, only_known};
use crate::rendering::step::{Step, path_problem};
use crate::rendering::tree::{Links, Tree};

const SKIP_MARKER: &str = "+argocd:skip-file-rendering";

pub(super) fn render(step: &mut Step, tree: &Tree, folder: &Path, source: &Field) -> Result<Vec<Manifest>, Problem> {
    let (options, at, via) = (source.get("directory"), source.get("path"), tree.shown(folder).into());
    only_known(&options, &["disableExtensionFilter", "exclude", "include", "jsonnet", "recurse"])?;
    let paths = if options.get("recurse").is_true() {
        tree.files_below(folder, Links::Skipped)
    } else {
        tree.list(folder)
            .map(|children| children.into_iter().map(|child| child.path).filter(|path| tree.has_file(path)).collect())
    };
    let [include, exclude] =
        ["include", "exclude"].map(|key| options.get(key).is_set().then(|| Glob::gobwas(&options.get(key).text())));

    let mut manifests = Vec::new();
    for path in paths.map_err(|error| path_problem(&at, &at.text(), &error))? {
        let name = path.to_string_lossy();
        let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
        let matches = |pattern: &Glob| path.strip_prefix(folder).is_ok_and(|inside| pattern.matches(inside));
        let is_manifest =
            ["yaml", "yml", "json", "jsonnet"].contains(&extension) || options.get("disableExtensionFilter").is_true();
        if !is_manifest || exclude.as_ref().is_some_and(matches) || !include.as_ref().is_none_or(matches) {
            continue;
        }
        let file = step.read(tree, &path, &at)?;
        let holds = |text: &str| memchr::memmem::find(&file.bytes, text.as_bytes()).is_some();
        if holds(SKIP_MARKER) {
            continue;
        }
        step.note_deployed(&file);
        if extension == "jsonnet" {
            step.report(Problem::unrendered(&file.whole(), "fleetgate does not run Jsonnet"));
            continue;
        }
        match file.documents() {
            Ok(documents) => {
                let objects = documents.iter().filter(|document| document.get("kind").is_set());
                manifests.extend(objects.flat_map(|document| Manifest::all_at(document, &file.home(), &via)));
            }
            // Argo CD passes over a file that it cannot read, unless that looks like a manifest.
            Err(problem) if extension == "json" || ["apiVersion", "kind", "metadata"].into_iter().all(holds) => {
                step.report(problem)
            }
            Err(_) => {}
        }
    }
    Ok(manifests)
}
