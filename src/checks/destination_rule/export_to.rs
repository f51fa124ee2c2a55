//! The namespaces that a DestinationRule affects.

use std::cell::LazyCell;
use std::sync::Arc;

use super::steered;
use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::kinds::Object;
use crate::model::{Area, Basis, CheckId, Dimension, Edit, Impact, Name, Repair, Scope, Violations, Wording};
use crate::settings::{Field, Form, List, Setting};
use crate::values::Requirement;
use crate::values::text::{listing, quoted};

pub(super) const SETTING: Setting = Setting::new(
    "allowedExportTo",
    Form::ONE_OR_MORE,
    "What `exportTo` may list: `.`, namespaces, or `*` for anything.",
);
pub(super) static ID: CheckId =
    CheckId::new("destinationrule/export-not-allowed", &[Dimension::Strings]).also_named_by(Dimension::Hosts);

pub(super) struct AllowedExports {
    targets: List<String>,
    domain: Arc<str>,
}

impl AllowedExports {
    pub(super) fn read(block: Field, domain: &Arc<str>) -> Option<Self> {
        Some(Self { targets: block.get(&SETTING)?.list(), domain: domain.clone() })
    }

    fn allows(&self, subject: &Subject, target: &str) -> Read<bool> {
        if self.targets.any(subject, |listed| listed == "*" || listed == target)? {
            return Ok(true);
        }
        Ok(match target {
            "*" => false,
            "." => self.targets.contains(subject, subject.object.namespace()?)?,
            namespace => self.targets.contains(subject, ".")? && namespace == subject.object.namespace()?,
        })
    }

    fn scope(object: &Object, target: &str, host: &Area) -> Scope {
        // Istio keeps a rule that has a `workloadSelector` to its own namespace, whatever it lists.
        let has_selector = object.spec.get("workloadSelector").is_map();
        let namespaces = match if has_selector { "." } else { target } {
            "*" => Requirement::anything(),
            "." => Requirement::one_of([object.shown_namespace().unwrap_or(".")]),
            namespace => Requirement::one_of([namespace]),
        };
        let name = Some(Name::Export(target.to_owned()));
        Scope { name, values: Some(Box::new(namespaces)), ..Scope::over(vec![host.clone()]) }
    }

    fn wording(&self, subject: &Subject, target: &str, reason: &str) -> Wording {
        let meaning = |target: &str| match target {
            "*" => "\"*\" (every namespace)".to_owned(),
            "." => "\".\" (its own namespace)".to_owned(),
            namespace => quoted(namespace),
        };
        let allowed = listing(self.targets.each_shown(subject).map(|target| meaning(&target)));
        Wording::new(
            format!("exports to {}, which is not allowed{reason}", meaning(target)),
            format!("list in exportTo only: {allowed}"),
        )
    }

    fn repair(&self, subject: &Subject) -> Read<Option<Repair>> {
        let targets = Some(self.targets.resolve(subject)?).filter(|targets| !targets.is_empty());
        Ok(targets.map(|targets| Repair::adding(Impact::Live, Edit::Set("/spec/exportTo".into(), targets.into()))))
    }
}

impl Check for AllowedExports {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let object = subject.object;
        let (list, host) = (object.spec.get("exportTo"), LazyCell::new(|| steered(object, &self.domain)));
        if list.items()?.is_empty() {
            let target = if object.spec.get("workloadSelector").map()?.is_some() { "." } else { "*" };
            if !self.allows(subject, target)? {
                let wording = move |_: &_| self.wording(subject, target, " (it has no exportTo)");
                let violation = out.add(list, Self::scope(object, target, &host), wording).because(Basis::Omitted);
                if target == "*" {
                    violation.repaired_by(move |_| self.repair(subject));
                }
            }
        }
        out.each(list.items()?, |out, item| {
            let target = item.text_or_empty()?;
            if !self.allows(subject, target)? {
                out.add(item, Self::scope(object, target, &host), move |_| self.wording(subject, target, ""));
            }
            Ok(())
        })
    }
}
