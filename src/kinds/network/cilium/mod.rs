//! CiliumNetworkPolicy and CiliumClusterwideNetworkPolicy.
//!
//! Several defaults are the reverse of a NetworkPolicy's: an empty entry opens nothing, and an empty list of entries
//! isolates nothing.

mod peers;
mod ports;
mod selectors;
mod validation;

use super::fields;
use crate::budget;
use crate::document::{Node, Read};
use crate::views::{
    Action, Direction, Formula, Narrowing, PodPeer, PortEntry, Rank, Sections, Selection, TrafficReader, TrafficRule,
};

const SECTION_KEYS: [&str; 10] = [
    "description",
    "egress",
    "egressDeny",
    "enableDefaultDeny",
    "endpointSelector",
    "ingress",
    "ingressDeny",
    "labels",
    "log",
    "nodeSelector",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::kinds) enum CiliumPolicy {
    Namespaced,
    Clusterwide,
}

/// The lists of a direction. Any denial beats every allowance, so denials go first.
fn lists(section: Node<'_>, direction: Direction) -> [(Action, Node<'_>); 2] {
    let denials = if direction == Direction::Egress { "egressDeny" } else { "ingressDeny" };
    [(Action::Deny, section.get(denials)), (Action::Allow, section.get(direction.name()))]
}

fn has_entries(section: Node, direction: Direction) -> Read<bool> {
    let [denials, allowances] = lists(section, direction).map(|(_, list)| list.items());
    Ok(!denials?.is_empty() || !allowances?.is_empty())
}

impl TrafficReader for CiliumPolicy {
    fn sections<'a>(&self, root: Node<'a>) -> Sections<'a> {
        let (spec, specs) = (root.get("spec"), root.get("specs"));
        // A `specs` that is no list is reported when its rules are read.
        let whole = [spec, specs]
            .into_iter()
            .filter(|node| node.content().is_some() && !(node.key() == "specs" && node.is_list()));
        whole.chain(specs.children().filter(|_| specs.is_list())).collect()
    }

    fn selected<'a>(&self, section: Node<'a>) -> (Node<'a>, Read<PodPeer<'a>>) {
        let (pods, nodes) = (section.get("endpointSelector"), section.get("nodeSelector"));
        if pods.content().is_none() && nodes.content().is_some() {
            // It selects no pod. With an unknown part, its text tells one choice of nodes from another.
            let formula = Formula::all([Formula::FALSE, Formula::Unknown("it selects nodes".to_owned())]);
            return (nodes, Ok(PodPeer::Selected(Selection { is_local: false, formula })));
        }
        (pods, selectors::subject(pods, *self).map(PodPeer::Selected))
    }

    fn rules<'a>(&self, section: Node<'a>, direction: Direction) -> Read<Vec<TrafficRule<'a>>> {
        if section.key() == "specs" {
            section.items()?;
        }
        let mut rules = fields::unknown_parts(section, &SECTION_KEYS);
        let place = selectors::Place::of(section, *self);
        for (action, list) in lists(section, direction) {
            if let Err(gap) = list.items() {
                rules.push(TrafficRule::unreadable(list, gap));
                continue;
            }
            for entry in list.children().take_while(|_| !budget::is_spent()) {
                match entry.map() {
                    Ok(_) => rules.extend(rule(entry, action, direction, place)),
                    Err(gap) => rules.push(TrafficRule::unreadable(entry, gap)),
                }
            }
        }
        Ok(rules)
    }

    fn denies_by_default(&self, section: Node, direction: Direction) -> Read<bool> {
        let is_enabled = section.at(&["enableDefaultDeny", direction.name()]).flag()? != Some(false);
        Ok(is_enabled && has_entries(section, direction)?)
    }

    fn rank(&self, _: Node) -> Read<Rank> {
        Ok(Rank::Additive)
    }

    fn validate(&self, section: Node) -> Read<()> {
        validation::section(section, *self)
    }
}

/// `None` for an entry that matches nothing.
fn rule(entry: Node<'_>, action: Action, direction: Direction, place: selectors::Place) -> Option<TrafficRule<'_>> {
    let known = [peers::keys(direction), &["toPorts", "icmps", "authentication"]].concat();
    let (peers, mut ports) = (peers::read(entry, direction, place), ports::read(entry));
    let has_port_fields = ["toPorts", "icmps"].iter().any(|key| !entry.get(key).children().is_empty());
    let names_no_peer = peers.as_ref().is_none_or(|peers| peers.means_all() && ports.means_all());
    if names_no_peer || (has_port_fields && ports.means_all()) {
        // A field that is not understood may still open something.
        let gap = fields::unknown_keys(entry, &known).next()?.1;
        return Some(TrafficRule { action, ..TrafficRule::unreadable(entry, gap) });
    }
    if ports.means_all() {
        ports.add(entry, Ok(PortEntry::omitted(entry)));
    }
    let mut rule = fields::rule_with_keys(entry, &known, action, peers?, ports);
    let required = entry.get(if direction == Direction::Egress { "toRequires" } else { "fromRequires" });
    if !required.children().is_empty() {
        let doubt = Some("the rule requires more labels of its peers");
        rule.narrowing = Some(Box::new(Narrowing { fields: vec![required], pods: None, doubt }));
    }
    Some(rule)
}
