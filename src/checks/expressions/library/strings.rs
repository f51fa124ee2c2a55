//! Searches from an offset outside a text, which Kubernetes answers and the `cel` crate refuses.

use cel::Value;

use super::Functions;

fn search_outside(arguments: &[Value]) -> Option<Value> {
    let [Value::String(text), Value::String(wanted), Value::Int(offset)] = arguments else { return None };
    if wanted.is_empty() {
        return Some(Value::Int(*offset));
    }
    (usize::try_from(*offset).ok()? >= text.chars().count()).then_some(Value::Int(-1))
}

pub(super) const OVERRIDES: Functions = &[("indexOf", search_outside), ("lastIndexOf", search_outside)];
