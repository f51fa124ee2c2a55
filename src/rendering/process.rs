//! Running another program, within limits of time and output.

use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

const LARGEST_OUTPUT: u64 = 64 << 20;

/// Why a program gave no result.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum ToolError {
    #[error("--render needs {0} on the PATH; {1}")]
    Missing(&'static str, &'static str),
    #[error("{0} cannot be run: {1}")]
    Io(&'static str, String),
    #[error("{0} did not finish within {1} s, and was stopped; if it needs longer, raise --render-timeout")]
    Hung(&'static str, u64),
    #[error("{0} wrote more than 64 MiB, and was stopped; look for a loop, or split the build")]
    Endless(&'static str),
    #[error("{0} says: {1}")]
    Failed(&'static str, String),
}

/// A program that rendering needs.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Program {
    pub(super) name: &'static str,
    /// How to get it.
    pub(super) remedy: &'static str,
}

/// What one of a program's two streams held when it ended, or when it passed the limit.
enum Stream {
    Output(Vec<u8>),
    Errors(Vec<u8>),
}

/// The threads are never joined, since a child of the program may keep a pipe open.
fn read_streams(child: &mut std::process::Child) -> io::Result<Receiver<Stream>> {
    let (sender, receiver) = mpsc::channel();
    let watch = |pipe: Box<dyn Read + Send>, label: fn(Vec<u8>) -> Stream| {
        let sender = sender.clone();
        std::thread::Builder::new().spawn(move || {
            let mut bytes = Vec::new();
            // A pipe that breaks shows in the exit status, and a receiver that has left has given up.
            let _ = pipe.take(LARGEST_OUTPUT + 1).read_to_end(&mut bytes);
            let _ = sender.send(label(bytes));
        })
    };
    let (output, errors) = child.stdout.take().zip(child.stderr.take()).ok_or_else(|| io::Error::other("no pipe"))?;
    watch(Box::new(output), Stream::Output)?;
    watch(Box::new(errors), Stream::Errors)?;
    Ok(receiver)
}

impl Program {
    /// No tool has any business with a cluster, a terminal, or a repository on this disk.
    pub(super) fn command(self) -> Command {
        let mut command = Command::new(self.name);
        command.env("KUBECONFIG", "/dev/null").env("KUBERC", "off");
        command.env("GIT_ALLOW_PROTOCOL", "https:http:ssh").env("GIT_TERMINAL_PROMPT", "0");
        // A Git hook sets these, and they would turn a fetch on the user's own repository.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"] {
            command.env_remove(name);
        }
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub(super) fn io_error(self, error: io::Error) -> ToolError {
        ToolError::Io(self.name, error.to_string())
    }

    /// Gives the standard output.
    pub(super) fn run(self, command: &mut Command, limit: Duration) -> Result<String, ToolError> {
        let mut child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => ToolError::Missing(self.name, self.remedy),
            _ => self.io_error(error),
        })?;
        let result = self.finish(&mut child, limit);
        // It may have ended already.
        let _ = child.kill();
        let _ = child.wait();
        result
    }

    fn finish(self, child: &mut std::process::Child, limit: Duration) -> Result<String, ToolError> {
        let started = Instant::now();
        let (left, hung) = (|| limit.saturating_sub(started.elapsed()), || ToolError::Hung(self.name, limit.as_secs()));
        let streams = read_streams(child).map_err(|error| self.io_error(error))?;
        let (mut output, mut errors) = (Vec::new(), Vec::new());
        for _ in 0..2 {
            match streams.recv_timeout(left()).map_err(|_| hung())? {
                Stream::Output(bytes) => output = bytes,
                Stream::Errors(bytes) => errors = bytes,
            }
            if output.len().max(errors.len()) as u64 > LARGEST_OUTPUT {
                return Err(ToolError::Endless(self.name));
            }
        }
        let status = child.wait_timeout(left()).map_err(|error| self.io_error(error))?.ok_or_else(hung)?;
        if !status.success() {
            return Err(ToolError::Failed(
                self.name,
                complaint(&String::from_utf8_lossy(&errors), &status.to_string()),
            ));
        }
        Ok(String::from_utf8_lossy(&output).into_owned())
    }
}

/// The cause of a failure on one line, without the warnings before it and the advice after it.
fn complaint(errors: &str, status: &str) -> String {
    let is_noise = |line: &str| ["# Warning", "Use --debug", "level=WARN"].iter().any(|start| line.starts_with(start));
    let lines = errors.lines().map(str::trim).filter(|line| !line.is_empty() && !is_noise(line));
    let text = Vec::from_iter(lines.map(|line| line.strip_prefix("Error: ").unwrap_or(line))).join(" ");
    if text.is_empty() { format!("nothing, and ends with {status}") } else { text }
}
