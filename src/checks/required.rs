//! A required value: of an annotation, a label or a node label.

use std::borrow::Cow;

use crate::document::Read;
use crate::settings::{Field, Form, List, ObjectNames, Pattern, Setting, Templated, unless_absent};
use crate::values::text::quoted;
use crate::values::{is_label_key, is_label_value};

const VALUES: Setting = Setting::new("values", Form::ONE_OR_MORE, "The value must be one of these.");
const PATTERN: Setting = Setting::new("pattern", Form::Scalar, "A regular expression that must match the whole value.");
const DEFAULT: Setting = Setting::new("default", Form::Scalar, "The value that a repair supplies.");
pub(super) const FORM: Form =
    Form::MapOf(&Form::Either(&[Form::Scalar, Form::SCALARS, Form::Fields(&[VALUES, PATTERN, DEFAULT])]));

pub(super) struct Required {
    pub(super) key: String,
    values: Option<List<String>>,
    pattern: Option<Pattern>,
    supply: Option<Templated<String>>,
    is_label: bool,
    uses_namespace_labels: bool,
}

/// Records a mistake unless Kubernetes would take the key.
pub(super) fn verify_key(field: Field, key: &str) {
    if !is_label_key(key) {
        field.mistake(
            format!("{} is no valid key", quoted(key)),
            "write NAME or DOMAIN/NAME, in letters, digits and -_.",
        );
    }
}

impl Required {
    pub(super) fn read_all(map: Field, is_label: bool) -> Vec<Self> {
        let read = |field| {
            let (required, uses_namespace_labels) = map.resolver.noting_labels(|| Self::read(field, is_label));
            Some(Self { uses_namespace_labels, ..required? })
        };
        map.children().filter_map(read).collect()
    }

    fn read(field: Field, is_label: bool) -> Option<Self> {
        let key = field.key()?;
        verify_key(field, &key);
        let required = if field.node.is_map() {
            let pattern = field.get(&PATTERN).and_then(Field::pattern);
            let supply = field.get(&DEFAULT).and_then(Field::one);
            Self {
                key,
                values: field.get(&VALUES).map(Field::list),
                pattern,
                supply,
                is_label,
                uses_namespace_labels: false,
            }
        } else {
            let supply = (!field.value().is_array()).then(|| field.one()).flatten();
            Self { key, values: Some(field.list()), pattern: None, supply, is_label, uses_namespace_labels: false }
        };
        if let Some(Templated::Fixed(value)) = &required.supply {
            if is_label && !is_label_value(value) {
                field.mistake(
                    format!("{} is no valid label value", quoted(value)),
                    "use up to 63 letters, digits and -_.",
                );
            } else if matches!(required.allows(&crate::settings::NoObject, value), Ok(false)) {
                field.mistake(
                    format!("the default {} would not pass", quoted(value)),
                    "make it fit `values` and `pattern`",
                );
            }
        }
        Some(required)
    }

    pub(super) fn takes_any_value(&self) -> bool {
        self.values.is_none() && self.pattern.is_none()
    }

    pub(super) fn allows(&self, object: &dyn ObjectNames, value: &str) -> Read<bool> {
        let fits = |pattern: &Pattern| Read::Ok(unless_absent(pattern.matches(object, value))? == Some(true));
        Ok(self.values.as_ref().map_or(Ok(true), |values| values.contains(object, value))?
            && self.pattern.as_ref().map_or(Ok(true), fits)?)
    }

    /// For an entry that is missing: notes a label that the namespace lacks, without which no value would pass either.
    pub(super) fn note_absent_label(&self, object: &dyn ObjectNames) {
        if self.uses_namespace_labels {
            drop(self.allows(object, ""));
        }
    }

    /// `Err` if the value depends on what the input does not hold.
    pub(super) fn supplied(&self, object: &dyn ObjectNames) -> Read<Option<String>> {
        let Some(supply) = &self.supply else { return Ok(None) };
        let Some(value) = unless_absent(supply.resolve(object))?.map(Cow::into_owned) else { return Ok(None) };
        Ok((self.allows(object, &value)? && (!self.is_label || is_label_value(&value))).then_some(value))
    }

    /// What would pass, as the end of "set KEY".
    pub(super) fn wanted(&self, object: &dyn ObjectNames) -> String {
        let values = self.values.iter().map(|values| match values.as_fixed() {
            Some([only]) => quoted(only),
            _ => format!("one of: {}", values.shown(object)),
        });
        let pattern =
            self.pattern.iter().map(|pattern| format!("a value that matches {}", quoted(&pattern.shown(object))));
        let parts: Vec<_> = values.chain(pattern).collect();
        if parts.is_empty() { "to any value".to_owned() } else { format!("to {}", parts.join(", and ")) }
    }
}
