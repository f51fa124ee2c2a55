//! Finding a chart and its dependencies, and copying them into a job.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::Release;
use crate::rendering::fetch::RemoteChart;
use crate::rendering::field::Field;
use crate::rendering::file::File;
use crate::rendering::folder::{self, Folder};
use crate::rendering::problem::Problem;
use crate::rendering::step::{Step, has_placeholder, path_problem};
use crate::rendering::tools::Job;
use crate::rendering::tree::{Links, Tree};
use crate::rendering::url;
use crate::values::text::quoted;

/// The job's folder for the chart.
pub(super) const TOP: &str = "chart";
const MOST_CHARTS: usize = 200;

/// A chart's folder, or its `.tgz` file.
pub(in crate::rendering) struct Chart {
    pub(in crate::rendering) tree: Tree,
    pub(in crate::rendering) path: PathBuf,
}

/// A chart in a job.
#[derive(Default)]
pub(super) struct Staged {
    pub(super) path: PathBuf,
    /// By their paths in the job.
    pub(super) files: HashMap<PathBuf, Arc<File>>,
    chart_count: usize,
}

impl Chart {
    /// `at` is the field that names it.
    pub(in crate::rendering) fn in_folder(tree: &Tree, path: &Path, at: &Field) -> Result<Self, Problem> {
        let chart = Self { tree: tree.clone(), path: path.to_owned() };
        let needed = if chart.is_archive() { path.to_owned() } else { path.join("Chart.yaml") };
        tree.entry(&needed).map(|_| chart).map_err(|error| path_problem(at, &tree.shown(&needed), &error))
    }

    /// From a `--source` folder, or else from the network.
    pub(in crate::rendering) fn in_repository(
        step: &mut Step,
        remote: &RemoteChart,
        at: &Field,
    ) -> Result<Self, Problem> {
        if let Some((tree, rest)) = step.checkout.mapped_above(&remote.url()) {
            return Self::in_mapped_folder(&tree, &rest, remote, at);
        }
        if let Some(text) = [&remote.name, &remote.version].into_iter().find(|text| has_placeholder(text)) {
            return Err(Problem::unsettled(at, &quoted(text)));
        }
        let fetcher = step.fetcher(&format!("the chart {} of", quoted(&remote.name)), &remote.repository, at)?;
        let shown = url::shown(&remote.repository);
        let download =
            fetcher.chart(remote).map_err(|error| error.at(at, |said| said.replace(&remote.repository, &shown)))?;
        let folder = Folder::fetched(&download.path, &url::normalized(&remote.url()), at);
        Ok(Self { tree: Tree::Folder(Arc::new(folder)), path: PathBuf::new() })
    }

    /// The folder may be the chart, or hold it as a folder or as an archive.
    fn in_mapped_folder(tree: &Tree, rest: &str, remote: &RemoteChart, at: &Field) -> Result<Self, Problem> {
        let places = [rest.to_owned(), format!("charts/{rest}"), format!("{rest}-{}.tgz", remote.version)];
        let found =
            places.iter().find_map(|place| Self::in_folder(tree, &folder::join(Path::new(""), place).ok()?, at).ok());
        let is_itself = || {
            tree.read(Path::new("Chart.yaml"))
                .ok()?
                .document()
                .ok()
                .filter(|chart| chart.get("name").text() == remote.name)
        };
        let found = found.or_else(|| is_itself().map(|_| Self { tree: tree.clone(), path: PathBuf::new() }));
        found.ok_or_else(|| {
            let message =
                format!("the --source folder {} has no chart {}", tree.shown(Path::new("")), quoted(&remote.name));
            Problem::unrendered(at, message)
        })
    }

    pub(super) fn shown(&self) -> String {
        self.tree.shown(&self.path)
    }

    fn is_archive(&self) -> bool {
        self.path.extension().is_some_and(|extension| extension == "tgz") && self.tree.has_file(&self.path)
    }

    pub(super) fn stage(&self, step: &mut Step, job: &mut Job, release: &Release) -> Result<Staged, Problem> {
        let mut staged = Staged::default();
        staged.path = self.copy(step, Path::new(TOP), &release.at, &mut staged)?;
        if release.drops_defaults {
            staged.files.remove(&staged.path.join("values.yaml"));
        }
        job.files.extend(staged.files.iter().map(|(path, file)| (path.clone(), file.bytes.clone())));
        Ok(staged)
    }

    /// Gives the chart's path in the job: `to`, or that with an archive's ending.
    fn copy(&self, step: &mut Step, to: &Path, at: &Field, staged: &mut Staged) -> Result<PathBuf, Problem> {
        staged.chart_count += 1;
        if staged.chart_count > MOST_CHARTS {
            return Err(Problem::error(
                at,
                format!("the chart has more than {MOST_CHARTS} dependencies; look for a cycle"),
            ));
        }
        if self.is_archive() {
            let path = to.with_added_extension("tgz");
            staged.files.insert(path.clone(), step.read(&self.tree, &self.path, at)?);
            return Ok(path);
        }
        let paths = self
            .tree
            .files_below(&self.path, Links::Followed)
            .map_err(|error| path_problem(at, &self.shown(), &error))?;
        for path in &paths {
            staged
                .files
                .insert(to.join(path.strip_prefix(&self.path).unwrap_or(path)), step.read(&self.tree, path, at)?);
        }
        step.note_deployed(
            &*self.tree.read(&self.path.join("Chart.yaml")).map_err(|error| path_problem(at, &self.shown(), &error))?,
        );
        for (number, dependency) in self.missing_dependencies()? {
            let name = dependency.get("name").text();
            if name.is_empty() || name.contains('/') || name.starts_with('.') {
                return Err(Problem::error(&dependency, format!("{} cannot name a chart", quoted(&name))));
            }
            // Two versions of one chart may go by two aliases.
            let own = to.join("charts").join(&name);
            let is_taken = staged.files.contains_key(&own.join("Chart.yaml"))
                || staged.files.contains_key(&own.with_added_extension("tgz"));
            let own = if is_taken { own.with_file_name(format!("{name}-{number}")) } else { own };
            self.dependency(step, &dependency, number)?.copy(step, &own, &dependency, staged)?;
        }
        Ok(to.to_owned())
    }

    /// The `dependencies` in the first of these files that has any.
    fn dependencies_in(&self, names: [&str; 2]) -> Result<Vec<Field>, Problem> {
        for file in names.iter().filter_map(|name| self.tree.read(&self.path.join(name)).ok()) {
            let dependencies = file.document()?.get("dependencies");
            if dependencies.is_set() {
                return Ok(dependencies.items().collect());
            }
        }
        Ok(Vec::new())
    }

    /// Those that are not in `charts/`, and that Flux and Argo CD would fetch first, each with its place in the list.
    fn missing_dependencies(&self) -> Result<Vec<(usize, Field)>, Problem> {
        let dependencies = self.dependencies_in(["Chart.yaml", "requirements.yaml"])?;
        let name_of = |path: &Path| {
            let Ok(file) = self.tree.read(&path.join("Chart.yaml")) else {
                // An archive is NAME-VERSION.tgz, and the version is the first part that starts as one.
                let stem = path.file_stem()?.to_string_lossy();
                let is_version = |part: &&str| {
                    part.contains('.') && part.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit())
                };
                return Some(Vec::from_iter(stem.split('-').take_while(|part| !is_version(part))).join("-"));
            };
            Some(file.document().ok()?.get("name").text())
        };
        let vendored = self.tree.list(&self.path.join("charts")).unwrap_or_default();
        let (present, mut seen) =
            (HashSet::<_>::from_iter(vendored.iter().filter_map(|child| name_of(&child.path))), HashSet::new());
        let is_missing = |(_, dependency): &(usize, Field)| {
            let identity = ["name", "version", "repository"].map(|key| dependency.get(key).text());
            !present.contains(&identity[0]) && seen.insert(identity)
        };
        Ok(dependencies.into_iter().enumerate().filter(is_missing).collect())
    }

    fn dependency(&self, step: &mut Step, dependency: &Field, number: usize) -> Result<Self, Problem> {
        let (name, repository) = (dependency.get("name").text(), dependency.get("repository").text());
        if repository.is_empty() {
            return Err(Problem::error(
                dependency,
                format!("the dependency {} has no repository, and is not in charts/", quoted(&name)),
            ));
        }
        if let Some(reference) = repository.strip_prefix("file://") {
            let path =
                folder::join(&self.path, reference).map_err(|error| path_problem(dependency, reference, &error))?;
            return Self::in_folder(&self.tree, &path, dependency);
        }
        let locked = self.dependencies_in(["Chart.lock", "requirements.lock"])?;
        let version = locked
            .get(number)
            .filter(|entry| entry.get("name").text() == name)
            .unwrap_or(dependency)
            .get("version")
            .text();
        Self::in_repository(step, &RemoteChart { repository, name, version }, dependency)
    }
}
