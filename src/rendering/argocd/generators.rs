//! The list and Git generators of an ApplicationSet. Each gives rows of parameters.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::template::{self, Syntax};
use crate::rendering::field::{self, Field};
use crate::rendering::folder::{self, PathError};
use crate::rendering::glob::Glob;
use crate::rendering::problem::{Problem, only_known};
use crate::rendering::step::{Step, path_problem};
use crate::rendering::tree::{Links, Tree};

/// The parameters of one Application.
pub(super) struct Row {
    /// As a Go template gets them.
    pub(super) nested: Value,
    /// By dotted name: the text, and the field if somebody wrote it. Nobody writes a path's parts.
    pub(super) flat: IndexMap<String, (String, Option<Field>)>,
}

impl Row {
    fn of(written: &Field) -> Self {
        let entry = |(pointer, leaf): (String, &Value)| {
            (
                field::steps(&pointer).join("."),
                (field::scalar_text(leaf).unwrap_or_default(), Some(written.follow(&pointer))),
            )
        };
        let nested = if written.value().is_object() { written.value().clone() } else { json!({}) };
        Self { nested, flat: field::leaves(written.value()).into_iter().map(entry).collect() }
    }

    /// `prefix` is the generator's `pathParamPrefix`.
    fn with_path(mut self, prefix: &str, folder: &Path, file: Option<&Path>) -> Self {
        let name_of = |path: &Path| path.file_name().map_or(".".into(), |name| name.to_string_lossy().into_owned());
        let text = if folder.as_os_str().is_empty() { ".".to_owned() } else { folder.display().to_string() };
        let mut parts = json!({"path": text, "segments": text.split('/').collect::<Value>()});
        let start = if prefix.is_empty() { "path".to_owned() } else { format!("{prefix}.path") };
        let mut flat = vec![(start.clone(), text.clone()), (format!("{start}.path"), text.clone())];
        flat.extend(
            text.split('/').enumerate().map(|(index, segment)| (format!("{start}[{index}]"), segment.to_owned())),
        );
        for (key, name) in [("basename", Some(folder)), ("filename", file)]
            .into_iter()
            .filter_map(|(key, path)| Some((key, name_of(path?))))
        {
            for (key, name) in [(format!("{key}Normalized"), template::normalized(&name)), (key.to_owned(), name)] {
                flat.push((format!("{start}.{key}"), name.clone()));
                parts[key] = name.into();
            }
        }
        self.flat.extend(flat.into_iter().map(|(name, text)| (name, (text, None))));
        match prefix {
            "" => self.nested["path"] = parts,
            prefix => self.nested[prefix] = json!({"path": parts}),
        }
        self
    }
}

pub(super) fn rows(step: &mut Step, generator: &Field, syntax: Syntax) -> Result<Vec<Row>, Problem> {
    // The cluster generator is often written with no settings at all.
    if let Some((_, other)) =
        generator.entries().find(|(key, field)| !["git", "list"].contains(&&**key) && !field.value().is_null())
    {
        return Err(Problem::unhonoured(&generator.object(), &other.path()));
    }
    let (list, git) = (generator.get("list"), generator.get("git"));
    only_known(&list, &["elements", "elementsYaml"])?;
    only_known(
        &git,
        &["directories", "files", "pathParamPrefix", "repoURL", "requeueAfterSeconds", "revision", "values"],
    )?;
    let more =
        list.get("elementsYaml").documents().map_err(|error| Problem::error(&list.get("elementsYaml"), error))?;
    let mut rows = Vec::from_iter(
        list.get("elements").items().chain(more.iter().flat_map(Field::items)).map(|element| Row::of(&element)),
    );
    if git.is_set() {
        rows.extend(git_rows(step, &git, syntax)?);
    }
    Ok(rows)
}

fn git_rows(step: &mut Step, git: &Field, syntax: Syntax) -> Result<Vec<Row>, Problem> {
    let tree = super::repository(step, &git.get("repoURL"), &git.get("revision"), &git.object())?;
    let (prefix, mut rows) = (git.get("pathParamPrefix").text(), Vec::new());
    if git.get("directories").is_set() {
        for folder in selected(&git.get("directories"), |entry| Ok(directories(&tree, &entry.text())))? {
            rows.push(Row::of(&git.standing_for(json!({}))).with_path(&prefix, &folder, None));
        }
    } else {
        for path in selected(&git.get("files"), |entry| files(&tree, entry))? {
            let (document, folder) = (step.read(&tree, &path, git)?.document()?, path.parent().unwrap_or(&path));
            let written = document.one_or_more();
            rows.extend(written.iter().map(|written| Row::of(written).with_path(&prefix, folder, Some(&path))));
        }
    }
    if rows.is_empty() {
        step.report(Problem::Notice(
            git.spot().diagnostic(format!("`{}` matches nothing, so it makes no Application", git.path())),
        ));
    }
    let values = Vec::from_iter(git.get("values").entries());
    let filled =
        template::fill(step, git, &Vec::from_iter(values.iter().map(|(_, value)| value.text())), &rows, syntax)?;
    for (row, texts) in rows.iter_mut().zip(filled) {
        for ((key, field), text) in values.iter().zip(texts) {
            json_patch::merge(&mut row.nested, &json!({"values": {key: text}}));
            row.flat.insert(format!("values.{key}"), (text, Some(field.clone())));
        }
    }
    Ok(rows)
}

/// What the entries match, without what those with `exclude` match.
fn selected(
    entries: &Field,
    matching: impl Fn(&Field) -> Result<Vec<PathBuf>, Problem>,
) -> Result<Vec<PathBuf>, Problem> {
    let [mut included, mut excluded] = [BTreeSet::new(), BTreeSet::new()];
    for entry in entries.items() {
        if entry.get("exclude").is_true() { &mut excluded } else { &mut included }
            .extend(matching(&entry.get("path"))?);
    }
    Ok(included.difference(&excluded).cloned().collect())
}

/// Argo CD leaves out hidden folders, and compares the pattern as it is written.
fn directories(tree: &Tree, pattern: &str) -> Vec<PathBuf> {
    let is_hidden = |path: &Path| path.iter().any(|name| name.to_string_lossy().starts_with('.'));
    let matches = if pattern.ends_with('/') { Vec::new() } else { tree.matching(Path::new(pattern)) };
    matches.into_iter().filter(|child| child.is_folder && !is_hidden(&child.path)).map(|child| child.path).collect()
}

/// By default Argo CD asks `git ls-files`, so a folder's name stands for all files below it.
fn files(tree: &Tree, entry: &Field) -> Result<Vec<PathBuf>, Problem> {
    let text = entry.text();
    let pattern = text.trim_start_matches("./");
    let fixed = pattern.split(['*', '?', '[']).next().unwrap_or_default();
    let start = folder::join(Path::new(""), fixed.rsplit_once('/').map_or("", |(folder, _)| folder));
    let below = match start.and_then(|start| tree.files_below(&start, Links::Skipped)) {
        Err(PathError::Missing) => Vec::new(),
        below => below.map_err(|error| path_problem(entry, &text, &error))?,
    };
    let glob = Glob::pathspec(pattern);
    Ok(below.into_iter().filter(|file| file.starts_with(pattern) || glob.matches(file)).collect())
}
