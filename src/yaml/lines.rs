//! From bytes to lines and columns.

use std::borrow::Cow;
use std::sync::OnceLock;

/// Counted from 1; the column in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Position {
    pub(crate) line: usize,
    pub(crate) column: usize,
}

/// Bytes between two counts of characters, so that a file of one long line costs no more than others.
const STRIDE: usize = 256;

/// An index of a text, built when first asked: most files have no finding.
pub(crate) struct Lines<'t> {
    text: Cow<'t, str>,
    starts: OnceLock<Vec<usize>>,
    characters: OnceLock<Vec<usize>>,
}

fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte & 0xC0 != 0x80).count()
}

impl<'t> Lines<'t> {
    pub(crate) fn new(text: impl Into<Cow<'t, str>>) -> Self {
        Self { text: text.into(), starts: OnceLock::new(), characters: OnceLock::new() }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    fn starts(&self) -> &[usize] {
        let after_breaks = || memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|newline| newline + 1);
        self.starts.get_or_init(|| std::iter::once(0).chain(after_breaks()).collect())
    }

    /// Where the line with this number starts and ends.
    pub(crate) fn range_of(&self, number: usize) -> Option<std::ops::Range<usize>> {
        self.starts().get(number.checked_sub(1)?).map(|start| self.line_of(*start).1)
    }

    /// The number of the line that holds a byte, and where that line starts and ends.
    pub(crate) fn line_of(&self, offset: usize) -> (usize, std::ops::Range<usize>) {
        let starts = self.starts();
        let number = starts.partition_point(|start| *start <= offset);
        (number, starts[number - 1]..starts.get(number).map_or(self.text.len(), |next| next - 1))
    }

    pub(crate) fn position(&self, offset: usize) -> Position {
        let offset = offset.min(self.text.len());
        let (line, bytes) = self.line_of(offset);
        let before = if offset - bytes.start <= STRIDE {
            count_characters(&self.text.as_bytes()[bytes.start..offset])
        } else {
            self.characters_before(offset) - self.characters_before(bytes.start)
        };
        Position { line, column: before + 1 }
    }

    fn characters_before(&self, offset: usize) -> usize {
        let bytes = self.text.as_bytes();
        let totals = self.characters.get_or_init(|| {
            let sums = bytes.chunks(STRIDE).scan(0, |sum, chunk| {
                *sum += count_characters(chunk);
                Some(*sum)
            });
            std::iter::once(0).chain(sums).collect()
        });
        totals[offset / STRIDE] + count_characters(&bytes[offset - offset % STRIDE..offset])
    }
}
