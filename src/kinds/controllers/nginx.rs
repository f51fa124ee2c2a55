//! ingress-nginx.

use super::web_ports;
use crate::budget;
use crate::document::{Gap, Node, Read};
use crate::kinds::annotations::{comma_items, comma_list, flag, is_filled, is_true, written_text};
use crate::kinds::mentions::Mentions;
use crate::values::text::quoted;
use crate::values::{Addresses, Cidr, Depth, Host};
use crate::views::{Admitted, Openness};

const PREFIX: &str = "nginx.ingress.kubernetes.io/";
pub(crate) const SERVER_ALIAS: &str = "nginx.ingress.kubernetes.io/server-alias";
pub(crate) const WWW_REDIRECT: &str = "nginx.ingress.kubernetes.io/from-to-www-redirect";
const CANARY: &str = "nginx.ingress.kubernetes.io/canary";
const SSL_REDIRECT: &str = "nginx.ingress.kubernetes.io/ssl-redirect";
const FORCE_SSL_REDIRECT: &str = "nginx.ingress.kubernetes.io/force-ssl-redirect";
const USE_REGEX: &str = "nginx.ingress.kubernetes.io/use-regex";
const REWRITE_TARGET: &str = "nginx.ingress.kubernetes.io/rewrite-target";
const ALLOWLIST: &str = "nginx.ingress.kubernetes.io/allowlist-source-range";
const WHITELIST: &str = "nginx.ingress.kubernetes.io/whitelist-source-range";
const SSL_PASSTHROUGH: &str = "nginx.ingress.kubernetes.io/ssl-passthrough";
const SATISFY: &str = "nginx.ingress.kubernetes.io/satisfy";
const CUSTOM_ERRORS: &str = "nginx.ingress.kubernetes.io/custom-http-errors";
const SNIPPETS: [&str; 5] =
    ["configuration-snippet", "server-snippet", "auth-snippet", "modsecurity-snippet", "stream-snippet"];
const DEFAULT_BACKEND: &str = "nginx.ingress.kubernetes.io/default-backend";

/// An alias becomes part of nginx's `server_name`, so spaces separate names too, and a wildcard spans dots.
pub(crate) fn add_aliases<'a>(annotation: Node<'a>, all: &mut Mentions<'a>) {
    all.each(comma_list(annotation), |all, item| {
        for alias in item?.split_whitespace().take_while(|_| !budget::is_spent()) {
            if alias.contains(['~', '\\', '^', '$', '(', '[']) {
                all.add_served(annotation, Some(Host::opaque(alias)));
            } else if let Some(zone) = alias.strip_prefix('.') {
                // `.example.com` is both `example.com` and `*.example.com`.
                all.add_served(annotation, Some(Host::glob(zone)));
                all.add_served(annotation, Some(Host::glob(&format!("*{alias}")).to_static()));
            } else {
                all.add_served(annotation, Some(Host::glob(alias)));
            }
        }
        Ok(())
    });
}

/// The name with, or without, `www.`, on which `from-to-www-redirect` answers too.
pub(crate) fn www_twin(host: &Host, redirect: Node) -> Read<Option<Host<'static>>> {
    if host.is_wildcard() || !is_true(redirect)? {
        return Ok(None);
    }
    let twin = host.name().strip_prefix("www.").map_or_else(|| format!("www.{}", host.name()), str::to_owned);
    Ok(Some(Host::new(&twin, Depth::OneLabel).to_static()))
}

/// A canary takes its TLS and its list of clients from the main Ingress for the same host and path.
pub(crate) fn is_canary(annotations: Node) -> Read<bool> {
    is_true(annotations.get(CANARY))
}

pub(crate) fn has_regex_paths(annotations: Node) -> bool {
    is_filled(annotations.get(REWRITE_TARGET)) || !matches!(is_true(annotations.get(USE_REGEX)), Ok(false))
}

/// The annotation that keeps plain HTTP open beside HTTPS. nginx otherwise redirects a host that has TLS.
pub(crate) fn disabled_redirect(annotations: Node<'_>) -> Read<Option<Node<'_>>> {
    let field = annotations.get(SSL_REDIRECT);
    if !field.is_written() || is_true(annotations.get(FORCE_SSL_REDIRECT))? {
        return Ok(None);
    }
    Ok((flag(field)? == Some(false)).then_some(field))
}

/// The clients that nginx admits. Beside them may come the gap of an item whose meaning is not known.
pub(crate) fn sources(annotations: Node<'_>) -> Read<Vec<Read<Admitted<'_>>>> {
    let (newer, list_key) = (annotations.get(ALLOWLIST), ALLOWLIST);
    let list = if written_text(newer)?.is_empty() { annotations.get(WHITELIST) } else { newer };
    let admitted = |node, addresses, openness| Ok(Admitted::new(node, addresses, web_ports(), openness));
    let has_list = !written_text(list)?.is_empty();
    let listed = if has_list { read_list(list) } else { Ok((Addresses::all(), None)) };
    let settings = voiding_settings(annotations, has_list)?;
    if let Some(first) = settings.first().copied() {
        let addresses = listed.map(|(addresses, _)| addresses).unwrap_or_default();
        return Ok(vec![admitted(first, addresses, Openness::Voided { settings, list, list_key })]);
    }
    let (addresses, gap) = listed?;
    let openness = if has_list { Openness::Listed } else { Openness::NoList { list_key } };
    Ok(gap.map(Err).into_iter().chain([admitted(list, addresses, openness)]).collect())
}

/// The addresses of a list, and the gap of an item that they lack. One item that nginx rejects is an error of the
/// whole list, because nginx then closes the location to everyone.
fn read_list(list: Node) -> Read<(Addresses, Option<Box<Gap>>)> {
    let malformed =
        |item: &str| list.malformed(format!("{} is not a plain CIDR", quoted(item)), "list CIDRs, with commas between");
    let (mut blocks, mut gap) = (Vec::new(), None);
    for item in comma_items(list)?.take_while(|_| !budget::is_spent()) {
        match item.map(|item| (item, Cidr::parse_or_address(item))) {
            Ok((_, Cidr::Valid(block))) => blocks.push(block),
            Ok(("", _)) => {
                return Err(list.malformed("has an empty item, so nginx refuses everyone", "remove the comma"));
            }
            Ok((item, Cidr::Invalid)) => return Err(malformed(item)),
            Ok((item, Cidr::Ambiguous(_))) => gap = gap.or_else(|| Some(malformed(item))),
            Err(placeholder) => gap = gap.or(Some(placeholder)),
        }
    }
    Ok((blocks.into_iter().collect(), gap))
}

/// The annotations that may let in the clients whom the list refuses.
fn voiding_settings(annotations: Node<'_>, has_list: bool) -> Read<Vec<Node<'_>>> {
    let (passthrough, satisfy, mut found) = (annotations.get(SSL_PASSTHROUGH), annotations.get(SATISFY), Vec::new());
    if is_true(passthrough)? {
        found.push(passthrough);
    }
    if satisfy.text_or_empty()?.trim() == "any" {
        found.push(satisfy);
    }
    if !has_list {
        return Ok(found);
    }
    // The error page for a refused client then comes from a backend of the author's choice.
    let (errors, backend) = (annotations.get(CUSTOM_ERRORS), annotations.get(DEFAULT_BACKEND));
    if is_filled(backend) {
        for code in comma_list(errors)? {
            if code?.parse() == Ok(403) {
                found.extend([errors, backend]);
                break;
            }
        }
    }
    // A snippet is nginx configuration, and can say `allow all` or add a location.
    budget::spend(annotations.value_count());
    let is_snippet = |entry: &Node| SNIPPETS.iter().any(|name| entry.key().strip_prefix(PREFIX) == Some(name));
    found.extend(annotations.children().filter(is_snippet).filter(|snippet| is_filled(*snippet)));
    Ok(found)
}
