//! A kustomization's fields, as its file has them or as Flux and Argo CD edit them.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::rendering::field::Field;
use crate::rendering::problem::Problem;
use crate::values::text::quoted;

/// Every field whose files `Plan` knows how to find.
const FIELDS: [&str; 33] = [
    "apiVersion",
    "bases",
    "buildMetadata",
    "commonAnnotations",
    "commonLabels",
    "components",
    "configMapGenerator",
    "configurations",
    "crds",
    "generatorOptions",
    "generators",
    "helmCharts",
    "helmGlobals",
    "imageTags",
    "images",
    "kind",
    "labels",
    "metadata",
    "namePrefix",
    "nameSuffix",
    "namespace",
    "openapi",
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replacements",
    "replicas",
    "resources",
    "secretGenerator",
    "sortOptions",
    "transformers",
    "validators",
    "vars",
];

/// Go reads a key in any case, and also takes `ſ` for `s` and the Kelvin sign for `k`.
pub(super) fn is_same_key(written: &str, key: &str) -> bool {
    written.to_uppercase().to_lowercase() == key.to_lowercase()
}

/// Who builds the kustomization at the top of a build.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::rendering) enum Builder {
    /// It is an entry point.
    Anyone,
    /// It drops unknown keys from that kustomization, and refuses plugins and `helmCharts`.
    Flux,
    /// It can be set up to run plugins.
    ArgoCd,
}

/// Each value keeps its own place, so that an entry which Flux adds is reported in Flux's object.
pub(in crate::rendering) struct Kustomization {
    /// The file, or the object that asked for a kustomization to be made up.
    pub(super) root: Field,
    lists: IndexMap<&'static str, Vec<Field>>,
    settings: IndexMap<&'static str, Field>,
    /// The keys that are not among `FIELDS`.
    pub(super) unknown: Vec<String>,
    pub(in crate::rendering) builder: Builder,
}

impl Kustomization {
    pub(in crate::rendering) fn empty(root: &Field) -> Self {
        let (lists, settings, unknown) = Default::default();
        Self { root: root.clone(), lists, settings, unknown, builder: Builder::Anyone }
    }

    pub(super) fn of(root: &Field) -> Result<Self, Problem> {
        if root.is_set() && !root.value().is_object() {
            return Err(Problem::error(root, "a kustomization must be a map"));
        }
        let mut kustomization = Self::empty(root);
        for (written, field) in root.entries() {
            let Some(key) = FIELDS.into_iter().find(|key| is_same_key(&written, key)) else {
                kustomization.unknown.push(written);
                continue;
            };
            if kustomization.lists.contains_key(key) || kustomization.settings.contains_key(key) {
                return Err(Problem::error(
                    &field,
                    format!("{} is written twice, in two spellings; keep one", quoted(key)),
                ));
            }
            if field.value().is_array() {
                kustomization.lists.insert(key, field.items().collect());
            } else {
                kustomization.settings.insert(key, field);
            }
        }
        Ok(kustomization)
    }

    pub(super) fn list(&self, key: &str) -> &[Field] {
        self.lists.get(key).map_or(&[], Vec::as_slice)
    }

    pub(in crate::rendering) fn setting(&self, key: &str) -> Field {
        self.settings.get(key).cloned().unwrap_or_else(|| self.root.standing_for(Value::Null))
    }

    /// Replaces a setting, if the field has a value.
    pub(in crate::rendering) fn set(&mut self, key: &'static str, field: Field) {
        if field.is_set() {
            self.settings.insert(key, field);
        }
    }

    pub(in crate::rendering) fn append(&mut self, key: &'static str, entries: impl IntoIterator<Item = Field>) {
        for entry in entries {
            self.lists.entry(key).or_default().push(entry);
        }
    }

    pub(super) fn to_value(&self) -> Map<String, Value> {
        let settings = self.settings.iter().map(|(key, field)| ((*key).to_owned(), field.value().clone()));
        let list = |entries: &[Field]| entries.iter().map(|entry| entry.value().clone()).collect();
        let lists = self.lists.iter().map(|(key, entries)| ((*key).to_owned(), list(entries)));
        // kustomize refuses a key that it does not know. One that it knows gets no value, which might be a path.
        let unknown =
            self.unknown.iter().filter(|_| self.builder != Builder::Flux).map(|key| (key.clone(), Value::Null));
        settings.chain(lists).chain(unknown).collect()
    }
}
