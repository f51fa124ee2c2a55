//! Keeping a cluster's policy reports equal to the last audit.

use std::collections::BTreeMap;

use kube::ResourceExt;
use kube::api::{DynamicObject, ObjectList};
use serde_json::{Value, json};

use super::api::{self, Resource, as_fleetgate, in_time};
use super::{Api, ApiError, DOMAIN, MANAGED_BY};
use crate::kinds::Kind;

const NAME: &str = "fleetgate";
/// Group, namespaced kind and cluster-scoped kind, by preference. Policy Reporter would show two copies twice.
const APIS: [(&str, &str, &str); 2] =
    [("openreports.io", "Report", "ClusterReport"), ("wgpolicyk8s.io", "PolicyReport", "ClusterPolicyReport")];

/// For each namespace, and `None` for the cluster: `summary` and `results`, and how many results are left out.
pub(crate) type Contents = BTreeMap<Option<String>, (Value, usize)>;

/// Returns how many writes it took, or `None` if no report CRD is installed.
pub(crate) async fn publish(api: &Api, contents: &Contents) -> Result<Option<usize>, ApiError> {
    let (mut writes, nothing) = (None, Contents::new());
    for (group, namespaced, cluster_scoped) in APIS {
        let wanted = if writes.is_none() { contents } else { &nothing };
        for kind in [namespaced, cluster_scoped].map(|name| Kind::new(group, name)) {
            match api.discover(&kind).await {
                Err(ApiError::NotServed(_)) => {}
                resource => {
                    let count = reconcile(api, &resource?, wanted).await.inspect_err(|_| api.forget(&kind))?;
                    writes = Some(writes.unwrap_or(0) + count);
                }
            }
        }
    }
    Ok(writes)
}

async fn reconcile(api: &Api, resource: &Resource, contents: &Contents) -> Result<usize, ApiError> {
    let read = |page: String| serde_json::from_str::<ObjectList<DynamicObject>>(&page).map(|list| list.items);
    let labels = format!("{}={}", MANAGED_BY.0, MANAGED_BY.1);
    let mut existing = BTreeMap::new();
    for page in api.list(&resource.collection(None), Some(&labels), read).await?.0 {
        let ours = page.map_err(ApiError::unreachable)?.into_iter().filter(|report| report.name_any() == NAME);
        existing.extend(ours.map(|report| (report.namespace(), report)));
    }
    let reports_in = |namespace: &Option<String>| api.objects(resource, namespace.as_deref().unwrap_or_default());
    let (mut writes, mut failure) = (0, None);
    let omitted_key = format!("{DOMAIN}/omitted-results");
    for (namespace, (content, omitted)) in
        contents.iter().filter(|(namespace, _)| namespace.is_some() == resource.is_namespaced)
    {
        let data = json!({"summary": content["summary"], "results": content["results"]});
        let mut report = DynamicObject::new(NAME, &resource.served).data(data);
        report.labels_mut().insert(MANAGED_BY.0.to_owned(), MANAGED_BY.1.to_owned());
        report.annotations_mut().insert(omitted_key.clone(), omitted.to_string());
        let written = match existing.remove(namespace) {
            Some(stored) if ["summary", "results"].iter().all(|key| stored.data[key] == content[key]) => continue,
            Some(stored) => {
                report.metadata.resource_version = stored.metadata.resource_version;
                in_time(reports_in(namespace).replace(NAME, &as_fleetgate(), &report)).await
            }
            None => in_time(reports_in(namespace).create(&as_fleetgate(), &report)).await,
        };
        // One namespace's refusal must not hold up the others, and one that is being deleted takes nothing new.
        match written {
            Ok(_) => writes += 1,
            Err(error) if error.has_code(404) || error.has_cause("NamespaceTerminating") => {}
            Err(error) => failure = Some(error),
        }
    }
    for namespace in existing.keys() {
        api::delete(&reports_in(namespace), NAME).await?;
        writes += 1;
    }
    failure.map_or(Ok(writes), Err)
}
