//! Judging without a webhook: what `check`, `fix`, `diff`, `init`, `test`, `explain`, `audit` and `reach` do.
//!
//! Each gives values, and prints nothing. `cli` parses their flags and prints their results.

pub(crate) mod audit;
pub(crate) mod auditor;
pub(crate) mod diff;
pub(crate) mod explain;
mod facts;
pub(crate) mod fix;
mod hosts;
pub(crate) mod init;
mod isolation;
pub(crate) mod list;
pub(crate) mod live;
mod open_namespaces;
pub(crate) mod reach;
mod session;
mod submit;
pub(crate) mod suite;

pub(crate) use session::{Session, kinds_of, uncovered_kinds_of};
pub(crate) use submit::Requester;
