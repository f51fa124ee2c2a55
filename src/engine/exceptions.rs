//! Taking what exceptions allow out of a violation.

use std::sync::Arc;

use super::Request;
use super::matching::{Breadth, Match, selects};
use crate::document::Gap;
use crate::kinds::Object;
use crate::model::{Edit, Extent, Violation};
use crate::policy::{ClusterRule, Exception, Values};
use crate::values::{Addresses, Cidr, Flow, Ports};

/// The exceptions of one rule that an object matches today, or may.
pub(super) struct InForce<'p> {
    certain: Vec<&'p Exception>,
    possible: Vec<(&'p Exception, Box<Gap>)>,
    expired: Vec<&'p Exception>,
}

pub(super) enum Excused {
    /// By these exceptions.
    Wholly(Vec<Arc<str>>),
    /// What is left has been written into the violation. These exceptions took a part.
    Partly(Vec<Arc<str>>),
}

impl<'p> InForce<'p> {
    pub(super) fn new(applied: &'p ClusterRule, object: &Object, request: &Request) -> Self {
        let mut found = Self { certain: Vec::new(), possible: Vec::new(), expired: Vec::new() };
        for exception in &applied.exceptions {
            match (selects(&exception.selector, Breadth::All, object, request), exception.is_valid_on(request.today)) {
                (Match::Yes, true) => found.certain.push(exception),
                (Match::Yes, false) => found.expired.push(exception),
                (Match::Maybe(gap), true) => found.possible.push((exception, gap)),
                _ => {}
            }
        }
        found
    }

    pub(super) fn apply(&self, violation: &mut Violation, object: &Object) -> Excused {
        let (mut used, mut left) = (Vec::new(), Some(violation.clone()));
        for exception in &self.certain {
            let Some(rest) = &mut left else { break };
            match subtract(exception, rest, object) {
                Taken::Nothing => continue,
                Taken::Part => {}
                Taken::All => left = None,
            }
            used.push(exception.name.clone());
        }
        let Some(left) = left else { return Excused::Wholly(used) };
        *violation = left;

        let mut hoped = violation.clone();
        if let Some((exception, gap)) =
            self.possible.iter().find(|(exception, _)| subtract(exception, &mut hoped, object) == Taken::All)
        {
            let gap = Gap {
                message: format!("the exception {} may excuse it: {}", exception.name, gap.message),
                ..*gap.clone()
            };
            *violation = violation.clone().doubted(&gap);
        }
        let lapsed =
            self.expired.iter().find(|exception| subtract(exception, &mut violation.clone(), object) != Taken::Nothing);
        if let Some(Exception { name, expires: Some(last), .. }) = lapsed {
            violation.help = format!("{} (the exception {name} ended on {last})", violation.help);
        }
        Excused::Partly(used)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.certain.is_empty() && self.possible.is_empty() && self.expired.is_empty()
    }
}

#[derive(PartialEq, Eq)]
enum Taken {
    Nothing,
    Part,
    All,
}

fn subtract(exception: &Exception, violation: &mut Violation, object: &Object) -> Taken {
    if exception.checks.as_ref().is_some_and(|checks| !checks.iter().any(|check| *check == violation.check)) {
        return Taken::Nothing;
    }
    let Some(values) = &exception.values else { return Taken::All };
    let (is_empty, has_shrunk) = match &mut violation.extent {
        Extent::Traffic { flows, .. } if values.cidrs.is_some() || values.ports.is_some() => {
            let ports = values.ports.clone().unwrap_or_else(Ports::all);
            let is_touched = |flow: &Flow| {
                !flow.ports.intersection(&ports).is_empty()
                    && values.cidrs.as_ref().is_none_or(|cidrs| !flow.addresses.intersection(cidrs).is_empty())
            };
            let has_shrunk = flows.iter().any(is_touched);
            *flows = Flow::subtract(std::mem::take(flows), values.cidrs.as_ref(), &ports);
            (flows.is_empty(), has_shrunk)
        }
        // An Ingress has no ports to narrow by, so an entry for some ports does not reach it.
        Extent::Sources { addresses, .. } if values.ports.is_none() => {
            let left = values.cidrs.as_ref().map_or_else(|| addresses.clone(), |cidrs| addresses.without(cidrs));
            let has_shrunk = left != *addresses;
            *addresses = left;
            (addresses.is_empty(), has_shrunk)
        }
        _ => (names_it(values, violation, object), false),
    };
    if has_shrunk && let Some(cidrs) = &values.cidrs {
        spare_from_repair(violation, cidrs);
    }
    match (is_empty, has_shrunk) {
        (true, _) => Taken::All,
        (_, true) => Taken::Part,
        _ => Taken::Nothing,
    }
}

/// Each list that bears on the violation must hold its value, and one must bear on it.
fn names_it(values: &Values, violation: &Violation, object: &Object) -> bool {
    let named = &violation.named;
    let host = values
        .hosts
        .as_ref()
        .zip(named.host.as_ref())
        .map(|(hosts, host)| hosts.suffices(object, |all| host.is_within(all)));
    let text = values.strings.as_ref().zip(named.text.as_ref()).map(|(strings, text)| strings.contains(object, text));
    let address = values
        .cidrs
        .as_ref()
        .zip(named.address)
        .map(|(cidrs, address)| Ok(cidrs.holds(address) && values.ports.is_none()));
    let mut answers = [host, text, address].into_iter().flatten().peekable();
    answers.peek().is_some() && answers.all(|answer| matches!(answer, Ok(true)))
}

/// An `except` must not close what an exception opens.
fn spare_from_repair(violation: &mut Violation, excepted: &Addresses) {
    let Some(repair) = &mut violation.repair else { return };
    let narrow = |edit: &Edit| match (edit, edit.value().and_then(|value| value.as_str()).map(Cidr::parse)) {
        (Edit::Append(list, _), Some(Cidr::Valid(hole))) => Addresses::from(hole)
            .without(excepted)
            .blocks()
            .map(|rest| Edit::Append(list.clone(), rest.to_string().into()))
            .collect(),
        _ => vec![edit.clone()],
    };
    repair.edits = repair.edits.iter().flat_map(narrow).collect();
    violation.repair.take_if(|repair| repair.edits.is_empty());
}
