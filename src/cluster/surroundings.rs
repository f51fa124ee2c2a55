//! What else isolates the namespaces of a policy that is about to go.
//!
//! It is listed for each such review, and not watched. Few writes need it, and a list sees the spare policy that was
//! made a moment ago, or the one that has just gone.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock};

use kube::api::DynamicObject;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};

use super::api::in_time;
use super::inquiry::too_late;
use super::watch::extract_all;
use super::{Api, ApiError, Shares};
use crate::budget::Allowance;
use crate::kinds::{Kind, Object, View};
use crate::model::{Isolator, Labels, NamespaceFact};
use crate::views::Families;

/// Each list holds one page in memory at a time. This bounds them all.
static LISTS: Semaphore = Semaphore::const_new(2);
/// A namespace has one request at a time in line for those, so that it cannot keep others waiting.
static TURNS: LazyLock<Shares> = LazyLock::new(|| Shares::of_size(1));

/// The steps that reading the policies of one namespace has taken. Parsing takes about one for each byte.
#[derive(Clone)]
struct Effort {
    steps: Arc<AtomicUsize>,
    limit: usize,
}

impl Effort {
    /// Tells whether there is room for more.
    fn add(&self, steps: usize) -> bool {
        self.steps.fetch_add(steps, Ordering::Relaxed).saturating_add(steps) <= self.limit
    }
}

/// The namespaces that a policy applies to, and the policies beside it.
#[derive(Default)]
pub(crate) struct Surroundings {
    /// The name and the labels of each that exists and is not terminating. `None` if they could not be read.
    pub(crate) namespaces: Option<Vec<(String, Labels)>>,
    pub(crate) policies: Vec<Isolator>,
    /// Why some of those may be missing.
    pub(crate) error: Option<ApiError>,
}

fn name_and_labels(namespace: &Object, _: &Effort) -> Option<(String, Labels)> {
    let labels = NamespaceFact::labels_of(namespace).filter(|_| !namespace.is_terminating())?;
    Some((namespace.shown_name().to_owned(), labels))
}

fn isolator(policy: &Object, effort: &Effort) -> Option<Isolator> {
    let (isolator, usage) = effort.add(0).then(|| Isolator::within(Isolator::ALLOWANCE, policy))?;
    effort.add(usage.steps);
    isolator.matters().then_some(isolator)
}

/// A tenant chooses what a page holds, so it is not read on a thread that serves reviews.
async fn list<T: Send + 'static>(
    api: &Api,
    kind: &Kind<'static>,
    namespace: Option<&str>,
    effort: &Effort,
    extract: fn(&Object, &Effort) -> Option<T>,
) -> Result<Vec<T>, ApiError> {
    let collection = match api.discover(kind).await {
        Err(ApiError::NotServed(_)) => return Ok(Vec::new()),
        resource => resource?.collection(namespace),
    };
    let read = |page: String| {
        let (kind, effort) = (kind.clone(), effort.clone());
        let read_page = move || {
            let items = effort.add(page.len()).then(|| extract_all(&page, &kind, |object| extract(object, &effort)));
            items.filter(|_| effort.add(0)).ok_or(ApiError::TooMuch)
        };
        async { tokio::task::spawn_blocking(read_page).await.map_err(ApiError::unreachable)? }
    };
    let (pages, _) = api.list_awaiting(&collection, None, read).await.inspect_err(|_| api.forget(kind))?;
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
            let named = |own: DynamicObject| (name.to_owned(), own.metadata.labels.unwrap_or_default());
            // The deletion of a namespace waits for no list.
            if self.namespaces.insert(Vec::from_iter(stored.map(named))).is_empty() {
                return Ok(());
            }
        }
        let _turn = TURNS.of(namespace.unwrap_or_default()).acquire().await.map_err(ApiError::unreachable)?;
        let _room = LISTS.acquire().await.map_err(ApiError::unreachable)?;
        // Only an administrator changes a cluster-wide policy, and only the deadline limits that review.
        let effort = Effort { steps: Arc::default(), limit: namespace.map_or(usize::MAX, |_| Allowance::FULL.steps) };
        if namespace.is_none() {
            self.namespaces = Some(list(api, &Kind::namespace(), None, &effort, name_and_labels).await?);
        }
        // One cluster-wide policy may settle it for every namespace, so those go first.
        let mut kinds = Vec::from_iter(View::Isolation.kinds(covers));
        kinds.sort_by_key(|kind| !kind.is_cluster_scoped());
        for kind in kinds {
            match list(api, &kind, namespace, &effort, isolator).await {
                Ok(policies) => self.policies.extend(policies),
                Err(ApiError::TooMuch) => return Err(ApiError::TooMuch),
                Err(error) => self.error = Some(error),
            }
        }
        Ok(())
    }
}
