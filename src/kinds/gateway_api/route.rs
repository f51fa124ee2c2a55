//! The routes. What one serves is its hosts within its listeners', so its own are an upper bound.

use std::borrow::Cow;

use crate::budget;
use crate::document::{Node, Read};
use crate::kinds::controllers::{cert_manager, external_dns};
use crate::kinds::mentions::{Mentions, host_in, sites_of};
use crate::values::Depth;
use crate::views::{Body, ExposureReader, Mention, Parent, PathMatch, Paths, Site};

/// The kinds of route, by what they match.
#[derive(PartialEq, Eq)]
pub(crate) enum Route {
    Http,
    Grpc,
    Tls,
    /// A TCPRoute or a UDPRoute, which takes a whole port.
    Port,
}

impl ExposureReader for Route {
    /// A route whose parents are all Services steers traffic inside a mesh.
    fn is_exposed(&self, body: Body) -> bool {
        let parents = body.spec.get("parentRefs");
        !parents.is_list()
            || parents.children().is_empty()
            || !parents.children().all(is_service)
            || !matches!(default_gateways(body.spec), Ok(None))
    }

    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        let (mut all, names) = (Mentions::default(), body.spec.get("hostnames"));
        if *self != Self::Port {
            all.each(names.items(), |all, field| {
                host_in(field, Depth::Any)?.into_iter().for_each(|host| all.add_served(field, Some(host)));
                Ok(())
            });
            // With no names, it takes whatever its listener does.
            if names.items().is_ok_and(|names| names.is_empty()) {
                all.add_served(names, None);
            }
        }
        all.with_names_in_annotations(body, Depth::Any)
    }

    fn sites(&self, body: Body) -> Vec<Site> {
        let mut sites = sites_of(&self.hosts(body), self.paths(body.spec).as_ref());
        if *self == Self::Port {
            sites.push(Site::of(None));
        }
        sites
    }

    fn parents<'a>(&self, body: Body<'a>) -> Vec<Read<Parent<'a>>> {
        let mut all = match body.spec.get("parentRefs").items() {
            Ok(references) => {
                let gateways = references.take_while(|_| !budget::is_spent()).filter(|parent| !is_service(*parent));
                gateways.map(super::parent).collect()
            }
            Err(gap) => vec![Err(gap)],
        };
        all.extend(default_gateways(body.spec).transpose());
        all
    }

    fn dns_targets<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        external_dns::targets(body.annotations)
    }

    fn looks_like_solver(&self, body: Body) -> bool {
        *self == Self::Http
            && cert_manager::has_solver_label(body.metadata.get("labels"))
            && has_only(body.spec.get("rules"), |rule| has_only(rule.get("matches"), is_challenge))
    }
}

impl Route {
    fn paths(&self, spec: Node) -> Option<Paths> {
        let path_of = match self {
            Self::Http => http_path,
            Self::Grpc => grpc_method,
            Self::Tls | Self::Port => return None,
        };
        // No rules, or a rule with no matches, takes every path, as a match with no fields does.
        let matches = each_or_absent(spec.get("rules")).flat_map(|rule| each_or_absent(rule.get("matches")));
        let paths: Vec<_> = matches.map(path_of).inspect(|_| budget::hold(64)).collect();
        Site::paths(paths.iter().map(|(text, matching)| (&**text, *matching)))
    }
}

/// The items of a list or, if it has none, one node that has no fields.
fn each_or_absent(list: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    list.children().chain(list.children().is_empty().then(|| list.get("")))
}

fn http_path(matched: Node<'_>) -> (Cow<'_, str>, PathMatch) {
    let path = matched.get("path");
    let matching = match path.get("type").written() {
        Some("Exact") => PathMatch::Exact,
        Some("PathPrefix") | None => PathMatch::Prefix,
        Some(_) => PathMatch::Pattern,
    };
    (path.get("value").written().unwrap_or("/").into(), matching)
}

fn grpc_method(matched: Node<'_>) -> (Cow<'_, str>, PathMatch) {
    let part = |key| matched.at(&["method", key]).written();
    let matching = if matches!(part("type"), Some("Exact") | None) { PathMatch::Exact } else { PathMatch::Pattern };
    (format!("/{}/{}", part("service").unwrap_or_default(), part("method").unwrap_or_default()).into(), matching)
}

/// With no `group`, it would be a kind of Gateway API.
fn is_service(parent: Node) -> bool {
    matches!((parent.get("group").text(), parent.get("kind").text()), (Ok(Some("")), Ok(Some("Service"))))
}

/// The Gateways that offer themselves as the cluster's default may be any.
fn default_gateways(spec: Node<'_>) -> Read<Option<Parent<'_>>> {
    let field = spec.get("useDefaultGateways");
    let is_on = !matches!(field.text_or_empty()?, "" | "None");
    Ok(is_on.then(|| Parent::whole(field, "Gateway", Some(Parent::ANY), Parent::ANY)))
}

fn has_only(list: Node, test: impl Fn(Node) -> bool) -> bool {
    list.items().is_ok_and(|mut items| !items.is_empty() && items.all(test))
}

fn is_challenge(matched: Node) -> bool {
    let (path, matching) = http_path(matched);
    matching == PathMatch::Exact && cert_manager::is_challenge_path(&path)
}
