//! The namespaces that a DestinationRule affects.

use crate::checks::Check;
use crate::document::{Node, Read};
use crate::kinds::Object;
use crate::model::{Edit, Extent, Impact, Manual, Repair, Violation};
use crate::settings::{Field, Form, List, ObjectNames, Setting};
use crate::values::Requirement;
use crate::values::text::quoted;

pub(super) const SETTING: Setting = Setting::new(
    "allowedExportTo",
    Form::ONE_OR_MORE,
    "What `exportTo` may list: `.`, namespaces, or `*` for anything.",
);

pub(super) const MANUAL: Manual = Manual {
    id: "destinationrule/export-not-allowed",
    summary: "A DestinationRule is exported beyond `allowedExportTo`.",
    detail: "An absent `exportTo` is `*`, or `.` beside a `workloadSelector`. The rule's own namespace equals `.`.",
    repair: "`add` supplies the list, where `exportTo` is absent.",
};

fn allows(allowed: &List<String>, object: &Object, target: &str) -> Read<bool> {
    Ok(allowed.any(object, |listed| listed == "*" || listed == target)?
        || match target {
            "*" => false,
            "." => allowed.contains(object, object.namespace()?)?,
            namespace => allowed.contains(object, ".")? && namespace == object.namespace()?,
        })
}

pub(super) fn read(block: Field) -> Option<Check> {
    let allowed = block.get(&SETTING)?.list::<String>();
    Some(Check::new(&MANUAL, move |subject, out| {
        let object = subject.object;
        let violation = |field: Node, target: &str, reason: &str| {
            let message = format!("exports to {}, which is not allowed{reason}", quoted(target));
            let reach = if target == "*" { Requirement::anything() } else { Requirement::one_of([target]) };
            let violation =
                Violation::new(&MANUAL, field, message, format!("set exportTo within: {}", allowed.shown(object)));
            violation.about(target).keyed("").extending(Extent::Values(reach))
        };
        let list = object.spec.get("exportTo");
        if list.items()?.is_empty() {
            let target = if object.spec.get("workloadSelector").map()?.is_some() { "." } else { "*" };
            if !allows(&allowed, object, target)? {
                let targets = Some(allowed.resolve(object)?).filter(|targets| !targets.is_empty() && target == "*");
                let repair = targets
                    .map(|targets| Repair::adding(Impact::Live, Edit::Set("/spec/exportTo".into(), targets.into())));
                out.add(violation(list, target, " (it has no exportTo)").repaired_by(repair));
            }
        }
        out.each(&MANUAL, list.items()?, |out, item| {
            let target = item.text_or_empty()?;
            if !allows(&allowed, object, target)? {
                out.add(violation(item, target, ""));
            }
            Ok(())
        });
        Ok(())
    }))
}
