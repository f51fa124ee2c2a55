//! `--format dot`: a picture for Graphviz, with one node for each set of ends that are alike.

use std::collections::BTreeMap;
use std::io::{self, Write};

use indexmap::{IndexMap, IndexSet};

use super::Answers;
use super::labels::{self, Namer};
use super::rows::{Ends, Row, Rows};
use crate::reach::{Answer, Change};
use crate::values::Ports;
use crate::values::text::{counted, printable};

/// A larger picture keeps its largest rows, and sums up the others.
const MAX_NODES: usize = 40;
const MAX_EDGES: usize = 120;
const KEPT_ROWS: usize = 10;
const LINE_WIDTH: usize = 28;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Node {
    label: String,
    is_outside: bool,
}

/// The places of its nodes, its change, whether it is certain, and the words before its ports.
type Edge = (usize, usize, Option<Change>, bool, &'static str);

#[derive(Default)]
struct Picture {
    nodes: IndexSet<Node>,
    edges: IndexMap<Edge, Ports>,
    summed: usize,
}

impl Picture {
    fn of(answer: &Answer) -> Self {
        let mut rows = Rows::new(Namer::new(answer));
        Self::in_detail(&rows).unwrap_or_else(|| {
            rows.sum_up(KEPT_ROWS);
            let mut picture = Self { summed: rows.summed, ..Self::default() };
            for row in &rows.all {
                let [from, to] = [&row.from, &row.to].map(|ends| picture.node(&rows, ends, row));
                picture.connect(from, to, row, if row.is_sum { "some of " } else { "" });
            }
            picture
        })
    }

    /// Each pod is in just one node. It is `None` if that would be too large to read.
    fn in_detail(rows: &Rows) -> Option<Self> {
        if rows.all.len() > MAX_EDGES {
            return None;
        }
        // Pods are alike if they are in the same ends of the same rows.
        let mut ends_of = BTreeMap::<u32, Vec<usize>>::new();
        for (number, ends) in rows.all.iter().flat_map(|row| [&row.from, &row.to]).enumerate() {
            let places = match ends {
                Ends::Pods(groups) => rows.places(groups),
                Ends::OwnNamespace => rows.homes_of(&rows.all[number / 2].from),
                _ => Vec::new(),
            };
            places.into_iter().for_each(|place| ends_of.entry(place).or_default().push(number));
        }
        let mut alike = IndexMap::<Vec<usize>, Vec<u32>>::new();
        ends_of.into_iter().for_each(|(place, ends)| alike.entry(ends).or_default().push(place));
        if alike.len() > MAX_NODES {
            return None;
        }
        let mut picture = Self::default();
        let mut nodes_of = vec![Vec::new(); 2 * rows.all.len()];
        for (ends, places) in &alike {
            let (node, _) = picture.nodes.insert_full(Node { label: rows.namer.pods(places), is_outside: false });
            ends.iter().for_each(|end| nodes_of[*end].push((node, places.len())));
        }
        for (row, nodes) in rows.all.iter().zip(nodes_of.chunks_mut(2)) {
            for (ends, nodes) in
                [&row.from, &row.to].into_iter().zip(nodes.iter_mut()).filter(|(_, nodes)| nodes.is_empty())
            {
                nodes.push((picture.node(rows, ends, row), 0));
            }
            let words = if row.to == Ends::OwnNamespace { "in one namespace: " } else { "" };
            for (from, to) in nodes[0].iter().flat_map(|from| nodes[1].iter().map(move |to| (from, to))) {
                if from != to || from.1 > 1 {
                    picture.connect(from.0, to.0, row, words);
                }
            }
        }
        (picture.nodes.len() <= MAX_NODES && picture.edges.len() <= MAX_EDGES).then_some(picture)
    }

    fn node(&mut self, rows: &Rows, ends: &Ends, row: &Row) -> usize {
        let is_outside = matches!(ends, Ends::Addresses(_) | Ends::Domains(_) | Ends::Some { is_outside: true, .. });
        self.nodes.insert_full(Node { label: rows.label(ends, &row.from), is_outside }).0
    }

    fn connect(&mut self, from: usize, to: usize, row: &Row, words: &'static str) {
        let ports = self.edges.entry((from, to, row.change, row.doubts.is_empty(), words)).or_default();
        *ports = ports.union(&row.ports);
    }
}

/// A string that Graphviz shows as it is, in lines of a fair width.
fn quoted(text: &str) -> String {
    let text = printable(text);
    let lines = text.split(" (").enumerate().flat_map(|(place, part)| {
        labels::filled(format!("{}{part}", if place > 0 { "(" } else { "" }).split(' '), LINE_WIDTH)
    });
    let escaped = lines.map(|line| line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"));
    format!("\"{}\"", Vec::from_iter(escaped).join("\\n"))
}

pub(super) fn write(answers: &Answers, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "digraph reach {{\n  rankdir=LR\n  fontname=Helvetica")?;
    writeln!(
        out,
        "  node [shape=box, style=rounded, fontname=Helvetica, fontsize=11]\n  edge [fontname=Helvetica, fontsize=9]"
    )?;
    for (number, own) in answers.clusters.iter().enumerate() {
        let picture = Picture::of(&own.answer);
        let sums = (picture.summed > 0).then(|| format!("({} are summed up)", counted(picture.summed, "row")));
        let title = Vec::from_iter(own.cluster.iter().cloned().chain(sums)).join(" ");
        // Graphviz draws a frame around a subgraph whose name starts so.
        writeln!(
            out,
            "  subgraph {}{number} {{\n    label={}",
            if title.is_empty() { "answer" } else { "cluster" },
            quoted(&title)
        )?;
        for (place, node) in picture.nodes.iter().enumerate() {
            let style = if node.is_outside { ", shape=ellipse, style=filled, fillcolor=gray92" } else { "" };
            writeln!(out, "    n{number}_{place} [label={}{style}]", quoted(&node.label))?;
        }
        for ((from, to, change, is_certain, words), ports) in &picture.edges {
            let (sign, colour) = match change {
                Some(Change::Added) => ("+ ", ", color=darkgreen, fontcolor=darkgreen"),
                Some(Change::Removed) => ("- ", ", color=firebrick, fontcolor=firebrick"),
                None => ("", ""),
            };
            let (label, style) =
                (format!("{sign}{words}{}", labels::ports(ports)), if *is_certain { "" } else { ", style=dashed" });
            writeln!(out, "    n{number}_{from} -> n{number}_{to} [label={}{colour}{style}]", quoted(&label))?;
        }
        writeln!(out, "  }}")?;
    }
    writeln!(out, "}}")
}
