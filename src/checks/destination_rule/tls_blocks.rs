//! The `tls` blocks at all four levels, and the subsets and ports that each one ends up governing.

use std::cell::{OnceCell, RefCell};
use std::collections::HashMap;

use super::steered;
use crate::budget;
use crate::document::{Fingerprint, Node, Read};
use crate::kinds::Object;
use crate::kinds::destination_rule::{self, Level};
use crate::model::{Area, Name, Scope, Violations};
use crate::values::{OpenPorts, Ports, Protocol, Shared};

/// Past this many pairs of subset and top-level port, a port's entry is not traced into subsets, so that cost stays
/// in line with the object's size. An update then keeps its violations only if it keeps the whole `spec`.
pub(super) const MAX_PAIRS: usize = 65_536;

/// Builds the scopes of one object's violations of TLS.
pub(super) struct Scopes<'a> {
    object: &'a Object<'a>,
    domain: &'a str,
    host: OnceCell<Area>,
    /// The name of each subset, by the place of its text in memory, so that a long one is neither copied nor hashed.
    subsets: RefCell<HashMap<(*const u8, usize), Shared<String>>>,
    spec: OnceCell<Fingerprint>,
}

impl<'a> Scopes<'a> {
    pub(super) fn new(object: &'a Object<'a>, domain: &'a str) -> Self {
        Self { object, domain, host: OnceCell::new(), subsets: RefCell::default(), spec: OnceCell::new() }
    }

    pub(super) fn area(&self, level: Level, ports: impl Into<OpenPorts>) -> Area {
        let host = self.host.get_or_init(|| steered(self.object, self.domain)).clone();
        budget::spend(20);
        let subset = level.subset.map(|name| {
            let copy = || {
                budget::hold(64 + name.len());
                name.to_owned().into()
            };
            self.subsets.borrow_mut().entry((name.as_ptr(), name.len())).or_insert_with(copy).clone()
        });
        Area { subset, ports: Some(ports.into()), ..host }
    }

    pub(super) fn named(&self, name: &str, areas: Vec<Area>, is_traced: bool) -> Scope {
        let mut scope = Scope { name: Some(Name::Key(name.to_owned())), ..Scope::over(areas) };
        if !is_traced {
            scope.text.push(*self.spec.get_or_init(|| self.object.spec.ordered_fingerprint()));
        }
        scope
    }
}

pub(super) fn port(number: u16) -> Ports {
    Protocol::Tcp.range(number, number)
}

/// Which ports each block of one level governs.
struct Reach<'a> {
    /// For each port, the place of its first entry, which is the one that Istio takes.
    first_entries: HashMap<u16, usize>,
    without_entry: Ports,
    /// The subsets with no `tls` of their own, each with the ports on which it takes this level's.
    heirs: Vec<(Level<'a>, Ports)>,
}

impl<'a> Reach<'a> {
    fn of(object: &Object<'a>, level: Level<'a>) -> Self {
        let mut first_entries = HashMap::new();
        for (place, entry) in level.port_entries().into_iter().flatten().enumerate() {
            if let Ok(number) = destination_rule::port_number(entry) {
                first_entries.entry(number).or_insert(place);
            }
        }
        budget::hold(2 * size_of::<(Level, Ports)>() + 48 * first_entries.len());
        let listed = first_entries.keys().filter_map(|number| port(*number).iter().next()).collect();
        let subsets = destination_rule::subsets(object).ok().filter(|_| level.subset.is_none()).into_iter().flatten();
        let subsets = subsets.take_while(|_| !budget::is_spent());
        let heirs = subsets.filter(|subset| matches!(destination_rule::tls(subset.policy), Ok(None)));
        let heirs = heirs.map(|subset| (subset, Self::of(object, subset).without_entry)).collect();
        Self { first_entries, without_entry: Protocol::Tcp.every_port().without(&listed), heirs }
    }

    /// A shadowed entry governs nothing yet, so its port is a guess: an update that puts it into effect adds the port.
    fn of_entry(&self, place: usize, entry: Node) -> OpenPorts {
        match destination_rule::port_number(entry) {
            Ok(number) if self.first_entries.get(&number) == Some(&place) => port(number).into(),
            Ok(number) => OpenPorts::guessed("shadowed", port(number)),
            Err(_) => OpenPorts::guessed(&entry.get("port").to_value().to_string(), Protocol::Tcp.every_port()),
        }
    }
}

/// `judge` gets each `tls` block, and a function that gives the block's scope under a name.
pub(super) fn judge_each<'a>(
    object: &'a Object<'a>,
    domain: &'a str,
    out: &mut Violations<'a>,
    judge: impl Fn(&mut Violations<'a>, Node<'a>, &dyn Fn(&str) -> Scope) -> Read<()>,
) -> Read<()> {
    let scopes = Scopes::new(object, domain);
    let judge_level = |out: &mut Violations<'a>, level: Level<'a>| {
        let (reach, entry_count) = (OnceCell::new(), level.policy.get("portLevelSettings").children().count());
        // `place` is that of a port's entry, or `None` for the level's own block.
        let judge_block = |out: &mut Violations<'a>, settings: Node<'a>, place: Option<usize>| {
            let Some(tls) = destination_rule::tls(settings)? else { return Ok(()) };
            judge(out, tls, &|name| {
                let reach = reach.get_or_init(|| Reach::of(object, level));
                let ports = place.map_or_else(|| reach.without_entry.clone().into(), |at| reach.of_entry(at, settings));
                let is_traced = place.is_none() || reach.heirs.len() * entry_count <= MAX_PAIRS;
                let mut areas = vec![scopes.area(level, ports.clone())];
                if is_traced {
                    let heirs = reach.heirs.iter().take_while(|_| !budget::is_spent());
                    let inherited = heirs.map(|(heir, open)| scopes.area(*heir, ports.within(open)));
                    areas.extend(
                        inherited.filter(|area| !area.is_empty()).inspect(|area| budget::hold(size_of_val(area))),
                    );
                }
                scopes.named(name, areas, is_traced)
            })
        };
        out.each(level.policy.map()?, |out, settings| judge_block(out, settings, None))?;
        out.each(level.port_entries()?.enumerate(), |out, (place, entry)| judge_block(out, entry, Some(place)))
    };
    out.each([destination_rule::top_level(object)], judge_level)?;
    out.each(destination_rule::subsets(object)?, judge_level)
}
