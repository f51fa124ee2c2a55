//! Kubernetes' `semver` library.

use cel::Value;
use cel::objects::Opaque;
use semver::{BuildMetadata, Version};

use super::{Functions, both, only, opaque, wrap};

/// It has no build metadata, which neither order nor equality heeds.
#[derive(Debug, PartialEq, Eq)]
struct Semver(Version);

impl Opaque for Semver {
    fn runtime_type_name(&self) -> &str {
        "kubernetes.Semver"
    }
}

/// Drops a leading `v` and leading zeros, and supplies a missing minor or patch number.
fn normalised(text: &str) -> Option<String> {
    let without_zeros = |part: &str| match part.trim_start_matches('0') {
        _ if part.len() <= 1 => part.to_owned(),
        rest if rest.starts_with(|c: char| c.is_ascii_digit()) => rest.to_owned(),
        rest => format!("0{rest}"),
    };
    let mut parts = Vec::from_iter(text.strip_prefix('v').unwrap_or(text).splitn(3, '.').map(without_zeros));
    if parts.len() < 3 && parts.last()?.contains(['+', '-']) {
        return None;
    }
    parts.resize(3, "0".to_owned());
    Some(parts.join("."))
}

/// The outer `None` is for arguments of other types, and the inner for text that is no version.
fn parse(arguments: &[Value]) -> Option<Option<Semver>> {
    let text = match arguments {
        [Value::String(text)] | [Value::String(text), Value::Bool(false)] => Some(text.to_string()),
        [Value::String(text), Value::Bool(true)] => normalised(text),
        _ => return None,
    };
    // A number in the pre-release must fit 64 bits too.
    let fits =
        |part: &str| part.is_empty() || part.contains(|c: char| !c.is_ascii_digit()) || part.parse::<u64>().is_ok();
    let version = text.and_then(|text| Version::parse(&text).ok()).filter(|version| version.pre.split('.').all(fits));
    Some(version.map(|version| Semver(Version { build: BuildMetadata::EMPTY, ..version })))
}

fn version(value: &Value) -> Option<&Version> {
    opaque(value).map(|Semver(version)| version)
}

pub(super) const FUNCTIONS: Functions = &[
    ("isSemver", |all| Some(parse(all)?.is_some().into())),
    ("semver", |all| parse(all)?.map(wrap)),
    ("major", |all| Some(Value::Int(version(only(all)?)?.major as i64))),
    ("minor", |all| Some(Value::Int(version(only(all)?)?.minor as i64))),
    ("patch", |all| Some(Value::Int(version(only(all)?)?.patch as i64))),
    ("isLessThan", |all| both(all, version).map(|(a, b)| (a < b).into())),
    ("isGreaterThan", |all| both(all, version).map(|(a, b)| (a > b).into())),
    ("compareTo", |all| both(all, version).map(|(a, b)| Value::Int(a.cmp(b) as i64))),
];

pub(super) fn length(value: &Value) -> Option<usize> {
    version(value).map(|version| version.pre.len())
}
