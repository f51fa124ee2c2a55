//! What else isolates the namespaces of a policy that is about to go.
//!
//! It is listed for each such review, and not watched. Few writes need it, and a list sees the spare policy that was
//! made a moment ago, or the one that has just gone.

use serde_json::{Value, json};
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::api::in_time;
use super::inquiry::too_late;
use super::watch::extract_all;
use super::{Api, ApiError};
use crate::kinds::{Kind, Object, View};
use crate::model::Isolator;
use crate::views::Families;

/// Each list holds one page in memory at a time. This bounds them all.
static LISTS: Semaphore = Semaphore::const_new(2);

/// The namespaces that a policy applies to, and the policies beside it.
#[derive(Default)]
pub(crate) struct Surroundings {
    /// The name and the labels of each that exists and is not terminating. `None` if they could not be read.
    pub(crate) namespaces: Option<Vec<Value>>,
    pub(crate) policies: Vec<Isolator>,
    /// Why some of those may be missing.
    pub(crate) error: Option<ApiError>,
}

fn outline(namespace: &Object) -> Option<Value> {
    let metadata = || json!({"metadata": {"name": namespace.shown_name(), "labels": namespace.labels().to_value()}});
    (!namespace.is_terminating()).then(metadata)
}

fn isolator(policy: &Object) -> Option<Isolator> {
    Some(Isolator::of(policy)).filter(Isolator::matters)
}

/// A tenant chooses what a page holds, so it is not read on a thread that serves reviews.
async fn list<T: Send + 'static>(
    api: &Api,
    kind: &Kind<'static>,
    namespace: Option<&str>,
    extract: fn(&Object) -> Option<T>,
) -> Result<Vec<T>, ApiError> {
    let collection = match api.discover(kind).await {
        Err(ApiError::NotServed(_)) => return Ok(Vec::new()),
        resource => resource?.collection(namespace),
    };
    let read = |page: String| {
        let kind = kind.clone();
        tokio::task::spawn_blocking(move || extract_all(&page, &kind, extract))
    };
    let (pages, _) = api.list_awaiting(&collection, None, read).await.inspect_err(|_| api.forget(kind))?;
    let pages = pages.into_iter().collect::<Result<Vec<_>, _>>().map_err(ApiError::unreachable)?;
    Ok(pages.into_iter().flatten().collect())
}

impl Surroundings {
    /// `namespace` is `None` for a cluster-wide policy. What was read by the deadline is kept.
    pub(super) async fn fetch(
        api: Result<Api, ApiError>,
        namespace: Option<&str>,
        covers: Families,
        deadline: Instant,
    ) -> Self {
        let mut found = Self::default();
        let fetch = async { found.fill(&api?, namespace, covers).await };
        if let Err(error) = timeout_at(deadline, fetch).await.unwrap_or_else(too_late) {
            found.error = Some(error);
        }
        found
    }

    async fn fill(&mut self, api: &Api, namespace: Option<&str>, covers: Families) -> Result<(), ApiError> {
        if let Some(name) = namespace {
            let namespaces = api.objects(&api.discover(&Kind::namespace()).await?, "");
            let stored =
                in_time(namespaces.get_opt(name)).await?.filter(|own| own.metadata.deletion_timestamp.is_none());
            let outline =
                |own: kube::api::DynamicObject| json!({"metadata": {"name": name, "labels": own.metadata.labels}});
            // The deletion of a namespace waits for no list.
            if self.namespaces.insert(Vec::from_iter(stored.map(outline))).is_empty() {
                return Ok(());
            }
        }
        let _turn = LISTS.acquire().await.map_err(ApiError::unreachable)?;
        if namespace.is_none() {
            self.namespaces = Some(list(api, &Kind::namespace(), None, outline).await?);
        }
        // One cluster-wide policy may settle it for every namespace, so those go first.
        let mut kinds = Vec::from_iter(View::Isolation.kinds(covers));
        kinds.sort_by_key(|kind| !kind.is_cluster_scoped());
        for kind in kinds {
            match list(api, &kind, namespace, isolator).await {
                Ok(policies) => self.policies.extend(policies),
                Err(error) => self.error = Some(error),
            }
        }
        Ok(())
    }
}
