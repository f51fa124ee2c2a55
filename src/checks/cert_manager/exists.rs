//! Issuers that the cluster does not have.

use super::{Issuers, scope_of};
use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::kinds::Kind;
use crate::model::{CheckId, Dimension, FactKind, Violations, Wording};
use crate::settings::{Field, Form, Setting};

pub(super) const SETTING: Setting =
    Setting::new("issuerMustExist", Form::Flag, "The named issuer must exist in the cluster.");
pub(super) static ID: CheckId = CheckId::new("issuer/not-found", &[Dimension::Strings]);

pub(super) struct ExistingIssuers {
    /// The kinds of issuer to read from the cluster.
    kinds: Vec<Kind<'static>>,
}

impl ExistingIssuers {
    pub(super) fn read(block: Field, issuers: &Issuers) -> Option<Self> {
        block.is_on(&SETTING).then(|| Self { kinds: issuers.kinds() })
    }
}

impl Check for ExistingIssuers {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn needs(&self) -> Option<(FactKind, Vec<Kind<'static>>)> {
        Some((FactKind::Issuers, self.kinds.clone()))
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let Some(issuance) = subject.exposure.issuance() else { return Ok(()) };
        out.each(issuance.issuers.clone()?, |out, issuer| {
            let key = issuer.key();
            let namespace = if key.is_cluster_wide() { "" } else { subject.object.namespace()? };
            let (verdict, doubt) = match subject.facts.issuer_exists(&key, namespace) {
                Ok(true) => return Ok(()),
                Ok(false) => ("does not exist", None),
                Err(gap) => ("must exist", Some(*gap)),
            };
            let wording =
                move |_: &_| Wording::new(format!("the {key} {verdict}"), "create it first, or name one that exists");
            out.add(issuer.node, scope_of(&issuer), wording).doubts.extend(doubt);
            Ok(())
        })
    }
}
