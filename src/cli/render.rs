//! `fleetgate render`.

use std::path::PathBuf;

use super::inputs::{PolicyArgs, policy_from_environment};
use super::{CommandResult, output};
use crate::loading::{self, PolicySource};
use crate::policy::ClusterSet;
use crate::yaml::emit::Layout;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The policy file [default: $FLEETGATE_POLICY, else the built-in starter policy]
    #[arg(long, short, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// The same as --policy
    #[arg(value_name = "FILE", conflicts_with = "policy")]
    file: Option<PathBuf>,
}

pub(super) fn run(args: &Args) -> CommandResult {
    let path = args.policy.clone().or(args.file.clone()).or_else(policy_from_environment);
    let policy = PolicyArgs { policy: path.clone(), cluster: None }.load(ClusterSet::Only(None))?;
    output::diagnostics(&[], &loading::notices(&policy));
    let text = match policy.rendered {
        Some(policy) => format!(
            "# Written by `fleetgate render`. Edit its source.\n{}\n",
            Layout::COMPACT.lines(&policy).join("\n")
        ),
        // It is self-contained already, and keeps its comments.
        None => PolicySource { path, cluster: None }.text()?,
    };
    output::plain(|out| out.write_all(text.as_bytes())).map(|()| 0)
}
