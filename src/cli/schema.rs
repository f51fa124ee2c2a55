//! `fleetgate schema`.

use super::{CommandResult, output};
use crate::offline::suite;
use crate::policy;
use crate::settings::json_schema;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum File {
    #[default]
    Policy,
    Test,
}

#[derive(clap::Args)]
pub(super) struct Args {
    /// The kind of file
    #[arg(value_enum, default_value_t)]
    file: File,
}

pub(super) fn run(args: &Args) -> CommandResult {
    let schema = match args.file {
        File::Policy => json_schema("fleetgate policy", &policy::FORM),
        File::Test => json_schema("fleetgate test file", &suite::FORM),
    };
    output::plain(|out| writeln!(out, "{schema:#}")).map(|()| 0)
}
