//! An auditor's questions: which hosts a fleet serves, and which exceptions its policy makes.

pub(crate) mod exceptions;
pub(crate) mod hosts;
