//! The command line. Each command parses its flags, calls `offline` or `webhook`, and prints the result.

mod audit;
mod check;
mod diff;
mod explain;
mod fix;
mod init;
mod inputs;
mod list;
mod output;
mod reach;
mod reader;
mod render;
mod rendering;
mod schema;
mod serve;
mod test;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::budget::STACK_BYTES;
use crate::cluster::ApiError;
use crate::loading::LoadError;
use crate::manifests::Diagnostic;
use crate::offline::auditor::AuditorError;
use crate::policy::{ClusterError, PolicyError};
use crate::webhook::ServeError;

/// Judges NetworkPolicies, Ingresses, NodePools and DestinationRules by one fleet policy, in a cluster and offline.
#[derive(Parser)]
#[command(
    name = "fleetgate",
    version,
    after_help = "Exit status: 0 clean, 1 findings, 2 something could not be read or run."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the admission webhook
    Serve(serve::Args),
    /// Judge manifests as the cluster would: repair, then judge
    Check(check::Args),
    /// Write the repairs into the manifests
    Fix(fix::Args),
    /// Run a policy's test cases
    Test(test::Args),
    /// Show what a change of policy would do to objects
    Diff(diff::Args),
    /// Write a first policy, which the given objects already pass
    Init(init::Args),
    /// Judge what live clusters store
    Audit(audit::Args),
    /// List the hosts that are served, or the policy's exceptions
    #[command(subcommand)]
    List(list::Subject),
    /// Show what pods can reach, and what can reach them, under all network policies together
    Reach(reach::Args),
    /// Describe a check, or say which rules match the objects in a file
    Explain(explain::Args),
    /// Print the policy with its sources written in
    Render(render::Args),
    /// Print the JSON Schema of a policy or test file
    Schema(schema::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

/// Why a command could not run. Each ends it with status 2.
#[derive(Debug, thiserror::Error)]
enum CommandError {
    #[error(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    Serve(ServeError),
    #[error(transparent)]
    Cluster(#[from] ApiError),
    #[error(transparent)]
    Auditor(#[from] AuditorError),
    #[error("{0}")]
    Usage(String),
    #[error("the inputs cannot be read")]
    Inputs(Vec<Diagnostic>),
    #[error("{0}")]
    Io(#[from] std::io::Error),
}

impl From<Vec<Diagnostic>> for CommandError {
    fn from(errors: Vec<Diagnostic>) -> Self {
        Self::Inputs(errors)
    }
}

impl From<Diagnostic> for CommandError {
    fn from(error: Diagnostic) -> Self {
        Self::Inputs(vec![error])
    }
}

impl From<ClusterError> for CommandError {
    fn from(error: ClusterError) -> Self {
        Self::Load(error.into())
    }
}

impl From<PolicyError> for CommandError {
    fn from(error: PolicyError) -> Self {
        Self::Load(error.into())
    }
}

impl From<ServeError> for CommandError {
    fn from(error: ServeError) -> Self {
        if let ServeError::Policy(error) = error { Self::Load(error) } else { Self::Serve(error) }
    }
}

/// A command's exit status.
type CommandResult = Result<u8, CommandError>;

#[doc(hidden)]
pub fn run() -> ExitCode {
    let command = Cli::parse().command;
    if !matches!(command, Command::Serve(_)) {
        // If threads cannot be made, rayon works on this one.
        let _ = rayon::ThreadPoolBuilder::new().stack_size(STACK_BYTES).build_global();
    }
    let status = match command {
        Command::Serve(args) => serve::run(args),
        Command::Check(args) => check::run(&args),
        Command::Fix(args) => fix::run(&args),
        Command::Test(args) => test::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Init(args) => init::run(&args),
        Command::Audit(args) => audit::run(&args),
        Command::List(subject) => list::run(&subject),
        Command::Reach(args) => reach::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Render(args) => render::run(&args),
        Command::Schema(args) => schema::run(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "fleetgate", &mut script);
            output::plain(|out| out.write_all(&script)).map(|()| 0)
        }
    };
    status.inspect_err(output::failure).unwrap_or(2).into()
}
