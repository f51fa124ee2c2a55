//! Running kustomize and Helm on a copy of what they may read.
//!
//! A tool never sees the checkout. It gets a private folder of plain files, each of which `Folder` has let through.
//! So it can follow no link, and write nothing that matters. Two builds of the same files are one build.

use std::collections::BTreeMap;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

use super::field::Field;
use super::manifest::Printed;
use super::once::Once;
use super::problem::Problem;
use super::process::{Program, ToolError};
use crate::manifests::Diagnostic;
use crate::values::text::cut;

const KUSTOMIZE: Program = Program {
    name: "kustomize",
    remedy: "install it, or kubectl, as https://kubectl.docs.kubernetes.io/installation/kustomize describes",
};
const KUBECTL: Program = Program { name: "kubectl", ..KUSTOMIZE };
pub(super) const HELM: Program =
    Program { name: "helm", remedy: "install 3.16 or later, as https://helm.sh/docs/intro/install describes" };

const LARGEST_JOB: usize = 256 << 20;
const LONGEST_MESSAGE: usize = 1500;

/// A word on a tool's command line.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Argument {
    Text(String),
    /// A text, such as `--values=`, and then where this path of the job's is on the disk.
    Path(String, PathBuf),
}

/// All that one run of a tool depends on.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Job {
    pub(super) files: BTreeMap<PathBuf, Arc<[u8]>>,
    pub(super) arguments: Vec<Argument>,
}

impl Job {
    pub(super) fn write(&mut self, path: impl Into<PathBuf>, value: &Value) {
        let text = crate::yaml::emit::flow(value, crate::yaml::emit::double_quoted);
        self.files.insert(path.into(), text.into_bytes().into());
    }

    pub(super) fn say(&mut self, word: impl Into<String>) {
        self.arguments.push(Argument::Text(word.into()));
    }
}

/// The objects that a tool printed, or why it printed none.
pub(super) type Output = Result<Arc<[Printed]>, ToolError>;

/// The tools, with the result of every job so far.
pub(super) struct Tools {
    timeout: Duration,
    outputs: Once<(Program, Job), Output>,
    /// It is told of each run.
    progress: Box<dyn Fn(usize) + Send + Sync>,
}

/// Its files may be Secrets.
pub(super) fn private_folder(parent: &Path) -> io::Result<TempDir> {
    let permissions = std::fs::Permissions::from_mode(0o700);
    tempfile::Builder::new().prefix("fleetgate-").permissions(permissions).tempdir_in(parent.canonicalize()?)
}

impl Tools {
    pub(super) fn new(timeout: Duration, progress: Box<dyn Fn(usize) + Send + Sync>) -> Self {
        Self { timeout, outputs: Once::default(), progress }
    }

    pub(super) fn kustomize(&self, job: Job) -> Output {
        self.outputs.get((KUSTOMIZE, job), |(_, job)| match self.run(KUSTOMIZE, "build", job) {
            Err(missing @ ToolError::Missing(..)) => match self.run(KUBECTL, "kustomize", job) {
                Err(ToolError::Missing(..)) => Err(missing),
                output => output,
            },
            output => output,
        })
    }

    pub(super) fn helm(&self, job: Job) -> Output {
        self.outputs.get((HELM, job), |(_, job)| self.run(HELM, "template", job))
    }

    fn run(&self, program: Program, subcommand: &str, job: &Job) -> Output {
        let stage = stage(job).map_err(|error| program.io_error(error))?;
        let mut command = program.command();
        command.arg(subcommand).env("HELM_PLUGINS", stage.path().join("no-plugins"));
        command.args(job.arguments.iter().map(|argument| match argument {
            Argument::Text(text) => text.clone(),
            Argument::Path(before, path) => format!("{before}{}", stage.path().join(path).display()),
        }));
        let text = program.run(&mut command, self.timeout).map_err(|error| match error {
            ToolError::Failed(name, message) => {
                ToolError::Failed(name, message.replace(&format!("{}/", stage.path().display()), ""))
            }
            other => other,
        });
        (self.progress)(1);
        let printed = Printed::all_in(&text?).map_err(|cause| format!("what it printed is no YAML: {cause}"));
        printed.map(Arc::from).map_err(|cause| ToolError::Io(program.name, cause))
    }
}

fn stage(job: &Job) -> io::Result<TempDir> {
    if job.files.values().map(|bytes| bytes.len()).sum::<usize>() > LARGEST_JOB {
        return Err(io::Error::other("the build reads more than 256 MiB; split it"));
    }
    let stage = private_folder(&std::env::temp_dir())?;
    let mut made = Path::new("");
    for (path, bytes) in &job.files {
        if let Some(folder) = path.parent().filter(|folder| *folder != made) {
            std::fs::create_dir_all(stage.path().join(folder))?;
            made = folder;
        }
        std::fs::write(stage.path().join(path), bytes)?;
    }
    Ok(stage)
}

impl ToolError {
    /// `reword` may take from a tool's own message what must not be shown.
    pub(super) fn at(self, field: &Field, reword: impl FnOnce(String) -> String) -> Problem {
        match self {
            Self::Missing(..) => Problem::Error(Diagnostic::new("", self)),
            Self::Failed(name, message) => {
                Problem::error(field, Self::Failed(name, cut(&reword(message), LONGEST_MESSAGE).into_owned()))
            }
            other => Problem::error(field, other),
        }
    }
}
