//! The flags of `--render`, and the command that a run without it suggests.

use std::path::PathBuf;
use std::time::Duration;

use super::inputs::ReadArgs;
use super::{CommandError, output};
use crate::kinds::Kind;
use crate::rendering::{Options, Renderer};

#[derive(clap::Args)]
#[command(next_help_heading = "Rendering")]
pub(super) struct RenderArgs {
    /// Judge what the paths deploy: build kustomizations and charts, and follow Flux and Argo CD
    #[arg(long = "render")]
    pub(super) is_on: bool,
    /// Fetch remote bases, charts and Git repositories. Pinned charts are cached
    #[arg(long, requires = "is_on")]
    online: bool,
    /// A folder that stands for a Git repository or a chart repository
    #[arg(long = "source", value_name = "URL=FOLDER", value_parser = url_and_folder, requires = "is_on")]
    sources: Vec<(String, PathBuf)>,
    /// How long one run of kustomize, Helm or Git may take
    #[arg(long, value_name = "SECONDS", default_value_t = 45, value_parser = clap::value_parser!(u64).range(1..=86400), requires = "is_on")]
    render_timeout: u64,
}

fn url_and_folder(text: &str) -> Result<(String, PathBuf), String> {
    let is_whole = |(url, folder): &(&str, &str)| !url.is_empty() && !folder.is_empty();
    let (url, folder) = text.rsplit_once('=').filter(is_whole).ok_or("write URL=FOLDER")?;
    let real = std::fs::canonicalize(folder).ok().filter(|real| real.is_dir());
    Ok((url.to_owned(), real.ok_or_else(|| format!("{folder} is no folder"))?))
}

impl RenderArgs {
    pub(super) fn refuse_for_clusters(&self) -> Result<(), CommandError> {
        if self.is_on {
            return Err(CommandError::Usage(
                "--render is for files, and a cluster holds what has been rendered; leave it out".to_owned(),
            ));
        }
        Ok(())
    }

    /// `judged` are the kinds that the policy's rules see.
    pub(super) fn renderer(&self, read: &ReadArgs, judged: &[Kind]) -> Option<Renderer> {
        let options = || {
            let reading = read.options();
            Options {
                is_online: self.online,
                sources: self.sources.clone(),
                timeout: Duration::from_secs(self.render_timeout),
                namespace: reading.namespace,
                vars: reading.vars,
                excludes: read.excludes.clone(),
                as_walked: read.as_walked,
            }
        };
        self.is_on.then(|| Renderer::new(options(), judged, output::build_counter()))
    }
}

/// This run's own command with `--render`, for a shell. `fix` edits only plain files, so there it is `check`.
pub(super) fn render_command() -> String {
    let mut words = Vec::from_iter(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()));
    if words.first().is_some_and(|command| command == "fix") {
        words[0] = "check".to_owned();
        words.retain(|word| word != "--diff" && word != "--replace-nodes");
    }
    words.insert(words.len().min(1), "--render".to_owned());
    let is_plain = |word: &str| {
        !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:=,@".contains(&byte))
    };
    let quoted = |word: &String| {
        if is_plain(word) { word.clone() } else { shlex::try_quote(word).unwrap_or_default().into_owned() }
    };
    format!("fleetgate {}", Vec::from_iter(words.iter().map(quoted)).join(" "))
}
