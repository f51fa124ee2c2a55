//! `--online`: downloading charts with Helm, and other repositories with Git.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tempfile::TempDir;

use super::once::Once;
use super::process::{Program, ToolError};
use super::tools::{HELM, private_folder};
use super::url;
use crate::values::text::digest;

const GIT: Program = Program { name: "git", remedy: "install it with your system's package manager" };

/// A chart in a chart repository or in an OCI registry.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct RemoteChart {
    /// It starts with `oci://` for a registry.
    pub(super) repository: String,
    pub(super) name: String,
    /// A version, a range, `sha256:...`, or nothing for the latest.
    pub(super) version: String,
}

impl RemoteChart {
    pub(super) fn url(&self) -> String {
        format!("{}/{}", self.repository.trim_end_matches('/'), self.name)
    }

    fn is_digest(&self) -> bool {
        self.version.starts_with("sha256:")
    }

    /// Whether it means the same files tomorrow.
    fn is_pinned(&self) -> bool {
        self.is_digest() || semver::Version::parse(self.version.trim_start_matches(['=', 'v'])).is_ok()
    }
}

/// A folder of downloaded files. One that is not in the cache goes when this does.
pub(super) struct Download {
    pub(super) path: PathBuf,
    _temporary: Option<TempDir>,
}

type Fetched = Result<Arc<Download>, ToolError>;

/// It fetches each thing once.
pub(super) struct Fetcher {
    timeout: Duration,
    charts: Once<RemoteChart, Fetched>,
    repositories: Once<(String, String), Fetched>,
}

/// Where pinned charts are kept, if there is such a place and it can be written.
fn chart_cache() -> Option<PathBuf> {
    let stated = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = stated.or_else(|| Some(std::env::home_dir()?.join(".cache")))?.join("fleetgate/charts");
    std::fs::create_dir_all(&cache).and_then(|()| cache.canonicalize()).ok()
}

/// Helm unpacks a chart into a folder of the chart's name.
fn folder_with_chart(parent: &Path) -> io::Result<PathBuf> {
    let mut folders = parent.read_dir()?.flatten().map(|entry| entry.path());
    folders.find(|folder| folder.join("Chart.yaml").is_file()).ok_or_else(|| io::Error::other("it unpacked no chart"))
}

impl Fetcher {
    pub(super) fn new(timeout: Duration) -> Self {
        Self { timeout, charts: Once::default(), repositories: Once::default() }
    }

    pub(super) fn chart(&self, chart: &RemoteChart) -> Fetched {
        self.charts.get(chart.clone(), |chart| {
            let cache = chart.is_pinned().then(chart_cache).flatten();
            let kept = cache.as_ref().map(|cache| cache.join(digest(&format!("{} {}", chart.url(), chart.version))));
            if let Some(path) = kept.clone().filter(|path| path.is_dir()) {
                return Ok(Arc::new(Download { path, _temporary: None }));
            }
            let folder = private_folder(&cache.unwrap_or_else(std::env::temp_dir)).map_err(|e| HELM.io_error(e))?;
            let pulled = self.pull(chart, folder.path())?;
            // The rename is one step, so the cache never holds half a chart. It fails if another run was first.
            Ok(Arc::new(match kept.filter(|kept| std::fs::rename(&pulled, kept).is_ok()) {
                Some(path) => Download { path, _temporary: None },
                None => Download { path: pulled, _temporary: Some(folder) },
            }))
        })
    }

    fn pull(&self, chart: &RemoteChart, folder: &Path) -> Result<PathBuf, ToolError> {
        let mut command = HELM.command();
        command.args(["pull", "--untar", "--untardir"]).arg(folder.join("unpacked"));
        command.env("HELM_PLUGINS", folder.join("no-plugins")).env("HELM_CACHE_HOME", folder.join("cache"));
        if !chart.is_digest() && !chart.version.is_empty() {
            command.arg(format!("--version={}", chart.version));
        }
        match chart.repository.strip_prefix("oci://") {
            Some(registry) => {
                let digest = if chart.is_digest() { format!("@{}", chart.version) } else { String::new() };
                let is_local = registry.split('/').next().is_some_and(url::is_loopback);
                command.args(is_local.then_some("--plain-http")).arg("--").arg(chart.url() + &digest)
            }
            None => command.arg(format!("--repo={}", chart.repository)).arg("--").arg(&chart.name),
        };
        HELM.run(&mut command, self.timeout)?;
        folder_with_chart(&folder.join("unpacked")).map_err(|error| HELM.io_error(error))
    }

    /// `revision` is a branch, a tag, a commit or `HEAD`.
    pub(super) fn repository(&self, url: &str, revision: &str) -> Fetched {
        self.repositories.get((url.to_owned(), revision.to_owned()), |_| {
            let folder = private_folder(&std::env::temp_dir()).map_err(|error| GIT.io_error(error))?;
            let steps: [&[&str]; 3] = [
                &["init", "--quiet", "--template="],
                &["fetch", "--quiet", "--depth=1", "--no-tags", "--", url, revision],
                &["-c", "core.hooksPath=/dev/null", "checkout", "--quiet", "FETCH_HEAD"],
            ];
            for step in steps {
                let mut command = GIT.command();
                GIT.run(command.env("GIT_LFS_SKIP_SMUDGE", "1").arg("-C").arg(folder.path()).args(step), self.timeout)?;
            }
            Ok(Arc::new(Download { path: folder.path().to_owned(), _temporary: Some(folder) }))
        })
    }
}
