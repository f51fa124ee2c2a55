//! A source that Helm templates.

use std::path::{Path, PathBuf};

use super::environment::Environment;
use crate::rendering::field::Field;
use crate::rendering::folder::{self, PathError};
use crate::rendering::glob::Glob;
use crate::rendering::helm::{self, Chart, Release};
use crate::rendering::manifest::Manifest;
use crate::rendering::problem::{Problem, only_known};
use crate::rendering::step::{Step, path_problem};
use crate::rendering::tree::{Links, Tree};
use crate::values::text::quoted;

/// The options that are honoured, or that cannot change the objects.
const KNOWN: [&str; 15] = [
    "apiVersions",
    "fileParameters",
    "ignoreMissingValueFiles",
    "kubeVersion",
    "namespace",
    "parameters",
    "passCredentials",
    "releaseName",
    "skipCrds",
    "skipSchemaValidation",
    "skipTests",
    "valueFiles",
    "values",
    "valuesObject",
    "version",
];

pub(super) fn render(step: &mut Step, chart: &Chart, environment: &Environment) -> Result<Vec<Manifest>, Problem> {
    let (application, options) = (&environment.application, environment.source.get("helm"));
    only_known(&options, &KNOWN)?;
    let name = options.get("releaseName").text_or(&application.follow("/metadata/name").text());
    let namespace = options.get("namespace").text_or(&application.follow("/spec/destination/namespace").text());
    let mut release = Release::new(application, name, namespace);

    for (entry, tree, path) in value_files(step, chart, environment)? {
        release.add_file(&*step.read(&tree, &path, &entry)?)?;
    }
    if options.get("valuesObject").value().is_object() {
        release.add_values(options.get("valuesObject"));
    } else {
        release.add_text(&options.get("values"))?;
    }
    for parameter in options.get("parameters").items() {
        let (flag, value) =
            (if parameter.get("forceString").is_true() { "--set-string" } else { "--set" }, parameter.get("value"));
        release.add_parameter(
            flag,
            parameter.get("name").text(),
            value.standing_for(escape_commas(&environment.expand(&value.text()))),
        );
    }
    for parameter in options.get("fileParameters").items() {
        let (tree, path) = locate(step, chart, environment, &parameter.get("path"))?;
        release.add_parameter(
            "--set-literal",
            parameter.get("name").text(),
            step.read(&tree, &path, &parameter)?.content()?,
        );
    }
    release.add_capabilities(&options);
    release.add_flag("--include-crds", !options.get("skipCrds").is_true());
    release.add_flag("--skip-tests", options.get("skipTests").is_true());
    helm::template(step, chart, release)
}

/// Helm would end the value at a comma. A list in braces keeps its own.
fn escape_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        value.to_owned()
    } else {
        value.replace("\\,", ",").replace(',', "\\,")
    }
}

/// A path starts at the chart, or with `/` at the top of its repository, or with `$NAME/` at the source with that `ref`.
fn locate(
    step: &mut Step,
    chart: &Chart,
    environment: &Environment,
    entry: &Field,
) -> Result<(Tree, PathBuf), Problem> {
    let (text, application) = (entry.text(), &environment.application);
    if text.contains("://") {
        return Err(Problem::unrendered(
            application,
            format!("`{}` is a URL, which is not fetched; commit the file", entry.path()),
        ));
    }
    let (first, rest) = text.split_once('/').unwrap_or_default();
    let is_named =
        |source: &Field| source.get("ref").is_set() && first.strip_prefix('$') == Some(&source.get("ref").text());
    let (tree, base, rest) = match application.follow("/spec/sources").items().find(is_named) {
        Some(source) => (
            super::repository(step, &source.get("repoURL"), &source.get("targetRevision"), application)?,
            Path::new(""),
            rest,
        ),
        None => (chart.tree.clone(), &*chart.path, &*text),
    };
    let path =
        folder::join_rooted(base, &environment.expand(rest)).map_err(|error| path_problem(entry, &text, &error))?;
    Ok((tree, path))
}

/// Each file once, with the entry that names it. A file that has an entry of its own is not taken by a pattern.
fn value_files(
    step: &mut Step,
    chart: &Chart,
    environment: &Environment,
) -> Result<Vec<(Field, Tree, PathBuf)>, Problem> {
    let options = environment.source.get("helm");
    let mut entries = Vec::new();
    for entry in options.get("valueFiles").items() {
        let (tree, path) = locate(step, chart, environment, &entry)?;
        entries.push((entry, tree, path));
    }
    let is_pattern = |path: &Path| path.to_string_lossy().contains(['*', '?', '[']);
    let mut files = Vec::<(Field, Tree, PathBuf)>::new();
    for (entry, tree, path) in &entries {
        let mut paths = if is_pattern(path) {
            matching(tree, path, &is_pattern)
        } else {
            Vec::from_iter(tree.has_file(path).then(|| path.clone()))
        };
        if paths.is_empty() && !options.get("ignoreMissingValueFiles").is_true() {
            let hint =
                format!("{} {}; add it, or set ignoreMissingValueFiles", quoted(&tree.shown(path)), PathError::Missing);
            return Err(Problem::error(entry, hint));
        }
        let among = |others: &[(Field, Tree, PathBuf)], found: &Path| {
            others.iter().any(|(_, other, at)| other.shown(at) == tree.shown(found))
        };
        paths.retain(|found| !among(&files, found) && (found == path || !among(&entries, found)));
        files.extend(paths.into_iter().map(|path| (entry.clone(), tree.clone(), path)));
    }
    Ok(files)
}

fn matching(tree: &Tree, pattern: &Path, is_pattern: &dyn Fn(&Path) -> bool) -> Vec<PathBuf> {
    let start = pattern.ancestors().find(|folder| !is_pattern(folder)).unwrap_or(Path::new(""));
    let (files, glob) =
        (tree.files_below(start, Links::Skipped).unwrap_or_default(), Glob::doublestar(&pattern.to_string_lossy()));
    files.into_iter().filter(|file| glob.matches(file)).collect()
}
