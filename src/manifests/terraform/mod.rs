//! The Kubernetes objects in `terraform show -json` of a plan.

mod sensitive;
mod typed;

use std::collections::BTreeSet;

use serde_json::Value;

pub(crate) use sensitive::Sensitive;

use super::documents::FileReader;
use super::found::Planned;
use super::{Provenance, Visited};
use crate::document::{Content, Document, Node};
use crate::kinds::Kind;
use crate::values::text::listing;
use crate::yaml::{self, Dialect};

/// Stands in for a value until the object is built.
const UNKNOWN: &str = "(known after apply)";

/// The resource types of other providers that apply Kubernetes objects.
const OTHER_APPLIERS: [&str; 3] = ["helm_release", "kustomization_resource", "k8s_manifest"];

/// kubectl would send a document that has a `kind`, whatever other keys it has.
pub(super) fn is_terraform(root: Node) -> bool {
    let is_plan_or_state = root.get("format_version").is_written() && root.get("terraform_version").is_written();
    let is_log = || {
        root.get("@module").written().is_some_and(|module| module.ends_with(".ui"))
            && root.get("type").written() == Some("version")
    };
    !root.get("kind").is_written() && (is_plan_or_state || is_log())
}

pub(super) fn visit<T: Send>(reader: &FileReader<T>, plan: Node) -> Visited<T> {
    if !plan.get("planned_values").is_written() && !plan.get("resource_changes").is_written() {
        let message =
            "this is a Terraform state or log; save a plan with -out, and give that to `terraform show -json`";
        return if reader.file.is_named() { reader.error(plan.span().start, message) } else { Visited::skipped() };
    }
    if plan.get("errored").flag().is_ok_and(|errored| errored == Some(true)) {
        return reader.error(
            plan.get("errored").span().start,
            "this plan failed, so it is not whole; correct it and plan again",
        );
    }
    // The list is flat, whatever module a resource is in.
    let deferred = plan.get("deferred_changes").children().map(|deferred| deferred.get("resource_change"));
    let (mut visited, mut unread) = (Visited::default(), Vec::new());
    for resource in plan.get("resource_changes").children().chain(deferred).filter(|resource| stays(*resource)) {
        match visit_resource(reader, plan, resource) {
            Some(own) => visited = visited.then(own),
            None => unread.push(resource.get("type")),
        }
    }
    unread.retain(|name| {
        name.written().is_some_and(|name| name.starts_with("kubernetes_") || OTHER_APPLIERS.contains(&name))
    });
    if let Some(first) = unread.first() {
        let names = listing(unread.iter().filter_map(|name| name.written()).collect::<BTreeSet<_>>());
        let message = format!(
            "the objects of these resource types are not judged: {names}; `fleetgate audit` sees them once they are applied"
        );
        visited.notices.push(reader.diagnostic(first.span().start, message));
    }
    visited
}

fn does(resource: Node, action: &str) -> bool {
    resource.at(&["change", "actions"]).children().any(|listed| listed.written() == Some(action))
}

/// Whether it is a managed resource that exists after the apply.
fn stays(resource: Node) -> bool {
    resource.get("mode").written() != Some("data")
        && ["create", "update", "no-op"].into_iter().any(|action| does(resource, action))
}

/// `None` for a resource of a type that is not read.
fn visit_resource<T: Send>(reader: &FileReader<T>, plan: Node, resource: Node) -> Option<Visited<T>> {
    let (change, address) = (resource.get("change"), resource.get("address"));
    let resource_type = resource.get("type").written().unwrap_or_default();
    let mut after = change.get("after").to_value();
    mark_unknown(&mut after, change.get("after_unknown"));
    if let Some(class) = after.pointer_mut("/spec/0/ingress_class_name").filter(|class| **class == UNKNOWN)
        && typed::leaves_class_out(plan, resource)
    {
        *class = Value::Null;
    }
    let (span, source) = (address.span(), address.written().unwrap_or_default());
    let planned = match manifest(resource_type, &after)? {
        Ok(planned) => planned,
        Err(cause) => return Some(reader.error(span.start, format!("{source}: {cause}"))),
    };
    let field = |key| planned.get(key).and_then(Value::as_str).filter(|text| *text != UNKNOWN);
    let (Some(version), Some(kind)) = (field("apiVersion"), field("kind")) else {
        let diagnostic = reader.diagnostic(span.start, "cannot be decided: the manifest is known only after apply");
        return Some(Visited { unknown: vec![(diagnostic, source.to_owned())], ..Visited::default() });
    };
    if planned["items"].is_array() {
        return Some(
            reader.error(span.start, format!("{source}: its manifest is a list; give each object a resource")),
        );
    }
    let mut document = Document::from_value(&planned);
    document.rewrite_texts(|_, text| (text == UNKNOWN).then(|| Content::Unknown(UNKNOWN.into())));
    // A replacement creates the object anew.
    let prior =
        (!does(resource, "create")).then(|| manifest(resource_type, &change.get("before").to_value())?.ok()).flatten();
    let prior = prior.as_ref().map(Document::from_value);
    let sensitive = Sensitive::new(resource_type, change, document.root());
    let provenance = Provenance::Plan(Planned { address, prior: prior.as_ref().map(Document::root), sensitive });
    let object = reader.reading.described(document.root(), Kind::of(version, kind));
    Some(reader.offer(&reader.found(object, provenance)))
}

fn mark_unknown(value: &mut Value, unknown: Node) {
    match unknown.content() {
        Some(Content::Bool(true)) => *value = UNKNOWN.into(),
        Some(Content::Map) if value.is_object() => {
            unknown.children().for_each(|child| mark_unknown(&mut value[child.key()], child))
        }
        Some(Content::List) => {
            value
                .as_array_mut()
                .into_iter()
                .flatten()
                .zip(unknown.children())
                .for_each(|(item, child)| mark_unknown(item, child));
        }
        _ => {}
    }
}

/// The provider converts a number or boolean where the schema has a string.
fn with_text_in_metadata(mut manifest: Value) -> Value {
    for pointer in ["/metadata/labels", "/metadata/annotations", "/spec/template/metadata/labels"] {
        let values =
            manifest.pointer_mut(pointer).and_then(Value::as_object_mut).into_iter().flat_map(|map| map.values_mut());
        values
            .filter(|value| value.is_number() || value.is_boolean())
            .for_each(|value| *value = value.to_string().into());
    }
    manifest
}

/// `None` for a resource that is no Kubernetes object. An error never quotes the text, which may be secret.
fn manifest(resource_type: &str, attributes: &Value) -> Option<Result<Value, &'static str>> {
    Some(match resource_type {
        "kubernetes_manifest" => Ok(with_text_in_metadata(attributes["manifest"].clone())),
        "kubectl_manifest" => {
            let body = yaml::read_one(attributes["yaml_body"].as_str().unwrap_or_default(), Dialect::Kubectl);
            body.map_err(|_| "its yaml_body is not one valid YAML document").map(|body| {
                let mut object = body.root().to_value();
                if attributes["override_namespace"].as_str().is_some_and(|name| !name.is_empty())
                    && object["metadata"].is_object()
                {
                    object["metadata"]["namespace"] = attributes["override_namespace"].clone();
                }
                object
            })
        }
        _ => Ok(typed::manifest(resource_type, attributes)?),
    })
}
