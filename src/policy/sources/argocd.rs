//! Clusters from Argo CD's cluster Secrets. Of a Secret's data, only `name` is ever read.

use std::collections::HashSet;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{Supplement, VARS, terraform};
use crate::document::Node;
use crate::settings::{Form, Setting, scalar_text};
use crate::values::text::quoted;
use crate::yaml::{self, Dialect, Lines};

pub(super) const SETTING: Setting = Setting::new(
    "argocd",
    Form::Scalar,
    "A file or folder of Argo CD cluster Secrets. Each becomes a cluster, with its labels.",
);

const TYPE_LABEL: &str = "argocd.argoproj.io/secret-type";
/// It repeats the whole Secret, credentials too.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub(super) fn read(supplement: &mut Supplement, source: Node, texts: &[String]) {
    let (mistakes, file) = (supplement.mistakes, source.get(SETTING.key));
    for misplaced in [terraform::CLUSTER, terraform::NETWORKS]
        .map(|setting| source.get(setting.key))
        .into_iter()
        .filter(|key| key.is_written())
    {
        mistakes.add(
            misplaced,
            format!("`{}` is for a Terraform source", misplaced.key()),
            "take an annotation as a var, and use it in `networks`",
        );
    }
    let mut names = HashSet::new();
    for text in texts {
        for chunk in yaml::split(text) {
            let document = match chunk.and_then(|chunk| chunk.read(Dialect::Kubectl)) {
                Ok(document) => document.unwrap_or_default(),
                Err(error) => {
                    let line = Lines::new(text).position(error.offset).line;
                    return mistakes.add(
                        file,
                        format!("{} cannot be read at its line {line}: {error}", quoted(&scalar_text(file))),
                        "correct that file",
                    );
                }
            };
            let objects = document.root().get("items").children().chain([document.root()]);
            for secret in
                objects.filter(|object| object.at(&["metadata", "labels", TYPE_LABEL]).written() == Some("cluster"))
            {
                let name = cluster_name(secret);
                if name.is_empty() || !names.insert(name.clone()) {
                    mistakes.add(
                        file,
                        format!("the cluster name {} is empty or repeated", quoted(&name)),
                        "give each Secret's cluster its own name",
                    );
                    continue;
                }
                add_cluster(supplement, source, secret, &name);
            }
        }
    }
    if names.is_empty() {
        let help = format!(
            "save them with `kubectl get secrets -n argocd -l {TYPE_LABEL}=cluster -o yaml`, less their `config`"
        );
        mistakes.add(file, format!("{} holds no cluster Secret", quoted(&scalar_text(file))), help);
    }
}

/// The name that Argo CD shows, or else the Secret's own.
fn cluster_name(secret: Node) -> String {
    let encoded = secret.at(&["data", "name"]).written();
    let decoded = encoded.and_then(|name| String::from_utf8(BASE64_STANDARD.decode(name).ok()?).ok());
    let plain = |path: &[&str]| secret.at(path).written().map(str::to_owned);
    plain(&["stringData", "name"])
        .or(decoded)
        .or_else(|| plain(&["metadata", "name"]))
        .unwrap_or_default()
        .trim()
        .to_owned()
}

fn add_cluster(supplement: &mut Supplement, source: Node, secret: Node, name: &str) {
    let file = source.get(SETTING.key);
    supplement.declare(name);
    for label in secret.at(&["metadata", "labels"]).children().filter(|label| label.key() != TYPE_LABEL) {
        let value = if label.content().is_some() { scalar_text(label) } else { "".into() };
        supplement.define(Some(name), "labels", label.key(), value.into(), file);
    }
    for var in source.get(VARS.key).children() {
        let Some(key) = var.written().filter(|key| *key != LAST_APPLIED) else {
            supplement.mistakes.add(var, "this names no annotation that may be read", "write one annotation's key");
            continue;
        };
        let annotation = secret.at(&["metadata", "annotations", key]);
        let has_fallback = [&["vars", var.key()][..], &["clusters", name, "vars", var.key()]]
            .iter()
            .any(|path| supplement.policy.at(path).is_written());
        match annotation.text() {
            Ok(Some(value)) => supplement.define(Some(name), VARS.key, var.key(), value.into(), var),
            Ok(None) if has_fallback => {}
            _ => {
                let message = format!("the cluster {} has no string in the annotation {}", quoted(name), quoted(key));
                supplement.mistakes.add(
                    var,
                    message,
                    "annotate its Secret, in quotes, or give the var a top-level default",
                );
            }
        }
    }
}
