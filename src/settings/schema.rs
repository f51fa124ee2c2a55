//! A form as JSON Schema, for editors.

use serde_json::{Value, json};

use super::Form;

pub(crate) fn json_schema(title: &str, form: &Form) -> Value {
    with(json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": title}), form)
}

fn with(mut schema: Value, form: &Form) -> Value {
    if let (Some(schema), Value::Object(rest)) = (schema.as_object_mut(), describe(form)) {
        schema.extend(rest);
    }
    schema
}

fn describe(form: &Form) -> Value {
    match form {
        Form::Scalar => json!({"type": ["string", "number", "boolean"]}),
        Form::Flag => json!({"type": "boolean"}),
        Form::Choice(choices) => {
            let typed = |choice: &&str| choice.parse::<i64>().map_or_else(|_| json!(choice), Value::from);
            json!({"enum": choices.iter().map(typed).collect::<Value>()})
        }
        Form::VariableChoice(choices) => json!({"anyOf": [{"enum": choices}, {"type": "string", "pattern": "\\$\\{"}]}),
        Form::Fields(settings) => {
            let described = settings.iter().map(|s| (s.key, with(json!({"description": s.doc}), &s.form)));
            let mut schema =
                json!({"type": "object", "additionalProperties": false, "properties": described.collect::<Value>()});
            let required: Vec<_> =
                settings.iter().filter(|setting| setting.is_required).map(|setting| setting.key).collect();
            if !required.is_empty() {
                schema["required"] = json!(required);
            }
            schema
        }
        Form::ListOf(item) => json!({"type": "array", "items": describe(item)}),
        Form::MapOf(value) => json!({"type": "object", "additionalProperties": describe(value)}),
        Form::Either(forms) => json!({"anyOf": forms.iter().map(describe).collect::<Value>()}),
        Form::Any => json!({}),
    }
}
