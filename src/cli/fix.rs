//! `fleetgate fix`.

use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::Arc;

use super::check::ReportArgs;
use super::inputs::JudgeArgs;
use super::reader::Paths;
use super::{CommandError, CommandResult, output};
use crate::engine::NodeRepairs;
use crate::manifests::{SourceFile, save};
use crate::offline;
use crate::report::Report;
use crate::values::text::printable;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    judge: JudgeArgs,
    #[command(flatten)]
    report: ReportArgs,
    /// Print the change as a patch, and write nothing
    #[arg(long, conflicts_with = "format")]
    diff: bool,
    /// Also write taints, node labels and requirements, which makes Karpenter replace a running pool's nodes
    #[arg(long)]
    replace_nodes: bool,
    /// Files and folders of manifests
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub(super) fn run(args: &Args) -> CommandResult {
    let mut written = Vec::new();
    let status = match fix(args, &mut written) {
        Ok(report) if args.diff => {
            output::report_on_stderr(&report);
            Ok(args.report.exit_status(&report))
        }
        report => args.report.finish(report),
    };
    written.iter().for_each(|file| output::note("note", &format!("wrote {file}")));
    if written.is_empty() && !args.diff && status.is_ok() {
        output::note("note", "wrote no file");
    }
    status
}

/// `written` gets the name of each file that was changed.
fn fix(args: &Args, written: &mut Vec<Arc<str>>) -> Result<Report, CommandError> {
    if !args.diff && args.paths.iter().any(|path| path.as_os_str() == "-") {
        return Err(CommandError::Usage("standard input cannot be written; name files, or pass --diff".to_owned()));
    }
    let session = args.judge.open(None, &args.paths)?.all.pop().ok_or_else(Paths::missing)?;
    let nodes = if args.replace_nodes { NodeRepairs::Always } else { NodeRepairs::Never };
    let mut patch = String::new();
    let report =
        offline::fix::fix(&session, nodes, (args.report.format, &args.report.failing_outcomes()), |file, text| {
            if !args.diff {
                return save::replace(file, text).map(|()| written.push(file.name.clone()));
            }
            patch.push_str(&unified(file, text));
            Ok(())
        });
    output::plain(|out| out.write_all(patch.as_bytes()))?;
    Ok(report)
}

/// Exact in a pipe, so that `git apply` takes it; on a terminal, control characters are spelled out.
fn unified(file: &SourceFile, text: &str) -> String {
    let name = printable(file.name.trim_start_matches('/'));
    let patch = similar::TextDiff::from_lines(&*file.text, text)
        .unified_diff()
        .header(&format!("a/{name}"), &format!("b/{name}"))
        .to_string();
    if std::io::stdout().is_terminal() {
        patch.lines().map(|line| format!("{}\n", printable(line))).collect()
    } else {
        patch
    }
}
