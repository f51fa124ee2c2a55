//! OpenShift's Route, as its HAProxy router serves it.

use super::controllers::{external_dns, web_ports};
use super::mentions::{Mentions, host_in, sites_of};
use crate::budget;
use crate::document::{Gap, Node, Read};
use crate::values::text::{listing, quoted};
use crate::values::{Addresses, Cidr, Depth, Host, Protocol};
use crate::views::{Admitted, Body, ExposureReader, Mention, Openness, PathMatch, Plaintext, Site};

pub(super) const PRIVATE_KEY: &[&str] = &["tls", "key"];
const ALLOWLIST: &str = "haproxy.router.openshift.io/ip_allowlist";
const WHITELIST: &str = "haproxy.router.openshift.io/ip_whitelist";

pub(super) struct Route;

impl ExposureReader for Route {
    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        let mut all = Mentions::default();
        all.attempt(|all| {
            all.add_served(body.spec.get("host"), Some(host(body.spec)?));
            Ok(())
        });
        all.with_names_in_annotations(body, Depth::OneLabel)
    }

    fn sites(&self, body: Body) -> Vec<Site> {
        let path = body.spec.get("path").written().filter(|path| !path.is_empty()).unwrap_or("/");
        sites_of(&self.hosts(body), Site::paths([(path, PathMatch::Prefix)]).as_ref())
    }

    fn plaintext<'a>(&self, body: Body<'a>) -> Read<Vec<Read<Plaintext<'a>>>> {
        let (tls, ports) = (body.spec.get("tls"), Protocol::Tcp.range(80, 80));
        let unstated = || {
            Host::opaque(
                body.spec.get("host").written().filter(|host| !host.is_empty()).unwrap_or("its generated host"),
            )
        };
        let site = Site::of(Some(&host(body.spec).unwrap_or_else(|_| unstated())));
        let policy = tls.get("insecureEdgeTerminationPolicy");
        let plaintext = if tls.get("termination").text_or_empty()?.is_empty() {
            Plaintext::only(tls, site, ports, "set spec.tls.termination to edge, reencrypt or passthrough")
        } else if choice(policy, ["None", "Redirect", "Allow"])? == "Allow" {
            let plain = Plaintext::only(policy, site.clone(), ports, "set it to Redirect or None");
            Plaintext {
                without_https: None,
                without_redirect: Some(site),
                reason: Some("insecure traffic is allowed"),
                ..plain
            }
        } else {
            return Ok(Vec::new());
        };
        Ok(vec![Ok(plaintext)])
    }

    /// Routers of different releases prefer different lists, so each that is there is judged.
    fn sources<'a>(&self, body: Body<'a>) -> Read<Vec<Read<Admitted<'a>>>> {
        let mut lists = Vec::from([ALLOWLIST, WHITELIST].map(|key| body.annotations.get(key)));
        lists.retain(|list| !matches!(list.text_or_empty(), Ok("")));
        if lists.is_empty() {
            lists.push(body.annotations.get(ALLOWLIST));
        }
        Ok(lists.into_iter().map(admitted).collect())
    }

    fn dns_targets<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        external_dns::targets(body.annotations)
    }
}

/// One of the values that a field may have. The first is its default.
fn choice<const N: usize>(field: Node, values: [&'static str; N]) -> Read<&'static str> {
    let text = field.text_or_empty()?;
    let unknown =
        || field.malformed(format!("{} is not known here", quoted(text)), format!("use one of: {}", listing(values)));
    values.into_iter().find(|value| text.is_empty() || *value == text).ok_or_else(unknown)
}

/// With `wildcardPolicy: Subdomain`, the first label stands for any.
fn host(spec: Node<'_>) -> Read<Host<'_>> {
    let field = spec.get("host");
    let generated =
        || Gap::unknown("it has no host, so OpenShift will choose one", "set spec.host").at(field.pointer());
    let host = host_in(field, Depth::OneLabel)?.ok_or_else(generated)?;
    if choice(spec.get("wildcardPolicy"), ["None", "Subdomain"])? == "None" {
        return Ok(host);
    }
    Ok(Host::new(host.covering_wildcard().as_deref().unwrap_or("*"), Depth::OneLabel).to_static())
}

/// The router ignores a list that it finds invalid.
fn admitted(list: Node<'_>) -> Read<Admitted<'_>> {
    let text = list.text_or_empty()?;
    budget::spend(text.len());
    if text.is_empty() {
        let openness = Openness::NoList { list_key: ALLOWLIST };
        return Ok(Admitted::new(list, Addresses::all(), web_ports(), openness));
    }
    let mut blocks = Vec::new();
    for item in text.split_whitespace().take_while(|_| !budget::is_spent()) {
        match Cidr::parse_or_address(item) {
            Cidr::Valid(block) => blocks.push(block),
            Cidr::Invalid => {}
            Cidr::Ambiguous(why) => {
                return Err(list.malformed(format!("{} {why}", quoted(item)), "write it in plain decimal"));
            }
        }
    }
    let reason = if text.contains(',') {
        "a router may ignore a list that has commas"
    } else if text.trim() != text || text.contains('\n') {
        "the router ignores a list that has a line break, or space around it"
    } else if blocks.is_empty() {
        "the router ignores a list that has no valid entry"
    } else {
        return Ok(Admitted::new(list, blocks.into_iter().collect(), web_ports(), Openness::Listed));
    };
    Ok(Admitted::everyone(list, web_ports(), reason, "write one line with no commas, that lists only"))
}
