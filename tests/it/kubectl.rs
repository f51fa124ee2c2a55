//! The same bytes through kubectl and through our reader.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::Value;

use crate::support::{Folder, Output, tool};

const HEAD: &str = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a}\n";

/// Each object's name and spec, or why kubectl refuses the file.
fn by_kubectl(folder: &Folder) -> Result<Vec<Value>, String> {
    let flags = "label --local -f in.yaml read=true -o json".split(' ');
    let output = Output::of(tool("kubectl").current_dir(folder.path("")).env("HOME", folder.path("")).args(flags), "");
    let objects = serde_json::Deserializer::from_str(&output.stdout).into_iter::<Value>();
    if output.status == 0 { Ok(objects.map(Result::unwrap).collect()) } else { Err(output.stderr) }
}

/// An expression sees none, as the API server drops them.
fn without_null_fields(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(without_null_fields).collect(),
        Value::Object(fields) => fields
            .iter()
            .filter(|(_, field)| !field.is_null())
            .map(|(key, field)| (key, without_null_fields(field)))
            .collect(),
        other => other.clone(),
    }
}

/// What kubectl makes of a file, and our report on it. An expression is false for exactly the objects that we read as
/// kubectl does, so each of those is denied.
fn by_both(bytes: &[u8]) -> (Result<Vec<Value>, String>, Output) {
    let folder = Folder::new().with("in.yaml", bytes);
    let expected = by_kubectl(&folder);
    let specs: Value = expected
        .iter()
        .flatten()
        .map(|object| (object["metadata"]["name"].as_str().unwrap(), object["spec"].clone()))
        .collect();
    let present = without_null_fields(&specs);
    let expression = Value::from(format!("object.spec != {present}[object.metadata.name]"));
    let rule = format!(
        "{{name: r, match: {{kinds: [Thing.example.com]}}, expressions: [{{name: same, expression: {expression}}}]}}"
    );
    folder.write("policy.yaml", format!("version: 1\nrules: [{rule}]"));
    (expected, folder.check("in.yaml"))
}

fn is_read_the_same(objects: &[Value], output: &Output) -> bool {
    let denial =
        |object: &Value| format!("{} the expression is not true", object["metadata"]["name"].as_str().unwrap());
    output.columns(&["name", "message"]) == Vec::from_iter(objects.iter().map(denial))
        && output.json()["summary"]["objects"] == objects.len()
}

#[track_caller]
fn assert_same(bytes: impl AsRef<[u8]>) {
    let ((expected, output), shown) = (by_both(bytes.as_ref()), String::from_utf8_lossy(bytes.as_ref()));
    match expected {
        Err(cause) => assert_eq!(output.status, 2, "kubectl refuses {shown:?}: {cause}"),
        Ok(objects) => assert!(is_read_the_same(&objects, &output), "{shown:?} is {objects:?}\n{}", output.stdout),
    }
}

/// Text made of the pieces on which YAML parsers differ. We may refuse what kubectl reads, and may give a notice in
/// place of an error where it refuses, but we never read something else.
#[test]
fn generated_yaml() {
    let keys = [
        "a",
        "b",
        "?a",
        "? a",
        "<<",
        "!!merge <<",
        "&k <<",
        "'<<'",
        "on",
        "\"a\"",
        "a:b",
        "!!str 1",
        "-a",
        "a?",
        "*x ",
        ":a",
    ];
    let colons = [": ", ": ", ": ", ":", " : ", ":\n    "];
    let values = [
        "1",
        "yes",
        "",
        "*x",
        "[*x, *z]",
        "{a: 3}",
        "[a, b,]",
        "::/0",
        "a:b",
        "a:",
        "?a",
        "a?b",
        "[?a]",
        "[a: b]",
        "{a}",
        "{a:}",
        "!!str ",
        "!!null null",
        "!!float 1",
        "! 1",
        "!own 1",
        "&v 1",
        "-",
        "- a",
        "a #b",
        "a#b",
        "'a'#b",
        "@a",
        "\"\\/\"",
        "\"a\n    b\"",
        "|\n     a",
    ];
    let rounds = std::env::var("FLEETGATE_YAML_ROUNDS").map_or(150, |count| count.parse().unwrap());
    let (mut random, mut same, mut faults) = (TestRng::deterministic_rng(RngAlgorithm::ChaCha), 0, Vec::new());
    let mut pick = |choices: &[&'static str]| choices[random.next_u32() as usize % choices.len()];
    for _ in 0..rounds {
        let (entry, before) = ([pick(&keys), pick(&colons), pick(&values)].concat(), pick(&["a: 0", "c: 0"]));
        let spec = match pick(&["flow", "block", "list"]) {
            "flow" => format!(" {{{before}, {entry}}}"),
            "list" => format!(" [{entry}]"),
            _ => format!("\n  {before}\n  {entry}"),
        };
        let (expected, output) =
            by_both(format!("{HEAD}x: &x {{a: 1}}\nz: &z {{a: 2, d: 2}}\nspec:{spec}\n").as_bytes());
        match expected {
            Ok(objects) if is_read_the_same(&objects, &output) => same += 1,
            Err(_) if output.json()["notices"] != serde_json::json!([]) => {}
            _ if output.status == 2 => {}
            expected => {
                faults.push(format!("{spec:?} is {:?}", expected.map(|objects| objects[0]["spec"].to_string())))
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(same > rounds / 5, "only {same} were read");
}

#[test]
fn scalars() {
    let words = "y N yes No ON off True FALSE yEs tRUE ~ null Null nULL 0443 089 0o17 0x1F 0b11 1_000 +1 -0 1e3 1.0 1.50 .5 \
                 1. 1e 0x 1:30 2001-01-01 10.0.0.1 1.2.3 _1 1_ -_1 +.5 1e-2 0O7 0X1f 00 -0x1 = 'yes' \"010\" !!str+1 !!int+\"7\"";
    let items: Vec<_> = words
        .split_whitespace()
        .map(|word| format!("  - {}\n", word.replace("str+", "str ").replace("int+", "int ")))
        .collect();
    assert_same(format!("{HEAD}spec:\n{}", items.concat()));
    assert_same(format!("{HEAD}spec: {{on: a, No: b, 010: c, 1.50: d, 'yes': e}}"));
    for spec in [
        "{~: a}",
        "{[a]: b}",
        ".inf",
        "\"\\x41\\u00e9\\n\"",
        "a\n  b\n\n  c",
        "'it''s'",
        ">-\n  a\n  b\n\n   c\n",
        "|+\n  a\n\n",
        "|\n  a",
    ] {
        assert_same(format!("{HEAD}spec: {spec}"));
    }
}

#[test]
fn duplicate_keys_anchors_and_merges() {
    let anchors = "x: &x {a: 1, b: {c: 1}}\nz: &z {a: 2, d: 2}\n";
    for spec in [
        "{a: {b: 1}, a: {c: 2}}",
        "*x",
        "{a: 0, <<: *x}",
        "{<<: *x, b: {e: 1}}",
        "{<<: [*x, *z]}",
        "{<<: *x, <<: *z}",
        "{'<<': *x}",
        "{<<: 1}",
        "*none",
        "{!!merge <<: *x}",
        "{!!merge '<<': *x}",
        "{! <<: *x}",
        "{!!str <<: *x}",
        "{&key <<: *x, b: {*key : *z}}",
        "{<<: &both [*x, *z]}",
        "{?a: 1, ?<<: *z}",
    ] {
        assert_same(format!("{HEAD}{anchors}spec: {spec}"));
    }
}

#[test]
fn documents_lists_and_json() {
    let thing = |name: &str| {
        format!(
            r#"{{"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {{"name": "{name}"}}, "spec": {{"a": 1, "a": "yes"}}}}"#
        )
    };
    let (a, b) = (thing("a"), thing("b"));
    let files = [
        format!("{a}{b}"),
        format!("{a}\n---\n{b}"),
        format!("# note\n---\n---\n{HEAD}spec: 1\n--- # note\n# only a comment\n---\n{b}\n---\n"),
        format!("{HEAD}spec: |\n  a\n  ---\n  b\n"),
        format!("{HEAD}spec: 1\n...\n---\n{b}"),
        format!("--- {a}"),
        format!("{HEAD}spec: 1\n----\n"),
        format!("{HEAD}spec:\n\ta: 1"),
        format!("apiVersion: v1\nkind: List\nitems: [{a}, {b}]"),
        "apiVersion: example.com/v1\nkind: ThingList\nitems: [{metadata: {name: a}, spec: 1}]".to_owned(),
        format!("apiVersion: v1\nkind: List\nitems: [{{apiVersion: v1, kind: List, items: [{a}]}}]"),
        format!("[{a}]"),
        "apiVersion: example.com/v1\nkind: ThingList\nitems: [{kind: '', apiVersion: 1, metadata: {name: a}, spec: 1}]"
            .to_owned(),
        "apiVersion: example.com/v1\nkind: ThingList\nitems: [{apiVersion: example.com/v1, metadata: {name: a}}]"
            .to_owned(),
        format!("{HEAD}spec: 1\nformat_version: '1.2'\nterraform_version: 1.9.0\nresource_changes: []"),
    ];
    files.iter().for_each(assert_same);
}

#[test]
fn encodings_and_line_ends() {
    let text = format!("{HEAD}spec: |\n  \u{e9}\n  b\n---\n{}spec: [yes]\n", HEAD.replace("name: a", "name: b"));
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_same(&marked);
    assert_same(marked.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_same(marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>());
}
