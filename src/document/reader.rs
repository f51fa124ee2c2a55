//! Reading JSON straight into a document, or past it.
//!
//! Parsing is the largest part of a review that is ours to spend, and through serde it took twice as long. This reads
//! only the structure. Escapes, numbers that are not plain, deep nesting and the wording of errors are `serde_json`'s,
//! and a property test and a fuzz target hold the two to the same answers.

use std::borrow::Cow;

use serde::de::IgnoredAny;

use super::{Content, Document, MAX_DEPTH, Slot};

/// Bounds the memory that one object can take; six bytes a value fill 3 MiB.
pub(super) const MAX_VALUES: u32 = 500_000;

const MANY_VALUES: u32 = 8192;

/// Why a text could not be read. It never quotes the text, which may be a Secret's.
#[derive(Clone, Copy, Debug)]
pub(crate) enum JsonError {
    Syntax,
    WrongType,
}

type Parsed<T> = Result<T, JsonError>;

pub(crate) struct JsonReader<'t> {
    text: &'t str,
    /// The next byte to read.
    at: usize,
}

impl<'t> JsonReader<'t> {
    /// Reads a whole text, which `read` must use up. The error is a sentence.
    pub(crate) fn whole<T>(text: &'t str, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Result<T, String> {
        let mut reader = Self { text, at: 0 };
        let value = read(&mut reader).and_then(|value| reader.peek().map_or(Ok(value), |_| Err(JsonError::Syntax)));
        value.map_err(|error| match (error, serde_json::from_str::<IgnoredAny>(text)) {
            (JsonError::WrongType, _) => format!("a field has the wrong type at byte {}", reader.at),
            (JsonError::Syntax, Err(cause)) => cause.to_string(),
            (JsonError::Syntax, Ok(_)) => format!("a number or an escape is out of range at byte {}", reader.at),
        })
    }

    /// The next byte that is no white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.text.as_bytes().get(self.at)? {
                b' ' | b'\n' | b'\t' | b'\r' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    /// Moves past the byte, if it comes next. An API server writes no white space, so that is looked for second.
    #[inline(always)]
    fn take(&mut self, byte: u8) -> bool {
        let is_next = self.text.as_bytes().get(self.at) == Some(&byte) || self.peek() == Some(byte);
        self.at += usize::from(is_next);
        is_next
    }

    #[inline(always)]
    fn require(&mut self, byte: u8) -> Parsed<()> {
        if self.take(byte) { Ok(()) } else { Err(JsonError::Syntax) }
    }

    #[inline(always)]
    fn since(&self, start: usize, end: usize) -> Parsed<&'t str> {
        self.text.get(start..end).ok_or(JsonError::Syntax)
    }

    /// Moves to the next quote, backslash or control character, eight bytes at a time.
    #[inline(always)]
    fn pass_plain_text(&mut self) -> Parsed<u8> {
        const ONES: u64 = u64::MAX / 255;
        // Its lowest set bit is in the first byte of the word that is below the limit.
        let below = |word: u64, limit: u8| word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES << 7);
        let bytes = self.text.as_bytes();
        while let Some(word) = bytes.get(self.at..).and_then(<[u8]>::first_chunk).copied().map(u64::from_le_bytes) {
            let equal_to = |byte: u8| below(word ^ (ONES * u64::from(byte)), 1);
            let found = equal_to(b'"') | equal_to(b'\\') | below(word, b' ');
            if found != 0 {
                let place = found.trailing_zeros() / 8;
                self.at += place as usize;
                return Ok((word >> (8 * place)) as u8);
            }
            self.at += 8;
        }
        loop {
            match *bytes.get(self.at).ok_or(JsonError::Syntax)? {
                byte @ (b'"' | b'\\' | ..b' ') => return Ok(byte),
                _ => self.at += 1,
            }
        }
    }

    /// Moves past a string whose first quote has been taken, and tells whether it has escapes.
    #[inline(always)]
    fn pass_string(&mut self) -> Parsed<bool> {
        let mut has_escapes = false;
        loop {
            let stop = self.pass_plain_text()?;
            if stop == b'"' {
                self.at += 1;
                return Ok(has_escapes);
            }
            self.at += match self.text.as_bytes().get(self.at..) {
                Some([b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..]) => 2,
                Some([b'\\', b'u', a, b, c, d, ..]) if [a, b, c, d].iter().all(|digit| digit.is_ascii_hexdigit()) => 6,
                _ => return Err(JsonError::Syntax),
            };
            has_escapes = true;
        }
    }

    /// A string whose first quote has been taken. It is copied only if it has escapes.
    #[inline(always)]
    fn string(&mut self) -> Parsed<Cow<'t, str>> {
        let start = self.at;
        if self.pass_string()? {
            return self.unescaped(start - 1).map(Cow::Owned);
        }
        self.since(start, self.at - 1).map(Cow::Borrowed)
    }

    #[cold]
    fn unescaped(&self, quote: usize) -> Parsed<String> {
        serde_json::from_str(self.since(quote, self.at)?).map_err(|_| JsonError::Syntax)
    }

    /// A number, `true`, `false` or `null`.
    fn word(&mut self) -> Parsed<Content<'static>> {
        let (start, rest) = (self.at, self.text.as_bytes().get(self.at..).unwrap_or_default());
        self.at += rest.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count();
        Ok(match self.since(start, self.at)? {
            "null" => Content::Null,
            "true" => Content::Bool(true),
            "false" => Content::Bool(false),
            number => match number.parse() {
                Ok(whole) if number.starts_with(|first| matches!(first, '1'..='9')) => Content::Integer(whole),
                _ => Content::of_number(&number.parse().map_err(|_| JsonError::Syntax)?),
            },
        })
    }

    /// Runs `read` for each item or member, once the opening bracket has been taken.
    #[inline(always)]
    fn until(&mut self, closing: u8, mut read: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        if self.take(closing) {
            return Ok(());
        }
        loop {
            read(self)?;
            if !self.take(b',') {
                return self.require(closing);
            }
        }
    }

    #[inline(always)]
    fn key(&mut self) -> Parsed<Cow<'t, str>> {
        self.require(b'"')?;
        let key = self.string()?;
        self.require(b':').map(|()| key)
    }

    #[inline(always)]
    fn pass_value(&mut self, depth: usize) -> Parsed<()> {
        if self.take(b'"') { self.pass_string().map(drop) } else { self.pass_other_value(depth) }
    }

    fn pass_other_value(&mut self, depth: usize) -> Parsed<()> {
        if depth > MAX_DEPTH {
            // This needs no stack.
            let mut values = serde_json::Deserializer::from_str(self.since(self.at, self.text.len())?).into_iter();
            let _: IgnoredAny = values.next().and_then(Result::ok).ok_or(JsonError::Syntax)?;
            self.at += values.byte_offset();
            Ok(())
        } else if self.take(b'{') {
            self.until(b'}', |reader| {
                reader.require(b'"')?;
                reader.pass_string()?;
                reader.require(b':')?;
                reader.pass_value(depth + 1)
            })
        } else if self.take(b'[') {
            self.until(b']', |reader| reader.pass_value(depth + 1))
        } else {
            self.word().map(drop)
        }
    }

    /// Moves past any value, and gives its text.
    pub(crate) fn skip(&mut self) -> Parsed<&'t str> {
        self.peek();
        let start = self.at;
        self.pass_value(0)?;
        self.since(start, self.at)
    }

    /// Moves past a null, if one comes next.
    pub(crate) fn take_null(&mut self) -> Parsed<bool> {
        if self.peek() == Some(b'n') { self.word().map(|_| true) } else { Ok(false) }
    }

    /// Takes the first byte of a value that must be of one type. It is false if the value is null.
    #[inline(always)]
    fn open(&mut self, first: u8) -> Parsed<bool> {
        if self.take(first) {
            return Ok(true);
        }
        match self.peek() {
            Some(b'n') => self.word().map(|_| false),
            Some(b'"' | b'{' | b'[' | b't' | b'f' | b'-' | b'0'..=b'9') => Err(JsonError::WrongType),
            _ => Err(JsonError::Syntax),
        }
    }

    /// Null is the empty string.
    pub(crate) fn text(&mut self) -> Parsed<Cow<'t, str>> {
        if self.open(b'"')? { self.string() } else { Ok(Cow::Borrowed("")) }
    }

    /// Null is false.
    pub(crate) fn flag(&mut self) -> Parsed<bool> {
        match self.skip()? {
            "true" => Ok(true),
            "false" | "null" => Ok(false),
            _ => Err(JsonError::WrongType),
        }
    }

    /// `read` gets each key of an object, and must read or skip its value. Null has none.
    #[inline(always)]
    pub(crate) fn members(&mut self, mut read: impl FnMut(&mut Self, &str) -> Parsed<()>) -> Parsed<()> {
        if !self.open(b'{')? {
            return Ok(());
        }
        self.until(b'}', |reader| reader.key().and_then(|key| read(reader, &key)))
    }

    /// `read` must read or skip one item of a list each time. Null has none.
    pub(crate) fn items(&mut self, read: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        if self.open(b'[')? { self.until(b']', read) } else { Ok(()) }
    }

    /// A Kubernetes object without its `metadata.managedFields`, which no check reads.
    pub(crate) fn object(&mut self) -> Parsed<Document<'t>> {
        let mut document = Document { cells: Vec::with_capacity(64), ..Document::default() };
        self.fill(&mut document, Slot::ROOT, 0)?;
        Ok(if document.len() >= MAX_VALUES { Document::unreadable() } else { document })
    }

    #[inline(always)]
    fn fill(&mut self, document: &mut Document<'t>, slot: Slot<'t>, depth: usize) -> Parsed<()> {
        if document.len() >= MAX_VALUES {
            return self.pass_value(depth);
        }
        if document.len() == MANY_VALUES {
            // A list that doubles leaves its old copies behind, while room that is never used takes no memory.
            document.cells.reserve_exact((self.text.len().saturating_sub(self.at) / 2).min(MAX_VALUES as usize));
        }
        if depth <= MAX_DEPTH && self.take(b'"') {
            document.push(slot, Content::Text(self.string()?));
            return Ok(());
        }
        self.fill_other(document, slot, depth)
    }

    fn fill_other(&mut self, document: &mut Document<'t>, slot: Slot<'t>, depth: usize) -> Parsed<()> {
        if depth > MAX_DEPTH {
            document.push(slot, Content::Oversized);
            self.pass_value(depth)?;
        } else if self.take(b'{') {
            let is_metadata = depth == 1 && slot.key == "metadata";
            let parent = document.push(slot, Content::Map);
            self.until(b'}', |reader| match reader.key()? {
                key if is_metadata && key == "managedFields" => reader.pass_value(depth + 1),
                key => reader.fill(document, Slot { key, parent, ordinal: 0 }, depth + 1),
            })?;
            document.close(parent);
        } else if self.take(b'[') {
            let (parent, mut ordinals) = (document.push(slot, Content::List), 0..);
            self.until(b']', |reader| {
                let slot = Slot { key: Cow::Borrowed(""), parent, ordinal: ordinals.next().unwrap_or_default() };
                reader.fill(document, slot, depth + 1)
            })?;
            document.close(parent);
        } else {
            document.push(slot, self.word()?);
        }
        Ok(())
    }
}
