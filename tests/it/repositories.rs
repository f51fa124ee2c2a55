//! `check` on what real repositories hold.

use crate::support::Folder;

const POLICY: &str = "rules: [{name: r, hosts: {allowed: ['*.${namespace}.example.com']}, networkPolicy: {egress: {allowedCIDRs: [10.0.0.0/8], forbiddenPorts: [22]}}}]";
const DENIED: &str = "deny host/not-allowed /spec/rules/0/host";

fn site(namespace: &str, host: &str) -> String {
    format!(
        "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata:\n  name: site\n  namespace: {namespace}\nspec:\n  rules:\n    - host: {host}\n"
    )
}

fn bad() -> String {
    site("a", "a.example.org")
}

#[test]
fn a_walk_from_above_a_clone_finds_what_is_committed_though_ignored() {
    let folder = Folder::with_policy(POLICY).with("all/clone/.gitignore", "a.yaml").with("all/clone/a.yaml", bad());
    folder.tool("git -C all/clone init -q").exits(0);
    folder.tool("git -C all/clone add -f a.yaml").exits(0);
    assert_eq!(folder.check("all").exits(1).findings(), [DENIED]);
}

#[test]
fn a_walk_skips_what_is_foreign_and_reports_what_is_broken() {
    let folder = Folder::with_policy(POLICY)
        .with("repo/.gitignore", "ignored/")
        .with("repo/ignored/a.yaml", bad())
        .with("repo/vendor/a.yaml", bad())
        .with("repo/z.yml", bad())
        .with("repo/a.yaml", format!("kind: Ingress\nspec: [\n---\n{}", bad()))
        .with("repo/values.yaml", "ingress: {enabled: true}")
        .with("repo/playbook.yaml", "- hosts: all")
        .with("repo/kustomization.yaml", "resources: []")
        .with("repo/secret.yaml", "\0GITCRYPT\0")
        .with("repo/tsconfig.json", "{\n// note\n\"a\": [1,\n/* b */ }")
        .with("repo/state.json", r#"{"format_version": "1.0", "terraform_version": "1.11.0"}"#)
        .with("repo/chart/templates/service.yaml", "{{- if .Values.on }}\napiVersion: v1\nkind: Service\n{{- end }}")
        .with("repo/release.yaml", "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: a}}");
    let output = folder.check("repo --exclude vendor").exits(2);
    assert_eq!(output.findings(), [DENIED; 2]);
    assert_eq!(output.columns(&["file", "line", "column"]), ["repo/a.yaml 11 7", "repo/z.yml 8 7"]);
    let report = output.json();
    assert_eq!((report["errors"].as_array().unwrap().len(), &report["errors"][0]["file"]), (1, &"repo/a.yaml".into()));
    assert_eq!((&report["summary"]["skipped"], &report["summary"]["notRendered"]), (&7.into(), &1.into()));
    assert_eq!(folder.check("gone.yaml repo/z.yml").exits(2).says("gone.yaml").findings(), [DENIED]);
    folder.check("repo/chart/templates/service.yaml").exits(2).says("helm template");
    folder.check("--as-walked repo/chart/templates/service.yaml repo/secret.yaml").exits(0);
    folder.check("repo/vendor --exclude *.yaml").exits(2).says("holds no");
}

#[test]
fn input_that_holds_nothing_is_no_silent_pass() {
    let pipe = |input: &str| Folder::with_policy(POLICY).pipe(input, "check -p policy.yaml -");
    pipe("---\n# items\n").exits(2).says("is empty");
    pipe("Error: chart not found").says("holds no Kubernetes object");
    for (right, wrong) in [("Ingress", "ingress"), ("Ingress", "Ingres"), ("networking.k8s.io/", ""), ("k8s", "k8")] {
        pipe(&bad().replace(right, wrong)).exits(2).says("did you mean Ingress.networking.k8s.io");
    }
    pipe(&bad().replace("apiVersion: ", "apiVersion:\u{a0}")).exits(2).says("no-break space");
    pipe(&format!("{0}---\n{0}", bad()).replace('\n', "\r")).exits(2).says("CR alone");
    pipe("{apiVersion: v1, kind: List, items: []}").exits(0);
}

#[test]
fn helm_templates_are_refused_and_their_output_is_traced() {
    let folder = Folder::with_policy(POLICY)
        .with("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
        .with("chart/templates/site.yaml", site("a", "{{ .Release.Name }}.example.org"));
    folder.check("chart").exits(2).says("`fleetgate check --render --policy policy.yaml --format json chart`");
    let output = folder.pipe(&folder.tool("helm template chart").stdout, "check -p policy.yaml --format json -");
    assert_eq!(
        output.columns(&["check", "pointer", "source"]),
        ["host/not-allowed /spec/rules/0/host shop/templates/site.yaml"]
    );
}

#[test]
fn kustomizations_give_namespaces_and_name_patches() {
    let folder = Folder::with_policy(POLICY)
        .with("base/kustomization.yaml", "resources: [site.yaml]")
        .with("base/site.yaml", site("", "www.shop.example.com"))
        .with("patches/host.yaml", bad())
        .with(
            "prod/kustomization.yaml",
            "{namespace: shop, resources: [../base], patches: [{path: ../patches/host.yaml}]}",
        );
    folder.tool("git init");
    folder.tool("git add .");
    for paths in [".", "base/site.yaml patches/host.yaml"] {
        let output = folder
            .check(paths)
            .exits(0)
            .says(&format!("`fleetgate check --render --policy policy.yaml --format json {paths}`"));
        assert_eq!(output.json()["notices"].as_array().unwrap().len(), 1);
    }
    folder.write("test/kustomization.yaml", "{namespace: test, resources: [../base]}");
    assert_eq!(folder.check(".").findings(), ["unknown host/not-allowed /metadata"]);
    folder.write("test/kustomization.yaml", "{namespace: test, resources: [a.yaml]}");
    folder.write("test/a.yaml", site("a", "www.a.example.com"));
    assert_eq!(
        folder.check(".").columns(&["namespace", "check", "pointer"]),
        ["test host/not-allowed /spec/rules/0/host"]
    );
}

#[test]
fn a_placeholder_leaves_only_its_own_findings_open() {
    let policy = |cidr: &str| {
        format!(
            "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {{name: p}}\nspec:\n  egress:\n    - ports: [{{port: 22}}]\n      to:\n        - ipBlock:\n            cidr: {cidr}\n"
        )
    };
    let port = "deny networkpolicy/port-forbidden /spec/egress/0/ports/0/port";
    let cidr = |outcome| format!("{outcome} networkpolicy/cidr-not-allowed /spec/egress/0/to/0/ipBlock/cidr");
    for placeholder in ["${NET}", "${NET:=10.0.0.0/8}", "$(NET)", "${{NET}}", "$NET"] {
        let folder = Folder::with_policy(POLICY).with("a.yaml", policy(placeholder));
        assert_eq!(folder.check("a.yaml").findings(), [port, &cidr("unknown")]);
        assert_eq!(folder.check("a.yaml --var NET=8.8.0.0/16").findings(), [port, &cidr("deny")]);
        assert_eq!(folder.check("a.yaml --var NET=10.0.0.0/16").findings(), [port]);
    }
    let key = "nginx.ingress.kubernetes.io/auth-url";
    let folder = Folder::with_policy(&format!("rules: [{{name: r, annotations: {{required: {{{key}: a}}}}}}]"))
        .with("a.yaml", bad().replace("  name:", &format!("  annotations: {{{key}: '${{host}}'}}\n  name:")));
    assert_eq!(
        folder.check("a.yaml").findings(),
        [format!("deny annotation/value-not-allowed /metadata/annotations/{}", key.replace('/', "~1"))]
    );
    folder.check("a.yaml --var host=a").exits(0);
}

#[test]
fn objects_inside_others_are_judged_at_their_own_lines() {
    let indented: String = bad().lines().map(|line| format!("        {line}\n")).collect();
    for head in [
        "apiVersion: kro.run/v1alpha1\nkind: ResourceGraphDefinition\nspec:\n  resources:\n    - template:\n",
        "apiVersion: template.openshift.io/v1\nkind: Template\nmetadata: {}\nobjects:\n    -\n",
    ] {
        let output = Folder::with_policy(POLICY).with("a.yaml", format!("{head}{indented}")).check("a.yaml");
        assert_eq!(
            (output.findings(), output.columns(&["line", "column"])),
            (vec![DENIED.into()], vec!["13 15".into()])
        );
    }
}

#[test]
fn a_baseline_is_the_copy_at_the_same_path_else_the_only_one() {
    let other = |host: &str| site("a", host).replace("name: site", "name: other");
    let folder = Folder::with_policy(POLICY)
        .with("apps/dev/a.yaml", bad())
        .with("apps/prod/a.yaml", site("a", "www.a.example.com"))
        .with("apps/old.yaml", other("a.example.org"));
    for line in [
        "git init",
        "git add .",
        "git -c user.name=t -c user.email=t@example.com commit -m base",
        "cp -r apps old",
        "rm apps/old.yaml",
    ] {
        folder.tool(line);
    }
    for file in ["apps/prod/a.yaml", "apps/test/a.yaml"] {
        folder.write(file, bad());
    }
    folder.write("apps/moved.yaml", other("a.example.org"));
    for baseline in ["git:HEAD", "old"] {
        let rows =
            folder.check(&format!("--baseline {baseline} apps")).columns(&["file", "outcome", "check", "pointer"]);
        let expected = ["dev/a.yaml warn", "moved.yaml warn", "prod/a.yaml deny", "test/a.yaml deny"];
        assert_eq!(rows, expected.map(|row| format!("apps/{row} host/not-allowed /spec/rules/0/host")));
        folder.check(&format!("--baseline {baseline} apps/dev/a.yaml")).exits(0);
    }
    folder.check("--baseline git:gone apps").exits(2).says("fetch that revision");
}
