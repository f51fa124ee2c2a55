//! What checks take and give: subjects, facts, violations, repairs and findings.

mod facts;
mod finding;
mod host_index;
mod repair;
mod subject;
mod violation;

pub(crate) use facts::{Fact, FactKind, Facts, IssuerKey, Labels};
pub(crate) use finding::{Finding, Outcome};
pub(crate) use host_index::{Claim, Holder, HostIndex, Owner};
pub(crate) use repair::{Edit, Impact, Repair};
pub(crate) use subject::{Cluster, Environment, Stored, Subject};
pub(crate) use violation::{Extent, MALFORMED, Manual, Named, UNKNOWN_OBJECT, Violation, Violations};
