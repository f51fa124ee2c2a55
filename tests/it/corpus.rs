//! Other projects' manifests, which are not in this repository. `FLEETGATE_CORPUS` names a folder with
//! `plain/REPOSITORY/`, `siblings/REPOSITORY/` and `templated/`; run these with `--include-ignored`.

use std::collections::BTreeSet;
use std::path::PathBuf;

use crate::cluster::exposure::{COVERS, GROUPS};
use crate::cluster::network;
use crate::support::cluster::Cluster;
use crate::support::objects::network_policy;
use crate::support::{Folder, project};

fn corpus(part: &str) -> PathBuf {
    let folder = std::env::var_os("FLEETGATE_CORPUS").expect("set FLEETGATE_CORPUS to a folder of manifests");
    std::path::absolute(folder).unwrap().join(part)
}

/// Each file's path in the part, and its text.
fn files(part: &str) -> Vec<(String, String)> {
    let paths =
        ignore::WalkBuilder::new(corpus(part)).standard_filters(false).build().map(|entry| entry.unwrap().into_path());
    let read = |path: PathBuf| {
        (path.strip_prefix(corpus(part)).unwrap().display().to_string(), std::fs::read_to_string(&path).unwrap())
    };
    let files: Vec<_> = paths.filter(|path| path.is_file()).map(read).collect();
    assert!(!files.is_empty());
    files
}

fn with_reference_policy() -> Folder {
    Folder::new().with("policy.yaml", std::fs::read(project("benches/data/policy.yaml")).unwrap())
}

fn with_every_exposure_setting() -> Folder {
    Folder::with_policy(&format!(
        "{COVERS}
rules:
  - name: r
    hosts: {{allowed: ['*.example.com'], unique: true}}
    ingress: {{allowedClasses: [a], requireTLS: true, allowedSourceCIDRs: [10.0.0.0/8], allowedDNSTargets: []}}
    certManager: {{requireIssuer: true}}
    service: {{allowedTypes: [ClusterIP], allowedExternalIPs: [], requireInternal: aws}}"
    ))
}

#[test]
#[ignore = "needs FLEETGATE_CORPUS"]
fn plain_files_are_read_and_templates_are_named() {
    let folder = with_reference_policy();
    let output = folder.check(&corpus("plain").display().to_string()).exits(1);
    assert!(output.columns(&["file"]).iter().any(|file| file.contains("+kro/")));
    for (name, text) in files("templated") {
        folder.write("chart/templates/a.yaml", text);
        let said = folder.check("chart/templates/a.yaml").exits(2).stdout;
        assert!(
            said.contains("an unrendered template") && said.contains("fleetgate check --render --policy"),
            "{name}"
        );
    }
}

#[test]
#[ignore = "needs FLEETGATE_CORPUS"]
fn init_fits_each_repository_and_denies_a_wider_object() {
    for repository in std::fs::read_dir(corpus("plain")).unwrap() {
        let path = repository.unwrap().path().display().to_string();
        let folder = Folder::new()
            .with("wide.json", network_policy("new", "wide", "0.0.0.0/0").to_string().replace("443", "80"));
        folder.run(&format!("init {path} -o policy.yaml")).exits(0);
        folder.check(&format!("{path} --fail-on deny")).exits(0);
        let found = folder.check("wide.json").exits(1).findings();
        assert!(found[0].starts_with("deny networkpolicy/cidr-") && found[0].ends_with("/ipBlock/cidr"), "{path}");
    }
}

#[test]
#[ignore = "needs FLEETGATE_CORPUS"]
fn fix_repairs_every_object_and_only_inserts() {
    let policy = "rules: [{name: r, mutate: add, annotations: {required: {example.com/owner: 'yes'}}, nodePool: {requiredTaints: [{key: example.com/fixed, effect: NoSchedule}]}},
                          {name: s, mutate: add, annotations: {required: {example.com/owner: 'yes'}}}]";
    for line_end in ["\n", "\r\n"] {
        let folder = Folder::with_policy(policy);
        let files: Vec<_> = files("plain")
            .into_iter()
            .map(|(name, text)| (format!("in/{name}"), text.replace("\r\n", "\n").replace('\n', line_end)))
            .collect();
        files.iter().for_each(|(name, text)| folder.write(name, text));
        let fix = || {
            folder
                .run("fix -p policy.yaml --replace-nodes --format json --fail-on deny in")
                .exits(0)
                .never_says("not fixed")
        };
        let repairs = fix().columns(&["outcome"]).iter().filter(|outcome| *outcome == "mutated").count();
        println!("{repairs} repairs in {} files", files.len());
        assert!(repairs > 0 && !fix().columns(&["outcome"]).contains(&"mutated".to_owned()));
        for (name, before) in &files {
            let after = folder.read(name);
            let mut rest = after.chars();
            assert!(before.chars().all(|kept| rest.any(|found| found == kept)), "{name} lost text");
            assert_eq!(after.matches('\n').count(), after.matches(line_end).count(), "{name}");
        }
    }
}

#[test]
#[ignore = "needs FLEETGATE_CORPUS"]
fn siblings_are_well_formed_and_init_fits_each_repository() {
    let report = with_every_exposure_setting().check(&corpus("siblings").display().to_string()).exits(1);
    assert!(report.json()["summary"]["judged"].as_u64().unwrap() > 100);
    assert!(!report.columns(&["check"]).contains(&"object/malformed".to_owned()), "{}", report.stdout);
    let entries = std::fs::read_dir(corpus("siblings")).unwrap().map(|entry| entry.unwrap().path());
    for repository in entries.filter(|path| path.is_dir()) {
        let (folder, path) = (Folder::new(), repository.display());
        folder.run(&format!("init {path} -o policy.yaml")).exits(0);
        folder.check(&format!("{path} --fail-on deny")).exits(0).never_says("does not cover");
    }
}

#[test]
#[ignore = "needs FLEETGATE_CORPUS"]
fn real_network_policies_are_well_formed_and_can_be_asked() {
    let side = "allowedCIDRs: [], forbiddenPorts: [22], forbidAllNamespaces: true";
    let rules = format!("rules: [{{name: r, networkPolicy: {{egress: {{{side}}}, ingress: {{{side}}}}}}}]");
    let (folder, path) = (Folder::with_policy(&format!("{}\n{rules}", network::COVERS)), corpus("siblings"));
    let report = folder.check(&path.display().to_string()).exits(1);
    assert!(report.columns(&["kind"]).iter().any(|kind| kind.starts_with("Cilium")));
    assert!(!report.columns(&["check"]).contains(&"object/malformed".to_owned()), "{}", report.stdout);
    for repository in std::fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()) {
        folder.run(&format!("reach {}", repository.display())).exits(0).never_says("may be ignored");
    }
}

#[test]
#[ignore = "needs FLEETGATE_CORPUS"]
fn audit_and_check_agree_on_the_primary_kinds() {
    let kinds = ["NetworkPolicy", "Ingress", "NodePool", "DestinationRule"];
    let groups = ["karpenter.sh", "networking.istio.io_destinationrules"];
    assert_audit_equals_check("plain", &with_reference_policy(), &groups, |object| {
        kinds.iter().any(|kind| object["kind"] == *kind)
    });
}

#[test]
#[ignore = "needs FLEETGATE_CORPUS"]
fn audit_and_check_agree_on_the_siblings() {
    let kinds = ["Gateway", "ListenerSet", "Service", "VirtualService"];
    let bare_placeholder = regex::Regex::new(r"\$[A-Z]").unwrap();
    assert_audit_equals_check("siblings", &with_every_exposure_setting(), &GROUPS, |object| {
        let kind = object["kind"].as_str().unwrap_or_default();
        (kinds.contains(&kind) || kind.contains("Route")) && !bare_placeholder.is_match(&object["spec"].to_string())
    });
}

/// Stores each wanted object that the API server takes, and checks the same ones as files.
fn assert_audit_equals_check(
    part: &str,
    folder: &Folder,
    groups: &[&str],
    is_wanted: impl Fn(&serde_json::Value) -> bool,
) {
    let cluster = Cluster::start();
    cluster.install_crds(groups);
    let texts: String = files(part).into_iter().map(|(_, text)| text + "\n---\n").collect();
    let documents = texts.split("\n---").filter_map(|text| serde_saphyr::from_str::<serde_json::Value>(text).ok());
    let objects = documents.filter(is_wanted);
    let mut stored = 0;
    for (number, mut object) in objects.enumerate() {
        // Repositories repeat names.
        object["metadata"]["name"] = format!("object-{number}").into();
        object["metadata"]["namespace"] =
            if object["kind"] == "NodePool" { serde_json::Value::Null } else { "a".into() };
        // A cluster takes a placeholder as plain text, and `check` does not.
        if !object.to_string().contains("${") && cluster.create(&object).is_ok() {
            folder.write(&format!("in/{number}.json"), object.to_string());
            stored += 1;
        }
    }
    let fields = ["name", "outcome", "check", "pointer", "message"];
    let audit =
        cluster.run("fleetgate", &format!("audit --format json -p {}", folder.path("policy.yaml").display()), "");
    let [audited, checked] =
        [audit, folder.check("in")].map(|output| BTreeSet::from_iter(output.exits(1).columns(&fields)));
    assert_eq!(audited.symmetric_difference(&checked).collect::<Vec<_>>(), [""; 0]);
    println!("{stored} stored objects have the same {} findings", audited.len());
}
