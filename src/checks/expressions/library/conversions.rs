//! The conversions in which the `cel` crate differs from Kubernetes.

use std::sync::LazyLock;

use cel::Value;

use super::{Functions, Whole, addresses, is_whole, only, text, whole};
use crate::checks::expressions::dialect::{AS_DURATION, IN_UTC};

/// As Go's `%g`: the shortest digits, with an exponent for very small and for large numbers.
fn double_text(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((_, -4..=5)) => number.to_string(),
        Some((digits, exponent)) => format!("{digits}e{exponent:+03}"),
        None if number.is_nan() => "NaN".to_owned(),
        None => if number > 0.0 { "+Inf" } else { "-Inf" }.to_owned(),
    }
}

/// What `string` gives, for the types that it takes.
pub(super) fn text_of(value: &Value) -> Option<String> {
    Some(match value {
        Value::String(text) => text.to_string(),
        Value::Bytes(bytes) => String::from_utf8(bytes.to_vec()).ok()?,
        Value::Bool(flag) => flag.to_string(),
        Value::Int(number) => number.to_string(),
        Value::UInt(number) => number.to_string(),
        Value::Float(number) => double_text(*number),
        Value::Duration(length) => format!("{}s", length.num_seconds() as f64 + f64::from(length.subsec_nanos()) / 1e9),
        Value::Timestamp(time) => {
            let fraction = format!(".{:09}", time.timestamp_subsec_nanos());
            let zone =
                if time.offset().local_minus_utc() == 0 { "Z".to_owned() } else { time.format("%:z").to_string() };
            format!(
                "{}{}{zone}",
                time.format("%Y-%m-%dT%H:%M:%S"),
                fraction.trim_end_matches('0').trim_end_matches('.')
            )
        }
        _ => return None,
    })
}

fn flag_of(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

/// Anything but a timestamp stays as it is.
fn in_utc(value: &Value) -> Value {
    if let Value::Timestamp(time) = value { Value::Timestamp(time.to_utc().fixed_offset()) } else { value.clone() }
}

/// A duration's text as the crate spells it, if all of it is one. Anything but text stays as it is.
fn as_duration(value: &Value) -> Option<Value> {
    static DURATION: Whole =
        LazyLock::new(|| whole("-?(0|(([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?(ns|us|ms|s|m|h))+)"));
    let Some(text) = text(value) else { return Some(value.clone()) };
    let text = text.strip_prefix('+').unwrap_or(text).replace(['µ', 'μ'], "u");
    is_whole(&DURATION, &text).then(|| text.into())
}

pub(super) const FUNCTIONS: Functions =
    &[(IN_UTC, |all| only(all).map(in_utc)), (AS_DURATION, |all| as_duration(only(all)?))];

pub(super) const OVERRIDES: Functions = &[
    ("string", |all| only(all).and_then(|value| text_of(value).or_else(|| addresses::shown(value))).map(Value::from)),
    ("bool", |all| flag_of(text(only(all)?)?).map(Value::Bool)),
    ("int", |all| if let [Value::Duration(length)] = all { length.num_nanoseconds().map(Value::Int) } else { None }),
];
