//! Which controller serves an Ingress.

use crate::checks::Check;
use crate::kinds::ingress;
use crate::model::{Edit, Impact, Manual, Repair, Violation};
use crate::settings::{Field, Form, Setting};
use crate::values::text::quoted;

pub(super) const SETTING: Setting =
    Setting::new("allowedClasses", Form::ONE_OR_MORE, "The classes that an Ingress may have.");

pub(super) const MANUAL: Manual = Manual {
    id: "ingress/class-not-allowed",
    summary: "An Ingress has a class outside `allowedClasses`, or none.",
    detail: "Both `spec.ingressClassName` and the `kubernetes.io/ingress.class` annotation are judged, \
        because controllers differ in which they follow.",
    repair: "`add` sets the first class, where there is none.",
};

pub(super) fn read(block: Field) -> Option<Check> {
    let allowed = block.get(&SETTING)?.list::<String>();
    Some(Check::new(&MANUAL, move |subject, out| {
        let object = subject.object;
        let help = || format!("set spec.ingressClassName to one of: {}", allowed.shown(object));
        let fields = ingress::class_fields(object);
        if fields.iter().all(|field| matches!(field.text_or_empty(), Ok(""))) {
            let supply =
                |class: String| Repair::adding(Impact::Live, Edit::Set("/spec/ingressClassName".into(), class.into()));
            let repair =
                allowed.first(object).filter(|_| !fields.iter().any(|field| field.written().is_some())).map(supply);
            out.add(Violation::new(&MANUAL, fields[0], "no class is set", help()).repaired_by(repair));
        }
        out.each(&MANUAL, fields, |out, field| {
            let class = field.text_or_empty()?;
            if !class.is_empty() && !allowed.contains(object, class)? {
                out.add(
                    Violation::new(&MANUAL, field, format!("the class {} is not allowed", quoted(class)), help())
                        .about(class),
                );
            }
            Ok(())
        });
        Ok(())
    }))
}
