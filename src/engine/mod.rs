//! The one engine behind the webhook, `check`, `fix` and the audit. It does no I/O, reads no clock and names no kind.
//!
//! For each rule that matches an object, it runs the checks, takes out what exceptions allow, and asks whether the
//! stored object had the rest. All that it knows of a violation is its scope.

mod assess;
mod coverage;
mod exceptions;
mod matching;
mod repair;
mod verdict;
mod writes;

use jiff::civil::Date;

pub(crate) use matching::{Match, explain};
pub(crate) use repair::{NodeRepairs, Repaired, admit, admit_with, repair};
pub(crate) use verdict::judge;

use crate::checks::Subject;
use crate::kinds::Object;
use crate::model::{Facts, Stored};
use crate::policy::ClusterPolicy;

/// The user who sends a request.
#[derive(Clone, Copy)]
pub(crate) struct User<'a> {
    pub(crate) name: &'a str,
    pub(crate) groups: &'a [&'a str],
}

/// A request is everything about a write but its object.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) policy: &'a ClusterPolicy,
    /// `None` on a creation.
    pub(crate) stored: Option<&'a dyn Stored>,
    /// With `None`, no user or group matches.
    pub(crate) user: Option<User<'a>>,
    pub(crate) today: Date,
    pub(crate) facts: &'a dyn Facts,
    /// Whether it changes only the number of replicas, through the `scale` subresource.
    pub(crate) is_scale: bool,
}

impl<'a> Request<'a> {
    pub(crate) fn new(policy: &'a ClusterPolicy, today: Date, facts: &'a dyn Facts) -> Self {
        Self { policy, stored: None, user: None, today, facts, is_scale: false }
    }

    fn subject<'o>(&self, object: &'o Object<'o>) -> Subject<'o>
    where
        'a: 'o,
    {
        let environment = &self.policy.environment;
        Subject {
            object,
            traffic: object.traffic(),
            exposure: object.exposure(&environment.controllers),
            stored: self.stored,
            has_user: self.user.is_some(),
            environment,
            facts: self.facts,
        }
    }
}
