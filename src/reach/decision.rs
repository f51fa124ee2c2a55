//! What the policies of one pod make of its traffic with one peer, on every port at once.
//!
//! Where the input leaves a match open, both ways are followed. A port is certain if no way denies it.

use std::net::IpAddr;

use super::Doubt;
use super::pod::PortNames;
use super::policy::{Peer, Rule};
use super::version::{Link, Profile};
use crate::values::text::quoted;
use crate::values::{Addresses, Host, Ports};
use crate::views::{Action, Direction};

/// The other end.
#[derive(Clone, Copy)]
pub(super) enum Other<'o> {
    Pod(&'o Profile),
    /// `may_be_named` says that the address was asked for, so that a name, or the API server, may stand for it.
    Address {
        address: IpAddr,
        may_be_named: bool,
    },
    Domain(&'o Host<'static>),
}

/// Whether something holds. `None` is no, and `Some(None)` is yes for certain.
type Holds = Option<Option<Doubt>>;

const YES: Holds = Some(None);

fn maybe(cause: impl Into<Doubt>) -> Holds {
    Some(Some(cause.into()))
}

const ON_HOST_NETWORK: &str = "plugins differ on whether a rule takes a hostNetwork pod for a pod or for its node";

fn matches(peer: &Peer, action: Action, other: Other) -> Holds {
    match (peer, other) {
        (Peer::Anything(doubt), _) => Some(doubt.clone()),
        (Peer::Pods(picker), Other::Pod(pod)) => {
            let pick = pod.pick_by(picker)?;
            if pod.is_on_host_network { maybe(ON_HOST_NETWORK) } else { Some(pick.doubt(&picker.selection.formula)) }
        }
        (Peer::Nodes, Other::Pod(pod)) if pod.is_on_host_network => maybe(ON_HOST_NETWORK),
        (Peer::ApiServer, Other::Address { may_be_named: true, .. }) => maybe("it may be the API server's address"),
        (Peer::Addresses(own), Other::Address { address, .. }) => own.0.holds(address).then(|| own.1.clone()),
        (Peer::Addresses(own), Other::Domain(_)) if own.0 == Addresses::all() => Some(own.1.clone()),
        // What an allowed block opens is listed by its addresses.
        (Peer::Addresses(_), Other::Domain(_)) if action != Action::Allow => {
            maybe("the name may resolve to an address that another rule takes first")
        }
        (Peer::Domain(own), Other::Address { may_be_named: true, .. }) => {
            maybe(format!("the name {} may resolve to it", quoted(own.written())))
        }
        (Peer::Domain(own), Other::Domain(host)) if own.contains(host) => YES,
        (Peer::Domain(own), Other::Domain(host)) if action != Action::Allow && host.contains(own) => {
            maybe(format!("another rule takes the name {} first", quoted(own.written())))
        }
        _ => None,
    }
}

/// The ports on which two ends may connect.
#[derive(Default)]
pub(super) struct Verdict<'v> {
    pub(super) possible: Ports,
    /// The ports that some way denies.
    may_be_denied: Ports,
    /// The rules that let ports through, each with those.
    pub(super) reasons: Vec<(&'v Rule, Ports)>,
    /// Each doubt, with the ports that it has a part in.
    pub(super) doubts: Vec<(Doubt, Ports)>,
}

impl Verdict<'_> {
    pub(super) fn certain(&self) -> Ports {
        self.possible.without(&self.may_be_denied)
    }

    /// With the verdict of the other end, which was asked about the ports that this one leaves possible.
    pub(super) fn then(mut self, next: Self) -> Self {
        self.reasons.extend(next.reasons);
        self.doubts.extend(next.doubts);
        Self { possible: next.possible, may_be_denied: self.may_be_denied.union(&next.may_be_denied), ..self }
    }
}

/// One pod's side of a connection.
#[derive(Clone, Copy)]
pub(super) struct Case<'c> {
    pub(super) pod: &'c Profile,
    pub(super) direction: Direction,
    pub(super) other: Other<'c>,
}

impl Case<'_> {
    pub(super) fn decide<'v>(self, chain: &[Link<'v>], ports: &Ports) -> Verdict<'v> {
        let mut run = Run { case: self, verdict: Verdict::default() };
        let tiers = || chain.chunk_by(|a, b| a.placed.tier.0 == b.placed.tier.0);
        // A tier whose place is not known is last in the chain, and may as well be first.
        for tier in tiers().filter(|tier| tier[0].placed.tier.1.is_err()) {
            run.tier(tier, ports.clone());
        }
        let left = tiers().fold(ports.clone(), |left, tier| run.tier(tier, left));
        Verdict { possible: run.verdict.possible.union(&left), ..run.verdict }
    }

    /// The names of the destination's ports. An address has none.
    fn port_names(&self) -> Option<&PortNames> {
        static UNKNOWN: PortNames = PortNames::UNKNOWN;
        match (self.direction, self.other) {
            (Direction::Ingress, _) => Some(&self.pod.ports),
            (Direction::Egress, Other::Pod(pod)) => Some(&pod.ports),
            (Direction::Egress, Other::Domain(_)) => Some(&UNKNOWN),
            (Direction::Egress, Other::Address { .. }) => None,
        }
    }
}

/// The ports that some rules may have matched, by their actions.
#[derive(Default)]
struct Outcomes {
    allowed: Ports,
    denied: Ports,
    skipped: Ports,
}

impl Outcomes {
    fn add(&mut self, action: Action, ports: &Ports) {
        let own = match action {
            Action::Allow => &mut self.allowed,
            Action::Deny => &mut self.denied,
            Action::Pass | Action::Delegate => &mut self.skipped,
        };
        *own = own.union(ports);
    }
}

/// One walk down a chain.
struct Run<'c, 'v> {
    case: Case<'c>,
    verdict: Verdict<'v>,
}

impl<'v> Run<'_, 'v> {
    fn doubt(&mut self, doubt: &Doubt, ports: &Ports) {
        if !ports.is_empty() {
            self.verdict.doubts.push((doubt.clone(), ports.clone()));
        }
    }

    /// Gives the ports that may go on to the next tier.
    fn tier(&mut self, links: &[Link<'v>], mut left: Ports) -> Ports {
        let (tier, mut passed) = (&links[0].placed.tier.1, Ports::default());
        if let Err(doubt) = tier {
            self.doubt(doubt, &left);
        }
        for equals in links.chunk_by(|a, b| a.placed.order == b.placed.order) {
            left = self.equals(equals, &left, &mut passed);
        }
        let closing =
            || links.iter().filter(|link| link.side.denies_by_default && !tier.as_ref().is_ok_and(|tier| tier.passes));
        if closing().next().is_some() {
            self.verdict.may_be_denied = self.verdict.may_be_denied.union(&left);
        }
        if tier.is_ok() && closing().any(|link| link.doubt.is_none()) {
            return passed;
        }
        closing().filter_map(|link| link.doubt.as_ref()).for_each(|doubt| self.doubt(doubt, &left));
        passed.union(&left)
    }

    /// Any of these policies may be the first to see the ports. Gives those that none is certain to decide on.
    fn equals(&mut self, links: &[Link<'v>], ports: &Ports, passed: &mut Ports) -> Ports {
        let (mut left, mut all, mut deciding_lanes) = (ports.clone(), Outcomes::default(), 0);
        // A lane is some policies whose order among themselves is known.
        for lane in links.chunk_by(|a, b| a.placed.goes_by_name && b.placed.goes_by_name) {
            let (mut own, mut has_matched) = (ports.clone(), false);
            for (link, rule) in lane.iter().flat_map(|link| link.side.rules.iter().map(move |rule| (link, rule))) {
                let Some([certain, possible]) = self.matched(link, rule, &own) else { continue };
                all.add(rule.action, &possible);
                has_matched = true;
                self.verdict.reasons.extend((rule.action != Action::Deny).then_some((rule, possible)));
                own = own.without(&certain);
            }
            left = left.intersection(&own);
            deciding_lanes += usize::from(has_matched);
        }
        let Outcomes { allowed, denied, skipped } = all;
        if deciding_lanes > 1 && !(denied.is_empty() && skipped.is_empty()) {
            let contested = allowed.intersection(&denied.union(&skipped)).union(&denied.intersection(&skipped));
            self.doubt(&"two policies have the same priority, and either may decide first".into(), &contested);
        }
        self.verdict.possible = self.verdict.possible.union(&allowed);
        self.verdict.may_be_denied = self.verdict.may_be_denied.union(&denied);
        *passed = passed.union(&skipped);
        left
    }

    /// Those of the ports that a rule matches for certain, and those that it may. `None` if there are none.
    fn matched(&mut self, link: &Link, rule: &Rule, ports: &Ports) -> Option<[Ports; 2]> {
        let each = rule.peers.iter().filter_map(|peer| matches(peer, rule.action, self.case.other));
        let of_peers = Vec::from_iter(each);
        if of_peers.is_empty() {
            return None;
        }
        let of_pod = match &rule.own_pods {
            Some(picker) => self.case.pod.pick_by(picker)?.doubt(&picker.selection.formula),
            None => None,
        };
        let (mut certain, mut possible) = (rule.ports.intersection(ports), Ports::default());
        for (names, (name, protocols)) in
            self.case.port_names().into_iter().flat_map(|names| rule.port_names.iter().map(move |own| (names, own)))
        {
            let within = protocols.intersection(ports);
            let named = names.known.iter().filter(|(own, _)| own == name);
            certain = named.fold(certain, |certain, (_, port)| certain.union(&port.intersection(&within)));
            if names.is_open {
                possible = possible.union(&within);
                self.verdict
                    .doubts
                    .push((format!("the input does not say which port is named {}", quoted(name)).into(), within));
            }
        }
        if let Some(doubt) = &rule.ports_doubt {
            self.doubt(doubt, ports);
            possible = ports.clone();
        }
        possible = possible.union(&certain);
        let is_peer_certain = of_peers.contains(&None);
        let of_peers = of_peers.iter().filter(|_| !is_peer_certain);
        for doubt in [&link.doubt, &rule.doubt, &of_pod].into_iter().chain(of_peers).flatten() {
            self.doubt(doubt, &possible);
            certain = Ports::default();
        }
        (!possible.is_empty()).then_some([certain, possible])
    }
}
