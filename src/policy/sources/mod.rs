//! `sources`: networks, vars and clusters that other tools' files supply.

mod argocd;
mod terraform;

use serde_json::{Value, json};

use crate::document::Node;
use crate::settings::{Form, Mistakes, Setting};
use crate::values::text::quoted;

/// Gives the text of a file, or of each manifest in a folder, by its path from the policy.
pub(crate) type ReadSource<'a> = &'a dyn Fn(&str) -> Result<Vec<String>, String>;

const VARS: Setting = Setting::new(
    "vars",
    Form::MapOf(&terraform::REFERENCE),
    "For each var, its Terraform output, or the annotation of a cluster Secret that holds it.",
);
pub(super) const SETTING: Setting = Setting::new(
    "sources",
    Form::ListOf(&Form::Fields(&[terraform::SETTING, argocd::SETTING, terraform::CLUSTER, terraform::NETWORKS, VARS])),
    "Files that supply networks, vars and clusters. `fleetgate render` writes them into the policy.",
);

/// What the sources supply, in the shape of a policy.
struct Supplement<'p> {
    policy: Node<'p>,
    value: Value,
    mistakes: &'p Mistakes,
}

impl Supplement<'_> {
    fn declare(&mut self, cluster: &str) -> &mut Value {
        let entry = &mut self.value["clusters"][cluster];
        if entry.is_null() {
            *entry = json!({});
        }
        entry
    }

    /// A name has one origin: two would hide one of them.
    fn define(&mut self, cluster: Option<&str>, section: &str, name: &str, value: Value, at: Node) {
        let written =
            cluster.map_or(self.policy, |cluster| self.policy.at(&["clusters", cluster])).at(&[section, name]);
        let parent = match cluster {
            Some(cluster) => self.declare(cluster),
            None => &mut self.value,
        };
        if !std::mem::replace(&mut parent[section][name], literal(value)).is_null() || written.is_written() {
            let place = cluster.map(|cluster| format!(" of the cluster {}", quoted(cluster))).unwrap_or_default();
            self.mistakes.add(
                at,
                format!("{} is defined twice in the {section}{place}", quoted(name)),
                "keep one of the two",
            );
        }
    }
}

/// Another tool's text is never read for variables.
fn literal(value: Value) -> Value {
    match value {
        Value::String(text) => text.replace("${", "$${").into(),
        Value::Array(items) => items.into_iter().map(literal).collect(),
        other => other,
    }
}

/// `None` if there are no sources, or one has a mistake.
pub(super) fn read(policy: Node, read_source: ReadSource, mistakes: &Mistakes) -> Option<Value> {
    let sources = policy.get(SETTING.key);
    sources.content()?;
    let before = mistakes.count();
    let mut supplement = Supplement { policy, value: json!({}), mistakes };
    // Argo CD first, because a Terraform source may be for one of its clusters.
    let (inventories, others): (Vec<_>, Vec<_>) =
        sources.children().partition(|source| source.get(argocd::SETTING.key).is_written());
    for source in inventories.into_iter().chain(others) {
        let (path, read): (_, fn(&mut Supplement, Node, &[String])) =
            match [terraform::SETTING, argocd::SETTING].map(|key| source.get(key.key)) {
                [path, other] if path.is_written() && !other.is_written() => (path, terraform::read),
                [other, path] if path.is_written() && !other.is_written() => (path, argocd::read),
                _ => {
                    mistakes.add(source, "a source needs one file", "give it either `terraform` or `argocd`");
                    continue;
                }
            };
        match read_source(&crate::settings::scalar_text(path)) {
            Ok(texts) => read(&mut supplement, source, &texts),
            Err(cause) => mistakes.add(
                path,
                cause,
                "paths start at the policy's folder; a cluster takes the output of `fleetgate render`",
            ),
        }
    }
    (mistakes.count() == before).then_some(supplement.value)
}

/// The policy with what its sources supply written in.
pub(super) fn render(policy: Node, sourced: &Value) -> Value {
    let mut rendered = json!({"version": 1});
    json_patch::merge(&mut rendered, sourced);
    json_patch::merge(&mut rendered, &policy.to_value());
    json_patch::merge(&mut rendered, &json!({"sources": null}));
    rendered
}
