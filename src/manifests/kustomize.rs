//! What kustomizations say about the files beside them: which are patches, and what namespace they get.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::unrendered::Unrendered;
use super::walk::normalized;
use super::{Diagnostic, Found, ReadOptions, SourceFile};
use crate::document::Node;
use crate::yaml::{self, Dialect, Lines};

pub(crate) const FILE_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];
const PATCH_LISTS: [&str; 3] = ["patches", "patchesStrategicMerge", "patchesJson6902"];
const MEMBER_LISTS: [&str; 3] = ["resources", "bases", "components"];
/// The other fields that can change an object of any kind, or make one.
const CHANGING_FIELDS: [&str; 10] = [
    "replacements",
    "transformers",
    "generators",
    "helmCharts",
    "vars",
    "namePrefix",
    "nameSuffix",
    "labels",
    "commonLabels",
    "commonAnnotations",
];

#[derive(Clone)]
struct Kustomization {
    namespace: Option<String>,
    is_component: bool,
    /// The folders of its components, in order.
    components: Vec<PathBuf>,
}

/// A file that a kustomization uses as a patch.
#[derive(Clone)]
pub(super) struct Patch {
    /// The folder of that kustomization.
    folder: PathBuf,
    has_target: bool,
}

impl Patch {
    /// Its overlay, if it may change a checked kind. One with a target is left to its kustomization, unless it is named.
    pub(super) fn overlay(&self, file: &SourceFile, reading: &ReadOptions) -> Option<Unrendered> {
        let is_checked = (!self.has_target || file.is_named()) && patches_checked_kind(&file.text, reading);
        is_checked.then(|| Unrendered::overlay(self.folder.clone(), Diagnostic::new(&file.name, "")))
    }
}

/// The kustomizations in and around the inputs.
#[derive(Clone, Default)]
pub(super) struct Kustomizations {
    /// Each is kept under its folder.
    all: HashMap<PathBuf, Kustomization>,
    /// For a file or a folder, the folders whose kustomization takes it in.
    users: HashMap<PathBuf, BTreeSet<PathBuf>>,
    patches: HashMap<PathBuf, Patch>,
}

pub(super) fn is_kustomization(file: &SourceFile) -> bool {
    file.path().is_some_and(|path| FILE_NAMES.iter().any(|name| path.ends_with(name)))
}

/// A patch's file, or else its inline text.
fn patch_parts(entry: Node<'_>) -> (Option<&str>, Option<&str>) {
    match entry.written() {
        Some(text) if text.contains('\n') || text.contains(": ") => (None, Some(text)),
        Some(path) => (Some(path), None),
        None => (entry.get("path").written(), entry.get("patch").written()),
    }
}

fn patch_entries(root: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    PATCH_LISTS.into_iter().flat_map(move |list| root.get(list).children())
}

impl Kustomizations {
    pub(super) fn new<'f>(files: impl IntoIterator<Item = &'f SourceFile>) -> Self {
        let mut found = Self::default();
        for file in files.into_iter().filter(|file| is_kustomization(file)) {
            let (Some(folder), Ok(document)) =
                (file.path().and_then(Path::parent), yaml::read_one(&file.text, Dialect::Kubectl))
            else {
                continue;
            };
            let root = document.root();
            let members = MEMBER_LISTS.into_iter().flat_map(|list| root.get(list).children());
            for member in members.filter_map(Node::written) {
                found.users.entry(normalized(&folder.join(member))).or_default().insert(folder.to_owned());
            }
            for entry in patch_entries(root) {
                let has_target = entry.get("target").is_map();
                found.patches.extend(
                    patch_parts(entry)
                        .0
                        .map(|path| (normalized(&folder.join(path)), Patch { folder: folder.to_owned(), has_target })),
                );
            }
            let namespace = root.get("namespace").written().filter(|name| !name.is_empty()).map(str::to_owned);
            let components = root.get("components").children().filter_map(Node::written);
            let components = components.map(|path| normalized(&folder.join(path))).collect();
            found.all.insert(
                folder.to_owned(),
                Kustomization { namespace, components, is_component: root.get("kind").written() == Some("Component") },
            );
        }
        found
    }

    pub(super) fn patch(&self, file: &SourceFile) -> Option<&Patch> {
        self.patches.get(file.path()?)
    }

    /// The namespace that a kustomization sets: its own, or else that of the last of its components that sets one.
    fn namespace_set_by<'k>(&'k self, kustomization: &'k Kustomization) -> Option<&'k str> {
        let (mut pending, mut seen) = (vec![kustomization], HashSet::new());
        while let Some(next) = pending.pop() {
            if let Some(namespace) = &next.namespace {
                return Some(namespace);
            }
            pending.extend(
                next.components.iter().filter(|folder| seen.insert(*folder)).filter_map(|folder| self.all.get(folder)),
            );
        }
        None
    }

    /// The namespaces that the builds which hold the file give it. `None` stands for the builds that set none.
    pub(super) fn namespaces_of(&self, file: &SourceFile) -> Vec<Option<&str>> {
        let Some(users) = file.path().and_then(|path| self.users.get(path)) else { return Vec::new() };
        // The outermost kustomization that sets a namespace wins.
        let mut pending: Vec<(&Path, Option<&str>)> = users.iter().map(|folder| (folder.as_path(), None)).collect();
        let (mut seen, mut outcomes) = (HashSet::new(), BTreeSet::new());
        while let Some((folder, inner)) = pending.pop() {
            let Some(kustomization) = self.all.get(folder).filter(|_| seen.insert((folder, inner))) else { continue };
            let namespace = self.namespace_set_by(kustomization).or(inner);
            match self.users.get(folder) {
                Some(outer) => pending.extend(outer.iter().map(|folder| (folder.as_path(), namespace))),
                None if kustomization.is_component && namespace.is_none() => {}
                None => {
                    outcomes.insert(namespace);
                }
            }
        }
        outcomes.into_iter().collect()
    }
}

fn patches_checked_kind(text: &str, reading: &ReadOptions) -> bool {
    let documents = yaml::split(text)
        .into_iter()
        .filter_map(|chunk| chunk.and_then(|chunk| chunk.read(Dialect::Kubectl)).ok().flatten());
    documents
        .into_iter()
        .any(|patch| reading.kinds.iter().any(|kind| patch.root().get("kind").written() == Some(&kind.name)))
}

/// The kustomization as an overlay, if its build may have other objects of a checked kind than the files do.
pub(super) fn overlay(file: &SourceFile, root: Node, lines: &Lines, reading: &ReadOptions) -> Option<Unrendered> {
    let is_checked = |entry: &Node| match entry.at(&["target", "kind"]).written() {
        // A target's kind is a regular expression.
        Some(pattern) => regex::Regex::new(&format!("^(?:{pattern})$"))
            .is_ok_and(|pattern| reading.kinds.iter().any(|kind| pattern.is_match(&kind.name))),
        // A target without one may be of any kind.
        None => {
            entry.get("target").is_map()
                || patch_parts(*entry).1.is_some_and(|text| patches_checked_kind(text, reading))
        }
    };
    let is_remote =
        |entry: &Node| entry.written().is_some_and(|text| text.contains(':') || text.starts_with("github.com/"));
    let remote = MEMBER_LISTS.into_iter().flat_map(|list| root.get(list).children()).filter(is_remote);
    let changes = CHANGING_FIELDS.into_iter().map(|key| root.get(key)).filter(|field| field.content().is_some());
    let first = patch_entries(root).filter(is_checked).chain(changes).chain(remote).next()?;
    Some(Unrendered::overlay(folder_of(file), Diagnostic::at(&file.name, lines.position(first.span().start), "")))
}

/// The overlay that a NamespaceTransformer is likely to be for.
pub(super) fn transformer(found: &Found) -> Unrendered {
    Unrendered::overlay(folder_of(found.file), found.diagnostic(""))
}

fn folder_of(file: &SourceFile) -> PathBuf {
    file.path().and_then(Path::parent).unwrap_or(Path::new("")).to_owned()
}
