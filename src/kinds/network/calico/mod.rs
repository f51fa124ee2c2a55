//! Calico's policies and sets of addresses, in `projectcalico.org` and in the group that it stores them in.

mod endpoints;
mod ports;
pub(crate) mod selector;

use self::endpoints::Entity;
use super::fields;
use crate::budget;
use crate::document::{Cause, Content, Node, Read};
use crate::kinds::Object;
use crate::values::text::quoted;
use crate::values::{Addresses, Cidr};
use crate::views::{
    Action, Direction, Listed, Narrowing, PodPeer, PortEntry, Rank, Selection, TrafficReader, TrafficRule,
};

/// The group of Calico's own API server, which validates objects and supplies their defaults.
pub(crate) const GROUP: &str = "projectcalico.org";
/// The group of the CRDs behind it, which anyone with the right to may write directly.
pub(crate) const STORAGE_GROUP: &str = "crd.projectcalico.org";

const SPEC_KEYS: [&str; 12] = [
    "applyOnForward",
    "doNotTrack",
    "egress",
    "ingress",
    "namespaceSelector",
    "order",
    "performanceHints",
    "preDNAT",
    "selector",
    "serviceAccountSelector",
    "tier",
    "types",
];
const RULE_KEYS: [&str; 10] =
    ["action", "destination", "http", "icmp", "ipVersion", "metadata", "notICMP", "notProtocol", "protocol", "source"];

pub(in crate::kinds) struct Policy {
    pub(in crate::kinds) is_global: bool,
    /// Whether it is of the storage group.
    pub(in crate::kinds) is_raw: bool,
}

impl Policy {
    fn is_in_force(&self, spec: Node, direction: Direction) -> Read<bool> {
        if let Some(is_listed) = fields::lists_direction(spec.get("types"), direction)? {
            return Ok(is_listed);
        }
        let has_rules = |direction: Direction| spec.get(direction.name()).items().map(|rules| !rules.is_empty());
        Ok(self.is_raw || has_rules(direction)? || (direction == Direction::Ingress && !has_rules(Direction::Egress)?))
    }

    /// `None` for a rule that decides nothing.
    fn rule<'a>(&self, node: Node<'a>, direction: Direction) -> Read<Option<TrafficRule<'a>>> {
        let field = node.get("action");
        let action = match &*field.text_or_empty()?.to_ascii_lowercase() {
            "allow" => Action::Allow,
            "deny" => Action::Deny,
            "pass" => Action::Pass,
            "log" => return Ok(None),
            other => {
                return Err(
                    field.malformed(format!("{} is no action", quoted(other)), "write Allow, Deny, Log or Pass")
                );
            }
        };
        let [source, destination] = ["source", "destination"].map(|key| Entity::new(node, key, self.is_global));
        let (peer, own) = if direction == Direction::Egress { (destination, source) } else { (source, destination) };
        let family = families(node, [source, destination])?;
        let (Some(peers), Some(ports)) = (peer.peers(&family), ports::read(node)) else {
            // It matches nothing, unless a field that is not understood says otherwise.
            fields::require_known(node, &RULE_KEYS)?;
            return Ok(None);
        };
        let narrowing = narrowing(node, action, own)?.map(Box::new);
        Ok(Some(TrafficRule { narrowing, ..fields::rule_with_keys(node, &RULE_KEYS, action, peers, ports) }))
    }
}

impl TrafficReader for Policy {
    fn selected<'a>(&self, spec: Node<'a>) -> (Node<'a>, Read<PodPeer<'a>>) {
        (spec.get("selector"), endpoints::subject(spec, self.is_global).map(PodPeer::Selected))
    }

    fn rules<'a>(&self, spec: Node<'a>, direction: Direction) -> Read<Vec<TrafficRule<'a>>> {
        let mut rules = fields::unknown_parts(spec, &SPEC_KEYS);
        // Calico joins the selector to its own as text, so one that does not parse may reach other namespaces.
        let unparsed = endpoints::subject(spec, self.is_global).err().filter(|gap| gap.cause == Cause::Malformed);
        rules.extend(unparsed.map(|gap| TrafficRule::unreadable(spec, gap)));
        if self.is_in_force(spec, direction)? {
            for node in spec.get(direction.name()).items()?.take_while(|_| !budget::is_spent()) {
                rules.extend(self.rule(node, direction).unwrap_or_else(|gap| Some(TrafficRule::unreadable(node, gap))));
            }
        }
        Ok(rules)
    }

    fn denies_by_default(&self, spec: Node, direction: Direction) -> Read<bool> {
        self.is_in_force(spec, direction)
    }

    fn rank(&self, spec: Node) -> Read<Rank> {
        // These are for the packets of hosts.
        if spec.get("preDNAT").flag()? == Some(true) || spec.get("doNotTrack").flag()? == Some(true) {
            return Ok(Rank::Unranked);
        }
        let tier = spec.get("tier").text()?.filter(|name| !name.is_empty()).unwrap_or(Rank::DEFAULT_TIER);
        Ok(Rank::Order { tier: tier.to_owned(), order: order_in(spec)? })
    }

    fn validate(&self, spec: Node) -> Read<()> {
        Direction::BOTH.into_iter().flat_map(|direction| spec.get(direction.name()).children()).try_for_each(|rule| {
            // Even a rule that is not in force, or that only logs, makes Calico drop the policy.
            let entities =
                [Entity::new(rule, "source", self.is_global), Entity::new(rule, "destination", self.is_global)];
            entities.into_iter().try_for_each(|entity| entity.validate(rule))
        })
    }
}

/// The `order` of a policy or of a tier.
pub(crate) fn order_in(spec: Node) -> Read<Option<f64>> {
    let field = spec.get("order");
    match field.content() {
        Some(Content::Float(order)) => Ok(Some(*order)),
        Some(Content::Text(_)) => Err(field.malformed("is a string, not a number", "leave out the quotes")),
        _ => Ok(field.integer()?.map(|order| order as f64)),
    }
}

/// The name that a policy has in both groups. In the default tier, it may have that tier's name before it in one.
pub(crate) fn shared_name<'a>(object: &Object<'a>) -> &'a str {
    let name = object.shown_name();
    name.strip_prefix(Rank::DEFAULT_TIER).and_then(|rest| rest.strip_prefix('.')).unwrap_or(name)
}

/// Whether it is only how Calico's API shows a policy of Kubernetes's own.
pub(crate) fn is_mirror(object: &Object) -> bool {
    object.kind.group == GROUP
        && ["knp.default.", "kanp.", "kbanp.", "kcnp."].iter().any(|start| object.shown_name().starts_with(start))
}

/// The addresses of the IP families that a rule applies to. Each list of nets limits it to the families that it has.
fn families(rule: Node, entities: [Entity; 2]) -> Read<Addresses> {
    let version = rule.get("ipVersion");
    let mut families = match version.integer()? {
        None => Addresses::all(),
        Some(4) => Addresses::ipv4(),
        Some(6) => Addresses::ipv6(),
        Some(_) => return Err(version.malformed("is no IP version", "write 4 or 6")),
    };
    let of_protocol = match rule.get("protocol").written() {
        Some("ICMP") => Some(Addresses::ipv4()),
        Some("ICMPv6") => Some(Addresses::ipv6()),
        _ => None,
    };
    for limit in entities.into_iter().flat_map(Entity::families).chain(of_protocol) {
        families = families.intersection(&limit);
    }
    Ok(families)
}

/// What limits a rule on the side of the selected pods.
fn narrowing<'a>(rule: Node<'a>, action: Action, own: Entity<'a>) -> Read<Option<Narrowing<'a>>> {
    own.require_known()?;
    let source = rule.get("source");
    let mut fields = own.stated(&["nets", "notNets", "services"]);
    fields.extend(
        ["ports", "notPorts"].map(|key| source.get(key)).into_iter().filter(|list| !list.children().is_empty()),
    );
    fields.extend(ports::excluded_names(rule));
    // What an Allow opens for some requests or some types of ICMP is open. A Deny of those closes nothing whole.
    let finer =
        ["http", "icmp", "notICMP"].map(|key| rule.get(key)).into_iter().filter(|field| field.content().is_some());
    fields.extend(finer.filter(|_| action == Action::Deny));
    let cause = "the rule also depends on the pod's own address, a source port, a port's name or a request";
    let doubt = (!fields.is_empty()).then_some(cause);
    let pods = own.selection()?;
    fields.extend(own.stated(&Entity::SELECTORS));
    budget::hold(size_of::<Narrowing>() + size_of_val(&fields[..]));
    Ok((!fields.is_empty()).then_some(Narrowing { fields, pods, doubt }))
}

/// A NetworkSet or a GlobalNetworkSet.
pub(in crate::kinds) struct NetworkSet;

impl TrafficReader for NetworkSet {
    fn selected<'a>(&self, spec: Node<'a>) -> (Node<'a>, Read<PodPeer<'a>>) {
        (spec, Ok(PodPeer::Selected(Selection::EVERYWHERE)))
    }

    fn rules<'a>(&self, spec: Node<'a>, _: Direction) -> Read<Vec<TrafficRule<'a>>> {
        let list = spec.get("nets");
        let (mut peers, mut ports) = (Listed::at(list), Listed::at(list));
        fields::add_blocks(&mut peers, list, Cidr::parse_or_address);
        ports.add(list, Ok(PortEntry::omitted(list)));
        let mut rules = fields::unknown_parts(spec, &["nets"]);
        if !peers.means_all() {
            rules.push(TrafficRule::new(list, Action::Allow, peers, ports));
        }
        Ok(rules)
    }

    fn is_address_set(&self) -> bool {
        true
    }
}
