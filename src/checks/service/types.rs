//! The types that a Service may have.

use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::kinds::service;
use crate::model::{CheckId, Dimension, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::values::text::{listing, quoted, suggestion};

pub(super) const SETTING: Setting = Setting::new(
    "allowedTypes",
    Form::ONE_OR_MORE,
    "The types that a Service may have, of `ClusterIP`, `NodePort`, `LoadBalancer` and `ExternalName`.",
);
pub(super) static ID: CheckId = CheckId::new("service/type-not-allowed", &[Dimension::Strings]);

pub(super) struct AllowedTypes(Vec<String>);

impl AllowedTypes {
    pub(super) fn read(block: Field) -> Option<Self> {
        let mut types = Vec::new();
        for (item, name) in block.get(&SETTING)?.texts() {
            if !service::TYPES.contains(&&*name) {
                item.mistake(format!("{} is no type of Service", quoted(&name)), suggestion(&name, service::TYPES));
            }
            types.push(name);
        }
        Some(Self(types))
    }
}

impl Check for AllowedTypes {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        for (field, name) in service::types(subject.object)? {
            if self.0.iter().any(|allowed| allowed == name) {
                continue;
            }
            out.add(field, Scope::key(name), move |_| {
                let (message, allowed) = (format!("the type {} is not allowed", quoted(name)), listing(&self.0));
                if field.parent().key() == "annotations" {
                    let message = format!("{message} (this annotation asks for a balancer)");
                    return Wording::new(message, format!("remove it; the allowed types are: {allowed}"));
                }
                Wording::new(message, format!("set spec.type to one of: {allowed}"))
            });
        }
        Ok(())
    }
}
