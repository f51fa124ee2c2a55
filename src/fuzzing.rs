//! What the targets in `fuzz/` run. Each panics where the product is wrong. No release holds this module.
#![allow(clippy::unwrap_used)]

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use crate::document::{Document, JsonReader};
use crate::kinds::network::calico::selector::{self, SelectorError, Words};
use crate::kinds::traefik::rule::{Fault, Rule};
use crate::manifests::fix::rewrite;
use crate::manifests::{Inputs, Origin, ReadOptions, SourceFile};
use crate::model::Edit;
use crate::policy::Policy;
use crate::values::{Addresses, Cidr, Depth, Duration, Glob, Host, HostPattern, Ports, Quantity};
use crate::views::{Answer, Formula, Label, LabelValue};
use crate::webhook::decide_offline;
use crate::yaml::{self, Dialect};

static EVERY_CHECK: LazyLock<Policy> =
    LazyLock::new(|| Policy::load("policy.yaml", include_str!("../fuzz/policy.yaml"), &|_| Ok(Vec::new())).unwrap());

/// The envelope and the views. A patch applies, and its result needs no second one.
pub fn review(body: &[u8]) {
    let policy = EVERY_CHECK.cluster(None).unwrap();
    str::from_utf8(body).into_iter().for_each(json);
    decide_offline(policy, false, body);
    let Some(reply) = decide_offline(policy, true, body) else { return };
    assert_eq!(reply["response"]["allowed"], true);
    let (Some(patch), Ok(mut review)) = (reply["response"]["patch"].as_str(), serde_json::from_slice::<Value>(body))
    else {
        return;
    };
    // An API server sends no repeated keys, and readers differ on them.
    if decide_offline(policy, true, review.to_string().as_bytes()).as_ref() == Some(&reply) {
        let patch: json_patch::Patch = serde_json::from_slice(&BASE64_STANDARD.decode(patch).unwrap()).unwrap();
        json_patch::patch(&mut review["request"]["object"], &patch).unwrap();
        let second = decide_offline(policy, true, review.to_string().as_bytes()).unwrap();
        assert_eq!(second["response"].get("patch"), None);
    }
}

/// Our reader takes the JSON that `serde_json` takes and no other, and reads the same from it.
pub(crate) fn json(text: &str) {
    let (read, skipped) = (Document::from_json(text), JsonReader::whole(text, JsonReader::skip));
    if serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
        assert!(read.is_err() && skipped.is_err());
    }
    if let Ok(value) = serde_json::from_str::<Value>(text) {
        assert_eq!(skipped.unwrap(), text.trim());
        assert_eq!(read.unwrap().root().to_value(), Document::from_value(&value).root().to_value());
    }
}

/// The loader. What follows a NUL is the text of every source.
pub fn policy(text: &str) {
    let (text, source) = text.split_once('\0').unwrap_or((text, ""));
    match Policy::load("policy.yaml", text, &|_| Ok(vec![source.to_owned()])) {
        Ok(policy) => {
            if let Some(rendered) = policy.rendered {
                let text = yaml::emit::Layout::COMPACT.lines(&rendered).join("\n");
                Policy::load("rendered.yaml", &text, &|_| Err(String::new())).unwrap();
            }
        }
        Err(error) => {
            assert!(!error.to_string().contains('\n'));
            crate::report::text::Printer::new(&mut std::io::sink(), false).mistakes(&error).unwrap();
        }
    }
}

/// The value parsers, and that what we print reads back the same.
pub fn values(text: &str) {
    let (first, second) = text.split_once(' ').unwrap_or((text, text));
    let _ = (Quantity::parse(first), Duration::parse(first));
    if let Cidr::Valid(block) = Cidr::parse_or_address(first) {
        assert_eq!(Addresses::from(block).blocks().collect::<Vec<_>>(), [block.trunc()]);
    }
    if let Some(ports) = Ports::parse(first) {
        assert_eq!(ports.spelled().map(|text| Ports::parse(&text)).collect::<Vec<_>>(), [Some(ports)]);
    }
    if let Ok(pattern) = HostPattern::parse(first) {
        for host in [Depth::OneLabel, Depth::Any].map(|depth| Host::new(second, depth)) {
            assert!(!host.is_within(std::slice::from_ref(&pattern)) || host.overlaps(&pattern));
        }
    }
    assert!(first.contains('\0') || Glob::new(first).matches(&first.replace('*', second)));
    let written = format!("a: {}", yaml::emit::string(text));
    assert_eq!(yaml::read_one(&written, Dialect::Kubectl).unwrap().root().to_value(), json!({"a": text}));
}

/// Traefik's `match`. Negating a rule twice changes nothing, and a branch with no host always takes every host.
pub fn traefik(text: &str) {
    let Ok(rule) = Rule::parse(text) else { return };
    assert!(rule.takes_any_host || !rule.hosts.is_empty());
    assert!(rule.takes_any_path || !rule.paths.is_empty());
    // The line break ends a comment. Only the limit on depth may refuse the added parentheses.
    match Rule::parse(&format!("!!({text}\n)")) {
        Ok(same) => assert_eq!(same, rule),
        Err(fault) => assert_eq!(fault, Fault::TooDeep),
    }
    assert!(Rule::parse(&format!("{text}\n|| Method(`GET`)")).unwrap().takes_any_host);
}

/// Calico's selectors. One that parses holds or fails on known labels, and its negation does the opposite.
pub fn calico(text: &str) {
    let words = Words { label: &|key| Label::Own(key.to_owned()), all: Formula::TRUE, global: Formula::FALSE };
    let Ok(formula) = selector::parse(text, &words) else { return };
    let negated = match selector::parse(&format!("!({text})"), &words) {
        Ok(negated) => negated,
        // Only the limit on depth, or a blank selector, may refuse the added parentheses.
        Err(error) => return assert!(error == SelectorError::TooDeep || text.trim().is_empty()),
    };
    for value in [LabelValue::Absent, LabelValue::Unlisted, LabelValue::Is("x")] {
        let answers = [&formula, &negated].map(|formula| formula.answer(&|_| value));
        assert!(answers == [Answer::Yes, Answer::No] || answers == [Answer::No, Answer::Yes]);
    }
}

/// Reading manifests, and `fix`: the whole file reads back with only that document changed.
pub fn fix(text: &str) {
    let inputs = Inputs::of(vec![SourceFile::new("a.yaml", Origin::Stream, text.to_owned())]);
    inputs.visit(&ReadOptions { visits_all: true, ..ReadOptions::default() }, &|_| {}, |_| ());
    let edits = [
        Edit::Set("/metadata/annotations/a".into(), "yes".into()),
        Edit::Remove("/metadata/labels/b".into()),
        Edit::Append("/spec/c".into(), json!({"d": [1]})),
    ];
    let read = |text: &str| -> Vec<Option<Value>> {
        let documents = yaml::split(text).into_iter().map(|chunk| chunk.ok()?.read(Dialect::Kubectl).ok()?);
        documents.map(|document| Some(document?.root().to_value())).collect()
    };
    for (at, chunk) in yaml::split(text).into_iter().enumerate().take(3) {
        let Some(splice) =
            chunk.ok().and_then(|chunk| rewrite(text, chunk, &edits.each_ref().map(|edit| ("", edit))).ok())
        else {
            continue;
        };
        let mut expected = read(text);
        Edit::apply_all(&edits, expected[at].as_mut().unwrap()).unwrap();
        assert_eq!(read(&crate::manifests::fix::spliced(text, 0, vec![splice]).unwrap()), expected);
    }
}

#[test]
fn kept_inputs_pass() {
    let targets: [fn(&str); 6] = [|text| review(text.as_bytes()), policy, values, traefik, calico, fix];
    for (name, target) in ["review", "policy", "values", "traefik", "calico", "fix"].into_iter().zip(targets) {
        for file in std::fs::read_dir(format!("{}/fuzz/inputs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap() {
            target(&std::fs::read_to_string(file.unwrap().path()).unwrap());
        }
    }
}
