//! The `Traffic` view of a policy, as an owned value.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use super::Doubt;
use crate::budget::{self, Allowance};
use crate::document::{Gap, Node, pointer};
use crate::kinds::{Object, Place};
use crate::values::{Addresses, Host, Ports};
use crate::views::{self, Action, BlockLimit, Direction, Formula, Rank, Section, Selection, Sets, TrafficRule};

/// The object that a rule is in.
#[derive(Debug)]
pub(crate) struct Origin {
    pub(crate) kind: String,
    pub(crate) namespace: Option<String>,
    pub(crate) name: String,
    /// `None` for an object of a cluster.
    pub(crate) file: Option<Arc<str>>,
}

/// One rule, as a reason for a connection. It equals only its own copies.
#[derive(Clone, Debug)]
pub(crate) struct Reason(Arc<(Arc<Origin>, String, RulePlace)>);

type FileAndLine = (Arc<str>, Option<usize>);

/// Where a rule is written.
#[derive(Debug)]
pub(crate) enum RulePlace {
    /// In its policy's file.
    Line(Option<usize>),
    /// A rendered rule may be in any file. That is slow to tell, and so is told only of the rules that are shown.
    Traced(LazyLock<FileAndLine, Box<dyn FnOnce() -> FileAndLine + Send>>),
}

impl Reason {
    pub(crate) fn policy(&self) -> &Origin {
        &self.0.0
    }

    pub(crate) fn pointer(&self) -> &str {
        &self.0.1
    }

    /// The file and the line.
    pub(crate) fn place(&self) -> (Option<&str>, Option<usize>) {
        match &self.0.2 {
            RulePlace::Line(line) => (self.policy().file.as_deref(), *line),
            RulePlace::Traced(place) => (Some(&place.0), place.1),
        }
    }
}

impl PartialEq for Reason {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Reason {}

impl Hash for Reason {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Arc::as_ptr(&self.0).hash(hasher);
    }
}

/// A selection, with the number that equal ones share. `Version` gives that.
#[derive(Clone, Hash)]
pub(super) struct Picker {
    pub(super) selection: Selection,
    pub(super) id: u32,
}

impl From<Selection> for Picker {
    fn from(selection: Selection) -> Self {
        Self { selection, id: 0 }
    }
}

#[derive(Hash)]
pub(super) enum Peer {
    /// Every pod and every address, for certain if there is no doubt.
    Anything(Option<Doubt>),
    Addresses(Box<(Addresses, Option<Doubt>)>),
    Pods(Picker),
    Domain(Box<Host<'static>>),
    Nodes,
    ApiServer,
    /// These two become addresses once all the sets are known.
    Sets(Box<Sets>),
    OutsideSets(Box<(Addresses, Selection)>),
}

impl Peer {
    pub(super) fn addresses(addresses: Addresses, doubt: Option<Doubt>) -> Self {
        Self::Addresses(Box::new((addresses, doubt)))
    }
}

pub(super) struct Rule {
    pub(super) reason: Reason,
    pub(super) action: Action,
    pub(super) peers: Vec<Peer>,
    pub(super) ports: Ports,
    /// Each name, with the protocols that it may have.
    pub(super) port_names: Vec<(String, Ports)>,
    /// Why it may have any other port too.
    pub(super) ports_doubt: Option<Doubt>,
    /// Those of the policy's pods that it is for.
    pub(super) own_pods: Option<Box<Picker>>,
    /// Why it may match less than all this.
    pub(super) doubt: Option<Doubt>,
    /// A hash of whom it connects, whatever the ports. It finds the same rule in a baseline.
    pub(super) ends: u64,
}

/// A policy's rules for one direction.
#[derive(Default)]
pub(super) struct Side {
    pub(super) rules: Vec<Rule>,
    pub(super) denies_by_default: bool,
}

/// One section of an object.
pub(super) struct Policy {
    pub(super) origin: Arc<Origin>,
    /// Its namespace, which is `None` if that is not stated. It means nothing for a cluster-wide policy.
    pub(super) home: Option<Arc<str>>,
    pub(super) is_cluster_wide: bool,
    pub(super) subject: Picker,
    pub(super) rank: Result<Rank, Doubt>,
    /// Why it may not be in force as it is read.
    pub(super) doubt: Option<Doubt>,
    /// By `Direction`.
    pub(super) sides: [Side; 2],
}

/// Turns the parts of one object into owned values.
pub(super) struct Reader<'r> {
    pub(super) object: &'r Object<'r>,
    pub(super) origin: Arc<Origin>,
    pub(super) place_of: &'r dyn Fn(&str) -> RulePlace,
}

impl Reader<'_> {
    pub(super) fn policies(&self) -> Vec<Policy> {
        let (policies, usage) = budget::metered(Allowance::FULL, || {
            let traffic = self.object.traffic();
            // An API server refuses a NetworkPolicy with a flaw, so there it is only that part that is in doubt.
            let flaw = traffic.flaw().filter(|_| !self.object.is_primary());
            let doubt = flaw.map(|gap| self.doubt(&format!("may be ignored, because {}", described(&gap))));
            Vec::from_iter(traffic.sections().iter().map(|section| self.policy(section, doubt.clone())))
        });
        if usage.overrun.is_some() { vec![self.unreadable("is too large to read")] } else { policies }
    }

    fn doubt(&self, predicate: &str) -> Doubt {
        let Origin { kind, namespace, name, .. } = &*self.origin;
        let namespace = namespace.as_ref().map(|namespace| format!("{namespace}/")).unwrap_or_default();
        format!("the {kind} {namespace}{name} {predicate}").into()
    }

    fn doubt_of(&self, gap: &Gap) -> Doubt {
        self.doubt(&format!("cannot be read whole: {}", described(gap)))
    }

    fn outline(&self, subject: Selection, rank: Result<Rank, Doubt>, doubt: Option<Doubt>, sides: [Side; 2]) -> Policy {
        let (home, is_cluster_wide) = (super::pod::namespace_of(self.object), self.object.place == Place::Cluster);
        Policy { origin: self.origin.clone(), home, is_cluster_wide, subject: subject.into(), rank, doubt, sides }
    }

    fn any_pod(&self, formula: Formula) -> Selection {
        Selection { is_local: self.object.place != Place::Cluster, formula }
    }

    /// A policy that may allow anything, and may deny anything.
    pub(super) fn unreadable(&self, predicate: &str) -> Policy {
        let doubt = self.doubt(predicate);
        let sides = [(); 2].map(|()| self.unreadable_side("", &doubt));
        self.outline(self.any_pod(Formula::TRUE), Err(doubt.clone()), Some(doubt), sides)
    }

    fn unreadable_side(&self, pointer: &str, doubt: &Doubt) -> Side {
        let rule = |action| Rule {
            peers: vec![Peer::Anything(Some(doubt.clone()))],
            ports: Ports::all(),
            ..self.empty_rule(pointer.to_owned(), action)
        };
        Side { rules: vec![rule(Action::Allow), rule(Action::Deny)], denies_by_default: false }
    }

    fn policy(&self, section: &Section, doubt: Option<Doubt>) -> Policy {
        let subject = section.selected().and_then(|pods| pods.selection());
        let subject = subject.unwrap_or_else(|gap| self.any_pod(Formula::Unknown(self.doubt_of(&gap).to_string())));
        let side = |direction| match (section.rules(direction), section.denies_by_default(direction)) {
            (Ok(rules), Ok(denies_by_default)) => {
                Side { rules: rules.iter().map(|rule| self.rule(rule, &subject)).collect(), denies_by_default }
            }
            (Err(gap), _) | (_, Err(gap)) => self.unreadable_side(&section.node.pointer(), &self.doubt_of(&gap)),
        };
        let rank = section.rank().map_err(|gap| self.doubt_of(&gap));
        let sides = [Direction::Ingress, Direction::Egress].map(side);
        self.outline(subject, rank, doubt, sides)
    }

    fn empty_rule(&self, pointer: String, action: Action) -> Rule {
        let place = (self.place_of)(&pointer);
        let reason = Reason(Arc::new((self.origin.clone(), pointer, place)));
        let (peers, ports, port_names) = Default::default();
        Rule { reason, action, peers, ports, port_names, ports_doubt: None, own_pods: None, doubt: None, ends: 0 }
    }

    fn rule(&self, view: &TrafficRule, subject: &Selection) -> Rule {
        let mut rule = self.empty_rule(view.node.pointer(), view.action);
        self.read_peers(view, &mut rule);
        let entries = || view.ports.readable().map(|(_, entry)| entry);
        let numbered = entries().filter(|entry| entry.name.is_none()).flat_map(|entry| entry.ports.iter());
        rule.ports = if view.ports.means_all() { Ports::all() } else { numbered.collect() };
        rule.port_names = entries().filter_map(|entry| Some((entry.name?.to_owned(), entry.ports.clone()))).collect();
        rule.ports_doubt = view.ports.gaps().next().map(|gap| self.doubt_of(gap));
        if let Some(narrowing) = &view.narrowing {
            rule.own_pods = narrowing.pods.clone().map(|pods| Box::new(pods.into()));
            rule.doubt = narrowing.doubt.map(Doubt::from);
        }
        let of_peers = view.peers.readable().filter(|(_, peer)| peer.indirect().is_some()).map(|(field, _)| field);
        let unread = of_peers.chain(view.narrowing.iter().flat_map(|own| own.fields.iter().copied()));
        let texts = Vec::from_iter(unread.map(Node::fingerprint));
        rule.ends = BuildHasherDefault::<DefaultHasher>::new().hash_one((subject, &rule.peers, texts));
        rule
    }

    fn read_peers(&self, view: &TrafficRule, rule: &mut Rule) {
        let unreadable = |gap: &Gap| Peer::Anything(Some(self.doubt_of(gap)));
        let (peers, mut ranges) = (&mut rule.peers, Vec::new());
        peers.reserve_exact(view.peers.len().min(4));
        peers.extend(view.peers.means_all().then_some(Peer::Anything(None)));
        peers.extend(view.peers.gaps().next().map(unreadable));
        for (_, peer) in view.peers.readable() {
            match peer {
                views::Peer::Addresses(Ok(block)) => match block.limit.as_deref() {
                    None => ranges.extend(block.addresses.iter()),
                    Some(BlockLimit::Doubt(cause)) => {
                        peers.push(Peer::addresses(block.addresses.clone(), Some((*cause).into())))
                    }
                    Some(BlockLimit::OutsideSets(sets)) => {
                        peers.push(Peer::OutsideSets(Box::new((block.addresses.clone(), sets.clone()))))
                    }
                },
                views::Peer::Addresses(Err(gap)) => {
                    peers.push(Peer::addresses(Addresses::all(), Some(self.doubt_of(gap))))
                }
                views::Peer::Ambiguous(_, why) => {
                    peers.push(Peer::addresses(Addresses::all(), Some(self.doubt(&format!("has a CIDR that {why}")))));
                }
                views::Peer::Pods(pods) => {
                    peers.push(pods.selection().map_or_else(|gap| unreadable(&gap), |own| Peer::Pods(own.into())))
                }
                views::Peer::Domain(host) => peers.push(Peer::Domain(Box::new(host.to_static()))),
                views::Peer::Indirect(indirect) => {
                    let cause = format!("{} has addresses that are set elsewhere", indirect.described());
                    let may_be = Selection { is_local: false, formula: Formula::Unknown(cause.clone()) };
                    peers.extend(indirect.pods.clone().map(|pods| Peer::Pods(pods.and(may_be).into())));
                    peers.push(Peer::addresses(indirect.within.clone(), Some(cause.into())));
                }
                views::Peer::Sets(sets) => peers.push(Peer::Sets(sets.clone())),
                views::Peer::Nodes => peers.push(Peer::Nodes),
                views::Peer::ApiServer => peers.extend([Peer::Nodes, Peer::ApiServer]),
            }
        }
        peers.extend((!ranges.is_empty()).then(|| Peer::addresses(ranges.into_iter().collect(), None)));
    }
}

fn described(gap: &Gap) -> String {
    format!("{}: {}", pointer::field_path(&gap.pointer), gap.message)
}

impl Policy {
    pub(super) fn side(&self, direction: Direction) -> &Side {
        &self.sides[direction as usize]
    }

    pub(super) fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.sides.iter().flat_map(|side| &side.rules)
    }

    /// Every selection that it has.
    pub(super) fn pickers(&self) -> impl Iterator<Item = &Picker> {
        std::iter::once(&self.subject)
            .chain(self.rules().flat_map(|rule| rule.own_pods.as_deref().into_iter().chain(rule.peer_pickers())))
    }

    /// As `pickers`, and in the same order.
    pub(super) fn pickers_mut(&mut self) -> impl Iterator<Item = &mut Picker> {
        let of_rules = self.sides.iter_mut().flat_map(|side| &mut side.rules).flat_map(|rule| {
            let of_peers = rule
                .peers
                .iter_mut()
                .filter_map(|peer| if let Peer::Pods(picker) = peer { Some(picker) } else { None });
            rule.own_pods.as_deref_mut().into_iter().chain(of_peers)
        });
        std::iter::once(&mut self.subject).chain(of_rules)
    }
}

impl Rule {
    pub(super) fn peer_pickers(&self) -> impl Iterator<Item = &Picker> {
        self.peers.iter().filter_map(|peer| if let Peer::Pods(picker) = peer { Some(picker) } else { None })
    }
}
