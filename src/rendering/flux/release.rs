//! A HelmRelease: find the chart, gather the values, template it, and run the post-renderers.

use std::path::Path;
use std::sync::Arc;

use super::kustomization::add_patches;
use super::source::{self, Reference};
use crate::rendering::fetch::RemoteChart;
use crate::rendering::field::{self, Field};
use crate::rendering::folder;
use crate::rendering::helm::{self, Chart, Release};
use crate::rendering::kustomize::{self, Kustomization};
use crate::rendering::manifest::Manifest;
use crate::rendering::problem::{Problem, only_known};
use crate::rendering::step::{Step, path_problem};
use crate::values::text::{digest, quoted};

/// The fields that are honoured, or that cannot change what is applied.
const KNOWN: [&str; 26] = [
    "chart",
    "chartRef",
    "commonMetadata",
    "dependsOn",
    "driftDetection",
    "healthCheckExprs",
    "install",
    "interval",
    "kubeConfig",
    "maxHistory",
    "persistentClient",
    "postRenderStrategy",
    "postRenderers",
    "releaseName",
    "rollback",
    "serviceAccountName",
    "storageNamespace",
    "suspend",
    "targetNamespace",
    "test",
    "timeout",
    "uninstall",
    "upgrade",
    "values",
    "valuesFrom",
    "waitStrategy",
];
const KNOWN_OF_A_CHART: [&str; 11] = [
    "accessFrom",
    "chart",
    "ignoreMissingValuesFiles",
    "interval",
    "reconcileStrategy",
    "sourceRef",
    "suspend",
    "valuesFile",
    "valuesFiles",
    "verify",
    "version",
];
const LONGEST_NAME: usize = 53;

pub(in crate::rendering) fn render(step: &mut Step, deployer: &Manifest) -> Result<Vec<Manifest>, Problem> {
    let root = deployer.root();
    let spec = root.get("spec");
    only_known(&spec, &KNOWN)?;
    if spec.follow("/upgrade/preserveValues").is_true() {
        return Err(Problem::unhonoured(&root, "spec.upgrade.preserveValues"));
    }
    let (name, namespace) = (release_name(deployer), spec.get("targetNamespace").text_or(&deployer.object.namespace));
    let mut release = Release::new(&root, name.clone(), namespace.clone());
    let chart = chart_of(step, deployer, &mut release)?;
    let mut open_variables = deployer.open_variables.clone();
    add_values(step, deployer, &mut release, &mut open_variables)?;
    release.add_flag("--skip-tests", !spec.follow("/test/enable").is_true());
    release.add_flag(
        "--no-hooks",
        ["/install/disableHooks", "/upgrade/disableHooks"].iter().all(|at| spec.follow(at).is_true()),
    );
    release.add_flag(
        "--include-crds",
        spec.follow("/install/crds").text() != "Skip" && !spec.follow("/install/skipCRDs").is_true(),
    );

    // A chart may test a value, or fail on it, and then a placeholder shows in no object.
    let doubt = release.placeholder(&open_variables).map(|placeholder| {
        let remedy = if placeholder.starts_with('$') { "; settle it with --var" } else { "" };
        Problem::unrendered(
            &root,
            format!("its values hold the placeholder {placeholder}, which could change what the chart makes{remedy}"),
        )
    });
    let mut manifests = match (helm::template(step, &chart, release), doubt) {
        (Err(Problem::Error(error)), Some(doubt)) if error.message.starts_with("helm says") => return Err(doubt),
        (manifests, doubt) => manifests.inspect(|_| doubt.into_iter().for_each(|doubt| step.report(doubt)))?,
    };
    for renderer in spec.get("postRenderers").items() {
        only_known(&renderer, &["kustomize"])?;
        only_known(&renderer.get("kustomize"), &["images", "patches", "patchesJson6902", "patchesStrategicMerge"])?;
        let mut kustomization = Kustomization::empty(&root);
        add_patches(&mut kustomization, &renderer.get("kustomize"));
        manifests = post_render(step, &spec, manifests, &kustomization)?;
    }

    super::report_other_cluster(step, &spec);
    let mut stamps = super::stamps_of(deployer);
    stamps.add("labels", "app.kubernetes.io/managed-by", root.standing_for("Helm"));
    stamps.add("annotations", "meta.helm.sh/release-name", root.standing_for(name));
    stamps.add("annotations", "meta.helm.sh/release-namespace", root.standing_for(namespace));
    stamps.namespace =
        [spec.get("targetNamespace"), root.follow("/metadata/namespace")].into_iter().find(Field::is_set);
    let stamps = Arc::new(stamps);
    Ok(manifests
        .into_iter()
        .map(|manifest| Manifest { open_variables: open_variables.clone(), ..manifest.stamped(&stamps) })
        .collect())
}

fn post_render(
    step: &mut Step,
    spec: &Field,
    manifests: Vec<Manifest>,
    kustomization: &Kustomization,
) -> Result<Vec<Manifest>, Problem> {
    let skips_hooks = spec.get("postRenderStrategy").text() == "nohooks";
    let is_skipped = |manifest: &Manifest| {
        skips_hooks && manifest.object.value()["metadata"]["annotations"].get("helm.sh/hook").is_some()
    };
    let (hooks, others): (Vec<_>, Vec<_>) = manifests.into_iter().partition(is_skipped);
    Ok([kustomize::transform(step, &others, kustomization)?, hooks].concat())
}

fn release_name(deployer: &Manifest) -> String {
    let (spec, own) = (deployer.root().get("spec"), &deployer.object.name);
    let target = spec.get("targetNamespace").text();
    let name =
        spec.get("releaseName").text_or(&if target.is_empty() { own.clone() } else { format!("{target}-{own}") });
    if name.len() <= LONGEST_NAME {
        return name;
    }
    format!("{}-{}", &name[..name.floor_char_boundary(LONGEST_NAME - 13)], &digest(&name)[..12])
}

/// The chart that `chart` or `chartRef` names. Its `valuesFiles` go into the release.
fn chart_of(step: &mut Step, deployer: &Manifest, release: &mut Release) -> Result<Chart, Problem> {
    let (root, namespace) = (deployer.root(), &deployer.object.namespace);
    if !root.follow("/spec/chartRef").is_set() {
        return templated_chart(step, &root.follow("/spec/chart/spec"), namespace, &root, release);
    }
    let reference = Reference::new(&root.follow("/spec/chartRef"), namespace);
    match &*reference.kind {
        "HelmChart" => {
            let spec = reference.need(step, &root)?.root().get("spec");
            templated_chart(step, &spec, &reference.namespace, &root, release)
        }
        "OCIRepository" => {
            let spec = reference.need(step, &root)?.root().get("spec");
            let (url, mut versions) =
                (spec.get("url").text(), ["digest", "semver", "tag"].map(|key| spec.get("ref").get(key)).into_iter());
            if spec.follow("/ref/semverFilter").is_set() {
                return Err(Problem::unhonoured(&spec.object(), "spec.ref.semverFilter"));
            }
            let (repository, name) = url.trim_end_matches('/').rsplit_once('/').unwrap_or_default();
            // A tag cannot hold the plus sign of a version.
            let version =
                versions.find(Field::is_set).map(|version| version.text().replace('_', "+")).unwrap_or_default();
            Chart::in_repository(
                step,
                &RemoteChart { repository: repository.to_owned(), name: name.to_owned(), version },
                &root,
            )
        }
        _ => Chart::in_folder(&source::tree_of(step, &reference, &root)?, Path::new(""), &root),
    }
}

/// The chart of a HelmChart's `spec`. `at` is the HelmRelease.
fn templated_chart(
    step: &mut Step,
    spec: &Field,
    namespace: &str,
    at: &Field,
    release: &mut Release,
) -> Result<Chart, Problem> {
    only_known(spec, &KNOWN_OF_A_CHART)?;
    let (reference, name) = (Reference::new(&spec.get("sourceRef"), namespace), spec.get("chart").text());
    if name.is_empty() {
        return Err(Problem::unrendered(
            at,
            "it names no chart; if it is a patch, check the kustomization that uses it",
        ));
    }
    let is_packaged = reference.kind == "HelmRepository";
    let chart = if is_packaged {
        let repository = reference.need(step, at)?.root().follow("/spec/url").text();
        Chart::in_repository(step, &RemoteChart { repository, name, version: spec.get("version").text() }, at)?
    } else {
        let tree = source::tree_of(step, &reference, at)?;
        let path = folder::join_rooted(Path::new(""), &name)
            .map_err(|error| path_problem(&spec.get("chart"), &name, &error))?;
        Chart::in_folder(&tree, &path, &spec.get("chart"))?
    };
    let base = if is_packaged { &chart.path } else { Path::new("") };
    for entry in [spec.get("valuesFile")].into_iter().chain(spec.get("valuesFiles").items()).filter(Field::is_set) {
        let path =
            folder::join_rooted(base, &entry.text()).map_err(|error| path_problem(&entry, &entry.text(), &error))?;
        if chart.tree.has_file(&path) || !spec.get("ignoreMissingValuesFiles").is_true() {
            release.add_file(&*step.read(&chart.tree, &path, &entry)?)?;
            release.drops_defaults = true;
        }
    }
    Ok(chart)
}

/// `valuesFrom` in order, and then `values`. A single value that is not known becomes a further open variable.
fn add_values(
    step: &mut Step,
    deployer: &Manifest,
    release: &mut Release,
    open_variables: &mut Vec<String>,
) -> Result<(), Problem> {
    let (root, inline) = (deployer.root(), deployer.root().follow("/spec/values"));
    let (mut documents, mut singles) = (Vec::<Field>::new(), Vec::new());
    for entry in root.follow("/spec/valuesFrom").items() {
        only_known(&entry, &["kind", "literal", "name", "optional", "targetPath", "valuesKey"])?;
        let (reference, key) =
            (Reference::new(&entry, &deployer.object.namespace), entry.get("valuesKey").text_or("values.yaml"));
        let source = if reference.kind == "ConfigMap" { reference.find_as("ConfigMap", step, &root)? } else { None };
        let text =
            source.map(|source| source.root().get("data").get(&key)).filter(|text| !text.text().starts_with("ENC["));
        if text.as_ref().is_some_and(|text| text.value().is_null()) {
            if entry.get("optional").is_true() {
                continue;
            }
            return Err(Problem::error(
                &entry,
                format!("the ConfigMap {} has no key {}", quoted(&reference.name), quoted(&key)),
            ));
        }
        match (entry.get("targetPath").is_set(), text) {
            (true, Some(text)) => singles.push((entry, text, documents.len())),
            (true, None) => {
                let name = format!("{}_{key}", reference.name).replace(|c: char| !c.is_ascii_alphanumeric(), "_");
                let given = step.renderer.options.vars.get(&name).cloned();
                singles.push((
                    entry.clone(),
                    entry.standing_for(given.unwrap_or(format!("${{{name}}}"))),
                    documents.len(),
                ));
                open_variables.push(name);
            }
            (false, Some(text)) => documents.extend(
                text.documents().map_err(|error| Problem::error(&text, format!("the values are no YAML: {error}")))?,
            ),
            (false, None) => {
                let cause = if reference.kind == "Secret" {
                    "is never read"
                } else {
                    "is encrypted, or not among the manifests"
                };
                let message = format!(
                    "`{}` names the {} {}, which {cause}",
                    entry.path(),
                    reference.kind,
                    quoted(&reference.name)
                );
                return Err(Problem::unrendered(&root, message));
            }
        }
    }
    for (entry, value, earlier_count) in singles {
        let (earlier, later) = documents.split_at(earlier_count);
        if !is_overridden(&entry.get("targetPath").text(), earlier, later, &inline) {
            add_single(release, &entry, value);
        }
    }
    documents.into_iter().chain([inline]).for_each(|values| release.add_values(values));
    Ok(())
}

/// Whether other values win over one with a `targetPath`. Flux merges the inline values again after it, but has by then
/// written into their own map, unless the path is at the top or an earlier source has that map too.
fn is_overridden(target: &str, earlier: &[Field], later: &[Field], inline: &Field) -> bool {
    let path = Vec::from_iter(target.replace("\\.", "\0").split('.').map(|step| step.replace('\0', ".")));
    let has = |values: &Field, path: &[String]| values.value().pointer(&field::pointer_of(path)).is_some();
    let parent = &path[..path.len().saturating_sub(1)];
    if has(inline, &path) {
        return parent.is_empty() || earlier.iter().any(|values| has(values, parent));
    }
    later.iter().any(|values| has(values, &path))
}

fn add_single(release: &mut Release, entry: &Field, value: Field) {
    let (target, text) = (entry.get("targetPath").text(), value.text());
    let is_quoted = ['"', '\''].into_iter().any(|quote| text.starts_with(quote) && text.ends_with(quote));
    if entry.get("literal").is_true() {
        release.add_parameter("--set-literal", target, value);
    } else if is_quoted {
        release.add_parameter("--set-string", target, value.standing_for(text.trim_matches(['"', '\''])));
    } else {
        release.add_parameter("--set", target, value);
    }
}
