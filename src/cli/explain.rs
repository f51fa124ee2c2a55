//! `fleetgate explain`.

use std::path::PathBuf;

use super::inputs::JudgeArgs;
use super::{CommandError, CommandResult, output};
use crate::offline::explain::explain;
use crate::report::manual;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    judge: JudgeArgs,
    /// Check ids, or files and folders of manifests [default: the manual of every check]
    #[arg(value_name = "CHECK | PATH")]
    subjects: Vec<PathBuf>,
}

pub(super) fn run(args: &Args) -> CommandResult {
    let text = match &args.subjects[..] {
        [] => manual::page(),
        ids if ids.iter().all(|id| !id.exists() && id.as_os_str() != "-") => {
            let entries: Result<Vec<_>, _> = ids.iter().map(|id| entry(&id.to_string_lossy())).collect();
            entries?.join("\n")
        }
        paths => {
            let visited = explain(args.judge.open(paths)?);
            output::plain(|out| out.write_all(visited.results.join("\n").as_bytes()))?;
            output::diagnostics(&visited.errors, &visited.notices);
            return Ok(if visited.errors.is_empty() { 0 } else { 2 });
        }
    };
    output::plain(|out| out.write_all(text.as_bytes())).map(|()| 0)
}

fn entry(id: &str) -> Result<String, CommandError> {
    let unknown = || CommandError::Usage(format!("{id} is no check id and no file; {}", manual::hint(id)));
    Ok(manual::with_heading(manual::find(id).ok_or_else(unknown)?))
}
