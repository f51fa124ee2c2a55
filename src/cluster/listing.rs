//! What a cluster stores, as inputs.

use k8s_openapi::api::core::v1::Namespace;

use super::api::in_time;
use super::{Api, ApiError};
use crate::kinds::Kind;
use crate::manifests::{Diagnostic, Origin, SourceFile};
use crate::values::text::quoted;

pub(crate) struct Listing<Page = SourceFile> {
    pub(crate) pages: Vec<Page>,
    /// The kinds that were listed whole.
    pub(crate) listed: Vec<Kind<'static>>,
    pub(crate) errors: Vec<Diagnostic>,
    pub(crate) notices: Vec<Diagnostic>,
}

/// With a namespace, cluster-scoped kinds are left out.
pub(crate) async fn list(api: &Api, kinds: &[Kind<'static>], namespace: Option<&str>) -> Listing {
    list_as(api, kinds, namespace, |page| page).await
}

/// As `list`, but it keeps only what `read` makes of each page.
pub(crate) async fn list_as<Page>(
    api: &Api,
    kinds: &[Kind<'static>],
    namespace: Option<&str>,
    read: impl Fn(SourceFile) -> Page,
) -> Listing<Page> {
    let mut listing = Listing { pages: Vec::new(), listed: Vec::new(), errors: Vec::new(), notices: Vec::new() };
    // A namespace that does not exist lists as empty. A user who may not read it is given the benefit of the doubt.
    if let Some(name) = namespace
        && matches!(in_time(kube::Api::<Namespace>::all(api.client.clone()).get_opt(name)).await, Ok(None))
    {
        listing.errors.push(Diagnostic::new(
            &api.name,
            format!("has no namespace {}; see `kubectl get namespaces`", quoted(name)),
        ));
        return listing;
    }
    for kind in kinds {
        let pages = async {
            let resource = api.discover(kind).await?;
            if !resource.is_namespaced && namespace.is_some() {
                return Ok(Vec::new());
            }
            let read = |page| read(SourceFile::new(&api.name, Origin::Cluster, page));
            let listed = api.list(&resource.collection(namespace), None, read).await;
            listed.map(|(pages, _)| pages).inspect_err(|_| api.forget(kind))
        };
        match pages.await {
            Ok(pages) => listing.pages.extend(pages),
            // Without its CRD there can be no such object.
            Err(ApiError::NotServed(_)) => {
                listing.notices.push(Diagnostic::new(&api.name, format!("serves no {kind}, so it holds none")))
            }
            Err(error) => {
                listing.errors.push(Diagnostic::new(&api.name, format!("cannot list {kind}: {error}")));
                if matches!(error, ApiError::Unreachable(_)) {
                    break;
                }
                continue;
            }
        }
        listing.listed.push(kind.clone());
    }
    listing
}
