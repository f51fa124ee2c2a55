//! Which controller serves an object.

use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::model::{Basis, CheckId, Dimension, Edit, Impact, Repair, Scope, Violations, Wording};
use crate::settings::{Field, Form, List, Setting};
use crate::values::text::quoted;

pub(super) const SETTING: Setting =
    Setting::new("allowedClasses", Form::ONE_OR_MORE, "The classes that an Ingress may have.");
pub(super) static ID: CheckId = CheckId::new("ingress/class-not-allowed", &[Dimension::Strings]);

pub(super) struct AllowedClasses(List<String>);

impl AllowedClasses {
    pub(super) fn read(block: Field) -> Option<Self> {
        Some(Self(block.get(&SETTING)?.list()))
    }
}

impl Check for AllowedClasses {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let Some(classes) = subject.exposure.classes() else { return Ok(()) };
        let (object, place) = (subject.object, classes.pointer);
        let help =
            move || format!("set {} to one of: {}", crate::document::pointer::field_path(place), self.0.shown(object));
        if classes.fields.iter().all(|field| matches!(field.text_or_empty(), Ok(""))) {
            let wording = move |_: &_| Wording::new("no class is set", help());
            let violation = out.add(object.root.follow(place), Scope::default(), wording).because(Basis::Omitted);
            if classes.fields.iter().all(|field| field.written().is_none()) {
                let supply = move |class: String| Repair::adding(Impact::Live, Edit::Set(place.into(), class.into()));
                violation.repaired_by(move |_| Ok(self.0.first(object).map(supply)));
            }
        }
        out.each(classes.fields, |out, field| {
            let class = field.text_or_empty()?;
            if !class.is_empty() && !self.0.contains(object, class)? {
                out.add(field, Scope::key(class), move |_| {
                    Wording::new(format!("the class {} is not allowed", quoted(class)), help())
                });
            }
            Ok(())
        })
    }
}
