//! Everything that talks to an API server.

mod api;
pub(crate) mod certificates;
mod connection;
mod error;
mod facts;
mod hosts;
mod inquiry;
pub(crate) mod listing;
pub(crate) mod reports;
mod reservations;
mod surroundings;
mod tenants;
mod watch;

pub(crate) use api::Api;
pub(crate) use connection::Credentials;
pub(crate) use error::ApiError;
pub(crate) use facts::LiveFacts;
pub(crate) use inquiry::{Answers, Inquiry, Questions};
pub(crate) use reservations::Claimant;
pub(crate) use surroundings::Surroundings;
pub(crate) use tenants::Shares;

/// The prefix of our labels and annotations.
pub(crate) const DOMAIN: &str = "fleetgate.internal";
const MANAGED_BY: (&str, &str) = ("app.kubernetes.io/managed-by", "fleetgate");

/// Nothing panics while it holds a lock, so a poisoned one is as good as any.
pub(crate) fn unpoisoned<T>(lock: Result<T, std::sync::PoisonError<T>>) -> T {
    lock.unwrap_or_else(std::sync::PoisonError::into_inner)
}
