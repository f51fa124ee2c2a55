//! Asking kustomize which writers reach which objects.
//!
//! Where several could have written a value, the build runs once more. Beside each writer there is then a twin with
//! the same target, which only adds an annotation. So fleetgate needs no selector logic of its own to be sure.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::writers::{Change, Writer};
use crate::rendering::field;
use crate::rendering::tools::Job;

/// Where a writer stands in the job's kustomizations.
#[derive(Clone)]
pub(super) enum Marker {
    Entry {
        file: PathBuf,
        list: &'static str,
        index: usize,
    },
    /// It reaches all objects of the kustomization.
    Whole(PathBuf),
}

/// The annotation of the writer at this place in the order.
pub(super) fn annotation(writer: usize) -> String {
    format!("fleetgate-writer-{writer}")
}

/// The job with the twins of these writers.
pub(super) fn marked(job: &Job, writers: &[Writer]) -> Job {
    let mut kustomizations = BTreeMap::<&PathBuf, Value>::new();
    // From the last, so that a twin moves no entry that is still to be marked.
    for (number, writer) in writers.iter().enumerate().rev() {
        let Some(marker @ (Marker::Entry { file, .. } | Marker::Whole(file))) = &writer.marker else { continue };
        let parse = || job.files.get(file).and_then(|bytes| field::embedded(&String::from_utf8_lossy(bytes)));
        let kustomization = kustomizations.entry(file).or_insert_with(|| parse().unwrap_or_default());
        let name = annotation(number);
        match marker {
            Marker::Whole(_) => json_patch::merge(kustomization, &json!({"commonAnnotations": {name: "yes"}})),
            Marker::Entry { list, index, .. } => {
                let entries = kustomization.get_mut(*list).and_then(Value::as_array_mut);
                if let Some(entries) = entries.filter(|entries| *index < entries.len()) {
                    add_twin(entries, *index, list, &writer.change, &name);
                }
            }
        }
    }
    let mut job = job.clone();
    kustomizations.into_iter().for_each(|(file, kustomization)| job.write(file, &kustomization));
    job
}

fn add_twin(entries: &mut Vec<Value>, index: usize, list: &str, change: &Change, name: &str) {
    let annotations = json!({name: "yes"});
    let twin = match change {
        Change::Patch { target, .. } if list == "patchesJson6902" => {
            let operations = json!([{"op": "add", "path": format!("/metadata/annotations/{name}"), "value": "yes"}]);
            json!({"target": target, "patch": operations.to_string()})
        }
        Change::Patch { patch, target } if target.is_object() => {
            let merge =
                json!({"apiVersion": "v1", "kind": "Any", "metadata": {"name": "any", "annotations": annotations}});
            let twin = json!({"target": target, "patch": merge.to_string()});
            // A patch that replaces all annotations takes the one before it away.
            if patch
                .items()
                .any(|operation| ["/metadata", "/metadata/annotations"].contains(&&*operation.get("path").text()))
            {
                entries.insert(index + 1, twin.clone());
            }
            twin
        }
        Change::Patch { patch, .. } => {
            let (patch, metadata) = (patch.value(), &patch.value()["metadata"]);
            let mut merge = json!({"apiVersion": patch["apiVersion"], "kind": patch["kind"], "metadata": {"annotations": annotations}});
            json_patch::merge(
                &mut merge["metadata"],
                &json!({"name": metadata["name"], "namespace": metadata["namespace"]}),
            );
            if list == "patches" { json!({"patch": merge.to_string()}) } else { merge.to_string().into() }
        }
        Change::Replacement(replacement) => {
            let paths = [format!("metadata.annotations.{name}")];
            let target = |target: field::Field| json!({"select": target.value()["select"], "reject": target.value()["reject"], "fieldPaths": paths, "options": {"create": true}});
            let mut twin = json!({"targets": replacement.get("targets").items().map(target).collect::<Value>()});
            let source =
                json!({"source": replacement.value()["source"], "sourceValue": replacement.value()["sourceValue"]});
            json_patch::merge(&mut twin, &source);
            if twin["source"].is_object() {
                json_patch::merge(&mut twin["source"], &json!({"fieldPath": "kind", "options": null}));
            }
            twin
        }
        Change::ConfigMap { .. } => {
            return json_patch::merge(&mut entries[index], &json!({"options": {"annotations": annotations}}));
        }
        Change::Metadata(..) => return,
    };
    entries.insert(index, twin);
}
