//! How kustomize and Helm are run: found, limited, side by side, and no more often than they must be.

use super::{CHART, DENIED, POLICY, flux_kustomization, render, site, write_script};
use crate::support::{Folder, Output, fleetgate, tool};

fn repository() -> Folder {
    Folder::with_policy(POLICY)
        .with("repo/app/kustomization.yaml", "resources: [site.yaml]")
        .with("repo/app/site.yaml", site("web", "web.example.org"))
        .with("repo/chart/Chart.yaml", CHART)
        .with("repo/chart/templates/site.yaml", site("web", "web.example.org"))
}

fn real(name: &str) -> String {
    tool(name).get_program().to_str().unwrap().to_owned()
}

#[test]
fn a_missing_tool_is_one_error_that_says_how_to_get_it_and_kubectl_stands_in() {
    let folder = repository()
        .with("repo/other/kustomization.yaml", "{namePrefix: a-, resources: [../app]}")
        .with("bin/.keep", "");
    let run = |paths: &str| {
        let line = format!("check --render --policy ../policy.yaml --format json {paths}");
        Output::of(
            fleetgate().current_dir(folder.path("repo")).env("PATH", folder.path("bin")).args(line.split_whitespace()),
            "",
        )
    };
    let output =
        run("app other chart").exits(2).says("needs kustomize on the PATH; install it, or kubectl").says("helm.sh");
    assert_eq!(output.json()["errors"].as_array().unwrap().len(), 2);
    std::os::unix::fs::symlink(real("kubectl"), folder.path("bin/kubectl")).unwrap();
    assert_eq!(run("app").exits(1).columns(&["check", "file", "line"]), ["host/not-allowed app/site.yaml 6"]);
}

#[test]
fn a_hung_tool_is_stopped_and_the_rest_is_judged() {
    let folder = repository();
    // Its child keeps the pipes open, as Git does under kustomize.
    for body in ["sleep 20 &\nexec sleep 600", "exec >&- 2>&-\nexec sleep 600"] {
        write_script(&folder, "bin/kustomize", body);
        let output = render(&folder, "--render-timeout 1 app app/site.yaml").exits(2);
        output.says("app cannot be rendered: kustomize did not finish within 1 s").says("--render-timeout");
    }
    folder.write("repo/plain.yaml", site("plain", "web.example.org"));
    assert_eq!(render(&folder, "--render-timeout 1 app plain.yaml").exits(2).findings(), [DENIED]);
}

#[test]
fn a_template_that_never_ends_is_stopped() {
    let endless = "{{ range until 100000 }}{{ range until 100000 }}{{ end }}{{ end }}";
    let folder = repository().with("repo/chart/templates/loop.yaml", endless);
    render(&folder, "--render-timeout 1 chart").exits(2).says("helm did not finish within 1 s");
}

#[test]
fn endless_output_is_cut_off_on_either_stream() {
    let folder = repository();
    for body in ["exec yes", "exec yes >&2"] {
        write_script(&folder, "bin/helm", body);
        assert_eq!(render(&folder, "chart app").exits(2).says("helm wrote more than 64 MiB").findings(), [DENIED]);
    }
}

#[test]
fn a_tool_that_fails_in_silence_or_prints_no_yaml_does_not_pass() {
    let folder = repository();
    for (body, message) in
        [("exit 3", "kustomize says: nothing, and ends with exit status: 3"), ("echo 'a: ['", "is no YAML")]
    {
        write_script(&folder, "bin/kustomize", body);
        render(&folder, "app").exits(2).says(message);
    }
}

#[test]
fn the_same_build_runs_once_for_all_clusters_and_for_an_unchanged_baseline() {
    let (folder, names) = (repository().with("repo/app/site.yaml", site("web", "web.${zone}")), ["a", "b", "c", "d"]);
    for name in names {
        let spec = format!("path: app, postBuild: {{substitute: {{zone: {name}.org}}}}");
        folder.write(&format!("repo/clusters/{name}.yaml"), flux_kustomization("app", "flux-system", &spec));
    }
    let clusters = String::from_iter(
        names.map(|name| format!("  {name}: {{manifests: [repo/clusters/{name}.yaml, repo/chart]}}\n")),
    );
    folder.write("policy.yaml", format!("version: 1\nclusters:\n{clusters}{POLICY}"));
    for name in ["kustomize", "helm"] {
        write_script(
            &folder,
            &format!("bin/{name}"),
            &format!("echo {name} >>{}\nexec {} \"$@\"", folder.path("runs").display(), real(name)),
        );
    }
    for words in ["init -q", "add .", "-c user.name=test -c user.email=test@example.com commit -qm first"] {
        folder.tool(&format!("git -C repo {words}"));
    }
    let output = render(&folder, "--all-clusters --baseline git:HEAD").exits(0);
    assert_eq!(output.findings(), ["warn host/not-allowed /spec/rules/0/host"; 8]);
    let mut runs = Vec::from_iter(folder.read("runs").lines().map(str::to_owned));
    runs.sort();
    assert_eq!(runs, ["helm", "kustomize"]);
}

#[test]
fn builds_run_side_by_side() {
    let folder = repository()
        .with("repo/other/kustomization.yaml", "{namePrefix: a-, resources: [../app]}")
        .with("started/.keep", "");
    // Each waits until the other has started.
    let started = folder.path("started").display().to_string();
    let body = format!(
        "touch {started}/$$\nuntil [ $(ls {started} | wc -l) -ge 2 ]; do sleep 0.05; done\nexec {} \"$@\"",
        real("kustomize")
    );
    write_script(&folder, "bin/kustomize", &body);
    let mut command = fleetgate();
    command
        .current_dir(folder.path("repo"))
        .env("RAYON_NUM_THREADS", "2")
        .env("PATH", format!("{}:/usr/bin:/bin", folder.path("bin").display()));
    let output = Output::of(command.args("check --render -p ../policy.yaml --format json app other".split(' ')), "");
    assert_eq!(output.exits(1).findings(), [DENIED; 2]);
}
