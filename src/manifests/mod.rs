//! Finding and reading files, and writing fixes into them.

mod baseline;
mod facts;
pub(crate) mod fix;
mod git;
mod kustomize;
mod objects;
mod placeholders;
mod source;
mod template;
mod terraform;
mod walk;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

pub(crate) use baseline::Baseline;
pub(crate) use facts::OfflineFacts;
pub(crate) use objects::{Counts, Found, Visited};
pub(crate) use source::{Origin, ReadError, SourceFile, read_text};
pub(crate) use walk::manifests_in;

use crate::kinds::Kind;
use crate::yaml::Position;

/// Something to say about an input that is no finding.
#[derive(Clone, Debug)]
pub(crate) struct Diagnostic {
    pub(crate) file: Arc<str>,
    pub(crate) position: Option<Position>,
    pub(crate) message: String,
}

impl Diagnostic {
    pub(crate) fn new(file: &str, message: impl ToString) -> Self {
        Self { file: file.into(), position: None, message: message.to_string() }
    }
}

/// How files become objects.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    /// The kinds that matter. Others are only counted.
    pub(crate) kinds: Vec<Kind<'static>>,
    /// For objects that get none from their file or a kustomization.
    pub(crate) namespace: Option<String>,
    /// Values for placeholders.
    pub(crate) vars: BTreeMap<String, String>,
    /// Objects of other kinds are visited too.
    pub(crate) visits_all: bool,
}

impl Reading {
    pub(crate) fn of_every_kind(&self) -> Self {
        Self { visits_all: true, ..self.clone() }
    }
}

#[derive(Default)]
pub(crate) struct Inputs {
    pub(crate) files: Vec<SourceFile>,
    /// Paths that could not be read.
    pub(crate) errors: Vec<Diagnostic>,
    /// Encrypted files in a walked folder.
    unreadable: usize,
    kustomizations: kustomize::Kustomizations,
}

impl Inputs {
    pub(crate) fn of(files: Vec<SourceFile>) -> Self {
        Self { kustomizations: kustomize::Kustomizations::new(&files), files, ..Self::default() }
    }

    /// Reads files, folders and `-`, in a stable order.
    pub(crate) fn read(paths: &[PathBuf]) -> Self {
        Self::select(paths, &[], false)
    }

    /// `as_walked`: a tool named the files, so they may be anything.
    pub(crate) fn select(paths: &[PathBuf], excludes: &[String], as_walked: bool) -> Self {
        let mut inputs = Self::default();
        let mut found = walk::find(paths, excludes, &mut inputs.errors);
        found.iter_mut().for_each(|entry| entry.is_named &= !as_walked);
        for (entry, text) in found.into_par_iter().map(|entry| (entry.clone(), entry.read())).collect::<Vec<_>>() {
            match text {
                Ok(file) => inputs.files.push(file),
                Err(ReadError::Encrypted) if !entry.is_named => inputs.unreadable += 1,
                Err(error) => inputs.errors.push(Diagnostic::new(&entry.name(), error)),
            }
        }
        let around = walk::kustomizations_around(paths, &inputs.files);
        inputs.kustomizations = kustomize::Kustomizations::new(around.iter().chain(&inputs.files));
        inputs
    }

    pub(crate) fn size(&self) -> usize {
        self.files.iter().map(|file| file.text.len()).sum()
    }

    /// Calls `visit` on every core, and keeps the results in the order of the input.
    /// `progress` is told how many bytes each step has read.
    pub(crate) fn visit<T: Send>(
        &self,
        reading: &Reading,
        progress: &(dyn Fn(usize) + Sync),
        visit: impl Fn(&Found) -> T + Sync,
    ) -> Visited<T> {
        let each = self
            .files
            .par_iter()
            .map(|file| objects::visit_file(file, reading, &self.kustomizations, progress, &visit));
        let mut all = each.reduce(Visited::default, Visited::then);
        all.errors.splice(..0, self.errors.iter().cloned());
        all.counts.files = self.files.len() + self.unreadable + self.errors.len();
        all.counts.skipped += self.unreadable;
        all
    }
}
