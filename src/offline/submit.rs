//! Turning an object of the inputs into the request that a cluster would get, and judging that.

use std::collections::HashSet;
use std::sync::Arc;

use super::Session;
use super::facts::OfflineFacts;
use super::session::Destination;
use crate::document::{Document, Node};
use crate::engine::Request;
use crate::kinds::{DefaultClass, Object, Place};
use crate::manifests::Found;
use crate::model::{Finding, Outcome, Owner, Stored, User};
use crate::report::{Format, Judged, Report};
use crate::values::text::quoted;

/// The user who is taken to send the objects.
#[derive(Clone)]
pub(crate) struct Requester {
    name: String,
    groups: Vec<String>,
}

impl Requester {
    /// Adds the groups that the API server gives every user, and every service account.
    pub(crate) fn new(name: &str, stated_groups: &[String]) -> Self {
        let mut groups = stated_groups.to_vec();
        if let Some((namespace, _)) = name.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':'))
        {
            groups.extend(["system:serviceaccounts".to_owned(), format!("system:serviceaccounts:{namespace}")]);
        }
        groups.push("system:authenticated".to_owned());
        Self { name: name.to_owned(), groups }
    }
}

impl Session {
    pub(super) fn stored_version<'a>(&'a self, found: &Found<'a>) -> Option<Node<'a>> {
        match found.provenance.planned() {
            Some(planned) => planned.prior,
            None => self.baseline.of(found).map(Document::root),
        }
    }

    /// Gives `read` an object and its stored version with the default class, where the API server would supply it.
    /// It does so on a creation, and kubectl then keeps it through each update of a file that has none.
    pub(super) fn as_submitted<T>(
        &self,
        object: &Object,
        stored: Option<Node>,
        read: impl FnOnce(&Object, Option<Node>) -> T,
    ) -> T {
        let Some((class, new)) = self.default_class.as_ref().and_then(|class| Some((class, class.given_to(object)?)))
        else {
            return read(object, stored);
        };
        let old = stored.and_then(|stored| Some((stored, class.given_to(&object.revised(stored))?)));
        if stored.is_some() && old.is_none() {
            return read(object, stored);
        }
        let old = old.as_ref().map(|(stored, value)| class.document(*stored, value));
        read(&object.revised(class.document(object.root, &new).root()), old.as_ref().map(Document::root))
    }

    /// Builds the request that a cluster would get for this object.
    pub(crate) fn submit<T>(
        &self,
        object: &Object,
        stored: Option<Node>,
        cluster: &Destination,
        ask: impl FnOnce(&Object, &Request) -> T,
    ) -> T {
        self.submit_from(None, &[], object, stored, cluster, ask)
    }

    /// `home` is the owner under which the object's hosts are indexed, if its namespace may be another.
    /// `renamed` holds the namespace that each of its builds sets.
    fn submit_from<T>(
        &self,
        home: Option<&Owner>,
        renamed: &[Option<&str>],
        object: &Object,
        stored: Option<Node>,
        cluster: &Destination,
        ask: impl FnOnce(&Object, &Request) -> T,
    ) -> T {
        let groups: Vec<_> =
            self.requester.iter().flat_map(|requester| &requester.groups).map(String::as_str).collect();
        let facts = OfflineFacts { objects: &self.objects, hosts: &cluster.hosts, home };
        let isolation = cluster.isolation.for_request(renamed);
        self.as_submitted(object, stored, |object, stored| {
            let request = Request {
                isolation: Some(&isolation),
                stored: stored.as_ref().map(|stored| stored as &dyn Stored),
                user: self.requester.as_ref().map(|requester| User { name: &requester.name, groups: &groups }),
                ..Request::new(&cluster.policy, self.today, &facts)
            };
            ask(object, &request)
        })
    }

    /// As `submit`, for an object of the inputs. There is one answer for each namespace that it is built into.
    pub(crate) fn submit_builds<T>(
        &self,
        found: &Found,
        cluster: &Destination,
        ask: impl Fn(&Object, &Request) -> T,
    ) -> Vec<T> {
        let home = (!found.places.is_empty()).then(|| Owner::of(&found.object));
        let stored = self.stored_version(found);
        found
            .as_built()
            .map(|object| self.submit_from(home.as_ref(), found.build_namespaces, &object, stored, cluster, &ask))
            .collect()
    }

    /// What `judge` finds in one cluster. A finding that several builds share is given once.
    pub(crate) fn findings(
        &self,
        found: &Found,
        cluster: &Destination,
        judge: impl Fn(&Object, &Request) -> Vec<Finding>,
    ) -> Vec<Finding> {
        let mut builds = self.submit_builds(found, cluster, judge);
        if found.places.is_empty() {
            return builds.pop().unwrap_or_default();
        }
        let (mut seen, mut all) = (HashSet::new(), Vec::new());
        for (findings, place) in builds.into_iter().zip(&found.places) {
            for mut finding in findings {
                if !seen.insert((
                    finding.rule.clone(),
                    finding.pointer.clone(),
                    finding.outcome,
                    finding.message.clone(),
                )) {
                    continue;
                }
                if let Place::Namespace(namespace) = place {
                    finding
                        .help
                        .push_str(&format!(" (a kustomize build puts it in the namespace {})", quoted(namespace)));
                }
                all.push(finding);
            }
        }
        all
    }

    /// What `judge` finds in each cluster.
    pub(crate) fn judge(
        &self,
        found: &Found,
        format: Format,
        judge: impl Fn(&Object, &Request) -> Vec<Finding>,
    ) -> Judged {
        let mut findings = Vec::new();
        for cluster in &self.clusters {
            let name: Option<Arc<str>> = cluster.policy.name().map(Arc::from);
            findings.extend(self.findings(found, cluster, &judge).into_iter().map(|finding| (name.clone(), finding)));
        }
        for (_, finding) in findings.iter_mut().filter(|(_, finding)| finding.outcome != Outcome::Mutated) {
            if let Some(class) = self.default_class.as_ref().filter(|_| finding.pointer == DefaultClass::POINTER)
                && class.given_to(&found.object).is_some()
            {
                finding.help.push_str(" (with no class of its own, it gets the default IngressClass)");
            }
        }
        Judged::new(found, findings, format)
    }

    /// The report on every object of the inputs.
    pub(crate) fn report(
        &self,
        format: Format,
        fail_on: &[Outcome],
        judge: impl Fn(&Object, &Request) -> Vec<Finding> + Sync,
    ) -> Report {
        let mut report = Report::of(self.visit(|found| self.judge(found, format, &judge)), fail_on);
        if self.requires_isolation() {
            self.remark_on_isolation(&mut report);
        }
        report
    }
}
