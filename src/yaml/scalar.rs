//! What an unquoted scalar means.

use crate::document::Content;

/// YAML 1.1 as kubectl resolves it. `None` is a string.
pub(super) fn as_kubectl(text: &str) -> Option<Content<'static>> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Content::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Some(Content::Bool(true)),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Some(Content::Bool(false))
        }
        ".nan" | ".NaN" | ".NAN" => Some(Content::Float(f64::NAN)),
        _ if matches!(text.trim_start_matches(['+', '-']), ".inf" | ".Inf" | ".INF") => {
            Some(Content::Float(f64::INFINITY))
        }
        _ if text.starts_with(|first: char| first.is_ascii_digit() || "+-.".contains(first)) => number(text),
        _ => None,
    }
}

fn number(text: &str) -> Option<Content<'static>> {
    let text = text.replace('_', "").to_ascii_lowercase();
    let digits = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (radix, body) = match digits.split_at_checked(2) {
        Some(("0x", body)) => (16, body),
        Some(("0o", body)) => (8, body),
        Some(("0b", body)) => (2, body),
        _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
    };
    if let Some(magnitude) = u64::from_str_radix(body, radix).ok().filter(|_| !body.starts_with('+')) {
        let value = if text.starts_with('-') { -i128::from(magnitude) } else { i128::from(magnitude) };
        return Some(i64::try_from(value).map_or(Content::Float(value as f64), Content::Integer));
    }
    text.parse().ok().filter(|value: &f64| value.is_finite()).map(Content::number)
}

/// Our own files keep what was written: `no`, `010` and `1.10` are strings there.
pub(super) fn as_setting(text: &str) -> Option<Content<'static>> {
    match text {
        "" | "~" | "null" => Some(Content::Null),
        "true" | "false" => Some(Content::Bool(text == "true")),
        _ => as_kubectl(text).filter(|content| match content {
            Content::Integer(value) => value.to_string() == text,
            Content::Float(value) => value.to_string() == text,
            _ => false,
        }),
    }
}
