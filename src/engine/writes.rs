//! Writes that must go through, whatever the rules say of the object.

use super::Request;
use crate::checks::{Subject, Write};
use crate::document::Node;

/// The fields that the API server maintains, or that only deletion touches.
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

/// Whether this is an update that changes only the fields which `is_ignored` picks.
fn changes_only(subject: &Subject, is_ignored: &dyn Fn(Node) -> bool) -> bool {
    subject.stored.is_some_and(|stored| stored.root().is_same_as(subject.object.root, is_ignored))
}

/// Whether this is an update that changes nothing but finalizers and what the server maintains.
pub(super) fn is_housekeeping(subject: &Subject) -> bool {
    changes_only(subject, &is_bookkeeping)
}

pub(super) fn classify(subject: &Subject, request: &Request) -> Write {
    if request.is_scale {
        return Write::Scale;
    }
    let is_solver_user =
        request.user.is_some_and(|user| request.policy.solver_users.iter().any(|solver| solver.matches(user.name)));
    let edits_challenges = || {
        changes_only(subject, &|node| is_bookkeeping(node) || subject.exposure.is_challenge(node))
            && !is_housekeeping(subject)
    };
    if is_solver_user && (subject.exposure.looks_like_solver() || edits_challenges()) {
        Write::Solver
    } else {
        Write::Whole
    }
}
