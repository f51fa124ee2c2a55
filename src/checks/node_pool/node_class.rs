//! The NodeClass that gives a pool its subnets, image and role.

use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::kinds::node_pool;
use crate::model::{CheckId, Dimension, Scope, Violations, Wording};
use crate::settings::{Field, Form, List, Setting};
use crate::values::Glob;
use crate::values::text::quoted;

pub(super) const SETTING: Setting =
    Setting::new("allowedNodeClasses", Form::ONE_OR_MORE, "Name patterns for `nodeClassRef.name`.");
pub(super) static ID: CheckId = CheckId::new("nodepool/node-class-not-allowed", &[Dimension::Strings]);

pub(super) struct AllowedNodeClasses(List<Glob>);

impl AllowedNodeClasses {
    pub(super) fn read(block: Field) -> Option<Self> {
        Some(Self(block.get(&SETTING)?.list()))
    }
}

impl Check for AllowedNodeClasses {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let object = subject.object;
        let field = node_pool::node_spec(object).at(&["nodeClassRef", "name"]);
        let name = field.text_or_empty()?;
        if !self.0.any(subject, |pattern| pattern.matches(name))? {
            let violation = out.add(field, Scope::key(name), move |_| {
                let message = format!("the node class {} is not allowed", quoted(name));
                Wording::new(message, format!("use one of: {}", self.0.shown(subject)))
            });
            violation.replaces_nodes = true;
        }
        Ok(())
    }
}
