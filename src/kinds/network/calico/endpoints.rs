//! The `source` and the `destination` of a Calico rule. All the fields of one must hold.

use super::super::fields;
use super::{ports, selector};
use crate::budget;
use crate::document::{Cause, Node, Read};
use crate::values::{Addresses, Cidr};
use crate::views::{
    Answer, BlockLimit, Formula, Indirect, IpBlock, Label, LabelValue, Listed, Peer, PodPeer, Selection, Sets, Test,
};

const NAME: &str = "projectcalico.org/name";
const NAMESPACE: &str = "projectcalico.org/namespace";
const ACCOUNT: &str = "projectcalico.org/serviceaccount";
const ORCHESTRATOR: &str = "projectcalico.org/orchestrator";

/// What the labels of a selector belong to.
#[derive(Clone, Copy)]
enum About {
    Endpoints,
    Namespaces,
    Accounts,
}

impl About {
    /// An endpoint inherits the labels of its namespace and of its service account, each under a prefix.
    fn label(self, key: &str) -> Label {
        match (self, key) {
            (Self::Namespaces, NAME) | (Self::Endpoints, NAMESPACE) => Label::NamespaceName,
            (Self::Accounts, NAME) | (Self::Endpoints, ACCOUNT) => Label::AccountName,
            (Self::Namespaces, _) => Label::of_namespace(key.to_owned()),
            (Self::Accounts, _) => Label::OfAccount(key.to_owned()),
            (Self::Endpoints, ORCHESTRATOR) => Label::Orchestrator,
            (Self::Endpoints, _) if let Some(key) = key.strip_prefix("pcns.") => Self::Namespaces.label(key),
            (Self::Endpoints, _) if let Some(key) = key.strip_prefix("pcsa.") => Self::Accounts.label(key),
            (Self::Endpoints, _) => Label::Own(key.to_owned()),
        }
    }

    /// `None` for a field that is absent or blank.
    fn formula(self, field: Node) -> Read<Option<Formula>> {
        let text = match field.text_or_empty() {
            Ok("") => return Ok(None),
            Ok(text) => text,
            // A selector of namespaces may be `global()`, and so decides what sort of peer this is.
            Err(gap) if gap.cause == Cause::Unknown && !matches!(self, Self::Namespaces) => {
                return Ok(Some(Formula::Unknown(gap.message)));
            }
            Err(gap) => return Err(gap),
        };
        let in_namespace = || Formula::Test(Label::NamespaceName, Test::Exists);
        let (all, global) = match self {
            Self::Namespaces => (in_namespace(), in_namespace().negated()),
            Self::Endpoints | Self::Accounts => (Formula::TRUE, Formula::TRUE),
        };
        let words = selector::Words { label: &|key| self.label(key), all, global };
        let formula = selector::parse(text, &words).map_err(|error| {
            field.malformed(format!("is no Calico selector: {error}"), "write one such as app == 'web' && has(tier)")
        })?;
        Ok(Some(formula))
    }
}

/// The pods that a policy applies to.
pub(super) fn subject(spec: Node, is_global: bool) -> Read<Selection> {
    let parts = [
        About::Endpoints.formula(spec.get("selector"))?,
        About::Accounts.formula(spec.get("serviceAccountSelector"))?,
        About::Namespaces.formula(spec.get("namespaceSelector"))?,
    ];
    Ok(Selection { is_local: !is_global, formula: Formula::all(parts.into_iter().flatten()) })
}

type Peers<'a> = Listed<'a, Peer<'a>>;

/// A rule's `source` or its `destination`.
#[derive(Clone, Copy)]
pub(super) struct Entity<'a> {
    node: Node<'a>,
    is_global: bool,
}

impl<'a> Entity<'a> {
    pub(super) const SELECTORS: [&'static str; 4] = ["selector", "notSelector", "namespaceSelector", "serviceAccounts"];

    pub(super) fn new(rule: Node<'a>, key: &str, is_global: bool) -> Self {
        Self { node: rule.get(key), is_global }
    }

    pub(super) fn require_known(self) -> Read<()> {
        fields::require_known(
            self.node,
            &[&Self::SELECTORS[..], &["nets", "notNets", "ports", "notPorts", "services"]].concat(),
        )
    }

    /// Those of the fields that say something. An empty list, map or text is as good as none.
    pub(super) fn stated(self, keys: &[&str]) -> Vec<Node<'a>> {
        let is_empty = |field: &Node| {
            field.written() == Some("") || ((field.is_list() || field.is_map()) && field.children().is_empty())
        };
        keys.iter()
            .map(|key| self.node.get(key))
            .filter(|field| field.content().is_some() && !is_empty(field))
            .collect()
    }

    pub(super) fn validate(self, rule: Node) -> Read<()> {
        self.selection()?;
        ports::validate(rule, self.node)
    }

    /// For each of its lists of nets, the IP families that it has.
    pub(super) fn families(self) -> impl Iterator<Item = Addresses> {
        self.stated(&["nets", "notNets"]).into_iter().map(|list| {
            let (mut has_ipv4, mut has_ipv6) = (false, false);
            for net in list.children() {
                let block = net.text().ok().flatten().map(Cidr::parse_or_address);
                // What cannot be read may be of either.
                has_ipv4 |= !matches!(block, Some(Cidr::Valid(ipnet::IpNet::V6(_))));
                has_ipv6 |= !matches!(block, Some(Cidr::Valid(ipnet::IpNet::V4(_))));
            }
            match (has_ipv4, has_ipv6) {
                (true, false) => Addresses::ipv4(),
                (false, true) => Addresses::ipv6(),
                _ => Addresses::all(),
            }
        })
    }

    fn accounts(self) -> Read<Option<Formula>> {
        let accounts = self.node.get("serviceAccounts");
        fields::require_known(accounts, &["names", "selector"])?;
        let names = accounts.get("names").items()?.map(|name| name.text_or_empty().map(str::to_owned));
        let names = names.collect::<Read<Vec<_>>>()?;
        budget::hold(names.iter().map(|name| 64 + name.len()).sum());
        let by_name = (!names.is_empty()).then(|| Formula::Test(Label::AccountName, Test::one_of(names)));
        let parts = Vec::from_iter(by_name.into_iter().chain(About::Accounts.formula(accounts.get("selector"))?));
        Ok((!parts.is_empty()).then(|| Formula::all(parts)))
    }

    /// The endpoints and sets that its selectors pick, if it has any.
    pub(super) fn selection(self) -> Read<Option<Selection>> {
        let namespaces = About::Namespaces.formula(self.node.get("namespaceSelector"))?;
        let is_local = !self.is_global && namespaces.is_none();
        let parts = [
            namespaces,
            About::Endpoints.formula(self.node.get("selector"))?,
            self.accounts()?,
            About::Endpoints.formula(self.node.get("notSelector"))?.map(Formula::negated),
        ];
        let has_any = parts.iter().any(Option::is_some);
        Ok(has_any.then(|| Selection { is_local, formula: Formula::all(parts.into_iter().flatten()) }))
    }

    /// Its peers within some IP families. The list is empty for every peer, and `None` stands for no peer.
    pub(super) fn peers(self, families: &Addresses) -> Option<Peers<'a>> {
        let mut peers = Listed::at(self.node);
        let is_limited = self.add_peers(&mut peers, families).unwrap_or_else(|gap| {
            peers.add(self.node, Err(gap));
            true
        });
        (!is_limited || !peers.means_all()).then_some(peers)
    }

    /// Tells whether anything limits the peers.
    fn add_peers(self, peers: &mut Peers<'a>, families: &Addresses) -> Read<bool> {
        self.require_known()?;
        if let Some(service) = self.stated(&["services"]).pop() {
            peers.add(service, service_peer(service, self.is_global));
            return Ok(true);
        }
        let (selection, has_nets) = (self.selection()?, !self.stated(&["nets", "notNets"]).is_empty());
        if selection.is_none() && !has_nets && *families == Addresses::all() {
            return Ok(false);
        }
        let blocks = self.blocks(peers, families);
        let doubt =
            if has_nets { "the rule also depends on the pod's address" } else { "the rule is for one IP family" };
        let doubt = (has_nets || *families != Addresses::all()).then(|| Formula::Unknown(doubt.to_owned()));
        let Some(selection) = selection else {
            blocks.into_iter().for_each(|block| peers.add(block.cidr_field, Ok(block.into())));
            if !has_nets {
                let pods = Selection { is_local: false, formula: Formula::all(doubt) };
                peers.add(self.node, Ok(Peer::Pods(PodPeer::Selected(pods))));
            }
            return Ok(true);
        };
        self.add_selected(peers, selection, blocks, doubt);
        Ok(true)
    }

    /// What `nets`, or every address, leaves outside `notNets`. What cannot be read is added to the peers.
    fn blocks(self, peers: &mut Peers<'a>, families: &Addresses) -> Vec<IpBlock<'a>> {
        let mut read = |key| {
            let mut blocks = Vec::new();
            peers.add_each(self.node.get(key), |peers, field| {
                budget::hold(2 * size_of::<IpBlock>());
                match fields::block_peer(field, Cidr::parse_or_address) {
                    Peer::Addresses(Ok(block)) => blocks.push(block),
                    unreadable => peers.add(field, Ok(unreadable)),
                }
                Ok(())
            });
            blocks
        };
        let (mut blocks, holes) = (read("nets"), read("notNets"));
        if self.stated(&["nets"]).is_empty() {
            blocks.push(match self.stated(&["notNets"]).pop() {
                Some(list) => {
                    IpBlock::implied(list, Addresses::all()).because("notNets with no nets leaves all the rest")
                }
                None => IpBlock::implied(self.node, Addresses::all()),
            });
        }
        let allowed = families.without(&holes.iter().map(|hole| hole.cidr).collect());
        let has_every_hole =
            holes.len() == self.node.get("notNets").children().count() && self.node.get("notNets").items().is_ok();
        for block in blocks.iter_mut().take_while(|_| !budget::is_spent()) {
            block.addresses = block.addresses.intersection(&allowed);
            block.addresses.pay_for_copies();
            block.limit = (!has_every_hole).then(|| Box::new(BlockLimit::Doubt("its notNets cannot be read")));
        }
        blocks.retain(|block| !block.addresses.is_empty() && !budget::is_spent());
        blocks
    }

    /// A selector picks pods and sets of addresses alike, within the blocks.
    fn add_selected(
        self,
        peers: &mut Peers<'a>,
        selection: Selection,
        blocks: Vec<IpBlock<'a>>,
        doubt: Option<Formula>,
    ) {
        let mut stated = self.stated(&Self::SELECTORS);
        stated.retain(|field| field.key() != "serviceAccounts" || !matches!(self.accounts(), Ok(None)));
        let is_exclusion_alone = matches!(stated[..], [only] if only.key() == "notSelector");
        // An update is compared by the text of this field, so it must hold all that limits the peer.
        let field = match stated[..] {
            [only] if self.stated(&["nets", "notNets"]).is_empty() => only,
            _ => self.node,
        };
        let within: Addresses = blocks.iter().flat_map(|block| block.addresses.iter()).collect();
        let any_namespace = |label: &Label| LabelValue::Varies { is_present: *label == Label::NamespaceName };
        let picks_pods = selection.formula.answer(&|label| label.on_any_pod(any_namespace)) != Answer::No;
        // Each copy of the selection takes about as much as its text did.
        budget::hold(
            stated.iter().map(|field| 48 * field.value_count() + 16 * field.written().map_or(0, str::len)).sum(),
        );
        if picks_pods {
            let formula = Formula::all([selection.formula.clone()].into_iter().chain(doubt));
            peers.add(field, Ok(Peer::Pods(PodPeer::Selected(Selection { formula, ..selection }))));
        }
        if self.is_global && is_exclusion_alone {
            let excluded = Selection { formula: selection.formula.negated(), ..selection };
            let cidr = if let [only] = &blocks[..] { only.cidr } else { Default::default() };
            let block =
                IpBlock::implied(field, within).because("notSelector alone takes every address that it does not pick");
            let limit = Some(Box::new(BlockLimit::OutsideSets(excluded)));
            return peers.add(field, Ok(IpBlock { cidr, limit, ..block }.into()));
        }
        let on_global_set = |label: &Label| match label {
            Label::Own(_) => LabelValue::Varies { is_present: false },
            _ => LabelValue::Absent,
        };
        let picks_global_sets = !selection.is_local && selection.formula.answer(&on_global_set) != Answer::No;
        // The rules that see a global policy see the global sets too.
        let is_indirect = picks_global_sets && !(self.is_global && picks_pods);
        let indirect = is_indirect
            .then(|| Indirect { within: within.clone(), ..Indirect::new("a selector of GlobalNetworkSets", None) });
        budget::hold(size_of::<Sets>());
        peers.add(field, Ok(Peer::Sets(Box::new(Sets { selection, within, indirect, expects_a_set: !picks_pods }))));
    }
}

fn service_peer(service: Node<'_>, is_global: bool) -> Read<Peer<'_>> {
    fields::require_known(service, &["name", "namespace"])?;
    let (name, namespace) = (service.get("name").text_or_empty()?, service.get("namespace").text_or_empty()?);
    let (name, pods) = if namespace.is_empty() {
        (name.to_owned(), Selection { is_local: !is_global, formula: Formula::TRUE })
    } else {
        let formula = Formula::Test(Label::NamespaceName, Test::In(vec![namespace.to_owned()]));
        (format!("{namespace}/{name}"), Selection { is_local: false, formula })
    };
    Ok(Indirect { pods: Some(pods), ..Indirect::new("the Service", Some(name)) }.into())
}
