//! From a `sourceRef` to files.

use std::path::{Path, PathBuf};

use super::artifact;
use crate::manifests::Diagnostic;
use crate::rendering::catalog::{Answer, Catalog};
use crate::rendering::checkout::Checkout;
use crate::rendering::field::Field;
use crate::rendering::manifest::Manifest;
use crate::rendering::problem::{Problem, only_known};
use crate::rendering::step::Step;
use crate::rendering::tree::Tree;
use crate::rendering::{folder, url};

/// The name that bootstrapping gives the cluster's own source, its Kustomization and their namespace.
const BOOTSTRAP: &str = "flux-system";
/// The catalog's kind for a source that deploys the entry point.
const OWN: &str = "own source";

/// The fields of a GitRepository, an OCIRepository or a Bucket that are honoured, or that cannot change its files.
const KNOWN: [&str; 22] = [
    "accessFrom",
    "bucketName",
    "certSecretRef",
    "endpoint",
    "gitImplementation",
    "ignore",
    "insecure",
    "interval",
    "layerSelector",
    "prefix",
    "provider",
    "proxySecretRef",
    "recurseSubmodules",
    "ref",
    "region",
    "secretRef",
    "serviceAccountName",
    "sts",
    "suspend",
    "timeout",
    "url",
    "verify",
];

/// A reference to another object of Flux.
pub(super) struct Reference {
    pub(super) kind: String,
    pub(super) namespace: String,
    pub(super) name: String,
}

impl Reference {
    /// `namespace` is that of the object which holds the reference.
    pub(super) fn new(field: &Field, namespace: &str) -> Self {
        Self {
            kind: field.get("kind").text(),
            namespace: field.get("namespace").text_or(namespace),
            name: field.get("name").text(),
        }
    }

    fn described(&self) -> String {
        format!("{} {}/{}", self.kind, self.namespace, self.name).replace(" /", " ")
    }

    /// The object, if the manifests have it under the catalog's `kind`. `at` is what needs it.
    pub(super) fn find_as(&self, kind: &str, step: &mut Step, at: &Field) -> Result<Option<Manifest>, Problem> {
        match step.look_up(kind, &self.namespace, &self.name) {
            Answer::One(manifest) => Ok(Some(manifest)),
            Answer::Missing => Ok(None),
            Answer::Ambiguous => {
                let message =
                    format!("the manifests have {} in several forms; check each cluster by itself", self.described());
                Err(Problem::unrendered(at, message))
            }
        }
    }

    pub(super) fn missing(&self, at: &Field) -> Problem {
        Problem::unrendered(
            at,
            format!("{} is not among the manifests; add the path that defines it", self.described()),
        )
    }

    pub(super) fn need(&self, step: &mut Step, at: &Field) -> Result<Manifest, Problem> {
        self.find_as(&self.kind, step, at)?.ok_or_else(|| self.missing(at))
    }

    fn deploys_entry_point(&self, step: &mut Step) -> bool {
        step.look_up(OWN, "", &self.described()) != Answer::Missing
    }
}

/// Notes a Kustomization's source as this repository, if the Kustomization deploys one of these entry points.
/// The one from bootstrapping does so if it deploys its own file, so that a folder above it can be the entry point.
pub(in crate::rendering) fn note_own_source(
    catalog: &mut Catalog,
    scope: usize,
    manifest: &Manifest,
    checkout: &Checkout,
    entry_points: &[PathBuf],
) {
    let spec = manifest.root().get("spec");
    let Ok(path) = folder::join_rooted(Path::new(""), &spec.get("path").text()) else { return };
    let (source, is_top) =
        (Reference::new(&spec.get("sourceRef"), &manifest.object.namespace), path.as_os_str().is_empty());
    let deploys_itself = is_top || Path::new(&*manifest.home).starts_with(checkout.folder.shown(&path));
    // Any repository has a top, so that path alone says nothing.
    if (entry_points.contains(&path) && !is_top) || (manifest.object.name == BOOTSTRAP && deploys_itself) {
        catalog.add(OWN, &source.described(), scope, manifest);
    }
}

/// The files of a GitRepository, an OCIRepository, a Bucket or an ExternalArtifact. `at` is the object that needs them.
pub(super) fn tree_of(step: &mut Step, reference: &Reference, at: &Field) -> Result<Tree, Problem> {
    if reference.kind == "ExternalArtifact" {
        return artifact::generate(step, reference, at);
    }
    stored_tree_of(step, reference, at)
}

/// As `tree_of`, for a source that no generator makes.
pub(super) fn stored_tree_of(step: &mut Step, reference: &Reference, at: &Field) -> Result<Tree, Problem> {
    let is_own = reference.deploys_entry_point(step);
    let Some(source) = reference.find_as(&reference.kind, step, at)? else {
        let is_own = is_own || reference.name == BOOTSTRAP;
        return is_own.then(|| step.checkout.tree().packed_by_flux(String::new())).ok_or_else(|| reference.missing(at));
    };
    let spec = source.root().get("spec");
    only_known(&spec, &KNOWN)?;
    let address =
        spec.get("url").text_or(&format!("{}/{}", spec.get("endpoint").text(), spec.get("bucketName").text()));
    let is_git = reference.kind == "GitRepository";
    // The first of these that is set counts.
    let revision = ["commit", "name", "semver", "tag", "branch"]
        .map(|key| spec.get("ref").get(key))
        .into_iter()
        .find(Field::is_set);

    let tree = if let Some(tree) = step.checkout.mapped(&address) {
        tree
    } else if is_own || step.checkout.has_remote(&address) || is_bootstrap_url(step, &address) {
        if step.checkout.has_only_other_remotes(&address) && reference.name != BOOTSTRAP {
            let message = format!(
                "{} is taken for this checkout, because it deploys the entry point, and is none of its remotes",
                url::shown(&address)
            );
            step.report(Problem::Notice(Diagnostic::new("", message)));
        }
        let is_pin = |field: &&Field| !field.path().ends_with("branch") && !field.text().starts_with("refs/heads/");
        if let Some(pin) = revision.as_ref().filter(is_pin).filter(|_| is_git) {
            step.report_pin(at, pin);
        }
        step.checkout.tree()
    } else if is_git {
        let is_range = revision.as_ref().is_some_and(|field| field.path().ends_with("semver"));
        step.fetcher("the repository", &address, at)?;
        if is_range {
            return Err(Problem::unhonoured(&source.root(), "spec.ref.semver"));
        }
        step.fetch_repository(&address, &revision.map_or_else(|| "master".to_owned(), |field| field.text()), at)?
    } else {
        let message = format!(
            "{} at {} is not in the checkout; pass --source URL=FOLDER",
            reference.described(),
            url::shown(&address)
        );
        return Err(Problem::unrendered(at, message));
    };
    Ok(tree.packed_by_flux(spec.get("ignore").text()))
}

/// Whether the cluster's own source has this URL too.
fn is_bootstrap_url(step: &mut Step, address: &str) -> bool {
    let own =
        Reference { kind: "GitRepository".to_owned(), namespace: BOOTSTRAP.to_owned(), name: BOOTSTRAP.to_owned() };
    let Answer::One(source) = step.look_up(&own.kind, &own.namespace, &own.name) else { return false };
    url::normalized(&source.root().follow("/spec/url").text()) == url::normalized(address)
        && own.deploys_entry_point(step)
}
