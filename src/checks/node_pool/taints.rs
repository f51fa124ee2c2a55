//! The taints that keep other pods off a pool's nodes.

use serde_json::json;

use crate::checks::{Check, Subject, required};
use crate::document::{Node, Read};
use crate::kinds::{Object, node_pool};
use crate::model::{CheckId, Dimension, Edit, Impact, Name, Repair, Scope, Violations, Wording};
use crate::settings::{Field, Form, Setting, Templated};
use crate::values::is_label_value;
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
pub(super) static ID: CheckId = CheckId::new("nodepool/taint-missing", &[Dimension::Strings]);

struct Taint {
    key: String,
    value: Option<Templated<String>>,
    effect: String,
}

pub(super) struct RequiredTaints(Vec<Taint>);

impl RequiredTaints {
    pub(super) fn read(block: Field) -> Option<Self> {
        Some(Self(block.get(&SETTING)?.children().filter_map(Taint::read).collect()))
    }
}

impl Check for RequiredTaints {
    fn id(&self) -> &CheckId {
        &ID
    }

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        out.each(&self.0, |out, taint| taint.judge(subject, out))
    }
}

impl Taint {
    fn read(entry: Field) -> Option<Self> {
        let (key, value) = (entry.get(&KEY)?.text()?, entry.get(&VALUE).and_then(Field::one::<String>));
        required::verify_key(entry, &key);
        if let Some(Templated::Fixed(value)) = &value
            && !is_label_value(value)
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

    fn judge<'a>(&'a self, subject: &'a Subject, out: &mut Violations<'a>) -> Read<()> {
        let object = subject.object;
        let found = self.find(object, "taints")?;
        let value = self.value.as_ref().map(|value| value.resolve(subject)).transpose()?;
        let actual = found.filter(|_| value.is_some()).map(|taint| taint.get("value").text_or_empty()).transpose()?;
        if found.is_some() && actual == value.as_deref().map(String::as_str) {
            return Ok(());
        }
        let value = value.unwrap_or_default();
        let wanted = Name::quoted_taint(&self.key, &value, &self.effect);
        let scope =
            Scope::named(Name::Taint { key: self.key.clone(), value: value.to_string(), effect: self.effect.clone() });
        let repair = move |_: &Scope| Ok(self.repair(subject, found, &value));
        let violation = if let Some(taint) = found {
            let wording = move |_: &_| {
                let message =
                    format!("the taint {} has the value {}", quoted(&self.key), quoted(actual.unwrap_or_default()));
                Wording::new(message, format!("make it {wanted}"))
            };
            out.add(taint.get("value"), scope, wording).repaired_by(repair)
        } else if let Some(startup) = self.find(object, "startupTaints")? {
            out.add(startup, scope, move |_| {
                let message = format!("{wanted} is only a startup taint, which isolates nothing");
                Wording::new(message, "move it to spec.template.spec.taints")
            })
        } else {
            let wording = move |_: &_| {
                Wording::new(format!("the taint {wanted} is missing"), "add it to spec.template.spec.taints")
            };
            out.add(node_pool::node_spec(object).get("taints"), scope, wording).repaired_by(repair)
        };
        violation.replaces_nodes = true;
        Ok(())
    }

    /// `found` is the pool's taint with this key and effect. The CRD refuses an empty value, so that is left out.
    fn repair(&self, subject: &Subject, found: Option<Node>, value: &str) -> Option<Repair> {
        let append = |taint| Edit::Append("/spec/template/spec/taints".into(), taint);
        let edit = match found.map(|taint| format!("{}/value", taint.pointer())) {
            _ if !is_label_value(value) => return None,
            Some(field) if value.is_empty() => Edit::Remove(field),
            Some(field) => Edit::Set(field, value.into()),
            None if value.is_empty() => append(json!({"key": self.key, "effect": self.effect})),
            None => append(json!({"key": self.key, "value": value, "effect": self.effect})),
        };
        let stored = subject.stored_object().and_then(|stored| self.find(&stored, "taints").ok().flatten());
        let restores = Some(stored.is_some_and(|taint| taint.get("value").written().unwrap_or_default() == value));
        Some(Repair { edits: vec![edit], impact: Impact::Nodes, overwrites: found.is_some(), restores })
    }
}
