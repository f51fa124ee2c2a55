//! Taking what exceptions allow out of a violation.

use super::Request;
use super::assess::Assessed;
use super::matching::{Breadth, Match, selects};
use crate::checks::Subject;
use crate::document::Gap;
use crate::model::{Area, CheckId, Cut, Dimension, Name, Scope};
use crate::policy::{ClusterRule, Exception};
use crate::views::Site;

/// The exceptions of one rule that select an object.
#[derive(Default)]
pub(super) struct InForce<'p> {
    certain: Vec<&'p Exception>,
    /// Whether these select it depends on a missing fact.
    possible: Vec<(&'p Exception, Box<Gap>)>,
    expired: Vec<&'p Exception>,
}

impl<'p> InForce<'p> {
    pub(super) fn new(in_cluster: &'p ClusterRule, subject: &Subject, request: &Request) -> Self {
        let mut found = Self::default();
        for exception in &in_cluster.exceptions {
            let is_valid = exception.is_valid_on(request.today);
            match selects(&exception.selector, Breadth::All, subject, request) {
                Match::Yes if is_valid => found.certain.push(exception),
                Match::Yes => found.expired.push(exception),
                Match::Maybe(gap) if is_valid => found.possible.push((exception, gap)),
                _ => {}
            }
        }
        found
    }

    /// Tells whether the exceptions excuse all of the violation between them. If not, it shrinks to what they leave.
    pub(super) fn excuse<'a>(&self, assessed: &mut Assessed<'a>, subject: &Subject) -> bool
    where
        'p: 'a,
    {
        if self.certain.is_empty() && self.possible.is_empty() && self.expired.is_empty() {
            return false;
        }
        let violation = &mut assessed.violation;
        let (check, mut left) = (violation.check, violation.scope.clone());
        for exception in &self.certain {
            if subtract(exception, check, &mut left, subject) {
                assessed.exceptions.push(exception.name.clone());
            }
            if left.areas.is_empty() {
                return true;
            }
        }
        violation.scope = left.clone();
        for (exception, gap) in &self.possible {
            subtract(exception, check, &mut left, subject);
            if left.areas.is_empty() {
                violation.doubts.push(gap.explaining(&format!("the exception {} may excuse it", exception.name)));
                break;
            }
        }
        let would_help = |exception: &&Exception| subtract(exception, check, &mut violation.scope.clone(), subject);
        assessed.lapsed = self.expired.iter().copied().find(would_help);
        false
    }
}

/// Takes what one exception allows out of a scope, and tells whether that was anything.
fn subtract(exception: &Exception, check: &CheckId, scope: &mut Scope, subject: &Subject) -> bool {
    if !exception.is_for(check) {
        return false;
    }
    let Some(values) = &exception.values else {
        scope.areas.clear();
        return true;
    };
    // One of its lists must be about this check. Then each list that has a meaning here narrows it.
    if !check.named_by.iter().any(|dimension| values.has(*dimension) && scope.has(*dimension)) {
        return false;
    }
    if let Some((strings, text)) = values.strings.as_ref().zip(scope.name.as_ref().and_then(Name::text))
        && !matches!(strings.contains(subject.object, text), Ok(true))
    {
        return false;
    }
    let hosts = values.hosts.as_ref().map(|hosts| hosts.known(subject.object));
    // A violation that is tied to no host, such as a class, affects every host of its object.
    if let Some(patterns) = hosts.as_ref().filter(|_| !scope.has(Dimension::Hosts)) {
        let is_within = |host| Site::of(host).widest_host().is_within(patterns);
        if !subject.exposure.hosts().all(|mention| mention.is_ok_and(|mention| is_within(mention.host.as_ref()))) {
            return false;
        }
    }
    let cut = Cut { hosts: hosts.as_deref(), cidrs: values.cidrs.as_ref(), ports: values.ports.as_ref() };
    Area::subtract(&mut scope.areas, cut)
}
