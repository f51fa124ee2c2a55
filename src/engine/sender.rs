//! Writes that must go through, whatever the rules say of the object.

use super::Request;
use crate::document::Node;
use crate::kinds::{Object, Shape, ingress};

/// Fields that the API server maintains, or that only deletion touches.
fn is_bookkeeping(node: Node) -> bool {
    let mut lineage = node.lineage().map(Node::key);
    match (lineage.next(), lineage.next(), lineage.next()) {
        (Some("status" | "apiVersion"), None, _) => true,
        (Some("annotations"), Some("metadata"), None) => node.children().all(is_bookkeeping),
        (Some(key), Some("metadata"), None) => matches!(
            key,
            "finalizers"
                | "managedFields"
                | "resourceVersion"
                | "generation"
                | "uid"
                | "selfLink"
                | "namespace"
                | "creationTimestamp"
                | "deletionTimestamp"
                | "deletionGracePeriodSeconds"
        ),
        // `kubectl apply` rewrites it along with whatever it changes.
        (Some("kubectl.kubernetes.io/last-applied-configuration"), Some("annotations"), Some("metadata")) => true,
        _ => false,
    }
}

/// An update that changes nothing but finalizers and what the server maintains.
pub(super) fn is_housekeeping(object: &Object, request: &Request) -> bool {
    let content = |root: Node| root.ordered_fingerprint_without(&is_bookkeeping);
    request.stored.is_some_and(|stored| content(stored.root()) == content(object.root))
}

/// cert-manager's HTTP-01 solver, or its edit of an Ingress in place.
pub(super) fn is_solver(object: &Object, request: &Request) -> bool {
    let is_solver_user =
        request.user.is_some_and(|user| request.policy.solver_users.iter().any(|solver| solver.matches(user.name)));
    if object.shape != Shape::Ingress || !is_solver_user {
        return false;
    }
    let is_challenge = |node: Node| match node.parent().key() {
        "paths" => ingress::is_challenge_path(node),
        "rules" => ingress::is_challenge_rule(node),
        "spec" => node.key() == "rules" && node.children().all(ingress::is_challenge_rule),
        _ => false,
    };
    let rest = |root: Node| root.ordered_fingerprint_without(&|node| is_bookkeeping(node) || is_challenge(node));
    ingress::looks_like_solver(object)
        || request
            .stored
            .is_some_and(|stored| rest(stored.root()) == rest(object.root) && !is_housekeeping(object, request))
}
