//! `fleetgate test`.

use std::path::PathBuf;

use super::inputs::PolicyArgs;
use super::{CommandError, CommandResult, output};
use crate::loading;
use crate::manifests::Inputs;
use crate::offline::suite::{self, Suite};
use crate::policy::ClusterSet;
use crate::values::text::{counted, printable};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The policy to test [default: each test file's `policy`, else $FLEETGATE_POLICY]
    #[arg(long, short, value_name = "FILE")]
    policy: Option<PathBuf>,
    /// Test files, and folders to search for *.test.yaml
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,
}

pub(super) fn run(args: &Args) -> CommandResult {
    let inputs = Inputs::read(&args.paths);
    if !inputs.errors.is_empty() {
        return Err(inputs.errors.into());
    }
    let load = |policy| {
        let policy = PolicyArgs { policy, cluster: None }.load(ClusterSet::All)?;
        output::diagnostics(&[], &loading::notices(&policy));
        Ok(policy)
    };
    let mut suite = Suite::default();
    for file in inputs.files.iter().filter(|file| suite::is_test_file(file)) {
        suite.run_file(file, args.policy.as_deref(), &load)?;
    }
    if suite.passed == 0 && suite.failures.is_empty() {
        return Err(CommandError::Usage(
            "no test file was found; name one, or end its name with .test.yaml".to_owned(),
        ));
    }
    let mut lines = Vec::new();
    for failure in &suite.failures {
        lines.push(format!("FAIL {}:{}: {}", failure.file, failure.line, failure.name));
        lines.extend(failure.differences.iter().map(|difference| format!("  {difference}")));
    }
    for (policy, rules) in suite.idle_rules() {
        lines.push(format!("no case exercises these rules of {}: {}", policy.display(), rules.join(", ")));
    }
    lines.push(format!("{} passed, {} failed", counted(suite.passed, "case"), suite.failures.len()));
    output::plain(|out| lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line))))?;
    Ok((!suite.failures.is_empty()).into())
}
