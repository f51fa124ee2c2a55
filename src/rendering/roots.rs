//! Which units of the entry points count by themselves.
//!
//! A unit that Flux or Argo CD deploys is judged only as they deploy it, and a file that a build takes only as built.

use std::collections::HashSet;
use std::path::Path;

use super::entry::{Content, Unit};
use super::follow::{Follower, Node};

/// The files that Flux and Argo CD deploy, starting from these steps.
fn deployed_from<'f>(follower: &'f Follower, roots: &[Node]) -> HashSet<&'f Path> {
    follower.files_deployed_by(follower.reached(roots).iter().filter(|node| node.unit().is_none()))
}

/// All steps from these `roots` must have been taken.
pub(super) fn without_deployed_units(follower: &Follower, units: &[Unit], roots: &[Node]) -> Vec<Node> {
    let unit_of = |root: &Node| units.get(root.unit()?);
    let is_in =
        |files: &HashSet<&Path>, root: &Node| unit_of(root).is_some_and(|unit| files.contains(&*unit.file.real));
    let is_plain = |root: &Node| unit_of(root).is_some_and(|unit| matches!(unit.content, Content::Plain(_)));

    let built = follower.files_deployed_by(roots.iter().filter(|root| root.unit().is_some()));
    let deployed = deployed_from(follower, roots);
    let unbuilt = roots.iter().filter(|root| !(is_plain(root) && is_in(&built, root))).cloned();
    let (dropped, mut kept): (Vec<_>, Vec<_>) = unbuilt.partition(|root| is_in(&deployed, root));

    // What deploys a unit may come from that unit itself, as `flux-system` does. It then takes the unit's place.
    let mut covered = deployed_from(follower, &kept);
    for root in &dropped {
        let leads_back = |child: &Node| is_in(&deployed_from(follower, std::slice::from_ref(child)), root);
        if !is_in(&covered, root)
            && let Some(deployer) = follower.children(root).into_iter().find(leads_back)
        {
            kept.push(deployer);
            covered = deployed_from(follower, &kept);
        }
    }
    kept.extend(dropped.into_iter().filter(|root| !is_in(&covered, root)));
    kept
}
