//! The entries of a kustomization that name files, folders and URLs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::base::Base;
use super::kustomization::is_same_key;
use super::markers::Marker;
use super::plan::{Place, Plan};
use super::writers::{Change, NamedFile, Writer};
use crate::manifests::KUSTOMIZATION_NAMES;
use crate::rendering::field::Field;
use crate::rendering::file::File;
use crate::rendering::folder::{self, Entry, PathError};
use crate::rendering::problem::Problem;
use crate::rendering::step::path_problem;
use crate::rendering::url;
use crate::values::text::{digest, quoted};

/// The keys under which an entry, or a built-in plugin, names files.
const PATH_KEYS: [&str; 7] = ["path", "paths", "targetFilePath", "env", "envs", "files", "replacements"];

/// Where a reference leads.
pub(super) enum Target {
    File(Place, PathBuf),
    Folder(Place),
    /// It has the path in the job. kustomize will say so itself.
    Missing(PathBuf),
    Remote,
}

/// Whether an entry that may be either holds YAML and not a path.
pub(super) fn is_inline(text: &str) -> bool {
    text.contains('\n') || text.contains(": ") || text.starts_with('{')
}

impl Plan<'_, '_> {
    pub(super) fn resolve(&mut self, place: &Place, at: &Field, reference: &str) -> Result<Target, Problem> {
        let refused = |error: PathError| path_problem(at, reference, &error);
        let local = folder::join(&place.folder, reference);
        let is_here = || local.as_ref().is_ok_and(|path| place.tree.has_file(path));
        let (place, path) = if !url::is_remote(reference) || is_here() {
            (place.clone(), local.map_err(refused)?)
        } else if let Some((tree, rest)) = self.step.checkout.holding_base(reference) {
            let mount = format!("source-{}", &digest(&tree.shown(Path::new("")))[..8]).into();
            (Place { tree, mount, folder: PathBuf::new() }, folder::join(Path::new(""), &rest).map_err(refused)?)
        } else {
            return if url::is_fetchable(reference) { Ok(Target::Remote) } else { Err(refused(PathError::Outside)) };
        };
        match place.tree.entry(&path) {
            Ok(Entry::File) => Ok(Target::File(place, path)),
            Ok(Entry::Folder(folder)) => Ok(Target::Folder(Place { folder, ..place })),
            Err(PathError::Missing) => {
                self.first_missing.get_or_insert_with(|| at.clone());
                Ok(Target::Missing(place.mount.join(path)))
            }
            Err(error) => Err(refused(error)),
        }
    }

    /// With `--online`, kustomize fetches a URL itself. It lets no remote base read outside its own repository.
    fn remote(&self, at: &Field, reference: &str) -> Result<Value, Problem> {
        let shown = url::shown(reference);
        // kustomize first tries a Git URL as a path.
        if reference.split('/').any(|name| name == "..") {
            return Err(path_problem(at, &shown, &PathError::Outside));
        }
        // It hands the `ref` to Git, which would take it for an option.
        let query =
            reference.split_once('?').map(|(_, query)| percent_encoding::percent_decode_str(query).decode_utf8_lossy());
        if query.is_some_and(|query| query.contains("=-")) {
            return Err(Problem::error(
                at,
                format!("the query of {} has a value that starts with a dash", quoted(&shown)),
            ));
        }
        self.step.fetcher("the remote resource", reference, at).map(|_| reference.into())
    }

    fn stage(&mut self, source: &Place, path: &Path, at: &Field) -> Result<(PathBuf, Arc<File>), Problem> {
        let (file, name) = (self.step.read(&source.tree, path, at)?, path.file_name().unwrap_or_default());
        // Read as data, a kustomization must not take the place of the one that has been checked.
        let is_kustomization = KUSTOMIZATION_NAMES.iter().any(|known| is_same_key(&name.to_string_lossy(), known));
        let staged = if is_kustomization { self.made_up_path(name) } else { source.mount.join(path) };
        self.job.files.insert(staged.clone(), file.bytes.clone());
        Ok((staged, file))
    }

    /// Gives the reference for the job, and the file if it is in a tree.
    pub(super) fn add_file(
        &mut self,
        place: &Place,
        at: &Field,
        reference: &str,
    ) -> Result<(Value, Option<Arc<File>>), Problem> {
        match self.resolve(place, at, reference)? {
            Target::File(source, path) => {
                self.stage(&source, &path, at).map(|(staged, file)| (place.reference(&staged), Some(file)))
            }
            Target::Folder(_) => {
                Err(Problem::error(at, format!("{} is a folder, and must be a file", quoted(reference))))
            }
            Target::Missing(staged) => Ok((place.reference(&staged), None)),
            Target::Remote => Ok((self.remote(at, reference)?, None)),
        }
    }

    /// A file of objects, or a folder with a kustomization.
    pub(super) fn add_member(&mut self, place: &Place, entry: &Field) -> Result<Value, Problem> {
        match self.resolve(place, entry, &entry.text())? {
            Target::File(source, path) => {
                let (staged, file) = self.stage(&source, &path, entry)?;
                self.note_manifest(&file);
                self.bases.insert(staged.clone(), Base::File(file));
                Ok(place.reference(&staged))
            }
            Target::Folder(inner) => self.add_folder(&inner, entry).map(|()| place.reference(&inner.staged())),
            Target::Missing(staged) => Ok(place.reference(&staged)),
            Target::Remote => self.remote(entry, &entry.text()),
        }
    }

    /// A remote resource only adds objects. So without it, the others are still built.
    pub(super) fn add_resource(&mut self, place: &Place, entry: &Field) -> Result<Option<Value>, Problem> {
        match self.add_member(place, entry) {
            Err(problem @ Problem::Unrendered(_))
                if matches!(self.resolve(place, entry, &entry.text()), Ok(Target::Remote)) =>
            {
                self.leave_out(problem);
                Ok(None)
            }
            result => result.map(Some),
        }
    }

    pub(super) fn leave_out(&mut self, problem: Problem) {
        self.is_partial = true;
        self.step.report(problem);
    }

    /// The entry for the job, with each file that it names under `path`, `env`, `files` and the like.
    fn rewritten(&mut self, place: &Place, entry: &Field) -> Result<(Value, Vec<NamedFile>), Problem> {
        let (mut value, mut files) = (entry.value().clone(), Vec::new());
        for (written, field) in entry.entries() {
            let Some(key) = PATH_KEYS.into_iter().find(|key| is_same_key(&written, key)) else { continue };
            if key != written {
                return Err(Problem::error(&field, format!("write {} as `{key}`", quoted(&written))));
            }
            // `add_plugins` sees to these two, whose items may be more than a path.
            if ["paths", "replacements"].contains(&key) || !field.is_set() {
                continue;
            }
            let (is_list, mut references) = (field.value().is_array(), Vec::new());
            for item in field.one_or_more() {
                let text = item.text();
                let (name, path) = text.split_once('=').filter(|_| key == "files").unzip();
                let (reference, file) = self.add_file(place, &item, path.unwrap_or(&text))?;
                let named = name.map(|name| format!("{name}={}", reference.as_str().unwrap_or_default()));
                references.push(named.map_or(reference, Value::from));
                files.extend(file.map(|file| NamedFile { key, entry: item, file }));
            }
            value[key] = if is_list { references.into() } else { references.pop().unwrap_or_default() };
        }
        Ok((value, files))
    }

    pub(super) fn with_files(&mut self, place: &Place, entry: &Field) -> Result<Value, Problem> {
        self.rewritten(place, entry).map(|(value, _)| value)
    }

    /// `kind` is `ConfigMap` or `Secret`.
    pub(super) fn add_generator(
        &mut self,
        place: &Place,
        entry: &Field,
        kind: &'static str,
        marker: Option<Marker>,
    ) -> Result<Value, Problem> {
        let (value, files) = self.rewritten(place, entry)?;
        if kind == "Secret" {
            self.generates_secrets = true;
            self.secret_files.extend(files.into_iter().map(|named| named.file));
        } else {
            self.writers.push(Writer { change: Change::ConfigMap { generator: entry.clone(), files }, marker });
        }
        Ok(value)
    }

    /// An entry of `patches` or `patchesJson6902`.
    pub(super) fn add_patch(&mut self, place: &Place, entry: &Field, marker: Option<Marker>) -> Result<Value, Problem> {
        let (value, files) = self.rewritten(place, entry)?;
        files.iter().for_each(|named| self.note_manifest(&named.file));
        let inline = if entry.get("patch").is_set() { entry.get("patch") } else { entry.get("jsonOp") };
        let documents = files.first().map_or_else(|| inline.documents().ok(), |named| named.file.documents().ok());
        self.add_patch_writers(
            documents.filter(|_| !files.is_empty() || inline.is_set()),
            &entry.get("target"),
            marker,
        );
        Ok(value)
    }

    /// An entry of `patchesStrategicMerge`.
    pub(super) fn add_merge_patch(
        &mut self,
        place: &Place,
        entry: &Field,
        marker: Option<Marker>,
    ) -> Result<Value, Problem> {
        let (reference, documents) = if is_inline(&entry.text()) {
            // In a file, since kustomize takes text that it cannot parse for a path.
            let staged = self.made_up_path("patch.yaml");
            self.job.files.insert(staged.clone(), entry.text().into_bytes().into());
            (place.reference(&staged), entry.documents().ok())
        } else {
            let (reference, file) = self.add_file(place, entry, &entry.text())?;
            file.iter().for_each(|file| self.note_manifest(file));
            (reference, file.and_then(|file| file.documents().ok()))
        };
        self.add_patch_writers(documents, &entry.standing_for(Value::Null), marker);
        Ok(reference)
    }

    /// There are no `documents` for a patch that is remote, or that only kustomize can read.
    fn add_patch_writers(&mut self, documents: Option<Vec<Field>>, target: &Field, marker: Option<Marker>) {
        self.has_opaque_writer |= documents.is_none();
        for patch in documents.into_iter().flatten() {
            self.has_opaque_writer |= patch.items().any(|operation| operation.get("from").is_set());
            let change = Change::Patch { patch, target: target.value().clone() };
            self.writers.push(Writer { change, marker: marker.clone() });
        }
    }

    pub(super) fn add_replacement(
        &mut self,
        place: &Place,
        entry: &Field,
        marker: Option<Marker>,
    ) -> Result<Value, Problem> {
        let (value, files) = self.rewritten(place, entry)?;
        let written = files.first().map_or_else(|| Ok(entry.clone()), |named| named.file.document())?;
        for replacement in written.one_or_more() {
            self.check_replacement(&replacement)?;
            self.writers.push(Writer { change: Change::Replacement(replacement), marker: marker.clone() });
        }
        Ok(value)
    }
}
