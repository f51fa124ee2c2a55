//! `--online`, against a chart repository, an OCI registry and a Git server on loopback.

use super::{CHART, DENIED, POLICY, application, flux_kustomization, render, site};
use crate::support::Folder;
use crate::support::file_server::FileServer;

/// A server with the chart `web`, and a repository that has a base. It comes with the chart's digest.
fn upstream() -> (Folder, FileServer, String) {
    let folder = Folder::with_policy(POLICY)
        .with("repo/.keep", "")
        .with("upstream/web/Chart.yaml", CHART)
        .with("upstream/web/values.yaml", "host: default.example.org")
        .with("upstream/web/templates/site.yaml", site("web", "{{ .Values.host }}"))
        .with("upstream/base/kustomization.yaml", "resources: [site.yaml]")
        .with("upstream/base/site.yaml", site("web", "base.example.org"));
    for words in
        ["init -q -b main", "add .", "-c user.name=test -c user.email=test@example.com commit -qm first", "tag v1"]
    {
        folder.tool(&format!("git -C upstream {words}"));
    }
    folder.tool("helm package upstream/web");
    let server = FileServer::new(folder.path("upstream"));
    let digest = server.add_chart("web", "1.0.0", &std::fs::read(folder.path("web-1.0.0.tgz")).unwrap());
    server.add("/site.yaml", "text/yaml", site("web", "file.example.org"));
    (folder, server, digest)
}

fn flux_source(kind: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: source.toolkit.fluxcd.io/v1\nkind: {kind}\nmetadata: {{name: up, namespace: flux-system}}\nspec: {spec}\n"
    )
}

fn release(chart: &str) -> String {
    format!(
        "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: web, namespace: flux-system}}\nspec:\n  {chart}\n  values:\n    host: own.example.org\n"
    )
}

/// Offline it is not rendered and the server hears nothing. Online it is judged. Gives the finding's file and line.
#[track_caller]
fn fetch(folder: &Folder, server: &FileServer, (name, content): (&str, &str)) -> String {
    let _ = std::fs::remove_dir_all(folder.path("cache"));
    let _ = std::fs::remove_dir_all(folder.path("repo/app"));
    folder.write(&format!("repo/app/{name}"), content);
    let offline = render(folder, "app").exits(0).says("pass --online").json();
    assert_eq!((&offline["summary"]["notRendered"], server.take_requests()), (&1.into(), Vec::new()), "{content}");

    let online = render(folder, "--online app").exits(1);
    assert_eq!(
        (online.findings(), &online.json()["summary"]["notRendered"]),
        (vec![DENIED.to_owned()], &0.into()),
        "{content}"
    );
    assert!(!server.take_requests().is_empty(), "{content}");
    assert_eq!(folder.path("repo/app").read_dir().unwrap().count(), 1, "the checkout was written to");
    online.columns(&["file", "line"]).remove(0)
}

#[test]
fn charts_come_from_a_repository_or_a_registry_only_when_online() {
    let (folder, server, digest) = upstream();
    let (http, oci) = (format!("http://{}/charts", server.address), format!("oci://{}/charts", server.address));
    let by_name = release("chart: {spec: {chart: web, version: 1.x, sourceRef: {kind: HelmRepository, name: up}}}");
    let by_reference = release("chartRef: {kind: OCIRepository, name: up}");
    for content in [
        by_name.clone() + &flux_source("HelmRepository", &format!("{{url: '{http}'}}")),
        by_name + &flux_source("HelmRepository", &format!("{{type: oci, url: '{oci}'}}")),
        by_reference.clone() + &flux_source("OCIRepository", &format!("{{url: '{oci}/web', ref: {{tag: 1.0.0}}}}")),
        by_reference + &flux_source("OCIRepository", &format!("{{url: '{oci}/web', ref: {{digest: '{digest}'}}}}")),
    ] {
        assert_eq!(fetch(&folder, &server, ("release.yaml", &content)), "app/release.yaml 7");
    }
    // The host is the chart's default, which nobody can edit. So the finding is at what asks for the chart.
    for url in [&http, &oci["oci://".len()..]] {
        let content = application(&format!("{{repoURL: '{url}', chart: web, targetRevision: 1.0.0}}"));
        assert_eq!(fetch(&folder, &server, ("app.yaml", &content)), "app/app.yaml 1");
    }
    let wrapper = format!(
        "apiVersion: v2\nname: own\nversion: 1.0.0\ndependencies:\n  - {{name: web, version: 1.0.0, repository: '{oci}'}}\n"
    );
    assert_eq!(fetch(&folder, &server, ("Chart.yaml", &wrapper)), "app/Chart.yaml 5");
    let inflated = format!("helmCharts:\n  - {{name: web, version: 1.0.0, repo: '{http}'}}\n");
    assert_eq!(fetch(&folder, &server, ("kustomization.yaml", &inflated)), "app/kustomization.yaml 2");
}

#[test]
fn bases_and_other_repositories_come_from_git_only_when_online() {
    let (folder, server, _) = upstream();
    let url = format!("http://{}/platform/bases.git", server.address);
    for resource in [format!("{url}//base?ref=v1"), format!("http://{}/site.yaml", server.address)] {
        let content = format!("resources: ['{resource}']");
        assert_eq!(fetch(&folder, &server, ("kustomization.yaml", &content)), "app/kustomization.yaml 1");
    }
    let flux = flux_kustomization("a", "up", "path: base")
        + &flux_source("GitRepository", &format!("{{url: '{url}', ref: {{tag: v1}}}}"));
    assert_eq!(fetch(&folder, &server, ("flux.yaml", &flux)), "app/flux.yaml 2");
    let argo = application(&format!("{{repoURL: '{url}', path: web, targetRevision: main}}"));
    assert_eq!(fetch(&folder, &server, ("app.yaml", &argo)), "app/app.yaml 1");
}

#[test]
fn a_pinned_chart_is_fetched_once_and_a_range_each_time() {
    let (folder, server, _) = upstream();
    for (version, is_cached) in [("1.0.0", true), ("1.x", false)] {
        folder.write(
            "repo/app.yaml",
            application(&format!(
                "{{repoURL: 'http://{}/charts', chart: web, targetRevision: {version}}}",
                server.address
            )),
        );
        assert_eq!(render(&folder, "--online app.yaml").findings(), [DENIED]);
        assert_eq!(server.take_requests(), ["/charts/index.yaml", "/charts/web.tgz"]);
        assert_eq!(render(&folder, "--online app.yaml").findings(), [DENIED]);
        assert_eq!(server.take_requests().is_empty(), is_cached);
    }
}

#[test]
fn a_fetch_that_fails_is_an_error_without_the_password() {
    let (folder, server, _) = upstream();
    folder.write(
        "repo/app.yaml",
        application(&format!("{{repoURL: 'http://user:hunter2@{}/charts', chart: gone}}", server.address)),
    );
    render(&folder, "app.yaml").exits(0).never_says("hunter2");
    render(&folder, "--online app.yaml").exits(2).says("helm says").says("not found").never_says("hunter2");
}

#[test]
fn offline_no_schema_patch_or_values_file_makes_a_request() {
    let (folder, server, _) = upstream();
    let url = format!("http://{}/site.yaml", server.address);
    folder.write("repo/chart/Chart.yaml", CHART);
    folder.write("repo/chart/values.schema.json", format!(r#"{{"$ref": "{url}"}}"#));
    folder.write("repo/chart/templates/site.yaml", site("web", "web.example.org"));
    assert_eq!(render(&folder, "chart").findings(), [DENIED]);
    for field in [
        format!("patches: [{{path: '{url}'}}]"),
        format!("components: ['{url}']"),
        format!("transformers: ['{url}']"),
        format!("openapi: {{path: '{url}'}}"),
        format!("configMapGenerator: [{{name: a, files: ['a={}']}}]", url.to_uppercase()),
        format!("{{helmGlobals: {{chartHome: ..}}, helmCharts: [{{name: chart, valuesFile: '{url}'}}]}}"),
    ] {
        folder.write("repo/app/kustomization.yaml", &field);
        assert_eq!(render(&folder, "app").exits(0).json()["summary"]["notRendered"], 1, "{field}");
    }
    assert_eq!(server.take_requests(), [""; 0]);
}

#[test]
fn online_a_remote_base_reaches_no_repository_on_this_disk() {
    let (folder, server, _) = upstream();
    folder.write(
        "upstream/door/kustomization.yaml",
        format!("resources: ['file://{}//base']", folder.path("upstream").display()),
    );
    for words in ["add .", "-c user.name=test -c user.email=test@example.com commit -qm second"] {
        folder.tool(&format!("git -C upstream {words}"));
    }
    folder.write("repo/app/kustomization.yaml", format!("resources: ['http://{}/a/b.git//door']", server.address));
    render(&folder, "--online app").exits(2).says("transport 'file' not allowed").never_says("base.example.org");
}
