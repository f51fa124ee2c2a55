//! A rendered object, on its way from a tool to the cluster.

use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};

use super::field::Field;
use crate::document::pointer;
use crate::kinds::Kind;
use crate::manifests::{Spot, Trace};
use crate::yaml::{self, Dialect, SyntaxError};

/// kustomize says here which file an object came from.
const ORIGIN: &str = "config.kubernetes.io/origin";
/// From 5.8, kustomize leaves the namespace of an object with this annotation to its chart.
pub(super) const HELM_GENERATED: &str = "internal.config.kubernetes.io/helm-generated";

/// An object as JSON text, which takes a tenth of the memory of a tree.
pub(super) struct Object {
    pub(super) json: String,
    pub(super) kind: Kind<'static>,
    pub(super) namespace: String,
    pub(super) name: String,
    parsed: OnceLock<Arc<Value>>,
}

impl Object {
    pub(super) fn new(value: &Value) -> Arc<Self> {
        let text = |pointer| value.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        Arc::new(Self {
            json: value.to_string(),
            kind: Kind::of(text("/apiVersion"), text("/kind")).to_static(),
            namespace: text("/metadata/namespace").to_owned(),
            name: text("/metadata/name").to_owned(),
            parsed: OnceLock::new(),
        })
    }

    pub(super) fn to_value(&self) -> Value {
        serde_json::from_str(&self.json).unwrap_or_default()
    }

    /// As `to_value`, for an object that is looked at again and again.
    pub(super) fn value(&self) -> &Arc<Value> {
        self.parsed.get_or_init(|| Arc::new(self.to_value()))
    }

    /// Such as `HelmRelease shop/web`.
    pub(super) fn described(&self) -> String {
        let slash = if self.namespace.is_empty() { "" } else { "/" };
        format!("{} {}{slash}{}", self.kind.name, self.namespace, self.name)
    }
}

/// An object in a tool's output.
pub(super) struct Printed {
    pub(super) object: Arc<Object>,
    /// The file or the template that the tool names for it.
    pub(super) origin: String,
    /// Its text, if Flux might substitute something in it.
    pub(super) yaml: Option<String>,
}

/// Takes out the annotations that are there for fleetgate's sake, and gives the origin.
pub(super) fn remove_bookkeeping(value: &mut Value) -> Option<String> {
    let metadata = value.get_mut("metadata")?.as_object_mut()?;
    let annotations = metadata.get_mut("annotations")?.as_object_mut()?;
    annotations.shift_remove(HELM_GENERATED);
    let origin = annotations.shift_remove(ORIGIN)?;
    if annotations.is_empty() {
        metadata.shift_remove("annotations");
    }
    let origin = super::field::embedded(origin.as_str()?).filter(|origin| origin.get("repo").is_none())?;
    Some(origin.get("path").or(origin.get("configuredIn"))?.as_str()?.to_owned())
}

/// Whether a tool would apply its items, and not the document itself.
pub(super) fn is_list(value: &Value) -> bool {
    value.get("items").is_some_and(Value::is_array)
}

impl Printed {
    pub(super) fn all_in(text: &str) -> Result<Vec<Self>, SyntaxError> {
        let mut all = Vec::new();
        for chunk in yaml::split(text) {
            let chunk = chunk?;
            let Some(document) = chunk.read(Dialect::Kubectl)? else { continue };
            let template = chunk.text.lines().next().and_then(|line| line.strip_prefix("# Source: "));
            let mut values = vec![document.root().to_value()];
            while let Some(mut value) = values.pop() {
                if is_list(&value) {
                    values.extend(typed_items(&value).rev());
                } else if value.is_object() {
                    let origin = remove_bookkeeping(&mut value);
                    all.push(Self {
                        object: Object::new(&value),
                        origin: template.map(str::to_owned).or(origin).unwrap_or_default(),
                        yaml: (template.is_none() && chunk.text.contains('$')).then(|| chunk.text.to_owned()),
                    });
                }
            }
        }
        Ok(all)
    }
}

/// The items of a list. One with no type takes the list's.
pub(super) fn typed_items(list: &Value) -> impl DoubleEndedIterator<Item = Value> {
    list["items"].as_array().into_iter().flatten().cloned().map(|mut item| {
        if item.is_object() && item["kind"].is_null() && item["apiVersion"].is_null() {
            item["apiVersion"] = list["apiVersion"].clone();
            item["kind"] = list["kind"].as_str().unwrap_or_default().trim_end_matches("List").into();
        }
        item
    })
}

/// An object, with where its values are written.
#[derive(Clone)]
pub(super) struct Manifest {
    pub(super) object: Arc<Object>,
    pub(super) trace: Arc<dyn Trace>,
    /// Its base file or its template.
    pub(super) home: Arc<str>,
    /// The folder or the chart that was built.
    pub(super) via: Arc<str>,
    /// The variables that Flux would have replaced in it, and whose values are not known.
    pub(super) open_variables: Vec<String>,
}

/// Changes to `metadata`, each with the field that asks for it.
#[derive(Default)]
pub(super) struct Stamps {
    /// For an object that states none.
    pub(super) namespace: Option<Field>,
    /// Each has `labels` or `annotations`, a key and a value.
    entries: Vec<(&'static str, String, Field)>,
}

impl Stamps {
    pub(super) fn add(&mut self, map: &'static str, key: &str, value: Field) {
        self.entries.push((map, key.to_owned(), value));
    }

    /// Flux's `commonMetadata`.
    pub(super) fn add_common(&mut self, metadata: &Field) {
        for map in ["labels", "annotations"] {
            metadata.get(map).entries().for_each(|(key, value)| self.add(map, &key, value));
        }
    }
}

/// The trace of an object that has been stamped.
struct Stamped {
    inner: Arc<dyn Trace>,
    stamps: Arc<Stamps>,
    takes_namespace: bool,
}

impl Trace for Stamped {
    fn spot(&self, wanted: &str) -> Spot {
        let is_wanted = |(map, key, _): &&(_, String, _)| wanted == pointer::join(&format!("/metadata/{map}"), key);
        let entry = self.stamps.entries.iter().rev().find(is_wanted).map(|(.., field)| field);
        let namespace =
            self.stamps.namespace.as_ref().filter(|_| self.takes_namespace && wanted == "/metadata/namespace");
        entry.or(namespace).map_or_else(|| self.inner.spot(wanted), Field::spot)
    }
}

impl Manifest {
    pub(super) fn new(object: Arc<Object>, trace: Arc<dyn Trace>, home: Arc<str>, via: &Arc<str>) -> Self {
        Self { object, trace, home, via: via.clone(), open_variables: Vec::new() }
    }

    /// The objects in a document of a file, which may be a list of them.
    pub(super) fn all_at(document: &Field, home: &Arc<str>, via: &Arc<str>) -> Vec<Self> {
        let manifest = |value: &Value, field: Field| Self::new(Object::new(value), Arc::new(field), home.clone(), via);
        if !is_list(document.value()) {
            return vec![manifest(document.value(), document.clone())];
        }
        typed_items(document.value()).zip(document.get("items").items()).map(|(item, at)| manifest(&item, at)).collect()
    }

    pub(super) fn root(&self) -> Field {
        Field::new(self.object.value().clone(), self.trace.clone())
    }

    pub(super) fn stamped(self, stamps: &Arc<Stamps>) -> Self {
        let needs_namespace = self.object.namespace.is_empty() && !self.object.kind.is_cluster_scoped();
        let namespace = stamps.namespace.as_ref().filter(|namespace| needs_namespace && namespace.is_set());
        if namespace.is_none() && stamps.entries.is_empty() {
            return self;
        }
        let mut value = self.object.to_value();
        let Some(metadata) = value.get_mut("metadata").and_then(Value::as_object_mut) else { return self };
        metadata.extend(namespace.map(|namespace| ("namespace".to_owned(), namespace.text().into())));
        for (map, key, field) in &stamps.entries {
            let map = metadata.entry(*map).or_insert(Value::Null);
            if map.is_null() {
                *map = Map::new().into();
            }
            if let Some(map) = map.as_object_mut() {
                map.insert(key.clone(), field.text().into());
            }
        }
        let trace = Stamped { inner: self.trace, stamps: stamps.clone(), takes_namespace: namespace.is_some() };
        Self { object: Object::new(&value), trace: Arc::new(trace), ..self }
    }
}
