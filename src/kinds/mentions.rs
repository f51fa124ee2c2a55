//! Collecting the hosts that an object names.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::controllers::{cert_manager, external_dns, nginx};
use crate::budget;
use crate::document::{Node, Read};
use crate::values::{Depth, Host, Shared};
use crate::views::{Body, Mention, Paths, Site};

/// The hosts that were found so far. A field that cannot be read is kept as a gap, and hides no other.
#[derive(Default)]
pub(super) struct Mentions<'a>(pub(super) Vec<Read<Mention<'a>>>);

impl<'a> Mentions<'a> {
    /// Adds a host that the object names and does not answer on. `None` is the catch-all.
    pub(super) fn add_named(&mut self, node: Node<'a>, host: Option<Host<'a>>) {
        self.push(Ok(Mention::named(node, host)));
    }

    pub(super) fn add_served(&mut self, node: Node<'a>, host: Option<Host<'a>>) {
        self.push(Ok(Mention::served(node, host)));
    }

    pub(super) fn push(&mut self, mention: Read<Mention<'a>>) {
        // A list that doubles may have as much room again.
        budget::hold(2 * size_of_val(&mention));
        if !budget::is_spent() {
            self.0.push(mention);
        }
    }

    pub(super) fn attempt(&mut self, read: impl FnOnce(&mut Self) -> Read<()>) {
        if let Err(gap) = read(self) {
            self.push(Err(gap));
        }
    }

    pub(super) fn each<T>(&mut self, items: Read<impl Iterator<Item = T>>, read: impl Fn(&mut Self, T) -> Read<()>) {
        match items {
            Ok(items) => {
                for item in items.take_while(|_| !budget::is_spent()) {
                    budget::spend(2);
                    self.attempt(|all| read(all, item));
                }
            }
            Err(gap) => self.push(Err(gap)),
        }
    }

    /// Adds the host in a field, unless the field is empty.
    pub(super) fn add_field(&mut self, field: Node<'a>, depth: Depth) -> Read<()> {
        if let Some(host) = host_in(field, depth)? {
            self.add_named(field, Some(host));
        }
        Ok(())
    }

    pub(super) fn add_list(&mut self, list: Node<'a>, depth: Depth) {
        self.each(list.items(), |all, field| all.add_field(field, depth));
    }

    /// Adds the hosts that controllers take from annotations, and ends the list.
    pub(super) fn with_annotations(mut self, body: Body<'a>, depth: Depth) -> Vec<Read<Mention<'a>>> {
        self.each(body.annotations.entries(), |all, annotation| {
            match annotation.key() {
                nginx::SERVER_ALIAS => nginx::add_aliases(annotation, all),
                key if external_dns::HOSTNAMES.contains(&key) => external_dns::add_names(annotation, depth, all),
                key if cert_manager::HOST_ANNOTATIONS.contains(&key) => cert_manager::add_names(annotation, depth, all),
                _ => {}
            }
            Ok(())
        });
        self.0
    }

    /// As `with_annotations`, for a kind that does not answer on any of those hosts.
    pub(super) fn with_names_in_annotations(mut self, body: Body<'a>, depth: Depth) -> Vec<Read<Mention<'a>>> {
        let mut named = Self::default().with_annotations(body, depth);
        named.iter_mut().flatten().for_each(|mention| mention.is_served = false);
        self.0.append(&mut named);
        self.0
    }
}

/// A site for each host, all with the same paths. A host that cannot be read may be any.
/// One that only an annotation names is not routed yet, so an update that routes it adds something.
pub(super) fn sites_of(hosts: &[Read<Mention>], paths: Option<&Paths>) -> Vec<Site> {
    let only_named = LazyCell::new(|| Shared::from("named in an annotation".to_owned()));
    let site = |mention: &Read<Mention>| {
        budget::hold(size_of::<Site>());
        let site = match mention {
            Ok(mention) => Site::of(mention.host.as_ref()),
            Err(gap) => Site::of(Some(&Host::opaque(&gap.message))),
        };
        let is_annotated = mention.as_ref().is_ok_and(|mention| mention.node.parent().key() == "annotations");
        Site { paths: paths.cloned(), condition: is_annotated.then(|| only_named.clone()), ..site }
    };
    hosts.iter().take_while(|_| !budget::is_spent()).map(site).collect()
}

/// The names of some hosts whose wildcards span dots.
#[derive(Default)]
pub(super) struct Zones(HashSet<String>);

impl Zones {
    /// `None` is the catch-all.
    pub(super) fn add(&mut self, host: Option<&Host>) {
        let name = host.map_or("*", Host::name);
        budget::hold(64 + name.len());
        self.0.insert(name.to_owned());
    }

    pub(super) fn cover(&self, host: Option<&Host>) -> bool {
        let Some(host) = host else { return self.0.contains("*") };
        host.enclosing_names().inspect(|name| budget::spend(8 + name.len() / 8)).any(|name| self.0.contains(&name))
    }
}

/// `None` if the field is empty or absent.
pub(super) fn host_in(field: Node<'_>, depth: Depth) -> Read<Option<Host<'_>>> {
    Ok(field.text()?.filter(|name| !name.is_empty()).map(|name| Host::new(name, depth)))
}
