//! An issuer is named, and cert-manager would still issue nothing.

use std::collections::HashSet;
use std::sync::Arc;

use super::allowed::Issuers;
use super::naming::{CLUSTER_ISSUER, ISSUER, ISSUER_GROUP, ISSUER_KIND, name_fields};
use crate::checks::Check;
use crate::document::{Node, Read};
use crate::kinds::{Object, Shape, entry_text, ingress};
use crate::model::{IssuerKey, Manual, Violation, Violations};
use crate::values::text::quoted;

pub(super) const MANUAL: Manual = Manual {
    id: "issuer/conflict",
    summary: "An issuer is named, but cert-manager would issue nothing.",
    detail: "The causes are an empty name, `issuer` beside `cluster-issuer`, `cluster-issuer` beside `issuer-kind` \
        or `issuer-group`, and a `secretName` that two TLS entries share. Any `certManager` block turns this on.",
    repair: "`overwrite` removes the clashing annotations, where one right answer exists.",
};

pub(super) fn check(issuers: Arc<Issuers>) -> Check {
    Check::new(&MANUAL, move |subject, out| {
        let object = subject.object;
        let mut report = |field: Node, problem: String, help: String, can_settle: bool| {
            let message = format!("{problem}, so cert-manager issues nothing");
            let repair =
                (can_settle && issuers.allow_some_or_none_is_named(object)).then(|| issuers.settle(object)).flatten();
            out.add(Violation::new(&MANUAL, field, message, help).about(field.key()).repaired_by(repair));
        };
        let mut is_named = false;
        for field in name_fields(object)? {
            is_named = true;
            if matches!(entry_text(field), Ok(Some(""))) {
                report(field, "the issuer's name is empty".to_owned(), issuers.help(object), true);
            }
            if field.key() != CLUSTER_ISSUER {
                continue;
            }
            for (key, harmless) in
                [(ISSUER, None), (ISSUER_KIND, Some("ClusterIssuer")), (ISSUER_GROUP, Some(IssuerKey::GROUP))]
            {
                let other = object.annotations().get(key);
                // With no list to go by, another kind or group may be what the author meant.
                let can_settle = issuers.is_restricted() || harmless.is_none() || other.written() == harmless;
                if other.is_written() {
                    report(
                        other,
                        format!("it is set beside {CLUSTER_ISSUER}"),
                        "remove one of the two".to_owned(),
                        can_settle,
                    );
                }
            }
        }
        if is_named && object.shape == Shape::Ingress { repeated_secrets(object, out) } else { Ok(()) }
    })
}

fn repeated_secrets(object: &Object, out: &mut Violations) -> Read<()> {
    let entries = ingress::tls_entries(object)?;
    if entries.clone().nth(1).is_none() {
        return Ok(());
    }
    let mut seen = HashSet::new();
    for field in entries.map(|entry| entry.get("secretName")) {
        let name = field.written().map_or_else(|| field.text_or_empty(), Ok)?;
        if !seen.insert(name) {
            let message =
                format!("two TLS entries have the secretName {}, so cert-manager issues nothing", quoted(name));
            out.add(
                Violation::new(&MANUAL, field, message, "join the entries, or give each its own secretName")
                    .about(name),
            );
        }
    }
    Ok(())
}
