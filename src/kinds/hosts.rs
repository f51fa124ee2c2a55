//! The host names in each kind that has some.

use super::{Object, Shape, comma_list, ingress, is_true};
use crate::document::{Node, Read};
use crate::values::{Depth, Host};

pub(crate) const SERVER_ALIAS: &str = "nginx.ingress.kubernetes.io/server-alias";
const WWW_REDIRECT: &str = "nginx.ingress.kubernetes.io/from-to-www-redirect";
const HOST_ANNOTATIONS: [&str; 5] = [
    SERVER_ALIAS,
    "external-dns.alpha.kubernetes.io/hostname",
    "external-dns.kubernetes.io/hostname",
    "cert-manager.io/common-name",
    "cert-manager.io/alt-names",
];

pub(crate) const SHAPES: &[Shape] = &[
    Shape::Ingress,
    Shape::Certificate,
    Shape::Gateway,
    Shape::IstioGateway,
    Shape::HttpRoute,
    Shape::VirtualService,
    Shape::ServiceEntry,
];

pub(crate) struct Mention<'a> {
    pub(crate) node: Node<'a>,
    /// `None` takes every host.
    pub(crate) host: Option<Host<'a>>,
    /// Whether an Ingress answers on it, and does not only name it for DNS or a certificate.
    pub(crate) is_served: bool,
}

/// A field that cannot be read hides no other.
pub(crate) fn mentions<'a>(object: &Object<'a>) -> Vec<Read<Mention<'a>>> {
    let depth = if matches!(object.shape, Shape::Ingress | Shape::Certificate) { Depth::OneLabel } else { Depth::Any };
    let mut all = Mentions { found: Vec::new(), depth };
    let spec = object.spec;
    match object.shape {
        Shape::Ingress => all.of_ingress(object),
        Shape::Certificate => all.of_certificate(spec),
        Shape::Gateway => all.each(spec.get("listeners"), |all, listener| {
            let is_for_hosts = !matches!(listener.get("protocol").written(), Some("TCP" | "UDP"));
            if is_for_hosts { all.host_or_catch_all(listener.get("hostname"), false) } else { Ok(()) }
        }),
        Shape::HttpRoute => {
            let names = spec.get("hostnames");
            all.hosts(names);
            if names.items().is_ok_and(|names| names.is_empty()) {
                all.push(names, None, false);
            }
        }
        Shape::IstioGateway => all.each(spec.get("servers"), |all, server| {
            all.each(server.get("hosts"), |all, host| all.istio_host(host, host.text_or_empty()?.rsplit('/').next()));
            Ok(())
        }),
        Shape::VirtualService | Shape::ServiceEntry => {
            all.each(spec.get("hosts"), |all, host| all.istio_host(host, host.text()?))
        }
        _ => {}
    }
    if object.shape != Shape::Certificate && SHAPES.contains(&object.shape) {
        all.of_annotations(object);
    }
    all.found
}

struct Mentions<'a> {
    found: Vec<Read<Mention<'a>>>,
    depth: Depth,
}

impl<'a> Mentions<'a> {
    fn push(&mut self, node: Node<'a>, host: Option<Host<'a>>, is_served: bool) {
        self.found.push(Ok(Mention { node, host, is_served }));
    }

    fn attempt(&mut self, read: impl FnOnce(&mut Self) -> Read<()>) {
        if let Err(gap) = read(self) {
            self.found.push(Err(gap));
        }
    }

    fn each(&mut self, list: Node<'a>, read: impl Fn(&mut Self, Node<'a>) -> Read<()>) {
        self.attempt(|all| list.items().map(|items| items.for_each(|item| all.attempt(|all| read(all, item)))));
    }

    fn host(&mut self, node: Node<'a>) -> Read<()> {
        if let Some(name) = node.text()?.filter(|name| !name.is_empty()) {
            self.push(node, Some(Host::new(name, self.depth)), false);
        }
        Ok(())
    }

    fn hosts(&mut self, list: Node<'a>) {
        self.each(list, Self::host);
    }

    fn host_or_catch_all(&mut self, node: Node<'a>, is_served: bool) -> Read<()> {
        let name = node.text()?.filter(|name| !name.is_empty());
        self.push(node, name.map(|name| Host::new(name, self.depth)), is_served);
        Ok(())
    }

    fn istio_host(&mut self, node: Node<'a>, name: Option<&'a str>) -> Read<()> {
        self.push(node, Some(Host::new(name.unwrap_or_default(), self.depth)), false);
        Ok(())
    }

    fn of_ingress(&mut self, object: &Object<'a>) {
        let redirects = is_true(object.annotations().get(WWW_REDIRECT));
        self.each(object.spec.get("rules"), |all, rule| {
            all.host_or_catch_all(rule.get("host"), true)?;
            // The redirect also answers on the name with, or without, `www.`.
            if let Some(name) = rule.get("host").text()?.filter(|name| !name.is_empty() && !name.starts_with('*'))
                && redirects.clone()?
            {
                let twin = name.strip_prefix("www.").map_or_else(|| format!("www.{name}"), str::to_owned);
                all.push(object.annotations().get(WWW_REDIRECT), Some(Host::new(&twin, all.depth).to_static()), true);
            }
            Ok(())
        });
        self.attempt(|all| {
            ingress::default_backend(object)
                .map(|backend| backend.into_iter().for_each(|backend| all.push(backend, None, true)))
        });
        self.each(object.spec.get("tls"), |all, entry| {
            all.hosts(entry.get("hosts"));
            Ok(())
        });
    }

    fn of_certificate(&mut self, spec: Node<'a>) {
        self.hosts(spec.get("dnsNames"));
        self.attempt(|all| all.host(spec.get("commonName")));
        self.attempt(|all| {
            let subject = spec.get("literalSubject");
            let attributes =
                subject.text_or_empty()?.split([',', '+', ';']).filter_map(|attribute| attribute.split_once('='));
            for (_, name) in
                attributes.filter(|(key, _)| key.trim().eq_ignore_ascii_case("CN") || key.trim() == "2.5.4.3")
            {
                all.push(subject, Some(Host::new(name.trim(), all.depth)), false);
            }
            Ok(())
        });
    }

    fn of_annotations(&mut self, object: &Object<'a>) {
        self.attempt(|all| {
            for annotation in object.annotations().entries()?.filter(|entry| HOST_ANNOTATIONS.contains(&entry.key())) {
                let (is_alias, depth) = (annotation.key() == SERVER_ALIAS, all.depth);
                let mention = |name: &'a str| {
                    // nginx matches an alias's wildcard at any depth, and one that starts with `~` is a regular expression.
                    let is_regex =
                        is_alias && (name.contains(['~', '\\', '^', '$', '(', '[', ' ']) || name.ends_with('*'));
                    let host = Host::new(if is_regex { "*" } else { name }, if is_alias { Depth::Any } else { depth });
                    Mention { node: annotation, host: Some(host), is_served: is_alias }
                };
                all.attempt(|all| {
                    comma_list(annotation).map(|names| all.found.extend(names.map(|name| name.map(mention))))
                });
            }
            Ok(())
        });
    }
}
