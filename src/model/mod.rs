//! What checks take and give: facts, violations with their scopes, repairs and findings.

mod area;
mod check_id;
mod claim;
mod draft;
mod facts;
mod finding;
mod host_index;
mod isolation;
mod repair;
mod scope;
mod sender;
mod violation;

pub(crate) use area::{Area, Cut, Sites};
pub(crate) use check_id::{CheckId, Dimension, MALFORMED, UNKNOWN_OBJECT};
pub(crate) use claim::{Claim, Contender, HeldIn, Holder, Owner};
pub(crate) use draft::Draft;
pub(crate) use facts::{Fact, FactKind, Facts, Labels, NamespaceFact, Stored};
pub(crate) use finding::{Finding, Outcome, Purpose, Related};
pub(crate) use host_index::HostIndex;
pub(crate) use isolation::{Isolation, Isolator, Isolators, namespace_outline};
pub(crate) use repair::{Edit, Impact, Repair};
pub(crate) use scope::{Amount, Name, Scope};
pub(crate) use sender::{Review, User};
pub(crate) use violation::{Basis, Excuses, Violation, Violations, Wording};
