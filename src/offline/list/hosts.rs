//! The hosts that objects serve, and how.

use std::collections::HashSet;

use indexmap::IndexSet;

use crate::document::pointer::field_path;
use crate::document::{Document, Gap, Read};
use crate::engine::{self, NodeRepairs, Request};
use crate::kinds::{Kind, Object, View};
use crate::manifests::{Diagnostic, Found, Visited};
use crate::offline::Session;
use crate::report::Identity;
use crate::report::list::{HostRow, ObjectRow};
use crate::values::{Addresses, Host};
use crate::views::{Admitted, Controllers, Exposure, Families, Mention, Openness, Parent};

/// Every kind that can serve a host. An auditor wants them all, whatever the policy covers.
pub(crate) fn kinds() -> Vec<Kind<'static>> {
    View::Serving.kinds(Families::all()).collect()
}

/// A row for each host of each object in each cluster, as that cluster would store the object.
pub(crate) fn list(mut session: Session) -> Visited<HostRow> {
    (session.reading.kinds, session.reading.covers) = (kinds(), Families::all());
    session.reading.uncovered.clear();
    // Neither the policy's notices nor the kinds that a cluster does not serve bear on this list.
    session.notices.clear();
    let visited = session.visit(|found| {
        let (mut rows, mut notices) = (Vec::new(), Vec::new());
        if found.provenance.planned().is_some_and(|planned| planned.sensitive.is_in_object()) {
            let message =
                format!("{} is not listed: its plan marks some of it as sensitive", Identity::of(found).described());
            return (rows, vec![found.diagnostic(message)]);
        }
        for cluster in &session.clusters {
            let read = |object: &Object, request: &Request| read_repaired(found, object, request);
            for (own, gaps) in session.submit_builds(found, cluster, read) {
                rows.extend(own);
                notices.extend(gaps.iter().map(|gap| notice(found, gap)));
            }
        }
        (rows, notices)
    });
    super::flattened(visited)
}

fn notice(found: &Found, gap: &Gap) -> Diagnostic {
    let (file, position) = found.location(&gap.pointer);
    let (object, field) = (Identity::of(found).described(), field_path(&gap.pointer));
    Diagnostic {
        file,
        position,
        message: format!("{object} is listed only in part: {field}: {}; {}", gap.message, gap.remedy),
    }
}

fn read_repaired(found: &Found, object: &Object, request: &Request) -> (Vec<HostRow>, Vec<Gap>) {
    let controllers = Controllers { covers: Families::all(), ..request.policy.environment.controllers.clone() };
    // No repair reaches an object that a cluster stores already.
    let repaired =
        (!found.provenance.is_stored()).then(|| engine::repair(object, request, NodeRepairs::Never)).flatten();
    let document = repaired.as_ref().map(|repaired| Document::revised(object.root, &repaired.value));
    let object = document.as_ref().map_or_else(|| object.clone(), |document| object.revised(document.root()));
    let exposure = object.exposure(&controllers);
    let mut reading = Reading { object: &object, exposure: &exposure, gaps: Vec::new() };
    let rows = if exposure.is_exposed() { reading.rows(found, request.policy.name()) } else { Vec::new() };
    (rows, reading.gaps)
}

/// One object, and what could not be read of it so far.
struct Reading<'r, 'o> {
    object: &'r Object<'o>,
    exposure: &'r Exposure<'o>,
    gaps: Vec<Gap>,
}

/// A host as a row shows it, and as it is meant. The second is `None` for the catch-all.
type Named<'o> = (String, Option<&'o Host<'o>>);

impl<'r> Reading<'r, '_> {
    fn known<T>(&mut self, value: Read<T>) -> Option<T> {
        value.map_err(|gap| self.gaps.push(*gap)).ok()
    }

    fn offers(&self, view: View) -> bool {
        self.object.kind.offers_under(Families::all(), view)
    }

    fn rows(&mut self, found: &Found, cluster: Option<&str>) -> Vec<HostRow> {
        let hosts = self.hosts();
        if hosts.is_empty() {
            return Vec::new();
        }
        let is_own = self.known(self.exposure.is_canary()) == Some(false);
        let plain_hosts = if is_own && self.offers(View::Tls) { self.plain_hosts() } else { None };
        let source_ranges = if is_own && self.offers(View::Sources) { self.source_ranges() } else { None };
        // A controller that is not known may take its certificates from elsewhere, as GKE's does.
        let is_unknown = |admitted: Admitted| matches!(admitted.openness, Openness::UnknownController(_));
        let may_have_others = self.exposure.sources().into_iter().flatten().flatten().any(is_unknown);
        let (class, gateways, issuer) = (self.class(), self.gateways(), self.issuer());
        let namespace = self.object.shown_namespace();
        let row = |(name, host): Named| {
            let is_among = |all: &HashSet<Option<String>>| all.contains(&host.map(|host| host.written().to_owned()));
            let plain_hosts =
                plain_hosts.as_ref().filter(|[without_https, _]| !(may_have_others && is_among(without_https)));
            HostRow {
                host: name,
                object: ObjectRow::new(found, cluster, namespace),
                class: class.clone(),
                gateways: gateways.clone(),
                tls: plain_hosts.map(|[without_https, _]| !is_among(without_https)),
                plain_http: plain_hosts.map(|lists| lists.iter().any(is_among)),
                issuer: issuer.clone(),
                source_ranges: source_ranges.clone(),
            }
        };
        hosts.into_iter().map(row).collect()
    }

    /// The hosts that it answers on. One that names none, such as a Service, has those that it gives to DNS.
    fn hosts(&mut self) -> Vec<Named<'r>> {
        let (mut mentions, mut unread) = (Vec::<&Mention>::new(), Vec::new());
        for mention in self.exposure.hosts() {
            match mention {
                Ok(mention) => mentions.push(mention),
                Err(gap) => {
                    unread.extend(self.object.root.follow(&gap.pointer).written().map(|text| (text.to_owned(), None)));
                    self.gaps.push(*gap);
                }
            }
        }
        let serves_a_name = mentions.iter().any(|mention| mention.is_served && mention.host.is_some());
        let listed = mentions.into_iter().filter(|mention| mention.is_served || !serves_a_name);
        let named =
            listed.map(|mention| (mention.host.as_ref().map_or("*", Host::written).to_owned(), mention.host.as_ref()));
        let mut seen = HashSet::new();
        named.chain(unread).filter(|(name, _)| seen.insert(name.clone())).collect()
    }

    /// The hosts that have no HTTPS, and those that do not redirect to it. The catch-all is `None`.
    fn plain_hosts(&mut self) -> Option<[HashSet<Option<String>>; 2]> {
        let all = self.known(self.exposure.plaintext().and_then(|all| all.into_iter().collect::<Read<Vec<_>>>()))?;
        // A host that could not be read has no row of its own to be told from the others.
        if self.exposure.hosts().any(|mention| mention.is_err()) {
            return None;
        }
        let mut lists = <[HashSet<_>; 2]>::default();
        for plaintext in all {
            for (list, site) in lists.iter_mut().zip([plaintext.without_https, plaintext.without_redirect]) {
                list.extend(site.map(|site| site.host.map(|host| host.written().to_owned())));
            }
        }
        Some(lists)
    }

    /// `None` under a controller whose lists are not known.
    fn source_ranges(&mut self) -> Option<Vec<String>> {
        let all = self.known(self.exposure.sources().and_then(|all| all.into_iter().collect::<Read<Vec<_>>>()))?;
        let mut addresses = Addresses::default();
        for admitted in all {
            addresses = match admitted.openness {
                Openness::UnknownController(_) => return None,
                Openness::Voided { .. } | Openness::Unlimited { .. } => Addresses::all(),
                Openness::Listed | Openness::NoList { .. } => addresses.union(&admitted.addresses),
            };
        }
        Some(addresses.blocks().map(|block| block.to_string()).collect())
    }

    fn class(&mut self) -> Option<String> {
        let names = self.known(self.exposure.classes()?.names())?;
        Some(names.join(",")).filter(|class| !class.is_empty())
    }

    /// Each as `allowedGateways` names it.
    fn gateways(&mut self) -> Vec<String> {
        let own = self.object.shown_namespace();
        let shown = |parent: Parent| {
            let parts = [parent.namespace.or(own), Some(parent.name), parent.listener];
            Vec::from_iter(parts.into_iter().flatten()).join("/")
        };
        let parents = self.exposure.parents().into_iter().filter_map(|parent| self.known(parent));
        IndexSet::<_>::from_iter(parents.map(shown)).into_iter().collect()
    }

    /// As `KIND/NAME`.
    fn issuer(&mut self) -> Option<String> {
        let issuers = self.known(self.exposure.issuance()?.issuers.clone())?;
        let each = Vec::from_iter(issuers.iter().map(|issuer| format!("{}/{}", issuer.kind, issuer.name)));
        (!each.is_empty()).then(|| each.join(","))
    }
}
