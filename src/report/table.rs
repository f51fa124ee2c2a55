//! Rows of text, in columns for a terminal or as CSV for a spreadsheet.

use std::io::{self, Write};

use crate::values::text::printable;

/// A cell that is wider does not widen its column.
const WIDEST_COLUMN: usize = 60;

pub(crate) struct Table {
    pub(crate) titles: Vec<&'static str>,
    pub(crate) rows: Vec<Vec<String>>,
}

impl Table {
    /// An empty cell shows as a dash.
    pub(crate) fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let shown = |cell: &String| if cell.is_empty() { "-".to_owned() } else { printable(cell).into_owned() };
        let mut lines = vec![Vec::from_iter(self.titles.iter().map(|title| title.to_uppercase()))];
        lines.extend(self.rows.iter().map(|row| row.iter().map(shown).collect()));
        let width = |column: usize| {
            let widths = lines.iter().filter_map(|line| Some(line.get(column)?.chars().count()));
            widths.filter(|width| *width <= WIDEST_COLUMN).max().unwrap_or(0)
        };
        let widths = Vec::from_iter((0..self.titles.len()).map(width));
        lines.iter().try_for_each(|line| {
            let cells = Vec::from_iter(line.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")));
            writeln!(out, "{}", cells.join("  ").trim_end())
        })
    }

    /// Every cell is quoted, so that a spreadsheet which splits on semicolons starts no cell inside one.
    pub(crate) fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut writer = csv::WriterBuilder::new().quote_style(csv::QuoteStyle::Always).from_writer(Vec::new());
        writer.write_record(&self.titles)?;
        self.rows.iter().try_for_each(|row| writer.write_record(row.iter().map(|cell| inert(cell))))?;
        out.write_all(&writer.into_inner().map_err(|error| error.into_error())?)
    }
}

/// The text with an apostrophe wherever a spreadsheet could take it for the start of a formula: at its own start, and
/// after a semicolon, which parts the cells in some locales.
fn inert(cell: &str) -> String {
    let is_formula = |part: &str| {
        part.trim_start_matches(|c: char| c.is_whitespace() || c == '"')
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    let guarded = |part: &str| if is_formula(part) { format!("'{part}") } else { part.to_owned() };
    Vec::from_iter(printable(cell).split(';').map(guarded)).join(";")
}

#[test]
fn no_cell_starts_a_formula() {
    let cells = ["=1+1", " @SUM(A1)", "-2", "+2", "\t=1", "a;=1", "a, \"b\"\n=c", "*.example.com"];
    let mut written = Vec::new();
    Table { titles: vec!["t"], rows: cells.map(|cell| vec![cell.to_owned()]).into() }.write_csv(&mut written).unwrap();
    let expected = [
        r#""t""#,
        r#""'=1+1""#,
        r#""' @SUM(A1)""#,
        r#""'-2""#,
        r#""'+2""#,
        r#""\t=1""#,
        r#""a;'=1""#,
        r#""a, ""b""\n=c""#,
        r#""*.example.com""#,
    ];
    assert_eq!(Vec::from_iter(String::from_utf8(written).unwrap().lines()), expected);
}
