//! Hosts that another namespace already serves.

use std::collections::HashSet;

use crate::checks::{Check, Subject, covers};
use crate::document::Read;
use crate::kinds::{Kind, View};
use crate::model::{
    CheckId, Claim, Contender, Dimension, FactKind, HeldIn, Holder, Name, Owner, Scope, Violations, Wording,
};
use crate::settings::{Field, Form, Setting};
use crate::values::text::quoted;
use crate::views::{Families, Mention};

pub(super) const SETTING: Setting =
    Setting::new("unique", Form::Flag, "No two namespaces may serve one host, but for Ingresses of different classes.");
pub(super) static ID: CheckId = CheckId::new("host/taken", &[Dimension::Hosts]);

const MAX_NEW_HOSTS: usize = 2500;
const MAX_NEW_BYTES: usize = 240 << 10;

/// The objects of these families hold hosts, as Ingresses do.
pub(super) struct UniqueHosts(Families);

impl UniqueHosts {
    pub(super) fn read(block: Field) -> Option<Self> {
        block.is_on(&SETTING).then(|| Self(covers(block.resolver)))
    }
}

impl Check for UniqueHosts {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn view(&self) -> Option<View> {
        Some(View::Claims)
    }

    fn needs(&self) -> Option<(FactKind, Vec<Kind<'static>>)> {
        Some((FactKind::Hosts, View::Claims.kinds(self.0).collect()))
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        // The real solver never gets here. With a user this is a look-alike, which could answer a rival's challenges.
        let looks_like_solver = subject.exposure.looks_like_solver();
        if looks_like_solver && subject.user.is_none() {
            return Ok(());
        }
        let (held_in, own) = (HeldIn::of(&subject.exposure)?, Contender::of(subject.object, &subject.exposure));
        let stored = subject.stored_object().map(|stored| stored.exposure(&subject.environment.controllers));
        let held = stored.as_ref().map(Claim::held_by).unwrap_or_default();
        // Controllers update a stored solver too. Only the hosts that they add are judged.
        let mut seen: HashSet<_> = stored.iter().filter(|_| looks_like_solver).flat_map(Claim::served_by).collect();
        let mut claims = Vec::new();
        out.each(subject.exposure.hosts(), |_, mention| {
            let mention = mention?;
            for claim in held_in.claims(mention) {
                if seen.insert(claim.clone()) {
                    claims.push((mention, !held.contains(&claim), claim));
                }
            }
            Ok(())
        })?;
        let verdict = require_few(subject, claims.iter().filter(|(_, is_new, _)| *is_new).map(|(.., claim)| claim));
        // Too many are still compared with what is stored, but are not reserved.
        let are_few = verdict.map_err(|gap| out.add_gap(*gap)).is_ok();
        out.each(claims, |out, (mention, is_new, claim)| {
            judge_claim(subject, &own, mention, &claim, is_new && are_few, out);
            Ok(())
        })
    }
}

/// The new claims of one write are reserved together, in one annotation, which Kubernetes limits to 256 KiB.
fn require_few<'c>(subject: &Subject, new: impl Iterator<Item = &'c Claim>) -> Read<()> {
    let mut bytes = 0;
    for (count, claim) in new.enumerate() {
        bytes += serde_json::to_vec(claim).map_or(0, |json| json.len() + 1);
        if count == MAX_NEW_HOSTS || bytes > MAX_NEW_BYTES {
            let message = format!(
                "adds too many hosts at once: hosts.unique takes {MAX_NEW_HOSTS} in one write, or {} KiB of names and classes",
                MAX_NEW_BYTES >> 10
            );
            return Err(subject
                .object
                .spec
                .malformed(message, "split it into smaller objects, or add the hosts in steps"));
        }
    }
    Ok(())
}

fn judge_claim<'a>(
    subject: &Subject,
    own: &Contender,
    mention: &'a Mention,
    claim: &Claim,
    is_new: bool,
    out: &mut Violations<'a>,
) {
    let (holder, doubt) = match subject.facts.host_owner(claim, own, is_new) {
        Ok(None) => return,
        Ok(holder) => (holder, subject.object.namespace().err()),
        Err(gap) => (None, Some(gap)),
    };
    let name = Name::Claim { class: claim.class.to_string(), host: claim.host.to_string() };
    let scope = Scope { name: Some(name), ..Scope::of_host(mention.host.as_ref()) };
    let violation = out.add(mention.node, scope, move |_| {
        let what = match &mention.host {
            Some(host) => format!("the host {}", quoted(host.written())),
            None => "the catch-all".to_owned(),
        };
        let overlaps = |relation, owner: &Owner| {
            format!("{what} overlaps a host {relation} the {} {}/{}", owner.kind, owner.namespace, owner.name)
        };
        let message = match &holder {
            Some(Holder::Stored(owner)) => overlaps("of", owner),
            Some(Holder::Reserved(owner)) => overlaps("that is reserved, though not yet stored, for", owner),
            None => format!("{what} may be taken"),
        };
        Wording::new(message, "use another host, or ask that namespace to give it up")
    });
    violation.doubts.extend(doubt.map(|gap| *gap));
}
