//! The one engine behind the webhook, `check`, `fix` and the audit. It does no I/O and reads no clock.

mod exceptions;
mod judge;
mod matching;
mod repair;
mod sender;
mod stored;
mod stored_traffic;

use jiff::civil::Date;

pub(crate) use judge::{judge, violations};
pub(crate) use matching::{Match, explain};
pub(crate) use repair::{NodeRepairs, admit, admit_with, repair};

use crate::kinds::Object;
use crate::model::{Facts, Stored, Subject};
use crate::policy::ClusterPolicy;

#[derive(Clone, Copy)]
pub(crate) struct User<'a> {
    pub(crate) name: &'a str,
    pub(crate) groups: &'a [&'a str],
}

/// Everything about a write but its object.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) policy: &'a ClusterPolicy,
    /// `None` on a creation.
    pub(crate) stored: Option<&'a dyn Stored>,
    /// With none, no user or group matches.
    pub(crate) user: Option<User<'a>>,
    pub(crate) today: Date,
    pub(crate) facts: &'a dyn Facts,
    /// It changes only a pool's `replicas`, through `nodepools/scale`.
    pub(crate) is_scale: bool,
}

impl<'a> Request<'a> {
    pub(crate) fn new(policy: &'a ClusterPolicy, today: Date, facts: &'a dyn Facts) -> Self {
        Self { policy, stored: None, user: None, today, facts, is_scale: false }
    }

    fn subject<'b>(&self, object: &'b Object<'b>) -> Subject<'b>
    where
        'a: 'b,
    {
        Subject {
            object,
            stored: self.stored,
            has_sender: self.user.is_some(),
            environment: &self.policy.environment,
            facts: self.facts,
        }
    }
}
