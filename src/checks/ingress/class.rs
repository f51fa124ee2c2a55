//! Which controller serves an object.

use crate::checks::{Check, Subject};
use crate::document::Read;
use crate::document::pointer::field_path;
use crate::kinds::View;
use crate::model::{Basis, CheckId, Dimension, Edit, Impact, Name, Repair, Scope, Violations, Wording};
use crate::settings::{Field, Form, List, Setting};
use crate::values::text::quoted;
use crate::views::{ClassForm, Classes};

pub(super) const SETTING: Setting = Setting::new(
    "allowedClasses",
    Form::ONE_OR_MORE,
    "The classes that an object may have. For an Istio Gateway, a class is a `KEY=VALUE` of its selector.",
);
pub(super) static ID: CheckId = CheckId::new("ingress/class-not-allowed", &[Dimension::Strings]);

pub(super) struct AllowedClasses(List<String>);

impl AllowedClasses {
    pub(super) fn read(block: Field) -> Option<Self> {
        Some(Self(block.get(&SETTING)?.list()))
    }

    /// Each label narrows the pods that a selector picks, so one that is allowed is enough.
    fn judge_selector<'a>(&'a self, subject: &'a Subject, classes: &Classes, out: &mut Violations<'a>) -> Read<()> {
        let mut labels = Vec::new();
        for label in classes.names()?.into_iter().filter(|label| !label.is_empty()) {
            if self.0.contains(subject, &label)? {
                return Ok(());
            }
            labels.push(label.into_owned());
        }
        labels.sort_unstable();
        let scope = if labels.is_empty() { Scope::default() } else { Scope::named(Name::Labels(labels)) };
        out.add(subject.object.root.follow(classes.pointer), scope, move |scope| {
            let message = match &scope.name {
                Some(Name::Labels(labels)) => {
                    format!("the selector {} has no allowed label", quoted(&labels.join(",")))
                }
                _ => "has no selector, so it takes every gateway's pods".to_owned(),
            };
            Wording::new(message, format!("select by a KEY=VALUE among: {}", self.0.shown(subject)))
        });
        Ok(())
    }
}

impl Check for AllowedClasses {
    fn id(&self) -> &CheckId {
        &ID
    }

    /// It also limits parents, where the rule has no list of those.
    fn effective_in(&self) -> Option<&'static [View]> {
        Some(&[View::Class, View::Parents])
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let Some(classes) = subject.exposure.classes() else { return Ok(()) };
        if classes.form == ClassForm::Selector {
            return self.judge_selector(subject, &classes, out);
        }
        let (object, place) = (subject.object, classes.pointer);
        let help = move || format!("set {} to one of: {}", field_path(place), self.0.shown(subject));
        if classes.fields.iter().all(|field| matches!(field.text_or_empty(), Ok(""))) {
            let field = object.root.follow(place);
            if let ClassForm::Defaulted(class) = classes.form {
                if !self.0.contains(subject, class)? {
                    let message = move || format!("the class {} is not allowed (it is the default)", quoted(class));
                    out.add(field, Scope::key(class), move |_| Wording::new(message(), help())).because(Basis::Omitted);
                }
                return Ok(());
            }
            let wording = move |_: &_| Wording::new("no class is set", help());
            let violation = out.add(field, Scope::default(), wording).because(Basis::Omitted);
            if classes.form == ClassForm::Optional && classes.fields.iter().all(|field| field.written().is_none()) {
                let supply = move |class: String| Repair::adding(Impact::Live, Edit::Set(place.into(), class.into()));
                violation.repaired_by(move |_| Ok(self.0.first(subject).map(supply)));
            }
        }
        out.each(classes.fields, |out, field| {
            let class = field.text_or_empty()?;
            if !class.is_empty() && !self.0.contains(subject, class)? {
                out.add(field, Scope::key(class), move |_| {
                    Wording::new(format!("the class {} is not allowed", quoted(class)), help())
                });
            }
            Ok(())
        })
    }
}
