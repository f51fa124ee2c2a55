//! Saying, for each rule, whether it matches an object, and why not.

use super::Session;
use super::session::Destination;
use crate::engine::{self, Match, Request};
use crate::kinds::Object;
use crate::manifests::{Found, Visited};
use crate::policy::{ClusterRule, Condition};
use crate::report::Identity;
use crate::values::text::{listing, printable};

/// One paragraph for each object and cluster.
pub(crate) fn explain(mut session: Session) -> Visited<String> {
    session.reading.visits_all = true;
    session.visit(|found| session.clusters.iter().map(|cluster| describe(&session, found, cluster)).collect())
}

fn describe(session: &Session, found: &Found, cluster: &Destination) -> String {
    let policy = &cluster.policy;
    let in_cluster = policy.name().map(|name| format!(", in {name}")).unwrap_or_default();
    let (file, position) = found.location("");
    let line = position.map(|position| format!(":{}", position.line)).unwrap_or_default();
    let mut lines = vec![format!("{} ({file}{line}){in_cluster}", Identity::of(found).described())];
    let builds = session.submit_builds(found, cluster, |object, request| {
        let namespace = object.shown_namespace().filter(|_| !found.places.is_empty());
        let built = namespace.map(|namespace| format!("in {namespace}: ")).unwrap_or_default();
        Vec::from_iter(
            policy
                .rules
                .all()
                .iter()
                .map(|own| format!("  {built}{} {}", own.rule.name, verdict(own, object, request))),
        )
    });
    lines.extend(builds.into_iter().flatten());
    lines.extend(policy.other_rules.iter().map(|name| format!("  {name} does not match: it is for other clusters")));
    lines.iter().map(|line| format!("{}\n", printable(line))).collect()
}

fn verdict(in_cluster: &ClusterRule, object: &Object, request: &Request) -> String {
    let rule = &in_cluster.rule;
    let exposure = object.exposure(&request.policy.environment.controllers);
    let is_for_isolation = object.is_namespace() && rule.requires_isolation();
    let judges_nothing = !is_for_isolation && rule.checks_for(object, &exposure).next().is_none();
    let uncovered = object.kind.family().filter(|_| request.policy.would_judge(rule, &object.kind));
    let advice = uncovered.map(|family| format!("; add {} to `covers`", family.name())).unwrap_or_default();
    match engine::explain(in_cluster, object, request) {
        Match::Yes | Match::Maybe(_) if judges_nothing && !exposure.is_exposed() => {
            "judges nothing here: the object exposes nothing outside the cluster".to_owned()
        }
        Match::Yes | Match::Maybe(_) if judges_nothing => {
            format!("judges nothing here: none of its checks can read a {}{advice}", object.kind)
        }
        Match::Yes => {
            let purpose = rule.purpose.as_ref().map(|purpose| format!(". {purpose}")).unwrap_or_default();
            format!("matches, in {} mode{purpose}", rule.mode.outcome().name())
        }
        Match::Maybe(gap) => format!("may match: {}; {}", gap.message, gap.remedy),
        Match::Excluded => "does not match: `exclude` selects the object".to_owned(),
        Match::No(Condition::Kinds) => format!("does not match: it sees {}{advice}", listing(&rule.kinds)),
        Match::No(condition @ (Condition::Users | Condition::Groups)) if request.user.is_none() => {
            format!("does not match: `match.{}` needs --as", condition.key())
        }
        Match::No(condition) => format!("does not match: `match.{}` does not select the object", condition.key()),
    }
}
