//! What in a kustomization can write a value.

use std::sync::Arc;

use serde_json::Value;

use super::markers::Marker;
use crate::rendering::field::Field;
use crate::rendering::file::File;

pub(super) struct Writer {
    pub(super) change: Change,
    /// There is none for a plugin's configuration.
    pub(super) marker: Option<Marker>,
}

pub(super) enum Change {
    /// A strategic merge patch, or a list of JSON patch operations. `target` may be null.
    Patch {
        patch: Field,
        target: Value,
    },
    Replacement(Field),
    /// It sets `namespace`, or adds to `labels` or `annotations`.
    Metadata(&'static str, Field),
    ConfigMap {
        generator: Field,
        files: Vec<NamedFile>,
    },
}

/// A file that an entry of a kustomization names.
pub(super) struct NamedFile {
    /// Such as `path`, `files` or `envs`.
    pub(super) key: &'static str,
    pub(super) entry: Field,
    pub(super) file: Arc<File>,
}
