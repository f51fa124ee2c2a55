//! Taking what exceptions allow out of a violation.

use std::cell::OnceCell;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Request;
use super::matching::{Breadth, Match, selects};
use crate::budget;
use crate::checks::Subject;
use crate::document::Gap;
use crate::model::{Area, Cut, Dimension, Excuses, Sites, Violation};
use crate::policy::{ClusterRule, Exception};
use crate::views::Site;

/// An exception, with what it takes out of this object's violations.
struct Excuser<'p> {
    exception: &'p Exception,
    /// `None` takes everything.
    cut: Option<Cut<'p>>,
}

impl<'p> Excuser<'p> {
    fn new(exception: &'p Exception, subject: &Subject) -> Self {
        let cut = exception.values.as_ref().map(|values| {
            let hosts = values.hosts.as_ref().map(|hosts| hosts.known(subject));
            Cut::new(hosts, values.cidrs.as_ref(), values.ports.as_ref())
        });
        Self { exception, cut }
    }

    /// Takes what the exception allows out of some areas, and tells whether that was anything.
    fn subtract_from(&self, areas: &mut Vec<Area>) -> bool {
        let Some(cut) = &self.cut else {
            areas.clear();
            return true;
        };
        Area::subtract(areas, cut)
    }
}

/// The exceptions of one rule that select an object.
#[derive(Default)]
pub(super) struct InForce<'p> {
    certain: Vec<Excuser<'p>>,
    /// Whether these select it depends on a missing fact.
    possible: Vec<(Excuser<'p>, Box<Gap>)>,
    expired: Vec<Excuser<'p>>,
    /// A site for each of the object's hosts.
    object_sites: OnceCell<Option<Sites>>,
}

impl<'p> InForce<'p> {
    pub(super) fn new(in_cluster: &'p ClusterRule, subject: &Subject, request: &Request) -> Self {
        let mut found = Self::default();
        for exception in in_cluster.exceptions.iter().take_while(|_| !budget::is_spent()) {
            let (is_valid, excuser) = (exception.is_valid_on(request.today), || Excuser::new(exception, subject));
            match selects(&exception.selector, Breadth::All, subject, request) {
                Match::Yes if is_valid => found.certain.push(excuser()),
                Match::Yes => found.expired.push(excuser()),
                Match::Maybe(gap) if is_valid => found.possible.push((excuser(), gap)),
                _ => {}
            }
        }
        found
    }

    /// Records which exceptions take some of the violation. Unless they take all, it shrinks to what they leave.
    pub(super) fn excuse(&self, violation: &mut Violation, subject: &Subject) {
        if self.certain.is_empty() && self.possible.is_empty() && self.expired.is_empty() {
            return;
        }
        budget::spend(20 + violation.scope.bytes() / 8);
        budget::hold(size_of::<Excuses>() + 64);
        let mut excuses = Excuses::default();
        let applies = |excuser: &Excuser| applies(excuser.exception, violation, subject);
        let object_sites = affects_every_host(violation)
            .then(|| self.object_sites.get_or_init(|| sites_of(subject)).clone())
            .flatten();
        let mut left = violation.scope.areas.clone();
        if object_sites.is_some() {
            left.iter_mut().for_each(|area| area.sites.clone_from(&object_sites));
        }
        for excuser in self.certain.iter().filter(|excuser| applies(excuser)) {
            if excuser.subtract_from(&mut left) {
                excuses.names.push(excuser.exception.name.clone());
            }
            if left.is_empty() {
                violation.excuses = Some(Box::new(Excuses { is_whole: true, ..excuses }));
                return;
            }
        }
        let would_help = |excuser: &&Excuser| applies(excuser) && excuser.subtract_from(&mut left.clone());
        let lapsed = self.expired.iter().find(would_help).map(|excuser| excuser.exception);
        excuses.lapsed = lapsed.and_then(|exception| Some((exception.name.clone(), exception.expires?)));
        let mut possibly_left = left.clone();
        let decisive = self.possible.iter().filter(|(excuser, _)| applies(excuser)).find(|(excuser, _)| {
            excuser.subtract_from(&mut possibly_left);
            possibly_left.is_empty()
        });
        if let Some((Excuser { exception, .. }, gap)) = decisive {
            violation.doubts.push(gap.explaining(&format!("the exception {} may excuse it", exception.name)));
        }
        if object_sites.is_none() {
            violation.scope.areas = left;
        }
        violation.excuses = Some(Box::new(excuses));
    }
}

/// Excuses a violation that stands for any, if an exception frees the object from the whole rule.
pub(super) fn excuse_if_exempt(
    in_cluster: &ClusterRule,
    violation: &mut Violation,
    subject: &Subject,
    request: &Request,
) {
    let exempts = |exception: &&Arc<Exception>| {
        exception.checks.is_none()
            && exception.values.is_none()
            && exception.is_valid_on(request.today)
            && matches!(selects(&exception.selector, Breadth::All, subject, request), Match::Yes)
    };
    if let Some(exception) = in_cluster.exceptions.iter().find(exempts) {
        violation.excuses =
            Some(Box::new(Excuses { names: vec![exception.name.clone()], is_whole: true, lapsed: None }));
    }
}

/// Whether it is tied to no host of its own, as a class is.
fn affects_every_host(violation: &Violation) -> bool {
    !violation.scope.has(Dimension::Hosts) && violation.check.lists().all(|list| list != Dimension::Hosts)
}

/// `None` for an object that has no hosts.
fn sites_of(subject: &Subject) -> Option<Sites> {
    // A host that cannot be read may be any, as the catch-all is.
    let sites: SmallVec<_> =
        subject.exposure.hosts().map(|mention| Site::of(mention.ok().and_then(|own| own.host.as_ref()))).collect();
    budget::hold(2 * sites.len() * size_of::<Site>());
    (!sites.is_empty()).then(|| sites.into())
}

/// Whether an exception is about this check, and about the key, class or mode that the violation names.
fn applies(exception: &Exception, Violation { check, scope, .. }: &Violation, subject: &Subject) -> bool {
    budget::spend(4 + scope.areas.len());
    if budget::is_spent() || !exception.is_for(check) {
        return false;
    }
    let Some(values) = &exception.values else { return true };
    let lists = || Dimension::ALL.into_iter().filter(|list| values.has(*list));
    let is_named = lists().any(|list| check.named_by.contains(&list) && scope.has(list))
        || (check.also_named_by.is_some_and(|list| values.has(list)) && lists().all(|list| scope.has(list)));
    // Where objects may open names, an exception for a name on some ports must not open every address on them.
    let is_for_names = values.hosts.is_some() && values.cidrs.is_none() && scope.selected.is_some();
    if is_for_names && !scope.has(Dimension::Hosts) && subject.environment.controllers.covers.open_names() {
        return false;
    }
    let strings = values.strings.as_ref().filter(|_| scope.has(Dimension::Strings));
    is_named
        && strings.is_none_or(|strings| scope.is_named_in(|text| matches!(strings.contains(subject, text), Ok(true))))
}
