//! The `Exposure` view: an object's hosts, its class, its TLS, the clients that it admits, and its issuer.

use std::cell::OnceCell;

use smallvec::SmallVec;

use super::{Issuance, Site};
use crate::budget;
use crate::document::{Gap, Node, Read};
use crate::values::{Addresses, Host, Ports};

/// What a policy says about the controllers of a cluster, which decides what an object means there.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Controllers {
    pub(crate) alb_classes: Vec<String>,
    pub(crate) nginx_classes: Vec<String>,
}

impl Default for Controllers {
    fn default() -> Self {
        Self { alb_classes: vec!["alb".to_owned()], nginx_classes: vec!["nginx".to_owned()] }
    }
}

/// The parts of an object that a reader works from.
#[derive(Clone, Copy)]
pub(crate) struct Body<'a> {
    pub(crate) metadata: Node<'a>,
    pub(crate) annotations: Node<'a>,
    pub(crate) spec: Node<'a>,
    pub(crate) controllers: &'a Controllers,
}

/// A host that an object names.
pub(crate) struct Mention<'a> {
    pub(crate) node: Node<'a>,
    /// `None` is the catch-all, which takes every host.
    pub(crate) host: Option<Host<'a>>,
    /// Whether the object answers on the host, and does not only name it for DNS or a certificate.
    pub(crate) is_served: bool,
    /// For a wildcard, the unknown fact that decides whether it spans dots.
    pub(crate) depth_gap: Option<Box<Gap>>,
}

/// The fields that choose an object's controller. Controllers differ in which they follow, so all count.
pub(crate) struct Classes<'a> {
    pub(crate) fields: SmallVec<[Node<'a>; 2]>,
    /// The JSON pointer at which a class should be written.
    pub(crate) pointer: &'static str,
}

impl<'a> Classes<'a> {
    /// Each class once, or the empty one if none is set.
    pub(crate) fn names(&self) -> Read<SmallVec<[&'a str; 2]>> {
        let mut names = SmallVec::new();
        for field in &self.fields {
            let name = field.text_or_empty()?;
            if !name.is_empty() && !names.contains(&name) {
                names.push(name);
            }
        }
        if names.is_empty() {
            names.push("");
        }
        Ok(names)
    }
}

/// A host that is served over plain HTTP.
pub(crate) struct Plaintext<'a> {
    pub(crate) node: Node<'a>,
    /// The part that has no HTTPS at all.
    pub(crate) without_https: Option<Site>,
    /// The part that does not redirect to HTTPS, whether or not it has that. One of the two is set.
    pub(crate) without_redirect: Option<Site>,
    pub(crate) ports: Ports,
    /// Why that is so, where it is more than a missing certificate.
    pub(crate) reason: Option<&'static str>,
    /// The setting behind that reason, if the object has one.
    pub(crate) setting: Option<Node<'a>>,
    pub(crate) remedy: String,
}

/// The clients that one of an object's controllers lets in.
pub(crate) struct Admitted<'a> {
    pub(crate) node: Node<'a>,
    /// Those that it admits for certain.
    pub(crate) addresses: Addresses,
    pub(crate) ports: Ports,
    pub(crate) openness: Openness<'a>,
}

/// What decides the clients that a controller admits. A `list_key` is the annotation in which it takes its list.
#[derive(Clone)]
pub(crate) enum Openness<'a> {
    Listed,
    NoList {
        list_key: &'static str,
    },
    /// Each of the `settings` may let everyone past the list.
    Voided {
        settings: Vec<Node<'a>>,
        list: Node<'a>,
        list_key: &'static str,
    },
    /// The class, which is given, belongs to no controller that fleetgate knows, so it may admit everyone.
    UnknownController(&'a str),
}

/// What a kind implements to be judged by the `hosts`, `ingress` and `certManager` blocks.
/// A kind that lacks a part leaves its method out.
pub(crate) trait ExposureReader: Sync {
    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>>;

    /// The hosts that it serves, each with its paths.
    fn sites(&self, _: Body) -> Vec<Site> {
        Vec::new()
    }

    fn classes<'a>(&self, _: Body<'a>) -> Option<Classes<'a>> {
        None
    }

    fn plaintext<'a>(&self, _: Body<'a>) -> Read<Vec<Read<Plaintext<'a>>>> {
        Ok(Vec::new())
    }

    fn sources<'a>(&self, _: Body<'a>) -> Read<Vec<Read<Admitted<'a>>>> {
        Ok(Vec::new())
    }

    /// The names and addresses that DNS records for its hosts will point at.
    fn dns_targets<'a>(&self, _: Body<'a>) -> Vec<Read<Mention<'a>>> {
        Vec::new()
    }

    fn issuance<'a>(&self, _: Body<'a>) -> Option<Issuance<'a>> {
        None
    }

    /// Whether it has the label and the shape of cert-manager's HTTP-01 solver. Anyone can write such an object.
    fn looks_like_solver(&self, _: Body) -> bool {
        false
    }

    /// Whether the node is a part that cert-manager adds to an existing object, to answer a challenge.
    fn is_challenge(&self, _: Node) -> bool {
        false
    }
}

/// The reader of every kind that exposes nothing.
struct Unexposed;

impl ExposureReader for Unexposed {
    fn hosts<'a>(&self, _: Body<'a>) -> Vec<Read<Mention<'a>>> {
        Vec::new()
    }
}

/// The exposure of one object. The parts that several checks share are read once, when first asked for.
pub(crate) struct Exposure<'a> {
    reader: &'static dyn ExposureReader,
    body: Body<'a>,
    hosts: OnceCell<Vec<Read<Mention<'a>>>>,
    issuance: OnceCell<Option<Issuance<'a>>>,
}

impl<'a> Exposure<'a> {
    pub(crate) fn new(reader: Option<&'static dyn ExposureReader>, body: Body<'a>) -> Self {
        Self { reader: reader.unwrap_or(&Unexposed), body, hosts: OnceCell::new(), issuance: OnceCell::new() }
    }

    pub(crate) fn hosts(&self) -> impl Iterator<Item = Read<&Mention<'a>>> {
        let hosts = self.hosts.get_or_init(|| budget::keeping(|| self.reader.hosts(self.body)));
        hosts.iter().map(|mention| mention.as_ref().map_err(Clone::clone))
    }

    pub(crate) fn issuance(&self) -> Option<&Issuance<'a>> {
        self.issuance.get_or_init(|| budget::keeping(|| self.reader.issuance(self.body))).as_ref()
    }

    pub(crate) fn sites(&self) -> Vec<Site> {
        self.reader.sites(self.body)
    }

    pub(crate) fn classes(&self) -> Option<Classes<'a>> {
        self.reader.classes(self.body)
    }

    pub(crate) fn plaintext(&self) -> Read<Vec<Read<Plaintext<'a>>>> {
        self.reader.plaintext(self.body)
    }

    pub(crate) fn sources(&self) -> Read<Vec<Read<Admitted<'a>>>> {
        self.reader.sources(self.body)
    }

    pub(crate) fn dns_targets(&self) -> Vec<Read<Mention<'a>>> {
        self.reader.dns_targets(self.body)
    }

    pub(crate) fn looks_like_solver(&self) -> bool {
        self.reader.looks_like_solver(self.body)
    }

    pub(crate) fn is_challenge(&self, node: Node) -> bool {
        self.reader.is_challenge(node)
    }
}
