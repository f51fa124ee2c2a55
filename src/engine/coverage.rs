//! Whether the stored object's violations cover one of the new object's.
//!
//! The stored object is read at its narrowest and the new one at its widest. Several stored violations may cover a new
//! one between them, so that merging or splitting rules changes nothing.

use std::cell::{OnceCell, RefCell};
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use super::containment::{Containment, Piece};
use super::piece_index::{Index, each_or_none};
use crate::budget;
use crate::document::Fingerprint;
use crate::model::{Area, CheckId, Name, Scope, Sites, Violation};
use crate::values::Shared;
use crate::views::{Direction, PodSet};

/// The parts of a violation that must be the same in both objects. The other parts may shrink.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Fixed<'s> {
    check: &'s CheckId,
    name: Option<&'s Name>,
    selected: &'s Option<(Direction, Shared<PodSet>)>,
    text: &'s [Fingerprint],
    /// Of a scope that is about just one value, which can then cover no other.
    only_value: Option<String>,
}

impl<'s> Fixed<'s> {
    fn of(Violation { check, scope, .. }: &'s Violation) -> Self {
        let name = scope.name.as_ref().filter(|name| !matches!(name, Name::Export(_)));
        let only_value = scope.values.as_ref().and_then(|values| values.only());
        Self { check, name, selected: &scope.selected, text: &scope.text, only_value }
    }
}

/// The stored violations that have the same fixed parts.
#[derive(Default)]
struct Group<'s> {
    scopes: Vec<&'s Scope>,
    unchanged: HashSet<&'s Scope>,
    /// The list of sites that all of its areas have, if they share one.
    common_sites: OnceCell<Option<&'s Sites>>,
    index: OnceCell<Box<Index<'s>>>,
}

impl<'s> Group<'s> {
    fn areas(&self) -> impl Iterator<Item = (&'s Scope, &'s Area)> {
        self.scopes.iter().flat_map(|scope| scope.areas.iter().map(move |area| (*scope, area)))
    }

    fn common_sites(&self) -> Option<&'s Sites> {
        *self.common_sites.get_or_init(|| {
            let mut lists = self.areas().map(|(_, area)| area.sites.as_ref());
            let first = lists.next().flatten().filter(|sites| sites.len() > 1)?;
            lists.all(|sites| sites == Some(first)).then_some(first)
        })
    }
}

/// The violations of the stored object under one rule.
pub(super) struct Coverage<'s> {
    groups: HashMap<Fixed<'s>, Group<'s>>,
    containment: Containment<'s>,
    /// Whether a stored list of sites covers a new one, for each pair so far.
    site_answers: RefCell<HashMap<[&'s Sites; 2], bool>>,
}

impl<'s> Coverage<'s> {
    pub(super) fn new(stored: &'s [Violation]) -> Self {
        let mut groups = HashMap::<_, Group>::new();
        for violation in stored.iter().take_while(|_| !budget::is_spent()) {
            budget::spend(40 + violation.scope.bytes() / 4);
            let count = groups.len();
            let group = groups.entry(Fixed::of(violation)).or_default();
            if group.unchanged.insert(&violation.scope) {
                group.scopes.push(&violation.scope);
            }
            budget::hold(48 + (groups.len() - count) * 2 * (size_of::<(Fixed, Group)>() + 64));
        }
        Self { groups, containment: Containment::default(), site_answers: RefCell::default() }
    }

    /// It is false once the budget is spent.
    pub(super) fn covers(&self, violation: &'s Violation) -> bool {
        if budget::is_spent() {
            return false;
        }
        budget::spend(40 + violation.scope.bytes() / 4);
        let (fixed, scope) = (Fixed::of(violation), &violation.scope);
        let of_many_values = fixed.only_value.as_ref().map(|_| Fixed { only_value: None, ..fixed.clone() });
        let mut groups = [Some(fixed), of_many_values].into_iter().filter_map(|fixed| self.groups.get(&fixed?));
        groups.any(|group| {
            group.unchanged.contains(scope) || scope.areas.iter().all(|area| self.covers_area(group, scope, area))
        })
    }

    /// Each parent of a route has all of the route's sites. So where a group shares one list, that is compared apart
    /// from the rest, and only once.
    fn covers_area(&self, group: &Group<'s>, scope: &'s Scope, area: &'s Area) -> bool {
        let Some(stored_sites) = group.common_sites() else {
            let stored = || group.areas().flat_map(|(scope, area)| pieces(scope, area));
            let index = group.index.get_or_init(|| Box::new(Index::new(stored())));
            return index.covers(pieces(scope, area), &self.containment);
        };
        let without_site = |(scope, area)| Piece { scope, area, site: None };
        let index = group.index.get_or_init(|| Box::new(Index::new(group.areas().map(without_site))));
        area.sites.as_ref().is_some_and(|sites| self.covers_sites(stored_sites, sites))
            && index.covers([without_site((scope, area))].into_iter(), &self.containment)
    }

    fn covers_sites(&self, stored: &'s Sites, new: &'s Sites) -> bool {
        static UNLIMITED: LazyLock<(Scope, Area)> = LazyLock::new(Default::default);
        let (scope, area) = &*UNLIMITED;
        let alone = |sites: &'s Sites| each_or_none(sites.iter()).map(|site| Piece { scope, area, site });
        budget::spend(30);
        *self.site_answers.borrow_mut().entry([stored, new]).or_insert_with(|| {
            budget::hold(48);
            budget::releasing(|| Index::new(alone(stored)).covers(alone(new), &Containment::default()))
        })
    }
}

fn pieces<'s>(scope: &'s Scope, area: &'s Area) -> impl Iterator<Item = Piece<'s>> {
    each_or_none(area.sites.iter().flat_map(|sites| sites.iter())).map(move |site| Piece { scope, area, site })
}
