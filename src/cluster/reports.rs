//! Keeping a cluster's policy reports equal to the last audit.

use std::collections::BTreeMap;

use hyper::Method;
use serde_json::{Value, json};

use super::api::Resource;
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
        for kind in [namespaced, cluster_scoped] {
            match api.discover(&Kind::new(group, kind)).await {
                Err(ApiError::NotServed(_)) => {}
                resource => writes = Some(writes.unwrap_or(0) + reconcile(api, &resource?, kind, wanted).await?),
            }
        }
    }
    Ok(writes)
}

async fn reconcile(api: &Api, resource: &Resource, kind: &str, contents: &Contents) -> Result<usize, ApiError> {
    let mut existing = BTreeMap::new();
    let take = |page: String| {
        let Value::Array(reports) = serde_json::from_str::<Value>(&page).unwrap_or_default()["items"].take() else {
            return;
        };
        let ours = reports.into_iter().filter(|report| report["metadata"]["name"] == NAME);
        existing.extend(ours.map(|report| (report["metadata"]["namespace"].as_str().map(str::to_owned), report)));
    };
    api.list(&resource.collection(None), &format!("{}={}", MANAGED_BY.0, MANAGED_BY.1), take).await?;
    let (mut writes, mut failure) = (0, None);
    let omitted_key = format!("{DOMAIN}/omitted-results");
    for (namespace, (content, omitted)) in
        contents.iter().filter(|(namespace, _)| namespace.is_some() == resource.is_namespaced)
    {
        let mut report = json!({
            "apiVersion": resource.api_version,
            "kind": kind,
            "metadata": {"name": NAME, "labels": {MANAGED_BY.0: MANAGED_BY.1}, "annotations": {&omitted_key: omitted.to_string()}},
            "summary": content["summary"],
            "results": content["results"],
        });
        let written = match existing.remove(namespace) {
            Some(stored) if ["summary", "results"].iter().all(|key| stored[key] == content[key]) => continue,
            Some(stored) => {
                report["metadata"]["resourceVersion"] = stored["metadata"]["resourceVersion"].clone();
                api.send(Method::PUT, &resource.object(namespace.as_deref().unwrap_or_default(), NAME), Some(&report))
                    .await
            }
            None => api.send(Method::POST, &resource.collection(namespace.as_deref()), Some(&report)).await,
        };
        // One namespace's refusal must not hold up the others, and one that is being deleted takes nothing new.
        match written {
            Ok(_) => writes += 1,
            Err(error) if error.has_code(404) || error.has_cause("NamespaceTerminating") => {}
            Err(error) => failure = Some(error),
        }
    }
    for namespace in existing.keys() {
        api.delete(&resource.object(namespace.as_deref().unwrap_or_default(), NAME)).await?;
        writes += 1;
    }
    failure.map_or(Ok(writes), Err)
}
