//! Host patterns against wildcards and globs, compared with regular expressions on every short name.

use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use regex::Regex;

use crate::values::{Depth, Host, HostPattern};

/// They are longer and deeper than any pattern below, and `x` is in none.
static NAMES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let labels = ["a", "b", "x", "ab", "ba", "ax", "xa", "bx", "xb", "axb", "bxa", "axa", "xax"];
    let (mut all, mut level) = (Vec::new(), vec!["z".to_owned()]);
    for depth in 0..4 {
        let starts = &labels[..if depth < 3 { labels.len() } else { 3 }];
        level = level.iter().flat_map(|zone| starts.iter().map(move |label| format!("{label}.{zone}"))).collect();
        all.extend(level.clone());
    }
    all
});

fn pattern() -> impl Strategy<Value = String> {
    vec(select(vec!["a", "b", "*", "**", "a*", "*a", "a*b", "*a*"]), 1..=2).prop_map(|labels| labels.join(".") + ".z")
}

fn whole(expression: &str) -> Regex {
    Regex::new(&format!("^(?:{expression})$")).unwrap()
}

fn expression_of(pattern: &str) -> String {
    let label = |label| match label {
        "*" => "[^.]+".to_owned(),
        "**" => ".+".to_owned(),
        _ => str::replace(label, '*', "[^.]*"),
    };
    Vec::from_iter(pattern.split('.').map(label)).join("[.]")
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 150, ..super::seeded() })]

    #[test]
    fn a_host_is_within_patterns_or_overlaps_one_exactly_as_its_names_do(
        written in select(vec!["a.z", "ab.z", "ba.a.z", "*.z", "*.a.z", "a*.z", "*a.z", "a*b.z", "a.*.z"]),
        spans_dots: bool,
        patterns in vec(pattern(), 1..4),
    ) {
        let host = if spans_dots { Host::glob(written) } else { Host::new(written, Depth::OneLabel) };
        let covered = whole(&written.replace('.', "[.]").replace('*', if spans_dots { ".*" } else { "[^.]*" }));
        let names = Vec::from_iter(NAMES.iter().filter(|name| covered.is_match(name)));
        let parsed = Vec::from_iter(patterns.iter().map(|text| HostPattern::parse(text).unwrap()));

        let any = whole(&Vec::from_iter(patterns.iter().map(|text| expression_of(text))).join("|"));
        prop_assert_eq!(host.is_within(&parsed), names.iter().all(|name| any.is_match(name)));
        let first = whole(&expression_of(&patterns[0]));
        prop_assert_eq!(host.overlaps(&parsed[0]), names.iter().any(|name| first.is_match(name)));
    }
}
