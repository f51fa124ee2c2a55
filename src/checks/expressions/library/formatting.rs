//! `format`, in the version that Kubernetes has. The `cel` crate has a later one, which writes lists and numbers otherwise.

use cel::Value;

use super::Functions;
use super::conversions::text_of;
use crate::checks::expressions::cost::{self, Size};
use crate::values::text::{hex, is_disruptive};

/// Any longer precision is left to the crate, which refuses it.
const LONGEST_PRECISION: usize = 100;

/// As Go's `%q`.
pub(super) fn go_quoted(text: &str) -> String {
    let escaped =
        |c: char| match "\x07\x08\x0c\n\r\t\x0b\\\"".find(c).and_then(|place| "abfnrtv\\\"".get(place..=place)) {
            Some(letter) => format!("\\{letter}"),
            None if c.is_ascii_control() => format!("\\x{:02x}", u32::from(c)),
            None if is_disruptive(c) || (c.is_whitespace() && c != ' ') => format!("\\u{:04x}", u32::from(c)),
            None => c.to_string(),
        };
    format!("\"{}\"", String::from_iter(text.chars().map(escaped)))
}

/// What `%s` gives.
fn plain(value: &Value) -> Option<String> {
    match value {
        Value::Null => Some("null".to_owned()),
        Value::List(items) => Some(format!("[{}]", items.iter().map(nested).collect::<Option<Vec<_>>>()?.join(", "))),
        Value::Map(map) => {
            let entries = map.map.iter().map(|(key, value)| nested(&key.into()).zip(nested(value)));
            let mut entries = entries.collect::<Option<Vec<_>>>()?;
            entries.sort_unstable();
            Some(format!(
                "{{{}}}",
                Vec::from_iter(entries.iter().map(|(key, value)| format!("{key}:{value}"))).join(", ")
            ))
        }
        _ => text_of(value),
    }
}

/// Inside a list or a map, a value is written as in CEL's source.
fn nested(value: &Value) -> Option<String> {
    let text = match value {
        Value::String(text) => go_quoted(text),
        Value::Bytes(_) => format!("b{}", go_quoted(&text_of(value)?)),
        Value::Float(number) if number.is_finite() => format!("{number:.6}"),
        Value::Float(_) => go_quoted(&text_of(value)?),
        Value::Duration(_) => format!("duration({})", go_quoted(&text_of(value)?)),
        Value::Timestamp(_) => format!("timestamp({})", go_quoted(&text_of(value)?)),
        _ => plain(value)?,
    };
    // A double can take 300 digits, and the text is copied a few times on its way out.
    cost::pay_to_make(Size::of_bytes(4 * text.len())).ok()?;
    Some(text)
}

/// A sign and a magnitude, never a two's complement.
fn integer(value: &Value, verb: char) -> Option<String> {
    let (sign, magnitude) = match value {
        Value::Int(number) => (if *number < 0 { "-" } else { "" }, number.unsigned_abs()),
        Value::UInt(number) => ("", *number),
        Value::Bool(flag) if verb == 'b' => ("", u64::from(*flag)),
        Value::String(text) if verb == 'x' => return Some(hex(text.as_bytes())),
        Value::Bytes(bytes) if verb == 'x' => return Some(hex(bytes)),
        _ => return None,
    };
    Some(match verb {
        'b' => format!("{sign}{magnitude:b}"),
        'o' => format!("{sign}{magnitude:o}"),
        'x' => format!("{sign}{magnitude:x}"),
        _ => format!("{sign}{magnitude}"),
    })
}

/// Kubernetes writes these for an American reader: `1,234.50` and `1.234500×10⁰³`.
fn decimal(value: &Value, verb: char, precision: usize) -> Option<String> {
    let number = match value {
        Value::Float(number) => *number,
        Value::String(text) if matches!(text.as_str(), "NaN" | "Infinity" | "-Infinity") => text.parse().ok()?,
        _ => return None,
    };
    let (sign, magnitude) = (if number < 0.0 { "-" } else { "" }, number.abs());
    let digits = match verb {
        _ if number.is_nan() => "NaN".to_owned(),
        _ if number.is_infinite() => "∞".to_owned(),
        'f' => with_commas(&format!("{magnitude:.precision$}")),
        _ => with_raised_exponent(&format!("{magnitude:.6e}"))?,
    };
    // For `%e` it takes the precision as a width.
    let width = if verb == 'e' { precision } else { 0 };
    Some(format!("{:>width$}", format!("{sign}{digits}")))
}

fn with_commas(number: &str) -> String {
    let (whole, fraction) = number.split_at(number.find('.').unwrap_or(number.len()));
    let groups = Vec::from_iter(whole.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy));
    groups.join(",") + fraction
}

fn with_raised_exponent(number: &str) -> Option<String> {
    let (digits, exponent) = number.split_once('e')?;
    let exponent: i32 = exponent.parse().ok()?;
    let raised = |digit: char| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit.to_digit(10)? as usize);
    let magnitude: String = format!("{:02}", exponent.abs()).chars().filter_map(raised).collect();
    Some(format!("{digits}×10{}{magnitude}", if exponent < 0 { "⁻" } else { "" }))
}

fn format(arguments: &[Value]) -> Option<Value> {
    let [Value::String(template), Value::List(values)] = arguments else { return None };
    let (mut text, mut rest, mut values) = (String::new(), template.as_str(), values.iter());
    while let Some((before, clause)) = rest.split_once('%') {
        text.push_str(before);
        if let Some(after) = clause.strip_prefix('%') {
            text.push('%');
            rest = after;
            continue;
        }
        let (precision, clause) = match clause.strip_prefix('.') {
            Some(clause) => clause.split_at(clause.find(|c: char| !c.is_ascii_digit())?),
            None => ("6", clause),
        };
        let precision = precision.parse().ok().filter(|precision| *precision <= LONGEST_PRECISION)?;
        let (verb, value) = clause.chars().next().zip(values.next())?;
        text.push_str(&match verb {
            's' => plain(value)?,
            'd' | 'b' | 'o' | 'x' => integer(value, verb)?,
            'X' => integer(value, 'x')?.to_ascii_uppercase(),
            'f' | 'e' => decimal(value, verb, precision)?,
            _ => return None,
        });
        rest = &clause[verb.len_utf8()..];
    }
    Some((text + rest).into())
}

pub(super) const OVERRIDES: Functions = &[("format", format)];
