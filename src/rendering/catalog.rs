//! The objects that Flux looks up in the cluster: sources, ConfigMaps and Secrets.

use std::collections::HashMap;

use super::manifest::Manifest;

/// What an object is looked up by. Its namespace may be unstated, and so is not part of this.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Name {
    pub(super) kind: String,
    pub(super) name: String,
}

/// A question to the catalog.
#[derive(Clone)]
pub(super) struct Query {
    pub(super) name: Name,
    pub(super) namespace: String,
    /// The entry point that asks. Its own objects come first.
    pub(super) scope: usize,
}

/// What the catalog knows of a name.
#[derive(Clone)]
pub(super) enum Answer {
    Missing,
    One(Manifest),
    /// Objects that differ have it, as when the folders of several clusters are read as one.
    Ambiguous,
}

/// Whether two objects say the same, whoever has labelled them.
fn agree(a: &Manifest, b: &Manifest) -> bool {
    let parts = ["spec", "data", "stringData"];
    a.object.json == b.object.json || parts.iter().all(|part| a.object.value()[part] == b.object.value()[part])
}

impl PartialEq for Answer {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::One(a), Self::One(b)) => agree(a, b),
            (Self::Missing, Self::Missing) | (Self::Ambiguous, Self::Ambiguous) => true,
            _ => false,
        }
    }
}

/// The objects that have been rendered so far, each with its scope.
#[derive(Default)]
pub(super) struct Catalog(HashMap<Name, Vec<(usize, Manifest)>>);

impl Catalog {
    pub(super) fn add(&mut self, kind: &str, name: &str, scope: usize, manifest: &Manifest) {
        let name = Name { kind: kind.to_owned(), name: name.to_owned() };
        self.0.entry(name).or_default().push((scope, manifest.clone()));
    }

    pub(super) fn answer(&self, query: &Query) -> Answer {
        let wanted = &query.namespace;
        // Zero is the best.
        let distance = |(scope, manifest): &(usize, Manifest)| {
            let namespace = &manifest.object.namespace;
            let may_be_there = namespace == wanted || namespace.is_empty() || wanted.is_empty();
            may_be_there.then(|| 2 * u8::from(*scope != query.scope) + u8::from(namespace != wanted))
        };
        let all = self.0.get(&query.name).map_or(&[][..], Vec::as_slice);
        let Some(best) = all.iter().filter_map(distance).min() else { return Answer::Missing };
        let mut found = all.iter().filter(|entry| distance(entry) == Some(best)).map(|(_, manifest)| manifest);
        match found.next() {
            Some(first) if found.all(|other| agree(first, other)) => Answer::One(first.clone()),
            _ => Answer::Ambiguous,
        }
    }
}
