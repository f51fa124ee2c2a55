//! What Git knows: the files that it tracks, its remotes, and the files of a revision.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};

use super::walk::{is_manifest_name, normalized};
use super::{Origin, SourceFile};

#[derive(Debug, thiserror::Error)]
pub(crate) enum GitError {
    #[error("git cannot be run: {0}")]
    Run(#[from] std::io::Error),
    #[error("git says: {0}; fetch that revision first (a shallow clone lacks it), and run in its repository")]
    Refused(String),
}

/// The top of the checkout that holds a path.
pub(crate) fn top_of(path: &Path) -> Option<&Path> {
    path.ancestors().find(|folder| folder.join(".git").exists())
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

/// The URLs of a repository's remotes. There are none where Git cannot tell.
pub(crate) fn remotes(top: &Path) -> Vec<String> {
    // The settings have them as they are written, and the listing after `insteadOf`.
    let written = output(git(top).args(["config", "--get-regexp", r"^remote\..*\.(push)?url$"])).unwrap_or_default();
    let listed = output(git(top).args(["remote", "--verbose"])).unwrap_or_default();
    written.lines().chain(listed.lines()).filter_map(|line| line.split_whitespace().nth(1)).map(str::to_owned).collect()
}

/// A file or a link in a revision.
struct Blob {
    id: String,
    /// From the top of the repository.
    path: PathBuf,
    is_link: bool,
}

fn blobs_at(revision: &str, folder: &Path) -> Result<Vec<Blob>, GitError> {
    let listing = output(git(folder).args(["ls-tree", "-r", "-z", "--full-tree", "--end-of-options", revision]))?;
    let blob = |entry: &str| {
        let (description, path) = entry.split_once('\t')?;
        let (id, is_link) = (description.rsplit(' ').next()?.to_owned(), description.starts_with("120"));
        (is_link || description.starts_with("100")).then(|| Blob { id, path: path.into(), is_link })
    };
    Ok(listing.split('\0').filter_map(blob).collect())
}

/// Hands each blob's bytes and size to `read`. No filter of the repository's is run on them.
fn read_blobs(
    folder: &Path,
    blobs: impl Iterator<Item = Blob>,
    mut read: impl FnMut(Blob, &mut dyn Read, u64) -> std::io::Result<()>,
) -> Result<(), GitError> {
    let mut child =
        git(folder).args(["cat-file", "--batch=%(objectsize)"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (input, output) =
        child.stdin.take().zip(child.stdout.take()).ok_or_else(|| std::io::Error::other("no pipe"))?;
    let (mut input, mut output) = (input, BufReader::new(output));
    for blob in blobs {
        input.write_all(format!("{}\n", blob.id).as_bytes())?;
        let mut header = String::new();
        output.read_line(&mut header)?;
        let size: u64 = header.trim().parse().map_err(|_| GitError::Refused(header.trim().to_owned()))?;
        let mut content = output.by_ref().take(size);
        read(blob, &mut content, size)?;
        std::io::copy(&mut content, &mut std::io::sink())?;
        output.read_line(&mut header)?;
    }
    drop(input);
    child.wait()?;
    Ok(())
}

/// The manifests of the whole repository that holds `folder`, because an object may have moved.
pub(super) fn manifests_at(revision: &str, folder: &Path) -> Result<Vec<SourceFile>, GitError> {
    let top = normalized(&folder.join(output(git(folder).args(["rev-parse", "--show-cdup"]))?.trim()));
    let blobs = blobs_at(revision, folder)?.into_iter().filter(|blob| !blob.is_link && is_manifest_name(&blob.path));
    let mut files = Vec::new();
    read_blobs(folder, blobs, |Blob { path: relative, .. }, content, size| {
        let (name, origin) =
            (relative.display().to_string(), Origin::File { absolute: top.join(&relative), relative, is_named: false });
        // What cannot be read is no baseline, and its objects are judged as new.
        files.extend(SourceFile::decode(&name, origin, content, size).ok());
        Ok(())
    })?;
    Ok(files)
}

/// Writes the files of a revision into an empty folder.
pub(crate) fn copy_revision(revision: &str, top: &Path, copy: &Path) -> Result<(), GitError> {
    let is_plain =
        |blob: &Blob| blob.path.components().all(|part| matches!(part, Component::Normal(name) if name != ".git"));
    let mut links = Vec::new();
    read_blobs(top, blobs_at(revision, top)?.into_iter().filter(is_plain), |blob, content, _| {
        let path = copy.join(blob.path);
        std::fs::create_dir_all(path.parent().unwrap_or(copy))?;
        if blob.is_link {
            links.push((std::io::read_to_string(content)?, path));
            return Ok(());
        }
        std::io::copy(content, &mut std::fs::File::create(path)?).map(|_| ())
    })?;
    // Links come last, so that nothing is written through one.
    Ok(links.into_iter().try_for_each(|(target, path)| std::os::unix::fs::symlink(target, path))?)
}
