//! What Git knows: the files that it tracks, and the manifests of a revision.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::walk::{is_manifest_name, normalized};
use super::{Origin, SourceFile};

#[derive(Debug, thiserror::Error)]
pub(super) enum GitError {
    #[error("git cannot be run: {0}")]
    Run(#[from] std::io::Error),
    #[error("git says: {0}; fetch that revision first (a shallow clone lacks it), and run in its repository")]
    Refused(String),
}

fn git(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // A repository's own settings could otherwise make a listing run a program.
    command.args(["-c", "core.fsmonitor=false", "-C"]).arg(folder).stdin(Stdio::null());
    command
}

fn output(command: &mut Command) -> Result<String, GitError> {
    let output = command.output()?;
    if !output.status.success() {
        return Err(GitError::Refused(String::from_utf8_lossy(&output.stderr).trim().to_owned()));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// The files with these names. There are none where Git cannot tell.
pub(super) fn tracked(top: &Path, names: &[&str]) -> Vec<PathBuf> {
    let patterns = names.iter().map(|name| format!(":(glob)**/{name}"));
    let listing = output(git(top).args(["ls-files", "-z", "--"]).args(patterns));
    listing.unwrap_or_default().split_terminator('\0').map(|path| top.join(path)).collect()
}

/// The files below a folder that are committed or staged, though `.gitignore` names them. Paths start at that folder.
pub(super) fn tracked_though_ignored(folder: &Path) -> Result<Vec<PathBuf>, GitError> {
    let listing = output(git(folder).args(["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]))?;
    Ok(listing.split_terminator('\0').map(PathBuf::from).collect())
}

/// The manifests of the whole repository that holds `folder`, because an object may have moved.
pub(super) fn manifests_at(revision: &str, folder: &Path) -> Result<Vec<SourceFile>, GitError> {
    let top = normalized(&folder.join(output(git(folder).args(["rev-parse", "--show-cdup"]))?.trim()));
    let listing = output(git(folder).args(["ls-tree", "-r", "-z", "--full-tree", "--end-of-options", revision]))?;
    let blob = |entry: &str| {
        let (description, path) = entry.split_once('\t')?;
        let is_wanted = description.starts_with("100") && is_manifest_name(Path::new(path));
        is_wanted.then(|| Some((description.rsplit(' ').next()?.to_owned(), PathBuf::from(path))))?
    };
    let blobs: Vec<_> = listing.split('\0').filter_map(blob).collect();

    let mut child =
        git(folder).args(["cat-file", "--batch=%(objectsize)"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (input, output) =
        child.stdin.take().zip(child.stdout.take()).ok_or_else(|| std::io::Error::other("no pipe"))?;
    let (mut input, mut output, mut files) = (input, BufReader::new(output), Vec::new());
    for (id, relative) in blobs {
        input.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        output.read_line(&mut header)?;
        let size: u64 = header.trim().parse().map_err(|_| GitError::Refused(header.trim().to_owned()))?;
        let mut content = output.by_ref().take(size);
        let (name, origin) =
            (relative.display().to_string(), Origin::File { absolute: top.join(&relative), relative, is_named: false });
        // What cannot be read is no baseline, and its objects are judged as new.
        files.extend(SourceFile::decode(&name, origin, &mut content, size).ok());
        std::io::copy(&mut content, &mut std::io::sink())?;
        output.read_line(&mut header)?;
    }
    drop(input);
    child.wait()?;
    Ok(files)
}
