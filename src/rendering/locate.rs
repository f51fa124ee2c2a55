//! From a path that was asked for to its checkout, now or as `--baseline` has it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::checkout::Checkout;
use super::entry::EntryPoint;
use super::folder::PathError;
use super::tools::private_folder;
use super::{Audience, Renderer};
use crate::manifests::git::{self, top_of};
use crate::manifests::{Diagnostic, normalized};

impl Renderer {
    /// `files` is `top` itself, or a folder that holds an earlier version of it.
    fn checkout(&self, top: &Path, files: &Path) -> Arc<Checkout> {
        let key = (top.to_owned(), files.to_owned());
        self.checkouts.get(key, |_| Arc::new(Checkout::new(top, files, None, &self.options.sources)))
    }

    pub(super) fn locate(&self, path: &Path, audience: &Audience) -> Result<EntryPoint, Diagnostic> {
        let refused =
            |error: PathError| Diagnostic::new(&path.strip_prefix(".").unwrap_or(path).display().to_string(), error);
        let real = |path: &Path| path.canonicalize().map_err(|error| refused(error.into()));
        let own_top = |folder: PathBuf| top_of(&folder).unwrap_or(&folder).to_owned();
        let home = own_top(real(Path::new("."))?);
        if path == Path::new("-") {
            return Ok(EntryPoint { checkout: self.checkout(&home, &home), path: None });
        }
        let (written, target) = (normalized(path), real(path)?);
        let policy_home = audience.policy_folder.as_deref().map(real).transpose()?.map(own_top);

        // The user may name any path. A link in a checkout, and a path in a policy, may be a stranger's.
        let holder = written.parent().and_then(top_of).or(written.starts_with(&home).then_some(&home));
        let allowed =
            [&home].into_iter().chain(&policy_home).chain(self.options.sources.iter().map(|(_, folder)| folder));
        let known = allowed.into_iter().find(|folder| target.starts_with(folder));
        if holder.map(real).transpose()?.is_some_and(|holder| !target.starts_with(holder))
            || (policy_home.is_some() && known.is_none())
        {
            return Err(refused(PathError::Outside));
        }
        let itself = if target.is_dir() { &target } else { target.parent().unwrap_or(&target) };
        let top = top_of(&target).or(known.map(PathBuf::as_path)).unwrap_or(itself);
        Ok(EntryPoint { checkout: self.checkout(top, top), path: target.strip_prefix(top).ok().map(Path::to_owned) })
    }

    /// The same entry point in a revision, if it was there.
    pub(super) fn in_revision(&self, entry: &EntryPoint, revision: &str) -> Result<Option<EntryPoint>, String> {
        let top = &entry.checkout.folder.root;
        let checkout = self.revisions.get(top.clone(), |_| {
            let copy = private_folder(&std::env::temp_dir()).map_err(|error| error.to_string())?;
            git::copy_revision(revision, top, copy.path()).map_err(|error| error.to_string())?;
            let files = copy.path().to_owned();
            Ok(Arc::new(Checkout::new(top, &files, Some(copy), &self.options.sources)))
        })?;
        let path = entry.path.clone().filter(|path| checkout.folder.entry(path).is_ok());
        Ok(path.is_some().then_some(EntryPoint { checkout, path }))
    }

    /// The same entry point in a folder that holds an earlier checkout. If it is not there, the folder is its earlier self.
    pub(super) fn in_folder(&self, entry: &EntryPoint, folder: &Path) -> EntryPoint {
        let checkout = self.checkout(&entry.checkout.folder.root, folder);
        let path = entry.path.clone().filter(|path| checkout.folder.entry(path).is_ok());
        EntryPoint { checkout, path: Some(path.unwrap_or_default()) }
    }
}
