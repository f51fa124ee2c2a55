//! Whether a selector picks an object: yes, no, or it depends on what the input lacks.

use super::Request;
use crate::document::{Gap, Read};
use crate::kinds::{Object, Place, Shape, entry_text, ingress, node_pool};
use crate::policy::{ClusterRule, Selector};
use crate::settings::{List, ObjectNames};
use crate::values::{Glob, Requirement, Term};

#[derive(Debug)]
pub(crate) enum Match {
    Yes,
    /// With the key of the condition that fails.
    No(&'static str),
    Maybe(Box<Gap>),
}

/// How many of a pool's nodes, or of an Ingress's classes, must match. What loosens a rule asks for all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Breadth {
    Some,
    All,
}

pub(super) fn rule_matches(applied: &ClusterRule, object: &Object, request: &Request) -> Match {
    let matched = selects(&applied.rule.selector, Breadth::Some, object, request);
    let excluded = applied
        .exclude()
        .filter(|_| !matches!(matched, Match::No(_)))
        .map(|exclude| selects(exclude, Breadth::All, object, request));
    match (matched, excluded) {
        (_, Some(Match::Yes)) => Match::No("exclude"),
        (Match::Yes, Some(Match::Maybe(gap))) => Match::Maybe(gap),
        (matched, _) => matched,
    }
}

/// As the engine decides it, for any rule of the cluster.
pub(crate) fn explain(applied: &ClusterRule, object: &Object, request: &Request) -> Match {
    if applied.rule.kinds.contains(&object.kind) { rule_matches(applied, object, request) } else { Match::No("kinds") }
}

/// One failed condition settles it, whatever the others leave open.
pub(super) fn selects(selector: &Selector, breadth: Breadth, object: &Object, request: &Request) -> Match {
    let mut doubt = None;
    macro_rules! require {
        ($key:literal, $condition:expr, $test:expr) => {
            match $condition.as_ref().map($test) {
                Some(Ok(false)) => return Match::No($key),
                Some(Err(gap)) => doubt = doubt.or(Some(gap)),
                Some(Ok(true)) | None => {}
            }
        };
    }
    let any_matches = |patterns: &List<Glob>, text: &str| patterns.any(object, |pattern| pattern.matches(text));
    let is_namespaced = object.place != Place::Cluster;
    require!("kinds", selector.kinds, |kinds| Read::Ok(kinds.contains(&object.kind)));
    require!("namespaces", selector.namespaces, |patterns| {
        let is_any = patterns.as_fixed().is_some_and(|patterns| patterns.iter().any(Glob::matches_everything));
        Ok(is_namespaced && (is_any || any_matches(patterns, object.namespace()?)?))
    });
    require!("names", selector.names, |patterns| names_match(patterns, object));
    require!("users", selector.users, |patterns| request
        .user
        .map_or(Ok(false), |user| any_matches(patterns, user.name)));
    require!("groups", selector.groups, |patterns| {
        let groups = request.user.map_or(&[][..], |user| user.groups);
        patterns.any(object, |pattern| groups.iter().any(|group| pattern.matches(group)))
    });
    require!("ingressClasses", selector.ingress_classes, |patterns| {
        if object.shape != Shape::Ingress {
            return Ok(false);
        }
        let matches = ingress::classes(object)?
            .into_iter()
            .map(|class| any_matches(patterns, class))
            .collect::<Read<Vec<_>>>()?;
        Ok(if breadth == Breadth::All { !matches.contains(&false) } else { matches.contains(&true) })
    });
    require!("objectSelector", selector.object_labels, |terms| {
        all(terms, |term| Ok(term.accepts(entry_text(object.labels().get(&term.key))?)))
    });
    require!("nodeSelector", selector.node_labels, |terms| Ok(
        object.shape == Shape::NodePool && nodes_match(terms, breadth, object)?
    ));
    // Last, so that the cluster is asked only when the answer matters.
    require!("namespaceSelector", selector.namespace_labels, |terms| {
        if !is_namespaced || terms.is_empty() {
            return Ok(is_namespaced);
        }
        let namespace = object.namespace()?;
        all(terms, |term| match &*term.key {
            "kubernetes.io/metadata.name" => Ok(term.accepts(Some(namespace))),
            key => Ok(term.accepts(request.facts.namespace_labels(namespace)?.get(key).map(String::as_str))),
        })
    });
    doubt.map_or(Match::Yes, Match::Maybe)
}

fn names_match(patterns: &List<Glob>, object: &Object) -> Read<bool> {
    let field = object.name_field();
    let gap = match field.text_or_empty() {
        Ok(name) => return patterns.any(object, |pattern| pattern.matches(name)),
        Err(gap) => gap,
    };
    // The text before a placeholder can settle it.
    let start = field.written().and_then(|name| name.split(['$', '{', '(']).next()).unwrap_or_default();
    let could_match = |pattern: &Glob| {
        pattern.ends().0.starts_with(start) || (pattern.literal().is_none() && start.starts_with(pattern.ends().0))
    };
    match patterns.as_fixed() {
        Some(patterns)
            if patterns.iter().any(|pattern| {
                pattern.ends().1.is_empty() && pattern.literal().is_none() && pattern.matches(start)
            }) =>
        {
            Ok(true)
        }
        Some(patterns) if !patterns.iter().any(could_match) => Ok(false),
        _ => Err(gap),
    }
}

fn all(terms: &[Term], holds: impl Fn(&Term) -> Read<bool>) -> Read<bool> {
    let mut answer = Ok(true);
    for term in terms {
        match holds(term) {
            Ok(false) => return Ok(false),
            other => answer = answer.and(other),
        }
    }
    answer
}

/// A key that the pool leaves unconstrained counts as absent.
fn nodes_match(terms: &[Term], breadth: Breadth, object: &Object) -> Read<bool> {
    all(terms, |term| {
        let on_same_key =
            terms.iter().filter(|other| node_pool::canonical_key(&other.key) == node_pool::canonical_key(&term.key));
        let wanted = on_same_key.fold(Requirement::anything(), |wanted, term| {
            wanted.intersection(&Requirement::of(term.operator, term.values.iter().map(String::as_str)))
        });
        let possible =
            node_pool::constraint(object, &term.key)?.map_or_else(Requirement::absent, |constraint| constraint.values);
        Ok(if breadth == Breadth::All {
            wanted.contains(&possible)
        } else {
            !wanted.intersection(&possible).is_empty()
        })
    })
}
