//! The VirtualService, which routes hosts on the gateways that it names, and inside the mesh.

use crate::budget;
use crate::document::{Node, Read};
use crate::kinds::controllers::external_dns;
use crate::kinds::mentions::{Mentions, Zones, sites_of};
use crate::values::text::hex;
use crate::values::{Depth, Host};
use crate::views::{Body, ExposureReader, Mention, Parent, PathMatch, Site};

/// The keys of its lists of routes.
const LAYERS: [&str; 3] = ["http", "tls", "tcp"];

pub(crate) struct VirtualService;

impl ExposureReader for VirtualService {
    fn is_exposed(&self, body: Body) -> bool {
        !self.parents(body).is_empty()
    }

    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        let mut all = Mentions::default();
        all.each(body.spec.get("hosts").items(), |all, field| {
            add_host(field, super::host(field.text_or_empty()?, body), all);
            Ok(())
        });
        if body.is_covered && self.is_exposed(body) {
            add_server_names(body, &mut all);
        }
        all.with_names_in_annotations(body, Depth::Any)
    }

    fn sites(&self, body: Body) -> Vec<Site> {
        let mut paths = Vec::new();
        for layer in LAYERS {
            for matches in body.spec.get(layer).children().map(|route| route.get("match")) {
                // A route with no match takes everything, as a match with no fields does.
                let absent = matches.children().is_empty().then_some(matches);
                paths.extend(matches.children().chain(absent).filter_map(|matched| path(layer, matched)));
            }
        }
        sites_of(&self.hosts(body), Site::paths(paths.iter().map(|(text, matching)| (&**text, *matching))).as_ref())
    }

    /// Istio's reference says that a match's `gateways` override the object's, so they count too.
    /// A delegate, which has no hosts, is only ever served through another VirtualService.
    fn parents<'a>(&self, body: Body<'a>) -> Vec<Read<Parent<'a>>> {
        let is_delegate = body.spec.get("hosts").items().is_ok_and(|hosts| hosts.is_empty());
        let of_matches = LAYERS.into_iter().flat_map(|layer| matches_in(body.spec, layer));
        let mut all = Vec::new();
        for list in [body.spec].into_iter().chain(of_matches.filter(|_| !is_delegate)).map(|part| part.get("gateways"))
        {
            match list.items() {
                Ok(names) => {
                    all.extend(names.take_while(|_| !budget::is_spent()).filter_map(|name| gateway(name).transpose()))
                }
                Err(gap) => all.push(Err(gap)),
            }
        }
        all
    }

    fn dns_targets<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        external_dns::targets(body.annotations)
    }
}

fn matches_in<'a>(spec: Node<'a>, layer: &str) -> impl Iterator<Item = Node<'a>> + use<'a> {
    spec.get(layer).children().flat_map(|route| route.get("match").children())
}

/// A name with no dot is a Service of the object's own namespace, which nobody else could hold.
fn add_host<'a>(field: Node<'a>, host: Option<Host<'a>>, all: &mut Mentions<'a>) {
    match host {
        Some(short) if !short.name().contains('.') => all.add_named(field, Some(short)),
        host => all.add_served(field, host),
    }
}

/// A gateway passes TLS through by `sniHosts`. Only Istio's own webhook keeps those within `hosts`.
fn add_server_names<'a>(body: Body<'a>, all: &mut Mentions<'a>) {
    let mut listed = Zones::default();
    all.0.iter().flatten().for_each(|mention| listed.add(mention.host.as_ref()));
    for matched in matches_in(body.spec, "tls") {
        all.each(matched.get("sniHosts").items(), |all, field| {
            let host = super::host(field.text_or_empty()?, body);
            if !listed.cover(host.as_ref()) {
                add_host(field, host, all);
            }
            Ok(())
        });
    }
}

/// What a match takes, or `None` if it is only for the mesh. Its layer, port and gateways join the text of its path,
/// so that an update which changes one of them adds something.
fn path(layer: &str, matched: Node) -> Option<(String, PathMatch)> {
    let (uri, gateways) = (matched.get("uri"), matched.get("gateways"));
    if !gateways.children().is_empty() && gateways.children().all(|name| name.written() == Some("mesh")) {
        return None;
    }
    let forms = [("exact", PathMatch::Exact), ("prefix", PathMatch::ControllerSpecific), ("regex", PathMatch::Pattern)];
    let stated = forms.into_iter().find_map(|(key, matching)| Some((uri.get(key).written()?, matching)));
    let (text, matching) = stated.unwrap_or(("/", PathMatch::ControllerSpecific));
    let port = matched.get("port").integer().ok().flatten().unwrap_or_default();
    let gateways = if gateways.children().is_empty() { String::new() } else { hex(&gateways.fingerprint()) };
    budget::hold(192 + text.len());
    Some((format!("{layer} {port} {gateways} {text}"), matching))
}

/// `None` for `mesh`, which stands for the sidecars.
fn gateway(field: Node<'_>) -> Read<Option<Parent<'_>>> {
    let written = field.text_or_empty()?;
    budget::spend_on_text(written);
    let (namespace, name) = match (written.split_once('/'), written.split_once('.')) {
        _ if written == "mesh" => return Ok(None),
        (Some((".", name)), _) => (None, name),
        (Some((namespace, name)), _) => (Some(namespace), name),
        (None, Some((name, domain))) => (domain.split('.').next(), name),
        (None, None) => (None, written),
    };
    Ok(Some(Parent::whole(field, "Gateway", namespace, name)))
}
