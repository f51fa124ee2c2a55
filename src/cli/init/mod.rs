//! `fleetgate init`: a first policy, from what is already there.

mod observe;
mod outliers;
mod propose;

use std::io::Write;
use std::path::PathBuf;

use super::inputs::ReadArgs;
use super::judging::Session;
use super::live::{self, LiveArgs};
use super::{CommandError, Status, output};

use crate::kinds::Shape;
use crate::policy::STARTER;
use crate::values::text::counted;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The file to write, which must not exist; - prints the policy
    #[arg(long, short, value_name = "FILE", default_value = "fleetgate.yaml")]
    output: PathBuf,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    live: LiveArgs,
    /// Files and folders of manifests. With none, and no --context or --kubeconfig, it writes the starter policy
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

pub(super) fn run(args: &Args) -> Status {
    let (text, status) =
        if args.paths.is_empty() && !args.live.is_given() { (STARTER.to_owned(), 0) } else { derive(args)? };
    if args.output.as_os_str() == "-" {
        return output::plain(|out| out.write_all(text.as_bytes())).map(|()| status);
    }
    let path = args.output.display();
    std::fs::File::create_new(&args.output).and_then(|mut file| file.write_all(text.as_bytes())).map_err(|error| {
        match error.kind() {
            std::io::ErrorKind::AlreadyExists => {
                CommandError::Usage(format!("{path} exists, and is left as it is; choose another with --output"))
            }
            _ => CommandError::Usage(format!("cannot write {path}: {error}")),
        }
    })?;
    output::note("note", &format!("wrote {path}; try it with `fleetgate check --policy {path} PATH`"));
    Ok(status)
}

fn derive(args: &Args) -> Result<(String, u8), CommandError> {
    let kinds = Shape::PRIMARY.map(Shape::kind).to_vec();
    let mut inputs = args.read.inputs(&args.paths);
    if args.live.is_given() {
        let runtime = live::runtime()?;
        for target in args.live.targets() {
            let api = runtime.block_on(target.connect()).map_err(|error| CommandError::Inputs(vec![error]))?;
            let (listed, _) =
                runtime.block_on(live::snapshot(&api, Vec::new(), kinds.clone(), args.read.namespace.as_deref()));
            if !listed.inputs.errors.is_empty() {
                return Err(CommandError::Inputs(listed.inputs.errors));
            }
            inputs.files.extend(listed.inputs.files);
        }
    }
    let session = Session::of(Vec::new(), inputs, args.read.reading(kinds));
    let visited = session.visit(|found| observe::observe(&found.object));
    if visited.results.is_empty() && !visited.errors.is_empty() {
        return Err(CommandError::Inputs(visited.errors));
    }
    output::problems(&visited.errors, &visited.notices);

    let mut draft = propose::Draft::new(&visited.results);
    draft.drop_unpopular(&outliers::find(&draft.text(), &session)?);
    let (exceptions, count) = outliers::as_exceptions(&outliers::find(&draft.text(), &session)?);
    output::note(
        "note",
        &format!(
            "read {}; the policy has {} to give a reason or remove",
            counted(visited.results.len(), "object"),
            counted(count, "exception")
        ),
    );
    Ok((draft.text() + &exceptions, if visited.errors.is_empty() { 0 } else { 2 }))
}
