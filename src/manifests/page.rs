//! The objects in a page of a list from an API server.

use rayon::prelude::*;
use serde_json::value::RawValue;

use super::documents::FileReader;
use super::{Diagnostic, Provenance, Visited};
use crate::document::Document;
use crate::kinds::{Kind, Object};

#[derive(serde::Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<'t> {
    api_version: &'t str,
    kind: &'t str,
    #[serde(borrow)]
    items: Option<Vec<&'t RawValue>>,
}

impl<T: Send> FileReader<'_, T> {
    /// Stored objects have no placeholders and no lines, so they take the webhook's short way.
    pub(super) fn page(&self) -> Visited<T> {
        let failed = |error| Visited {
            errors: vec![Diagnostic::new(&self.file.name, format!("sent a list that is not valid: {error}"))],
            ..Visited::default()
        };
        let page = match serde_json::from_str::<Page>(&self.file.text) {
            Ok(page) => page,
            Err(error) => return failed(error.to_string()),
        };
        let kind = Kind::of(page.api_version, page.kind.strip_suffix("List").unwrap_or(page.kind));
        let visit = |item: &RawValue| match Document::from_json(item.get()) {
            Ok(document) => {
                let object = Object::stored(document.root(), kind.clone(), page.api_version);
                self.offer(&self.found(object, Provenance::Cluster))
            }
            Err(error) => failed(error),
        };
        page.items.unwrap_or_default().into_par_iter().map(visit).reduce(Visited::default, Visited::then)
    }
}
