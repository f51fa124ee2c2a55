//! The ExternalArtifacts that an ArtifactGenerator puts together from other sources.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::source::{Reference, stored_tree_of};
use crate::rendering::field::Field;
use crate::rendering::folder::{self, Entry, PathError};
use crate::rendering::glob::Glob;
use crate::rendering::problem::{Problem, only_known};
use crate::rendering::step::{Step, path_problem};
use crate::rendering::tree::{Links, Tree};
use crate::values::text::quoted;

/// The catalog's kind for a generator, under the name of each artifact that it makes.
pub(super) const GENERATED: &str = "generated artifact";

type Files = BTreeMap<PathBuf, (Tree, PathBuf)>;

/// `at` is the object that needs the artifact.
pub(super) fn generate(step: &mut Step, reference: &Reference, at: &Field) -> Result<Tree, Problem> {
    let generator = reference.find_as(GENERATED, step, at)?.ok_or_else(|| reference.missing(at))?;
    let spec = generator.root().get("spec");
    only_known(&spec, &["artifacts", "commonMetadata", "sources"])?;
    let artifacts = spec.get("artifacts").items().filter(|artifact| artifact.get("name").text() == reference.name);
    let mut files = Files::new();
    for copy in artifacts.flat_map(|artifact| artifact.get("copy").items()) {
        only_known(&copy, &["exclude", "from", "strategy", "to"])?;
        let from = copy.get("from").text();
        let (alias, pattern) = from.trim_start_matches('@').split_once('/').unwrap_or_default();
        let Some(source) = spec.get("sources").items().find(|source| source.get("alias").text() == alias) else {
            return Err(Problem::error(&copy, format!("{} starts with no alias of `sources`", quoted(&from))));
        };
        let tree = stored_tree_of(step, &Reference::new(&source, &generator.object.namespace), at)?;
        let copies = copies(&tree, pattern, &copy, &files).map_err(|error| path_problem(&copy, &from, &error))?;
        let strategy = copy.get("strategy").text_or("Overwrite");
        for (to, from) in copies {
            let is_new = files.insert(to, (tree.clone(), from)).is_none();
            if strategy != "Overwrite" && !(strategy == "Merge" && is_new) {
                return Err(Problem::unhonoured(&copy, &copy.get("strategy").path()));
            }
        }
    }
    Ok(Tree::Artifact(Arc::new(files)))
}

/// The path in the artifact and in the source of each file that one step copies. It follows `cp`, as Flux does.
fn copies(tree: &Tree, pattern: &str, copy: &Field, earlier: &Files) -> Result<Vec<(PathBuf, PathBuf)>, PathError> {
    let to = copy.get("to").text();
    let (destination, source) =
        (folder::join(Path::new(""), to.trim_start_matches("@artifact/"))?, folder::join(Path::new(""), pattern)?);
    let is_wild = |name: &std::ffi::OsStr| name.to_string_lossy().contains(['*', '?', '[', ']']);
    let fixed_start = PathBuf::from_iter(source.iter().take_while(|name| !is_wild(name)));

    // Each file or folder that is named, with where it goes.
    let roots = if source.iter().any(is_wild) {
        let dropped = Path::new(pattern.strip_suffix("/**").unwrap_or_default());
        let place = |path: PathBuf| (destination.join(path.strip_prefix(dropped).unwrap_or(&path)), path);
        tree.matching(&source).into_iter().map(|child| place(child.path)).collect()
    } else {
        let is_folder = earlier.keys().any(|path| path.starts_with(&destination) && *path != destination);
        let goes_inside = tree.entry(&source)? != Entry::File || to.ends_with('/') || is_folder;
        vec![(if goes_inside { destination.join(source.file_name().unwrap_or_default()) } else { destination }, source)]
    };
    if roots.is_empty() {
        return Err(PathError::Missing);
    }

    let excludes = Vec::from_iter(copy.get("exclude").items().map(|pattern| Glob::doublestar(&pattern.text())));
    let is_excluded = |path: &Path| {
        let names = [Some(path), path.strip_prefix(&fixed_start).ok(), path.file_name().map(Path::new)];
        names
            .into_iter()
            .flatten()
            .any(|name| !name.as_os_str().is_empty() && excludes.iter().any(|pattern| pattern.matches(name)))
    };
    let mut copies = Vec::new();
    for (to, root) in roots {
        let files = if tree.has_file(&root) { vec![root.clone()] } else { tree.files_below(&root, Links::Skipped)? };
        for file in files {
            if !file.ancestors().take_while(|path| path.starts_with(&root)).any(is_excluded) {
                copies.push((PathBuf::from_iter(to.iter().chain(file.strip_prefix(&root).unwrap_or(&file))), file));
            }
        }
    }
    Ok(copies)
}
