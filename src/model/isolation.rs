//! Which namespaces the policies of a cluster isolate.
//!
//! A policy isolates a namespace if it selects every pod that the namespace could hold, and denies what no rule allows.

use std::collections::HashMap;

use serde_json::json;

use super::Labels;
use crate::budget::{self, Allowance, Usage};
use crate::document::{Cause, Content, Document, Gap, Read};
use crate::kinds::{Object, ObjectId, Place, entry_text};
use crate::values::text::quoted;
use crate::values::{Addresses, Ports};
use crate::views::{Action, Answer, Direction, Formula, Label, LabelValue, Peer, PodSet, Rank, Section};

/// An admin policy's tier, where `true` is the baseline, and its priority.
type Standing = (bool, i64);

#[derive(Clone, Debug, PartialEq)]
enum Effect {
    /// It denies by default. An admin policy does so only for what reaches its place.
    Denies(Option<Standing>),
    /// An admin policy's `Pass` takes addresses past the denials that come later in its tier.
    Passes(Standing),
}

/// What one section of a policy does, in one direction, to the pods that a formula picks.
#[derive(Clone, Debug, PartialEq)]
struct Part {
    direction: Direction,
    effect: Effect,
    pods: Formula,
}

/// All that one policy has to do with isolation. For most policies that is nothing.
#[derive(Clone)]
pub(crate) struct Isolator {
    pub(crate) id: ObjectId,
    parts: Vec<Part>,
}

impl Isolator {
    /// A policy that takes more than this to read isolates nothing.
    pub(crate) const ALLOWANCE: Allowance = Allowance { steps: 4_000_000, bytes: 24 << 20 };

    pub(crate) fn of(policy: &Object) -> Self {
        Self::within(Self::ALLOWANCE, policy).0
    }

    pub(crate) fn within(allowance: Allowance, policy: &Object) -> (Self, Usage) {
        // One that waits for a finalizer can go at any time, with no further review.
        let counts = !policy.is_terminating() && !policy.is_mirror();
        let (parts, usage) = budget::metered(allowance, || if counts { parts_of(policy) } else { Vec::new() });
        (Self { id: policy.id(), parts: if usage.overrun.is_some() { Vec::new() } else { parts } }, usage)
    }

    pub(crate) fn matters(&self) -> bool {
        !self.parts.is_empty()
    }

    /// Whether some namespace may lose its isolation when this policy becomes the other, or goes.
    pub(crate) fn is_weakened_by(&self, new: Option<&Self>) -> bool {
        let new = new.map_or(&[][..], |new| &new.parts);
        let denies = |part: &Part| matches!(part.effect, Effect::Denies(_));
        self.parts.iter().any(|part| denies(part) && !new.contains(part))
            || new.iter().any(|part| !denies(part) && !self.parts.contains(part))
    }
}

/// Past this many, comparing two versions of a policy would cost too much. Those that are left out isolate nothing.
const MAX_PARTS: usize = 64;

fn parts_of(policy: &Object) -> Vec<Part> {
    let (traffic, mut parts) = (policy.traffic(), Vec::new());
    for section in traffic.sections().iter().take_while(|_| !budget::is_spent()) {
        for direction in Direction::BOTH {
            match part_in(section, direction, policy.place) {
                Ok(more) => parts.extend(more),
                Err(gap) if gap.cause == Cause::Unknown => {
                    parts.push(Part { direction, effect: Effect::Denies(None), pods: Formula::Unknown(gap.message) });
                }
                Err(_) => {}
            }
        }
    }
    parts.truncate(MAX_PARTS);
    if !parts.is_empty() && traffic.flaw().is_some() {
        parts.retain(|part| matches!(part.effect, Effect::Passes(_)));
    }
    parts
}

/// A formula for the pods that a section picks, in terms of their namespace. It is `None` if it never picks them all.
fn picked(section: &Section, place: Place) -> Read<Option<Formula>> {
    let pods = section.selected()?.selection()?.formula;
    let of_namespace = |label: &Label| match (label, place) {
        (Label::NamespaceName, Place::Namespace(name)) => LabelValue::Is(name),
        _ => LabelValue::Unknown { is_present: *label == Label::NamespaceName },
    };
    Ok(match pods.answer(&|label| label.on_any_pod(of_namespace)) {
        Answer::No | Answer::Varies => None,
        Answer::Yes => Some(Formula::TRUE),
        Answer::Unknown(_) if place == Place::Cluster => Some(pods),
        // A tenant's formula may be large, and is not kept. So one that reads its own namespace's labels does not count.
        Answer::Unknown(part) => part.first_doubt().map(Formula::Unknown),
    })
}

fn part_in(section: &Section, direction: Direction, place: Place) -> Read<Option<Part>> {
    let all_pods = picked(section, place)?;
    let rank = section.rank()?;
    let standing =
        if let Rank::Priority { is_baseline, priority } = rank { Some((is_baseline, priority)) } else { None };
    let first_pass = if standing.is_some() { first_pass_of_addresses(section, direction)? } else { None };
    let denies = match &rank {
        _ if all_pods.is_none() => false,
        Rank::Unranked => false,
        // Any other tier may be set to pass what it does not match.
        Rank::Order { tier, .. } if tier != Rank::DEFAULT_TIER => denies_everything(section, direction, &rank, None),
        _ => section.denies_by_default(direction)? || denies_everything(section, direction, &rank, first_pass),
    };
    let part = |effect, pods| Part { direction, effect, pods };
    Ok(match (all_pods.filter(|_| denies), first_pass.and(standing)) {
        // A `Pass` after its own denial of everything is never reached.
        (Some(pods), _) => Some(part(Effect::Denies(standing), pods)),
        (None, Some(standing)) => Some(part(Effect::Passes(standing), section.selected()?.selection()?.formula)),
        (None, None) => None,
    })
}

/// The place of the first rule that leaves anything but pods to other policies.
fn first_pass_of_addresses(section: &Section, direction: Direction) -> Read<Option<usize>> {
    Ok(section.rules(direction)?.iter().position(|rule| {
        let pod_peers = rule.peers.readable().filter(|(_, peer)| matches!(peer, Peer::Pods(_) | Peer::Nodes));
        rule.action == Action::Delegate && pod_peers.count() < rule.peers.len()
    }))
}

/// Whether its deny rules, up to a place, take every peer on every port.
fn denies_everything(section: &Section, direction: Direction, rank: &Rank, before: Option<usize>) -> bool {
    let denials = section.denials(direction).before(before.unwrap_or(usize::MAX));
    let on_every_port =
        || denials.iter().filter(|denial| denial.ports.contains(&Ports::all())).map(|denial| &denial.peers);
    // Only to Cilium is a pod no address.
    on_every_port().flat_map(|peers| peers.addresses.iter()).collect::<Addresses>() == Addresses::all()
        && (*rank != Rank::Additive || on_every_port().any(|peers| peers.hold(&PodSet::EVERYWHERE)))
}

/// The policies of a cluster that bear on isolation.
#[derive(Default)]
pub(crate) struct Isolators {
    by_namespace: HashMap<String, Vec<Part>>,
    cluster_wide: Vec<Part>,
    /// Those that state no namespace, with their names.
    unplaced: Vec<(String, Part)>,
    /// Why there may be others.
    pub(crate) gap: Option<Gap>,
}

impl<'i> FromIterator<&'i Isolator> for Isolators {
    fn from_iter<I: IntoIterator<Item = &'i Isolator>>(policies: I) -> Self {
        let mut all = Self::default();
        for Isolator { id, parts } in policies.into_iter().filter(|policy| policy.matters()) {
            let parts = parts.iter().cloned();
            match id.place() {
                Place::Namespace(name) => all.by_namespace.entry(name.to_owned()).or_default().extend(parts),
                Place::Cluster => all.cluster_wide.extend(parts),
                Place::Unstated => {
                    all.unplaced.extend(parts.map(|part| (format!("{} {}", id.kind, quoted(&id.name)), part)))
                }
            }
        }
        all
    }
}

impl Isolators {
    /// Those in which some policy bears on isolation.
    pub(crate) fn namespaces(&self) -> impl Iterator<Item = &str> {
        self.by_namespace.keys().map(String::as_str)
    }

    /// `namespace` is a Namespace whose place is itself.
    pub(crate) fn isolate(&self, namespace: &Object, direction: Direction) -> Read<bool> {
        let name = namespace.place.namespace();
        let of_namespace = |label: &Label| match label {
            Label::OfNamespace(key) => match entry_text(namespace.labels().get(key)) {
                Ok(value) => value.map_or(LabelValue::Absent, LabelValue::Is),
                Err(_) => LabelValue::Unknown { is_present: false },
            },
            _ => name.map_or(LabelValue::Unknown { is_present: true }, LabelValue::Is),
        };
        let value_of = |label: &Label| label.on_any_pod(of_namespace);
        let cluster_wide = || self.cluster_wide.iter().filter(|part| part.direction == direction);
        let is_passed = |(tier, priority): Standing| {
            let comes_first =
                |part: &&Part| matches!(part.effect, Effect::Passes(own) if own.0 == tier && own.1 <= priority);
            cluster_wide().filter(comes_first).any(|part| part.pods.answer(&value_of) != Answer::No)
        };
        let local = name.and_then(|name| self.by_namespace.get(name)).into_iter().flatten();
        let mut doubt = self.gap.clone().map(Box::new);
        for part in local.filter(|part| part.direction == direction).chain(cluster_wide()) {
            let Effect::Denies(standing) = part.effect else { continue };
            match part.pods.answer(&value_of) {
                Answer::No | Answer::Varies => {}
                _ if standing.is_some_and(&is_passed) => {}
                Answer::Yes => return Ok(true),
                Answer::Unknown(cause) => {
                    let cause = cause
                        .first_doubt()
                        .unwrap_or_else(|| "it depends on the namespace's name or labels".to_owned());
                    doubt.get_or_insert_with(|| Gap::unknown(cause, "settle that with --var NAME=VALUE"));
                }
            }
        }
        if let Some((policy, _)) = self.unplaced.iter().find(|(_, part)| part.direction == direction) {
            doubt.get_or_insert_with(|| Gap::unknown(format!("the {policy} states no namespace"), "pass --namespace"));
        }
        if name.is_none() && !self.by_namespace.is_empty() {
            doubt.get_or_insert_with(|| Gap::unknown("its name is a placeholder", "settle it with --var NAME=VALUE"));
        }
        doubt.map_or(Ok(false), Err)
    }
}

/// A Namespace that is known only by its name and its labels, or by less.
pub(crate) fn namespace_outline(name: Option<&str>, labels: Option<&Labels>) -> Document<'static> {
    let value =
        json!({"metadata": {"name": name.unwrap_or_default(), "labels": labels.map_or(json!(""), |own| json!(own))}});
    let mut document = Document::from_value(&value).root().to_document();
    let unknown = || Content::Unknown("(the namespace, which was not read)".into());
    document.rewrite_texts(|place, text| {
        let is_unknown = (place.key == "name" && name.is_none()) || (place.key == "labels" && labels.is_none());
        (is_unknown && text.is_empty()).then(unknown)
    });
    document
}

/// What a request knows of isolation. Without it, no Namespace is judged for that.
pub(crate) struct Isolation<'a> {
    pub(crate) now: &'a Isolators,
    /// The policies beside the stored Namespace.
    pub(crate) before: &'a Isolators,
    /// Whether only an isolation that there was before counts as missing.
    pub(crate) is_of_losses: bool,
    /// The names that builds give the Namespace, where `None` is its own. With none, it has just its own.
    pub(crate) renamed: &'a [Option<&'a str>],
}
