//! An Ingress, and the annotations that its controllers act on.

use std::collections::BTreeSet;

use super::{Object, Shape, entry_text};
use crate::document::{Children, Node, Read};

pub(crate) const CLASS_ANNOTATION: &str = "kubernetes.io/ingress.class";
const SOLVER_LABEL: &str = "acme.cert-manager.io/http01-solver";
const CHALLENGE_PATH: &str = "/.well-known/acme-challenge/";

pub(crate) fn rules<'a>(object: &Object<'a>) -> Read<Children<'a>> {
    object.spec.get("rules").items()
}

pub(crate) fn tls_entries<'a>(object: &Object<'a>) -> Read<Children<'a>> {
    object.spec.get("tls").items()
}

/// It was `backend` before v1.
pub(crate) fn default_backend<'a>(object: &Object<'a>) -> Read<Option<Node<'a>>> {
    Ok(object.spec.get("defaultBackend").map()?.or(object.spec.get("backend").map()?))
}

/// The field and the annotation. Controllers differ in which they follow, so both count.
pub(crate) fn class_fields<'a>(object: &Object<'a>) -> [Node<'a>; 2] {
    [object.spec.get("ingressClassName"), object.annotations().get(CLASS_ANNOTATION)]
}

/// One or two classes; the empty one if none is set.
pub(crate) fn classes<'a>(object: &Object<'a>) -> Read<smallvec::SmallVec<[&'a str; 2]>> {
    let [field, annotation] = class_fields(object);
    Ok(match (field.text_or_empty()?, annotation.text_or_empty()?) {
        ("", class) | (class, "") => smallvec::smallvec![class],
        (field, annotation) if field == annotation => smallvec::smallvec![field],
        (field, annotation) => [field, annotation].into(),
    })
}

fn paths(rule: Node<'_>) -> Children<'_> {
    rule.at(&["http", "paths"]).children()
}

/// Each host and path that it serves.
pub(crate) fn routes(object: &Object) -> BTreeSet<String> {
    let mut routes = BTreeSet::new();
    for rule in object.spec.get("rules").children() {
        let host = rule.get("host").written().unwrap_or_default();
        routes.insert(host.to_owned());
        for path in paths(rule) {
            let is_exact = path.get("pathType").written() == Some("Exact");
            let path = path.get("path").written().unwrap_or_default();
            routes.insert(format!("{host} {path:?}"));
            routes.extend((!is_exact).then(|| format!("{host} below {path:?}")));
        }
    }
    let aliases = object.annotations().get(super::hosts::SERVER_ALIAS).written().unwrap_or_default();
    routes.extend(aliases.split(',').map(str::trim).filter(|alias| !alias.is_empty()).map(str::to_owned));
    routes.extend(default_backend(object).ok().flatten().map(|_| "default backend".to_owned()));
    routes
}

pub(crate) fn is_challenge_path(path: Node) -> bool {
    let token = path.get("path").written().and_then(|path| path.strip_prefix(CHALLENGE_PATH));
    token.is_some_and(|token| !token.is_empty() && token.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)))
}

pub(crate) fn is_challenge_rule(rule: Node) -> bool {
    !paths(rule).is_empty() && paths(rule).all(is_challenge_path)
}

/// Anyone can write such an object, so who sent it matters too.
pub(crate) fn looks_like_solver(object: &Object) -> bool {
    object.shape == Shape::Ingress
        && matches!(entry_text(object.labels().get(SOLVER_LABEL)), Ok(Some(_)))
        && matches!(default_backend(object), Ok(None))
        && rules(object).is_ok_and(|mut rules| !rules.is_empty() && rules.all(is_challenge_rule))
}
