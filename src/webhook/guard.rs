//! `/validate-policy`: refusing a change to our own ConfigMap that would not load.

use super::intake::RequestError;
use super::reload::unregistered;
use super::reply::Reply;
use super::review::Review;
use super::{Server, decide::Route};
use crate::cluster::DOMAIN;
use crate::document::Node;
use crate::kinds::Kind;
use crate::loading::today;
use crate::model::Stored;
use crate::policy::{ClusterSet, Policy};
use crate::values::text::{cut, printable};

pub(super) fn decide(server: &Server, body: &[u8]) -> Result<Vec<u8>, RequestError> {
    let review = Review::parse(body)?;
    let verdict = if review.request.is_write() {
        judge(server, review.request.object()?, review.request.stored().as_ref().map(Stored::root))
    } else {
        Ok(Vec::new())
    };
    server.metrics.review(Route::Policy, "ConfigMap.core".into(), if verdict.is_ok() { "allowed" } else { "denied" });
    let reply = match verdict {
        Ok(warnings) => Reply::to(&review).warning(warnings),
        Err(cause) => {
            tracing::info!(user = &*review.request.user, cause, "refused a policy that would not load");
            Reply::to(&review)
                .denying(format!("the policy would not load, and a restart would then fail: {}", cut(&cause, 16 << 10)))
        }
    };
    Ok(reply.into_bytes())
}

/// The chart states settings on its ConfigMap, because one upgrade may change both them and the policy.
fn statement<'a>(config_map: Node<'a>, setting: &str) -> Option<&'a str> {
    config_map.at(&["metadata", "annotations", &format!("{DOMAIN}/{setting}")]).written()
}

fn judge(server: &Server, config_map: Node, stored: Option<Node>) -> Result<Vec<String>, String> {
    let source = &server.options.policy;
    let key = source.path.as_deref().and_then(|path| path.file_name()?.to_str()).unwrap_or("policy.yaml");
    let text = config_map.at(&["data", key]).written();
    let stated = |config_map: Node| statement(config_map, "cluster").map(str::to_owned);
    if stored.is_some_and(|stored| stored.at(&["data", key]).written() == text && stated(stored) == stated(config_map))
    {
        return Ok(Vec::new());
    }
    let text = text.ok_or_else(|| format!("the ConfigMap has no key {key}"))?;
    let no_sources = |_: &str| Err("a ConfigMap holds no source files".to_owned());
    let cluster = stated(config_map).or(source.cluster.clone()).filter(|name| !name.is_empty());
    let (kept, text) = (ClusterSet::Only(cluster.as_deref()), text.trim_start_matches('\u{feff}'));
    let policy = Policy::load_for(kept, today(), key, text, &no_sources).map_err(|error| error.to_string())?;
    let notices = policy
        .notices
        .iter()
        .map(|notice| printable(&format!("{key}:{}: {}", notice.position.line, notice.sentence())).into_owned());
    let policy = policy.cluster(cluster.as_deref()).map_err(|error| error.to_string())?;
    let kinds: Option<Vec<_>> =
        statement(config_map, "kinds").map(|kinds| kinds.split(',').filter_map(Kind::parse).collect());
    Ok(unregistered(kinds.as_deref().or(server.options.registered_kinds.as_deref()), policy)
        .iter()
        .map(|kind| format!("the policy names {kind}, which is not registered; add it to the chart's `kinds`, or its family to `covers`"))
        .chain(notices)
        .collect())
}
