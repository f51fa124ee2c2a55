//! Traefik's IngressRoute and IngressRouteTCP.

pub(crate) mod rule;

use std::collections::BTreeSet;

use self::rule::Rule;
use super::controllers::{external_dns, web_ports};
use super::ingress::CLASS_ANNOTATION;
use super::mentions::{Mentions, sites_of};
use crate::budget;
use crate::document::{Node, Read};
use crate::values::{Addresses, Depth, Host, Protocol};
use crate::views::{
    Admitted, Body, ClassForm, Classes, ExposureReader, Mention, Openness, Parent, PathMatch, Plaintext, Site,
};

#[derive(PartialEq, Eq)]
pub(super) enum IngressRoute {
    Http,
    Tcp,
}

impl ExposureReader for IngressRoute {
    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        let mut all = self.served(body.spec);
        all.each(body.spec.at(&["tls", "domains"]).items(), |all, domain| {
            all.attempt(|all| all.add_field(domain.get("main"), Depth::OneLabel));
            all.add_list(domain.get("sans"), Depth::OneLabel);
            Ok(())
        });
        all.with_names_in_annotations(body, Depth::OneLabel)
    }

    fn sites(&self, body: Body) -> Vec<Site> {
        let routes = body.spec.get("routes").children().take_while(|_| !budget::is_spent());
        routes.flat_map(|route| sites_in(route.get("match"))).collect()
    }

    /// The field is newer than the annotation, so both count.
    fn classes<'a>(&self, body: Body<'a>) -> Option<Classes<'a>> {
        let fields = [body.spec.get("ingressClassName"), body.annotations.get(CLASS_ANNOTATION)];
        Some(Classes {
            fields: fields.into(),
            pointer: "/spec/ingressClassName",
            form: ClassForm::Defaulted("traefik"),
        })
    }

    fn plaintext<'a>(&self, body: Body<'a>) -> Read<Vec<Read<Plaintext<'a>>>> {
        if self.has_parents(body.spec) || body.spec.get("tls").map()?.is_some() {
            return Ok(Vec::new());
        }
        let ports = if *self == Self::Http { Protocol::Tcp.range(80, 80) } else { Protocol::Tcp.every_port() };
        let remedy = "add spec.tls, which may be {} for the default certificate";
        let plain = |mention: Mention<'a>| {
            Plaintext::only(mention.node, Site::of(mention.host.as_ref()), ports.clone(), remedy)
        };
        Ok(self.served(body.spec).0.into_iter().map(|mention| mention.map(plain)).collect())
    }

    /// Its lists are in Middlewares, which are other objects.
    fn sources<'a>(&self, body: Body<'a>) -> Read<Vec<Read<Admitted<'a>>>> {
        let ports = if *self == Self::Http { web_ports() } else { Protocol::Tcp.every_port() };
        let reason = "Traefik's routes have no source list that fleetgate can read";
        let remedy = "attach an ipAllowList Middleware and, since fleetgate cannot see that, ask for an exception. It may list only";
        // With no entry points, it is served on all of them.
        let port_names: Vec<_> = body.spec.get("entryPoints").children().filter_map(Node::written).collect();
        budget::hold(128 * port_names.len());
        let addresses = if port_names.is_empty() { Addresses::all() } else { Addresses::default() };
        let openness = Openness::Unlimited { reason, remedy, port_names };
        Ok(vec![Ok(Admitted::new(body.spec.get("routes"), addresses, ports, openness))])
    }

    fn parents<'a>(&self, body: Body<'a>) -> Vec<Read<Parent<'a>>> {
        let parent = |reference: Node<'a>| {
            let (namespace, name) = (reference.get("namespace").text()?, reference.get("name").text_or_empty()?);
            Ok(Parent::whole(reference, "IngressRoute", namespace, name))
        };
        match body.spec.get("parentRefs").items() {
            _ if *self == Self::Tcp => Vec::new(),
            Ok(references) => references.take_while(|_| !budget::is_spent()).map(parent).collect(),
            Err(gap) => vec![Err(gap)],
        }
    }

    fn dns_targets<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>> {
        external_dns::targets(body.annotations)
    }
}

impl IngressRoute {
    /// A child gets only the requests that its parents took, after their TLS.
    fn has_parents(&self, spec: Node) -> bool {
        *self == Self::Http && spec.get("parentRefs").items().is_ok_and(|parents| !parents.is_empty())
    }

    fn served<'a>(&self, spec: Node<'a>) -> Mentions<'a> {
        let (mut all, is_root) = (Mentions::default(), !self.has_parents(spec));
        all.each(spec.get("routes").items(), |all, route| {
            let field = route.get("match");
            add_hosts(field, &read_rule(field)?, is_root, all);
            Ok(())
        });
        all
    }
}

fn read_rule(field: Node<'_>) -> Read<Rule<'_>> {
    let remedy = "write a rule such as Host(`a.example.com`) && PathPrefix(`/api`)";
    Rule::parse(field.text_or_empty()?)
        .map_err(|fault| field.malformed(format!("cannot be read as a rule of Traefik: {fault}"), remedy))
}

fn sites_in(field: Node) -> Vec<Site> {
    let mut hosts = Mentions::default();
    let rule = match read_rule(field) {
        Ok(rule) => rule,
        Err(gap) => {
            hosts.push(Err(gap));
            return sites_of(&hosts.0, None);
        }
    };
    add_hosts(field, &rule, true, &mut hosts);
    let every = rule.takes_any_path.then_some(("/", PathMatch::ControllerSpecific));
    let paths = Site::paths(rule.paths.iter().map(|(text, matching)| (&**text, *matching)).chain(every));
    // A rule that is not plain takes less than its hosts and paths say, so only its text tells that it is the same.
    let condition = (!rule.is_plain).then(|| Site::condition_in(field));
    sites_of(&hosts.0, paths.as_ref()).into_iter().map(|site| Site { condition: condition.clone(), ..site }).collect()
}

fn add_hosts<'a>(field: Node<'a>, rule: &Rule, with_catch_all: bool, all: &mut Mentions<'a>) {
    for name in BTreeSet::from_iter(&rule.hosts).into_iter().take_while(|_| !budget::is_spent()) {
        all.add_served(field, Some(host(name).to_static()));
    }
    if rule.takes_any_host && with_catch_all {
        all.push(Ok(Mention { is_conditional: !rule.is_plain, ..Mention::served(field, None) }));
    }
}

/// `*.` stands for one label and `**.` for any number. No release gives any other star a meaning, so it may have the widest.
fn host(name: &str) -> Host<'_> {
    match (name.strip_prefix("*."), name.strip_prefix("**.")) {
        (Some(zone), _) if !zone.contains('*') => Host::new(name, Depth::OneLabel),
        (_, Some(_)) => Host::glob(&name[1..]),
        _ => Host::glob(name),
    }
}
