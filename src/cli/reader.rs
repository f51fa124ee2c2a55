//! From the paths on the command line, or from each cluster's `manifests`, to inputs.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::inputs::ReadArgs;
use super::{CommandError, rendering};
use crate::manifests::{Diagnostic, EarlierFiles, Inputs};
use crate::policy::Policy;
use crate::rendering::{Audience, Renderer};
use crate::values::text::quoted;

/// Paths that are read together.
pub(super) struct Paths {
    list: Vec<PathBuf>,
    audience: Audience,
}

impl Paths {
    pub(super) fn given(paths: &[PathBuf]) -> Self {
        Self { list: paths.to_vec(), audience: Audience::default() }
    }

    /// The `manifests` of a cluster, if it has any.
    pub(super) fn of_cluster(policy: &Policy, cluster: Option<&str>) -> Option<Self> {
        let (name, own) = policy.manifests.get_key_value(cluster?).filter(|(_, paths)| !paths.is_empty())?;
        let folder =
            Path::new(&*policy.file).parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let others = policy.manifests.iter().filter(|(other, _)| *other != name);
        let other_clusters =
            others.map(|(other, paths)| (other.clone(), own.iter().all(|path| paths.contains(path)))).collect();
        let audience = Audience { cluster: Some(name.clone()), policy_folder: Some(folder.to_owned()), other_clusters };
        Some(Self { list: own.iter().map(|path| folder.join(path)).collect(), audience })
    }

    pub(super) fn missing() -> CommandError {
        CommandError::Usage("name a PATH, or give the policy's clusters their `manifests`".to_owned())
    }

    /// The notice for a cluster that has none, where others do.
    pub(super) fn missing_for(policy: &Policy, cluster: &str) -> Diagnostic {
        Diagnostic::new(
            &policy.file,
            format!("the cluster {} has no `manifests`, so nothing is judged for it", quoted(cluster)),
        )
    }
}

/// It reads files as they are, or renders them.
pub(super) struct Reader<'a> {
    read: &'a ReadArgs,
    renderer: Option<Renderer>,
    /// The baseline that clusters take their parts from.
    shared_baseline: OnceLock<Result<EarlierFiles, Diagnostic>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(read: &'a ReadArgs, renderer: Option<Renderer>) -> Self {
        Self { read, renderer, shared_baseline: OnceLock::new() }
    }

    pub(super) fn inputs(&self, paths: &Paths) -> Inputs {
        if let Some(renderer) = &self.renderer {
            return renderer.render(&paths.list, &paths.audience);
        }
        let mut inputs = Inputs::select(&paths.list, &self.read.excludes, self.read.as_walked);
        inputs.render_command = Some(rendering::render_command());
        inputs
    }

    /// Whether `inputs` and `earlier` may be called for several clusters side by side.
    pub(super) fn renders(&self) -> bool {
        self.renderer.is_some()
    }

    /// What `--baseline` gives for these paths, which are `now`.
    pub(super) fn earlier(&self, place: &Path, paths: &Paths, now: &Inputs) -> Result<EarlierFiles, Diagnostic> {
        let read = || EarlierFiles::read(place, paths.list.first().map_or(Path::new("."), PathBuf::as_path));
        match &self.renderer {
            Some(renderer) => renderer.render_earlier(place, &paths.list, &paths.audience),
            None if paths.audience.policy_folder.is_none() => read(),
            None => {
                self.shared_baseline.get_or_init(read).as_ref().map(|all| all.part_for(now)).map_err(Diagnostic::clone)
            }
        }
    }
}
