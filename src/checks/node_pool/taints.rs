//! The taints that keep other pods off a pool's nodes.

use serde_json::json;

use crate::checks::{Check, required};
use crate::document::{Node, Read};
use crate::kinds::{Object, node_pool};
use crate::model::{Edit, Impact, Manual, Repair, Subject, Violation};
use crate::settings::{Field, Form, Setting, Templated};
use crate::values::text::quoted;

const KEY: Setting = Setting::new("key", Form::Scalar, "The taint's key.").required();
const VALUE: Setting = Setting::new("value", Form::Scalar, "The taint's value. Without it, any value passes.");
const EFFECT: Setting =
    Setting::new("effect", Form::Choice(&["NoSchedule", "PreferNoSchedule", "NoExecute"]), "The taint's effect.")
        .required();
pub(super) const SETTING: Setting = Setting::new(
    "requiredTaints",
    Form::ListOf(&Form::Fields(&[KEY, VALUE, EFFECT])),
    "Taints that every node must have.",
);

pub(super) const MANUAL: Manual = Manual {
    id: "nodepool/taint-missing",
    summary: "A NodePool lacks a taint of `requiredTaints`, or gives it another value.",
    detail: "A taint is its key and effect. One in `startupTaints` isolates nothing, so it does not count; \
        nor is it repeated in `taints`, which would make the pool unready.",
    repair: "`add` supplies the taint, and `overwrite` corrects its value. Either replaces a running pool's nodes.",
};

struct Taint {
    key: String,
    value: Option<Templated<String>>,
    effect: String,
}

pub(super) fn read(block: Field) -> Option<Check> {
    let taints: Vec<_> = block.get(&SETTING)?.children().filter_map(Taint::read).collect();
    Some(Check::new(&MANUAL, move |subject, out| {
        out.judge_each(&MANUAL, &taints, |taint| taint.judge(subject));
        Ok(())
    }))
}

impl Taint {
    fn read(entry: Field) -> Option<Self> {
        let (key, value) = (entry.get(&KEY)?.text()?, entry.get(&VALUE).and_then(Field::one::<String>));
        required::verify_key(entry, &key);
        if let Some(Templated::Fixed(value)) = &value
            && !required::is_label_value(value)
        {
            entry.mistake(format!("{} is no valid taint value", quoted(value)), "use up to 63 letters, digits and -_.");
        }
        Some(Self { key, value, effect: entry.get(&EFFECT)?.literal().into_owned() })
    }

    /// A taint that cannot be read matters only if no other is the one.
    fn find<'a>(&self, object: &Object<'a>, list: &str) -> Read<Option<Node<'a>>> {
        let mut not_found = Ok(None);
        for taint in node_pool::node_spec(object).get(list).items()? {
            let is = |field: &str, wanted: &str| taint.get(field).text_or_empty().map(|text| text == wanted);
            match (is("key", &self.key), is("effect", &self.effect)) {
                (Ok(true), Ok(true)) => return Ok(Some(taint)),
                (Ok(false), _) | (_, Ok(false)) => {}
                (Err(gap), _) | (_, Err(gap)) => not_found = Err(gap),
            }
        }
        not_found
    }

    fn judge(&self, subject: &Subject) -> Read<Option<Violation>> {
        let object = subject.object;
        let found = self.find(object, "taints")?;
        let value = self.value.as_ref().map(|value| value.resolve(object)).transpose()?;
        let actual = found.filter(|_| value.is_some()).map(|taint| taint.get("value").text_or_empty()).transpose()?;
        if found.is_some() && actual == value.as_deref().map(String::as_str) {
            return Ok(None);
        }
        let value = value.as_deref().map_or("", String::as_str);
        let wanted = quoted(&format!("{}{}{value}:{}", self.key, if value.is_empty() { "" } else { "=" }, self.effect));
        let (violation, repair) = if let Some(taint) = found {
            let message =
                format!("the taint {} has the value {}", quoted(&self.key), quoted(actual.unwrap_or_default()));
            let path = format!("{}/value", taint.pointer());
            // The CRD refuses an empty value.
            let edit = if value.is_empty() { Edit::Remove(path) } else { Edit::Set(path, value.into()) };
            let violation = Violation::new(&MANUAL, taint.get("value"), message, format!("make it {wanted}"));
            (violation, Some(Repair::overwriting(Impact::Nodes, vec![edit])))
        } else if let Some(startup) = self.find(object, "startupTaints")? {
            let message = format!("{wanted} is only a startup taint, which isolates nothing");
            (Violation::new(&MANUAL, startup, message, "move it to spec.template.spec.taints"), None)
        } else {
            let taint = match value {
                "" => json!({"key": self.key, "effect": self.effect}),
                value => json!({"key": self.key, "value": value, "effect": self.effect}),
            };
            let list = node_pool::node_spec(object).get("taints");
            let violation = Violation::new(
                &MANUAL,
                list,
                format!("the taint {wanted} is missing"),
                "add it to spec.template.spec.taints",
            );
            (violation, Some(Repair::adding(Impact::Nodes, Edit::Append("/spec/template/spec/taints".into(), taint))))
        };
        let stored = subject.stored_object().and_then(|stored| self.find(&stored, "taints").ok().flatten());
        let restores = Some(stored.is_some_and(|taint| taint.get("value").written().unwrap_or_default() == value));
        let repair = repair.filter(|_| required::is_label_value(value)).map(|repair| Repair { restores, ..repair });
        Ok(Some(violation.about(&self.key).keyed(wanted).repaired_by(repair)))
    }
}
