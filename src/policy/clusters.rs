//! The clusters that a policy declares, each with its vars, networks and labels.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::file;
use crate::checks::{Cluster, Environment, FleetBindings, cluster_domain, covers};
use crate::document::Node;
use crate::settings::{Definitions, Field, Mistakes, Resolver};
use crate::values::text::quoted;
use crate::views::Controllers;

/// What the top level or one cluster declares, in the file and through its sources.
#[derive(Default)]
pub(super) struct Declared<'p> {
    pub(super) definitions: Definitions<'p>,
    labels: Vec<Node<'p>>,
    manifests: Option<Node<'p>>,
}

impl<'p> Declared<'p> {
    fn add(&mut self, parent: Node<'p>, mistakes: &Mistakes) {
        for var in parent.get(file::VARS.key).children() {
            if matches!(var.key(), "cluster" | "namespace" | "name") {
                mistakes.add(var, format!("${{{}}} is built in", var.key()), "give this var another name");
            }
            self.definitions.vars.insert(var.key(), var);
        }
        for network in parent.get(file::NETWORKS.key).children() {
            if !network.key().contains(char::is_alphabetic) || network.key().contains([':', '/', ',', ' ']) {
                mistakes.add(
                    network,
                    format!("{} cannot name a network", quoted(network.key())),
                    "give it at least one letter, and no space, comma, colon or slash",
                );
            }
            self.definitions.networks.insert(network.key(), network);
        }
        self.labels.extend(parent.get(file::LABELS.key).children());
        self.manifests = Some(parent.get(file::MANIFESTS.key)).filter(|paths| paths.content().is_some());
    }

    pub(super) fn manifests(&self, resolver: &'p Resolver<'p>) -> Vec<String> {
        self.manifests.map(|paths| resolver.field(paths).strings()).unwrap_or_default()
    }
}

/// Reads the top level, and each cluster by its name, from the parts of a policy.
pub(super) fn declared<'p>(
    parts: [Node<'p>; 2],
    mistakes: &Mistakes,
) -> (Declared<'p>, BTreeMap<&'p str, Declared<'p>>) {
    let (mut top, mut clusters) = (Declared::default(), BTreeMap::<&str, Declared>::new());
    for part in parts {
        top.add(part, mistakes);
        for cluster in part.get(file::CLUSTERS.key).children() {
            clusters.entry(cluster.key()).or_default().add(cluster, mistakes);
        }
    }
    (top, clusters)
}

pub(super) fn describe<'p>(name: Option<&str>, declared: &Declared<'p>, resolver: &'p Resolver<'p>) -> Arc<Cluster> {
    let labels =
        declared.labels.iter().map(|label| (label.key().to_owned(), resolver.field(*label).text().unwrap_or_default()));
    Arc::new(Cluster {
        name: name.map(str::to_owned),
        labels: labels.collect(),
        vars: resolver.vars().map(|(name, node)| (name.to_owned(), resolver.var_value(name, node))).collect(),
        networks: resolver.networks().map(|(name, addresses)| (name.to_owned(), addresses)).collect(),
    })
}

pub(super) fn environment<'p>(
    resolver: &'p Resolver<'p>,
    cluster: &Arc<Cluster>,
    fleet: &Arc<FleetBindings>,
) -> Environment {
    // The checks that need the domain read it themselves. This finds its mistakes in a policy that has none of them.
    cluster_domain(resolver);
    let (listed, usual) = (|setting| resolver.top_level().get(setting).map(Field::strings), Controllers::default());
    let controllers = Controllers {
        alb_classes: listed(&file::ALB_CLASSES).unwrap_or(usual.alb_classes),
        nginx_classes: listed(&file::NGINX_CLASSES).unwrap_or(usual.nginx_classes),
        covers: covers(resolver),
    };
    Environment::new(cluster.clone(), fleet.clone(), controllers)
}
