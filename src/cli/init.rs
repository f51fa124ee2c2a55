//! `fleetgate init`.

use std::io::ErrorKind;
use std::path::PathBuf;

use super::inputs::{LiveArgs, ReadArgs, USUAL_POLICY, runtime};
use super::reader::{Paths, Reader};
use super::rendering::RenderArgs;
use super::{CommandError, CommandResult, output};
use crate::manifests::save;
use crate::offline::init;
use crate::policy::STARTER;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The file to write, which must not exist; - prints the policy
    #[arg(long, short, value_name = "FILE", default_value = USUAL_POLICY)]
    output: PathBuf,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    live: LiveArgs,
    /// Files and folders of manifests. With none, and no --context or --kubeconfig, it writes the starter policy
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    render: RenderArgs,
}

pub(super) fn run(args: &Args) -> CommandResult {
    if args.render.is_on && args.paths.is_empty() {
        return Err(CommandError::Usage("--render needs a PATH to start from".to_owned()));
    }
    let (text, status) =
        if args.paths.is_empty() && !args.live.is_given() { (STARTER.to_owned(), 0) } else { infer(args)? };
    if args.output.as_os_str() == "-" {
        return output::plain(|out| out.write_all(text.as_bytes())).map(|()| status);
    }
    let path = args.output.display();
    save::create(&args.output, &text).map_err(|error| match error.kind() {
        ErrorKind::AlreadyExists => {
            CommandError::Usage(format!("{path} exists, and is left as it is; choose another with --output"))
        }
        _ => CommandError::Usage(format!("cannot write {path}: {error}")),
    })?;
    let render = if args.render.is_on { " --render" } else { "" };
    output::note("note", &format!("wrote {path}; try it with `fleetgate check{render} --policy {path} PATH`"));
    Ok(status)
}

fn infer(args: &Args) -> Result<(String, u8), CommandError> {
    let inputs = Reader::new(&args.read, args.render.renderer(&args.read, &[])).inputs(&Paths::given(&args.paths));
    let session = args.read.session(Vec::new(), inputs);
    let targets = if args.live.is_given() { args.live.targets(None) } else { Vec::new() };
    let inference = init::infer(runtime()?.block_on(init::gather(session, &targets))?)?;
    if inference.object_count == 0 && !inference.errors.is_empty() {
        return Err(inference.errors.into());
    }
    output::diagnostics(&inference.errors, &inference.notices);
    inference.summary.iter().for_each(|sentence| output::note("note", sentence));
    Ok((inference.text, if inference.errors.is_empty() { 0 } else { 2 }))
}
