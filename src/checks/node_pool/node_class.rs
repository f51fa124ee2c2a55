//! The NodeClass that gives a pool its subnets, image and role.

use crate::checks::Check;
use crate::kinds::node_pool;
use crate::model::{Manual, Violation};
use crate::settings::{Field, Form, Setting};
use crate::values::Glob;
use crate::values::text::quoted;

pub(super) const SETTING: Setting =
    Setting::new("allowedNodeClasses", Form::ONE_OR_MORE, "Name patterns for `nodeClassRef.name`.");

pub(super) const MANUAL: Manual = Manual {
    id: "nodepool/node-class-not-allowed",
    summary: "A NodePool uses a NodeClass outside `allowedNodeClasses`.",
    detail: "The name is judged, whatever the NodeClass's group and kind.",
    repair: "",
};

pub(super) fn read(block: Field) -> Option<Check> {
    let allowed = block.get(&SETTING)?.list::<Glob>();
    Some(Check::new(&MANUAL, move |subject, out| {
        let object = subject.object;
        let field = node_pool::node_spec(object).at(&["nodeClassRef", "name"]);
        let name = field.text_or_empty()?;
        if !allowed.any(object, |pattern| pattern.matches(name))? {
            let message = format!("the node class {} is not allowed", quoted(name));
            out.add(
                Violation::new(&MANUAL, field, message, format!("use one of: {}", allowed.shown(object))).about(name),
            );
        }
        Ok(())
    }))
}
