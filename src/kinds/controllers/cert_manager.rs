//! cert-manager: how an object names its issuer, and what its HTTP-01 solver looks like.

use smallvec::SmallVec;

use crate::document::{Node, Read, pointer};
use crate::kinds::annotations::{comma_list, entry_text, is_true};
use crate::kinds::mentions::Mentions;
use crate::values::{Depth, Host};
use crate::views::{Conflict, Issuance, IssuerKey, IssuerUse};

pub(crate) const CLUSTER_ISSUER: &str = "cert-manager.io/cluster-issuer";
const ISSUER: &str = "cert-manager.io/issuer";
const ISSUER_KIND: &str = "cert-manager.io/issuer-kind";
const ISSUER_GROUP: &str = "cert-manager.io/issuer-group";
const TLS_ACME: &str = "kubernetes.io/tls-acme";
pub(crate) const HOST_ANNOTATIONS: [&str; 2] = ["cert-manager.io/common-name", "cert-manager.io/alt-names"];
const SOLVER_LABEL: &str = "acme.cert-manager.io/http01-solver";
pub(crate) const SOLVER_PORT: i64 = 8089;
const CHALLENGE_PATH: &str = "/.well-known/acme-challenge/";

pub(crate) fn add_names<'a>(annotation: Node<'a>, depth: Depth, all: &mut Mentions<'a>) {
    all.each(comma_list(annotation), |all, name| {
        all.add_named(annotation, Some(Host::new(name?, depth)));
        Ok(())
    });
}

/// The issuance of an object that names its issuer in annotations. `tls` is what needs the certificate.
pub(crate) fn annotated<'a>(annotations: Node<'a>, tls: Read<Option<Node<'a>>>) -> Issuance<'a> {
    let mut issuance = named_in(annotations, &[CLUSTER_ISSUER, ISSUER], tls);
    let other = annotations.get(CLUSTER_ISSUER);
    if other.is_written() {
        for (key, implied) in
            [(ISSUER, None), (ISSUER_KIND, Some("ClusterIssuer")), (ISSUER_GROUP, Some(IssuerKey::GROUP))]
        {
            let field = annotations.get(key);
            if field.is_written() {
                let is_redundant = implied.is_none() || field.written() == implied;
                issuance.conflicts.push(Ok(Conflict::Clash { field, other, is_redundant }));
            }
        }
    }
    issuance
}

/// The issuance of an object that has an `issuerRef`.
pub(crate) fn referenced(reference: Node<'_>) -> Issuance<'_> {
    let fields_for: fn(&IssuerKey) -> _ = |issuer: &IssuerKey| {
        let fields = [("name", &issuer.name), ("kind", &issuer.kind), ("group", &issuer.group)];
        fields.map(|(key, value)| (format!("/spec/issuerRef/{key}"), Some(value.clone()))).into()
    };
    Issuance { fields_for: Some(fields_for), ..named_in(reference, &["name"], Ok(Some(reference))) }
}

/// `keys` are those of `parent` that hold an issuer's name.
fn named_in<'a>(parent: Node<'a>, keys: &[&str], tls: Read<Option<Node<'a>>>) -> Issuance<'a> {
    let fields: Read<SmallVec<[Node; 2]>> =
        parent.entries().map(|entries| entries.filter(|field| keys.contains(&field.key())).collect());
    let is_empty = |field: &&Node| matches!(entry_text(**field), Ok(Some("")));
    Issuance {
        conflicts: fields.iter().flatten().filter(is_empty).map(|field| Ok(Conflict::EmptyName(*field))).collect(),
        has_issuer_field: fields.as_ref().map(|fields| !fields.is_empty()).map_err(Clone::clone),
        issuers: fields
            .and_then(|fields| fields.into_iter().filter_map(|field| issuer_in(field).transpose()).collect()),
        tls,
        default_request: Ok(None),
        fields_for: Some(annotations_for),
    }
}

/// An empty name names no issuer.
fn issuer_in(node: Node<'_>) -> Read<Option<IssuerUse<'_>>> {
    let beside =
        |key, default| Read::Ok(node.parent().get(key).text()?.filter(|text| !text.is_empty()).unwrap_or(default));
    let (group, kind) = match node.key() {
        CLUSTER_ISSUER => (IssuerKey::GROUP, "ClusterIssuer"),
        ISSUER => (beside(ISSUER_GROUP, IssuerKey::GROUP)?, beside(ISSUER_KIND, "Issuer")?),
        _ => (beside("group", IssuerKey::GROUP)?, beside("kind", "Issuer")?),
    };
    Ok(entry_text(node)?.filter(|name| !name.is_empty()).map(|name| IssuerUse { node, group, kind, name }))
}

fn annotations_for(issuer: &IssuerKey) -> Vec<(String, Option<String>)> {
    let is_cluster_issuer = !issuer.is_external() && issuer.kind == "ClusterIssuer";
    let fields = [
        (CLUSTER_ISSUER, &issuer.name, is_cluster_issuer),
        (ISSUER, &issuer.name, !is_cluster_issuer),
        (ISSUER_KIND, &issuer.kind, issuer.is_external()),
        (ISSUER_GROUP, &issuer.group, issuer.is_external()),
    ];
    fields
        .map(|(key, value, is_set)| (pointer::join("/metadata/annotations", key), is_set.then(|| value.clone())))
        .into()
}

/// The annotation with which an Ingress asks for the controller's default issuer.
pub(crate) fn default_request(annotations: Node<'_>) -> Read<Option<Node<'_>>> {
    let field = annotations.get(TLS_ACME);
    Ok(is_true(field)?.then_some(field))
}

pub(crate) fn has_solver_label(labels: Node) -> bool {
    matches!(entry_text(labels.get(SOLVER_LABEL)), Ok(Some(_)))
}

pub(crate) fn is_challenge_path(path: &str) -> bool {
    let token = path.strip_prefix(CHALLENGE_PATH).unwrap_or_default();
    !token.is_empty() && token.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}
