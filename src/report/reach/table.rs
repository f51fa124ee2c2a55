//! `--format text` and `--format markdown`: one row for each group of connections that are alike.

use std::io::{self, Write};

use indexmap::IndexSet;

use super::labels::{self, Namer};
use super::rows::{Row, Rows};
use super::{Answered, Answers};
use crate::reach::Change;
use crate::report::markdown_code;
use crate::values::text::{counted, printable};

/// A longer table keeps its largest rows, and sums up the others.
const MAX_ROWS: usize = 200;
const KEPT_ROWS: usize = 40;
const COLUMN_WIDTH: usize = 44;

/// One cluster's answer, in words.
struct Table {
    /// Each row's change, and its source, destination, ports and reason.
    rows: Vec<(Option<Change>, [String; 4])>,
    /// What there is to say below it.
    remarks: Vec<String>,
}

fn why(row: &Row) -> String {
    let rules = labels::reasons(&row.because);
    let doubts = IndexSet::<_>::from_iter(row.doubts.iter().map(|doubt| &***doubt));
    match doubts.first() {
        None => rules,
        Some(first) => {
            let others = if doubts.len() > 1 {
                format!(" (and {})", counted(doubts.len() - 1, "other doubt"))
            } else {
                String::new()
            };
            let rules = if row.because.is_empty() { String::new() } else { format!("{rules}; ") };
            format!("{rules}not certain: {first}{others}")
        }
    }
}

impl Table {
    fn of(own: &Answered, answers: &Answers) -> Self {
        let (mut rows, mut remarks) = (Rows::new(Namer::new(&own.answer)), Vec::new());
        if rows.all.len() > MAX_ROWS {
            rows.sum_up(KEPT_ROWS);
            let summed = counted(rows.summed, "row");
            remarks.push(format!("The rows with \"some of\" sum up {summed}. Narrow them with --from, --to or --port, or see --format json."));
        }
        if rows.all.is_empty() {
            let finding = if answers.has_baseline {
                "No connection is added or removed"
            } else {
                "No such connection is allowed"
            };
            let has_errors = own.cluster.is_none() && !answers.errors.is_empty();
            remarks.push(format!("{finding}{}.", if has_errors { ", as far as the input could be read" } else { "" }));
        }
        let cells = |row: &Row| {
            let ports = format!("{}{}", if row.is_sum { "some of " } else { "" }, labels::ports(&row.ports));
            (row.change, [rows.label(&row.from, &row.from), rows.label(&row.to, &row.from), ports, why(row)])
        };
        Self { rows: rows.all.iter().map(cells).collect(), remarks }
    }
}

/// A cell in lines. It is broken only between the items of a list, or before a count.
fn lines_of(cell: &str) -> Vec<String> {
    let marked = printable(cell)
        .replace(", ", ",\n")
        .replace(" (", "\n(")
        .replace(" and ", "\nand ")
        .replace(" except ", "\nexcept ");
    // A line that goes on from the one above is set in.
    let lines = labels::filled(marked.split('\n'), COLUMN_WIDTH).into_iter().enumerate();
    lines.map(|(number, line)| if number > 0 { format!("  {line}") } else { line }).collect()
}

pub(super) fn write_text(answers: &Answers, out: &mut dyn Write) -> io::Result<()> {
    for (place, own) in answers.clusters.iter().enumerate() {
        let (table, indent) = (Table::of(own, answers), if own.cluster.is_some() { "  " } else { "" });
        if let Some(cluster) = &own.cluster {
            writeln!(out, "{}{}", if place > 0 { "\n" } else { "" }, printable(cluster))?;
        }
        let heading = (None, ["FROM", "TO", "PORTS", "BECAUSE"].map(String::from));
        let in_lines = |(change, [from, to, ports, why]): &(Option<Change>, [String; 4])| {
            let reasons = printable(why).split("; ").map(str::to_owned).collect();
            (*change, [lines_of(from), lines_of(to), lines_of(ports), reasons])
        };
        let rows = Vec::from_iter(table.rows.first().map(|_| &heading).into_iter().chain(&table.rows).map(in_lines));
        let width = |column: usize| {
            rows.iter().flat_map(|(_, cells)| &cells[column]).map(|line| line.chars().count()).max().unwrap_or(0)
        };
        let [from_width, to_width, ports_width] = [0, 1, 2].map(width).map(|width| width.min(2 * COLUMN_WIDTH));
        for (change, cells) in &rows {
            for number in 0..cells.iter().map(Vec::len).max().unwrap_or(0) {
                let sign = match change.filter(|_| number == 0) {
                    Some(Change::Added) => "+ ",
                    Some(Change::Removed) => "- ",
                    None if answers.has_baseline => "  ",
                    None => "",
                };
                let [from, to, ports, why] = cells.each_ref().map(|lines| lines.get(number).map_or("", String::as_str));
                let line = format!("{indent}{sign}{from:from_width$}  {to:to_width$}  {ports:ports_width$}  {why}");
                writeln!(out, "{}", line.trim_end())?;
            }
        }
        for remark in &table.remarks {
            writeln!(out, "{}{indent}{remark}", if rows.is_empty() { "" } else { "\n" })?;
        }
    }
    Ok(())
}

pub(super) fn write_markdown(answers: &Answers, out: &mut dyn Write) -> io::Result<()> {
    for own in &answers.clusters {
        let table = Table::of(own, answers);
        if let Some(cluster) = &own.cluster {
            writeln!(out, "### Cluster {}\n", markdown_code(cluster))?;
        }
        if !table.rows.is_empty() {
            let (heading, rule) = if answers.has_baseline { ("| Change ", "| --- ") } else { ("", "") };
            writeln!(out, "{heading}| From | To | Ports | Because |\n{rule}| --- | --- | --- | --- |")?;
            for (change, cells) in &table.rows {
                let change =
                    change.map_or("", |change| if change == Change::Added { "| added " } else { "| removed " });
                writeln!(out, "{change}| {} |", cells.each_ref().map(|cell| markdown_code(cell)).join(" | "))?;
            }
            writeln!(out)?;
        }
        table.remarks.iter().try_for_each(|remark| writeln!(out, "{remark}\n"))?;
    }
    // A pull request shows this alone, without what went to standard error.
    answers.errors.iter().try_for_each(|error| {
        writeln!(out, "Not read: {}\n", markdown_code(format!("{} {}", error.file, error.message).trim()))
    })
}
