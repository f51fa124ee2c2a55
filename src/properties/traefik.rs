//! The parser of Traefik's `match` against an evaluator that tries every request of a small universe.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::select;

use crate::kinds::traefik::rule::{Fault, MAX_DEPTH, Rule};

/// No rule names the last host or the last path.
const HOSTS: [&str; 4] = ["a.example.com", "b.example.com", "c.example.com", "other.example.org"];
const PATHS: [&str; 3] = ["/a", "/b", "/other"];
const METHODS: [&str; 2] = ["GET", "PUT"];

/// A host, a path and a method.
type Request = [&'static str; 3];

#[derive(Clone, Debug)]
enum Expression {
    /// It holds if this part of the request has this value.
    Call(usize, &'static str),
    Not(Box<Self>),
    And(Box<Self>, Box<Self>),
    Or(Box<Self>, Box<Self>),
}

/// The calls of one way to satisfy a rule, each with whether it must hold or must fail.
type Branch = Vec<(usize, &'static str, bool)>;

impl Expression {
    fn takes(&self, request: Request) -> bool {
        match self {
            Self::Call(part, value) => request[*part] == *value,
            Self::Not(inner) => !inner.takes(request),
            Self::And(left, right) => left.takes(request) && right.takes(request),
            Self::Or(left, right) => left.takes(request) || right.takes(request),
        }
    }

    /// Every way to make it give `wanted`.
    fn branches(&self, wanted: bool) -> Vec<Branch> {
        match (self, wanted) {
            (Self::Call(part, value), _) => vec![vec![(*part, *value, wanted)]],
            (Self::Not(inner), _) => inner.branches(!wanted),
            (Self::Or(left, right), true) | (Self::And(left, right), false) => {
                [left.branches(wanted), right.branches(wanted)].concat()
            }
            (Self::And(left, right), true) | (Self::Or(left, right), false) => {
                let rights = right.branches(wanted);
                let join = |left: Branch| rights.iter().map(move |right| [&left[..], right].concat());
                left.branches(wanted).into_iter().flat_map(join).collect()
            }
        }
    }

    /// Its text, with parentheses only where it binds less tightly than `needed`.
    fn text(&self, needed: u8, quote: char) -> String {
        let (binding, text) = match self {
            Self::Or(left, right) => (0, format!("{} || {}", left.text(0, quote), right.text(0, quote))),
            Self::And(left, right) => (1, format!("{}&&{}", left.text(1, quote), right.text(1, quote))),
            Self::Not(inner) => (2, format!("!{}", inner.text(2, quote))),
            Self::Call(part, value) => (2, format!("{}({quote}{value}{quote})", ["Host", "Path", "Method"][*part])),
        };
        if binding < needed { format!("({text})") } else { text }
    }
}

fn expressions() -> impl Strategy<Value = Expression> {
    let call =
        |part, values: &'static [&'static str]| select(values).prop_map(move |value| Expression::Call(part, value));
    let calls = prop_oneof![3 => call(0, &HOSTS[..3]), 1 => call(1, &PATHS[..2]), 1 => call(2, &METHODS)];
    calls.prop_recursive(5, 16, 2, |inner| {
        let inner = inner.prop_map(Box::new);
        prop_oneof![
            inner.clone().prop_map(Expression::Not),
            (inner.clone(), inner.clone()).prop_map(|(left, right)| Expression::And(left, right)),
            (inner.clone(), inner).prop_map(|(left, right)| Expression::Or(left, right)),
        ]
    })
}

fn requests() -> impl Iterator<Item = Request> {
    HOSTS
        .into_iter()
        .flat_map(|host| PATHS.into_iter().flat_map(move |path| METHODS.map(|method| [host, path, method])))
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn no_request_is_taken_beyond_what_is_read(expression in expressions(), quote in select(&['`', '"'][..])) {
        let text = expression.text(0, quote);
        let rule = Rule::parse(&text).unwrap();
        for [host, path, _] in requests().filter(|request| expression.takes(*request)) {
            assert!(rule.takes_any_host || rule.hosts.iter().any(|own| own == host), "{text} takes {host}");
            assert!(rule.takes_any_path || rule.paths.iter().any(|(own, _)| own == path), "{text} takes {path}");
        }
    }

    #[test]
    fn a_plain_rule_takes_all_that_is_read(expression in expressions()) {
        let text = expression.text(0, '`');
        let rule = Rule::parse(&text).unwrap();
        for request @ [host, path, _] in requests().filter(|_| rule.is_plain) {
            let has_host = rule.takes_any_host || rule.hosts.iter().any(|own| own == host);
            let has_path = rule.takes_any_path || rule.paths.iter().any(|(own, _)| own == path);
            assert_eq!(expression.takes(request), has_host && has_path, "{text}: {request:?}");
        }
    }

    #[test]
    fn what_is_read_is_what_the_branches_ask_for(expression in expressions()) {
        let text = expression.text(0, '`');
        let rule = Rule::parse(&text).unwrap();
        let hosts_of = |branch: Branch| {
            Vec::from_iter(branch.into_iter().filter(|(part, _, holds)| *part == 0 && *holds).map(|call| call.1))
        };
        let asked: Vec<_> = expression.branches(true).into_iter().map(hosts_of).collect();
        assert_eq!(rule.takes_any_host, asked.iter().any(Vec::is_empty), "{text}");
        assert_eq!(BTreeSet::from_iter(rule.hosts.iter().map(|host| &**host)), BTreeSet::from_iter(asked.concat()));
    }
}

#[test]
fn nesting_ends_at_the_limit() {
    let nested = |depth| format!("{}Host(`a`){}", "!(".repeat(depth), ")".repeat(depth));
    assert_eq!(Rule::parse(&nested(MAX_DEPTH)).unwrap().hosts, ["a"]);
    for depth in [MAX_DEPTH + 1, 1_000_000] {
        assert_eq!(Rule::parse(&nested(depth)), Err(Fault::TooDeep));
    }
    assert_eq!(Rule::parse(&format!("{}Host(`a`)", "!".repeat(1_000_000))).unwrap().hosts, ["a"]);
}
