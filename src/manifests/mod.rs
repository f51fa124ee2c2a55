//! Finding and reading files, and writing fixes into them.

mod baseline;
mod built;
mod documents;
pub(crate) mod fix;
mod found;
pub(crate) mod git;
mod kustomize;
mod objects;
mod page;
mod placeholders;
pub(crate) mod save;
mod source;
mod template;
mod terraform;
mod uncovered;
mod unrendered;
mod walk;

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

pub(crate) use baseline::{Baseline, EarlierFiles};
pub(crate) use built::{Built, Rendering, Spot, Trace};
pub(crate) use found::{Counts, Found, Provenance, Visited};
pub(crate) use kustomize::FILE_NAMES as KUSTOMIZATION_NAMES;
pub(crate) use source::{Origin, ReadError, SourceFile, decoded, read_text};
pub(crate) use unrendered::{Deployer, Unrendered};
pub(crate) use walk::{manifest_paths, manifests_in, normalized};

use crate::document::Node;
use crate::kinds::{Kind, Object, Place};
use crate::values::text::counted;
use crate::views::Families;
use crate::yaml::Position;

/// A diagnostic is an error or a notice about an input. Unlike a finding, it comes from no rule.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Diagnostic {
    pub(crate) file: Arc<str>,
    pub(crate) position: Option<Position>,
    pub(crate) message: String,
}

impl Diagnostic {
    pub(crate) fn new(file: &str, message: impl ToString) -> Self {
        Self { file: file.into(), position: None, message: message.to_string() }
    }

    pub(crate) fn at(file: &str, position: Position, message: impl ToString) -> Self {
        Self { position: Some(position), ..Self::new(file, message) }
    }

    /// Keeps the first of those that say the same. Clusters and overlays share their files, and so their faults.
    pub(crate) fn drop_repeats(all: &mut Vec<Self>) {
        let mut seen = HashSet::new();
        all.retain(|diagnostic| seen.insert(diagnostic.clone()));
    }
}

/// How files become objects.
#[derive(Clone, Default)]
pub(crate) struct ReadOptions {
    /// The kinds that matter. Others are only counted.
    pub(crate) kinds: Vec<Kind<'static>>,
    /// The families among those kinds, in which a kind's name that is nearly right is an error too.
    pub(crate) covers: Families,
    /// The kinds that a rule would judge if their families were covered. Each family that is met gets a notice.
    pub(crate) uncovered: Vec<Kind<'static>>,
    /// For objects that get none from their file or a kustomization.
    pub(crate) namespace: Option<String>,
    /// Values for placeholders.
    pub(crate) vars: BTreeMap<String, String>,
    /// Whether objects of other kinds are visited too.
    pub(crate) visits_all: bool,
    /// The kinds that a CRD among the inputs defines with no namespaces.
    pub(crate) cluster_scoped: Vec<Kind<'static>>,
    /// Text that each wanted document holds. The others are not even parsed.
    pub(crate) marker: Option<&'static str>,
}

impl ReadOptions {
    /// An object from a file. It takes this reading's namespace if it states none.
    pub(crate) fn described<'o>(&'o self, root: Node<'o>, kind: Kind<'o>) -> Object<'o> {
        let place = match root.at(&["metadata", "namespace"]).text_or_empty() {
            _ if kind.is_cluster_scoped() || self.cluster_scoped.contains(&kind) => Place::Cluster,
            Ok("") => self.default_place(),
            Ok(stated) => Place::Namespace(stated),
            Err(_) => Place::Unstated,
        };
        Object::new(root, kind, place)
    }

    fn default_place(&self) -> Place<'_> {
        self.namespace.as_deref().map_or(Place::Unstated, Place::Namespace)
    }

    fn looks_in(&self, text: &str) -> bool {
        self.marker.is_none_or(|marker| memchr::memmem::find(text.as_bytes(), marker.as_bytes()).is_some())
    }
}

/// The files of a run.
#[derive(Default)]
pub(crate) struct Inputs {
    pub(crate) files: Vec<SourceFile>,
    /// The paths that could not be read.
    pub(crate) errors: Vec<Diagnostic>,
    notices: Vec<Diagnostic>,
    /// The number of encrypted files in walked folders.
    unreadable: usize,
    kustomizations: kustomize::Kustomizations,
    selection: walk::Selection,
    /// Whether a tool named the files, which are then only those that changed.
    pub(crate) are_partial: bool,
    /// It is there if `--render` has made them.
    rendering: Option<Rendering>,
    /// The command that would render them, for the hint of a run that does not. Without it, a visit gives no hint.
    pub(crate) render_command: Option<String>,
}

impl Inputs {
    pub(crate) fn of(files: Vec<SourceFile>) -> Self {
        Self { kustomizations: kustomize::Kustomizations::new(&files), files, ..Self::default() }
    }

    pub(crate) fn rendered(
        files: Vec<SourceFile>,
        mut errors: Vec<Diagnostic>,
        mut notices: Vec<Diagnostic>,
        rendering: Rendering,
        are_partial: bool,
    ) -> Self {
        Diagnostic::drop_repeats(&mut errors);
        Diagnostic::drop_repeats(&mut notices);
        Self { files, errors, notices, are_partial, rendering: Some(rendering), ..Self::default() }
    }

    fn is_rendered(&self) -> bool {
        self.rendering.is_some()
    }

    /// The names of the files that were read.
    pub(crate) fn file_names(&self) -> Vec<&Arc<str>> {
        match &self.rendering {
            Some(rendering) => rendering.file_names.iter().collect(),
            None => self.files.iter().map(|file| &file.name).collect(),
        }
    }

    /// Reads files, folders and `-`, in a stable order.
    pub(crate) fn read(paths: &[PathBuf]) -> Self {
        Self::select(paths, &[], false)
    }

    /// `as_walked` says that a tool named the files, so they may be anything.
    pub(crate) fn select(paths: &[PathBuf], excludes: &[String], as_walked: bool) -> Self {
        let mut inputs =
            Self { selection: walk::Selection::new(paths, excludes), are_partial: as_walked, ..Self::default() };
        let mut found = walk::find(paths, excludes, &mut inputs.errors, &mut inputs.notices);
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
        reading: &ReadOptions,
        progress: &(dyn Fn(usize) + Sync),
        visit: impl Fn(&Found) -> T + Sync,
    ) -> Visited<T> {
        let each = self
            .files
            .par_iter()
            .map(|file| documents::visit_file(file, reading, &self.kustomizations, progress, &visit));
        let mut all = each.reduce(Visited::default, Visited::then);
        all.errors.splice(..0, self.errors.iter().cloned());
        all.counts.files = self.files.len() + self.unreadable + self.errors.len();
        all.counts.skipped += self.unreadable;
        all.notices.splice(..0, self.notices.iter().cloned());
        if let Some(rendering) = &self.rendering {
            (all.counts.files, all.counts.not_rendered) = (rendering.file_names.len(), rendering.not_rendered);
            (all.counts.was_rendered, all.unrendered) = (true, Unrendered::default());
        }
        all.counts.needs_rendering = !all.unrendered.is_empty();
        if let Some(command) = &self.render_command {
            all.notices.extend(std::mem::take(&mut all.unrendered).hint(command));
        }
        for (first, count) in std::mem::take(&mut all.sightings.repeated).into_values() {
            let others =
                if count > 1 { format!(" (and {} like it)", counted(count - 1, "object")) } else { String::new() };
            all.notices.push(Diagnostic { message: format!("{}{others}", first.message), ..first });
        }
        all
    }

    /// What `pick` takes from the objects of the reading's kinds. Whatever cannot be read is passed over.
    pub(crate) fn collect<T: Send>(&self, reading: &ReadOptions, pick: impl Fn(&Found) -> Option<T> + Sync) -> Vec<T> {
        if reading.kinds.is_empty() {
            return Vec::new();
        }
        self.visit(reading, &|_| {}, pick).results.into_iter().flatten().collect()
    }

    /// As `collect`, but it fails if anything cannot be read.
    pub(crate) fn collect_all<T: Send>(
        &self,
        reading: &ReadOptions,
        pick: impl Fn(&Found) -> Option<T> + Sync,
    ) -> Result<Vec<T>, Vec<Diagnostic>> {
        let visited = self.visit(reading, &|_| {}, pick);
        if visited.errors.is_empty() {
            Ok(visited.results.into_iter().flatten().collect())
        } else {
            Err(visited.errors)
        }
    }
}
