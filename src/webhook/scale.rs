//! Judging `kubectl scale` on a NodePool.

use serde_json::{Value, json};

use crate::budget::Usage;
use crate::cluster::Inquiry;
use crate::document::{Content, Document, Node};
use crate::engine::{self, Request, Ruling};
use crate::kinds::{Object, Place, node_pool};
use crate::model::{FactKind, Stored};

/// A Scale holds only a name and a count, so the pool is fetched if a selector reads more.
pub(super) fn judge(
    name: &str,
    scale: Node,
    request: Request,
    inquiry: &Inquiry,
    take: &mut dyn FnMut(Ruling),
) -> Usage {
    let is_needed = request.policy.needs.contains(&FactKind::NodePools);
    let fetched = if is_needed { inquiry.node_pool(name).ok().flatten() } else { None };
    let scaled = |scale: Node| {
        let outline = || json!({"metadata": {"name": name, "labels": ""}, "spec": {"template": ""}});
        let (mut pool, replicas) = (fetched.cloned().unwrap_or_else(outline), scale.at(&["spec", "replicas"]));
        let replicas = if replicas.content().is_some() { replicas.to_value() } else { 0.into() };
        // The pool's own limits are left out, so that the verdict is the same whether or not it was fetched.
        json_patch::merge(&mut pool, &json!({"spec": {"replicas": replicas, "limits": null}}));
        pool
    };
    let (new, old) = (scaled(scale), request.stored.map(|stored| scaled(stored.root())));
    let (new, old) = (read(&new, fetched.is_some()), old.as_ref().map(|old| read(old, fetched.is_some())));
    let old = old.as_ref().map(Document::root);
    let request = Request { stored: old.as_ref().map(|old| old as &dyn Stored), ..request };
    engine::judge_each(&Object::new(new.root(), node_pool::kind(), Place::Cluster), &request, take)
}

fn read(pool: &Value, is_fetched: bool) -> Document<'_> {
    let mut document = Document::from_value(pool);
    if !is_fetched {
        let unknown = || Content::Unknown("(the stored pool, which could not be read)".into());
        document.rewrite_texts(|place, _| matches!(place.key, "labels" | "template").then(unknown));
    }
    document
}
