//! The objects of real GitOps layouts, against those of the real tools run as a person would run them.
//!
//! Nothing here but `rendered` uses the renderer's code.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use super::{Audience, Options, Renderer};
use crate::manifests::ReadOptions;

/// The pinned version if `make tools` has installed it, else the one on the PATH.
pub(super) fn tool(name: &str) -> Command {
    let pinned = Path::new(env!("CARGO_MANIFEST_DIR")).join(".tools/test/bin").join(name);
    let mut command = Command::new(if pinned.is_file() { pinned } else { name.into() });
    command.env("KUBECONFIG", "/dev/null");
    command
}

fn objects_in(text: &str) -> Vec<Value> {
    let documents = super::field::documents_in(text).unwrap();
    documents.iter().map(|document| document.root().to_value()).filter(|value| value["kind"].is_string()).collect()
}

/// `None` if the tool fails.
fn run(command: &mut Command) -> Option<Vec<Value>> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; `make tools` installs it"));
    output.status.success().then(|| objects_in(&String::from_utf8(output.stdout).unwrap()))
}

fn files_below(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = ignore::WalkBuilder::new(folder).build().map(|entry| entry.unwrap().into_path());
    entries.filter(|path| path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml"))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A checkout, with a value for each variable that only its cluster knows.
struct Layout {
    top: PathBuf,
    url: String,
    vars: BTreeMap<String, String>,
    scratch: tempfile::TempDir,
}

impl Layout {
    fn new(folder: &Path) -> Self {
        let (scratch, variable) = (tempfile::tempdir().unwrap(), regex::Regex::new(r"\$\{([A-Za-z_]\w*)").unwrap());
        let top = scratch.path().canonicalize().unwrap().join("checkout");
        assert!(Command::new("cp").arg("-R").arg(folder).arg(&top).status().unwrap().success());
        std::fs::create_dir_all(top.join(".git")).unwrap();
        let mut vars = BTreeMap::new();
        for text in files_below(&top).filter_map(|path| std::fs::read_to_string(path).ok()) {
            vars.extend(
                variable.captures_iter(&text).map(|found| (found[1].to_owned(), format!("some-{}", &found[1]))),
            );
        }
        let url = format!("https://github.com/{}", folder.file_name().unwrap().to_str().unwrap().replace('+', "/"));
        Self { top, url, vars, scratch }
    }

    /// fleetgate's objects, and all that it says of the rest.
    fn rendered(&self, entry: &str) -> (Vec<Value>, String) {
        let options = Options {
            is_online: false,
            sources: vec![(self.url.clone(), self.top.clone())],
            timeout: Duration::from_secs(300),
            namespace: Some("default".to_owned()),
            vars: self.vars.clone(),
            excludes: Vec::new(),
            as_walked: false,
        };
        let inputs =
            Renderer::new(options, &[], Box::new(|_| {})).render(&[self.top.join(entry)], &Audience::default());
        let visited = inputs.visit(&ReadOptions::default(), &|_| {}, |_| ());
        let said = visited.errors.iter().chain(&visited.notices).map(|diagnostic| format!("{}\n", diagnostic.message));
        (inputs.files.iter().flat_map(|file| objects_in(&file.text)).collect(), said.collect())
    }

    fn folder(&self, folder: &Path, release: &str, namespace: &str, values: &str) -> Option<Vec<Value>> {
        if folder.join("kustomization.yaml").is_file() {
            return run(tool("kustomize").args(["build", "--load-restrictor=LoadRestrictionsNone"]).arg(folder));
        }
        if folder.join("Chart.yaml").is_file() {
            let file = self.scratch.path().join("values.yaml");
            std::fs::write(&file, values).unwrap();
            return run(tool("helm")
                .args(["template", release, "--include-crds", "-n", namespace])
                .arg(folder)
                .arg("-f")
                .arg(file));
        }
        Some(files_below(folder).flat_map(|path| objects_in(&std::fs::read_to_string(path).unwrap())).collect())
    }

    /// The folder of a source. An artifact is put together with `cp`.
    fn source(&self, reference: &Value, known: &[Value]) -> Option<PathBuf> {
        if reference["kind"] == "GitRepository" {
            let is_source =
                |object: &&Value| object["kind"] == "GitRepository" && object["metadata"]["name"] == reference["name"];
            let is_own = known
                .iter()
                .find(is_source)
                .map(|source| text(&source["spec"]["url"]).trim_end_matches(".git") == self.url);
            return is_own.unwrap_or(reference["name"] == "flux-system").then(|| self.top.clone());
        }
        let mut artifacts = known.iter().filter_map(|object| object["spec"]["artifacts"].as_array()).flatten();
        let folder = self.scratch.path().join(text(&reference["name"]));
        for copy in artifacts.find(|artifact| artifact["name"] == reference["name"])?["copy"].as_array().unwrap() {
            let from = text(&copy["from"]).split_once('/').unwrap().1.strip_suffix("**").unwrap();
            let to = folder.join(text(&copy["to"]).strip_prefix("@artifact/").unwrap());
            std::fs::create_dir_all(&to).unwrap();
            assert!(
                Command::new("cp").arg("-R").arg(self.top.join(from).join(".")).arg(to).status().unwrap().success()
            );
        }
        Some(folder)
    }

    fn flux(&self, kustomization: &Value, known: &[Value]) -> Option<Vec<Value>> {
        let folder =
            self.source(&kustomization["spec"]["sourceRef"], known)?.join(text(&kustomization["spec"]["path"]));
        let mut own = kustomization.clone();
        if own["spec"]["postBuild"]["substituteFrom"].is_array() {
            own["spec"]["postBuild"]["substitute"] = json!(self.vars);
            json_patch::merge(&mut own, kustomization);
        }
        let (file, metadata) = (self.scratch.path().join("own.yaml"), &own["metadata"]);
        std::fs::write(&file, own.to_string()).unwrap();
        let words = [
            "build",
            "kustomization",
            text(&metadata["name"]),
            "-n",
            text(&metadata["namespace"]),
            "--dry-run",
            "--path",
        ];
        run(tool("flux").args(words).arg(folder).arg("--kustomization-file").arg(file))
    }

    fn argo_cd(&self, application: &Value) -> Option<Vec<Value>> {
        let (source, namespace) =
            (&application["spec"]["source"], text(&application["spec"]["destination"]["namespace"]));
        let folder = (text(&source["repoURL"]).trim_end_matches(".git") == self.url)
            .then(|| self.top.join(text(&source["path"])))?;
        let mut objects =
            self.folder(&folder, text(&application["metadata"]["name"]), namespace, text(&source["helm"]["values"]))?;
        for object in objects.iter_mut().filter(|object| object["metadata"]["namespace"].is_null()) {
            if !crate::kinds::Kind::of(text(&object["apiVersion"]), text(&object["kind"])).is_cluster_scoped() {
                object["metadata"]["namespace"] = namespace.into();
            }
        }
        Some(objects)
    }

    fn applications(set: &Value) -> Option<Vec<Value>> {
        let application = |element: &Value| {
            let mut template = set["spec"]["template"].to_string();
            for (key, value) in element.as_object().unwrap() {
                template = template.replace(&format!("{{{{{key}}}}}"), text(value));
            }
            let mut application = json!({"apiVersion": set["apiVersion"], "kind": "Application", "metadata": {"namespace": set["metadata"]["namespace"]}});
            json_patch::merge(&mut application, &template.parse().unwrap());
            application
        };
        Some(set["spec"]["generators"][0]["list"]["elements"].as_array()?.iter().map(application).collect())
    }

    /// The objects, and the deployers that give none.
    fn by_hand(&self, entry: &str) -> (Vec<Value>, Vec<String>) {
        let mut objects = self.folder(&self.top.join(entry), "release-name", "default", "").unwrap();
        let (mut done, mut failed, mut count) = (BTreeSet::new(), Vec::new(), 0);
        while objects.len() != std::mem::replace(&mut count, objects.len()) {
            failed.clear();
            for object in objects.clone() {
                let name = format!(
                    "{} {}/{}",
                    text(&object["kind"]),
                    text(&object["metadata"]["namespace"]),
                    text(&object["metadata"]["name"])
                );
                let more = match text(&object["kind"]) {
                    _ if done.contains(&name) => continue,
                    "Kustomization" if object["spec"].is_object() => self.flux(&object, &objects),
                    "Application" => self.argo_cd(&object),
                    "ApplicationSet" => Self::applications(&object),
                    "HelmRelease" => None,
                    _ => continue,
                };
                match more {
                    Some(more) => {
                        objects.extend(more);
                        done.insert(name);
                    }
                    None => failed.push(name),
                }
            }
        }
        (objects, failed)
    }
}

/// Each object with its keys in order. `flux build` hides what a Secret holds.
fn comparable(objects: Vec<Value>) -> BTreeSet<String> {
    let text = |mut object: Value| {
        if object["kind"] == "Secret" {
            object = json!({"kind": "Secret", "metadata": object["metadata"]});
        }
        object.sort_all_objects();
        object.to_string()
    };
    objects.into_iter().filter(|object| object["metadata"].is_object()).map(text).collect()
}

fn compare(name: &str, entries: &[&str]) {
    let layouts =
        PathBuf::from(std::env::var_os("FLEETGATE_GITOPS").expect("set FLEETGATE_GITOPS to a folder of the layouts"));
    let layout = Layout::new(&layouts.join(name));
    for entry in entries {
        let ((ours, said), (theirs, failed)) = (layout.rendered(entry), layout.by_hand(entry));
        let (ours, theirs) = (comparable(ours), comparable(theirs));
        let first_few =
            |a: &BTreeSet<String>, b: &BTreeSet<String>| Vec::from_iter(a.difference(b).take(3).cloned()).join("\n");
        assert!(
            ours == theirs,
            "{entry}\nonly ours:\n{}\nonly theirs:\n{}\n{said}",
            first_few(&ours, &theirs),
            first_few(&theirs, &ours)
        );
        assert!(ours.len() > 5, "{entry} has only {} objects", ours.len());
        for name in &failed {
            assert!(said.contains(&format!("{name} ")), "{name} is not rendered, and is not named in\n{said}");
        }
        println!("{name} {entry}: {} objects are equal, and {} deployers are named", ours.len(), failed.len());
    }
}

#[test]
#[ignore = "needs FLEETGATE_GITOPS"]
fn flux_layouts_equal_flux_build() {
    compare("fluxcd+flux2-kustomize-helm-example", &["clusters/staging", "clusters/production"]);
    compare("Smana+cloud-native-ref", &["clusters/mycluster-0"]);
}

#[test]
#[ignore = "needs FLEETGATE_GITOPS"]
fn argo_cd_layouts_equal_helm_and_kustomize() {
    compare("aws-samples+eks-blueprints-workloads", &["envs/dev", "envs/test", "envs/prod"]);
    compare("LaurisNeimanis+aws-eks-gitops", &["argo/applicationsets"]);
}
