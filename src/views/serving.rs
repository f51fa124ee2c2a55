//! The parts of the `Exposure` view that say how hosts are served: class, TLS, clients and parents.

use std::borrow::Cow;

use smallvec::SmallVec;

use super::{Paths, Site};
use crate::budget;
use crate::document::{Node, Read};
use crate::values::{Addresses, Ports};

/// The fields that choose an object's controller.
pub(crate) struct Classes<'a> {
    pub(crate) fields: SmallVec<[Node<'a>; 2]>,
    /// The JSON pointer at which a class should be written.
    pub(crate) pointer: &'static str,
    pub(crate) form: ClassForm,
}

/// How a kind writes its class. Controllers differ in which of several names they follow, so all count.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ClassForm {
    /// A name that may be left out, and that a repair may then supply.
    Optional,
    Required,
    /// A name, which is this one if it is left out.
    Defaulted(&'static str),
    /// Labels that the serving pods must all have. Each is the class `KEY=VALUE`, and one allowed class is enough.
    Selector,
}

impl<'a> Classes<'a> {
    /// Each class once, or the empty one if there is none.
    pub(crate) fn names(&self) -> Read<SmallVec<[Cow<'a, str>; 2]>> {
        let mut names = SmallVec::<[Cow<str>; 2]>::new();
        for field in &self.fields {
            if self.form == ClassForm::Selector {
                for label in field.entries()? {
                    let pair = format!("{}={}", label.key(), label.text_or_empty()?);
                    budget::hold(2 * size_of::<Cow<str>>() + pair.len());
                    names.push(pair.into());
                }
                continue;
            }
            let name = field.text_or_empty()?;
            if !name.is_empty() && !names.iter().any(|known| known == name) {
                names.push(name.into());
            }
        }
        if names.is_empty() {
            names.push(if let ClassForm::Defaulted(name) = self.form { name } else { "" }.into());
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

impl<'a> Plaintext<'a> {
    /// A site that has no HTTPS.
    pub(crate) fn only(node: Node<'a>, site: Site, ports: Ports, remedy: &str) -> Self {
        budget::hold(2 * size_of::<Self>() + remedy.len());
        let (without_https, remedy) = (Some(site), remedy.to_owned());
        Self { node, without_https, without_redirect: None, ports, reason: None, setting: None, remedy }
    }
}

/// The clients that one of an object's controllers lets in.
pub(crate) struct Admitted<'a> {
    pub(crate) node: Node<'a>,
    /// Those that it admits for certain.
    pub(crate) addresses: Addresses,
    pub(crate) ports: Ports,
    pub(crate) openness: Openness<'a>,
    /// The addresses at which clients arrive, for a kind that chooses them. They stand in for the sites' paths:
    /// an update that adds one opens something new.
    pub(crate) entrances: Option<Paths>,
}

impl<'a> Admitted<'a> {
    pub(crate) fn new(node: Node<'a>, addresses: Addresses, ports: Ports, openness: Openness<'a>) -> Self {
        Self { node, addresses, ports, openness, entrances: None }
    }

    /// Everyone, for a reason that no list can change.
    pub(crate) fn everyone(node: Node<'a>, ports: Ports, reason: &'static str, remedy: &'static str) -> Self {
        Self::new(node, Addresses::all(), ports, Openness::Unlimited { reason, remedy, port_names: Vec::new() })
    }
}

/// What decides the clients that a controller admits. A `list_key` is the setting in which it takes its list.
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
    /// It has no list that works. The allowed addresses complete the remedy's sentence.
    Unlimited {
        reason: &'static str,
        remedy: &'static str,
        /// The names of its ports, where only its controller knows their numbers.
        port_names: Vec<&'a str>,
    },
}

/// A gateway that an object attaches to, and whose class, TLS and clients it then shares.
pub(crate) struct Parent<'a> {
    pub(crate) node: Node<'a>,
    pub(crate) kind: &'a str,
    /// `None` is the object's own.
    pub(crate) namespace: Option<&'a str>,
    pub(crate) name: &'a str,
    /// `None` takes every listener.
    pub(crate) listener: Option<&'a str>,
    pub(crate) ports: Ports,
}

impl<'a> Parent<'a> {
    /// The namespace and the name of a parent that the cluster chooses.
    pub(crate) const ANY: &'static str = "*";
    /// The kind of parent whose hosts its routes share.
    pub(crate) const LISTENER_SET: &'static str = "ListenerSet";

    /// Every listener of a parent.
    pub(crate) fn whole(node: Node<'a>, kind: &'a str, namespace: Option<&'a str>, name: &'a str) -> Self {
        budget::hold(2 * size_of::<Self>());
        let namespace = namespace.filter(|namespace| !namespace.is_empty());
        Self { node, kind, namespace, name, listener: None, ports: Ports::all() }
    }
}
