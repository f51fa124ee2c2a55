//! Whether a selector picks an object: yes, no, or it depends on what the input lacks.

use super::Request;
use crate::budget;
use crate::checks::Subject;
use crate::document::{Gap, Read};
use crate::kinds::{Object, Place, View, entry_text};
use crate::policy::{ClusterRule, Condition, Selector};
use crate::settings::List;
use crate::values::{Glob, Requirement, Term};
use crate::views::ClassForm;

/// Whether a rule or a selector picks an object.
pub(crate) enum Match {
    Yes,
    /// This condition fails.
    No(Condition),
    /// The rule's `exclude` picks it.
    Excluded,
    Maybe(Box<Gap>),
}

/// How many of an object's nodes or classes must match. What loosens a rule asks for all, and so this also tells a rule's
/// `match` from an `exclude` or an exception.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Breadth {
    Some,
    All,
}

pub(super) fn rule_matches(in_cluster: &ClusterRule, subject: &Subject, request: &Request) -> Match {
    let matched = selects(&in_cluster.rule.selector, Breadth::Some, subject, request);
    let Some(exclude) = in_cluster.exclude().filter(|_| !matches!(matched, Match::No(_))) else { return matched };
    match (matched, selects(exclude, Breadth::All, subject, request)) {
        (_, Match::Yes) => Match::Excluded,
        (Match::Yes, Match::Maybe(gap)) => Match::Maybe(gap),
        (matched, _) => matched,
    }
}

/// As the engine decides it, for any rule of the cluster.
pub(crate) fn explain(in_cluster: &ClusterRule, object: &Object, request: &Request) -> Match {
    if !in_cluster.rule.kinds.contains(&object.kind) && !object.is_inside_itself() {
        if object.is_namespace() && in_cluster.rule.requires_isolation() {
            return rule_matches(in_cluster, &request.subject(&object.inside_itself()), request);
        }
        return Match::No(Condition::Kinds);
    }
    rule_matches(in_cluster, &request.subject(object), request)
}

/// One failed condition settles it, whatever the others leave open.
pub(super) fn selects(selector: &Selector, breadth: Breadth, subject: &Subject, request: &Request) -> Match {
    budget::spend(4);
    let mut doubt = None;
    macro_rules! require {
        ($condition:ident, $setting:expr, $test:expr) => {
            match $setting.as_ref().map($test) {
                Some(Ok(false)) => return Match::No(Condition::$condition),
                Some(Err(gap)) => doubt = doubt.or(Some(gap)),
                Some(Ok(true)) | None => {}
            }
        };
    }
    let object = subject.object;
    let any_matches = |patterns: &List<Glob>, text: &str| any(patterns, breadth, subject, |own| own.matches(text));
    let is_namespaced = object.place != Place::Cluster;
    // A rule's own `kinds` choose among the objects in a namespace, and say nothing of its isolation.
    require!(Kinds, selector.kinds, |kinds| {
        Read::Ok(kinds.contains(&object.kind) || (breadth == Breadth::Some && object.is_inside_itself()))
    });
    require!(Namespaces, selector.namespaces, |patterns| {
        let is_any = patterns.as_fixed().is_some_and(|patterns| patterns.iter().any(Glob::matches_everything));
        Ok(is_namespaced && (is_any || any_matches(patterns, object.namespace()?)?))
    });
    require!(Names, selector.names, |patterns| names_match(patterns, breadth, subject));
    require!(Users, selector.users, |patterns| request.user.map_or(Ok(false), |user| any_matches(patterns, user.name)));
    require!(Groups, selector.groups, |patterns| {
        let groups = request.user.map_or(&[][..], |user| user.groups);
        any(patterns, breadth, subject, |pattern| groups.iter().any(|group| pattern.matches(group)))
    });
    require!(Classes, selector.classes, |patterns| {
        let has_class = object.offers(View::Class) || subject.exposure.is_covered();
        let Some(classes) = subject.exposure.classes().filter(|_| has_class) else { return Ok(false) };
        let matches =
            classes.names()?.into_iter().map(|class| any_matches(patterns, &class)).collect::<Read<Vec<_>>>()?;
        let needs_all = breadth == Breadth::All && classes.form != ClassForm::Selector;
        Ok(if needs_all { !matches.contains(&false) } else { matches.contains(&true) })
    });
    require!(ObjectLabels, selector.object_labels, |terms| {
        all(terms, |term: &Term| Ok(term.accepts(entry_text(object.labels().get(&term.key))?)))
    });
    require!(NodeLabels, selector.node_labels, |wanted| nodes_match(wanted, breadth, object));
    // This comes last, so that the cluster is asked only when the answer matters.
    require!(NamespaceLabels, selector.namespace_labels, |terms| {
        if !is_namespaced || terms.is_empty() {
            return Ok(is_namespaced);
        }
        all(terms, |term: &Term| Ok(term.accepts(subject.label_of_namespace(&term.key)?.as_deref())))
    });
    doubt.map_or(Match::Yes, Match::Maybe)
}

/// A pattern whose label the namespace lacks lets nothing more in: it holds in a rule's `match`, and nowhere else.
fn any(patterns: &List<Glob>, breadth: Breadth, subject: &Subject, test: impl Fn(&Glob) -> bool) -> Read<bool> {
    match breadth {
        Breadth::Some => patterns.any_or_absent(subject, test),
        Breadth::All => patterns.any(subject, test),
    }
}

fn names_match(patterns: &List<Glob>, breadth: Breadth, subject: &Subject) -> Read<bool> {
    let field = subject.object.name_field();
    let gap = match field.text_or_empty() {
        Ok(name) => return any(patterns, breadth, subject, |pattern| pattern.matches(name)),
        Err(gap) => gap,
    };
    // The text before a placeholder can settle it.
    let start = field.written().and_then(|name| name.split(['$', '{', '(', '<']).next()).unwrap_or_default();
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

/// One term that fails settles it, whatever the others leave open.
fn all<T>(terms: &[T], holds: impl Fn(&T) -> Read<bool>) -> Read<bool> {
    let mut answer = Ok(true);
    for term in terms {
        match holds(term) {
            Ok(false) => return Ok(false),
            other => answer = answer.and(other),
        }
    }
    answer
}

fn nodes_match(wanted: &[(String, Requirement)], breadth: Breadth, object: &Object) -> Read<bool> {
    if !object.offers(View::Nodes) {
        return Ok(false);
    }
    all(wanted, |(key, wanted)| {
        let possible = object.node_label(key)?;
        Ok(if breadth == Breadth::All {
            wanted.contains(&possible)
        } else {
            !wanted.intersection(&possible).is_empty()
        })
    })
}
