//! What deploys something else than its files say, and the one hint about it in a run without `--render`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::Diagnostic;
use crate::kinds::Kind;
use crate::values::text::counted;

/// A kind whose objects make a controller deploy other objects.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Deployer {
    FluxKustomization,
    HelmRelease,
    Application,
    ApplicationSet,
    /// `--render` does not follow it, and says so.
    Other,
}

impl Deployer {
    pub(crate) fn of(kind: &Kind) -> Option<Self> {
        Some(match (&*kind.group, &*kind.name) {
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => Self::FluxKustomization,
            ("helm.toolkit.fluxcd.io", "HelmRelease") => Self::HelmRelease,
            ("argoproj.io", "Application") => Self::Application,
            ("argoproj.io", "ApplicationSet") => Self::ApplicationSet,
            ("kustomize.toolkit.fluxcd.io" | "helm.toolkit.fluxcd.io", _)
            | ("fluxcd.controlplane.io", "ResourceSet")
            | ("helm.fluxcd.io", "HelmRelease")
            | ("helm.cattle.io", "HelmChart")
            | ("helm.crossplane.io" | "helm.m.crossplane.io", "Release") => Self::Other,
            _ => return None,
        })
    }

    fn noun(self) -> &'static str {
        match self {
            Self::FluxKustomization => "Flux Kustomization",
            Self::HelmRelease => "HelmRelease",
            Self::Application => "Argo CD Application",
            Self::ApplicationSet => "ApplicationSet",
            Self::Other => "other deploying object",
        }
    }
}

/// What a run has met of these.
#[derive(Default)]
pub(crate) struct Unrendered {
    /// The folders of the kustomizations that change an object.
    overlays: BTreeSet<PathBuf>,
    charts: BTreeSet<PathBuf>,
    deployers: BTreeMap<Deployer, usize>,
    /// Where the first was met. It has no message yet.
    first: Option<Diagnostic>,
}

impl Unrendered {
    pub(super) fn overlay(folder: PathBuf, at: Diagnostic) -> Self {
        Self { overlays: [folder].into(), first: Some(at), ..Self::default() }
    }

    pub(super) fn chart(folder: PathBuf, at: Diagnostic) -> Self {
        Self { charts: [folder].into(), first: Some(at), ..Self::default() }
    }

    pub(super) fn deployer(deployer: Deployer, at: Diagnostic) -> Self {
        Self { deployers: [(deployer, 1)].into(), first: Some(at), ..Self::default() }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.first.is_none()
    }

    pub(crate) fn add(&mut self, more: Self) {
        let Some(first) = more.first else { return };
        self.first.get_or_insert(first);
        self.overlays.extend(more.overlays);
        self.charts.extend(more.charts);
        more.deployers.into_iter().for_each(|(deployer, count)| *self.deployers.entry(deployer).or_default() += count);
    }

    /// `command` is the run's own, with `--render`.
    pub(crate) fn hint(self, command: &str) -> Option<Diagnostic> {
        let folders = [("kustomize overlay", self.overlays.len()), ("chart", self.charts.len())];
        let all = folders.into_iter().chain(self.deployers.iter().map(|(deployer, count)| (deployer.noun(), *count)));
        let met =
            Vec::from_iter(all.filter(|(_, count)| *count > 0).map(|(noun, count)| counted(count, noun))).join(", ");
        let message = format!(
            "not judged as deployed: {met}. No patch, value, variable or targetNamespace is applied; for that, run `{command}`"
        );
        Some(Diagnostic { message, ..self.first? })
    }
}
