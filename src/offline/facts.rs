//! Facts about a cluster, from files or from its listed objects.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::document::{Gap, Read};
use crate::kinds::Kind;
use crate::model::{Claim, Contender, Fact, Facts, Holder, HostIndex, NamespaceFact, Owner};
use crate::values::text::quoted;
use crate::views::IssuerKey;

/// The namespaces and issuers, which are the same under any policy.
#[derive(Default)]
pub(super) struct KnownObjects {
    namespaces: HashMap<String, Option<Arc<NamespaceFact>>>,
    issuers: HashSet<(IssuerKey, String)>,
    /// The kinds of issuer whose every object is known, so that a missing one does not exist.
    listed_issuers: HashSet<Kind<'static>>,
}

impl KnownObjects {
    /// One issuer from a listing of the cluster shows that its kind was listed.
    pub(super) fn add_stored(&mut self, fact: Fact) {
        if let Fact::Issuer(issuer, _) = &fact {
            self.mark_listed(&Kind::new(&issuer.group, &issuer.kind));
        }
        self.add_input(fact);
    }

    pub(super) fn mark_listed(&mut self, kind: &Kind) {
        self.listed_issuers.insert(kind.to_static());
    }

    pub(super) fn add_input(&mut self, fact: Fact) {
        match fact {
            Fact::Namespace(name, fact) => {
                self.namespaces.insert(name, fact);
            }
            Fact::Issuer(issuer, namespace) => {
                self.issuers.insert((issuer, namespace));
            }
        }
    }
}

/// The facts of one cluster.
pub(super) struct OfflineFacts<'a> {
    pub(super) objects: &'a KnownObjects,
    pub(super) hosts: &'a HostIndex,
    /// For an object that is built into several namespaces, the owner that `hosts` knows it as.
    pub(super) home: Option<&'a Owner>,
}

fn missing(what: &str, resources: &str) -> Box<Gap> {
    Gap::unknown(
        format!("the input does not hold {what}"),
        format!("save `kubectl get {resources} -o yaml`, and pass it with --facts"),
    )
}

impl Facts for OfflineFacts<'_> {
    fn namespace(&self, name: &str) -> Read<Arc<NamespaceFact>> {
        let fact = self.objects.namespaces.get(name).cloned().flatten();
        fact.ok_or_else(|| missing(&format!("the labels of the namespace {}", quoted(name)), "namespaces"))
    }

    fn namespace_json(&self, name: &str) -> Read<Arc<str>> {
        let Some(fact) = self.objects.namespaces.get(name) else {
            return Err(missing(&format!("the namespace {}", quoted(name)), "namespaces"));
        };
        fact.as_ref().and_then(|fact| fact.json.clone()).ok_or_else(|| {
            let message = format!("the namespace {} holds a placeholder", quoted(name));
            Gap::unknown(message, "settle it with --var NAME=VALUE, or check the rendered output")
        })
    }

    fn issuer_exists(&self, issuer: &IssuerKey, namespace: &str) -> Read<bool> {
        let is_in = |namespace: &str| self.objects.issuers.contains(&(issuer.clone(), namespace.to_owned()));
        if is_in(namespace) {
            Ok(true)
        } else if is_in("") {
            Err(Gap::unknown("the input does not state that issuer's namespace", "pass --namespace"))
        } else if self.objects.listed_issuers.contains(&Kind::new(&issuer.group, &issuer.kind).to_static()) {
            Ok(false)
        } else {
            Err(missing("it", &format!("{}.{} -A", issuer.kind.to_lowercase(), issuer.group)))
        }
    }

    fn host_owner(&self, claim: &Claim, own: &Contender, _is_new: bool) -> Read<Option<Holder>> {
        // It is no rival of itself, nor of what its base puts into the same namespace.
        let is_at_home = |owner: &Owner| {
            self.home
                .is_some_and(|home| home == owner || (!home.namespace.is_empty() && home.namespace == owner.namespace))
        };
        match self.hosts.rivals(claim, own).map(|rival| &rival.owner).find(|owner| !is_at_home(owner)) {
            Some(owner) if owner.namespace.is_empty() => Err(Gap::unknown(
                format!("the {} {} serves it and states no namespace", owner.kind, quoted(&owner.name)),
                "pass --namespace",
            )),
            owner => Ok(owner.cloned().map(Holder::Stored)),
        }
    }
}
