//! `fleetgate fix` on files.

use std::os::unix::fs::PermissionsExt;

use crate::support::Folder;
use crate::support::objects::node_pool;

const POLICY: &str = "rules: [{name: r, mutate: overwrite, annotations: {required: {tier: 'yes'}, forbidden: [old]}}]";
const HEAD: &str = "apiVersion: networking.k8s.io/v1\nkind: Ingress\n";

#[test]
fn only_the_repair_changes_in_each_style() {
    let edits = [
        (
            "metadata: # a\n    name: 'a' # b\n\n# c\nspec: {}",
            "metadata: # a\n    name: 'a' # b\n    annotations:\n        tier: \"yes\"\n\n# c\nspec: {}",
        ),
        ("metadata: {name: a} # b\n", "metadata: {name: a, annotations: {tier: \"yes\"}} # b\n"),
        (
            "metadata:\n  annotations:\n    old: a\n    tier: 'no' # b\n",
            "metadata:\n  annotations:\n    tier: 'yes' # b\n",
        ),
        ("metadata:\n  annotations: # b\n  name: a\n", "metadata:\n  annotations: # b\n    tier: \"yes\"\n  name: a\n"),
        (
            "metadata:\n  annotations:\n    tier: >- # b\n      a\n",
            "metadata:\n  annotations:\n    tier: \"yes\" # b\n",
        ),
    ];
    let json = |rest: &str| {
        format!(r#"{{"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "metadata": {{"name": "a"{rest}}}}}"#)
    };
    let yaml = edits.map(|(before, after)| [before, after].map(|text| format!("{HEAD}{text}")));
    for [before, after] in yaml.into_iter().chain([[json(""), json(r#", "annotations": {"tier": "yes"}"#)]]) {
        for line_end in ["\n", "\r\n"] {
            let file = |text: &str| format!("{text}\n---\n{text}").replace('\n', line_end);
            let folder = Folder::with_policy(POLICY).with("a.yaml", file(&before));
            for _ in 0..2 {
                folder.run("fix -p policy.yaml a.yaml").exits(0);
                assert_eq!(folder.read("a.yaml"), file(&after));
            }
        }
    }
}

#[test]
fn what_is_not_safe_is_left_whole_and_reported() {
    let shared = "apiVersion: v1\nkind: List\nitems:
- {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: &shared {name: a}}
- {apiVersion: v1, kind: Service, metadata: *shared}";
    let files = [
        (shared.to_owned(), "anchor or alias"),
        (format!("{HEAD}metadata: {{name: a}}\nsops: {{mac: x}}"), "SOPS"),
        (format!("{HEAD}metadata: {{annotations: {{tier: '${{TIER}}'}}}}"), "placeholder"),
    ];
    for (text, cause) in files {
        let folder = Folder::with_policy(POLICY).with("a.yaml", &text);
        folder.run("fix -p policy.yaml --var TIER=no a.yaml").exits(1).says(cause);
        assert_eq!(folder.read("a.yaml"), text);
    }
}

#[test]
fn diff_writes_nothing_and_a_write_keeps_permissions_links_and_encoding() {
    let utf16 =
        |text: &str| format!("\u{feff}{HEAD}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    let (before, after) = ("metadata: {annotations: {}}\n", "metadata: {annotations: {tier: \"yes\"}}\n");
    let folder = Folder::with_policy(POLICY).with("a.yaml", format!("{HEAD}{before}")).with("b.yaml", utf16(before));
    folder.write("patch", folder.run("fix -p policy.yaml --diff a.yaml").stdout);
    folder.tool("git apply patch");
    assert_eq!(folder.read("a.yaml"), format!("{HEAD}{after}"));

    std::fs::set_permissions(folder.path("b.yaml"), PermissionsExt::from_mode(0o640)).unwrap();
    std::os::unix::fs::symlink("b.yaml", folder.path("link.yaml")).unwrap();
    folder.run("fix -p policy.yaml link.yaml").exits(0);
    assert_eq!(std::fs::read(folder.path("b.yaml")).unwrap(), utf16(after));
    assert_eq!(folder.path("b.yaml").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert!(folder.path("link.yaml").is_symlink());
}

#[test]
fn replacing_nodes_needs_its_flag() {
    let policy = "rules: [{name: r, mutate: add, nodePool: {requiredTaints: [{key: a, effect: NoSchedule}]}}]";
    let folder = Folder::with_policy(policy).with("a.json", node_pool("p").to_string());
    let held_back = folder.run("fix -p policy.yaml --format json a.json").exits(1).says("--replace-nodes");
    assert_eq!(held_back.findings(), ["deny nodepool/taint-missing /spec/template/spec"]);
    assert_eq!(folder.read("a.json"), node_pool("p").to_string());
    folder.run("fix -p policy.yaml --replace-nodes a.json").exits(0);
    assert_eq!(folder.check("a.json").findings(), [""; 0]);
}
