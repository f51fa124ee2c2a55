//! `fleetgate explain`.

use std::path::PathBuf;

use super::inputs::JudgeArgs;
use super::{CommandError, Status, output};
use crate::checks;
use crate::offline::explain::explain;
use crate::report::manual;
use crate::values::text::suggestion;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    judge: JudgeArgs,
    /// A check id, or files and folders of manifests [default: the manual of every check]
    #[arg(value_name = "CHECK | PATH")]
    subjects: Vec<PathBuf>,
}

pub(super) fn run(args: &Args) -> Status {
    let text = match &args.subjects[..] {
        [] => manual::page(),
        [only] if !only.exists() && only.as_os_str() != "-" => {
            let id = only.to_string_lossy();
            let hint = || suggestion(&id, checks::ids().map(|known| &**known));
            let unknown = || CommandError::Usage(format!("{id} is no check id and no file; {}", hint()));
            manual::with_heading(manual::find(&id).ok_or_else(unknown)?)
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
