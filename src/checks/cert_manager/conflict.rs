//! An issuer is named, and cert-manager would still issue nothing.

use std::sync::Arc;

use super::Issuers;
use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::model::{CheckId, Dimension, Repair, Scope, Violations, Wording};
use crate::values::text::quoted;
use crate::views::{Conflict, Issuance};

pub(super) static ID: CheckId = CheckId::new("issuer/conflict", &[Dimension::Strings]);

pub(super) struct NoConflicts(pub(super) Arc<Issuers>);

impl NoConflicts {
    /// Replacing an issuer is the repair of `issuer/not-allowed`, which an exception can hold back.
    fn repair(&self, subject: &Subject, issuance: &Issuance) -> Option<Repair> {
        let named = issuance.issuers.as_deref().unwrap_or_default();
        let can_keep = named.is_empty() || named.iter().any(|issuer| matches!(self.0.allow(subject, issuer), Ok(true)));
        if can_keep { self.0.settle(subject, issuance) } else { None }
    }
}

fn wording(problem: &str, help: &str) -> Wording {
    Wording::new(format!("{problem}, so cert-manager issues nothing"), help)
}

impl Check for NoConflicts {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let Some(issuance) = subject.exposure.issuance() else { return Ok(()) };
        issuance.has_issuer_field.clone()?;
        let repair = move |_: &Scope| Ok(self.repair(subject, issuance));
        out.each(&issuance.conflicts, |out, conflict| {
            match conflict.clone()? {
                Conflict::EmptyName(field) => {
                    let wording = move |_: &_| wording("the issuer's name is empty", &self.0.help(subject));
                    out.add(field, Scope::key(field.key()), wording).repaired_by(repair);
                }
                Conflict::Clash { field, other, is_redundant } => {
                    let violation = out.add(field, Scope::key(field.key()), move |_| {
                        wording(&format!("this annotation is set beside {}", other.key()), "remove one of the two")
                    });
                    violation.related = Some((other, "this is the other annotation"));
                    // With no list to go by, another kind or group may be what the author meant.
                    if is_redundant || self.0.is_restricted() {
                        violation.repaired_by(repair);
                    }
                }
                Conflict::SharedSecret(field) => {
                    let name = field.written().unwrap_or_default();
                    out.add(field, Scope::key(name), move |_| {
                        let problem = format!("two TLS entries have the secretName {}", quoted(name));
                        wording(&problem, "join the entries, or give each its own secretName")
                    });
                }
            }
            Ok(())
        })
    }
}
