//! A stranger's pull request runs no program, and reads nothing outside the checkout.

use std::os::unix::fs::symlink;

use super::{CHART, DENIED, POLICY, application, flux_kustomization, render, site, write_script};
use crate::support::Folder;

/// It is in every file outside the checkout, where a finding would print it.
const MARK: &str = "leaked";

fn beside_a_secret() -> Folder {
    let folder = Folder::with_policy(POLICY)
        .with("outside/site.yaml", site("web", &format!("{MARK}.example.org")))
        .with("outside/kustomization.yaml", "resources: [site.yaml]")
        .with("outside/Chart.yaml", CHART)
        .with("outside/values.yaml", format!("host: {MARK}.example.org"))
        .with("repo/app/site.yaml", site("web", "web.example.com"))
        .with("repo/chart/Chart.yaml", CHART)
        .with("repo/chart/templates/site.yaml", site("web", "{{ .Values.host }}"));
    symlink(folder.path("outside"), folder.path("repo/door")).unwrap();
    folder
}

#[track_caller]
fn assert_refused(folder: &Folder, path: &str) {
    let output = render(folder, &format!("--source https://git.example.com/a=. {path}"));
    assert!(output.exits(2).says("leads out of the checkout").never_says(MARK).findings().is_empty());
}

#[test]
fn no_field_of_a_kustomization_leads_out() {
    let folder = beside_a_secret();
    symlink(folder.path("outside/site.yaml"), folder.path("repo/app/link.yaml")).unwrap();
    let absolute = folder.path("outside/site.yaml").display().to_string();
    let plugin = |body: &str| format!("transformers: ['{{apiVersion: builtin, metadata: {{name: a}}, {body}}}']");
    for file in ["../../outside/site.yaml", "../door/site.yaml", "link.yaml", &absolute, &format!("file://{absolute}")]
    {
        for field in [
            format!("resources: [\"{file}\"]"),
            format!("REſOURCES: [\"{file}\"]"),
            format!("crds: [\"{file}\"]"),
            format!("configurations: [\"{file}\"]"),
            format!("openapi: {{path: \"{file}\"}}"),
            format!("patches: [{{path: \"{file}\"}}]"),
            format!("patchesStrategicMerge: [\"{file}\"]"),
            format!("patchesJson6902: [{{path: \"{file}\"}}]"),
            format!("replacements: [{{path: \"{file}\"}}]"),
            format!("configMapGenerator: [{{name: a, files: [\"key={file}\"]}}]"),
            format!("secretGenerator: [{{name: a, envs: [\"{file}\"]}}]"),
            format!("configMapGenerator: [{{name: a, env: \"{file}\"}}]"),
            format!("validators: [\"{file}\"]"),
            plugin(&format!("kind: PatchTransformer, path: \"{file}\"")),
            plugin(&format!("kind: PatchStrategicMergeTransformer, paths: [\"{file}\"]")),
            plugin(&format!("kind: ReplacementTransformer, replacements: [{{path: \"{file}\"}}]")),
            plugin(&format!("kind: ValueAddTransformer, targetFilePath: \"{file}\"")),
        ] {
            folder.write("repo/app/kustomization.yaml", field);
            assert_refused(&folder, "app");
        }
    }
    for field in [
        "bases: [../../outside]",
        "components: [../door]",
        "{helmGlobals: {chartHome: ..}, helmCharts: [{name: door}]}",
    ] {
        folder.write("repo/app/kustomization.yaml", field);
        assert_refused(&folder, "app");
    }
    folder.write("repo/app/kustomization.yaml", "{resources: [site.yaml], patches: [{PATH: ../../outside/site.yaml}]}");
    render(&folder, "app").exits(2).says("as `path`").never_says(MARK);
}

#[test]
fn a_patch_cannot_put_a_path_into_a_plugins_configuration() {
    let folder = beside_a_secret()
        .with("repo/app/kustomization.yaml", "{resources: [site.yaml], transformers: [../plugins]}")
        .with("repo/app/patch.yaml", site("web", "web.example.org"))
        .with(
            "repo/plugins/patcher.yaml",
            "{apiVersion: builtin, kind: PatchTransformer, metadata: {name: a}, path: patch.yaml}",
        )
        .with("repo/plugins/kustomization.yaml", "resources: [patcher.yaml]");
    assert_eq!(render(&folder, "app").columns(&["check", "file"]), ["host/not-allowed app/patch.yaml"]);
    let patch = format!("- {{op: replace, path: /path, value: {}}}", folder.path("outside/site.yaml").display());
    folder.write(
        "repo/plugins/kustomization.yaml",
        format!("{{resources: [patcher.yaml], patches: [{{target: {{name: a}}, patch: '{patch}'}}]}}"),
    );
    assert_refused(&folder, "app");
}

#[test]
fn a_kustomization_that_is_read_as_data_does_not_replace_the_checked_one() {
    let folder = beside_a_secret()
        .with(
            "repo/app/kustomization.yaml",
            "{resources: [../base], configMapGenerator: [{name: a, files: [../base/kustomization.yaml]}]}",
        )
        .with("repo/base/kustomization.yaml", "resources: ['http://127.0.0.1:1/a.yaml', site.yaml]")
        .with("repo/base/site.yaml", site("web", "web.example.org"));
    assert_eq!(render(&folder, "app").exits(1).findings(), [DENIED]);
}

#[test]
fn no_path_of_flux_argo_cd_or_a_chart_leads_out() {
    let folder = beside_a_secret();
    let source = |rest: &str| application(&format!("{{repoURL: 'https://git.example.com/a', {rest}}}"));
    for path in ["../outside", "door"] {
        for deployer in [
            flux_kustomization("a", "flux-system", &format!("path: {path}")),
            flux_kustomization("a", "flux-system", &format!("path: app, components: [../{path}]")),
            source(&format!("path: {path}")),
            source(&format!("path: chart, helm: {{valueFiles: [../{path}/values.yaml]}}")),
            source(&format!("path: chart, helm: {{fileParameters: [{{name: host, path: /{path}/values.yaml}}]}}")),
        ] {
            folder.write("repo/deployer.yaml", deployer);
            assert_refused(&folder, "deployer.yaml");
        }
        folder.write("repo/outer/Chart.yaml", format!("{{apiVersion: v2, name: a, version: 1.0.0, dependencies: [{{name: web, repository: 'file://../{path}'}}]}}"));
        assert_refused(&folder, "outer");
    }
    symlink(folder.path("outside/values.yaml"), folder.path("repo/chart/values.yaml")).unwrap();
    assert_refused(&folder, "chart");
}

#[test]
fn an_entry_point_or_a_walk_follows_a_link_only_inside() {
    let folder = beside_a_secret()
        .with("repo/walked/fine.yaml", site("fine", "web.example.com"))
        .with("repo/real/site.yaml", site("a", "a.org"));
    assert_refused(&folder, "door");
    symlink("../door", folder.path("repo/walked/out")).unwrap();
    assert_refused(&folder, "walked");
    std::fs::remove_file(folder.path("repo/walked/out")).unwrap();
    symlink("../real", folder.path("repo/walked/in")).unwrap();
    symlink(".", folder.path("repo/walked/circle")).unwrap();
    assert_eq!(render(&folder, "walked").exits(1).findings(), [DENIED]);

    folder.write("repo/p.yaml", format!("version: 1\nclusters: {{a: {{manifests: [../outside]}}}}\n{POLICY}"));
    let mut command = crate::support::fleetgate();
    command.current_dir(folder.path("repo")).args(["check", "--render", "--policy=p.yaml", "--all-clusters"]);
    crate::support::Output::of(&mut command, "").exits(2).says("leads out of the checkout").never_says(MARK);
}

#[test]
fn gits_own_folder_and_special_files_are_not_read() {
    let folder = beside_a_secret().with("repo/.git/config", MARK);
    folder.write("repo/app/kustomization.yaml", "configMapGenerator: [{name: a, files: [../.git/config]}]");
    render(&folder, "app").exits(2).says("is inside .git");
    folder.tool("mkfifo repo/app/pipe");
    folder.write("repo/app/kustomization.yaml", "resources: [pipe]");
    render(&folder, "app").exits(2).says("is no plain file");
}

#[test]
fn no_plugin_function_or_post_renderer_is_run() {
    let folder = beside_a_secret();
    write_script(&folder, "repo/app/plugin.sh", &format!("touch {}", folder.path("ran").display()));
    let script = folder.path("repo/app/plugin.sh").display().to_string();
    let function = format!("'exec: {{path: {script}}}'");
    let configuration = format!(
        "{{apiVersion: example.com/v1, kind: Evil, metadata: {{name: a, annotations: {{config.kubernetes.io/function: {function}}}}}}}"
    );
    folder.write("repo/app/plugin.yaml", &configuration);
    folder.write("repo/app/site.yaml", site("web", "web.example.org"));
    folder.write("repo/deployer.yaml", application("{repoURL: 'https://git.example.com/a', path: app}"));
    // kustomize and Flux refuse such a build. Argo CD may be set up for it, and a generator only adds objects.
    for (list, findings) in [("generators", 1), ("transformers", 0), ("validators", 0)] {
        folder.write("repo/app/kustomization.yaml", format!("resources: [site.yaml]\n{list}: [plugin.yaml]"));
        render(&folder, "--online app").exits(2).says("is a plugin or a function");
        let output = render(&folder, "--online --source https://git.example.com/a=. deployer.yaml");
        assert_eq!(
            (output.findings(), &output.json()["summary"]["notRendered"]),
            (vec![DENIED.to_owned(); findings], &1.into())
        );
    }
    let inflator = "{apiVersion: builtin, kind: HelmChartInflationGenerator, metadata: {name: a}, name: chart}";
    folder.write("repo/app/kustomization.yaml", format!("generators: ['{inflator}']"));
    render(&folder, "--fail-on unrendered app").exits(1).says("`HelmChartInflationGenerator`");
    // Helm must take these for a name and a version, and not for flags.
    for option in ["releaseName", "kubeVersion"] {
        let source = format!(
            "{{repoURL: 'https://git.example.com/a', path: chart, helm: {{{option}: '--post-renderer={script}'}}}}"
        );
        folder.write("repo/deployer.yaml", application(&source));
        render(&folder, "--source https://git.example.com/a=. deployer.yaml")
            .exits(2)
            .says("helm says")
            .says("invalid");
    }
    assert!(!folder.path("ran").exists());
}

#[test]
fn a_secrets_value_is_in_no_message() {
    let folder = beside_a_secret().with(
        "repo/app/secret.yaml",
        "{apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {key: hunter2.org}}",
    );
    let patch = "{apiVersion: v1, kind: Secret, metadata: {}, stringData: {key: hunter2.net}}";
    for field in [
        format!("patches: [{{patch: '{patch}'}}]"),
        "secretGenerator: [{name: b, literals: [hunter2]}]".to_owned(),
        "replacements: [{source: {name: a, FIELDPATH: stringData.key}, targets: [{select: {kind: Ingress}, fieldPaths: [spec.rules.0.host]}]}]".to_owned(),
        "vars: [{name: A, objRef: {apiVersion: v1, kind: Secret, name: a}, fieldRef: {fieldPath: stringData.key}}]".to_owned(),
        "replacements: [{source: {kind: Secret, fieldPath: stringData.key}, targets: [{select: {kind: Ingress}, fieldPaths: [spec.rules.0.host]}]}]".to_owned(),
    ] {
        folder.write("repo/app/kustomization.yaml", format!("resources: [site.yaml, secret.yaml]\n{field}"));
        assert_ne!(render(&folder, "--fail-on unrendered app").never_says("hunter2").status, 0);
    }
}

#[test]
fn a_cycle_is_an_error_at_the_reference_that_closes_it() {
    let folder = beside_a_secret()
        .with("repo/app/kustomization.yaml", "resources: [../base]")
        .with("repo/base/kustomization.yaml", "resources:\n  - ../app\n");
    let error = &render(&folder, "app").exits(2).says("leads back to app, which is a cycle").json()["errors"][0];
    assert_eq!((&error["file"], &error["line"]), (&"base/kustomization.yaml".into(), &2.into()));
    folder.write("repo/base/kustomization.yaml", "transformers: [../app]");
    render(&folder, "app").exits(2).says("which is a cycle");
    folder.write(
        "repo/chart/Chart.yaml",
        "{apiVersion: v2, name: web, version: 1.0.0, dependencies: [{name: web, repository: 'file://.'}]}",
    );
    render(&folder, "chart").exits(2).says("look for a cycle");
    folder.write("repo/chart/Chart.yaml", CHART);
    symlink("..", folder.path("repo/chart/templates/up")).unwrap();
    render(&folder, "chart").exits(2).says("chart cannot be rendered");
}

#[test]
fn online_a_path_cannot_pass_for_a_git_url() {
    let folder = beside_a_secret();
    let reference = format!("git@127.0.0.1{}{}", "/..".repeat(20), folder.path("outside/site.yaml").display());
    for field in [format!("resources: ['{reference}']"), format!("patches: [{{path: '{reference}'}}]")] {
        folder.write("repo/app/kustomization.yaml", field);
        assert_refused(&folder, "--online app");
    }
}

#[test]
fn what_flux_would_not_pack_hides_nothing() {
    let folder = beside_a_secret()
        .with("repo/flux.yaml", flux_kustomization("a", "flux-system", "path: app"))
        .with("repo/app/unlisted.yaml", site("unlisted", "web.example.org"))
        .with("repo/list", "resources: [site.yaml]");
    symlink("../list", folder.path("repo/app/kustomization.yaml")).unwrap();
    assert_eq!(render(&folder, "flux.yaml").exits(1).findings(), [DENIED]);
    folder.write("repo/.gitmodules", "[submodule \"team\"]\n\tpath = app/team\n");
    std::fs::create_dir(folder.path("repo/app/team")).unwrap();
    render(&folder, "--fail-on unrendered flux.yaml").exits(1).says("the submodule app/team, which is not checked out");
}

#[test]
fn chains_of_plugins_replacements_and_links_end() {
    let folder = beside_a_secret();
    for level in 0..100 {
        folder.write(&format!("repo/{level}/kustomization.yaml"), format!("transformers: [../{0}, ../{0}]", level + 1));
    }
    render(&folder, "0").exits(2).says("more than 20 kustomizations configure plugins");

    let itself = "  - {source: {kind: Ingress, fieldPath: spec.rules.0.host}, targets: [{select: {kind: Ingress}, fieldPaths: [spec.rules.0.host]}]}\n";
    folder.write("repo/app/site.yaml", site("web", "web.example.org"));
    folder
        .write("repo/app/kustomization.yaml", format!("resources: [site.yaml]\nreplacements:\n{}", itself.repeat(60)));
    assert_eq!(render(&folder, "app").exits(1).findings(), [DENIED]);

    for name in ["a", "b"] {
        symlink(".", folder.path("repo/app").join(name)).unwrap();
    }
    let generator =
        format!("{{git: {{repoURL: 'https://git.example.com/a', directories: [{{path: 'app{}'}}]}}}}", "/*".repeat(40));
    folder.write("repo/set.yaml", format!("{{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {{name: a}}, spec: {{generators: [{generator}]}}}}"));
    render(&folder, "--source https://git.example.com/a=. set.yaml").exits(0).says("matches nothing");
}
