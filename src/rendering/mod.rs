//! `--render`: from a GitOps repository to the objects that a cluster gets, and to where their values are written.
//!
//! `entry` finds what to build. `follow` goes on through the objects of `flux` and `argocd`, which all end in
//! `kustomize` or `helm`. Those two run the real tools through `tools`, on copies of what `folder` lets them read.

mod argocd;
mod catalog;
mod checkout;
#[cfg(test)]
mod comparison;
mod deployer;
mod entry;
mod fetch;
mod field;
mod file;
mod flux;
mod folder;
mod follow;
mod glob;
mod helm;
mod kustomize;
mod locate;
mod manifest;
mod once;
mod problem;
mod process;
mod roots;
mod source_ignore;
mod step;
mod tools;
mod tree;
mod url;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use self::checkout::Checkout;
use self::entry::{Content, EntryPoint, Units};
use self::fetch::Fetcher;
use self::follow::Follower;
use self::once::Once;
use self::problem::Problem;
use self::tools::Tools;
use crate::kinds::Kind;
use crate::manifests::{Built, Diagnostic, EarlierFiles, Inputs, Origin, Rendering, SourceFile};

/// What the flags say.
pub(crate) struct Options {
    pub(crate) is_online: bool,
    /// Each URL with its folder, which has no link in its path.
    pub(crate) sources: Vec<(String, PathBuf)>,
    /// For each run of a tool.
    pub(crate) timeout: Duration,
    pub(crate) namespace: Option<String>,
    pub(crate) vars: BTreeMap<String, String>,
    pub(crate) excludes: Vec<String>,
    pub(crate) as_walked: bool,
}

/// Whose manifests are rendered. It is empty for paths on the command line.
#[derive(Default)]
pub(crate) struct Audience {
    /// The folder of the policy that names the paths.
    pub(crate) policy_folder: Option<PathBuf>,
    pub(crate) cluster: Option<String>,
    /// The policy's other clusters, and for each whether it has all of these paths too.
    pub(crate) other_clusters: BTreeMap<String, bool>,
}

/// It renders for any number of clusters at once, and runs the same build once.
pub(crate) struct Renderer {
    options: Options,
    api_versions: Vec<String>,
    tools: Arc<Tools>,
    fetcher: Option<Fetcher>,
    /// By their top, and the folder that has their files.
    checkouts: Once<(PathBuf, PathBuf), Arc<Checkout>>,
    revisions: Once<PathBuf, Result<Arc<Checkout>, String>>,
}

impl Renderer {
    /// `judged` are the kinds that charts may take the cluster to serve. `progress` is told of each run of a tool.
    pub(crate) fn new(options: Options, judged: &[Kind], progress: Box<dyn Fn(usize) + Send + Sync>) -> Self {
        Self {
            api_versions: helm::api_versions(judged),
            tools: Arc::new(Tools::new(options.timeout, progress)),
            fetcher: options.is_online.then(|| Fetcher::new(options.timeout)),
            checkouts: Once::default(),
            revisions: Once::default(),
            options,
        }
    }

    /// What these entry points deploy.
    pub(crate) fn render(&self, paths: &[PathBuf], audience: &Audience) -> Inputs {
        let (mut entries, mut units) = (Vec::new(), Units::default());
        for path in paths {
            match self.locate(path, audience) {
                Ok(entry) => entries.push(entry),
                Err(error) => units.problems.push(Problem::Error(error)),
            }
        }
        self.follow(&entries, units, audience)
    }

    /// What they deployed before. `place` is `git:REVISION`, or a folder, or a file of the objects themselves.
    pub(crate) fn render_earlier(
        &self,
        place: &Path,
        paths: &[PathBuf],
        audience: &Audience,
    ) -> Result<EarlierFiles, Diagnostic> {
        let failed = |cause: String| Diagnostic::new(&place.display().to_string(), cause);
        let now = paths.iter().filter_map(|path| self.locate(path, audience).ok());
        let entries = match EarlierFiles::revision_in(place) {
            Some(revision) => now
                .filter_map(|entry| self.in_revision(&entry, revision).transpose())
                .collect::<Result<_, _>>()
                .map_err(failed)?,
            None if place.is_dir() => {
                let folder = place.canonicalize().map_err(|error| failed(error.to_string()))?;
                Vec::from_iter(now.map(|entry| self.in_folder(&entry, &folder)))
            }
            None => return EarlierFiles::read(place, place),
        };
        Ok(EarlierFiles::rendered(self.follow(&entries, Units::default(), audience)))
    }

    fn follow(&self, entries: &[EntryPoint], mut units: Units, audience: &Audience) -> Inputs {
        entries.iter().for_each(|entry| units.add(entry, &self.options));
        let entry_points = entries.iter().filter_map(|entry| entry.path.clone()).collect();
        let (steps, ending) = Follower::new(self, audience, &units.all, entry_points).run();

        let (mut rendering, mut problems) = (Rendering::default(), units.problems);
        let mut files = Vec::new();
        for (node, outcome) in steps {
            rendering
                .file_names
                .extend(outcome.files.iter().filter(|file| !file.is_fetched()).map(|file| file.name.clone()));
            problems.extend(outcome.problems);
            if let Some(Content::Plain(file)) = node.unit().map(|unit| &units.all[unit].content) {
                rendering.file_names.insert(file.name.clone());
                files.push(file.clone());
                continue;
            }
            for manifest in outcome.manifests {
                let built = Built { chain: node.chain_of(&manifest), trace: manifest.trace };
                files.push(SourceFile::new(
                    &manifest.home,
                    Origin::Built(Arc::new(built)),
                    manifest.object.json.clone(),
                ));
            }
        }
        let (mut errors, mut notices) = (Vec::new(), Vec::new());
        for problem in problems.into_iter().chain(ending) {
            rendering.not_rendered += usize::from(matches!(problem, Problem::Unrendered(_)));
            match problem {
                Problem::Error(error) => errors.push(error),
                Problem::Unrendered(notice) | Problem::Notice(notice) => notices.push(notice),
            }
        }
        Inputs::rendered(files, errors, notices, rendering, self.options.as_walked)
    }
}
