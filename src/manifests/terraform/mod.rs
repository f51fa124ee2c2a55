//! The Kubernetes objects in `terraform show -json` of a plan.

mod sensitive;
mod typed;

use serde_json::Value;

pub(crate) use sensitive::Sensitive;

use super::objects::{FileReader, Planned};
use super::{Found, Visited};
use crate::document::{Content, Document, Node};
use crate::objects::{Kind, Object};
use crate::yaml::{self, Dialect};

/// Stands in for a value until the object is built.
const UNKNOWN: &str = "(known after apply)";

pub(super) fn is_terraform(root: Node) -> bool {
    root.get("format_version").is_written() && root.get("terraform_version").is_written()
}

pub(super) fn visit<T: Send>(reader: &FileReader<T>, plan: Node) -> Visited<T> {
    if !plan.get("planned_values").is_written() && !plan.get("resource_changes").is_written() {
        return reader.error(plan.span().start, "this is a Terraform state; give `terraform show -json` a saved plan");
    }
    if plan.get("errored").flag().is_ok_and(|errored| errored == Some(true)) {
        return reader.error(
            plan.get("errored").span().start,
            "this plan failed, so it is not whole; correct it and plan again",
        );
    }
    // The list is flat, whatever module a resource is in.
    let deferred = plan.get("deferred_changes").children().map(|deferred| deferred.get("resource_change"));
    plan.get("resource_changes")
        .children()
        .chain(deferred)
        .map(|resource| visit_resource(reader, resource))
        .fold(Visited::default(), Visited::then)
}

fn visit_resource<T: Send>(reader: &FileReader<T>, resource: Node) -> Visited<T> {
    let (change, address) = (resource.get("change"), resource.get("address"));
    let does = |action| change.get("actions").children().any(|listed| listed.written() == Some(action));
    let resource_type = resource.get("type").written().unwrap_or_default();
    if resource.get("mode").written() == Some("data") || !["create", "update", "no-op"].into_iter().any(does) {
        return Visited::default();
    }
    let mut after = change.get("after").to_value();
    mark_unknown(&mut after, change.get("after_unknown"));
    let (span, source) = (address.span(), address.written().unwrap_or_default());
    let planned = match manifest(resource_type, &after) {
        None => return Visited::default(),
        Some(Ok(planned)) => planned,
        Some(Err(cause)) => return reader.error(span.start, format!("{source}: {cause}")),
    };
    let field = |key| planned.get(key).and_then(Value::as_str).filter(|text| *text != UNKNOWN);
    let (Some(version), Some(kind)) = (field("apiVersion"), field("kind")) else {
        let problem = reader.problem(span.start, "cannot be decided: the manifest is known only after apply");
        return Visited { unknown: vec![(problem, source.to_owned())], ..Visited::default() };
    };
    let mut document = Document::from_value(&planned);
    document.rewrite_texts(|_, text| (text == UNKNOWN).then(|| Content::Unknown(UNKNOWN.into())));
    // A replacement creates the object anew.
    let prior = (!does("create")).then(|| manifest(resource_type, &change.get("before").to_value())?.ok()).flatten();
    let prior = prior.as_ref().map(Document::from_value);
    let sensitive = Sensitive::new(resource_type, change, document.root());
    let planned = Some(Planned { span, prior: prior.as_ref().map(Document::root), sensitive });
    let object = Object::described(document.root(), Kind::of(version, kind), reader.reading.namespace.as_deref());
    reader.offer(Found { object, file: reader.file, lines: reader.lines, source: Some(source), home: None, planned })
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

/// `None` for a resource that is no Kubernetes object. An error never quotes the text, which may be secret.
fn manifest(resource_type: &str, attributes: &Value) -> Option<Result<Value, &'static str>> {
    Some(match resource_type {
        "kubernetes_manifest" => Ok(attributes["manifest"].clone()),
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
