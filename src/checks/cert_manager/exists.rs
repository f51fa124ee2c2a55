//! Issuers that the cluster does not have.

use super::allowed::Issuers;
use super::naming::issuers_named;
use crate::checks::Check;
use crate::model::{FactKind, Manual, Violation};
use crate::settings::{Field, Form, ObjectNames, Setting};

pub(super) const SETTING: Setting =
    Setting::new("issuerMustExist", Form::Flag, "The named issuer must exist in the cluster.");

pub(super) const MANUAL: Manual = Manual {
    id: "issuer/not-found",
    summary: "The named issuer does not exist.",
    detail: "The webhook asks the API server before it reports one missing, so an issuer made a moment ago counts. \
        `check` looks in its inputs and in `--facts`.",
    repair: "",
};

pub(super) fn read(block: Field, issuers: &Issuers) -> Option<Check> {
    let check = Check::new(&MANUAL, |subject, out| {
        out.each(&MANUAL, issuers_named(subject.object)?, |out, issuer| {
            let key = issuer.key();
            let namespace = if key.is_cluster_wide() { "" } else { subject.object.namespace()? };
            let violation = |verdict: &str| {
                let violation = Violation::new(
                    &MANUAL,
                    issuer.node,
                    format!("the {key} {verdict}"),
                    "create it first, or name one that exists",
                );
                violation.about(issuer.name).keyed(key.to_string())
            };
            match subject.facts.issuer_exists(&key, namespace) {
                Ok(true) => {}
                Ok(false) => out.add(violation("does not exist")),
                Err(gap) => out.add(violation("must exist").doubted(&gap)),
            }
            Ok(())
        });
        Ok(())
    });
    block.is_on(&SETTING).then_some(Check { needs: Some(FactKind::Issuers), fact_kinds: issuers.kinds(), ..check })
}
