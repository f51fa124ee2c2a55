//! The same bytes through kubectl and through our reader.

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

/// An expression is false for exactly the objects that we read as kubectl does, so each must be denied.
#[track_caller]
fn assert_same(bytes: impl AsRef<[u8]>) {
    let (folder, shown) = (Folder::new().with("in.yaml", &bytes), String::from_utf8_lossy(bytes.as_ref()));
    let expected = by_kubectl(&folder);
    let specs: Value = expected
        .iter()
        .flatten()
        .map(|object| (object["metadata"]["name"].as_str().unwrap(), object["spec"].clone()))
        .collect();
    // An expression sees no null fields, as the API server drops them.
    let mut present = serde_json::json!({});
    json_patch::merge(&mut present, &specs);
    let expression = Value::from(format!("object.spec != {present}[object.metadata.name]"));
    let rule = format!(
        "{{name: r, match: {{kinds: [Thing.example.com]}}, expressions: [{{name: same, expression: {expression}}}]}}"
    );
    folder.write("policy.yaml", format!("version: 1\nrules: [{rule}]"));
    let output = folder.check("in.yaml");
    match expected {
        Err(cause) => assert_eq!(output.status, 2, "kubectl refuses {shown:?}: {cause}"),
        Ok(objects) => {
            let expected: Vec<_> = objects
                .iter()
                .map(|object| format!("{} the expression is not true", object["metadata"]["name"].as_str().unwrap()))
                .collect();
            assert_eq!(output.columns(&["name", "message"]), expected, "{shown:?} is {present}\n{}", output.stdout);
            assert_eq!(output.json()["summary"]["objects"], objects.len());
        }
    }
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
