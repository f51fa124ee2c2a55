//! Writing a file in one step, so that no failure and no signal leaves a part of it behind.

use std::ffi::OsStr;
use std::fs::{File, OpenOptions, Permissions};
use std::io::{Error, Result, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use tempfile::NamedTempFile;
use xattr::FileExt;

use super::{Origin, SourceFile};

/// The extended attribute in which Linux keeps a file's ACL.
const ACL: &str = "system.posix_acl_access";
const MACOS_OWN: [&str; 2] = ["com.apple.provenance", "com.apple.macl"];

/// Whether a signal may end the process now, and the signal that has come since it may not.
static SIGNALS: LazyLock<(Arc<AtomicBool>, Arc<AtomicUsize>)> = LazyLock::new(|| {
    let (may_end, pending) = (Arc::new(AtomicBool::new(true)), Arc::new(AtomicUsize::new(0)));
    // Where a handler cannot be set, the signal acts as it always does.
    for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM] {
        let _ = signal_hook::flag::register_conditional_default(signal, may_end.clone());
        let _ = signal_hook::flag::register_usize(signal, pending.clone(), signal as usize);
    }
    // A write past `ulimit -f` then fails as one on a full disk does.
    let _ = signal_hook::flag::register(SIGXFSZ, Arc::default());
    (may_end, pending)
});

/// Writes a temporary file beside `path`, which `place` must rename. A signal waits until it is renamed or removed.
fn through_temporary(
    path: &Path,
    mode: u32,
    bytes: &[u8],
    place: impl FnOnce(NamedTempFile) -> Result<()>,
) -> Result<()> {
    let write = || {
        let made =
            tempfile::Builder::new().permissions(Permissions::from_mode(mode)).tempfile_in(path.with_file_name("."));
        // The library's error names the temporary file, which means nothing to the user.
        let mut temporary =
            made.map_err(|error| Error::new(error.kind(), format!("its folder takes no new file ({})", error.kind())))?;
        temporary.as_file_mut().write_all(bytes)?;
        temporary.as_file().sync_all()?;
        place(temporary)
    };
    let (may_end, pending) = &*SIGNALS;
    may_end.store(false, Ordering::SeqCst);
    let result = write();
    may_end.store(true, Ordering::SeqCst);
    match pending.load(Ordering::SeqCst) {
        0 => result,
        signal => signal_hook::low_level::emulate_default_handler(signal as i32),
    }
}

/// Fails if the file exists.
pub(crate) fn create(path: &Path, text: &str) -> Result<()> {
    through_temporary(path, 0o666, text.as_bytes(), |temporary| Ok(temporary.persist_noclobber(path).map(drop)?))
}

/// Replaces a file's text, and keeps its encoding, owner, permissions and ACL. A link stays a link.
pub(crate) fn replace(file: &SourceFile, text: &str) -> Result<()> {
    let Origin::File { absolute, relative, is_named } = &file.origin else {
        return Err(Error::other("it is no file; use --diff"));
    };
    let path = absolute.canonicalize()?;
    if let Some(walked) = absolute.ancestors().nth(relative.components().count()).filter(|_| !is_named)
        && !path.starts_with(walked.canonicalize()?)
    {
        return Err(Error::other(format!("a link leads out of its folder; name {} to fix that", path.display())));
    }
    let (current, bytes) = (std::fs::read(&path)?, file.encode(text));
    if current == bytes {
        return Ok(());
    }
    if current != file.encode(&file.text) {
        return Err(Error::other("it changed while it was being fixed; run again"));
    }
    let metadata = path.metadata()?;
    if metadata.permissions().readonly() {
        return Err(Error::other("it is read-only; make it writable, or use --diff"));
    }
    if metadata.nlink() > 1 {
        return Err(Error::other("it has other hard links, which would keep the old text; use --diff"));
    }
    // A rename would succeed even on a file that this user may not write.
    let original = OpenOptions::new().read(true).write(true).open(&path)?;
    through_temporary(&path, 0o600, &bytes, |temporary| {
        copy_access(&original, temporary.as_file())
            .map_err(|error| Error::other(format!("its owner and permissions cannot be kept ({error}); use --diff")))?;
        Ok(temporary.persist(&path).map(drop)?)
    })
}

fn copy_access(from: &File, to: &File) -> Result<()> {
    let (wanted, fresh) = (from.metadata()?, to.metadata()?);
    if (wanted.uid(), wanted.gid()) != (fresh.uid(), fresh.gid()) {
        std::os::unix::fs::fchown(to, Some(wanted.uid()), Some(wanted.gid()))?;
    }
    // A file system that lists no attributes has none to lose. A new file may have taken an ACL from its folder.
    if let Ok(names) = from.list_xattr() {
        if to.list_xattr()?.any(|name| name == OsStr::new(ACL)) {
            to.remove_xattr(ACL)?;
        }
        // macOS keeps these for itself, and lets no program set some of them.
        for name in names.filter(|name| !MACOS_OWN.iter().any(|own| name == OsStr::new(own))) {
            if let Some(value) = from.get_xattr(&name)?
                && to.get_xattr(&name)?.as_ref() != Some(&value)
            {
                to.set_xattr(&name, &value)?;
            }
        }
    }
    to.set_permissions(wanted.permissions())
}
