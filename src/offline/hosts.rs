//! Who holds each host, in each cluster.
//!
//! An object's claims depend on the cluster, whose policy names the controllers and may repair the class.
//! Clusters in which every object claims the same share one index.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use crate::model::{Claim, Contender, HostIndex};

/// The claims of one object in all clusters.
pub(super) struct Claims {
    holder: Arc<Contender>,
    /// Each set that some cluster has. There is nearly always just one.
    variants: Vec<BTreeSet<Claim>>,
    /// For each cluster, its place in `variants`. It is empty if there is only one.
    choices: Vec<usize>,
}

impl Claims {
    pub(super) fn new(holder: Contender, in_each_cluster: impl Iterator<Item = BTreeSet<Claim>>) -> Self {
        let (mut variants, mut choices) = (Vec::new(), Vec::new());
        for claims in in_each_cluster {
            let known = variants.iter().position(|variant| *variant == claims);
            choices.push(known.unwrap_or(variants.len()));
            if known.is_none() {
                variants.push(claims);
            }
        }
        Self { holder: Arc::new(holder), choices: if variants.len() > 1 { choices } else { Vec::new() }, variants }
    }

    fn choice(&self, cluster: usize) -> usize {
        self.choices.get(cluster).copied().unwrap_or(0)
    }
}

/// One index for each of `count` clusters. An input replaces the stored object of its kind and name.
pub(super) fn indexes(count: usize, stored: &[Claims], inputs: &[Claims]) -> Vec<Arc<HostIndex>> {
    let replaced: HashSet<_> = inputs.iter().map(|input| &input.holder.owner).collect();
    let all: Vec<_> = stored.iter().filter(|claims| !replaced.contains(&claims.holder.owner)).chain(inputs).collect();
    let varying: Vec<_> = all.iter().filter(|claims| !claims.choices.is_empty()).collect();
    let build = |cluster: usize| {
        let mut index = HostIndex::default();
        for claims in &all {
            index.add(&claims.holder, claims.variants.get(claims.choice(cluster)).into_iter().flatten());
        }
        Arc::new(index)
    };
    let mut built = HashMap::<Vec<usize>, Arc<HostIndex>>::new();
    let shared = |cluster| {
        let choices = varying.iter().map(|claims| claims.choice(cluster)).collect();
        built.entry(choices).or_insert_with(|| build(cluster)).clone()
    };
    (0..count).map(shared).collect()
}
