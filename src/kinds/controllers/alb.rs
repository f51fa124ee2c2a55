//! The AWS load balancer controller.

use std::collections::BTreeMap;

use super::web_ports;
use crate::budget;
use crate::document::{Document, Node, Read};
use crate::kinds::annotations::{comma_list, is_filled, is_true, written_text};
use crate::values::text::{digest, quoted};
use crate::values::{Addresses, Cidr, Host, Ports, Protocol};
use crate::views::{Admitted, Openness};

pub(crate) const LISTEN_PORTS: &str = "alb.ingress.kubernetes.io/listen-ports";
const CERTIFICATE_ARN: &str = "alb.ingress.kubernetes.io/certificate-arn";
const REGEX_PATHS: &str = "alb.ingress.kubernetes.io/use-regex-path-match";
const SSL_REDIRECT: &str = "alb.ingress.kubernetes.io/ssl-redirect";
const INBOUND_CIDRS: &str = "alb.ingress.kubernetes.io/inbound-cidrs";
const SECURITY_GROUPS: &str = "alb.ingress.kubernetes.io/security-groups";
const PREFIX_LISTS: &str = "alb.ingress.kubernetes.io/security-group-prefix-lists";
/// The name of a backend's Service follows it.
pub(crate) const CONDITIONS: &str = "alb.ingress.kubernetes.io/conditions.";

/// The ports on which a balancer listens. `spec.tls` has no say in them.
pub(crate) struct Listeners {
    pub(crate) http: Ports,
    pub(crate) https: Ports,
}

impl Listeners {
    pub(crate) fn of(annotations: Node) -> Read<Self> {
        let field = annotations.get(LISTEN_PORTS);
        let Some(text) = field.text()? else {
            if comma_list(annotations.get(CERTIFICATE_ARN))?.next().is_some() {
                return Ok(Self { http: Ports::default(), https: Protocol::Tcp.range(443, 443) });
            }
            return Ok(Self { http: Protocol::Tcp.range(80, 80), https: Ports::default() });
        };
        let malformed = || field.malformed("is no list of listeners", r#"write JSON such as [{"HTTPS": 443}]"#);
        if !can_parse(text) {
            return Err(malformed());
        }
        let entries: Vec<BTreeMap<String, u16>> = serde_json::from_str(text).map_err(|_| malformed())?;
        let (mut http, mut https) = (Vec::new(), Vec::new());
        for (protocol, port) in entries.iter().flatten() {
            match protocol.as_str() {
                "HTTP" => http.extend(Protocol::Tcp.range(*port, *port).iter()),
                "HTTPS" => https.extend(Protocol::Tcp.range(*port, *port).iter()),
                _ => return Err(malformed()),
            }
        }
        if http.is_empty() && https.is_empty() {
            return Err(malformed());
        }
        let http = Ports::from_iter(http);
        Ok(Self { https: Ports::from_iter(https).without(&http), http })
    }

    /// Whether its HTTP listeners only send clients to one of its HTTPS listeners.
    pub(crate) fn redirects(&self, annotations: Node) -> Read<bool> {
        if self.https.is_empty() {
            return Ok(false);
        }
        let target = annotations.get(SSL_REDIRECT).text_or_empty()?.parse();
        Ok(target.is_ok_and(|port| self.https.contains(&Protocol::Tcp.range(port, port))))
    }
}

/// Pays for reading JSON in an annotation, where two bytes can make a value. It is false if the budget does not last.
fn can_parse(json: &str) -> bool {
    budget::releasing(|| budget::hold(json.len() * Document::VALUE_BYTES / 2));
    !budget::is_spent()
}

pub(crate) fn has_regex_paths(annotations: Node) -> bool {
    !matches!(is_true(annotations.get(REGEX_PATHS)), Ok(false))
}

/// The clients that the balancer admits. Beside them may come the gap of an item that cannot be read.
pub(crate) fn sources(annotations: Node<'_>) -> Read<Vec<Read<Admitted<'_>>>> {
    let (list, list_key) = (annotations.get(INBOUND_CIDRS), INBOUND_CIDRS);
    let ports = match Listeners::of(annotations) {
        Ok(listeners) => web_ports().union(&listeners.http).union(&listeners.https),
        Err(_) => Protocol::Tcp.every_port(),
    };
    let admitted = |node, addresses, openness| Ok(Admitted::new(node, addresses, ports, openness));
    let voided_by = |setting| Openness::Voided { settings: vec![setting], list, list_key };
    // The author's own groups replace the list, and prefix lists add to it.
    let (groups, prefix_lists) = (annotations.get(SECURITY_GROUPS), annotations.get(PREFIX_LISTS));
    if is_filled(groups) {
        return Ok(vec![admitted(groups, Addresses::default(), voided_by(groups))]);
    }
    let (mut blocks, mut gap) = (Vec::new(), None);
    for item in comma_list(list)?.take_while(|_| !budget::is_spent()) {
        let block = item.and_then(|item| match Cidr::parse(item) {
            Cidr::Valid(block) => Ok(block),
            _ => {
                Err(list.malformed(format!("{} is not a plain CIDR", quoted(item)), "list CIDRs, with commas between"))
            }
        });
        match block {
            Ok(block) => blocks.push(block),
            Err(first) => gap = gap.or(Some(Err(first))),
        }
    }
    if is_filled(prefix_lists) {
        return Ok(vec![admitted(prefix_lists, blocks.into_iter().collect(), voided_by(prefix_lists))]);
    }
    if blocks.is_empty() && gap.is_none() {
        return Ok(vec![admitted(list, Addresses::all(), Openness::NoList { list_key })]);
    }
    Ok(gap.into_iter().chain([admitted(list, blocks.into_iter().collect(), Openness::Listed)]).collect())
}

/// The hosts and paths that a `conditions.NAME` annotation adds to each rule whose backend is NAME.
#[derive(Default)]
pub(crate) struct Conditions {
    pub(crate) hosts: Vec<Host<'static>>,
    /// A digest of each path pattern. Every rule that shares them holds a copy, so they are kept few and short.
    pub(crate) paths: Vec<String>,
    /// Whether only those hosts reach a rule that has no host of its own.
    pub(crate) limits_hosts: bool,
}

impl Conditions {
    pub(crate) fn read(annotation: Node) -> Read<Self> {
        let remedy =
            r#"write JSON such as [{"field": "host-header", "hostHeaderConfig": {"values": ["a.example.com"]}}]"#;
        let text = Some(written_text(annotation)?).filter(|text| can_parse(text));
        let document =
            text.and_then(|text| Document::from_json(text).ok()).filter(|document| document.root().is_list());
        let Some(document) = document else {
            annotation.text()?;
            return Err(annotation.malformed("is no list of conditions", remedy));
        };
        let mut all = Self::default();
        for condition in document.root().children() {
            let known_hosts = all.hosts.len();
            for config in members(condition, "HOSTHEADERCONFIG") {
                // A placeholder in some other kind of condition hides no host.
                annotation.text()?;
                budget::hold(2 * config.value_count() * (size_of::<Host>() + 64));
                all.hosts.extend(texts(config, "VALUES").map(|value| Host::glob(value).to_static()));
                all.hosts.extend(texts(config, "REGEXVALUES").map(Host::opaque));
            }
            for config in members(condition, "PATHPATTERNCONFIG") {
                for key in ["VALUES", "REGEXVALUES"] {
                    all.paths.extend(texts(config, key).map(|pattern| digest(&format!("{key} {pattern}"))));
                }
            }
            let field = members(condition, "FIELD").filter_map(Node::written).last();
            all.limits_hosts |= field == Some("host-header") && all.hosts.len() > known_hosts;
        }
        if all.paths.len() > MAX_PATTERNS {
            all.paths = vec![digest(&all.paths.concat())];
        }
        Ok(all)
    }
}

/// AWS takes five patterns in a rule. A much longer list is compared as a whole.
const MAX_PATTERNS: usize = 8;

/// Go's JSON decoder takes a key in any case, and merges the maps of a key that is repeated.
fn members<'a>(map: Node<'a>, upper_case_key: &'static str) -> impl Iterator<Item = Node<'a>> {
    map.children().filter(move |member| member.key().to_uppercase() == upper_case_key)
}

fn texts<'a>(map: Node<'a>, upper_case_key: &'static str) -> impl Iterator<Item = &'a str> {
    members(map, upper_case_key).flat_map(Node::children).filter_map(Node::written)
}
