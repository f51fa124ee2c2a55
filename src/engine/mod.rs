//! The one engine behind the webhook, `check`, `fix` and the audit. It does no I/O, reads no clock and names no kind.
//!
//! For each rule that matches an object, it runs the checks, takes out what exceptions allow, and asks whether the
//! stored object had the rest. All that it knows of a violation is its scope.

mod assess;
mod containment;
mod coverage;
mod exceptions;
mod matching;
mod piece_index;
mod repair;
mod verdict;
mod writes;

use jiff::civil::Date;

pub(crate) use matching::{Match, explain};
pub(crate) use repair::{NodeRepairs, Proposal, Repaired, admit, admit_with, patch, repair};
pub(crate) use verdict::{Ruling, judge, judge_each, judge_loss};

use crate::budget::{self, Allowance, Usage};
use crate::checks::Subject;
use crate::document::Document;
use crate::kinds::Object;
use crate::model::{Facts, Isolation, Review, Stored, User};
use crate::policy::ClusterPolicy;

/// A request is everything about a write but its object.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) policy: &'a ClusterPolicy,
    /// `None` on a creation.
    pub(crate) stored: Option<&'a dyn Stored>,
    /// With `None`, no user or group matches.
    pub(crate) user: Option<User<'a>>,
    /// `None` offline.
    pub(crate) review: Option<&'a dyn Review>,
    pub(crate) today: Date,
    pub(crate) facts: &'a dyn Facts,
    pub(crate) isolation: Option<&'a Isolation<'a>>,
    /// Whether it changes only the number of replicas, through the `scale` subresource.
    pub(crate) is_scale: bool,
    /// Only the full allowance gives a verdict. A smaller one tells quickly whether an object is cheap to judge.
    pub(crate) allowance: Allowance,
}

impl<'a> Request<'a> {
    pub(crate) fn new(policy: &'a ClusterPolicy, today: Date, facts: &'a dyn Facts) -> Self {
        Self {
            policy,
            stored: None,
            user: None,
            review: None,
            today,
            facts,
            isolation: None,
            is_scale: false,
            allowance: Allowance::FULL,
        }
    }

    /// Runs work under the request's budget, of which the two versions of the object take their part.
    fn metered<T>(&self, object: &Object, work: impl FnOnce() -> T) -> (T, Usage) {
        let values = object.root.value_count() + self.stored.map_or(0, Stored::values_in_memory);
        budget::metered(self.allowance, || {
            budget::keeping(|| budget::hold(values * Document::VALUE_BYTES));
            work()
        })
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
            user: self.user,
            review: self.review,
            admission: Default::default(),
            environment,
            facts: self.facts,
            isolation: self.isolation,
            absent_label: Default::default(),
        }
    }
}
