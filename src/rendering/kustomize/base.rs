//! Finding the document that a built object started as.

use std::sync::Arc;

use crate::rendering::field::Field;
use crate::rendering::file::File;
use crate::rendering::manifest::{Manifest, Object, is_list};

/// What kustomize names as an object's origin.
pub(super) enum Base {
    File(Arc<File>),
    /// An object that Helm made.
    Rendered(Manifest),
    /// A kustomization, one of whose generators made the object.
    Generator(Field),
}

impl Base {
    pub(super) fn home(&self) -> Arc<str> {
        match self {
            Self::File(file) => file.home(),
            Self::Rendered(manifest) => manifest.home.clone(),
            Self::Generator(kustomization) => kustomization.spot().file,
        }
    }

    /// Its objects of one kind.
    pub(super) fn objects(&self, kind: &str) -> Vec<Field> {
        let documents = match self {
            Self::File(file) => file.documents().unwrap_or_default(),
            Self::Rendered(manifest) if manifest.object.kind.name == kind => vec![manifest.root()],
            Self::Rendered(_) | Self::Generator(_) => Vec::new(),
        };
        let objects = |document: Field| {
            if is_list(document.value()) { document.get("items").items().collect() } else { vec![document] }
        };
        documents.into_iter().flat_map(objects).filter(|object| object.value()["kind"] == kind).collect()
    }

    /// The document of a built object, or else the file. `built_names` are those of its kind from this base.
    pub(super) fn document_of(&self, built: &Object, built_names: &[&str]) -> Field {
        let siblings = self.objects(&built.kind.name);
        let names = Vec::from_iter(siblings.iter().map(name_of));
        let affixes = |name: &str| built.name.split_once(name);
        // An overlay gives every object of a file the same prefix and suffix.
        let fits_all = |(prefix, suffix): (&str, &str)| {
            let unaffixed =
                Vec::from_iter(built_names.iter().filter_map(|name| name.strip_prefix(prefix)?.strip_suffix(suffix)));
            unaffixed.len() == built_names.len() && unaffixed.iter().all(|name| names.iter().any(|own| own == name))
        };
        let tests: [&dyn Fn(&Field) -> bool; 3] = [
            &|document| affixes(&name_of(document)).is_some(),
            &|document| affixes(&name_of(document)).is_some_and(fits_all),
            &|document| document.follow("/metadata/namespace").text() == built.namespace,
        ];
        let mut candidates = siblings;
        for test in tests {
            if candidates.len() > 1 {
                candidates.retain(test);
            }
        }
        match (&candidates[..], self) {
            ([only], _) => only.clone(),
            (_, Self::File(file)) => file.whole(),
            (_, Self::Rendered(manifest)) => manifest.root(),
            (_, Self::Generator(kustomization)) => kustomization.standing_for(serde_json::Value::Null),
        }
    }
}

pub(super) fn name_of(object: &Field) -> String {
    object.follow("/metadata/name").text()
}
