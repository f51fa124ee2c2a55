//! `fleetgate explain`.

use std::path::PathBuf;

use super::inputs::{JudgeArgs, Sessions};
use super::rendering::RenderArgs;
use super::{CommandError, CommandResult, output};
use crate::manifests::Diagnostic;
use crate::offline::explain::explain;
use crate::report::manual;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    judge: JudgeArgs,
    /// Check ids, or files and folders of manifests [default: the cluster's `manifests`, else the manual of every check]
    #[arg(value_name = "CHECK | PATH")]
    subjects: Vec<PathBuf>,
    #[command(flatten)]
    render: RenderArgs,
}

pub(super) fn run(args: &Args) -> CommandResult {
    let text = match &args.subjects[..] {
        [] if args.render.is_on => return objects(args.judge.open(Some(&args.render), &[])?),
        [] => match args.judge.session.names_clusters().then(|| args.judge.open(None, &[])) {
            Some(Ok(sessions)) => return objects(sessions),
            // The clusters have no `manifests`.
            None | Some(Err(CommandError::Usage(_))) => manual::page(),
            Some(Err(error)) => return Err(error),
        },
        ids if ids.iter().all(|id| !id.exists() && id.as_os_str() != "-") => {
            let entries: Result<Vec<_>, _> = ids.iter().map(|id| entry(&id.to_string_lossy())).collect();
            entries?.join("\n")
        }
        paths => return objects(args.judge.open(Some(&args.render), paths)?),
    };
    output::plain(|out| out.write_all(text.as_bytes())).map(|()| 0)
}

fn objects(sessions: Sessions) -> CommandResult {
    let (mut paragraphs, mut errors, mut notices) = (Vec::new(), Vec::new(), sessions.unjudged);
    for visited in sessions.all.into_iter().map(explain) {
        paragraphs.extend(visited.results);
        errors.extend(visited.errors);
        notices.extend(visited.notices);
    }
    [&mut errors, &mut notices].into_iter().for_each(Diagnostic::drop_repeats);
    output::plain(|out| out.write_all(paragraphs.join("\n").as_bytes()))?;
    output::diagnostics(&errors, &notices);
    Ok(if errors.is_empty() { 0 } else { 2 })
}

fn entry(id: &str) -> Result<String, CommandError> {
    let unknown = || CommandError::Usage(format!("{id} is no check id and no file; {}", manual::hint(id)));
    Ok(manual::with_heading(manual::find(id).ok_or_else(unknown)?))
}
