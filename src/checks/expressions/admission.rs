//! `request` and `namespaceObject`, as a ValidatingAdmissionPolicy sees them.

use std::cell::OnceCell;

use serde_json::{Value, json};

use crate::budget;
use crate::checks::Subject;
use crate::document::{Document, Gap, Read};
use crate::kinds::Place;

/// Each is made when the first expression needs it.
#[derive(Default)]
pub(crate) struct AdmissionBindings {
    request: OnceCell<Document<'static>>,
    namespace: OnceCell<Read<Document<'static>>>,
}

impl AdmissionBindings {
    pub(super) fn request(&self, subject: &Subject) -> &Document<'static> {
        self.request.get_or_init(|| match subject.review {
            Some(review) => paid_for(review.request_json()),
            None => paid_for(&presumed_request(subject).to_string()),
        })
    }

    /// It is null for a cluster-scoped object.
    pub(super) fn namespace(&self, subject: &Subject) -> Result<&Document<'static>, &Gap> {
        let read = || {
            if subject.object.place == Place::Cluster {
                return Ok(paid_for("null"));
            }
            let name = subject.object.namespace()?;
            let json = subject.facts.namespace_json(name)?;
            budget::spend(json.len());
            let mut namespace: Value = serde_json::from_str(&json).unwrap_or_default();
            // A kustomization may have renamed it, and the API server adds this label.
            if let Some(metadata) = namespace.get_mut("metadata").and_then(Value::as_object_mut) {
                metadata.insert("name".to_owned(), name.into());
                let mut labels = metadata.get("labels").and_then(Value::as_object).cloned().unwrap_or_default();
                labels.insert("kubernetes.io/metadata.name".to_owned(), name.into());
                metadata.insert("labels".to_owned(), labels.into());
            }
            Ok(paid_for(&namespace.to_string()))
        };
        self.namespace.get_or_init(read).as_ref().map_err(Box::as_ref)
    }
}

fn paid_for(json: &str) -> Document<'static> {
    budget::spend(json.len() / 2);
    let document = Document::from_json(json).map_or_else(|_| Document::unreadable(), Document::into_owned);
    budget::keeping(|| budget::hold(json.len() + document.root().value_count() * Document::VALUE_BYTES));
    document
}

/// The request that would bring an object of a file to a cluster. As there, a field that would be empty is absent.
fn presumed_request(subject: &Subject) -> Value {
    let object = subject.object;
    let (group, version) = (&*object.kind.group, object.api_version.rsplit('/').next());
    let (operation, options) =
        if subject.stored.is_some() { ("UPDATE", "UpdateOptions") } else { ("CREATE", "CreateOptions") };
    let kind = json!({"group": group, "version": version, "kind": object.kind.name});
    let resource = json!({"group": group, "version": version, "resource": object.kind.resource()});
    let namespace = if object.is_namespace() { object.name().ok() } else { object.place.namespace() };
    json!({
        "kind": kind,
        "requestKind": kind,
        "resource": resource,
        "requestResource": resource,
        "name": object.shown_name(),
        "namespace": namespace,
        "operation": operation,
        "userInfo": {
            "username": subject.user.map_or("", |user| user.name),
            "groups": subject.user.map_or(&[][..], |user| user.groups),
        },
        "dryRun": false,
        "options": {"apiVersion": "meta.k8s.io/v1", "kind": options},
    })
}
