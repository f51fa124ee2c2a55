//! Objects that make another tool deploy something else than the files say.

use crate::kinds::Object;

/// What a run cannot know because of this object, and what to do about it.
pub(super) fn notice(object: &Object) -> Option<&'static str> {
    match (&*object.kind.group, &*object.kind.name) {
        ("argoproj.io", "Application" | "ApplicationSet") => Some(
            "what this Argo CD Application deploys is not judged, except for plain files that are among the inputs; \
            render it, and pipe that to `fleetgate check -`",
        ),
        ("kustomize.toolkit.fluxcd.io", "Kustomization") if object.spec.get("targetNamespace").is_written() => Some(
            "Flux's `targetNamespace` is not applied, so its objects are judged in the namespaces that their files give; \
            pipe `flux build kustomization` to `fleetgate check -`",
        ),
        ("", "NamespaceTransformer") => Some(
            "a NamespaceTransformer is not applied, so objects are judged in the namespaces that their files give; \
            pipe `kustomize build` to `fleetgate check -`",
        ),
        _ => None,
    }
}
