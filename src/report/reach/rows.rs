//! Joining connections that are alike, so that a large cluster's answer stays readable.
//!
//! First come the ends that the same rules join. Then come the namespaces that have rules of the same name. Of what is
//! then still too long, the largest rows are kept, and the rest are summed up.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::hash::Hash;

use indexmap::IndexMap;

use super::labels::{self, Namer};
use crate::reach::{Change, Connection, Doubt, End, PodName, Reason};
use crate::values::{Addresses, Ports};

/// Up to this many namespaces with the same rule each keep a row of their own.
const NAMESPACES_APART: usize = 8;

/// One end of a row.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Ends {
    /// Groups of the answer.
    Pods(BTreeSet<usize>),
    /// For each source, every pod of its namespace.
    OwnNamespace,
    Addresses(Addresses),
    Domains(BTreeSet<String>),
    /// In a sum, each source has only some of these.
    Some {
        words: &'static str,
        is_outside: bool,
    },
}

impl Ends {
    fn of(end: &End) -> Self {
        match end {
            End::Pods(group) => Self::Pods([*group].into()),
            End::Addresses(addresses) => Self::Addresses(addresses.clone()),
            End::Domains(names) => Self::Domains(names.iter().cloned().collect()),
        }
    }

    /// It leaves an end of another sort as it is.
    fn add(&mut self, other: Self) {
        match (self, other) {
            (Self::Pods(own), Self::Pods(more)) => own.extend(more),
            (Self::Addresses(own), Self::Addresses(more)) => *own = own.union(&more),
            (Self::Domains(own), Self::Domains(more)) => own.extend(more),
            _ => {}
        }
    }

    fn sort(&self) -> std::mem::Discriminant<Self> {
        std::mem::discriminant(self)
    }
}

pub(super) struct Row<'a> {
    pub(super) change: Option<Change>,
    pub(super) from: Ends,
    pub(super) to: Ends,
    pub(super) ports: Ports,
    pub(super) doubts: Vec<&'a Doubt>,
    pub(super) because: Vec<&'a Reason>,
    /// The pairs of ends that it stands for. A pod with itself counts too.
    pairs: usize,
    /// Whether it sums up unlike rows, so that each pair has only some of its ports.
    pub(super) is_sum: bool,
}

impl<'a> Row<'a> {
    fn of(connection: &'a Connection, namer: &Namer) -> Self {
        let Connection { from, to, permit } = connection;
        Self {
            change: permit.change,
            from: Ends::of(from),
            to: Ends::of(to),
            ports: permit.ports.clone(),
            doubts: permit.doubts.iter().collect(),
            because: permit.because.iter().collect(),
            pairs: namer.answer.size(from).saturating_mul(namer.answer.size(to)),
            is_sum: false,
        }
    }

    fn add(&mut self, other: Self) {
        self.from.add(other.from);
        self.to.add(other.to);
        if other.ports != self.ports {
            self.ports = self.ports.union(&other.ports);
        }
        if other.because != self.because {
            self.because.extend(other.because);
        }
        if other.doubts != self.doubts {
            self.doubts.extend(other.doubts);
        }
        self.pairs = self.pairs.saturating_add(other.pairs);
    }

    /// What rows must share to be joined, beside their rules and one of their ends.
    fn terms(&self) -> impl Eq + Hash + use<'a> {
        (self.change, self.from.sort(), self.to.sort(), self.ports.clone(), self.doubts.clone())
    }
}

fn grouped<'a, K: Eq + Hash>(rows: Vec<Row<'a>>, key: impl Fn(&Row<'a>) -> K) -> impl Iterator<Item = Vec<Row<'a>>> {
    let mut groups = IndexMap::<K, Vec<Row>>::new();
    rows.into_iter().for_each(|row| groups.entry(key(&row)).or_default().push(row));
    groups.into_values()
}

fn joined(rows: Vec<Row>) -> Option<Row> {
    rows.into_iter().reduce(|mut all, row| {
        all.add(row);
        all
    })
}

/// The rows of one answer.
pub(super) struct Rows<'a> {
    pub(super) namer: Namer<'a>,
    pub(super) all: Vec<Row<'a>>,
    /// The number of rows that the sums stand for.
    pub(super) summed: usize,
}

impl<'a> Rows<'a> {
    pub(super) fn new(namer: Namer<'a>) -> Self {
        let all = namer.answer.connections.iter().map(|connection| Row::of(connection, &namer)).collect();
        let all = grouped(all, |row| (row.terms(), row.from.clone(), row.because.clone())).filter_map(joined);
        let mut rows = Self { all: all.collect(), namer, summed: 0 };
        rows.name_whole_namespaces();
        let all =
            grouped(rows.all, |row| (row.terms(), row.to.clone(), row.because.clone())).filter_map(joined).collect();

        let shapes = |row: &Row<'a>| Vec::from_iter(row.because.iter().map(|reason| labels::shape(reason)));
        let join_many =
            |alike: Vec<Row<'a>>| if alike.len() > NAMESPACES_APART { Vec::from_iter(joined(alike)) } else { alike };
        let all = grouped(all, |row| (row.terms(), row.to.clone(), shapes(row))).flat_map(join_many).collect();
        rows.all = grouped(all, |row| (row.terms(), row.from.clone(), shapes(row))).flat_map(join_many).collect();
        rows.all.sort_by_cached_key(|row| {
            let first_pod = |ends: &Ends| {
                if let Ends::Pods(groups) = ends {
                    groups.iter().map(|group| rows.namer.answer.groups[*group][0]).min()
                } else {
                    None
                }
            };
            (row.change, !row.doubts.is_empty(), row.because.is_empty(), first_pod(&row.from))
        });
        rows
    }

    /// The places of the pods of some groups, sorted.
    pub(super) fn places(&self, groups: &BTreeSet<usize>) -> Vec<u32> {
        let mut places = Vec::from_iter(groups.iter().flat_map(|group| &self.namer.answer.groups[*group]).copied());
        places.sort_unstable();
        places.dedup();
        places
    }

    /// The places of all the pods in the namespaces of some.
    pub(super) fn homes_of(&self, ends: &Ends) -> Vec<u32> {
        let Ends::Pods(groups) = ends else { return Vec::new() };
        let members = groups.iter().flat_map(|group| self.namer.answer.members(*group));
        let homes: BTreeSet<_> = members.map(PodName::namespace).collect();
        homes.into_iter().flat_map(|home| self.namer.places_in(home)).collect()
    }

    /// The namespace of these pods, if they have just one.
    fn only_namespace(&self, ends: &Ends) -> Option<Option<&'a str>> {
        let (answer, Ends::Pods(groups)) = (self.namer.answer, ends) else { return None };
        let ends =
            groups.iter().flat_map(|group| [answer.groups[*group].first(), answer.groups[*group].last()]).flatten();
        let mut namespaces = ends.map(|place| answer.pods[*place as usize].namespace());
        namespaces.next().filter(|first| namespaces.all(|other| other == *first))
    }

    fn name_whole_namespaces(&mut self) {
        let is_whole = |row: &Row| {
            let (Some(home), Ends::Pods(from), Ends::Pods(to)) = (self.only_namespace(&row.from), &row.from, &row.to)
            else {
                return false;
            };
            if self.only_namespace(&row.to) != Some(home) {
                return false;
            }
            // A pod's connection to itself is not listed.
            let itself = from.iter().filter(|group| self.namer.answer.groups[**group].len() == 1);
            let size = self.places(&to.iter().chain(itself).copied().collect()).len();
            size > 2 && size == self.namer.sizes[&home]
        };
        let are_whole = Vec::from_iter(self.all.iter().map(is_whole));
        self.all
            .iter_mut()
            .zip(are_whole)
            .filter(|(_, is_whole)| *is_whole)
            .for_each(|(row, _)| row.to = Ends::OwnNamespace);
    }

    /// Keeps up to `kept` of the rows that stand for the most pairs, and sums up the others by the sorts of their ends.
    pub(super) fn sum_up(&mut self, kept: usize) {
        let mut all = std::mem::take(&mut self.all);
        all.sort_by_key(|row| Reverse(row.pairs));
        // Of many rows that are as large as each other, none is worth more than the rest.
        let smallest = all.get(kept).map_or(0, |row| row.pairs);
        let mut rest = all.split_off(all.partition_point(|row| row.pairs > smallest));
        self.summed = rest.len();
        // An address that was asked for is the only one, and stays.
        let outside =
            rest.iter().flat_map(|row| [&row.from, &row.to]).filter(|ends| matches!(ends, Ends::Addresses(_)));
        let is_only = outside.collect::<HashSet<_>>().len() == 1;
        let stays = |addresses: &Addresses| is_only || *addresses == Addresses::all();
        for row in &mut rest {
            let is_inside = row.to == Ends::OwnNamespace
                || self.only_namespace(&row.from).is_some_and(|home| self.only_namespace(&row.to) == Some(home));
            row.to = match &row.to {
                _ if is_inside => Ends::Some { words: "some pods of their own namespace", is_outside: false },
                Ends::Addresses(addresses) if stays(addresses) => row.to.clone(),
                Ends::Addresses(_) => Ends::Some { words: "some addresses", is_outside: true },
                Ends::Domains(_) => Ends::Some { words: "some names", is_outside: true },
                _ if matches!(row.from, Ends::Pods(_)) => {
                    Ends::Some { words: "some pods of other namespaces", is_outside: false }
                }
                _ => row.to.clone(),
            };
            if matches!(&row.from, Ends::Addresses(addresses) if !stays(addresses)) {
                row.from = Ends::Some { words: "some addresses", is_outside: true };
            }
            row.is_sum = true;
        }
        let unless_pods = |ends: &Ends| (!matches!(ends, Ends::Pods(_))).then(|| ends.clone());
        all.extend(
            grouped(rest, |row| (row.change, row.doubts.is_empty(), unless_pods(&row.from), unless_pods(&row.to)))
                .filter_map(joined),
        );
        all.sort_by_key(|row| (row.change, !row.doubts.is_empty()));
        self.all = all;
    }

    /// `from` is the other end, for one that is named by it.
    pub(super) fn label(&self, ends: &Ends, from: &Ends) -> String {
        match ends {
            Ends::Pods(groups) => self.namer.pods(&self.places(groups)),
            Ends::OwnNamespace => match self.only_namespace(from) {
                Some(home) => self.namer.pods(&self.namer.places_in(home)),
                _ => "their own namespace".to_owned(),
            },
            Ends::Addresses(addresses) => labels::addresses(addresses),
            Ends::Domains(names) => labels::some_of(names.iter().cloned(), "names"),
            Ends::Some { words, .. } => (*words).to_owned(),
        }
    }
}
