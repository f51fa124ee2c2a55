//! Hosts that another namespace already serves.

use std::collections::HashSet;

use crate::checks::Check;
use crate::document::Read;
use crate::kinds::{Shape, hosts, ingress};
use crate::model::{Claim, FactKind, Holder, Manual, Subject, Violation, Violations};
use crate::settings::{Field, Form, ObjectNames, Setting};
use crate::values::text::quoted;

pub(super) const SETTING: Setting =
    Setting::new("unique", Form::Flag, "No two namespaces may serve one host in one Ingress class.");

pub(super) const MANUAL: Manual = Manual {
    id: "host/taken",
    summary: "An Ingress in another namespace serves an overlapping host in the same class.",
    detail: "A wildcard overlaps the names that it covers, and a catch-all only another catch-all. Having no class \
        is a class of its own. cert-manager's solver holds no host. The webhook reserves a new host before it \
        admits it, so exactly one of two racing claims wins.",
    repair: "",
};

pub(super) fn read(block: Field) -> Option<Check> {
    block.is_on(&SETTING).then(|| Check {
        needs: Some(FactKind::Hosts),
        fact_kinds: vec![Shape::Ingress.kind()],
        ..Check::new(&MANUAL, judge)
    })
}

fn judge(subject: &Subject, out: &mut Violations) -> Read<()> {
    let object = subject.object;
    // The real solver never gets here. With a sender this is a look-alike, which could answer a rival's challenges.
    let looks_like_solver = ingress::looks_like_solver(object);
    if object.shape != Shape::Ingress || (looks_like_solver && !subject.has_sender) {
        return Ok(());
    }
    let classes = ingress::classes(object)?;
    let stored = subject.stored_object();
    let held = stored.as_ref().map(Claim::held_by).unwrap_or_default();
    // Controllers update a stored solver too. Only the hosts that they add are judged.
    let mut seen: HashSet<_> = stored.iter().filter(|_| looks_like_solver).flat_map(Claim::served_by).collect();
    out.each(&MANUAL, hosts::mentions(object), |out, mention| {
        let mention = mention?;
        let host = mention.host.as_ref().map_or("", |host| host.name());
        for class in classes.iter().filter(|_| mention.is_served) {
            let claim = Claim { class: (*class).to_owned(), host: host.to_owned() };
            if !seen.insert(claim.clone()) {
                continue;
            }
            let what =
                || if host.is_empty() { "the catch-all".to_owned() } else { format!("the host {}", quoted(host)) };
            let violation = |message: String| {
                let violation = Violation::new(
                    &MANUAL,
                    mention.node,
                    message,
                    "use another host, or ask that namespace to give it up",
                );
                mention.host.iter().fold(violation, Violation::about_host).keyed(format!("{class} {host}"))
            };
            let namespace = object.namespace();
            match subject.facts.host_owner(&claim, namespace.as_deref().unwrap_or_default(), !held.contains(&claim)) {
                Ok(None) => {}
                Ok(Some(holder)) => {
                    let (relation, owner) = match holder {
                        Holder::Stored(owner) => ("of", owner),
                        Holder::Reserved(owner) => ("that is reserved, though not yet stored, for", owner),
                    };
                    let taken = violation(format!(
                        "{} overlaps one {relation} the Ingress {}/{}",
                        what(),
                        owner.namespace,
                        owner.name
                    ));
                    out.add(namespace.err().iter().fold(taken, |taken, gap| taken.doubted(gap)));
                }
                Err(gap) => out.add(violation(format!("{} may be taken", what())).doubted(&gap)),
            }
        }
        Ok(())
    });
    Ok(())
}
