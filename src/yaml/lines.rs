//! From bytes to lines and columns.

use std::sync::OnceLock;

/// Counted from 1; the column in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub(crate) line: usize,
    pub(crate) column: usize,
}

/// Bytes between two counts of characters, so that a file of one long line costs no more than others.
const STRIDE: usize = 256;

/// An index of a text, built when first asked: most files have no finding.
pub(crate) struct Lines<'t> {
    text: &'t str,
    starts: OnceLock<Vec<usize>>,
    characters: OnceLock<Vec<usize>>,
}

fn count_characters(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| **byte & 0xC0 != 0x80).count()
}

impl<'t> Lines<'t> {
    pub(crate) fn new(text: &'t str) -> Self {
        Self { text, starts: OnceLock::new(), characters: OnceLock::new() }
    }

    /// The number of the line that holds a byte, and where that line starts and ends.
    pub(crate) fn line_of(&self, offset: usize) -> (usize, std::ops::Range<usize>) {
        let after_breaks = || memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|newline| newline + 1);
        let starts = self.starts.get_or_init(|| std::iter::once(0).chain(after_breaks()).collect());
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
