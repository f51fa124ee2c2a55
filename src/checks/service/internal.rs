//! Balancers that face the internet.

use crate::checks::{Check, Subject};
use crate::document::{Read, pointer};
use crate::kinds::Object;
use crate::kinds::service::scheme::{self, Cloud, Needed, Public};
use crate::model::{CheckId, Dimension, Edit, Impact, Repair, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting};
use crate::values::Requirement;
use crate::values::text::quoted;

pub(super) const SETTING: Setting = Setting::new(
    "requireInternal",
    Form::Choice(&["aws", "azure", "gcp"]),
    "The cloud in which every balancer must be internal: `aws`, `azure` or `gcp`.",
);
pub(super) static ID: CheckId = CheckId::new("service/not-internal", &[Dimension::Strings]);

pub(super) struct RequiredInternal(Cloud);

impl RequiredInternal {
    pub(super) fn read(block: Field) -> Option<Self> {
        Some(Self(match &*block.get(&SETTING)?.literal() {
            "aws" => Cloud::Aws,
            "azure" => Cloud::Azure,
            _ => Cloud::Gcp,
        }))
    }

    /// A new scheme is a new balancer with a new address, so a running one only gets back what it had.
    fn repair(&self, subject: &Subject, lacking: &[Needed]) -> Read<Option<Repair>> {
        let annotations = subject.object.annotations();
        if lacking.iter().any(|(key, _)| annotations.get(key).is_written()) {
            return Ok(None);
        }
        let values = match subject.stored_object() {
            None => lacking.to_vec(),
            Some(stored) => dropped(&stored, subject.object),
        };
        let set = |(key, value): (&str, &str)| Edit::Set(pointer::join("/metadata/annotations", key), value.into());
        let edits: Vec<_> = values.into_iter().map(set).collect();
        Ok((!edits.is_empty()).then_some(Repair { edits, impact: Impact::Live, overwrites: false, restores: None }))
    }
}

/// The stored annotations that say internal, and that the new version leaves out.
fn dropped<'s>(stored: &Object<'s>, object: &Object) -> Vec<(&'static str, &'s str)> {
    let missing = scheme::ANNOTATIONS.into_iter().filter(|key| !object.annotations().get(key).is_written());
    let stored = missing.filter_map(|key| Some((key, stored.annotations().get(key).written()?)));
    stored.filter(|(key, value)| scheme::says_internal(key, value)).collect()
}

impl Check for RequiredInternal {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        match scheme::public(subject.object, self.0)? {
            None => {}
            Some(Public::Class(field, class)) => {
                out.add(field, Scope::key(class), move |_| {
                    Wording::new(
                        format!(
                            "the load balancer may be public: its class {} is not known to be internal",
                            quoted(class)
                        ),
                        "remove spec.loadBalancerClass, and use the cloud's annotation for an internal balancer",
                    )
                });
            }
            Some(Public::Lacks(request, lacking)) => {
                let mut stated = lacking.iter().map(|(key, _)| subject.object.annotations().get(key));
                let field = stated.find(|annotation| annotation.is_written()).unwrap_or(request);
                let wanted = Vec::from_iter(lacking.iter().map(|(key, value)| format!("{key}: {}", quoted(value))));
                let help = format!("set the annotation {}", wanted.join(", and "));
                // A stored balancer that only one controller would make public does not cover one that another would.
                let signs = scheme::signs_of_public(subject.object.annotations(), lacking.iter().map(|(key, _)| *key));
                let values = Some(Box::new(Requirement::one_of(signs.iter().map(String::as_str))));
                out.add(field, Scope { values, ..Scope::key("public") }, move |_| {
                    Wording::new("the load balancer may be public, since it is not marked as internal", &help)
                })
                .repaired_by(move |_| self.repair(subject, &lacking));
            }
        }
        Ok(())
    }
}
