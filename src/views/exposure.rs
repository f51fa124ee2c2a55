//! The `Exposure` view: an object's hosts, its class, its TLS, the clients that it admits, its parents and its issuer.

use std::cell::OnceCell;

use super::{Admitted, Classes, Families, Issuance, Parent, Plaintext, Site};
use crate::budget;
use crate::document::{Gap, Node, Read};
use crate::values::Host;

/// What a policy says about the controllers of a cluster, which decides what an object means there.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Controllers {
    pub(crate) alb_classes: Vec<String>,
    pub(crate) nginx_classes: Vec<String>,
    pub(crate) covers: Families,
}

impl Default for Controllers {
    fn default() -> Self {
        Self {
            alb_classes: vec!["alb".to_owned()],
            nginx_classes: vec!["nginx".to_owned()],
            covers: Families::default(),
        }
    }
}

/// The parts of an object that a reader works from.
#[derive(Clone, Copy)]
pub(crate) struct Body<'a> {
    pub(crate) metadata: Node<'a>,
    pub(crate) annotations: Node<'a>,
    pub(crate) spec: Node<'a>,
    pub(crate) controllers: &'a Controllers,
    /// Whether the policy covers the kind's family. Without that, `kinds` may still show the kind's hosts to a rule.
    pub(crate) is_covered: bool,
}

/// A host that an object names.
pub(crate) struct Mention<'a> {
    pub(crate) node: Node<'a>,
    /// `None` is the catch-all, which takes every host.
    pub(crate) host: Option<Host<'a>>,
    /// Whether the object answers on the host, and does not only name it for DNS or a certificate.
    pub(crate) is_served: bool,
    /// For a catch-all, whether its field limits it in a way that is not read, as a regular expression does.
    pub(crate) is_conditional: bool,
    /// For a wildcard, the unknown fact that decides whether it spans dots.
    pub(crate) depth_gap: Option<Box<Gap>>,
}

impl<'a> Mention<'a> {
    pub(crate) fn named(node: Node<'a>, host: Option<Host<'a>>) -> Self {
        Self { node, host, is_served: false, is_conditional: false, depth_gap: None }
    }

    pub(crate) fn served(node: Node<'a>, host: Option<Host<'a>>) -> Self {
        Self { is_served: true, ..Self::named(node, host) }
    }
}

/// What a kind implements to be judged by the `hosts`, `ingress` and `certManager` blocks.
/// A kind that lacks a part leaves its method out.
pub(crate) trait ExposureReader: Sync {
    /// Whether it may let anything in from outside the cluster. An object that cannot be read may.
    fn is_exposed(&self, _: Body) -> bool {
        true
    }

    fn hosts<'a>(&self, body: Body<'a>) -> Vec<Read<Mention<'a>>>;

    /// Whether it holds its hosts only against other objects of its class.
    fn holds_by_class(&self) -> bool {
        false
    }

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

    /// Whether its controller takes its TLS and its clients from another object, as nginx does for a canary.
    fn is_canary(&self, _: Body) -> Read<bool> {
        Ok(false)
    }

    fn parents<'a>(&self, _: Body<'a>) -> Vec<Read<Parent<'a>>> {
        Vec::new()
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
    is_exposed: OnceCell<bool>,
    hosts: OnceCell<Vec<Read<Mention<'a>>>>,
    issuance: OnceCell<Option<Issuance<'a>>>,
}

impl<'a> Exposure<'a> {
    pub(crate) fn new(reader: Option<&'static dyn ExposureReader>, body: Body<'a>) -> Self {
        Self {
            reader: reader.unwrap_or(&Unexposed),
            body,
            is_exposed: OnceCell::new(),
            hosts: OnceCell::new(),
            issuance: OnceCell::new(),
        }
    }

    pub(crate) fn is_exposed(&self) -> bool {
        *self.is_exposed.get_or_init(|| self.reader.is_exposed(self.body))
    }

    /// Whether `covers` shows it to the rules.
    pub(crate) fn is_covered(&self) -> bool {
        self.body.is_covered && self.is_exposed()
    }

    pub(crate) fn holds_by_class(&self) -> bool {
        self.reader.holds_by_class()
    }

    pub(crate) fn is_canary(&self) -> Read<bool> {
        self.reader.is_canary(self.body)
    }

    pub(crate) fn parents(&self) -> Vec<Read<Parent<'a>>> {
        self.reader.parents(self.body)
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
